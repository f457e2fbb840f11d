"""The command that takes a version out of the store."""

from contextlib import ExitStack
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from binloom.cli import flags as o
from binloom.cli.console import say, shown_path
from binloom.errors import InputError

if TYPE_CHECKING:
    from binloom.export.card import Card
    from binloom.settings import Settings
    from binloom.store import Store, Version


class Export(StrEnum):
    sql = "sql"
    python = "python"
    pmml = "pmml"
    xlsx = "xlsx"
    html = "html"
    json = "json"


def export(
    form: Annotated[Export, Option("--format", help="A SELECT, a scorer, PMML, a workbook, a document or the spec.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    version: o.VersionOption = "champion",
    output: Annotated[o.Output | None, Option(help="For SQL: only what `score` writes with this --output.")] = None,
    acceptance: Annotated[
        Path | None, Option(metavar="FILE", help="Also write test rows with their answers: .csv, .json or .parquet.")
    ] = None,
    dialect: Annotated[str, Option(metavar="D", help="duckdb, postgres, sqlite, spark or mysql.")] = "duckdb",
    table: Annotated[str, Option(metavar="NAME", help="The table that the SQL reads.")] = "applications",
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Write a version as SQL, a Python file, PMML, a workbook, a model document or JSON."""
    from binloom.store.files import replacing

    settings, chosen = o.settings_of(config, store), o.store_of(config, store).version(version)
    for path in filter(None, [out, acceptance]):
        o.check_output(path, config, store)
    if form == Export.xlsx and out.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook's name must end in .xlsx, or Excel will not open it: {out}")
    card = _card(chosen, settings, _output(form, output, chosen))
    with ExitStack() as files:  # neither file is replaced unless both are made
        _write(form, files.enter_context(replacing(out)), card, o.store_of(config, store), chosen, table, dialect)
        if acceptance:
            from binloom.export.acceptance import ENDINGS, acceptance_rows, write_rows

            if acceptance.suffix.lower() not in ENDINGS or acceptance.resolve() == out.resolve():
                raise InputError(f"Give --acceptance a file of its own, whose name ends in {' or '.join(ENDINGS)}.")
            rows = acceptance_rows(card, chosen, settings)
            write_rows(rows, files.enter_context(replacing(acceptance)), acceptance.suffix.lower())
    say(f"Wrote version {chosen.number} to {shown_path(out.absolute())}")
    if acceptance:
        say(f"Wrote {len(rows):,} acceptance rows to {shown_path(acceptance.absolute())}")


def _output(form: Export, asked: o.Output | None, version: Version) -> str | None:
    """What the export gives. SQL can give any output, and a continuous target's Python file either of two."""
    spec, offered = version.spec, ["points"] * (form in (Export.python, Export.pmml))
    if spec.is_continuous and form == Export.python:
        offered = ["points", "woe"] if spec.scorecard else ["woe", "points"]
    if spec.is_continuous and form == Export.pmml:
        advice = "Export it with --format python or --format sql."
        raise InputError(f"PMML is not written for a continuous target, which version {version.number} has. {advice}")
    if asked is None:
        return next(iter(offered), None)
    if form != Export.sql and spec.output(asked.value) not in offered:
        raise InputError(f"--output {asked} needs --format sql.")
    return asked.value


def _card(version: Version, settings: Settings, output: str | None) -> Card:
    """As in `score`, the `read` settings add to what the version was trained with."""
    from binloom.export.card import Card

    read, spec = settings.read, version.spec
    inputs = (
        i.model_copy(
            update={"missing": tuple(dict.fromkeys([*i.missing, *read.missing])), "decimal": read.decimal or i.decimal}
            | ({"date_format": read.date_format} if read.date_format and i.kind == "date" else {})
        )
        for i in spec.inputs
    )
    spec = spec.changed(scope=spec.scope * settings.scoring.scope).with_inputs(inputs)
    return Card(spec, version.number, version.manifest.settings.id, output, read.decimal)


def _write(form: Export, path: Path, card: Card, store: Store, version: Version, table: str, dialect: str) -> None:
    from binloom.export import sql, targets

    if form == Export.xlsx:
        from binloom.export.workbook import write_workbook

        return write_workbook(path, store, version)
    writers = {
        Export.sql: lambda: sql.export_sql(card.spec, card.version, card.id, table, dialect, card.output),
        Export.python: lambda: targets.export_python(card),
        Export.pmml: lambda: targets.export_pmml(card),
        Export.html: lambda: import_module("binloom.report.page").model_document(store, version),
        Export.json: version.spec.to_json,
    }
    path.write_text(writers[form](), encoding="utf-8", newline="")
    return None
