{# Each distinct cell of some text columns, with its column's position and its count of rows, in one scan. #}
{% set cells = names|map("ident")|list %}
{{ "INSERT INTO cell_counts" if start else "CREATE TABLE cell_counts AS" }}
SELECT
    CASE {% for cell in cells %} WHEN {{ cell }} IS NOT NULL THEN {{ start + loop.index0 }} {% endfor %} END AS position,
    coalesce({{ cells|join(", ") }}) AS cell,
    count(*) AS n
FROM {{ relation }}
GROUP BY GROUPING SETS ({% for cell in cells %}({{ cell }}){{ ", " if not loop.last }}{% endfor %})
HAVING coalesce({{ cells|join(", ") }}) IS NOT NULL
