"""The score flow: apply a stored version to new data."""

from typing import Any

from binloom.flows import scoring
from binloom.flows.runtime.flow import binloom_flow
from binloom.settings.file import load_settings


def _uses_dask(config: str | None = None, settings: Any = None, **_: Any) -> bool:
    return bool(load_settings(config, settings).runner.dask)


score = binloom_flow(scoring.score, needs_server=_uses_dask)
