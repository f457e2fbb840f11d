"""The commands that change the store."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option, confirm

from binloom.cli import flags as o
from binloom.cli.console import say
from binloom.errors import Damaged, InputError


def promote(
    version: o.VersionArgument,
    why: Annotated[str, Option("--why", "--reason", metavar="TEXT", help="The reason, for the record.")] = "",
    who: Annotated[str | None, Option(metavar="NAME", help="Who decided. [default: your login]")] = None,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Make a version the champion. Promoting an earlier one is the rollback."""
    storage = o.store_of(config, store)
    chosen, champion = storage.version(version), None
    with suppress(Damaged):  # this command is how a lost champion is named again
        champion = storage.version("champion")
    for path in chosen.altered_files(snapshot=False):
        raise Damaged.at(path, chosen.remedy)
    short_hash = chosen.spec.hash[:12]
    if chosen == champion:
        say(f"Version {chosen.number} is already the champion.")
        return
    storage.promote(chosen, why, who)
    before = f", in place of version {champion.number}" if champion else ""
    say(f"Version {chosen.number} ({short_hash}) is now the champion{before}.")


def ack(
    name: Annotated[str, Argument(metavar="NAME", help="As the alert gives it: a variable, a month, gini, and so on.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")],
    who: Annotated[str | None, Option(metavar="NAME", help="Who decided. [default: your login]")] = None,
    version: o.VersionOption = "champion",
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Accept a known alert, so that it stops failing runs. It comes back if it worsens."""
    from binloom.cli.ack import acknowledge

    for title in acknowledge(o.store_of(config, store), version, name, why, who):
        say(f"Accepted: {title}.")


def prune(
    keep: Annotated[int, Option(metavar="N", min=0, help="Also keep the latest N versions' snapshots.")] = 1,
    yes: Annotated[bool, Option("--yes", "-y", help="Delete without asking.")] = False,
    store: o.StoreDir = None,
    config: o.Config = None,
) -> None:
    """Free old snapshots, never the champion's. Their versions stay, but can no longer be reproduced."""
    from binloom.store import snapshots

    storage = o.store_of(config, store)
    if storage.version().is_snapshot_private:
        raise InputError("Only the owner of the store's snapshots may prune them.")
    versions = storage.prunable(keep)
    if not versions:
        say(f"Nothing to free: the only snapshots are the champion's and those of the latest {keep}.")
        return
    size = sum(map(snapshots.size, {version.snapshot for version in versions})) / 1e6
    say(f"These would stop being reproducible, freeing {size:,.1f} MB: {', '.join(v.name for v in versions)}")
    if yes or (sys.stdin.isatty() and confirm("Delete their snapshots?", err=True)):
        storage.prune(versions, keep)
        say("Their snapshots are deleted.")
    else:
        say("Nothing was deleted. Add --yes to delete.")
