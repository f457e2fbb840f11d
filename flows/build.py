"""From a snapshot to a spec and its tables. `rebin` publishes the result, and `reproduce` compares it."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from binloom.binning.spec import Rule, Spec
from binloom.binning.stability.decision import changed_settings
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError
from binloom.readers.opening import DUCKDB_SHARE, database
from binloom.settings import Settings
from binloom.sql.counts import near_unique
from binloom.sql.snapshot import Snapshot
from binloom.store import Version
from binloom.store.manifest import TrainingData
from binloom.tasks.base import each, threads
from binloom.tasks.fit import Binned, Job, bin_variable, dropped
from binloom.tasks.publish import Built
from binloom.tasks.rules import choose_rules
from binloom.tasks.scorecard import fit_scorecard

#: The most memory that binning one row of a near-unique variable takes.
BYTES_PER_ROW = 70


def build(path: Path, data: TrainingData, settings: Settings, parent: Version | None, scratch: Path) -> Built:
    snapshot = Snapshot(path, data.layout, settings.weight is not None)
    binned = _bin_variables(snapshot, data, settings, parent, scratch)
    variables = tuple(found.evidence.variable for found in binned.values() if found.evidence)
    if not variables:
        reasons = [f"  {name}: {found.row['reason']}" for name, found in binned.items()]
        raise GateError("\n".join(["No variable could be binned, so nothing was published.", *reasons[:20]]))
    spec = Spec(woe_sign=settings.binning.woe_sign or "good_over_bad", variables=variables)
    tables = _tables(binned)
    rules: tuple[Rule, ...] = ()
    card = None
    if settings.rules:
        candidates = [candidate for found in binned.values() for candidate in found.candidates]
        rules, rule_tables = choose_rules(candidates, spec, snapshot, settings, scratch)
        tables |= rule_tables
    if settings.scorecard:
        card, card_tables = fit_scorecard(binned, data, snapshot, settings, parent, scratch)
        tables |= card_tables
    return Built(Spec(woe_sign=spec.woe_sign, variables=variables, rules=rules, scorecard=card), tables)


def _bin_variables(
    snapshot: Snapshot, data: TrainingData, settings: Settings, parent: Version | None, scratch: Path
) -> dict[str, Binned]:
    """Every column's fate, by name, and that of any variable of the champion's that is gone."""
    champion = parent.spec.by_name if parent else {}
    with database(settings, scratch) as db:
        ungrouped = near_unique(db, snapshot.relation, [c.name for c in data.variables if c.kind == "number"])
    redefined = parent.manifest.redefined_by(data, settings) if parent else []
    jobs = [
        Job(
            name=name,
            snapshot=snapshot,
            grouped=name not in ungrouped,
            options=settings.options(name),
            champion=champion.get(name),
            champion_rules=tuple(rule for rule in parent.spec.rules if rule.variable == name) if parent else (),
            changed=[*redefined, *changed_settings(parent.manifest.options(name), settings.options(name))]
            if parent
            else None,
            monitoring=settings.monitoring,
            rebinning=settings.rebinning,
            rules=settings.rules,
            model_score=name in settings.variables and settings.variables[name].model_score,
            scorecard=settings.scorecard is not None,
        )
        for name in (column.name for column in data.variables)
    ]
    room = max(1, int(settings.memory_limit * DUCKDB_SHARE / (BYTES_PER_ROW * data.rows)))
    runner = settings.runner.model_copy(update={"threads": min(room, threads(settings.runner))})
    results = each(bin_variable, jobs, runner, f"Binning {len(jobs):,} variables")
    gone = dict.fromkeys(champion, "absent or excluded") | data.dropped
    binned = {name: dropped(name, reason, champion.get(name)) for name, reason in gone.items()}
    return dict(sorted((binned | {job.name: found for job, found in zip(jobs, results, strict=True)}).items()))


def _tables(binned: Mapping[str, Binned]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[Columns]] = defaultdict(list)
    for found in binned.values():
        for name, part in found.tables.items():
            parts[name].append(part)
    tables = {name: stack(listed) for name, listed in parts.items()}
    rows = sorted((found.row for found in binned.values()), key=lambda row: -row.get("iv", -1))
    tables["variables"] = pd.DataFrame(rows).astype({"bins": "Int64", "noise": "boolean"})
    return tables
