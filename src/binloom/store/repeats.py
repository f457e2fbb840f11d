"""Finding the version that the same inputs already made, so that a repeated run publishes nothing."""

from collections.abc import Iterable

from binloom import __version__
from binloom.binning.spec.inputs import Input
from binloom.model import digest
from binloom.settings import Settings
from binloom.store import Store, Version
from binloom.store.manifest import ImportedCard, TrainingData


def inputs_hash(
    data: TrainingData, inputs: Iterable[Input], settings: Settings, card: ImportedCard | None = None
) -> str:
    """The same for the same rows in any file format, unless their cells would mean something else when scored."""
    meanings = sorted((described.name, described.missing, described.unit == "%") for described in inputs)
    orders = {column.name: column.order for column in data.columns if column.order}
    made_from = [data.fingerprint, data.last_labelled, meanings, orders, settings.recipe(), __version__]
    return digest([*made_from, card.sha256, card.notes] if card else made_from)


def existing(store: Store, inputs: str, parent: Version | None, fresh: bool) -> Version | None:
    """The version that these inputs already made: against this champion, or as this champion."""
    number = parent.number if parent else None
    if parent and parent.manifest.inputs_hash == inputs and _is_whole(parent):
        return parent
    champion = None if fresh else store.champion()
    for version in reversed(store.versions()):
        same_inputs = not version.damage and version.manifest.inputs_hash == inputs
        if same_inputs and (version.manifest.parent == number or version == champion) and _is_whole(version):
            return version
    return None


def _is_whole(version: Version) -> bool:
    """A lost snapshot does not count, since the run that asks is about to put it back."""
    return not version.altered_files(snapshot=False)
