"""The import flow: publish a points table, or a set of bins, that was made elsewhere as a version."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from binloom.binning.imported import Remarks
from binloom.binning.policy import Policies
from binloom.cards.card import read_card
from binloom.cards.checks import settle
from binloom.errors import InputError
from binloom.flows.build import training_run, with_derived
from binloom.flows.rebin import Rebinned
from binloom.flows.runtime.flow import binloom_flow
from binloom.readers.opening import database
from binloom.store import Store
from binloom.store.manifest import ImportedCard
from binloom.tasks.base import log
from binloom.tasks.build import build_imported
from binloom.tasks.load import load
from binloom.tasks.publish import publish
from binloom.tasks.validate import validate
from binloom.validation.expectations import warm_up


@binloom_flow
def import_card(
    card: str,
    data: Any = None,
    target: Any = None,
    *,
    config: str | None = None,
    settings: Any = None,
    store: str | None = None,
    as_of: str | None = None,
    card_encoding: str = "utf-8",
    as_is: bool = False,
) -> Rebinned:
    """Publish a card as a version, with its counts from the data. Nothing is kept from the champion.

    Args:
        card: A CSV, Excel or JSON file from optbinning, scorecardpy or toad, or in the plain style.
        data: A file, a glob, a database source or a data frame.
        target: The target column, or {"column": ..., "bad": [...], "good": [...]}.
        config: A settings file.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
        as_of: Use the months that had ended by this date.
        card_encoding: The encoding of a card that is a text file.
        as_is: Publish it even if the data casts doubt on it. The manifest records each doubt.
    """
    (source, resolved), remarks = training_run(data, target, config, settings, store, as_of), Remarks()
    if resolved.is_continuous:
        raise InputError("import needs goods and bads, but the target is continuous. Give the bins as `cuts` instead.")
    if resolved.rules:
        remarks.note("The settings ask for rules, which only a rebin makes. This version has none.")
        resolved = resolved.model_copy(update={"rules": None})
    read, storage = read_card(Path(card), resolved, card_encoding), Store(resolved.store)
    storage.history()  # a lost champion stops the run now, not after it has published
    with storage.scratch() as scratch:
        warm_up()
        loaded = load(source, resolved, None, scratch, read.expected)
        checks = validate(loaded)
        log.info("Counting the card's bins")
        snapshot = loaded.data.in_snapshot(loaded.snapshot, resolved)
        with database(resolved, scratch) as db:
            rows, samples = snapshot.rows(db), snapshot.sample_rows(db)
            given = settle(read, rows, [*samples.values()], remarks)
            if not as_is:  # a score of misread bins is not worth calibrating
                remarks.refuse_doubts()
            policies = Policies(resolved.monitoring, scorecard=resolved.scorecard)
            built = build_imported(rows, given, resolved.options, policies, samples, remarks)
        if not as_is:
            remarks.refuse_doubts()
        notes = (*remarks.notes, *(f"Overruled by --as-is: {doubt}" for doubt in remarks.doubts))
        record = ImportedCard(name=read.name, sha256=read.sha256, style=read.style, notes=notes)
        built = replace(with_derived(built, loaded.data, resolved), tables={**built.tables, "checks": checks})
        version, is_new = publish(built, loaded, resolved, None, True, scratch, record)
        if not is_new:
            storage.restore(loaded.data.snapshot, loaded.snapshot)
    return Rebinned(version, is_new, storage.version("champion"), [])
