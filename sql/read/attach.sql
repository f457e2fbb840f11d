ATTACH {{ path|literal }} AS attached (TYPE duckdb, READ_ONLY)
