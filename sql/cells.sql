-- Each row's loans, and its cells as `fit.screen` and `fit.row_hash` take them: doubles with NaN for missing, or text.
SELECT
    {{ "_binloom_rows" if counted else "NULL" }},
    {% for column in columns %}
    {% set x = column.name|ident %}
    {% if column.kind in ("text", "id") %}
    {{ x }}::VARCHAR,
    {% else %}
    coalesce({{ "(%s - DATE '1970-01-01')::DOUBLE"|format(x) if column.kind == "date" else x }}, 'nan'::DOUBLE),
    {% endif %}
    {% endfor %}
FROM {{ relation }}
