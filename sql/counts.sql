-- One variable's value counts. Grouping a near-unique column would only return its rows again, more slowly.
SELECT
    {{ value }} AS value,
    _binloom_cell AS cell,
    {% if grouped %}
    {{ "sum(_binloom_rows)::BIGINT" if counted else "count(*)" }} AS n,
    {% elif counted %}
    _binloom_rows AS n,
    {% endif %}
    {% if weighted %}
    {{ "sum" if grouped }}{{ units }} AS units,
    {% endif %}
FROM {{ relation }}
{% if grouped %}
GROUP BY 1, 2
{% endif %}
