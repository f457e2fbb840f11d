-- The rows whose count is no number of loans.
SELECT count(*) FROM chosen WHERE NOT coalesce(_binloom_rows = {{ count|ident }} AND _binloom_rows BETWEEN 1 AND 1e12, false)
