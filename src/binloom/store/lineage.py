"""How far in time a version has seen, itself or through the versions whose edges, rules and variables it kept."""

from collections.abc import Iterator
from datetime import date, timedelta

from binloom.store.manifest import TrainingData
from binloom.store.version import Version


def outcomes_until(version: Version) -> str | None:
    """The last month whose outcomes can have shaped it. None where there was no period column."""
    return max((data.last_labelled for data in _lineage(version) if data.last_labelled), default=None)


def saw_later(champion: Version, data: TrainingData, as_of: date | None) -> bool:
    """Whether the champion knows, or may know, something that a run on this data must not."""
    if data.last_labelled is None:
        return False
    if (outcomes_until(champion) or "") > data.last_labelled:
        return True
    if as_of is None:
        return False
    # With no period column, nothing says when a champion's rows ended.
    ends = [seen.window[1] for seen in _lineage(champion) if seen.window]
    return not champion.manifest.data.window or max(ends) >= f"{as_of + timedelta(days=1):%Y-%m}"


def has_new_outcomes(data: TrainingData, champion: Version) -> bool:
    """Whether the data has later outcomes than the champion saw. With no months to go by, whether it is other rows."""
    if data.last_labelled and (seen := outcomes_until(champion)):
        return data.last_labelled > seen
    return data.fingerprint != champion.manifest.data.fingerprint


def _lineage(version: Version) -> Iterator[TrainingData]:
    """The data of the version and of each parent in turn, as far as they can be read."""
    while not version.damage:
        yield version.manifest.data
        if version.manifest.parent is None:
            return
        version = Version(version.path.with_name(f"v{version.manifest.parent:04}"))
