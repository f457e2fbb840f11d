"""The rivals as every benchmark sets them up. Each job runs as a whole process: python rivals.py NAME [DATA OUT]."""

import sys

#: Pools levels under 1% of the rows, as binloom pools rare levels. Without it, optbinning overfits postcodes.
POOLED = {"cat_cutoff": 0.01}
#: The nearest to binloom's defaults: bins down to 1% of the rows, and monotonic trends.
TUNED = POOLED | {"min_prebin_size": 0.01, "monotonic_trend": "auto_asc_desc"}
#: Quantiles in place of a tree for each variable: less work, and cuts that ignore the target.
QUICK = POOLED | {"prebinning_method": "quantile"}
#: Its default gives missing and special values WOE 0.
EMPIRICAL = {"metric_missing": "empirical", "metric_special": "empirical"}


def with_categories(X):
    """Text as pandas `category`, which takes far less memory than Python strings."""
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


def special_codes(codes):
    """A bin for each special code, as binloom gives it."""
    return {str(code): [code] for code in codes or ()} or None


def binning_process(X, settings, special=None, n_jobs=None):
    """An unfitted `BinningProcess` that gives every variable these `OptimalBinning` settings."""
    from optbinning import BinningProcess

    return BinningProcess(
        list(X),
        categorical_variables=list(X.select_dtypes(exclude="number")),
        special_codes=special_codes(special),
        binning_fit_params=dict.fromkeys(X, settings),
        n_jobs=n_jobs,
    )


def _table(path):
    """The variables, target and ids of the synthetic table. Text is read straight into categories."""
    import pandas as pd
    import pyarrow.parquet as pq

    names = [name for name in pq.read_schema(path).names if name != "month"]
    X = pd.read_parquet(path, columns=names, read_dictionary=[name for name in names if name.startswith("level")])
    return X, X.pop("bad"), X.pop("id")


def optbinning(path, out, settings=POOLED):
    X, y, ids = _table(path)
    process = binning_process(X, settings, n_jobs=-1).fit(X, y)
    for name in X:
        process.get_binned_variable(name).binning_table.build()
    process.transform(X, **EMPIRICAL).assign(id=ids).to_parquet(out)


def optbinning_quick(path, out):
    optbinning(path, out, QUICK)


def optbinning_scorecard(path, out):
    from optbinning import Scorecard
    from sklearn.linear_model import LogisticRegression

    X, y, _ = _table(path)
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(binning_process(X, POOLED, n_jobs=-1), LogisticRegression(), "pdo_odds", scale)
    card.fit(X, y, **EMPIRICAL).table(style="detailed").to_csv(out)


def optbinning_credit(path, out):
    """Give Me Some Credit, from its CSV file to a WOE file."""
    import pandas as pd

    X = pd.read_csv(path, index_col=0)
    y = X.pop("SeriousDlqin2yrs")
    process = binning_process(X, {}, n_jobs=-1).fit(X, y)
    for name in X:
        process.get_binned_variable(name).binning_table.build()
    process.transform(X, **EMPIRICAL).to_parquet(out)


def floor(path, out):
    """Only decode the source, and write as many columns of a few doubles each."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = pq.ParquetFile(path, read_dictionary=[name for name in pq.read_schema(path).names if "level" in name])
    woe = np.random.default_rng(0).integers(8, size=65_536) / 7
    with pq.ParquetWriter(out, pa.schema(dict.fromkeys(source.schema.names, pa.float64()))) as writer:
        for batch in source.iter_batches(len(woe)):
            writer.write_batch(pa.record_batch([woe[: len(batch)]] * batch.num_columns, schema=writer.schema))


def parse(path):
    """DuckDB's own time to parse every cell of a CSV file, with nothing kept."""
    import duckdb

    duckdb.read_csv(path).aggregate("count(COLUMNS(*))").fetchall()


def toad(path, out):
    """Its decision tree is the fastest of its supervised methods."""
    from toad.transform import Combiner, WOETransformer

    X, y, ids = _table(path)
    X = X.astype(dict.fromkeys(X.select_dtypes("category"), object))
    bins = Combiner().fit_transform(X, y, method="dt", n_bins=10, min_samples=0.05)
    WOETransformer().fit_transform(bins, y).assign(id=ids).to_parquet(out)


def empty_flow():
    from prefect import flow

    flow(lambda: None, name="empty")()


def empty_flow_with_gx():
    import great_expectations  # noqa: F401

    empty_flow()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
