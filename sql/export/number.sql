{# The column `x`, of any type, as a double. A column that is typed as a number takes the first branch and no other. #}
{% import "export/engine.sql" as engine with context %}

{# Where training had percentages, a number without the sign is a fraction. #}
{% macro bare(value) -%}
{% if unit == "%" %}
CASE WHEN ABS({{ value }}) > {{ max_fraction }}{{ " AND %s NOT IN (%s)"|format(value, spared|join(", ")) if spared }} THEN {{
    engine.refuse(label ~ " had the unit % in training. Write 5% with its sign, or as 0.05", x) }} ELSE {{ value }} END
{%- else %}{{ value }}
{%- endif %}
{%- endmacro %}

{# `numerals.digits_pattern`, which SQLite applies as the ways to break it. It leaves out lakhs. #}
{% macro is_digits(text) -%}
{% if dialect == "sqlite" %}
{% set s, d = "[%s]"|format(separators), "[0-9]" %}
{{ text }} GLOB '*[0-9]*' AND NOT EXISTS (SELECT 1 FROM (VALUES ({{ quoted(
    "*[^0-9" ~ mark ~ separators ~ "]*???", "*" ~ mark ~ "*[^0-9]*???", "[^1-9]*" ~ s ~ "*", s ~ "*", "*" ~ d * 4 ~ s ~ "*",
    "*" ~ s ~ d * 4 ~ "*", "*" ~ s ~ "[^0-9]*", "*" ~ s ~ "?[^0-9]*", "*" ~ s ~ "??[^0-9]*", between="), (")
    }})) WHERE {{ text }} || '___' GLOB column1)
{%- else %}{{ engine.matches(text, digits_pattern) }}
{%- endif %}
{%- endmacro %}

{# Through text, a 32-bit 0.7 becomes the double 0.7. SQLite has no such floats, and prints too few digits. #}
{% set typed = engine.as_double(x if dialect == "sqlite" else engine.as_text(x)) %}
{% set number = typed if dialect in ("sqlite", "mysql") else "NULLIF(%s, %s)"|format(typed, engine.as_double("'NaN'")) %}
{{ "NULLIF(" * missing|length }}CASE
{% if dialect == "sqlite" %}
  WHEN TYPEOF({{ x }}) IN ('real', 'integer', 'null') THEN {{ bare(number) }}
{% elif dialect == "postgres" %}
{# COALESCE gives the type under a domain. #}
  WHEN PG_TYPEOF(COALESCE({{ x }}, NULL)) IN ('float8', 'numeric', 'int4', 'int8', 'int2', 'float4') THEN {{ bare(number) }}
  WHEN PG_TYPEOF(COALESCE({{ x }}, NULL)) = 'money'::REGTYPE THEN {{ bare(engine.as_double(x ~ "::TEXT::MONEY::NUMERIC")) }}
{% elif dialect == "mysql" %}
{# Numbers have no character set, and nor have dates and bytes. #}
  WHEN CHARSET({{ x }}) = 'binary' AND COERCIBILITY({{ x }}) > 2 AND {{ engine.is_numeral(x) }} THEN {{ bare(number) }}
{% else %}
{% if dialect == "duckdb" and unit != "%" %}
  WHEN TYPEOF({{ x }}) IN ('DOUBLE', 'BIGINT', 'INTEGER') THEN NULLIF({{ engine.as_double(x) }}, 'NaN'::DOUBLE)
{% endif %}
  WHEN {{ engine.matches("LOWER(TYPEOF(%s))"|format(x), "double|float|decimal.*|[a-z]*int(eger)?") }} THEN {{ bare(number) }}
{% endif %}
  ELSE {% call(cell) engine.named("cell", engine.trimmed(engine.as_text(x), padding)) %}CASE
    WHEN {{ x }} IS NULL THEN NULL
{% for value, spellings in words.items() %}
    WHEN {{ cell }} IN ({{ quoted(*spellings) }}) THEN {{ value }}
{% endfor %}
{% if point_is_open %}
    WHEN {{ cell }} LIKE '%.___' AND LENGTH({{ cell }}) < 8 AND {{ cell }} NOT LIKE '0%' THEN {{
        engine.refuse(label ~ " had whole numbers in training, and may now have a thousands separator in", x) }}
{% endif %}
{% set pointed = cell if mark == "." else "REPLACE(REPLACE(%s, '.', '_'), ',', '.')"|format(cell) %}
    WHEN {{ engine.is_numeral(pointed) }} THEN {{ bare(engine.as_double(pointed)) }}
    ELSE {% call(digits) engine.named("digits", engine.trimmed(cell, affixes)) %}
{% set plain = namespace(text=digits) %}
{% for old, new in replacements.items() %}{% set plain.text = "REPLACE(%s, %s)"|format(plain.text, quoted(old, new)) %}{% endfor %}
COALESCE(CASE WHEN {{ is_digits(digits) }}
{% if mark_is_open %}
      AND ({{ digits }} NOT LIKE '%,%' OR {{ digits }} LIKE '%.%')
{% endif %}
      THEN CASE REPLACE({{ cell }}, {{ digits }}, '9'){% for shape, sign in shapes.items() %} WHEN {{ quoted(shape) }} THEN {{ sign }}{% endfor %} END
        * {{ engine.as_double(engine.joined(plain.text, quoted(exponent)) if exponent else plain.text) }} END,
      {{ engine.refuse(label ~ " must hold numbers with " ~ form, x) }})
{%- endcall %}

  END{% endcall %}

END{% for value in missing %}, {{ value }}){% endfor %}
