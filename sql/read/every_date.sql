{# For a column that a derived variable reads: its dates less the missing words or, with `relation`, a cell that is neither. #}
{% from "read/cells.sql" import as_text, day, listed %}
{% set text = "%s::VARCHAR"|format(value) if column.storage == "date" else as_text(column.name|ident, column.storage) %}
{% set is_given = "%s NOT IN %s"|format(day(text), listed(missing)) %}
{% if relation %}
SELECT {{ text }} FROM {{ relation }} WHERE CASE WHEN {{ value }} IS NULL THEN {{ is_given }} END LIMIT 1
{% else %}
CASE WHEN {{ is_given }} THEN {{ value }} END
{% endif %}
