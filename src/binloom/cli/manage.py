"""The commands that change the store, or take a version out of it."""

import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from binloom.cli import flags as o
from binloom.cli.console import say, shown_path
from binloom.errors import Damaged, InputError


class Export(StrEnum):
    sql = "sql"
    xlsx = "xlsx"
    html = "html"
    json = "json"


def promote(
    version: o.VersionArgument,
    why: Annotated[str, Option("--why", "--reason", metavar="TEXT", help="The reason, for the record.")] = "",
    who: Annotated[str | None, Option(metavar="NAME", help="Who decided. [default: your login]")] = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Make a version the champion. Promoting an earlier one is the rollback."""
    storage = o.store_of(config, store)
    chosen, champion = storage.version(version), None
    with suppress(Damaged):  # this command is how a lost champion is named again
        champion = storage.version("champion")
    for path in chosen.altered_files(snapshot=False):
        raise Damaged.at(path, chosen.remedy)
    short_hash = chosen.spec.hash[:12]
    if chosen == champion:
        say(f"Version {chosen.number} is already the champion.")
        return
    storage.promote(chosen, why, who)
    before = f", in place of version {champion.number}" if champion else ""
    say(f"Version {chosen.number} ({short_hash}) is now the champion{before}.")


def ack(
    name: Annotated[str, Argument(metavar="NAME", help="As the alert gives it: a variable, a month, gini, and so on.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")],
    who: Annotated[str | None, Option(metavar="NAME", help="Who decided. [default: your login]")] = None,
    version: o.VersionOption = "champion",
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Accept a known alert, so that it stops failing runs. It comes back if it worsens."""
    from binloom.cli.ack import acknowledge

    for title in acknowledge(o.store_of(config, store), version, name, why, who):
        say(f"Accepted: {title}.")


def prune(
    keep: Annotated[int, Option(metavar="N", min=0, help="Also keep the latest N versions' snapshots.")] = 1,
    yes: Annotated[bool, Option("--yes", "-y", help="Delete without asking.")] = False,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Free old snapshots, never the champion's. Their versions stay, but can no longer be reproduced."""
    storage = o.store_of(config, store)
    if storage.version().is_snapshot_private:
        raise InputError("Only the owner of the store's snapshots may prune them.")
    versions = storage.prunable(keep)
    if not versions:
        say(f"Nothing to free: the only snapshots are the champion's and those of the latest {keep}.")
        return
    size = sum(path.stat().st_size for path in {version.snapshot for version in versions}) / 1e6
    say(f"These would stop being reproducible, freeing {size:,.1f} MB: {', '.join(v.name for v in versions)}")
    if yes or (sys.stdin.isatty() and confirm("Delete their snapshots?", err=True)):
        storage.prune(versions, keep)
        say("Their snapshots are deleted.")
    else:
        say("Nothing was deleted. Add --yes to delete.")


def export(
    form: Annotated[Export, Option("--format", help="A SELECT, a workbook, the model document or the spec.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    version: o.VersionOption = "champion",
    dialect: Annotated[str, Option(metavar="D", help="duckdb, postgres, sqlite, spark or mysql.")] = "duckdb",
    table: Annotated[str, Option(metavar="NAME", help="The table that the SQL reads.")] = "applications",
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Write a version as SQL, as a workbook, as a document with its approvals, or as JSON."""
    from binloom.store.files import replacing

    storage = o.store_of(config, store)
    chosen = storage.version(version)
    o.check_output(out, config, store)
    if form == Export.xlsx and out.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook's name must end in .xlsx, or Excel will not open it: {out}")
    with replacing(out) as partial:
        if form == Export.xlsx:
            from binloom.export.workbook import write_workbook

            write_workbook(partial, storage, chosen)
        elif form == Export.html:
            from binloom.report.page import model_document

            partial.write_text(model_document(storage, chosen), encoding="utf-8")
        elif form == Export.sql:
            from binloom.export.sql import export_sql

            settings = o.settings_of(config, store)
            read = settings.read  # as in `score`, it adds to what the version was trained with
            spec = chosen.spec.changed(scope=chosen.spec.scope * settings.scoring.scope).with_inputs(
                i.model_copy(
                    update={
                        "missing": tuple(dict.fromkeys([*i.missing, *read.missing])),
                        "decimal": read.decimal or i.decimal,
                    }
                )
                for i in chosen.spec.inputs
            )
            sql = export_sql(spec, chosen.number, chosen.manifest.settings.id, table, dialect)
            partial.write_text(sql, encoding="utf-8")
        else:
            partial.write_text(chosen.spec.to_json(), encoding="utf-8")
    say(f"Wrote version {chosen.number} to {shown_path(out.absolute())}")
