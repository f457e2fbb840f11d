"""Everything statistical, as pure functions of counts. No Prefect, DuckDB or Great Expectations here."""
