"""Tables as CSV or Parquet files."""
