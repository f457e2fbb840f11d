"""The options that several commands share, and the settings they add up to."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from binloom.settings import Settings
    from binloom.store import Store

DEFAULT_CONFIG = Path("binloom.yaml")


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Output(StrEnum):
    woe = "woe"
    bin = "bin"
    label = "label"
    points = "points"
    mean = "mean"
    prediction = "prediction"


_VERSION = "A version number, champion or latest."

Config = Annotated[Path | None, Option("--config", "-c", metavar="FILE", help="Settings. [default: ./binloom.yaml]")]
StoreDir = Annotated[str | None, Option("--store", metavar="DIR", help="The store. [default: binloom-store]")]
DataFile = Annotated[str | None, Argument(metavar="DATA", help="A file, or a quoted glob.", show_default=False)]
VersionOption = Annotated[str, Option("--version", metavar="V", help=_VERSION)]
VersionArgument = Annotated[str, Argument(metavar="V", help=_VERSION)]
FormatOption = Annotated[Format, Option("--format", help="csv and json have every column, at full precision.")]
Encoding = Annotated[str | None, Option(metavar="E", help="The encoding of a text file. [default: utf-8]")]
AsOf = Annotated[str | None, Option(metavar="DATE", help="Use the months that had ended by this date.")]
TargetColumn = Annotated[str | None, Option(metavar="COL", help="The outcome column.")]
Bad = Annotated[list[str] | None, Option(metavar="V", help="A target value that means bad. Repeatable.")]
Good = Annotated[list[str] | None, Option(metavar="V", help="A target value that means good. Repeatable.")]
Continuous = Annotated[bool, Option("--continuous", help="The target is an amount or a fraction, such as LGD.")]
Id = Annotated[str | None, Option("--id", metavar="COL", help="The column that names each row.")]
Period = Annotated[str | None, Option(metavar="COL", help="The column with each row's date or month.")]
Weight = Annotated[str | None, Option(metavar="COL", help="The column of sample weights.")]
Count = Annotated[str | None, Option(metavar="COL", help="The number of loans that each row stands for.")]
Where = Annotated[str | None, Option(metavar="SQL", help="Use only the rows that meet this condition.")]
Window = Annotated[int | None, Option(metavar="N", help="Use only the latest N months.")]
Maturity = Annotated[int | None, Option(metavar="N", help="Months until an outcome is known.")]
Exclude = Annotated[list[str] | None, Option(metavar="COL", help="A column to leave out. Repeatable.")]


def settings_of(config: Path | None, store: str | None, **flags: Any) -> Settings:
    """The settings file, with the flags that were given laid over it."""
    from binloom.settings.file import load_settings

    return load_settings(_settings_file(config), {"store": store, **flags})


def check_output(out: Path, config: Path | None, store: str | None) -> None:
    """The settings file's own inputs are safe too, whatever the flags lay over them."""
    from binloom.store import outputs

    outputs.check_output(out, [settings_of(config, store)], _settings_file(config))


def _settings_file(config: Path | None) -> Path | None:
    return config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)


def store_of(config: Path | None, store: str | None) -> Store:
    from binloom.store import Store

    return Store(store if store and not config else settings_of(config, store).store)
