CREATE VIEW {{ name|ident }} AS
{% for version, relation in relations.items() %}
SELECT {{ version }} AS version, * FROM {{ relation }}{{ " UNION ALL BY NAME" if not loop.last }}
{% endfor %}
