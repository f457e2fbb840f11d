-- Columns of one part of a source, as it stores them. A decimal becomes a double, as pandas reads it from a database.
{% from "read/cells.sql" import as_double %}
SELECT
{% for field in fields %}
    {{ as_double(field.sql, field.storage) if field.storage == "decimal" else field.sql }} AS cell_{{ loop.index }},
{% endfor %}
FROM {{ relation }}
