-- One variable's value counts.
SELECT
    {{ value }} AS value,
    _binloom_cell AS cell,
    {{ "sum(_binloom_rows)::BIGINT" if counted else "count(*)" }} AS n,
    {% if weighted %}
    sum{{ units }} AS units,
    {% endif %}
FROM {{ relation }}
GROUP BY 1, 2
