-- The given columns, with each row's cell (see `binning.fit.counts.Layout`) and each of its loans' weight in whole units.
{% set by_id = folds and id and not counted %}
SELECT
    {% for column in columns %}
    {{ column|ident }},
    {% endfor %}
    {% if sample is not none %}
    {{ sample }}::USMALLINT AS _binloom_sample,
    {% endif %}
    {% if counted %}
    {{ "IF(_binloom_fold, _binloom_held, _binloom_rows - _binloom_held)" if folds else "_binloom_rows" }} AS _binloom_rows,
    {% endif %}
    {% if is_continuous %}
    _binloom_target,
    {% endif %}
    {% if weight %}
    round_even({{ weight|ident }} * {{ weighting.scale|literal }}, 0) / {{ weighting.step|literal }} AS _binloom_units,
    {% endif %}
    ((
        {% if months|length > 1 %}
        (list_position({{ months }}, _binloom_month::INTEGER) - 1) * {{ 2 if folds else 1 }} +
        {% endif %}
        {% if by_id %}
        (md5_number_lower(regexp_replace({{ id|ident }}::VARCHAR, '\.0$', '')) % {{ DRAWS }} < {{ (holdout * DRAWS)|int }})::INTEGER
        {% else %}
        {{ 0 if not folds else "_binloom_fold::INTEGER" if counted else "_binloom_held::INTEGER" }}
        {% endif %}
    ) * {{ OUTCOMES }} + _binloom_outcome)::USMALLINT AS _binloom_cell
FROM {{ relation }} {{ "POSITIONAL JOIN fold" if folds and not by_id }}
{% if folds and counted %}
-- A row of several loans may have some in each fold.
CROSS JOIN (VALUES (false), (true)) AS _binloom_folds(_binloom_fold)
WHERE IF(_binloom_fold, _binloom_held, _binloom_rows - _binloom_held) > 0
{% endif %}
