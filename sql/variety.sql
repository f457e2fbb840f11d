-- About how many values each column has among the first rows.
SELECT
    {% for name in names %}
    approx_count_distinct({{ name|ident }}),
    {% endfor %}
FROM (FROM {{ relation }} LIMIT 10000)
