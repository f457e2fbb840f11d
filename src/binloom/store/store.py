"""Finding, publishing and promoting versions. Writers take one lock; readers take none."""

import getpass
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from binloom.binning.spec import stored_json
from binloom.errors import InputError
from binloom.store.files import PARTIALS, checksum, commit, replacing
from binloom.store.manifest import Aliases, Manifest, Move, now
from binloom.store.snapshots import keep_snapshot
from binloom.store.version import Version

RECORDS = ("versions", "snapshots", "monitoring", "tmp", "aliases.json", "store.lock")


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).absolute()
        self.lock = FileLock(self.root / "store.lock")

    def versions(self) -> list[Version]:
        found = (Version(path) for path in self.root.glob("versions/v*") if path.name[1:].isdecimal())
        return sorted(found, key=lambda version: version.number)

    def version(self, ref: str | int = "champion") -> Version:
        """The version that `ref` names: a number, "champion" or "latest"."""
        name = str(ref).lower()
        history = self.history() if name == "champion" else ()  # first, so that its version is listed below
        versions = {version.number: version for version in self.versions()}
        if not versions:
            raise InputError(f"There are no versions in {self.root}. Run `binloom rebin`, or give --store.")
        if name == "champion":
            # The first version is champion by rule, so a kill just after publishing it changes nothing.
            name = str(history[-1].version if history else min(versions))
        number = str(max(versions)) if name == "latest" else name.removeprefix("v")
        if not number.isdecimal() or int(number) not in versions:
            raise InputError(f"There is no version {ref}. Give 1 to {max(versions)}, champion or latest.")
        return versions[int(number)]

    def champion(self) -> Version | None:
        return self.version("champion") if self.versions() else None

    def history(self) -> tuple[Move, ...]:
        path = self.root / "aliases.json"
        if not path.exists():
            return ()
        return Aliases.parse(stored_json(path.read_text(encoding="utf-8"), str(path)), str(path)).history

    def promote(self, version: Version, why: str, who: str | None = None) -> None:
        move = Move(version=version.number, when=now(), who=who or _user(), why=why)
        with self.lock, replacing(self.root / "aliases.json") as path:
            aliases = Aliases(champion=version.number, history=(*self.history(), move))
            path.write_text(aliases.model_dump_json(indent=1) + "\n", encoding="utf-8")

    def publish(self, staged: Path, manifest: Manifest, snapshot: Path) -> Version:
        """Seal a staged folder and move it into place. The caller holds the lock, having chosen the number."""
        files = {path.name: checksum(path) for path in sorted(staged.iterdir())}
        sealed = manifest.model_copy(update={"files": files}).model_dump_json(indent=1)
        (staged / "manifest.json").write_text(sealed + "\n", encoding="utf-8")
        (staged / "manifest.sha256").write_text(checksum(staged / "manifest.json") + "\n", encoding="utf-8")
        (self.root / "versions").mkdir(exist_ok=True)
        keep_snapshot(self.root, manifest.data.snapshot, snapshot)
        version = Version(self.root / "versions" / f"v{manifest.version:04}")
        commit(staged, version.path)
        if manifest.version == 1:
            self.promote(version, "first version")
        return version

    def restore(self, content: str, snapshot: Path) -> None:
        """Put back a snapshot, in case it was pruned or damaged."""
        with self.lock:
            keep_snapshot(self.root, content, snapshot)

    def check_output(self, output: Path, inputs: Iterable[Path] = ()) -> None:
        """Refuse an output path that is a folder, an input, or among the store's own records."""
        if output.is_dir():
            raise InputError(f"{output} is a folder. Name a file to write.")
        if output.exists() and any(output.samefile(path) for path in inputs):
            raise InputError(f"{output} is an input of this run, and would be overwritten. Name another file.")
        if any(output.resolve().is_relative_to(self.root.resolve() / name) for name in RECORDS):
            raise InputError(f"{output} is among the store's own files. Name another file.")

    def prunable(self, keep: int) -> list[Version]:
        """The versions whose snapshots are not the champion's, nor those of the latest `keep` versions."""
        versions = self.versions()
        kept = {version.snapshot for version in (self.version("champion"), *versions[::-1][:keep])}
        return [version for version in versions if version.snapshot not in kept and version.snapshot.exists()]

    def prune(self, versions: Iterable[Version], keep: int) -> None:
        """Free the snapshots of those of `versions` that are still prunable."""
        with self.lock:
            for version in {*versions} & {*self.prunable(keep)}:
                version.snapshot.unlink(missing_ok=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder for one run. It is locked while the run lives, which tells a sweep to leave it."""
        folder = self.root / "tmp" / secrets.token_hex(6)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"The store {self.root} is not a folder. Give another --store.") from None
        alive = FileLock(folder / "alive.lock")
        with self.lock:
            self._sweep()
            folder.mkdir(mode=0o700)
            alive.acquire()
        try:
            yield folder
        finally:
            with self.lock:
                alive.release()
                shutil.rmtree(folder, ignore_errors=True)

    def _sweep(self) -> None:
        """Remove what dead runs left behind."""
        for folder in self.root.glob("tmp/*/"):
            try:
                with FileLock(folder / "alive.lock", timeout=0), suppress(FileNotFoundError):
                    for line in (folder / PARTIALS).read_text(encoding="utf-8").splitlines():
                        if line.endswith(".partial"):
                            Path(line).unlink(missing_ok=True)
            except (Timeout, PermissionError):  # alive, or another user's
                continue
            shutil.rmtree(folder, ignore_errors=True)
            used = {version.snapshot for version in self.versions()}
            for orphan in {*self.root.glob("snapshots/*.parquet"), *self.root.glob(".*.partial")} - used:
                orphan.unlink()


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
