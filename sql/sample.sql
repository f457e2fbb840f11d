-- The labelled rows of some cells, as bin ids.
{% set ids %}{% for _ in bin_ids %}b{{ loop.index }}, {% endfor %}{% endset %}
WITH binned AS (
    SELECT
        _binloom_cell % {{ OUTCOMES }} = {{ BAD }} AS bad,
        {{ loans }} AS loans,
        {{ "_binloom_units" if weighted else "1::DOUBLE" }} AS unit,
        {% for bin_id in bin_ids %}
        ({{ bin_id }})::USMALLINT AS b{{ loop.index }},
        {% endfor %}
    FROM {{ relation }}
    WHERE list_contains({{ cells }}, _binloom_cell)
)
{% if stride > 1 %}
-- Every so-many-th loan in an order that depends on content alone: the same sample for any order of input.
SELECT bad, (upto // {{ stride }} - (upto - loans) // {{ stride }}) * unit AS units, {{ ids }}
FROM (SELECT *, (sum(loans) OVER (ORDER BY bad, {{ ids }} unit ROWS UNBOUNDED PRECEDING))::BIGINT AS upto FROM binned)
WHERE upto // {{ stride }} > (upto - loans) // {{ stride }}
{% else %}
SELECT bad, loans * unit AS units, {{ ids }}
FROM binned
{% endif %}
