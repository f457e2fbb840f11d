-- Write a query's rows as CSV, with an apostrophe before any text that a spreadsheet would take for a formula.
COPY (
    SELECT
    {% for name, heading in headings.items() %}
    {% set x = name|ident %}
    {% if name in texts %}
        CASE
            WHEN regexp_matches({{ x }}, {{ formula|literal }}) AND NOT regexp_full_match({{ x }}, {{ harmless|literal }})
            THEN '''' || {{ x }} ELSE {{ x }}
        END AS {{ heading|ident }},
    {% else %}
        {{ x }} AS {{ heading|ident }},
    {% endif %}
    {% endfor %}
    FROM ({{ query }})
) TO {{ path|literal }} (FORMAT csv, PRESERVE_ORDER true, USE_TMP_FILE false)
