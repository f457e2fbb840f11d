"""What binloom is timed against, each as a whole process: python rivals.py NAME [DATA OUT]."""

import sys


def _table(path):
    import pandas as pd

    frame = pd.read_parquet(path)
    variables = frame.drop(columns=["id", "month", "bad"])
    levels = [name for name in variables if name.startswith("level")]
    return frame, variables.astype(dict.fromkeys(levels, object)), levels


def _process(variables, levels):
    from optbinning import BinningProcess

    return BinningProcess(list(variables), categorical_variables=levels, n_jobs=2)


def optbinning(path, out):
    frame, variables, levels = _table(path)
    process = _process(variables, levels).fit(variables, frame["bad"])
    for name in variables:
        process.get_binned_variable(name).binning_table.build()
    process.transform(variables).assign(id=frame["id"]).to_parquet(out)


def optbinning_scorecard(path, out):
    from optbinning import Scorecard
    from sklearn.linear_model import LogisticRegression

    frame, variables, levels = _table(path)
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(_process(variables, levels), LogisticRegression(), "pdo_odds", scale)
    card.fit(variables, frame["bad"]).table(style="detailed").to_csv(out)


def toad(path, out):
    """Its decision tree is the fastest of its supervised methods."""
    from toad.transform import Combiner, WOETransformer

    frame, variables, _ = _table(path)
    bins = Combiner().fit_transform(variables, frame["bad"], method="dt", n_bins=10, min_samples=0.05)
    WOETransformer().fit_transform(bins, frame["bad"]).assign(id=frame["id"]).to_parquet(out)


def empty_flow():
    from prefect import flow

    flow(lambda: None, name="empty")()


def empty_flow_with_gx():
    import great_expectations  # noqa: F401

    empty_flow()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
