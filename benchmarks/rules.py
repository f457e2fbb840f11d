"""How often rule mining confirms pure noise, and how often a real tail."""

import tempfile

import numpy as np
import pandas as pd
from harness import print_table

from binloom.flows.rebin import rebin

BAD_RATE = 0.03


def mined(frame: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as store:
        return rebin.fn(frame, "bad", store=store, settings={"rules": {}}).version.table("rules")


def noise(random: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(random.standard_normal((5000, 500))).add_prefix("noise_")
    return mined(frame.assign(bad=(random.random(5000) < BAD_RATE).astype(int)))


def finds_tail(random: np.random.Generator) -> bool:
    """A 2% tail with Lift 5, among nine noise variables."""
    frame = pd.DataFrame(random.standard_normal((50_000, 10))).add_prefix("x")
    risk = np.where(frame["x0"].rank(pct=True) > 0.98, 5 * BAD_RATE, BAD_RATE * 0.9 / 0.98)
    rules = mined(frame.assign(bad=(random.random(50_000) < risk).astype(int)))
    return "x0_high" in set(rules.query("status == 'confirmed'")["rule"])


if __name__ == "__main__":
    runs = [noise(random) for random in np.random.default_rng(1).spawn(10)]
    confirmed = [int((rules["status"] == "confirmed").sum()) for rules in runs]
    found = sum(map(finds_tail, np.random.default_rng(2).spawn(100)))
    rows = [
        ["Candidates from 500 noise variables, in each of 10 runs", ", ".join(str(len(rules)) for rules in runs)],
        ["Of those, confirmed", ", ".join(map(str, confirmed))],
        ["A planted tail confirmed", f"{found} of 100"],
    ]
    print_table(["Measure", "Result"], rows)
