"""The task that promotes a challenger automatically."""

from binloom.binning.reasons import Cause, Reason
from binloom.binning.stability.history import latest_findings
from binloom.binning.stability.promotion import doubted_outcomes, failed_gates
from binloom.store import Store, Version, monitoring
from binloom.store.lineage import has_new_outcomes, saw_later
from binloom.tasks.base import step


@step
def auto_promote(version: Version, store: Store) -> list[Reason]:
    """Promote a challenger that passes every gate. Otherwise say which it fails."""
    with store.lock:
        champion = store.version("champion")
        new, old = version.manifest, champion.manifest
        if saw_later(champion, new.data, new.settings.as_of):
            return [Cause.OLDER_OUTCOMES.reason()]
        if any(move.version == version.number for move in store.history()):
            return [Cause.ROLLED_BACK.reason()]
        if new.parent != champion.number:
            return [Cause.OTHER_CHAMPION.reason()]
        redefined, variables = old.redefined_by(new.data, new.settings), champion.table("variables")
        is_later = has_new_outcomes(new.data, champion)
        faults = list(failed_gates(version.spec, version.tables(), champion.spec, variables, redefined, is_later))
        _, findings = latest_findings(monitoring.history(champion))
        faults += doubted_outcomes(version.tables(), champion.tables(), findings)
        if not faults:
            store.promote(version, "passed every gate", who="auto_promote")
        return faults
