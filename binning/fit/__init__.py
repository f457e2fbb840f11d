"""Binning one variable from its value counts: ordering, limits, the methods and their metrics."""
