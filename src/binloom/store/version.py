"""One published version."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from binloom.binning.spec import Spec, stored_json
from binloom.errors import Damaged, InputError, suggest
from binloom.store import migration
from binloom.store.files import Tables, is_intact
from binloom.store.manifest import Manifest
from binloom.store.snapshots import is_whole, snapshot_file


@dataclass(frozen=True)
class Version:
    """Each file is checked against its checksum as it is read."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def number(self) -> int:
        return int(self.name.removeprefix("v"))

    @cached_property
    def manifest(self) -> Manifest:
        path, seal = self.path / "manifest.json", self.path / "manifest.sha256"
        content = stored_json(path, self.remedy)
        if not seal.is_file():
            raise Damaged.at(seal, self.remedy)
        if not is_intact(path, seal.read_text("ascii", "replace").strip()) or content["version"] != self.number:
            raise Damaged.at(path, self.remedy)
        return Manifest.parse(migration.manifest(content), str(path))

    @cached_property
    def spec(self) -> Spec:
        path = self.path / "spec.json"
        if not is_intact(path, self.manifest.files[path.name]):
            raise Damaged.at(path, self.remedy)
        return Spec.parse(migration.spec(stored_json(path, self.remedy), self.manifest), str(path))

    @property
    def damage(self) -> Damaged | None:
        """What keeps the manifest from being read, if anything does."""
        try:
            _ = self.manifest
        except Damaged as damage:
            return damage
        return None

    @property
    def snapshot(self) -> Path:
        """It does not exist once it has been pruned."""
        return snapshot_file(self.path.parents[1], self.manifest.data.snapshot)

    @property
    def has_snapshot(self) -> bool:
        """Whether this user can read the snapshot. Only its owner may, unless they have shared it."""
        return os.access(self.snapshot, os.R_OK)

    @property
    def is_snapshot_private(self) -> bool:
        """Whether the snapshot may well be there, though this user cannot read it."""
        is_closed = self.snapshot.parent.exists() and not os.access(self.snapshot.parent, os.R_OK | os.X_OK)
        return is_closed or (self.snapshot.exists() and not self.has_snapshot)

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    def table(self, name: str) -> pd.DataFrame:
        tables = self.tables()
        if name not in tables:
            advice = suggest(name, tables) or f" It has: {', '.join(tables)}."
            raise InputError(f"Version {self.number} has no {name} table.{advice}")
        return tables[name]

    def tables(self) -> Tables:
        return Tables(self.path, self.manifest.files, self.remedy)

    def altered_files(self, snapshot: bool = True) -> list[Path]:
        """The files, by default with the snapshot, that are gone or no longer match their checksums."""
        if damage := self.damage:
            return [damage.path]
        expected = {self.path / name: value for name, value in self.manifest.files.items()}
        altered = [path for path, value in expected.items() if not is_intact(path, value)]
        return [*altered, self.snapshot] if snapshot and self.has_snapshot and not is_whole(self.snapshot) else altered

    @property
    def remedy(self) -> str:
        return f"Restore version {self.number} from a backup. Or use another: see `versions`, `promote` and `--fresh`."
