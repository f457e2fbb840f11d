{# The greatest size of a column's numbers, special codes apart. #}
{% from "read/cells.sql" import listed %}
SELECT max(abs({{ name|ident }})) FROM source {{ "WHERE %s NOT IN %s"|format(name|ident, listed(codes)) if codes }}
