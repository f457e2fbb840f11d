-- The rows of the window, each with its outcome. A loan too young to have one is unlabelled.
{% set month = "(year(%s) * 12 + month(%s) - 1)"|format(period|ident, period|ident) if period else "0" %}
CREATE VIEW windowed AS
SELECT
    *,
    {{ month }} AS _binloom_month,
    CASE
        WHEN {{ month }} > {{ last_mature }} THEN {{ UNLABELLED }}
        {% for outcome, labels in outcomes.items() if labels %}
        WHEN {{ "(%s <> 0)::VARCHAR"|format(target|ident) if is_continuous else target|ident }} IN ({{ labels|map("literal")|join(", ") }}) THEN {{ outcome }}
        {% endfor %}
        ELSE {{ UNLABELLED }}
    END AS _binloom_outcome,
    {% if is_continuous %}
    CASE WHEN {{ month }} <= {{ last_mature }} THEN {{ target|ident if target else "NULL" }} END::DOUBLE AS _binloom_target,
    {% endif %}
FROM chosen
{% if period and trim %}
WHERE {{ month }} BETWEEN {{ first }} AND {{ last }}
{% endif %}
