-- Two quantiles of a continuous target's size, in each month that has enough values other than 0.
SELECT _binloom_month, quantile_disc(abs(_binloom_target), [0.5, 0.9])
FROM windowed
WHERE _binloom_target <> 0
GROUP BY 1
HAVING count(*) >= {{ least }}
ORDER BY 1
