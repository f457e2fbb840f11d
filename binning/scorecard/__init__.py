"""The points scorecard: selection, regression, scaling and performance."""
