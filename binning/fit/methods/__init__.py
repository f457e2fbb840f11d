"""A method is a module here, named in `options.METHODS`, with a function `cuts(ordered, options)`.

It gives rising cuts, each the lowest value of the bin above it. Missing values, special codes, the order of
levels, round edges and WOE are not its concern.
"""

from dataclasses import dataclass
from importlib import import_module

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options
from binloom.binning.reasons import Reason
from binloom.binning.tables import Columns


@dataclass(frozen=True)
class Choice:
    """What a method returns in place of bare cuts when it has more to tell."""

    cuts: Floats
    #: Why the method could not do as asked, and gave these cuts instead.
    fallback: Reason | None = None
    search: Columns | None = None


def choose(ordered: Ordered, options: Options) -> Choice:
    found = import_module(f"{__name__}.{options.method}").cuts(ordered, options)
    return found if isinstance(found, Choice) else Choice(found)
