-- The rows, and those for which each case is 1.
SELECT
    count(*),
    {% for is_novel in cases %}
    coalesce(sum({{ is_novel }}), 0),
    {% endfor %}
FROM source
