"""A run's settings and data. This imports no Prefect, since a draft needs none."""

from typing import Any

from binloom.errors import InputError
from binloom.readers.frames import collected, is_frame
from binloom.readers.opening import SourceOrFrame
from binloom.readers.read import files
from binloom.settings import Settings
from binloom.settings.file import load_settings
from binloom.settings.sources import Source
from binloom.tasks.base import flow_context


def run_settings(config: str | None, settings: Any, data: Any, **flags: Any) -> Settings:
    """The settings of one run. A deployment's run is as of its scheduled date, however late it starts."""
    if is_frame(data):  # the settings' own source is not this run's
        resolved = load_settings(config, settings, flags).model_copy(update={"data": None})
    else:
        resolved = load_settings(config, settings, flags | {"data": data})
    if context := flow_context():
        from binloom.flows.runtime.product import label_run

        if resolved.name:
            label_run(resolved.name)
        if resolved.as_of is None and context.flow_run and context.flow_run.deployment_id:
            from prefect.runtime import flow_run

            return resolved.model_copy(update={"as_of": flow_run.get_scheduled_start_time().date()})
    return resolved


def input_data(data: Any, source: Source | None) -> SourceOrFrame:
    if is_frame(data):
        return collected(data)
    if source is None:
        raise InputError("No data was given. Name a file, or set `data` in the settings file.")
    files(source)
    return source
