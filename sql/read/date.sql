{# One column as a DATE: by the user's format if there is one, then by the spellings found in it. #}
{% from "read/cells.sql" import as_text, day, day_parts %}
{% set text = as_text(column.name|ident, column.storage) %}
CASE
{% if date_format|lower == "sas" %}
{% set count = "floor(try_cast(" ~ text ~ " AS DOUBLE))" %}
    {# SAS counts days, or for a datetime seconds, from 1960. Numbers between the two, such as 201802, are neither. #}
    WHEN abs({{ count }}) < 1e5 THEN DATE '1960-01-01' + {{ count }}::INTEGER
    WHEN {{ count }} BETWEEN 1e8 AND 1e10 THEN DATE '1960-01-01' + floor({{ count }} / 86400)::INTEGER
{% elif date_format %}
{% for form in ("trim(" ~ text ~ ")", day(text)) %}
    {# %Y takes 26 for the year 26. #}
    WHEN year(try_strptime({{ form }}, {{ date_format|literal }})::DATE) > 1000
    THEN try_strptime({{ form }}, {{ date_format|literal }})::DATE
{% endfor %}
{% endif %}
    {# The usual spelling skips the patterns below, which cost ten times as much. #}
    WHEN {{ text }} LIKE '____-__-__' THEN try_cast({{ text }} AS DATE)
{% for shape, format in formats.items() %}
    WHEN regexp_full_match({{ day(text) }}, {{ shape|literal }})
    {% if format == "serial" %}
    THEN DATE '1899-12-30' + try_cast(left(trim({{ text }}), 5) AS INTEGER)
    {% else %}
    THEN try_strptime({{ day_parts(day(text), parts) }}, {{ format|literal }})::DATE
    {% endif %}
{% endfor %}
END
