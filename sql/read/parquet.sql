{# Without can_have_nan, DuckDB trusts the file's minimum and maximum, and optimises away a test for NaN. #}
read_parquet([{{ paths|map("literal")|join(", ") }}], hive_partitioning = false, can_have_nan = true)
    AS part({{ names|join(", ") }})
