"""The import command."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binloom.cli import flags as o
from binloom.cli.run import run_flow


def import_card(
    card: Annotated[Path, Argument(metavar="CARD", help="A .csv, .xlsx or .json file of points or of bins.")],
    data: o.DataFile = None,
    target: o.TargetColumn = None,
    bad: o.Bad = None,
    good: o.Good = None,
    id_column: o.Id = None,
    period: o.Period = None,
    weight: o.Weight = None,
    count: o.Count = None,
    exclude: o.Exclude = None,
    where: o.Where = None,
    as_of: o.AsOf = None,
    window: o.Window = None,
    maturity: o.Maturity = None,
    as_is: Annotated[bool, Option("--as-is", help="Import it even if the data casts doubt on it.")] = False,
    card_encoding: Annotated[str, Option(metavar="E", help="The encoding of the card's text.")] = "utf-8",
    encoding: o.Encoding = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Publish an existing scorecard, or a set of bins, as a version."""
    settings = o.settings_of(
        config,
        store,
        data=data,
        target={"column": target, "bad": bad, "good": good},
        id=id_column,
        period=period,
        weight=weight,
        count=count,
        exclude=exclude,
        where=where,
        as_of=as_of,
        window=window,
        maturity=maturity,
        read={"encoding": encoding},
    )
    # A faulty card is refused now, not after Prefect has started.
    import_module("binloom.cards.card").read_card(card, settings, card_encoding)
    show = import_module("binloom.cli.summary").rebin
    run_flow(
        "import_card", show, card=str(card), settings=settings, as_of=as_of, card_encoding=card_encoding, as_is=as_is
    )
