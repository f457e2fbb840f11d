SELECT {{ weight|ident }} AS weight, _binloom_month AS month, _binloom_outcome AS outcome, sum(_binloom_rows)::BIGINT AS n
FROM {{ relation }}
GROUP BY 1, 2, 3
