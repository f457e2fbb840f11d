-- The rows, and for each variable those in a bin that training never saw.
SELECT
    count(*),
    {% for is_novel in cases %}
    coalesce(sum({{ is_novel }}), 0),
    {% endfor %}
FROM source
