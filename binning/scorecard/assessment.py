"""The tables that say how good a published scorecard is, on its own scale, in each sample."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.bin_table import bin_table
from binloom.binning.fit.bins import lay_out, reweigh
from binloom.binning.fit.counts import Counts, Flags
from binloom.binning.fit.variable import fit
from binloom.binning.options import Options, resolve
from binloom.binning.rows import Rows
from binloom.binning.scorecard import performance, prediction
from binloom.binning.spec import Scorecard, Spec, Variable
from binloom.binning.tables import Columns

#: What tables call the rows that were fitted on: where they are all the rows, and where there are samples too.
ALL_ROWS, TRAINING = "all rows", "training"
HELD_OUT, MANUAL = "held out", "refit with manual bins"


def band_options(spec: Spec) -> Options:
    """The options that bin the score itself into bands."""
    return resolve(Options(method="equal_frequency", woe_sign=spec.woe_sign), None, "score")


def score_bands(spec: Spec, scores: Counts) -> Variable:
    """The deciles of the score. A prediction that very many rows share has a band to itself."""
    card, options = spec.scorecard, band_options(spec)
    assert card
    found = fit(scores, options)
    if not card.link:
        return found.variable
    bands = lay_out(found.ordered, found.ordered.even_cuts(options.max_bins or 1), options)
    return prediction.with_predictions_as_labels(reweigh(bands, scores.on(bands), options), card)


def assess(spec: Spec, rows: Rows, scores: Counts, samples: Mapping[str, Rows]) -> dict[str, list[Columns]]:
    """`scores` are those of `rows`, which it was fitted on."""
    card, tables = spec.scorecard, defaultdict[str, list[Columns]](list)
    assert card and card.bands
    baseline, on_bands = Baseline.measure(card.bands, scores)
    tables["score_baseline"], tables["score_bands"] = (
        [baseline.table()],
        [bin_table(card.bands, on_bands, band_options(spec))],
    )
    for name, own in ({TRAINING if samples else ALL_ROWS: rows} | dict(samples)).items():
        basis = "which was not fitted on these rows" if name in samples else "on the rows that it was fitted on"
        facts = {"held_out": name in samples, "basis": f"The published {_called(card)}, {basis}"}
        found = _of_means(spec, own) if card.link else _of_classes(card, scores if own is rows else own.scores(spec))
        for table, part in found.items():
            tables[table].append({"sample": name, **part, **(facts if table == "performance" else {})})
    return tables


def _of_classes(card: Scorecard, scores: Counts, slices: Flags | None = None) -> dict[str, Columns]:
    if not len((ranked := performance.ranking(scores, slices, card.direction)).scores):
        return {}
    tables = {"grades": performance.grades(ranked, card)} if card.grades else {}
    tables["cutoffs"] = performance.cut_offs(ranked)
    if ranked.rows:
        tables["performance"] = performance.figures(ranked, card)
    return tables | ({"calibration": performance.calibration(ranked, card)} if ranked.rows and card.bands else {})


def _of_means(spec: Spec, rows: Rows, slices: Flags | None = None) -> dict[str, Columns]:
    card, scale, scored = spec.scorecard, rows.layout.scale, rows.scored(spec)
    assert card and scale
    if not (scored := scored if slices is None else scored.only(slices)).weights.any():
        return {}
    tables = {"performance": prediction.figures(scored, card, scale)}
    return tables | ({"calibration": prediction.calibration(scored, card)} if card.bands else {})


def refit_figures(spec: Spec, rows: Rows, scores: Counts, manual: Sequence[str]) -> list[Columns]:
    """The performance row of a scorecard that was fitted without the held-out rows, and has these manual variables."""
    card, held_out = spec.scorecard, np.array(scores.layout.held_out)
    assert card
    found = _of_means(spec, rows, held_out) if card.link else _of_classes(card, scores, held_out)
    if "performance" not in found:
        return []
    basis = f"Not the published {_called(card)}, but one made in the same way without these rows"
    if manual:
        basis += f". The manual bins of {', '.join(manual)} may have been chosen on them"
    return [{"sample": MANUAL if manual else HELD_OUT, **found["performance"], "held_out": not manual, "basis": basis}]


def _called(card: Scorecard) -> str:
    return "model" if card.link else "scorecard"
