"""The commands that read the store."""

import math
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from binloom.binning.tables import TABLES, conform, stack
from binloom.cli import flags as o
from binloom.cli.console import print_as, print_table, say, warn
from binloom.errors import Damaged, InputError, suggest
from binloom.report.wording import OF_BINARY, OF_CONTINUOUS, Wording, wording

if TYPE_CHECKING:
    import pandas as pd

    from binloom.store import Version


class Difference(StrEnum):
    changes = "changes"
    scorecard_changes = "scorecard_changes"
    point_changes = "point_changes"
    rule_changes = "rule_changes"


def show(
    table: Annotated[str, Argument(metavar="TABLE", help=f"manifest, or one of: {', '.join(TABLES)}.")],
    version: Annotated[str | None, Option(metavar="V", help="A number, champion or latest. [default: latest]")] = None,
    variable: Annotated[str | None, Option(metavar="NAME", help="Only this variable's rows.")] = None,
    explain: Annotated[bool, Option("--explain", help="Print what each column means instead.")] = False,
    form: o.FormatOption = o.Format.table,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Print one of a version's tables."""
    if explain:
        _explain(table, form, _wording_at_hand(config, store, version))
        return
    storage = o.store_of(config, store)
    chosen = storage.version(version or "latest")
    if table == "manifest":
        print(chosen.manifest.model_dump_json(indent=1))
        return
    if table == "scoring_log":  # of every version, unless one is named
        from binloom.store import scoring_log

        rows = scoring_log.table(storage, chosen.number if version else None)
    else:
        rows = _table(chosen, table)
    if variable is not None:
        rows = _of_variable(rows, variable, chosen)
    if table == "bins" and form == o.Format.table:
        _print_bins(rows, chosen)
    else:
        print_as(rows, form, table)


def versions(
    history: Annotated[bool, Option("--history", help="List every move of the champion instead.")] = False,
    form: o.FormatOption = o.Format.table,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """List the versions."""
    from binloom.store import catalog

    storage = o.store_of(config, store)
    if not storage.versions() and form == o.Format.table:
        say(f"There are no versions in {storage.root}.")
    elif history:
        print_as(catalog.promotions(storage), form)
        if form == o.Format.table and storage.acks():
            say("\nAccepted alerts", "bold")
            print_as(catalog.acks(storage), form)
    else:
        table = catalog.versions(storage)
        print_as(table.assign(spec_hash=table["spec_hash"].str[:12]) if form == o.Format.table else table, form)
    for fault in catalog.faults(storage):
        warn(fault)


def diff(
    old: Annotated[str, Argument(metavar="A", help="The version to compare from.")],
    new: Annotated[str, Argument(metavar="B", help="The version to compare to, on whose rows shifts are counted.")],
    only: Annotated[
        Difference | None, Option("--table", help="Only this table. [default for csv and json: changes]")
    ] = None,
    form: o.FormatOption = o.Format.table,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Show the bins, model variables, points or effects, and rules that differ, and why."""
    from binloom.store.compare import compare

    storage = o.store_of(config, store)
    before, after = storage.version(old), storage.version(new)
    tables, words = compare(before, after), wording(after.spec)
    table = tables["changes"]
    if only or form != o.Format.table:
        name = (only or Difference.changes).value
        print_as(tables.get(name, conform(name, stack([{key: [] for key in words.tables[name].columns}]))), form, name)
        return
    changed = table[table["change"] != "same"]
    differ = f"{len(changed)} of {len(table)} variables differ in bins or {words.values}"
    say(f"Version {before.number} to {after.number}: {differ}.\n", "bold")
    print_table(table[words.brief_changes.split()], "changes")
    for row in changed[changed["change"] == "edges"].itertuples():
        say(f"\n{row.variable}\n  from  {row.edges_before or '(one bin)'}\n  to    {row.edges_after or '(one bin)'}")
    for name in sorted({*before.spec.rederived(after.spec.derived)} & after.spec.binnings.keys()):
        was, now = (v.spec.derived_by_name.get(name) for v in (before, after))
        say(f"\n{name} is derived otherwise\n  from  {was or '(a column)'}\n  to    {now or '(a column)'}")
    for name in [name for name in tables if name != "changes"]:
        say(f"\n{words.tables[name].title}", "bold cyan")
        print_as(tables[name], form, name)


def query(
    sql: Annotated[str, Argument(metavar="SQL", help="A SELECT. Each table has a `version` column.")],
    form: o.FormatOption = o.Format.table,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Run SQL over the tables of all versions."""
    from binloom.store import catalog
    from binloom.store.query import run_query

    storage = o.store_of(config, store)
    print_as(run_query(storage, sql), form)
    for fault in catalog.faults(storage):
        warn(fault)


def _wording_at_hand(config: Path | None, store: str | None, version: str | None) -> Wording:
    """That of the version or, since explaining a table needs none, of the settings."""
    with suppress(Damaged, *([] if version else [InputError])):
        return wording(o.store_of(config, store).version(version or "latest").spec)
    return OF_CONTINUOUS if o.settings_of(config, store).is_continuous else OF_BINARY


def _explain(table: str, form: o.Format, words: Wording) -> None:
    if table not in TABLES:
        raise InputError(f"There is no {table} table to explain.{suggest(table, TABLES)} See `binloom show --help`.")
    declared = words.tables[table]
    columns = {name: words.column(name, table) for name in declared.columns}
    if form == o.Format.table:
        say(f"{declared.title}: a row per {declared.row}. {declared.note}\n", "bold")
    rows = ({"column": name, "heading": c.heading, "type": c.type, "meaning": c.meaning} for name, c in columns.items())
    print_as(stack(rows), form)


def _table(version: Version, name: str) -> pd.DataFrame:
    from binloom.store import monitoring

    if not name.startswith("monitoring"):
        return version.table(name)
    history = monitoring.history(version)
    if not history:
        raise InputError(f"Version {version.number} has not been monitored. Run `binloom monitor`, or give --version.")
    if name not in history:
        raise InputError(f"Version {version.number} has no {name} table. It has: {', '.join(history)}.")
    return history[name]


def _of_variable(rows: pd.DataFrame, name: str, version: Version) -> pd.DataFrame:
    key = next((key for key in ("variable", "column") if key in rows), None)
    if key is None:
        raise InputError("This table is not by variable, so --variable does not apply.")
    fates = version.table("variables").set_index("variable")
    if name not in {*rows[key], *fates.index}:
        raise InputError(f"Version {version.number} has no variable {name!r}.{suggest(name, fates.index)}")
    if name not in {*rows[key]} and fates["status"][name] == "dropped":
        raise InputError(f"{name} was dropped: {fates['reason'][name]}.")
    return rows[rows[key] == name]


def _print_bins(bins: pd.DataFrame, version: Version) -> None:
    from binloom.report import facts, views

    words, by_variable = wording(version.spec), dict(iter(views.without_repeated_means(bins).groupby("variable")))
    if note := facts.outliers(version.manifest):
        say(f"{note}.\n", "yellow")
    figures = {"iv": "IV", "ks": "KS"}
    if version.spec.is_continuous:
        figures = {"explained": words.power_name, "capped_explained": "capped", "noise_floor": "noise floor"}
    for row in version.table("variables").to_dict("records"):
        if row["variable"] in by_variable:
            known = (key for key in figures if not math.isnan(row[key]))
            told = [f"{figures[key]} {words.column(key, 'variables').rounded(row[key])}" for key in known]
            say(f"{row['variable']}: {', '.join([*told, row['method'], row['trend']])}", "bold cyan")
            print_as(by_variable[row["variable"]], o.Format.table, "bins")
            say()
