"""The command line. Each command imports what it needs, so that those that run no flow start at once."""

import errno
import sys
from typing import Annotated

import typer

from binloom import __version__
from binloom.cli import export, import_card, inspect, manage, run, serve, start
from binloom.cli.console import errors, printable
from binloom.errors import BinloomError, is_full_disk, is_interruption
from binloom.imports import without

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _command in (
    *(start.demo, start.init, run.rebin, run.score, run.monitor),
    *(inspect.show, inspect.versions, inspect.diff, inspect.query),
    *(manage.ack, manage.promote, run.reproduce, export.export, manage.prune, serve.serve),
):
    app.command()(_command)
app.command("import")(import_card.import_card)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"binloom {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show binloom's version.")] = False,
) -> None:
    """Versioned, monitored WOE binning for credit risk. Start with `binloom demo`."""


def main() -> None:
    without()
    try:
        app(prog_name="binloom")
    except Exception as error:
        message, code = _explain(error)
        errors.print(printable(f"Error: {message}"), style="red", soft_wrap=True)
        sys.exit(code)


def _explain(error: Exception) -> tuple[str, int]:
    """A message and an exit code for what a user can act on. A bug is raised again, with its traceback."""
    import duckdb

    if isinstance(error, BinloomError):
        return str(error), error.exit_code
    if is_interruption(error):
        return "Interrupted.", 130
    if is_full_disk(error):
        return "The disk is full. Nothing is half-written. Free some space (see `binloom prune`), and run again.", 1
    if isinstance(error, duckdb.OutOfMemoryException | MemoryError):
        return "Out of memory or of disk to spill to. Raise memory_limit, or lower runner.threads.", 1
    if isinstance(error, OSError):
        is_path = error.errno in (errno.EACCES, errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENAMETOOLONG)
        return ": ".join(map(str, filter(None, [error.filename, error.strerror or error]))), 2 if is_path else 1
    if isinstance(error, duckdb.IOException):
        return str(error).splitlines()[0], 1
    raise error
