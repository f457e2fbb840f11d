{# A cell's level if its `key` is among `levels`, and otherwise the cell as it was `typed`. #}
{% set level %}
CASE COALESCE({{ key }}, '') WHEN '' THEN NULL
{% for key, level in levels.items() %}
  WHEN {{ quoted(key) }} THEN {{ quoted(level) }}
{% endfor %}
  ELSE {{ typed }}
END
{%- endset %}
{{ "CAST(%s AS BINARY)"|format(level) if dialect == "mysql" else level }}
