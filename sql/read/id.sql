{# An id that is not text stays as it is, but NaN is missing. #}
{% set cell = column.name|ident %}
{% if column.storage == "double" %}nullif({{ cell }}, 'nan'::DOUBLE){% else %}{{ cell }}{% endif %}
