"""How often `monitor` cries wolf, and how soon it catches a fault: python benchmarks/alerts.py quiet faults data

Each book has 50 variables, of which 15 carry signal, about 6% bad, and a maturity of 6. Its champion has a scorecard
and rules, and 18 training months. `quiet` and `faults` call the monitor's own functions on rows in memory, and `data`
calls the flow.
"""

import sys
import tempfile
from collections import Counter
from functools import partial
from shutil import copytree

import numpy as np
import pandas as pd
from harness import print_table

from binloom.binning import engine
from binloom.binning.array_rows import ArrayRows
from binloom.binning.fit.counts import OUTCOMES, UNLABELLED, Layout
from binloom.binning.policy import MonitoringPolicy, Policies, RulePolicy, ScorecardPolicy
from binloom.binning.stability.development import Development
from binloom.binning.stability.monitoring import monitoring_tables
from binloom.binning.stability.verdict import judge
from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.settings import Settings

MONTHS = pd.period_range("2019-07", "2021-12", freq="M").astype(str).tolist()
TRAINING, MATURITY = 18, 6
#: The first month whose outcomes the champion never saw.
FIRST = TRAINING - MATURITY
EFFECTS = np.array([0.5, 0.4, 0.35, 0.3, 0.25, 0.2, 0.2, 0.15, 0.15, 0.1, 0.1, 0.1, 0.05, 0.05, 0.05])
NAMES = [f"x{i:02}" for i in range(50)]
OPTIONS, POLICY = Settings().options, MonitoringPolicy()


def draw(random, volume, months, power=1.0, factor=1.0):
    """Columns, each row's month and its outcome. `power` scales the effects, and `factor` the bad rate."""
    month = np.repeat(np.arange(months), random.poisson(volume * random.uniform(0.85, 1.15, months)))
    x = random.standard_normal((len(NAMES), len(month)), np.float32)
    risk = np.exp(power * (EFFECTS @ x[: len(EFFECTS)]))
    bad = random.random(len(month)) < factor * 0.06 * risk / np.exp(power**2 * (EFFECTS**2).sum() / 2)
    return dict(zip(NAMES, np.round(x.astype(np.float64), 2), strict=True)), month, bad.astype(int)


def as_rows(columns, month, outcomes, periods, held_from=99):
    layout = Layout(periods=tuple(periods), held_out=tuple(i >= held_from for i in range(len(periods))))
    return ArrayRows({name: (x, None) for name, x in columns.items()}, month * OUTCOMES + outcomes, None, layout)


def champion(random, volume):
    columns, month, bad = draw(random, volume, TRAINING)
    rows = as_rows(columns, month, np.where(month < FIRST, bad, UNLABELLED), MONTHS[:TRAINING], held_from=8)
    built = engine.build(
        rows, dict.fromkeys(NAMES, OPTIONS("")), Policies(POLICY, rules=RulePolicy(), scorecard=ScorecardPolicy())
    )
    return Development(1, built.spec, built.tables, MONTHS[FIRST - 1])


def monthly_alerts(made, random, volume, runs, **fault):
    """The alerts of each monthly run. The first run sees the outcomes of the first month that training did not."""
    periods = MONTHS[FIRST : TRAINING + runs]
    rows = as_rows(*draw(random, volume, len(periods), **fault), periods)
    history = monitoring_tables(rows, made, OPTIONS, POLICY, {}, periods[-1], {})
    return (judge(made, history, POLICY, (), as_of, MATURITY).alerts for as_of in periods[MATURITY:])


def quiet():
    table = []
    for volume in (500, 1500, 5000, 15_000, 50_000):
        random, false_alarms = np.random.default_rng(volume), Counter()
        for year in range(40):
            if year % 4 == 0:
                made = champion(random, volume)
            first = next(filter(None, monthly_alerts(made, random, volume, 12)), None)
            false_alarms.update([first[0].kind.value] if first else [])
        table.append([f"{volume:,}", f"{40 - false_alarms.total()} of 40", ", ".join(false_alarms)])
    print_table(["Loans a month", "Years with no alert", "Kinds of the others"], table)


def faults():
    planted = {
        "Inverted risk": {"power": -1},
        "A doubled bad rate": {"factor": 2},
        "Gini down by a third": {"power": 0.645},
    }
    random, caught, ginis = np.random.default_rng(0), {name: [] for name in planted}, []
    for trial in range(100):
        if trial % 5 == 0:
            made = champion(random, 5000)
            ginis.append(made.tables["performance"]["gini"].iloc[-1])
        for name, fault in planted.items():
            runs = monthly_alerts(made, random, 5000, 3, **fault)
            caught[name].append(next((late for late, alerts in enumerate(runs) if alerts), 99))
    table = [
        [name, *(f"{np.mean(np.array(found) <= late):.0%}" for late in range(3))] for name, found in caught.items()
    ]
    print_table(["Fault, in 100 trials", "At once", "Within a month", "Within two"], table)
    print(f"The champions' held-out Gini averages {np.mean(ginis):.3f}.")


def frame(random, first, months):
    columns, month, bad = draw(random, 5000, months)
    keys = {"loan": random.integers(2**62, size=len(month)), "month": np.array(MONTHS)[first + month]}
    return pd.DataFrame(keys | columns | {"bad": bad * 1.0})


def data():
    last, mature, inner = MONTHS[TRAINING + 1], MONTHS[FIRST + 1], MONTHS[TRAINING]
    planted = {
        "stale": lambda f: f[f.month < last],
        "missing_months": lambda f: f[f.month != inner],
        "cut_off": lambda f: f[(f.month < last) | (f.index % 5 == 0)],
        "doubled": lambda f: pd.concat([f, f[f.month == last]]),
        "no_outcomes": lambda f: f.assign(bad=f.bad.where(f.month < mature)),
        "no_bads": lambda f: f.assign(bad=f.bad.where(f.month < mature, 0)),
        "absent": lambda f: f.assign(x00=f.x00.where(f.month < last)),
    }
    random, caught = np.random.default_rng(1), Counter()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"id": "loan", "period": "month", "maturity": MATURITY, "scorecard": {}}
        rebin.fn(frame(random, 0, TRAINING), "bad", store=f"{folder}/champion", settings=settings)
        for trial in range(20):
            book = frame(random, FIRST, MATURITY + 2)
            for kind, spoil in planted.items():
                run = partial(monitor.fn, store=copytree(f"{folder}/champion", f"{folder}/{kind}{trial}"), as_of=last)
                try:
                    run(spoil(book))
                except GateError as alert:
                    caught[kind] += alert.result.verdict.alerts[0].kind == kind
    print_table(["Data fault", "Leads the first run"], [[kind, f"{caught[kind]} of 20"] for kind in planted])


if __name__ == "__main__":
    for part in sys.argv[1:]:
        {"quiet": quiet, "faults": faults, "data": data}[part]()
