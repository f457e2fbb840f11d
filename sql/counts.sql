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
    {% if scale %}
    {# As `binning.fit.target_scale.TargetScale.terms`, operation for operation. #}
    {% set target = "coalesce(_binloom_target, %s)"|format(scale.centre|literal) %}
    {% set capped = "least(greatest(%s, %s), %s)"|format(target, *scale.caps|map("literal")) if scale.caps else target %}
    {% set near = "((%s - %s) / %s)"|format(capped, scale.centre|literal, scale.unit|literal) %}
    {% set whole = "((%s - %s) / %s)"|format(target, scale.centre|literal, scale.unit|literal) %}
    {% set terms = [near, near ~ " * " ~ near, whole ~ " - " ~ near, "%s * %s - %s * %s"|format(whole, whole, near, near)] %}
    {% for step in scale.steps %}
    {{ "sum" if grouped }}(
        floor(({{ terms[loop.index0] }}){{ " * _binloom_units" if weighted }} / {{ step|literal }} + 0.5e0){{ " * _binloom_rows" if counted }}
    ) * {{ step|literal }} AS term_{{ loop.index }},
    {% endfor %}
    {% endif %}
FROM {{ relation }}
{{ "GROUP BY 1, 2" if grouped }}
