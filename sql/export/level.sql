{# The column `x`, of any type, as the key that `export.spellings` lists its level under. #}
{% import "export/engine.sql" as engine with context %}
{% set text = engine.as_text(x) %}
{% if dialect == "duckdb" and keys.has_numbers %}{# It prints a DECIMAL(2, 2) as .50 #}
{% set text = "IF(TYPEOF(%s) LIKE 'DECIMAL%%', REGEXP_REPLACE(%s, '^(-?)[.]', '\\10.'), %s)"|format(x, text, text) %}
{% endif %}
{% set level %}
{% call(cell) engine.named("cell", engine.trimmed(text, padding)) %}
{% set lower = "LOWER(REPLACE(%s, %s))"|format(cell, quoted("İ", "İ".lower())) if keys.any_case else cell %}
{% set key %}
{% if keys.has_numbers %}
CASE WHEN {{ cell }} LIKE '%.%0' AND LOWER({{ cell }}) NOT LIKE '%e%' AND {{ engine.is_numeral(cell) }} THEN {{
    engine.without_last(engine.without_last(cell, "0"), ".") }} ELSE {{ lower }} END
{%- else %}{{ lower }}
{%- endif %}
{% endset %}
CASE
  WHEN {{ cell }} IN ({{ quoted(*keys.missing_cells) }}{{ ", '-nan'" if dialect == "duckdb" }}) THEN NULL
{% for listed, result in [(keys.missing, "NULL"), (keys.unsafe, cell)] if listed %}
  WHEN {{ key }} IN ({{ quoted(*listed) }}) THEN {{ result }}
{% endfor %}
  ELSE {{ key }}
END
{%- endcall %}
{% endset %}
{# MySQL would take 'e' for 'é'. #}
{{ "CAST(%s AS BINARY)"|format(level) if dialect == "mysql" else level }}
