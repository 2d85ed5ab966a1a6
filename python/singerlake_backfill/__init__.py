"""Runs a plan of `singerlake plan` on Dask. The command line is the interface."""
