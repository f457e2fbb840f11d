-- The amount lent, and lent to bads, under each condition. Decimals add up the same in any order.
SELECT
    {% for test in conditions %}
    [sum(_binloom_amount) FILTER ({{ test }})::DOUBLE, sum(_binloom_amount) FILTER (_binloom_bad AND {{ test }})::DOUBLE],
    {% endfor %}
FROM (
    SELECT
        *,
        TRY_CAST({{ amount|ident }} * {{ units }} AS DECIMAL(38, 4)) AS _binloom_amount,
        _binloom_cell % {{ OUTCOMES }} = {{ BAD }} AS _binloom_bad
    FROM {{ relation }}
    WHERE _binloom_cell % {{ OUTCOMES }} <> {{ UNLABELLED }}
)
