"""The commented settings file that `init` writes."""

import json
import os
import tempfile
from pathlib import Path

from binloom.binning.options import DEFAULT_METHOD, DEFAULTS, METHODS
from binloom.binning.reasons import Cause
from binloom.readers.opening import opened
from binloom.readers.request import training_request
from binloom.settings import Settings
from binloom.sql import window as windows
from binloom.sql.profile import TableProfile, profile
from binloom.sql.target import resolve_target


def starter_file(settings: Settings, folder: Path, name_store: bool) -> str:
    """Settings for a file in `folder`. All but the essentials is commented out, so that defaults stay in force."""
    assert settings.target
    assert isinstance(settings.data, str)
    request = training_request(settings)
    with (
        tempfile.TemporaryDirectory() as scratch,
        opened(settings.data, request, settings, Path(scratch)) as (db, meanings),
    ):
        census = windows.take_census(db, None, settings.period, settings.target)
        target = resolve_target(settings.target, census.labels)
        windows.open_window(db, census, None, target, [], 0)
        table = profile(db, [meaning.column for meaning in meanings], settings)
    ids = [name for name, reason in table.dropped.items() if reason.cause is Cause.ID_LIKE]
    dates = [column.name for column in table.candidates if column.kind == "date"]
    encoding, classes = settings.read.encoding, f"bad: {_yaml(target.bad)}, good: {_yaml(target.good)}"

    def line(key: str, value: object, otherwise: object, about: str) -> str:
        return f"{f'{key}: {_yaml(value)}' if value else f'# {key}: {_yaml(otherwise)}':<40}  # {about}"

    lines = [
        "# binloom settings. Paths are relative to this file, and flags win over it.",
        f"data: {_yaml(os.path.relpath(settings.data, folder))}",
        f"target: {{column: {_yaml(target.column)}, {'type: continuous' if target.is_continuous else classes}}}",
        line("id", settings.id, [*ids, "loan_id"][0], "checked to be unique, and copied to scored files"),
        line("period", settings.period, [*dates, "month"][0], "gives stability by month"),
        line(
            "exclude",
            settings.exclude,
            [],
            "columns to leave out, such as those known only after the outcome",
        ),
        line(
            "read",
            encoding != "utf-8" and {"encoding": encoding},
            {"encoding": encoding},
            "how text files are read",
        ),
        line(
            "store",
            name_store and os.path.relpath(settings.store, folder),
            "binloom-store",
            "where versions go",
        ),
        line("scoring_data", None, "applications.csv", "scored after each rebin"),
        line("window", None, 24, "use only the latest months"),
        line("maturity", None, 12, "months until an outcome is known"),
        *[line("rules", None, {}, "mine reject rules")] * (not target.is_continuous),
        line("scorecard", None, {}, "fit a model" if target.is_continuous else "fit a points scorecard"),
        "",
        f"# Methods: {', '.join(METHODS)}.",
        "binning:",
        f"  # method: {DEFAULT_METHOD}",
        *(f"  # {key}: {value}" for key, value in DEFAULTS[DEFAULT_METHOD].items()),
        "  # special: [-9]",
        "",
        "# The types found in all rows. Uncomment a line to fix its type, or to add a method, limits or special codes.",
        "variables:",
        *_variable_lines(table),
    ]
    return "\n".join(lines) + "\n"


def _variable_lines(table: TableProfile) -> list[str]:
    lines = []
    for column in table.candidates:
        if column.name not in table.dropped:
            figures = table.figures[column.name]
            numeric = column.kind == "number"
            found = f"{figures.minimum:g} to {figures.maximum:g}" if numeric else f"{figures.levels:,} levels"
            entry = f"{_yaml(column.name)}: {{type: {'numeric' if numeric else 'categorical'}}}"
            lines.append(f"  # {entry:<50}  # {found}, {1 - figures.present / figures.rows:.0%} missing")
    return lines + [f"  # # {_yaml(name)} is dropped: {reason}" for name, reason in table.dropped.items()]


def _yaml(value: object) -> str:
    """JSON is YAML, and keeps any text on one line."""
    is_plain = isinstance(value, str) and value.isidentifier() and value != "null"
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
