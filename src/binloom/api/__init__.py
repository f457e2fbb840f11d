"""The estimators, for notebooks and scikit-learn. They need no server, and import no database."""
