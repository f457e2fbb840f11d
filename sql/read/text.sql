{# One column as levels or ids, by the steps of `binning.spec.meaning.Meaning`. An id that is not text keeps its type. #}
{% from "read/cells.sql" import as_text, listed, unpadded %}
{% set cell = column.name|ident %}
{% if meaning.input.kind == "id" and column.storage != "text" %}
{{ "nullif(%s, 'nan'::DOUBLE)"|format(cell) if column.storage == "double" else cell }}
{% else %}
{% set text = unpadded(as_text(cell, column.storage), meaning.padding) %}
{% set missing = meaning.lookup.items()|selectattr(1, "none")|map("first")|list %}
{% set respelled = dict(meaning.lookup.items()|rejectattr(1, "none")) %}
{% set level %}
{% if respelled %}coalesce([{{ respelled.values()|map("literal")|join(", ") }}][{{ place_in(text, respelled) }}], {{ text }})
{% else %}{{ text }}
{% endif %}
{% endset %}
{{ "CASE WHEN %s NOT IN %s THEN %s END"|format(text, listed(missing), level) if missing else level }}
{% endif %}
