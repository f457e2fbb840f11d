"""What a version records about the run that made it, and what the store records about its champions."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from binloom import __version__
from binloom.binning.fit.counts import Layout
from binloom.binning.options import SHARED, Options
from binloom.binning.reasons import Reason
from binloom.binning.spec import FORMAT, Derived
from binloom.binning.spec.inputs import Column
from binloom.binning.stability.findings import Ack
from binloom.model import Model
from binloom.settings import Settings, Target
from binloom.sql.snapshot import Snapshot


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Sample(Model):
    """Some rows, counted by outcome: as goods and bads or, with a continuous target, as zeros and others."""

    rows: int
    goods: int | None = None
    bads: int | None = None
    zeros: int | None = None
    non_zeros: int | None = None
    layout: Layout

    @property
    def labelled(self) -> int:
        return sum(filter(None, (self.goods, self.bads, self.zeros, self.non_zeros)))


class TrainingData(Sample):
    """The rows that a version was fitted on."""

    fingerprint: str  # the same for any order of rows or columns, and any file format
    snapshot: str  # a hash of the snapshot's content, which starts its name
    window: tuple[str, str] | None  # the first and last month
    last_labelled: str | None  # the last month with outcomes
    target: Target  # with the bad and good values spelled out
    columns: tuple[Column, ...]  # every column that was a candidate for binning
    filter_columns: tuple[Column, ...]  # those that `where` names
    dropped: dict[str, Reason]  # by column
    samples: dict[str, Sample] = {}  # never fitted on. The snapshot has their rows too, and the figures here do not
    derived: tuple[Derived, ...] = ()  # all that `derive` defines, binned or not

    @property
    def variables(self) -> list[Column]:
        return [column for column in self.columns if column.name not in self.dropped]

    def order(self, variable: str) -> tuple[str, ...]:
        """The order that a variable's levels had in the data itself, if any."""
        return next((column.order for column in self.columns if column.name == variable), ())

    def in_snapshot(self, path: Path, settings: Settings) -> Snapshot:
        samples = {name: sample.layout for name, sample in self.samples.items()}
        return Snapshot(path, self.layout, settings.weight is not None, settings.count is not None, samples)


class ImportedCard(Model):
    """The file that a version was imported from, and what the import made of it."""

    name: str
    sha256: str
    style: str  # optbinning, scorecardpy, toad or plain
    #: What was assumed or mended, and any doubts that the user overruled.
    notes: tuple[str, ...] = ()


class Manifest(Model):
    format: int = FORMAT
    version: int
    spec_hash: str
    created: str
    parent: int | None  # the champion that this version was compared with
    inputs_hash: str  # of the rows, the settings and the product version
    data: TrainingData
    settings: Settings
    #: See `Settings.resolved_options`.
    resolved: dict[str, dict[str, Any]]
    libraries: dict[str, str]
    prefect_run_id: str | None
    files: dict[str, str] = {}  # SHA-256 by name
    card: ImportedCard | None = None

    @property
    def release(self) -> str:
        """The version of binloom that made it."""
        return self.libraries["binloom"]

    @property
    def can_refit(self) -> bool:
        """Whether this release made its bins, and so can make them again."""
        return self.release == __version__ and not self.card

    def options(self, variable: str) -> Options:
        """How a variable was binned, whatever today's defaults are."""
        options = Options.model_validate(SHARED | self.resolved.get(variable, self.resolved[""]))
        if self.card and options.is_manual:  # the card overruled them, so they are still to be applied
            options = options.model_copy(update={"cuts": None, "groups": None, "pinned": None})
        return options.in_order(self.data.order(variable))

    def redefined_by(self, data: TrainingData, settings: Settings) -> list[str]:
        """The settings that make another run's WOE mean something else than this version's."""
        old, new = (
            (t.column.casefold(), {value.casefold() for value in t.bad}) for t in (self.data.target, data.target)
        )
        others = [key for key in ("weight", "count", "where") if getattr(self.settings, key) != getattr(settings, key)]
        return ["target"] * (old != new) + others


class Move(Model):
    version: int
    when: str
    who: str
    why: str


class Aliases(Model):
    format: int = FORMAT
    champion: int
    history: tuple[Move, ...] = Field(min_length=1)


class Ledger(Model):
    """The numbers that versions have had. It outlives their folders, so that no number is used twice."""

    format: int = FORMAT
    versions: tuple[int, ...]


class Acks(Model):
    format: int = FORMAT
    acks: tuple[Ack, ...]
