"""A variable's settings against its data. One that names something absent, or that cannot be met, is an error."""

from collections.abc import Collection

from binloom.binning.fit.counts import Counts
from binloom.binning.fit.limits import LIMITS
from binloom.binning.options import Options
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec import Variable
from binloom.binning.spec.values import code_number, level_text, number_text
from binloom.errors import InputError, suggest


def check_settings(counts: Counts, options: Options, champion: Variable | None) -> None:
    """What the champion already has, or a locked variable names, may be absent from one month's rows."""
    if options.lock and (options.cuts is not None or options.groups):
        return
    if counts.levels is None:
        fault = _stray_cut(counts, options, champion.cuts if champion else ())
    else:
        fault = _stray_level(counts.levels, options, champion.level_bins if champion else ())
    if fault:
        raise InputError(f"{counts.name}: {fault}")


def check_failure(name: str, options: Options, reason: Reason) -> None:
    """A variable that a common limit does not suit is left out. One whose own settings fail stops the run."""
    is_limit = reason.cause in (Cause.LIMITS_CONFLICT, Cause.TOO_FEW_ROWS)
    is_own = is_limit and any(f"{key}:" in reason.text for key in options.own_keys & {*LIMITS})
    if is_own or reason.cause in (Cause.MANUAL_BINS, Cause.CUTS_ON_TEXT, Cause.NO_MISSING_BIN, Cause.NO_SUCH_BIN):
        raise InputError(f"{name}: {reason}. Change its settings, or exclude it.")


def _stray_cut(counts: Counts, options: Options, known: Collection[float]) -> str:
    for key in ("cuts", "pinned"):
        if not (new := [cut for cut in getattr(options, key) or () if cut not in known]):
            continue
        low, high = counts.ends([code_number(code) for code in options.special or ()])
        outside = [cut for cut in new if cut <= low or cut > high]
        # Cuts that part the rows may have one more for later applicants. Its empty bin is flagged.
        if outside and (key == "pinned" or len(outside) == len(options.cuts or ())):
            found = f"its values run from {number_text(low)} to {number_text(high)}"
            return f"{key} has {number_text(outside[0])}, but {found}, so a bin would be empty. Check the unit."
    return ""


def _stray_level(levels: tuple[str, ...], options: Options, known: Collection[str]) -> str:
    present, grouped = {*levels, *known}, [level for group in options.groups or () for level in group]
    for key, named in (("groups", grouped), ("order", options.order if "order" in options.model_fields_set else ())):
        for level in named or ():
            if level not in present:
                return f"{key} names the level {level!r}, which no row has.{suggest(level, levels)}"
    if options.order:
        for level in sorted({*levels} - {*options.order, *map(level_text, options.special or ())}):
            return f"the level {level!r} is not in its order. Give it a place there, or list it as special."
    elif "trend" in options.own_keys and options.trend not in ("auto", "none") and not options.groups:
        return f"trend: {options.trend} needs levels that have an order. List them, lowest first, as `order`."
    return ""
