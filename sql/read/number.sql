{# One column as a DOUBLE. Adding zero turns -0.0 into 0. #}
{% from "read/cells.sql" import as_double, dressed_number, listed %}
{% set cell = column.name|ident %}
{% set number %}
{% if column.converted %}{{ cell }}
{% elif column.storage in ("integer", "boolean") %}{{ as_double(cell, column.storage) }}
{% elif column.storage != "text" %}nullif({{ as_double(cell, column.storage) }} + 0e0, 'nan'::DOUBLE)
{% else %}
{% set text = "trim(" ~ cell ~ ", " ~ padding|literal ~ ")" %}
{# Plain replacements read most cells, at far less cost than the patterns. #}
{% set simple = namespace(text=cell) %}
{% for old, new in replacements.items() %}
{% set simple.text = "replace(" ~ simple.text ~ ", " ~ old|literal ~ ", " ~ new|literal ~ ")" %}
{% endfor %}
CASE
    {% for word, code in codes.items() %}
    WHEN {{ text }} = {{ word|literal }} THEN {{ code|literal }}
    {% endfor %}
    {% if missing_words %}
    WHEN {{ text }} IN {{ listed(missing_words) }} THEN NULL
    {% endif %}
    WHEN {{ cell }} IS NOT NULL
    THEN nullif(coalesce(try_cast({{ simple.text }} AS DOUBLE), {{ dressed_number(text, mark) }}) + 0e0, 'nan'::DOUBLE)
END
{% endif %}
{% endset %}
{% if missing_numbers %}
CASE WHEN {{ number }} NOT IN {{ listed(missing_numbers) }} THEN {{ number }} END
{% else %}
{{ number }}
{% endif %}
