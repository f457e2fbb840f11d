-- Every so-many-th labelled loan of some cells, as bin ids, in an order that depends on content alone.
{% set ids %}{% for _ in bin_ids %}b{{ loop.index }}, {% endfor %}{% endset %}
WITH binned AS (
    SELECT
        {{ "_binloom_target" if scale else "_binloom_cell %% %d = %d"|format(OUTCOMES, BAD) }} AS target,
        {{ loans }} AS loans,
        {{ "_binloom_units" if weighted else "1::DOUBLE" }} AS unit,
        {% for bin_id in bin_ids %}
        ({{ bin_id }})::USMALLINT AS b{{ loop.index }},
        {% endfor %}
    FROM {{ relation }}
    WHERE list_contains({{ cells }}, _binloom_cell)
)
SELECT target, (upto // {{ stride }} - (upto - loans) // {{ stride }})::BIGINT, unit, {{ ids }}
FROM (SELECT *, (sum(loans) OVER (ORDER BY target, {{ ids }} unit ROWS UNBOUNDED PRECEDING))::BIGINT AS upto FROM binned)
WHERE upto // {{ stride }} > (upto - loans) // {{ stride }}
