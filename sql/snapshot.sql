-- Small dictionaries and no Bloom filters: the file is only ever scanned, and writing it is a large part of a run.
COPY keyed TO {{ path|literal }} (
    FORMAT parquet, COMPRESSION snappy, DICTIONARY_SIZE_LIMIT 2048, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE {{ rows }}
)
