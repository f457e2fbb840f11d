{# One column as text, with the missing words as NULL. An id keeps its spelling; a level is spelled one way. #}
{% from "read/cells.sql" import as_text, level, listed %}
{% set text = as_text(column.name|ident, column.storage) %}
{% set spelled = "trim(" ~ text ~ ", ' ')" if column.want.kind == "id" else level(text, whole_decimal) %}
{% if missing %}
CASE WHEN {{ spelled }} NOT IN {{ listed(missing) }} THEN {{ spelled }} END
{% else %}
{{ spelled }}
{% endif %}
