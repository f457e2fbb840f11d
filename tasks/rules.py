"""The rules task: confirm the variables' candidate rules, and choose a set of them."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from binloom.binning.fit.counts import BAD, OUTCOMES, UNLABELLED
from binloom.binning.fit.metrics import ratio
from binloom.binning.policy import RulePolicy
from binloom.binning.rules import rule_set
from binloom.binning.rules.mining import Candidate, confirm, words
from binloom.binning.spec import Rule, Spec
from binloom.binning.tables import stack
from binloom.errors import InputError
from binloom.readers.opening import database
from binloom.settings import Settings
from binloom.sql import render
from binloom.sql.compile import condition, flag
from binloom.sql.conditions import parse_condition
from binloom.sql.database import Database
from binloom.sql.snapshot import Snapshot
from binloom.tasks.base import log, step

EMPTY = ["rule", "variable", "condition", "words", "status", "reason", "hits", "hit_share", "lift", "in_set"]


@step
def choose_rules(
    candidates: Sequence[Candidate], spec: Spec, snapshot: Snapshot, settings: Settings, scratch: Path
) -> tuple[tuple[Rule, ...], dict[str, pd.DataFrame]]:
    """The confirmed rules, and the tables about all candidates."""
    log.info("Confirming rules")
    policy = settings.rules
    assert policy
    rules = [candidate.rule for candidate in candidates]
    tests = {rule.name: condition(rule, spec.variable(rule.variable)) for rule in rules}
    rows = [
        {
            "rule": r.name,
            "variable": r.variable,
            "condition": tests[r.name],
            "words": words(r, spec.variable(r.variable)),
        }
        | dict(verdict)
        for r, verdict in zip(rules, confirm(candidates, policy), strict=True)
    ]
    confirmed = tuple(rule for rule, row in zip(rules, rows, strict=True) if row["status"] == "confirmed")
    table = stack(rows) if rows else pd.DataFrame(columns=EMPTY)
    with database(settings, scratch) as db:
        tables = _rule_set(db, snapshot, {rule.name: tests[rule.name] for rule in confirmed}, policy)
        if policy.amount:
            table["amount_lift"] = _amount_lifts(db, snapshot, policy.amount, list(tests.values()))
    table["in_set"] = table["rule"].isin(tables["waterfall"].query("kind == 'new'")["rule"])
    ranked = table.sort_values(["status", "lift", "rule"], ascending=[True, False, True], ignore_index=True)
    return confirmed, {"rules": ranked} | tables


def _rule_set(db: Database, snapshot: Snapshot, tests: dict[str, str], policy: RulePolicy) -> dict[str, pd.DataFrame]:
    live = [parse_condition(text)[0] for text in policy.live.values()]
    names = [*(f"{name} (live)" if name in tests else name for name in policy.live), *tests]
    pattern = f"concat('#', {', '.join(map(flag, [*live, *tests.values()]))})"
    try:
        patterns = snapshot.count(db, "hits", pattern)
    except (duckdb.BinderException, duckdb.CatalogException, duckdb.ConversionException) as error:
        if not live:
            raise
        raise InputError(f"rules.live: {str(error).splitlines()[0]}") from None
    assert patterns.levels
    flags = np.array([[mark == "1" for mark in level[1:]] for level in patterns.levels], bool).T
    counts = patterns.tally(patterns.values.astype(np.intp), len(patterns.levels))
    chosen = rule_set.choose(flags, counts, len(live), policy)
    return {
        "waterfall": stack([rule_set.waterfall(names, flags, counts, chosen, len(live))]),
        "overlap": stack([rule_set.overlap(names, flags, counts)]),
    }


def _amount_lifts(db: Database, snapshot: Snapshot, amount: str, tests: Sequence[str]) -> np.ndarray:
    outcomes = {"OUTCOMES": OUTCOMES, "BAD": BAD, "UNLABELLED": UNLABELLED}
    values = {"relation": snapshot.relation, "weighted": snapshot.weighted, "amount": amount}
    sums = db.sql(render("amounts", conditions=["true", *tests], **values, **outcomes)).fetchall()[0]
    lent, lost = np.nan_to_num(np.array(sums, float)).T
    return ratio(ratio(lost[1:], lent[1:]), ratio(lost[0], lent[0]))
