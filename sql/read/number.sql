{# One column as a DOUBLE, by the steps of `binning.spec.meaning.Meaning`. Adding zero turns -0.0 into 0. #}
{% from "read/cells.sql" import as_double, listed, unpadded %}
{% set cell = column.name|ident %}
{% set number %}
{% if column.sample is not none %}{{ cell }}
{% elif column.storage in ("integer", "boolean") %}{{ as_double(cell, column.storage) }}
{% elif column.storage != "text" %}nullif({{ as_double(cell, column.storage) }} + 0e0, 'nan'::DOUBLE)
{% else %}
{% set text = unpadded(cell, meaning.padding) %}
{% set plain = namespace(text=text) %}
{% for old, new in meaning.replacements.items() %}
{% set plain.text = "replace(%s, %s, %s)"|format(plain.text, old|literal, new|literal) %}
{% endfor %}
{% if meaning.has_trailing_minus %}
{% set plain.text = "regexp_replace(%s, %s, '-\\1')"|format(plain.text, trailing_minus|literal) %}
{% endif %}
CASE
    {% for word, value in meaning.lookup.items() %}
    WHEN {{ text }} = {{ word|literal }} THEN {{ "NULL" if value is none else value|literal }}
    {% endfor %}
    WHEN true THEN nullif(({{ plain.text }})::DOUBLE + 0e0, 'nan'::DOUBLE)
END
{% endif %}
{% endset %}
{% if meaning.missing_numbers %}
CASE WHEN {{ number }} NOT IN {{ listed(meaning.missing_numbers) }} THEN {{ number }} END
{% else %}
{{ number }}
{% endif %}
