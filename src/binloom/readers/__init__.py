"""The one reading path: any source in, typed columns out."""
