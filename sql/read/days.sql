{# The distinct days of one column that look like dates. #}
{% from "read/cells.sql" import as_text, day, day_parts %}
WITH cells AS (SELECT DISTINCT {{ as_text(column.name|ident, column.storage) }} AS cell FROM {{ relation }}),
days AS (SELECT DISTINCT {{ day("cell") }} AS day FROM cells)
SELECT day, {{ day_parts("day", parts) }}
FROM days
WHERE regexp_full_match(day, {{ shapes|literal }})
ORDER BY day
