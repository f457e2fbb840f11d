{# A text source as it is to be stored. Columns that began as plain numbers are converted on the way, and a cell that breaks the
   pattern is stored as NaN. DuckDB would read 18_25 as 1825, and the code 007 as 7. #}
{% from "read/cells.sql" import listed %}

{# A number as DuckDB reads it, but for the decimal mark; NULL for anything else. #}
{% macro plain_number(text, mark) -%}
{% if mark == "," %}CASE WHEN NOT contains({{ text }}, '.') THEN try_cast(replace({{ text }}, ',', '.') AS DOUBLE) END
{%- else %}try_cast({{ text }} AS DOUBLE)
{%- endif %}
{%- endmacro %}

SELECT
{% for column in columns %}
{% set cell = column.name|ident %}
{% set guess = guesses.get(column.name) %}
{% if guess %}
    CASE
        WHEN contains({{ cell }}, '_') THEN 'nan'::DOUBLE
        {% if guess.may_be_code %}
        WHEN {{ cell }} < '1' AND {{ cell }} <> '0' AND regexp_matches({{ cell }}, '^\s*0\d') THEN 'nan'::DOUBLE
        {% endif %}
        {% if guess.mark is none %}
        WHEN contains({{ cell }}, '.') THEN 'nan'::DOUBLE
        {% endif %}
        ELSE 0e0 + coalesce(
        {% if guess.has_nan %}
            nullif({{ plain_number(cell, guess.mark) }}, 'nan'::DOUBLE),
        {% else %}
            {{ plain_number(cell, guess.mark) }},
        {% endif %}
            CASE
            {% for word, code in guess.words.items() if code is not none %}
                WHEN trim({{ cell }}) = {{ word|literal }} THEN {{ code|literal }}
            {% endfor %}
                WHEN trim({{ cell }}) NOT IN {{ listed(guess.words) }} THEN 'nan'::DOUBLE
            END
        )
    END AS {{ cell }},
{% else %}
    {{ cell }},
{% endif %}
{% endfor %}
    {{ more|join(", ") }}
FROM {{ relation }}
