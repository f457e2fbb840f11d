"""Reject rules: finding them, confirming them, and choosing a set."""
