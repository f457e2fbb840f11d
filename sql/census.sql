-- Rows by month and target value: enough to choose the window, read the target and lay out the slices.
-- Of a continuous target, only whether it is other than 0.
SELECT
    {{ "year(%s) * 12 + month(%s) - 1"|format(period|ident, period|ident) if period else "NULL" }} AS month,
    {{ "NULL" if not target else "(%s <> 0)::VARCHAR"|format(target|ident) if is_continuous else target|ident }} AS label,
    sum(_binloom_rows)::BIGINT AS n
FROM chosen
GROUP BY 1, 2
ORDER BY n DESC, label
