"""The scorecard task: select variables and fit points, once on all rows and once without the held-out ones."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import BAD, GOOD, OUTCOMES, Counts, Flags
from binloom.binning.fit.metrics import bin_table
from binloom.binning.fit.variable import fit
from binloom.binning.options import Options, resolve
from binloom.binning.scorecard import performance
from binloom.binning.scorecard.points import coefficient_table, points_tables, scale
from binloom.binning.scorecard.regression import Sample, regress
from binloom.binning.scorecard.selection import Evidence, screen, thin
from binloom.binning.spec import Scorecard, Spec, Variable
from binloom.binning.stability.baseline import Baseline
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError, InputError, suggest
from binloom.readers.opening import database
from binloom.settings import Settings
from binloom.sql import compile, render
from binloom.sql.database import Database
from binloom.sql.snapshot import Snapshot
from binloom.store import Version
from binloom.store.manifest import TrainingData
from binloom.tasks.base import log, step
from binloom.tasks.fit import Binned


@dataclass(frozen=True)
class Fitted:
    spec: Spec
    card: Scorecard
    scores: Counts
    #: Why each variable that was left out was left out.
    faults: dict[str, str]
    tables: dict[str, list[Columns]]


def band_options(spec: Spec) -> Options:
    return resolve(Options(method="equal_frequency", woe_sign=spec.woe_sign), None, "score")


@step
def fit_scorecard(
    binned: Mapping[str, Binned],
    data: TrainingData,
    snapshot: Snapshot,
    settings: Settings,
    parent: Version | None,
    scratch: Path,
) -> tuple[Scorecard, dict[str, pd.DataFrame]]:
    log.info("Fitting the scorecard")
    assert settings.scorecard
    evidence = {name: found.evidence for name, found in binned.items() if found.evidence}
    forced = {
        "include": _spelled(settings.scorecard.include, evidence, "include"),
        "exclude": _spelled(settings.scorecard.exclude, [*settings.exclude, *binned], "exclude"),
    }
    settings = settings.model_copy(update={"scorecard": settings.scorecard.model_copy(update=forced)})
    incumbent = parent.spec.scorecard if parent else None
    held_out = np.array(data.layout.held_out)
    with database(settings, scratch) as db:
        fitter = _Fitter(db, snapshot, data, settings)
        final = fitter.fit(evidence, np.ones_like(held_out), [t.variable for t in incumbent.terms] if incumbent else [])
        if final is None:
            raise GateError("No variable qualifies for a scorecard, so nothing was published. Rebin without one.")
        # The champion's choice of variables may have seen the held-out rows, so the trial does not start from it.
        trial = fitter.fit({name: found.trial for name, found in binned.items() if found.trial}, ~held_out, [])
        tables: dict[str, list[Columns]] = final.tables | {
            "performance": [],
            "calibration": [],
            "cutoffs": [],
        }
        for sample, fitted, slices in (("all rows", final, None), ("held out", trial, held_out)):
            if fitted and (ranked := performance.ranking(fitted.scores, slices)).rows:
                tables["performance"].append({"sample": sample} | ranked.figures)
                tables["calibration"].append({"sample": sample} | dict(performance.calibration(ranked, fitted.card)))
                tables["cutoffs"].append({"sample": sample} | dict(performance.cut_offs(ranked)))
        if trial and parent and incumbent:
            tables |= fitter.compare(trial, parent)
    faults = {name: found.row["reason"] for name, found in binned.items() if not found.evidence} | final.faults
    tables["selection"] = [
        {
            "variable": name,
            "selected": name not in faults,
            "reason": faults.get(name) or _merit(name, settings, incumbent),
        }
        for name in sorted(binned, key=lambda name: (name in faults, name not in evidence, name))
    ]
    return final.card, {name: stack(parts) for name, parts in tables.items()}


def _spelled(names: Collection[str], known: Collection[str], key: str) -> tuple[str, ...]:
    spelling = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spelling:
            raise InputError(f"scorecard.{key}: no binned variable is named {name!r}.{suggest(name, known)}")
    return tuple(spelling[name.casefold()] for name in names)


def _merit(name: str, settings: Settings, incumbent: Scorecard | None) -> str:
    if settings.scorecard and name in settings.scorecard.include:
        return "included in the settings"
    kept = incumbent and any(term.variable == name for term in incumbent.terms)
    return "in the champion, and passes every test" if kept else "passes every test"


@dataclass(frozen=True)
class _Fitter:
    db: Database
    snapshot: Snapshot
    data: TrainingData
    settings: Settings

    def fit(self, evidence: Mapping[str, Evidence], slices: Flags, incumbents: Collection[str]) -> Fitted | None:
        """A scorecard from the flagged slices alone, or None where no variable qualifies."""
        policy, woe_sign = self.settings.scorecard, self.settings.binning.woe_sign or "good_over_bad"
        assert policy
        eligible, faults = screen(evidence, policy, incumbents)
        if not eligible:
            return None
        variables = {name: evidence[name].variable for name in eligible}
        sample = self._sample(variables, slices, math.ceil((self.data.goods + self.data.bads) / policy.max_rows))
        covariance = sample.covariance(eligible)
        names, redundant = thin(eligible, covariance, policy)
        taken = [eligible.index(name) for name in names]
        sign = -1 if woe_sign == "good_over_bad" else 1
        model = regress(sample, names, covariance[np.ix_(taken, taken)], sign, policy.include)
        faults |= redundant | dict.fromkeys({*names} - {*model.names}, "its coefficient has the wrong sign")
        card = scale(model, variables, policy)
        spec = Spec(woe_sign=woe_sign, variables=tuple(variables.values()), scorecard=card)
        scores = self.snapshot.count(self.db, "score", compile.score(spec))
        bands = fit(scores.only(slices), band_options(spec))
        tables = {
            "scorecard": points_tables(spec, model),
            "coefficients": [coefficient_table(model, dict(zip(eligible, covariance.diagonal() ** 0.5, strict=True)))],
            "score_baseline": [Baseline.measure(bands.variable, scores)[0].table()],
            "score_bands": [bin_table(bands.variable, bands.counts, band_options(spec))],
        }
        return Fitted(spec, card.model_copy(update={"bands": bands.variable}), scores, faults, tables)

    def compare(self, trial: Fitted, parent: Version) -> dict[str, list[Columns]]:
        """The trial against the champion, on held-out rows. Months that the champion never saw are preferred."""
        assert self.settings.scorecard
        kinds = {column.name: column.kind == "number" for column in self.data.variables}
        needed = compile.needed(parent.spec, ["points"])
        if gone := [v.name for v in needed if kinds.get(v.name) != (v.type == "numeric")]:
            log.warning(f"The champion's scorecard cannot be compared without {', '.join(gone)}.")
            return {}
        layout, seen_until = self.data.layout, parent.manifest.data.last_labelled
        unseen = np.array([bool(month and seen_until and month > seen_until) for month in layout.periods])
        fair = bool(performance.ranking(trial.scores, unseen & layout.held_out).rows)
        slices = np.array(layout.held_out) & (unseen | (not fair))
        scores = {"champion": compile.score(parent.spec), "challenger": compile.score(trial.spec)}
        counts = {
            "champion": self.snapshot.count(self.db, "score", scores["champion"]),
            "challenger": trial.scores,
        }
        rankings = {model: performance.ranking(found, slices) for model, found in counts.items()}
        if not rankings["champion"].rows:
            return {}
        cut_offs = {m: float(r.scores[r.cut_off(self.settings.scorecard.approval)]) for m, r in rankings.items()}
        old, new = (compile.flag(f"{scores[model]} >= {compile.double(cut_offs[model])}") for model in scores)
        groups = self.snapshot.count(self.db, "swap", f"2 * {old} + {new}")
        return {
            "comparison": [
                {
                    "model": model,
                    **ranked.figures,
                    "cut_off": cut_offs[model],
                    "saw_rows": model == "champion" and not fair,
                }
                for model, ranked in rankings.items()
            ],
            "swap": [performance.swap_set(groups.tally(groups.values.astype(np.intp), 4).total(slices))],
        }

    def _sample(self, variables: Mapping[str, Variable], slices: Flags, stride: int) -> Sample:
        cells = [int(i) * OUTCOMES + outcome for i in np.flatnonzero(slices) for outcome in (GOOD, BAD)]
        bin_ids = [compile.case(variable, range(len(variable.bins))) for variable in variables.values()]
        source = {"relation": self.snapshot.relation, "weighted": self.snapshot.weighted, "cells": cells}
        query = render("sample", bin_ids=bin_ids, stride=stride, OUTCOMES=OUTCOMES, BAD=BAD, **source)
        bad, units, *bins = (column.to_numpy() for column in self.db.sql(query).to_arrow_table().columns)
        weights = units * self.data.layout.weighting.effective
        return Sample(variables, dict(zip(variables, bins, strict=True)), bad, weights)
