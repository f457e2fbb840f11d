-- Counts on many frozen variables in one pass. A slot is a bin id plus its variable's offset.
SELECT slot AS value, _binloom_cell AS cell, count(*) AS n{{ ", sum(_binloom_units) AS units" if weighted }}
FROM (
    SELECT _binloom_cell, {{ "_binloom_units," if weighted }} unnest([
        {{ slots|join(",\n        ") }}
    ])::UINTEGER AS slot
    FROM keyed
)
GROUP BY 1, 2
