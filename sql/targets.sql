-- Each continuous outcome, with its loans and its weight.
SELECT _binloom_target, _binloom_rows, {{ weight|ident if weight else 1 }}::DOUBLE
FROM {{ relation }}
WHERE _binloom_target IS NOT NULL
