"""Parquet and Arrow files, which are read and written with pyarrow, an optional extra."""
