"""Exports a Singerlake as Parquet. The command line is the only interface."""
