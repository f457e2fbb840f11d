"""The engine on rows in memory: it needs no Prefect, DuckDB or Great Expectations, and agrees with the flow."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from books import book, publish

from binloom import Binner
from binloom.binning import engine
from binloom.binning.array_rows import ArrayRows
from binloom.binning.fit.counts import UNLABELLED, Counts, Layout
from binloom.binning.fit.weights import by_weight, weighting
from binloom.binning.policy import Policies, RulePolicy, ScorecardPolicy
from binloom.binning.reasons import Cause
from binloom.errors import InputError
from binloom.settings import Settings

VARIABLES = ["debt", "step", "late", "home", "flag", "amount"]


def loans(seed):
    """Both `flag` and `late` have a risky end that makes a rule. Some loans have no outcome."""
    frame, random = book(6000, seed).drop(columns=["loan", "month"]), np.random.default_rng(seed + 100)
    frame["flag"] = random.choice(["a", "b", "court", None], len(frame), p=[0.6, 0.33, 0.02, 0.05])
    frame.loc[random.random(len(frame)) < 0.02, "late"] = 9
    frame["amount"], frame["w"] = random.integers(1, 50, len(frame)) * 100.0, random.choice([0.5, 1, 2], len(frame))
    frame.loc[((frame.flag == "court") | (frame.late == 9)) & (random.random(len(frame)) < 0.75), "bad"] = 1
    return frame.assign(bad=frame.bad.astype(str).mask(random.random(len(frame)) < 0.05))


def in_memory(frame):
    def values(column):
        if column.dtype.kind == "f":
            return column.to_numpy(), None
        places, levels = pd.factorize(column, sort=True)
        return np.where(places < 0, np.nan, places), tuple(levels)

    outcomes = frame.bad.astype(float).fillna(UNLABELLED).to_numpy(int)
    units, layout = None, Layout()
    if "w" in frame:
        layout = Layout(weighting=weighting(*by_weight(frame.w.to_numpy(), outcomes)))
        units = layout.weighting.units(frame.w.to_numpy())
    return ArrayRows({name: values(column) for name, column in frame.items()}, outcomes, units, layout).holding_out(0.3)


@pytest.mark.parametrize(("weight", "max_rows"), [(None, 10**6), ("w", 2000)])
def test_rows_in_memory_give_the_flows_spec_and_tables(here, weight, max_rows):
    keys = {"rules": {"amount": "amount"}, "scorecard": {"max_rows": max_rows}, "binning": {"special": [-9]}}
    settings, champion = Settings(**keys), None
    policies = Policies(settings.monitoring, settings.rebinning, settings.rules, settings.scorecard)
    for seed in (1, 2):
        frame = loans(seed).drop(columns=[] if weight else "w")
        version = publish(frame, weight=weight, **keys)
        options = {name: settings.options(name) for name in VARIABLES}
        built = engine.build(in_memory(frame.sample(frac=1, random_state=0)), options, policies, champion)
        assert len(built.spec.rules) >= 2
        assert built.spec.hash == version.spec.hash
        assert built.tables.keys() == version.tables().keys() - {"checks"}
        for name, table in built.tables.items():
            ours, stored = (t.drop(columns="condition", errors="ignore") for t in (table, version.table(name)))
            pd.testing.assert_frame_equal(ours, stored, check_dtype=False, obj=name)
        champion = engine.Champion(built.spec, settings.options)
    assert {"changes", "comparison", "swap"} <= built.tables.keys()
    counted = engine.recount(in_memory(frame), built.spec, settings.options)["bins"]
    pd.testing.assert_frame_equal(counted, built.tables["bins"][counted.columns])


def test_the_engine_runs_without_prefect_duckdb_or_great_expectations():
    options = {name: Settings().options(name) for name in VARIABLES}
    inputs = in_memory(loans(1)), options, Policies(rules=RulePolicy(), scorecard=ScorecardPolicy())
    code = (
        "import pickle, sys; from binloom.binning.engine import build;"
        "spec = build(*pickle.load(sys.stdin.buffer)).spec;"
        "print(len(spec.rules), len(spec.scorecard.terms), *sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(inputs), capture_output=True, check=True)
    rules, terms, *modules = ran.stdout.decode().split()
    assert min(int(rules), int(terms)) >= 2
    assert not {"prefect", "duckdb", "great_expectations"} & {*modules}


def test_live_rules_need_the_flow():
    policies = Policies(rules=RulePolicy(live={"old": "late > 3"}))
    with pytest.raises(InputError, match="written in SQL"):
        engine.build(in_memory(loans(1)), {"late": Settings().options("late")}, policies)


def test_causes_are_stored_beside_their_sentences(here):
    frame = book().assign(one=1)
    version = publish(frame.assign(paid=frame.bad * 100), scorecard={})
    assert version.manifest.data.dropped["loan"].cause is Cause.ID_LIKE
    variables, selection = (version.table(name).set_index("variable") for name in ("variables", "selection"))
    assert variables["cause"][["loan", "one", "debt"]].tolist() == ["id_like", "constant", ""]
    assert variables.index[variables["leaks"]].tolist() == ["paid"]
    assert selection["cause"][["paid", "one", "debt"]].tolist() == ["leakage", "constant", "qualifies"]


def test_binner_makes_no_pass_over_plain_rows_after_sorting_them(monkeypatch):
    monkeypatch.delattr(Counts, "tally")
    frame = book()
    assert Binner().fit(frame[["debt"]], frame.bad).table()["rows"].sum() == len(frame)
