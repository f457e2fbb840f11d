-- The given columns, with each row's cell (see `binning.fit.counts.Layout`) and its weight in whole units.
CREATE VIEW keyed AS
SELECT
    {% for column in columns %}
    {{ column|ident }},
    {% endfor %}
    {% if weight %}
    round_even({{ weight|ident }} * {{ weighting.scale|literal }}, 0) / {{ weighting.step|literal }} AS _binloom_units,
    {% endif %}
    ((
        {% if months|length > 1 %}
        (list_position({{ months }}, _binloom_month::INTEGER) - 1) * {{ 2 if folds else 1 }} +
        {% endif %}
        {% if folds and id %}
        (md5_number_lower(regexp_replace({{ id|ident }}::VARCHAR, '\.0$', '')) % {{ DRAWS }} < {{ (holdout * DRAWS)|int }})::INTEGER
        {% else %}
        {{ "_binloom_held_out::INTEGER" if folds else 0 }}
        {% endif %}
    ) * {{ OUTCOMES }} + _binloom_outcome)::USMALLINT AS _binloom_cell
FROM windowed {{ "POSITIONAL JOIN fold" if folds and not id }}
