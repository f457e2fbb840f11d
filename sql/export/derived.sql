{# The steps after `binloom_inputs`: three that read dates as `export.dates` describes, and one for the derived variables. #}
{% import "export/engine.sql" as engine with context %}

{% macro part(x, layout, letter) -%}
SUBSTR({{ x }}, {{ layout.place(letter)|join(", ") }})
{%- endmacro %}

{% macro hyphenated(x, dates) -%}
{% set day = "CASE WHEN %s LIKE '__________ %%:__%%' OR %s LIKE '__________t%%:__%%' THEN SUBSTR(%s, 1, 10) ELSE %s END"|format(x, x, x, x) %}
CASE WHEN {{ day }} NOT IN ({{ quoted(*dates.missing) }})
      THEN {{ "REPLACE(" * replacements|length }}{{ day }}{% for old, new in replacements.items() %}, {{ quoted(old, new) }}){% endfor %} END
{%- endmacro %}

{% macro yyyymmdd(x, dates) -%}
CASE {{ "REPLACE(" * 9 }}{{ x }}{% for digit in range(9) %}, '{{ digit }}', '9'){% endfor %}

{% for layout in dates.layouts %}
{% set start, digits = layout.place("y") %}
{% set pieces = ["CASE WHEN %s < '%s' THEN '20' ELSE '19' END"|format(part(x, layout, "y"), pivot)] if digits == 2 else [] %}
{% set _ = pieces.append(part(x, layout, "y")) %}
{% for letter in "md" %}
{% set _ = pieces.extend([layout.filler(letter) and quoted(layout.filler(letter)), letter in layout.text and part(x, layout, letter)]|select) %}
{% endfor %}
{% set day = "CONCAT(%s)"|format(pieces|join(", ")) if dialect == "mysql" else pieces|join(" || ") %}
      WHEN {{ quoted(layout.shape) }} THEN {{ day if layout.is_any_year or digits == 2
          else "CASE WHEN SUBSTR(%s, %d, 2) IN ('19', '20') THEN %s END"|format(x, start, day) }}
{% endfor %}
    END
{%- endmacro %}

{% macro checked(name, dates) -%}
{% set x, year = name ~ "_digits", engine.as_double("SUBSTR(%s_digits, 1, 4)"|format(name)) %}
CASE WHEN {{ name }}_day IS NULL THEN NULL
      WHEN {{ x }} > '0001' AND SUBSTR({{ x }}, 5, 2) BETWEEN '01' AND '12' AND SUBSTR({{ x }}, 7, 2) BETWEEN '01' AND '31'
        AND SUBSTR({{ x }}, 5, 4) NOT IN ('0230', '0231', '0431', '0631', '0931', '1131')
        AND (SUBSTR({{ x }}, 5, 4) <> '0229' OR CASE WHEN SUBSTR({{ x }}, 3, 2) = '00'
          THEN FLOOR({{ year }} / 400) * 400 ELSE FLOOR({{ year }} / 4) * 4 END = {{ year }})
      THEN {{ engine.as_double(x) }} ELSE {{ engine.refuse(dates.fault, name) }} END
{%- endmacro %}

{% macro step(name, before) -%}
, {{ name }} AS (
  SELECT *{{ caller() }}
  FROM {{ before }}{{ " " ~ fence if fence }}
)
{%- endmacro %}

{% if dates %}
{% call step("binloom_days", "binloom_inputs") %}{% for name, own in dates.items() %},
    {{ hyphenated(name, own) }} AS {{ name }}_day{% endfor %}{% endcall %}
{% call step("binloom_digits", "binloom_days") %}{% for name, own in dates.items() %},
    {{ yyyymmdd(name ~ "_day", own) }} AS {{ name }}_digits{% endfor %}{% endcall %}
{% call step("binloom_dates", "binloom_digits") %}{% for name, own in dates.items() %},
    {{ checked(name, own) }} AS {{ path(own.input.name) }}{% endfor %}{% endcall %}
{% endif %}
{% call step("binloom_derived", "binloom_dates" if dates else "binloom_inputs") %}{% for name, value in values.items() %},
    {{ value }} AS {{ path(name) }}{% endfor %}{% endcall %}
