{# One cell in another storage. Every other file here builds on these macros. #}

{% macro listed(values) %}({{ values|map("literal")|join(", ") }}){% endmacro %}

{# A cell of any storage as a DOUBLE. A float32 or a DECIMAL means the decimal that it prints as. #}
{% macro as_double(cell, storage) -%}
{{ cell }}{{ "::VARCHAR" if storage == "decimal" }}::DOUBLE
{%- endmacro %}

{# A cell of any storage as the text that Python prints for it, but with no zeros after its decimals, and NULL for NaN. #}
{% macro as_text(cell, storage) -%}
{% if storage == "boolean" %}CASE {{ cell }} WHEN true THEN 'True' WHEN false THEN 'False' END
{%- elif storage == "text" %}{{ cell }}
{%- elif storage in ("double", "decimal") %}
{#- DuckDB prints a DECIMAL(2, 2) as .50 #}
{%- set text = "regexp_replace(%s::VARCHAR, '^(-?)[.]', '\\10.')" if storage == "decimal" else "%s::VARCHAR" -%}
nullif(regexp_replace({{ text|format(cell) }}, '\.0+$|(\.\d*[1-9])0+$|^-(nan|0)(?:\.0)?$', '\1\2'), 'nan')
{%- else %}{{ cell }}::VARCHAR
{%- endif %}
{%- endmacro %}

{% macro unpadded(text, padding) -%}
{{ "trim(%s, %s)"|format(text, padding|literal) if padding else text }}
{%- endmacro %}

{# A date as it is written, in lower case and without its time of day. #}
{% macro day(text) -%}
regexp_replace(lower(trim({{ text }})), '[t :,]+\d\d?:\d\d.*$|(^\d{4,8})\.0+$', '\1')
{%- endmacro %}

{# The parts of a day, joined by hyphens: "1 February 2018" is 1-feb-2018. #}
{% macro day_parts(day, parts) -%}
array_to_string(regexp_extract_all({{ day }}, {{ parts|literal }}), '-')
{%- endmacro %}
