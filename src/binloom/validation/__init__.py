"""Data checks by Great Expectations: the built-in ones on the profile, and the user's own suite on the rows."""
