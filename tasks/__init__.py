"""Thin Prefect tasks. The work that they do is in `binning`, `sql`, `validation` and `store`."""
