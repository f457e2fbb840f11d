{# Each distinct cell of some columns, as text, with its column's position and its count of rows, in one scan. #}
{% from "read/cells.sql" import as_text %}
{% set cells = columns|map(attribute="name")|map("ident")|list %}
SELECT
    CASE {% for cell in cells %} WHEN {{ cell }} IS NOT NULL THEN {{ loop.index0 }} {% endfor %} END,
    coalesce({{ cells|join(", ") }}),
    count(*)
FROM (SELECT {% for c in columns %}{{ as_text(c.name|ident, c.storage) }} AS {{ c.name|ident }}, {% endfor %} FROM {{ relation }})
GROUP BY GROUPING SETS ({% for cell in cells %}({{ cell }}){{ ", " if not loop.last }}{% endfor %})
HAVING coalesce({{ cells|join(", ") }}) IS NOT NULL
