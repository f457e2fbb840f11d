{# What one cell means. Every other file here builds on these macros. #}

{% macro listed(values) %}({{ values|map("literal")|join(", ") }}){% endmacro %}

{# A cell of any storage as a DOUBLE. A float32 or a DECIMAL means the decimal that it prints as. #}
{% macro as_double(cell, storage) -%}
{{ cell }}{{ "::VARCHAR" if storage == "decimal" }}::DOUBLE
{%- endmacro %}

{# A cell of any storage as the text that Python prints for it, but 4 for 4.0 and NULL for NaN. #}
{% macro as_text(cell, storage) -%}
{% if storage == "boolean" %}CASE {{ cell }} WHEN true THEN 'True' WHEN false THEN 'False' END
{%- elif storage == "text" %}{{ cell }}
{%- elif storage in ("double", "decimal") %}nullif(regexp_replace({{ cell }}::VARCHAR, '\.0$|^-(nan)', '\1'), 'nan')
{%- else %}{{ cell }}::VARCHAR
{%- endif %}
{%- endmacro %}

{# The SQL twin of `values.level_text`. #}
{% macro level(text, whole_decimal) -%}
regexp_replace(trim({{ text }}, ' '), {{ whole_decimal|literal }}, '\1')
{%- endmacro %}

{# A number, however it is dressed: "$1,234.50", "(12)", "7,5 %". The survey has checked its shape. #}
{% macro dressed_number(text, mark) -%}
try_cast(
    CASE WHEN regexp_matches({{ text }}, '^[^\d]*[-−(]|-$') THEN '-' ELSE '' END
    || replace(regexp_replace(
        regexp_extract({{ text }}, '[.,]?\d(.*\d)?'), '[^\d{{ mark }}eE+-]', '', 'g'), ',', '.')
    || CASE WHEN contains({{ text }}, '%') THEN 'e-2' ELSE '' END  {# exact, where / 100 would round twice #}
AS DOUBLE)
{%- endmacro %}

{# A date as it is written, in lower case and without its time of day. #}
{% macro day(text) -%}
regexp_replace(lower(trim({{ text }})), '[t :,]+\d\d?:\d\d.*$|(^\d{4,8})\.0+$', '\1')
{%- endmacro %}

{# The parts of a day, joined by hyphens: "1 February 2018" is 1-feb-2018. #}
{% macro day_parts(day, parts) -%}
array_to_string(regexp_extract_all({{ day }}, {{ parts|literal }}), '-')
{%- endmacro %}
