-- Writing this file is a large part of a run. It is only ever scanned, so it needs no row order, no Bloom filters
-- and only small dictionaries.
COPY ({{ parts|join(" UNION ALL ") }}) TO {{ path|literal }} (
    FORMAT parquet, PRESERVE_ORDER false, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 2048, ROW_GROUP_SIZE {{ rows }}
)
