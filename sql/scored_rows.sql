-- Each row with a continuous outcome, as `binning.rows.Scored` has it, but with its weight in units.
SELECT _binloom_cell // {{ OUTCOMES }}, {{ score }}, _binloom_target, {{ loans }}, {{ units }}
FROM {{ relation }}
WHERE _binloom_target IS NOT NULL
