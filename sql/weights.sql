SELECT {{ weight|ident }} AS weight, _binloom_month AS month, _binloom_outcome AS outcome, count(*) AS n
FROM windowed
GROUP BY 1, 2, 3
