COPY ({{ query }}) TO {{ path|literal }}
{% if csv %}
(FORMAT csv, HEADER true, PRESERVE_ORDER true, USE_TMP_FILE false)
{% else %}
(FORMAT parquet, DICTIONARY_SIZE_LIMIT 256, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE {{ rows }}, PRESERVE_ORDER true, USE_TMP_FILE false)
{% endif %}
