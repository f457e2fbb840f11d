-- Rows by month and target value: enough to choose the window, read the target and lay out the slices.
SELECT
    {{ "year(%s) * 12 + month(%s) - 1"|format(period|ident, period|ident) if period else "NULL" }} AS month,
    {{ target|ident if target else "NULL" }} AS label,
    sum(_binloom_rows)::BIGINT AS n
FROM chosen
GROUP BY 1, 2
ORDER BY n DESC, label
