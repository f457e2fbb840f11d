-- One variable's value counts or, unless they are `grouped`, its rows in the same form.
SELECT
    {{ value }} AS value,
    _binloom_cell AS cell,
    {% if grouped or counted %}
    {{ "_binloom_rows" if not grouped else "sum(_binloom_rows)" if counted else "count(*)" }}::BIGINT AS n,
    {% endif %}
    {% if weighted %}
    {{ "sum" if grouped }}{{ units }} AS units,
    {% endif %}
FROM {{ relation }}
{{ "GROUP BY 1, 2" if grouped }}
