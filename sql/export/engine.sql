{# What each engine writes in its own way. `quoted` writes texts as the dialect's strings, with commas between. #}

{% macro as_text(x) -%}
{{ {"mysql": "CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin", "spark": "CAST(%s AS STRING)",
    "postgres": 'CAST(%s AS TEXT) COLLATE "C"'}.get(dialect, "CAST(%s AS TEXT)")|format(x) }}
{%- endmacro %}

{% macro as_double(x) -%}
CAST({{ x }} AS {{ {"postgres": "DOUBLE PRECISION", "sqlite": "REAL"}.get(dialect, "DOUBLE") }})
{%- endmacro %}

{% macro joined(start, end) -%}
{{ ("CONCAT(%s, %s)" if dialect == "mysql" else "%s || %s")|format(start, end) }}
{%- endmacro %}

{# The characters are written by their codes, since most cannot be seen. SQLite and PostgreSQL take no NUL here. #}
{% macro trimmed(text, characters) -%}
{% set codes = characters.encode("utf-16-be").hex(" ", 2).split() %}
{% set numbers = codes|map("int", base=16)|list %}
{% if dialect == "mysql" %}{% set any = "[\\x{" ~ codes|join("}\\x{") ~ "}]+" %}
REGEXP_REPLACE({{ text }}, {{ quoted("^" ~ any ~ "|" ~ any ~ "$") }}, '')
{%- elif dialect == "spark" %}BTRIM({{ text }}, '\u{{ codes|join("\\u") }}')
{%- elif dialect == "postgres" %}BTRIM({{ text }}, E'\u{{ codes|reject("eq", "0000")|join("\\u") }}')
{%- elif dialect == "sqlite" %}TRIM({{ text }}, CHAR({{ numbers|select|join(", ") }}))
{%- else %}TRIM({{ text }}, CHR({{ numbers|join(") || CHR(") }}))
{%- endif %}
{%- endmacro %}

{% macro without_last(text, character) -%}
{{ "RTRIM(%s, '%s')"|format(text, character) if dialect == "sqlite" else "TRIM(TRAILING '%s' FROM %s)"|format(character, text) }}
{%- endmacro %}

{# SQLite has no regular expressions. In some engines \d takes in the digits of every script. #}
{% macro matches(text, pattern) -%}
{{ text }} {{ "~" if dialect in ("duckdb", "postgres") else "RLIKE" }} {{ quoted("^(?:%s)$"|format(pattern|replace("\\d", "[0-9]"))) }}
{%- endmacro %}

{# To compare a text with a REAL, SQLite converts it only if all of it is a number. #}
{% macro is_numeral(text) -%}
{{ "%s = %s"|format(as_double(text), text) if dialect == "sqlite" else matches(text, numeral) }}
{%- endmacro %}

{# The caller's expression, given a short name for `value` if the engine can give one. #}
{% macro named(name, value) -%}
{% if dialect == "mysql" %}{{ caller(value) }}
{%- elif dialect == "duckdb" %}LIST_TRANSFORM([{{ value }}], LAMBDA {{ name }}: {{ caller(name) }})[1]
{%- elif dialect == "spark" %}TRANSFORM(ARRAY({{ value }}), {{ name }} -> {{ caller(name) }})[0]
{%- else %}(SELECT {{ caller(name) }} FROM (SELECT {{ value }} AS {{ name }}) AS cells)
{%- endif %}
{%- endmacro %}

{# Stop the query. Three engines cannot be told to, so they are given a fault whose message quotes ours. #}
{% macro refuse(message, x) -%}
{% set text = joined(quoted(message ~ ": "), as_text(x)) %}
{{ {"duckdb": "ERROR(%s)", "spark": "RAISE_ERROR(%s)", "postgres": as_double("%s"), "sqlite": "JSON_EXTRACT('{}', %s)",
    "mysql": "LENGTH(%s) + ~0"}[dialect]|format(text) }}
{%- endmacro %}
