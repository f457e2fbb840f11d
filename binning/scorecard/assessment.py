"""The tables that say how good a published scorecard is, on its own scale, in each sample."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import Counts
from binloom.binning.fit.metrics import bin_table
from binloom.binning.options import Options, resolve
from binloom.binning.rows import Rows
from binloom.binning.scorecard import performance
from binloom.binning.spec import Scorecard, Spec
from binloom.binning.tables import Columns

#: What tables call the rows that were fitted on: where they are all the rows, and where there are samples too.
ALL_ROWS, TRAINING = "all rows", "training"
HELD_OUT, MANUAL = "held out", "refit with manual bins"


def band_options(spec: Spec) -> Options:
    """The options that bin the score itself into bands."""
    return resolve(Options(method="equal_frequency", woe_sign=spec.woe_sign), None, "score")


def assess(spec: Spec, scores: Counts, samples: Mapping[str, Rows]) -> dict[str, list[Columns]]:
    """`scores` are those of the rows that it was fitted on."""
    card, tables = spec.scorecard, defaultdict[str, list[Columns]](list)
    assert card and card.bands
    baseline, on_bands = Baseline.measure(card.bands, scores)
    tables["score_baseline"], tables["score_bands"] = (
        [baseline.table()],
        [bin_table(card.bands, on_bands, band_options(spec))],
    )
    scored = {TRAINING if samples else ALL_ROWS: scores} | {name: rows.scores(spec) for name, rows in samples.items()}
    for name, counts in scored.items():
        if not len((ranked := performance.ranking(counts, direction=card.direction)).scores):
            continue
        if card.grades:
            tables["grades"].append({"sample": name, **performance.grades(ranked, card)})
        tables["cutoffs"].append({"sample": name, **performance.cut_offs(ranked)})
        if ranked.rows:
            basis = "The published scorecard, " + (
                "which was not fitted on these rows" if name in samples else "on the rows that it was fitted on"
            )
            facts = {"held_out": name in samples, "basis": basis}
            tables["performance"].append({"sample": name, **performance.figures(ranked, card), **facts})
            tables["calibration"].append({"sample": name, **performance.calibration(ranked, card)})
    return tables


def refit_figures(card: Scorecard, scores: Counts, manual: Sequence[str]) -> list[Columns]:
    """The performance row of a scorecard that was fitted without the held-out rows, and has these manual variables."""
    ranked = performance.ranking(scores, np.array(scores.layout.held_out))
    if not ranked.rows:
        return []
    basis = "Not the published scorecard, but one made in the same way without these rows"
    if manual:
        basis += f". The manual bins of {', '.join(manual)} may have been chosen on them"
    facts = {"held_out": not manual, "basis": basis}
    return [{"sample": MANUAL if manual else HELD_OUT, **performance.figures(ranked, card), **facts}]
