"""What every flow shares: its decorator, its settings and data, and summaries for Prefect's UI."""

from typing import Any

from prefect.context import FlowRunContext
from prefect.runtime import deployment, flow_run

from binloom.errors import InputError
from binloom.flows.runtime.artifacts import attach
from binloom.flows.runtime.flow import binloom_flow
from binloom.flows.runtime.product import label_run
from binloom.readers.frames import collected, is_frame
from binloom.readers.opening import SourceOrFrame
from binloom.readers.read import files
from binloom.settings import Settings
from binloom.settings.file import load_settings
from binloom.settings.sources import Source

__all__ = ["attach", "binloom_flow", "check_roles", "input_data", "run_settings"]


def run_settings(config: str | None, settings: Any, data: Any, **flags: Any) -> Settings:
    """The settings of one run. A deployment's run is as of its scheduled date, however late it starts."""
    if is_frame(data):  # the settings' own source is not this run's
        resolved = load_settings(config, settings, flags).model_copy(update={"data": None})
    else:
        resolved = load_settings(config, settings, flags | {"data": data})
    if resolved.name:
        label_run(resolved.name)
    if resolved.as_of is None and FlowRunContext.get() and deployment.get_id():
        return resolved.model_copy(update={"as_of": flow_run.get_scheduled_start_time().date()})
    return resolved


def check_roles(settings: Settings, as_of: str | None) -> None:
    """A run that makes a version needs a target, and a period if it chooses rows by month."""
    if settings.target is None:
        raise InputError("No target was given. Name its column with --target, or set `target` in the settings file.")
    if settings.period is None and (as_of or settings.window or settings.maturity):
        raise InputError("as_of, window and maturity choose rows by month. Name the date column with --period.")


def input_data(data: Any, source: Source | None) -> SourceOrFrame:
    if is_frame(data):
        return collected(data)
    if source is None:
        raise InputError("No data was given. Name a file, or set `data` in the settings file.")
    files(source)
    return source
