"""The commands that run a flow."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from binloom import __version__
from binloom.cli import flags as o
from binloom.cli.console import progress, say
from binloom.errors import BinloomError, InputError


def rebin(
    data: o.DataFile = None,
    target: o.TargetColumn = None,
    bad: o.Bad = None,
    good: o.Good = None,
    continuous: o.Continuous = False,
    id_column: o.Id = None,
    period: o.Period = None,
    weight: o.Weight = None,
    count: o.Count = None,
    exclude: o.Exclude = None,
    where: o.Where = None,
    method: Annotated[str | None, Option(metavar="M", help="The binning method. [default: optimal]")] = None,
    as_of: o.AsOf = None,
    window: o.Window = None,
    maturity: o.Maturity = None,
    scoring_data: Annotated[str | None, Option("--score", metavar="DATA", help="Data to score afterwards.")] = None,
    rules: Annotated[bool, Option("--rules", help="Mine reject rules.")] = False,
    scorecard: Annotated[
        bool, Option("--scorecard", help="Fit a points scorecard, or a continuous target's model.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Ignore the champion.")] = False,
    draft: Annotated[bool, Option("--draft", help="Print and write the report, and publish nothing.")] = False,
    encoding: o.Encoding = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Bin every variable and publish a version."""
    settings = o.settings_of(
        config,
        store,
        data=data,
        scoring_data=scoring_data,
        target={"column": target, "bad": bad, "good": good, "type": "continuous" if continuous else None},
        id=id_column,
        period=period,
        weight=weight,
        count=count,
        exclude=exclude,
        where=where,
        binning={"method": method},
        as_of=as_of,
        window=window,
        maturity=maturity,
        rules={} if rules else None,
        scorecard={} if scorecard else None,
        read={"encoding": encoding},
    )
    _require(settings.data)
    if draft and scoring_data:
        raise InputError("A draft is no version, so it scores nothing. Leave out --score or --draft.")
    run_flow("draft" if draft else "rebin", is_plain=draft, settings=settings, as_of=as_of, fresh=fresh)


def score(
    out: Annotated[Path, Option(metavar="FILE", help="The .parquet or .csv file to write.")],
    data: o.DataFile = None,
    version: o.VersionOption = "champion",
    output: Annotated[o.Output | None, Option(help="What to write for each variable. [default: woe]")] = None,
    rules: Annotated[bool, Option("--rules", help="Add each rule's flag, and `reject`.")] = False,
    keep: Annotated[list[str] | None, Option(metavar="COL", help="A column to copy across. Repeatable.")] = None,
    encoding: o.Encoding = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Apply a version to new data."""
    scoring = {"output": output and output.value, "rules": rules or None, "keep": keep}
    settings = o.settings_of(config, store, scoring_data=data, scoring=scoring, read={"encoding": encoding})
    _require(settings.scoring_data)
    o.check_output(out, config, store)
    run_flow(
        "score",
        is_plain=not (settings.runner.dask or _servers().has_server()),
        out=str(out),
        version=version,
        settings=settings,
    )


def monitor(
    data: o.DataFile = None,
    version: o.VersionOption = "champion",
    as_of: o.AsOf = None,
    encoding: o.Encoding = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Check that the data is whole, the model works and the population holds. An alert exits 3."""
    settings = o.settings_of(config, store, data=data, as_of=as_of, read={"encoding": encoding})
    _require(settings.data)
    run_flow("monitor", version=version, settings=settings)


def reproduce(version: o.VersionArgument, store: o.StoreDir = None, config: o.Config = None) -> None:
    """Rerun a version from its snapshot, and confirm that nothing differs."""
    done = run_flow("reproduce", show=lambda _: None, version=version, settings=o.settings_of(config, store))
    if done.manifest.can_refit:
        say(f"Version {done.number} reproduces: the same spec hash ({done.spec.hash[:12]}) and metric tables.")
    else:
        say(f"Version {done.number} reproduces: its stored bins and scores, recounted from its snapshot, are the same.")
        made = f"binloom {done.manifest.release} made it, and this is {__version__}"
        say(f"It was not refitted, because {'it was imported' if done.manifest.card else made}.")


def run_flow(name: str, show: Callable[[Any], None] | None = None, is_plain: bool = False, **parameters: Any) -> Any:
    """Run a flow, quietly, or its plain function. Show its result, even if a gate then stopped it."""
    from binloom.validation.expectations import in_own_process

    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")
    result = None
    try:
        with in_own_process() if name in ("rebin", "import_card") else nullcontext(), progress():
            gc.disable()  # importing makes a great many objects and no garbage
            if not is_plain:
                _servers().temporary_server()  # it starts during the imports
            flow = getattr(import_module(f"binloom.flows.{'scoring' if is_plain and name == 'score' else name}"), name)
            gc.freeze()
            gc.set_threshold(100_000)
            gc.enable()
            sys.setswitchinterval(0.0005)  # by default, a thread that is back from NumPy or DuckDB waits 5 ms to go on
            result = flow(**parameters)
    except BinloomError as error:
        result = error.result
        raise
    finally:
        if result:
            (show or getattr(import_module("binloom.cli.summary"), name))(result)
    return result


def _servers() -> Any:
    return import_module("binloom.flows.runtime.temporary_server")


def _require(data: object) -> None:
    """Refuse a mistyped path now, not after Prefect has started."""
    if isinstance(data, str) and not Path(data).exists():
        import_module("binloom.readers.read").files(data)
