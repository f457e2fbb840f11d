read_parquet([{{ paths|map("literal")|join(", ") }}], hive_partitioning = false) AS part({{ names|join(", ") }})
