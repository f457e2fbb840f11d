{% macro step(columns, table) %}
SELECT
{% for column in columns %}
    {{ column }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ table }}
{%- endmacro %}
{% set names = [table] + steps.keys()|list %}
{% for name, columns in steps.items() %}
{{ "WITH " if loop.first }}{{ name }} AS (
{{ step(columns, names[loop.index0]) }}
){{ "," if not loop.last }}
{% endfor %}
{{ step(final, names[-1]) }}
