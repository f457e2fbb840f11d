"""A seeded, synthetic loan book: no real person or lender is in it."""

from pathlib import Path

import numpy as np
import pandas as pd

from binloom.errors import InputError
from binloom.store.files import replacing

MONTHS = pd.period_range("2025-01", periods=18, freq="M")
#: From this month on, a new broker sends applicants with many more credit searches.
DRIFT_FROM = 15

SETTINGS = """\
# Settings for the synthetic loan book that `binloom demo` made.
data: loans/*.parquet
scoring_data: applications.parquet
target: bad
id: loan_id
period: month
window: 15
variables:
  bureau_score: {special: [-1], model_score: true, description: "Bureau score; -1 means no file"}
  months_since_arrears: {special: [-9], description: "-9 means never in arrears"}
  late_payments: {method: head_tail, max_bins: 6}
  age: {range: [18, 100]}
rules:
  amount: amount
scorecard:
"""


def loan_book(rows_per_month: int = 3000, seed: int = 7) -> pd.DataFrame:
    """Eighteen months of loans, with missing values, special codes, categories, a risky tail and a drift."""
    random, n = np.random.default_rng(seed), rows_per_month * len(MONTHS)
    month = np.arange(n) // rows_per_month
    strain = random.standard_normal(n)  # what the lender cannot see, and several variables hint at

    def hint(strength: float) -> np.ndarray:
        return strength * strain + np.sqrt(1 - strength**2) * random.standard_normal(n)

    def sometimes(share: float) -> np.ndarray:
        return random.random(n) < share

    age = np.clip(19 + random.gamma(4, 5.5, n), 19, 85).astype(int)
    income = np.round(np.exp(10.5 - 0.45 * hint(0.25)), -2)
    no_income, no_file = sometimes(0.08), sometimes(0.04)
    late = random.poisson(0.06 * np.exp(1.1 * hint(0.5)))
    searches = random.poisson(np.where(month >= DRIFT_FROM, 3.2, 1.3) * np.exp(0.3 * hint(0.4)))
    utilisation = np.round(1.15 / (1 + np.exp(0.6 - 1.3 * hint(0.5))), 3)
    housing = random.choice(["own", "mortgage", "rent", "with family"], n, p=[0.17, 0.38, 0.37, 0.08])
    purposes = {
        "car": -0.2,
        "consolidation": 0.15,
        "home": -0.15,
        "holiday": 0.2,
        "business": 0.55,
        "other": 0.0,
    }
    purpose = random.choice(list(purposes), n, p=[0.25, 0.35, 0.18, 0.07, 0.05, 0.1])
    risk = -3.5 + 0.85 * strain - 0.018 * (age - 41) + 1.3 * (late >= 2) + 0.35 * no_income + 0.4 * no_file
    risk += 0.08 * searches + 0.3 * (housing == "rent") + pd.Series(purpose).map(purposes).to_numpy()
    return pd.DataFrame(
        {
            "loan_id": [f"L{i:06}" for i in range(n)],
            "month": MONTHS[month].astype(str),
            "amount": np.round(np.exp(8.9 + 0.6 * hint(0.1)), -2),
            "age": age,
            "income": np.where(no_income, np.nan, income),
            "bureau_score": np.where(no_file, -1, np.round(680 - 55 * hint(0.7))),
            "utilisation": utilisation,
            "late_payments": late,
            "months_since_arrears": np.where(hint(0.4) > 0.5, random.integers(1, 72, n), -9),
            "credit_searches": searches,
            "housing": housing,
            "purpose": purpose,
            "region": random.choice(["north", "south", "east", "west", "central"], n),
            "product": "personal loan",
            "bad": (random.random(n) < 1 / (1 + np.exp(-risk))).astype(int),
        }
    )


def write_demo(folder: Path) -> Path:
    """Write the book, new applications and their settings, and give the settings file's path."""
    config = folder / "binloom.yaml"
    is_demo = config.is_file() and config.read_bytes().startswith(SETTINGS.splitlines()[0].encode())
    own = ("binloom.yaml", "loans", "applications.parquet", "binloom-store")
    if not is_demo and any((folder / name).exists() for name in own):
        raise InputError(f"{folder} holds files that the demo would change. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if not is_demo:
        config.write_text(SETTINGS, encoding="utf-8")
    tables = {f"loans/{month}.parquet": loans for month, loans in loan_book().groupby("month")}
    applications = loan_book(2000, seed=8).tail(2000).drop(columns="bad")
    tables["applications.parquet"] = applications.assign(month=str(MONTHS[-1] + 1))
    for name, table in tables.items():
        if not (folder / name).exists():  # a second run keeps whatever was changed since the first
            with replacing(folder / name) as partial:
                table.to_parquet(partial, index=False)
    return config
