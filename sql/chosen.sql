-- The rows that pass the filter, each with the number of loans that it stands for.
CREATE VIEW chosen AS
SELECT *, {{ "TRY_CAST(%s AS BIGINT)"|format(count|ident) if count else 1 }} AS _binloom_rows
FROM source
WHERE {{ where }}{{ " AND %s IS DISTINCT FROM 0"|format(count|ident) if count }}
