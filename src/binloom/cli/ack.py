"""Accepting an alert: in the store's record, in the version's findings, and in its report."""

import re

from binloom.binning.stability.findings import Ack, Level, accepted
from binloom.binning.stability.history import latest_findings, with_findings
from binloom.errors import InputError, suggest
from binloom.report.page import store_monitoring
from binloom.store import Store, monitoring
from binloom.store.manifest import now
from binloom.store.store import current_user


def acknowledge(store: Store, ref: str, name: str, why: str, who: str | None) -> list[str]:
    """Accept every open alert of this name, and say what they are. A month needs none, since `rebin` stores none."""
    if not why.strip():
        raise InputError("Say with --why why the alert is accepted. It goes on the record.")
    signed, is_month = (
        {"when": now(), "who": who or current_user(), "why": why},
        re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", name),
    )
    version = None if is_month and not store.issued() else store.version(ref)
    with store.scratch() as scratch, store.lock:
        history = monitoring.history(version) if version else {}
        period, findings = latest_findings(history)
        alerts = [finding for finding in findings if finding.level is Level.ALERT]
        named = [alert for alert in alerts if alert.name.casefold() == name.casefold()]
        if not (named and version):
            if not is_month:
                names = list(dict.fromkeys(alert.name for alert in alerts))
                known = suggest(name, names) or (
                    f" Those open are: {', '.join(names)}." if names else " There is none."
                )
                raise InputError(f"There is no open alert named {name!r}.{known}")
            store.accept([Ack(name=name, **signed)], scratch)
            return [f"any fault in the data of {name}"]
        facts = ({key: getattr(alert, key) for key in ("name", "kind", "worse_at", "reference")} for alert in named)
        acks = [
            Ack(**own, version=version.number, period=max(period, alert.since), **signed)
            for own, alert in zip(facts, named, strict=True)
        ]
        store.accept(acks, scratch)
        settled = sorted((accepted(finding, acks, version.number) for finding in findings), key=lambda f: f.gravity)
        history = with_findings(history, period, settled)
        store_monitoring(version, history, scratch)
    return [alert.title for alert in named]
