-- The labelled rows of some cells, as bin ids.
WITH binned AS (
    SELECT
        _binloom_cell % {{ OUTCOMES }} = {{ BAD }} AS bad,
        {{ "_binloom_units" if weighted else "1::DOUBLE" }} AS units,
        {% for bin_id in bin_ids %}
        ({{ bin_id }})::USMALLINT AS b{{ loop.index }},
        {% endfor %}
    FROM {{ relation }}
    WHERE list_contains({{ cells }}, _binloom_cell)
)
FROM binned
{% if stride > 1 %}
-- Every so-many-th row in an order that depends on content alone: the same sample for any order of input.
QUALIFY row_number() OVER (ORDER BY bad, {% for _ in bin_ids %}b{{ loop.index }}, {% endfor %}units) % {{ stride }} = 0
{% endif %}
