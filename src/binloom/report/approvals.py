"""What the store has recorded about a version since it was sealed."""

from typing import NamedTuple

from binloom.binning.stability.findings import Ack
from binloom.store import Store, Version
from binloom.store.manifest import Move, now


class Approvals(NamedTuple):
    #: When they were read.
    when: str
    #: A sentence on whether the version is in use.
    standing: str
    moves: tuple[Move, ...]
    acks: list[Ack]


def approvals(store: Store, version: Version) -> Approvals:
    moves, name = store.history(), f"Version {version.number}"
    champion = store.version("champion").number
    if champion == version.number:
        standing = f"{name} is the champion" + (f", since {moves[-1].when[:10]}." if moves else ".")
    else:
        was = "is no longer" if any(move.version == version.number for move in moves) else "has never been"
        standing = f"{name} {was} the champion. Version {champion} is."
    return Approvals(now(), standing, moves, [ack for ack in store.acks() if ack.version in (None, version.number)])
