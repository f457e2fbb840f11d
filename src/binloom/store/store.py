"""Finding, publishing and promoting versions. Writers take one lock; readers take none, and write nothing."""

import errno
import getpass
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from binloom.binning.stability.findings import Ack
from binloom.errors import Damaged, InputError
from binloom.settings.model import local_folder
from binloom.store.files import checksum, commit, read_record, write_record
from binloom.store.manifest import Acks, Aliases, Ledger, Manifest, Move, now
from binloom.store.scratch import run_folder, sweep
from binloom.store.snapshots import is_whole, keep_snapshot, remove
from binloom.store.version import Version

ALIASES, LEDGER, ACKS, SCORING_LOG = "aliases.json", "ledger.json", "acks.json", "scoring_log"
RECORDS = ("versions", "snapshots", "monitoring", "tmp", ALIASES, LEDGER, ACKS, SCORING_LOG, "store.lock")

_NAME_THE_CHAMPION = "Restore it from a backup, or name the champion again with `binloom promote V --why TEXT`"


class Store:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(local_folder(str(root))).absolute()
        self.lock = FileLock(self.root / "store.lock")

    def issued(self) -> list[int]:
        """Every number that a version has had, whether or not its folder is still there."""
        folders = set(self._numbers("versions/v*/manifest.*"))
        with suppress(Damaged):
            if ledger := self._ledger():
                # A run that was killed just after publishing has not entered its version yet.
                unentered = (number for number in folders - {*ledger.versions} if not self._at(number).damage)
                return sorted([*ledger.versions, *unentered])
        # With no ledger, it is every number up to the last of which there is a trace.
        traces = [next((number for number in sorted(folders, reverse=True) if not self._at(number).damage), 0)]
        traces += self._numbers("monitoring/v*/[0-9]*/monitoring.parquet")
        with suppress(Damaged):
            traces += [move.version for move in self._moves()]
        return list(range(1, next(number for number in count(max(traces) + 1) if number not in folders)))

    def versions(self) -> list[Version]:
        """The versions that are still there, damaged or not."""
        return [version for version in map(self._at, self.issued()) if version.path.is_dir()]

    def version(self, ref: str | int = "champion") -> Version:
        """The version that `ref` names: a number, "champion" or "latest"."""
        name = str(ref).lower()
        history = self.history() if name == "champion" else ()  # first, so that its version is listed below
        if not (issued := self.issued()):
            raise InputError(f"There are no versions in {self.root}. Run `binloom rebin`, or give --store.")
        named = {"champion": history[-1].version if history else issued[0], "latest": issued[-1]}
        number = str(named.get(name, name.removeprefix("v")))
        if not number.isdecimal() or int(number) not in issued:
            raise InputError(f"There is no version {ref}. Give {issued[0]} to {issued[-1]}, champion or latest.")
        return self._at(int(number))

    def champion(self) -> Version | None:
        return self.version("champion") if self.history() or self.issued() else None

    def history(self) -> tuple[Move, ...]:
        """Every move of the champion. A store's only version is champion by rule, even before that is written."""
        several = not (self.root / ALIASES).exists() and len(self.issued()) > 1
        moves = self._moves()
        if several and not moves:
            raise Damaged.at(self.root / ALIASES, f"It says which version is the champion. {_NAME_THE_CHAMPION}.")
        return moves

    def next_number(self) -> int:
        """A number that no version has had, and that names no folder of anyone else's."""
        taken = {*self._numbers("versions/v*"), *self._numbers("monitoring/v*")}
        return next(number for number in count(max(self.issued(), default=0) + 1) if number not in taken)

    def promote(self, version: Version, why: str, who: str | None = None) -> None:
        move = Move(version=version.number, when=now(), who=who or current_user(), why=why)
        with self.scratch() as scratch, self.lock:
            write_record(self.root / ALIASES, Aliases(champion=version.number, history=(*self._moves(), move)), scratch)

    def acks(self) -> tuple[Ack, ...]:
        """Every acceptance of an alert, the earliest first."""
        stored = read_record(self.root / ACKS, Acks, "Restore it from a backup, or move it away and accept them again.")
        return stored.acks if stored else ()

    def accept(self, acks: Iterable[Ack], scratch: Path) -> None:
        with self.lock:
            write_record(self.root / ACKS, Acks(acks=(*self.acks(), *acks)), scratch)

    def publish(self, staged: Path, manifest: Manifest, snapshot: Path) -> Version:
        """Seal a staged folder and move it into place. The caller holds the lock, having chosen the number."""
        files = {path.name: checksum(path) for path in sorted(staged.iterdir())}
        sealed = manifest.model_copy(update={"files": files}).model_dump_json(indent=1)
        (staged / "manifest.json").write_text(sealed + "\n", encoding="utf-8")
        (staged / "manifest.sha256").write_text(checksum(staged / "manifest.json") + "\n", encoding="utf-8")
        self._catch_up(staged.parent)
        (self.root / "versions").mkdir(exist_ok=True)
        keep_snapshot(self.root, manifest.data.snapshot, snapshot)
        version = self._at(manifest.version)
        commit(staged, version.path)
        self._catch_up(staged.parent)
        return version

    def restore(self, content: str, snapshot: Path) -> None:
        """Put back a snapshot, in case it was pruned or damaged."""
        with self.lock:
            keep_snapshot(self.root, content, snapshot)

    def prunable(self, keep: int) -> list[Version]:
        """The versions whose snapshots are not the champion's, nor those of the latest `keep` versions."""
        versions = self.versions()
        kept = {version.snapshot for version in (self.version("champion"), *versions[::-1][:keep])}
        others = (version for version in versions if not version.damage and version.snapshot not in kept)
        return [version for version in others if version.has_snapshot and is_whole(version.snapshot)]

    def prune(self, versions: Iterable[Version], keep: int) -> None:
        """Free the snapshots of those of `versions` that are still prunable."""
        with self.lock:
            for snapshot in {version.snapshot for version in {*versions} & {*self.prunable(keep)}}:
                remove(snapshot)

    @contextmanager
    def scratch(self, if_read_only: Path | None = None) -> Iterator[Path]:
        """A private folder for one run. A run that only reads says where to put it if the store is read-only."""
        with ExitStack() as stack:
            try:
                (self.root / "tmp").mkdir(parents=True, exist_ok=True)
                folder = stack.enter_context(run_folder(self.root / "tmp", self.lock))
            except (FileExistsError, NotADirectoryError) as error:
                raise InputError(f"{error.filename} is not a folder. Give another --store.") from None
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                    raise
                if not if_read_only:
                    raise InputError(f"You may not write to the store {self.root}, as this command must.") from None
                if_read_only.mkdir(parents=True, exist_ok=True)
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".binloom-", dir=if_read_only)))
            else:
                with self.lock:
                    sweep(self.root / "tmp", self._discard_snapshot)
            yield folder

    def _discard_snapshot(self, name: str) -> None:
        """Delete a snapshot that a dead run stored, unless a version uses it, or a damaged one may."""
        if not any(version.damage or version.snapshot.name == name for version in self.versions()):
            remove(self.root / "snapshots" / name)

    def _catch_up(self, scratch: Path) -> None:
        """Enter every version in the ledger, and make a first version the champion."""
        issued = self.issued()
        if (ledger := Ledger(versions=tuple(issued))) != self._ledger():
            write_record(self.root / LEDGER, ledger, scratch)
        if len(issued) == 1 and not self._moves():
            self.promote(self._at(issued[0]), "first version")

    def _at(self, number: int) -> Version:
        return Version(self.root / "versions" / f"v{number:04}")

    def _numbers(self, pattern: str) -> Iterator[int]:
        """The numbers of the folders, named exactly as versions are, that match the pattern or hold a match."""
        names = (path.relative_to(self.root).parts[1] for path in self.root.glob(pattern))
        return (int(name[1:]) for name in names if re.fullmatch("v([0-9]{4}|[1-9][0-9]{4,5})", name))

    def _moves(self) -> tuple[Move, ...]:
        aliases = read_record(self.root / ALIASES, Aliases, f"{_NAME_THE_CHAMPION} once you have moved this file away.")
        return aliases.history if aliases else ()

    def _ledger(self) -> Ledger | None:
        return read_record(self.root / LEDGER, Ledger, "Restore it from a backup, or move it away to have it rebuilt.")


def current_user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return "unknown"
