"""The rebin flow: load, validate, bin every variable, publish a version, and score with it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from binloom.binning.reasons import Reason
from binloom.errors import GateError, InputError
from binloom.flows.build import build, training_run, validated
from binloom.flows.inputs import input_data
from binloom.flows.runtime.artifacts import attach
from binloom.flows.runtime.flow import binloom_flow
from binloom.flows.scoring import score_file
from binloom.readers.opening import SourceOrFrame
from binloom.settings import Settings
from binloom.sql.scored import is_scored_file
from binloom.store import Store, Version
from binloom.store.outputs import check_ours, check_output
from binloom.store.repeats import existing, inputs_hash
from binloom.tasks.apply import Scored
from binloom.tasks.promote import auto_promote
from binloom.tasks.publish import publish


@dataclass(frozen=True)
class Rebinned:
    version: Version
    #: False where the same inputs had already made this version.
    is_new: bool
    champion: Version
    #: The gates that kept automatic promotion from happening.
    held_back: list[Reason]
    scored: list[Scored] = field(default_factory=list)


@binloom_flow
def rebin(
    data: Any = None,
    target: Any = None,
    *,
    config: str | None = None,
    settings: Any = None,
    store: str | None = None,
    as_of: str | None = None,
    fresh: bool = False,
) -> Rebinned:
    """Bin every variable and publish a version.

    Args:
        data: A file, a glob, a database source or a data frame.
        target: The target column, or {"column": ..., "bad": [...], "good": [...]}.
        config: A settings file.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
        as_of: Use the months that had ended by this date. On a schedule it is the scheduled date.
        fresh: Ignore the champion.
    """
    source, resolved = training_run(data, target, config, settings, store, as_of)
    if resolved.scoring_data:
        input_data(None, resolved.scoring_data)
    storage = Store(resolved.store)
    storage.history()  # a lost champion stops the run now, not after it has published
    with storage.scratch() as scratch:
        version, is_new = _make_version(source, resolved, storage, fresh, scratch)
        promotable = resolved.rebinning.auto_promote and version != storage.champion()
        held_back = auto_promote(version, storage) if promotable else []
        result = Rebinned(version, is_new, storage.version("champion"), held_back)
        shown = ["variable", "status", "decision", "iv", "explained", "bins", "cause", "leaks"]
        attach(
            "variables",
            version.table("variables").filter(shown),
            f"Variables of version {version.number}, strongest first",
        )
        if resolved.scoring_data:
            _score(resolved.scoring_data, result, resolved, storage, scratch)
    return result


def _make_version(
    source: SourceOrFrame, settings: Settings, store: Store, fresh: bool, scratch: Path
) -> tuple[Version, bool]:
    champion = None if fresh else store.champion()
    loaded, parent, checks = validated(source, settings, champion, scratch)
    fresh = fresh or parent != champion
    if repeated := existing(store, inputs_hash(loaded.data, loaded.inputs, settings), parent, fresh):
        store.restore(loaded.data.snapshot, loaded.snapshot)
        return repeated, False
    built = build(loaded.snapshot, loaded.data, settings, parent, scratch)
    return publish(replace(built, tables={**built.tables, "checks": checks}), loaded, settings, parent, fresh, scratch)


def _score(data: SourceOrFrame, result: Rebinned, settings: Settings, store: Store, scratch: Path) -> None:
    """Score with the champion, and with a challenger too. One that is stopped does not stop the other."""
    stem = Path(data.removesuffix(".gz")).stem if isinstance(data, str) and Path(data).is_file() else "scored"
    stops = []
    for version in dict.fromkeys([result.champion, result.version]):
        name = "_".join(str(part) for part in (stem, settings.as_of, version.name) if part)
        out = store.root / "scored" / f"{name}.parquet"
        try:
            check_output(out, [settings])
            check_ours(out, is_scored_file)
            result.scored.append(score_file(data, version, out, settings, scratch))
        except (GateError, InputError) as stop:
            stops.append(stop)
    if stops:
        stops[0].result = result
        raise stops[0]
