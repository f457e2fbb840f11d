-- One variable's value counts. Grouping a near-unique column would only return its rows again, more slowly.
SELECT
    {{ value }} AS value,
    _binloom_cell AS cell,
    {% if grouped %}
    count(*) AS n,
    {% endif %}
    {% if weighted %}
    {{ "sum(_binloom_units)" if grouped else "_binloom_units" }} AS units,
    {% endif %}
FROM {{ relation }}
{% if grouped %}
GROUP BY 1, 2
{% endif %}
