"""The model of a continuous target against statsmodels, scikit-learn and SciPy, and its monitoring."""

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

from binloom.api import frames
from binloom.binning import engine
from binloom.binning.array_rows import ArrayRows
from binloom.binning.policy import MonitoringPolicy, Policies, ScorecardPolicy
from binloom.binning.stability.development import Development
from binloom.binning.stability.findings import Kind
from binloom.binning.stability.monitoring import monitoring_tables
from binloom.binning.stability.verdict import judge
from binloom.settings import Settings

OPTIONS, POLICY = Settings().options, MonitoringPolicy()


def draw(size, seed=0):
    """Columns, of which `a` and `b` are related and `noise` is no use, their joint effect, and an error."""
    random = np.random.default_rng(seed)
    a, b, noise, error = random.standard_normal((4, size))
    X = pd.DataFrame({"a": a, "b": 0.4 * a + b, "noise": noise}).round(1)
    return X, (0.5 * X.a - 0.4 * X.b).to_numpy(), error


def as_rows(X, y, weights=None, months=None):
    target = frames.target(y, weights, months, nw.from_native(X.iloc[:, 0], series_only=True), True)
    return ArrayRows({name: (X[name].to_numpy(float), None) for name in X}, **vars(target))


def built(rows):
    return engine.build(rows, dict.fromkeys(rows.columns, OPTIONS("")), Policies(POLICY, scorecard=ScorecardPolicy()))


def bin_means(X, y, spec, weights=None):
    """Each row's bin's mean, for each variable of the model."""
    weights, means = np.ones(len(y)) if weights is None else weights, {}
    for name in (term.variable for term in spec.scorecard.terms):
        bins = np.digitize(X[name], spec.variable(name).cuts)
        means[name] = (np.bincount(bins, weights * y) / np.bincount(bins, weights))[bins]
    return pd.DataFrame(means)


def assert_slopes(made, reference):
    table = made.tables["coefficients"].set_index("variable").loc[["a", "b"]]
    np.testing.assert_allclose(table["coefficient"], reference.params[["a", "b"]], rtol=1e-5)
    np.testing.assert_allclose(table["std_error"], reference.bse[["a", "b"]], rtol=0.03)


@pytest.mark.parametrize(("centre", "is_weighted"), [(0, False), (5000, True), (1e9, False)])
def test_an_amount_gets_least_squares(centre, is_weighted):
    X, effect, error = draw(2000)
    y = 3 * (effect + error)
    weights = np.random.default_rng(1).integers(8, 11, len(y)) / 4 if is_weighted else None
    made = built(rows := as_rows(X, centre + y, weights))
    design = sm.add_constant(bin_means(X, y, made.spec, weights))
    reference = sm.WLS(y, design, 1 if weights is None else weights).fit()
    assert [*design] == ["const", "a", "b"]
    assert_slopes(made, reference)
    np.testing.assert_allclose(rows.scores(made.spec).values - centre, reference.fittedvalues, atol=1e-4)
    assert made.tables["performance"]["r2"].item() == pytest.approx(reference.rsquared, abs=1e-6)


@pytest.mark.parametrize("overshoot", [0, 0.1])
def test_a_fraction_gets_a_fractional_logit_that_keeps_its_mean(overshoot):
    X, effect, error = draw(2000)
    y = (0.45 + 0.35 * (effect + error)).clip(0, 1)
    y[::3] += overshoot * ((y[::3] == 1) - 0.2 * (y[::3] == 0))
    assert min((y == 0).mean(), (y == 1).mean()) > 0.05
    made = built(rows := as_rows(X, y))
    design = sm.add_constant(logit(bin_means(X, y, made.spec)))
    reference = sm.GLM(y.clip(0, 1), design, sm.families.Binomial()).fit(scale="X2")
    assert_slopes(made, reference)
    scores = rows.scores(made.spec).values
    assert np.ptp(scores - logit(reference.fittedvalues)) < 1e-4
    assert expit(scores).mean() == pytest.approx(y.mean(), abs=1e-5)


def test_a_fraction_that_is_always_tiny_still_gets_a_model():
    X, effect, error = draw(2000)
    y = 1e-8 * np.exp(0.3 * (effect + error))
    assert built(as_rows(X, y)).tables["performance"]["r2"].item() > 0.2


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_figures_and_the_bands_equal_a_recount(is_weighted):
    X, effect, error = draw(2000)
    y = (0.45 + 0.35 * (effect + error)).clip(0, 1)
    weights = np.random.default_rng(1).integers(1, 4, len(y)) if is_weighted else np.ones(len(y), int)
    y[::10] = np.nan
    made = built(rows := as_rows(X, y, weights if is_weighted else None))
    frame = pd.DataFrame({"y": y, "score": rows.scores(made.spec).values})
    frame = frame.loc[frame.index.repeat(weights)].dropna().assign(predicted=lambda f: expit(f.score))
    figures = made.tables["performance"].iloc[0]
    assert figures["rows"] == 1800
    assert figures["r2"] == pytest.approx(r2_score(frame.y, frame.predicted))
    assert figures["rank_correlation"] == pytest.approx(spearmanr(frame.y, frame.predicted).statistic)
    assert figures["rmse"] == pytest.approx(np.sqrt(((frame.y - frame.predicted) ** 2).mean()))
    bands, table = frame.groupby(np.digitize(frame.score, made.spec.scorecard.bands.cuts)), made.tables["calibration"]
    assert len(table) >= 8
    np.testing.assert_allclose(table[["mean", "predicted_mean"]], bands[["y", "predicted"]].mean())
    np.testing.assert_allclose(table["share"], bands.size() / len(frame))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_prediction_that_most_rows_share_leaves_a_band_for_the_rest(sign):
    X, _, error = draw(2000)
    X["a"] = (np.arange(2000) % 100 < 6) * 1.0
    y = 100 + sign * 50 * X.a.to_numpy() + 10 * error
    table = built(as_rows(X[["a"]], y)).tables["calibration"]
    assert table["share"].tolist() == pytest.approx([0.94, 0.06][::sign])
    assert table["mean"].tolist() == pytest.approx([y[X.a == 0].mean(), y[X.a == 1].mean()][::sign])


def test_one_huge_outlier_hardly_moves_the_model():
    X, effect, error = draw(2000)
    y = 100 + 20 * (effect + error)
    rows = as_rows(X, y)
    clean, spoiled = built(rows), built(as_rows(X, np.append(1e12, y[1:])))
    gaps = rows.scores(spoiled.spec).values - rows.scores(clean.spec).values
    assert np.sqrt((gaps**2).mean()) < 3
    assert spoiled.tables["performance"]["capped_r2"].item() > 0.8 * clean.tables["performance"]["r2"].item()


def test_the_end_bands_of_a_skewed_amount_alert_only_when_they_miss_by_more_than_in_training():
    def book(months, seed):
        X, effect, error = draw(9000, seed)
        return X, np.exp(8 + 1.5 * effect + 0.5 * error), np.repeat(months, 3000)

    def alerts(X, y, periods):
        history = monitoring_tables(as_rows(X, y, months=periods), made, OPTIONS, POLICY, {}, periods[-1], {})
        return {finding.kind for finding in judge(made, history, POLICY, (), None, 0).alerts}

    X, y, periods = book(["2026-01", "2026-02", "2026-03"], 0)
    version = built(as_rows(X, y, months=periods))
    made = Development(1, version.spec, version.tables, "2026-03")
    lowest = version.tables["calibration"].iloc[0]
    assert lowest["mean"] > 2 * lowest["predicted_mean"]
    X, y, periods = book(["2026-04", "2026-05", "2026-06"], 1)
    assert not alerts(X, y, periods)
    scores = as_rows(X, y).scores(version.spec).values
    assert Kind.SCORE_BANDS in alerts(X, np.where(scores < np.quantile(scores, 0.1), 2 * y, y), periods)
