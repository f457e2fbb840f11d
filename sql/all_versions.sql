-- One table of all versions. A damaged one has the columns of a whole one, and an error in place of rows. DuckDB
-- drops the branch of a version that a query filters out, and its error with it.
CREATE VIEW {{ name|ident }} AS
{% for version, fault in faults.items() %}
SELECT {{ version }} AS version, unnest(CASE WHEN error({{ fault|literal }}) THEN list(whole) END, max_depth := 2)
FROM {{ relations.values()|first }} AS whole UNION ALL BY NAME
{% endfor %}
{% for version, relation in relations.items() %}
SELECT {{ version }} AS version, * FROM {{ relation }}{{ " UNION ALL BY NAME" if not loop.last }}
{% endfor %}
