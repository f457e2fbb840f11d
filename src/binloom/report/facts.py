"""A version's headline figures, data, method and lineage, as pairs of a name and a value."""

from collections.abc import Iterator, Mapping, Sequence
from math import log
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from binloom.binning.scorecard.performance import strictest
from binloom.binning.spec import Scorecard, Spec
from binloom.binning.stability.findings import Finding, Level
from binloom.binning.tables import describe
from binloom.report.views import Tables, latest
from binloom.report.wording import model_kind
from binloom.settings.sources import DuckDBTable, PostgresQuery, Source
from binloom.store import Manifest
from binloom.store.manifest import Sample, TrainingData

#: A heading, and the column whose rounding it takes, with the value.
Figures = dict[tuple[str, str], float]
#: The settings that have a default, but play no part with this kind of target, by section.
_IDLE = {
    "binary": {"target": "type", "monitoring": "mean_gap"},
    "continuous": {
        "binning": "zero_count woe_sign min_goods min_bads criterion",
        "monitoring": "bad_rate_factor",
        "scorecard": "fit interactions min_iv base_score base_odds pdo decimals approval",
    },
}


def version_figures(manifest: Manifest, tables: Tables) -> Figures:
    data = manifest.data
    figures: Figures = {("Rows", "rows"): data.rows}
    if data.layout.scale:
        figures["Mean", "mean"], figures["Zeros", "zero_share"] = overall(tables, "mean"), overall(tables, "zero_share")
    else:
        figures["Bad", "rows"] = bads = data.bads or 0
        figures["Unweighted bad rate" if manifest.settings.weight else "Bad rate", "bad_rate"] = bads / data.labelled
    figures["Variables binned", "rows"] = (tables["variables"]["status"] != "dropped").sum()
    if "performance" in tables:
        row = strictest(tables["performance"])
        for column in ("r2", "rank_correlation") if data.layout.scale else ("gini",):
            figures[f"{describe(column).heading}, {row['sample']}", column] = row[column]
    return {key: value for key, value in figures.items() if pd.notna(value)}


def overall(tables: Tables, column: str) -> float:
    """The average of a column of the bins table over all rows with an outcome, which any variable's bins hold."""
    bins = tables["bins"]
    own = bins[bins["variable"] == bins["variable"].iloc[0]]
    return float((own[column] * own["obs_share"]).sum())


def outliers(manifest: Manifest) -> str:
    """A few sentences on a continuous target's outliers, without the last full stop. Empty if it has none."""
    scale = manifest.data.layout.scale
    return scale.outlier_note(manifest.data.target.column) if scale else ""


def sample_outliers(manifest: Manifest) -> Iterator[str]:
    """A sentence on each sample that has outliers of its own, without the full stop."""
    for name, sample in manifest.data.samples.items():
        if sample.layout.scale and (rows := sample.layout.scale.outliers):
            lying = f"{rows:,} rows lie" if rows > 1 else "1 row lies"
            yield f"In the sample {name}, {lying} so far out as to swamp the rest"


def monitoring_figures(spec: Spec, tables: Tables, verdict: Sequence[Finding]) -> Figures:
    last, levels = tables["monitoring_months"].iloc[-1], [finding.level for finding in verdict]
    figures: Figures = {(f"Rows in {last['period']}", "rows"): last["offered"]}
    figures |= {
        (level.capitalize(), "rows"): levels.count(level) for level in (Level.ALERT, Level.ACCEPTED, Level.WATCH)
    }
    if "monitoring_score" in tables:
        name = "Prediction PSI" if spec.is_continuous else "Score PSI"
        figures[name, "psi"] = latest(tables["monitoring_score"])["psi"].iloc[0]
    return figures


def title(manifest: Manifest) -> str:
    return f"Version {manifest.version}" if manifest.version else "Draft"


def data(manifest: Manifest) -> dict[str, str]:
    """Where the rows came from, and which rows and columns were kept out."""
    made, settings = manifest.data, manifest.settings
    young = f"Loans under {settings.maturity} months old have no outcome yet" if settings.maturity else ""
    return _stated(
        {
            "Source": _source(settings.data),
            "Window": " to ".join(made.window or ()),
            "As of": str(settings.as_of or ""),
            "Rows kept": f"Only where {settings.where}" if settings.where else "All in the window: there is no filter",
            "Maturity": young,
            **{f"{role.capitalize()} column": name for role, name in settings.roles.items() if role != "target"},
            "Candidate columns": f"{len(made.columns):,}",
            "Columns excluded": ", ".join(settings.exclude) or "None",
            **{f"Reading {column.name}": column.note for column in made.columns},
        }
    )


def target(manifest: Manifest) -> dict[str, str]:
    """What the target is, and the rows that were fitted on, held out, and set apart as samples."""
    made, layout = manifest.data, manifest.data.layout
    held_out = [month for month, held in zip(layout.periods, layout.held_out, strict=True) if month and held]
    months = (
        "A fixed fold of rows"
        if layout.has_folds or not held_out
        else " to ".join(sorted({min(held_out), max(held_out)}))
    )
    conditions, scale = manifest.settings.samples, layout.scale
    tested = "recuts and refits" if scale else "recuts, rules and refits"
    return _stated(
        {
            "Target": made.target.column,
            "Kind": f"Continuous: {'a fraction' if scale.is_fraction else 'an amount'}" if scale else "",
            "Outliers": outliers(manifest),
            "Bad": "; ".join(made.target.bad),
            "Good": "; ".join(made.target.good),
            "Outcomes until": made.last_labelled,
            "Training rows": _outcomes(made),
            "Held out": f"{months}. They test {tested}, and are among the training rows" * any(layout.held_out),
            **{f"Sample {name}": f"{_outcomes(s)}. Where {conditions[name]}" for name, s in made.samples.items()},
        }
    )


def method(manifest: Manifest, spec: Spec, tables: Tables) -> dict[str, str]:
    """How the version was made, in words. The settings have the figures."""
    methods = tables["variables"]["method"].value_counts()
    facts = {"Binning": ", ".join(f"{name} ({number:,})" for name, number in methods.items())}
    if spec.is_continuous:
        facts["Transform"] = f"Each bin's mean of the target. A value that training never saw gets {spec.neutral}."
    elif spec.woe_sign == "bad_over_good":
        facts["WOE"] = "ln(%bad / %good), so higher is riskier"
    else:
        facts["WOE"] = "ln(%good / %bad), so higher is safer"
    facts |= {f"Derived {derived.name}": str(derived) for derived in spec.derived}
    if given := manifest.card:
        facts["Binning"] = f"The bins are those of {given.name}, whose SHA-256 is {given.sha256}."
        facts["On import"] = " ".join(given.notes)
    if "selection" in tables:
        facts["Selection"] = (
            "Each variable is first judged alone, and those that fail are left out with the reason. The rest are added,"
            " dropped and swapped by likelihood, within the settings' limits on sign, p-value, correlation and VIF."
        )
    if card := spec.scorecard:
        facts |= _model(card) if card.link else _scorecard(card, is_fitted="coefficients" in tables)
    if "rules" in tables:
        facts["Rules"] = (
            "Mined from each variable's ends, missing values and special codes, and from corners of two variables if"
            " the settings allow, confirmed on the held-out rows, and added to the live rules within the budget."
        )
    return _stated(facts)


def _scorecard(card: Scorecard, is_fitted: bool) -> dict[str, str]:
    model = "A logistic regression of bad on WOE." if is_fitted else "The points were given, not fitted."
    if card.shrinkage:
        model = (
            "Each bin has its own points, fitted together and drawn towards those of the logistic regression on WOE"
            f" that the coefficients describe. Cross-validation chose a shrinkage of {card.shrinkage:g}."
        )
    base = f", and {card.base / 10**card.decimals:.10g}" if card.base else ""
    outcome = "good" if card.direction > 0 else "bad, so a cut-off is the highest score that is approved"
    return {
        "Model": model,
        "Score": f"The sum of the points{base}. {abs(card.factor) * log(2):.4g} more double the odds of {outcome}.",
        "PD": f"1 / (1 + exp((score − {card.offset:.4f}) / {card.factor:.4f}))",
        "Central tendency": f"{card.shift:+.4f} is added to the log-odds of bad." * bool(card.shift),
    }


def _model(card: Scorecard) -> dict[str, str]:
    total = f"{card.base / 10**card.decimals:,.{card.decimals}f} + the sum of the effects"
    total += ", or 0 if that is less" * card.floored
    why = "the target is a fraction" if card.link == "logit" else "the target is not a fraction"
    values = "the log-odds of the bins' means" if card.link == "logit" else "the bins' means"
    return {
        "Model": f"{model_kind(card).capitalize()} on {values}, since {why}.",
        "Prediction": f"1 / (1 + exp(−t)), where t is {total}" if card.link == "logit" else total,
    }


def lineage(manifest: Manifest) -> dict[str, str]:
    return _stated(
        {
            "Version": str(manifest.version or "A draft, which is not in the store"),
            "Created": manifest.created,
            "Compared with": f"Version {manifest.parent}" if manifest.parent else "No earlier version",
            "Spec hash": manifest.spec_hash,
            "Data fingerprint": manifest.data.fingerprint,
            "Snapshot": manifest.data.snapshot,
            "Prefect run": manifest.prefect_run_id,
            "Libraries": ", ".join(f"{name} {number}" for name, number in manifest.libraries.items()),
        }
    )


def recipe(manifest: Manifest) -> dict[str, str]:
    """The settings that shaped the version, defaults too, without the folders and hosts that it ran on."""
    settings = manifest.settings.recipe() | {"binning": manifest.resolved[""]}
    settings["checks"]["suite"] = _file_name(settings["checks"]["suite"] or "")
    for section, idle in _IDLE[manifest.data.layout.target_type].items():
        settings[section] = {key: value for key, value in (settings[section] or {}).items() if key not in idle.split()}
    variables = {f"variables.{name}": own for name, own in settings.pop("variables").items()}
    return _stated({name: _text(value) for name, value in (settings | variables).items()})


def _stated(facts: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in facts.items() if value}


def _outcomes(rows: TrainingData | Sample) -> str:
    others = rows.rows - rows.labelled
    if rows.layout.scale:
        return f"{rows.rows:,}: {rows.zeros:,} at zero, {rows.non_zeros:,} not at zero and {others:,} with no outcome"
    return f"{rows.rows:,}: {rows.goods:,} good, {rows.bads:,} bad and {others:,} with no outcome"


def _source(source: Source | None) -> str:
    if isinstance(source, PostgresQuery):
        return "PostgreSQL query"
    if isinstance(source, DuckDBTable):
        return _file_name(source.duckdb)
    return _file_name(source) if source else "DataFrame"


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(_pairs(value))
    if isinstance(value, list):
        return f"[{', '.join(_text(item) or 'none' for item in value)}]" if value else ""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(section: Mapping[str, Any]) -> Iterator[str]:
    return (f"{name}: {text}" for name, value in section.items() if (text := _text(value)))
