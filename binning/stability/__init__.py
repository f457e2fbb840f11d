"""How bins hold up over time, and whether to keep, refresh or recut them."""
