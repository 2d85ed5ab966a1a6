"""Runs the units of `singerlake plan` on Dask. The command line is the only public interface."""
