"""Versioned, monitored WOE binning for credit risk."""

import os
from importlib import import_module
from typing import Any

__version__ = "0.2.0"
__all__ = ["Binner", "Scorecard", "load"]

# Credit data is confidential. These must be in place before Prefect or Great Expectations is imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
os.environ.setdefault("GX_ANALYTICS_ENABLED", "false")


def __getattr__(name: str) -> Any:
    """Import scikit-learn only for those who ask for the estimator, so that commands start fast."""
    if name in __all__:
        return getattr(import_module(f"binloom.api.{'loading' if name == 'load' else name.lower()}"), name)
    raise AttributeError(f"module 'binloom' has no attribute {name!r}")
