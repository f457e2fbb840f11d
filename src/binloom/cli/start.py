"""The commands that get a new user going."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binloom.cli import flags as o
from binloom.cli.console import say, shown_path
from binloom.cli.run import run_flow
from binloom.errors import GateError, InputError


def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put it.")] = Path("binloom-demo"),
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Make a synthetic loan book, and run the monthly cycle on it."""
    from binloom.cli.demo_book import DRIFT_FROM, MONTHS, write_demo

    own_config = write_demo(folder)
    settings = o.settings_of(config or own_config, store)
    say(f"Made {len(MONTHS)} months of synthetic loans in {shown_path(folder.absolute())}. None of it is real.")
    say(
        f"\n1. Bin the first {DRIFT_FROM} months, mine rules, fit a scorecard, and score new applications.\n",
        "bold cyan",
    )
    first = run_flow("rebin", settings=settings, as_of=str(MONTHS[DRIFT_FROM - 1]))
    say("\n2. Monitor the book, three months on.\n", "bold cyan")
    with suppress(GateError):  # the alert is the point
        run_flow("monitor", settings=settings, version=str(first.version.number))
    say("\n3. Rebin on the latest months, against the champion.\n", "bold cyan")
    latest = run_flow("rebin", settings=settings)
    say(f"\nOpen {shown_path(latest.version.report)}, or: cd {folder} && binloom show bins", "bold cyan")


def init(
    data: Annotated[str, Argument(metavar="DATA", help="A file, or a quoted glob.")],
    target: Annotated[str, Option(metavar="COL", help="The outcome column.")],
    bad: o.Bad = None,
    good: o.Good = None,
    continuous: o.Continuous = False,
    id_column: o.Id = None,
    period: o.Period = None,
    exclude: o.Exclude = None,
    encoding: o.Encoding = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Write a commented binloom.yaml with the types found in the data."""
    from binloom.cli.starter import starter_file
    from binloom.settings.file import load_settings
    from binloom.store.files import replacing

    path = config or o.DEFAULT_CONFIG
    if path.exists():
        raise InputError(f"{path} exists already. Move it, or name another file with -c.")
    flags = {
        "data": data,
        "target": {"column": target, "bad": bad, "good": good, "type": "continuous" if continuous else None},
        "id": id_column,
        "period": period,
    }
    settings = load_settings(None, flags | {"exclude": exclude, "read": {"encoding": encoding}, "store": store})
    text = starter_file(settings, path.absolute().parent, store is not None)
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
    say(f"Wrote {path}. Look it over, then run: binloom rebin{f' -c {path}' if config else ''}")
