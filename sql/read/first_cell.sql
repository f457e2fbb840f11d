{# The first cell of a column that is not missing, as text. #}
{% from "read/cells.sql" import as_text, listed %}
{% set text = as_text(column.name|ident, column.storage) %}
SELECT trim({{ text }})
FROM {{ relation }}
WHERE trim({{ text }}) NOT IN {{ listed(missing) }}
LIMIT 1
