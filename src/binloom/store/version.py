"""One published version."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from binloom.binning.spec import Spec, stored_json
from binloom.errors import InputError, suggest
from binloom.settings import Settings
from binloom.store.files import checksum, read_table, read_tables
from binloom.store.manifest import Manifest
from binloom.store.snapshots import is_intact, snapshot_file


@dataclass(frozen=True)
class Version:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def number(self) -> int:
        return int(self.name.removeprefix("v"))

    @cached_property
    def manifest(self) -> Manifest:
        where = str(self.path / "manifest.json")
        return Manifest.parse(stored_json(self._text("manifest.json"), where), where)

    @cached_property
    def spec(self) -> Spec:
        spec = Spec.from_json(self._text("spec.json"), str(self.path / "spec.json"))
        if spec.hash != self.manifest.spec_hash:
            raise InputError(f"{self.path / 'spec.json'} was altered after it was published. Restore it.")
        return spec

    @property
    def snapshot(self) -> Path:
        """It does not exist once it has been pruned."""
        return snapshot_file(self.path.parents[1], self.manifest.data.snapshot)

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def reading(self, settings: Settings) -> Settings:
        """`settings`, with the missing words and the date format of this version's training data by default."""
        learnt = self.manifest.settings.read.model_dump(include={"missing", "date_format"})
        read = settings.read.model_copy(update=learnt | settings.read.model_dump(exclude_defaults=True))
        return settings.model_copy(update={"read": read})

    def table(self, name: str) -> pd.DataFrame:
        names = [path.stem for path in self.path.glob("*.parquet")]
        if name not in names:
            advice = suggest(name, names) or f" It has: {', '.join(sorted(names))}."
            raise InputError(f"Version {self.number} has no {name} table.{advice}")
        return read_table(self.path / f"{name}.parquet")

    def tables(self) -> dict[str, pd.DataFrame]:
        return read_tables(self.path)

    def altered_files(self) -> list[Path]:
        """The files, the snapshot among them, that are gone or no longer match their checksums."""
        expected = {self.path / name: value for name, value in self.manifest.files.items()}
        altered = [path for path, value in expected.items() if not path.exists() or checksum(path) != value]
        if self.snapshot.exists() and not is_intact(self.snapshot):
            altered.append(self.snapshot)
        seal = self.path / "manifest.sha256"
        if not seal.exists() or seal.read_bytes().strip() != checksum(self.path / "manifest.json").encode():
            altered.append(self.path / "manifest.json")
        return altered

    def _text(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8")
        except (FileNotFoundError, UnicodeDecodeError):
            raise InputError(f"{self.path / name} is missing or damaged. Restore it from a backup.") from None
