"""`rebuild` and `propagate` from tables to Parquet files, with no database."""
