"""The Prefect flows: rebin, score, monitor and reproduce."""
