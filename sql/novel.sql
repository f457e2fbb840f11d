-- The rows, those outside the scope, and for each group of cases those where any is 1 and those where each is.
SELECT
    count(*),
    coalesce(sum(outside), 0),
    {% for group, cases in groups.items() %}
    coalesce(sum(greatest(0{% for _ in cases %}, {{ group }}_{{ loop.index }}{% endfor %})), 0),
    {% for _ in cases %}
    coalesce(sum({{ group }}_{{ loop.index }}), 0),
    {% endfor %}
    {% endfor %}
FROM (
    SELECT
        {{ outside }} AS outside,
        {% for group, cases in groups.items() %}
        {% for is_novel in cases %}
        {{ is_novel }} AS {{ group }}_{{ loop.index }},
        {% endfor %}
        {% endfor %}
    FROM source
)
