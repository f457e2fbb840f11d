{# A table of the attached file, or with `copy` a copy of it. #}
{% if copy is defined %}CREATE TABLE {{ copy }} ({{ names|join(", ") }}) AS {% endif %}
FROM attached.{{ schema|ident }}.{{ name|ident }}
