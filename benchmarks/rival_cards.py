"""Have a rival library make cards from a CSV file, save them as its users do, and score rows with them.

    python benchmarks/rival_cards.py optbinning|toad|scorecardpy DATA.csv FOLDER

DATA's target is `bad`, and -9 is a special code. This imports nothing of binloom's, since scorecardpy needs an older
pandas and so an environment of its own. `imported_cards.py` runs it and compares.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

SPECIAL = -9


def probes(X, edges):
    """Rows with one cell changed: to an edge, to just beside it, to missing, or to a level that no card has."""
    rows = []
    for name in X:
        if pd.api.types.is_numeric_dtype(X[name]):
            values = [near for edge in edges.get(name, ()) for near in np.nextafter(edge, [-np.inf, edge, np.inf])]
        else:
            values = ["never seen", X[name].dropna().iloc[0].swapcase()]
        rows += [{**X.iloc[len(rows) % len(X)], name: value} for value in (*values, np.nan)]
    return pd.concat([X, pd.DataFrame(rows)], ignore_index=True)


def save(table, stem):
    table.to_csv(f"{stem}.csv", index=False)
    table.to_csv(f"{stem}.indexed.csv")
    table.to_excel(f"{stem}.xlsx")
    table.to_json(f"{stem}.json", orient="records", double_precision=15, default_handler=list)


def optbinning(X, y, folder):
    from optbinning import BinningProcess, Scorecard

    scale = {"scaling_method": "pdo_odds", "scaling_method_params": {"pdo": 20, "odds": 50, "scorecard_points": 600}}
    empirical = {"metric_special": "empirical", "metric_missing": "empirical"}
    whole = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}, "rounding": True}
    cases = {"default": ({}, {}), "scaled": (scale, empirical | {"show_digits": 8}), "whole": (whole, empirical)}
    for case, (options, fitting) in cases.items():
        process = BinningProcess(list(X), special_codes=[SPECIAL])
        card = Scorecard(process, LogisticRegression(max_iter=1000), **options).fit(X, y, **fitting)
        save(card.table(style="detailed"), folder / case)
        numbers = X.select_dtypes("number") if "show_digits" in fitting else ()
        splits = {name: card.binning_process_.get_binned_variable(name).splits for name in numbers}
        # An edge with more than eight decimals is not in the table, so the probes are just clear of its rounding.
        edges = {
            n: [e + d for e in found for d in ([0] if round(e, 8) == e else [-1e-8, 1e-8])]
            for n, found in splits.items()
        }
        rows = probes(X, edges)
        if splits:
            card.table().to_csv(folder / f"{case}.summary.csv", index=False)
            # For an unseen level its own score and PD disagree, so the PD is of the original rows alone.
            rows = rows.assign(pd=pd.Series(card.predict_proba(X)[:, 1]))
        rows.assign(score=card.score(rows)).to_csv(folder / f"{case}-rows.csv", index=False)


def toad(X, y, folder):
    import toad

    for case, apart in {"apart": True, "filled": False}.items():
        combiner, woe = toad.transform.Combiner(), toad.transform.WOETransformer()
        combiner.fit(X, y, method="dt", n_bins=5, min_samples=0.05, empty_separate=apart)
        card = toad.ScoreCard(combiner=combiner, transer=woe).fit(woe.fit_transform(combiner.transform(X), y), y)
        save(card.export(to_frame=True, decimal=12), folder / case)
        card.export(to_json=str(folder / f"{case}.dict.json"), decimal=12)
        combiner.export(to_json=str(folder / f"{case}_bins.json"))
        rules = {name: rule[~np.isnan(rule)] for name, rule in combiner.rules.items() if rule.dtype.kind in "fi"}
        rows = probes(X, rules)
        rows.assign(score=card.predict(rows)).to_csv(folder / f"{case}-rows.csv", index=False)
        rows.join(combiner.transform(rows).add_suffix("_group")).to_csv(folder / f"{case}_bins-rows.csv", index=False)


def scorecardpy(X, y, folder):
    import scorecardpy as sc

    # It applies special codes only to columns of integers with no gaps.
    special = {name: [SPECIAL] for name in X.select_dtypes("integer") if (X[name] == SPECIAL).any()}
    bins = sc.woebin(X.assign(bad=y), "bad", special_values=special or None, no_cores=1, check_cate_num=False)
    woes = sc.woebin_ply(X, bins, no_cores=1)
    model = LogisticRegression(max_iter=1000).fit(woes, y)
    ranges = {name: found["bin"].str.extract(r"^\[(.*),.*\)")[0].astype(float) for name, found in bins.items()}
    rows = probes(X.drop(columns=[*special]), {name: found[np.isfinite(found)] for name, found in ranges.items()})
    rows = rows.assign(**{name: np.resize(X[name], len(rows)) for name in special})
    for case, shared in {"base": False, "shared": True}.items():
        card = sc.scorecard(bins, model, woes.columns, basepoints_eq0=shared)
        save(pd.concat(card), folder / case)
        frames = {name: json.loads(table.to_json(orient="records")) for name, table in card.items()}
        (folder / f"{case}.dict.json").write_text(json.dumps(frames))
        rows.join(sc.scorecard_ply(rows, card)).to_csv(folder / f"{case}-rows.csv", index=False)
    save(pd.concat(bins), folder / "bins")
    rows.join(sc.woebin_ply(rows, bins, no_cores=1).fillna(0)).to_csv(folder / "bins-rows.csv", index=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    library, data, out = sys.argv[1:]
    frame = pd.read_csv(data, float_precision="round_trip")
    Path(out).mkdir(parents=True, exist_ok=True)
    globals()[library](frame.drop(columns="bad"), frame["bad"], Path(out))
