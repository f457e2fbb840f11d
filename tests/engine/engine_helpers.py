"""Small inputs for the engine's tests."""

import numpy as np
import pandas as pd

from binloom import Binner
from binloom.binning.fit.counts import Counts
from binloom.binning.fit.variable import Fit, fit
from binloom.binning.options import METHODS, Options, resolve

AUTOMATIC = [method for method in METHODS if method != "manual"]


def options(**keys) -> Options:
    return resolve(Options.parse(keys, "test"), None, "x")


def fit_rows(x, y, **keys) -> Fit:
    return fit(Counts("x", np.asarray(x, float), np.asarray(y, np.int8)), options(**keys))


def rows(*cells):
    """x and y from (value, goods, bads)."""
    x = [value for value, good, bad in cells for _ in range(good + bad)]
    return x, np.array([outcome for _, good, bad in cells for outcome in [0] * good + [1] * bad])


def binned(*cells, **keys) -> Binner:
    x, y = rows(*cells)
    return Binner(**keys).fit(pd.DataFrame({"x": x}), y)


def scored(binner: Binner, values, output="woe", dtype=None) -> list:
    return binner.transform(pd.DataFrame({"x": pd.Series(values, dtype=dtype)}), output=output).iloc[:, 0].tolist()


def loans(seed: int, size: int = 2000, decimals: int = 2, missing: float = 0.0):
    """A skewed variable whose risk wanders, so that trends and limits bind."""
    random = np.random.default_rng(seed)
    z = random.standard_normal(size)
    y = (random.random(size) < 1 / (1 + np.exp(1.5 - 0.6 * z - 0.6 * np.sin(3 * z + seed)))).astype(np.int8)
    x = np.exp(z).round(decimals)
    x[random.random(size) < missing] = np.nan
    return x, y


def recount(x, y, cuts):
    """The goods and bads of each range [lower, upper), row by row."""
    x, y = np.asarray(x), np.asarray(y)
    bins = [y[(x >= lower) & (x < upper)] for lower, upper in zip([-np.inf, *cuts], [*cuts, np.inf], strict=True)]
    return np.array([(b == 0).sum() for b in bins]), np.array([(b == 1).sum() for b in bins])


def plain_iv(good, bad, goods, bads) -> float:
    def woe(g, b):
        if g and b:
            return np.log(g / goods / (b / bads))
        return np.log(1 + g * bads / goods) - np.log(1 + b * goods / bads)

    return sum((g / goods - b / bads) * woe(g, b) for g, b in zip(good, bad, strict=True))
