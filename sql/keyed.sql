-- The given columns, with each row's cell (see `binning.counts.Layout`) and its weight in whole units.
{% set content = "hash(%s)"|format(columns|sort|map("ident")|join(", ")) %}
CREATE VIEW keyed AS
{% if twins %}
-- Identical rows are numbered, so that they do not all land in one fold. Only they go through the window.
WITH hashed AS NOT MATERIALIZED (SELECT *, {{ content }} AS _binloom_hash FROM windowed),
repeated AS MATERIALIZED (SELECT _binloom_hash FROM hashed GROUP BY 1 HAVING count(*) > 1),
drawn AS (
    SELECT *, hash(hash(_binloom_hash, 1::BIGINT)) AS _binloom_draw FROM hashed ANTI JOIN repeated USING (_binloom_hash)
    UNION ALL
    SELECT *, hash(hash(_binloom_hash, row_number() OVER (PARTITION BY _binloom_hash)))
    FROM hashed SEMI JOIN repeated USING (_binloom_hash)
)
{% elif folds and not id %}
WITH drawn AS (SELECT *, hash(hash({{ content }}, 1::BIGINT)) AS _binloom_draw FROM windowed)
{% elif folds %}
WITH drawn AS (
    SELECT *, md5_number_lower(regexp_replace({{ id|ident }}::VARCHAR, '\.0$', '')) AS _binloom_draw FROM windowed
)
{% endif %}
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
        {{ "(_binloom_draw %% 10000 < %d)::INTEGER"|format(holdout * 10000) if folds else 0 }}
    ) * {{ OUTCOMES }} + _binloom_outcome)::USMALLINT AS _binloom_cell
FROM {{ "drawn" if folds else "windowed" }}
