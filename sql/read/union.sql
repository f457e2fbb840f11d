{# The chosen columns of every part, one part after another, each column in one storage. #}
{% from "read/cells.sql" import as_double, as_text %}
{% for part in parts %}
{% set position = loop.index0 %}
{{ "UNION ALL" if not loop.first }}
SELECT
{% for column in columns %}
{% set field = column.fields[position] %}
    {% if field is none %}NULL
    {%- elif field.storage == column.storage and not column.mixed %}{{ field.sql }}
    {%- elif column.storage == "double" %}{{ as_double(field.sql, field.storage) }}
    {%- else %}{{ as_text(field.sql, field.storage) }}
    {%- endif %} AS {{ column.name|ident }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ part.relation }}
{% endfor %}
