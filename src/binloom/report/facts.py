"""A version's headline figures, data, method and lineage, as pairs of a name and a value."""

from collections.abc import Iterator, Mapping, Sequence
from math import log
from pathlib import PureWindowsPath
from typing import Any

from binloom.binning.scorecard.performance import strictest
from binloom.binning.spec import Spec
from binloom.binning.stability.findings import Finding, Level
from binloom.report.views import Tables, latest
from binloom.settings.sources import DuckDBTable, PostgresQuery, Source
from binloom.store import Manifest
from binloom.store.manifest import Sample, TrainingData

#: A heading, and the column whose rounding it takes, with the value.
Figures = dict[tuple[str, str], float]


def version_figures(manifest: Manifest, tables: Tables) -> Figures:
    data = manifest.data
    figures: Figures = {
        ("Rows", "rows"): data.rows,
        ("Bad", "rows"): data.bads or 0,
        ("Unweighted bad rate" if manifest.settings.weight else "Bad rate", "bad_rate"): (data.bads or 0)
        / data.labelled,
        ("Variables binned", "rows"): (tables["variables"]["status"] != "dropped").sum(),
    }
    if "performance" in tables:
        row = strictest(tables["performance"])
        figures[f"Gini, {row['sample']}", "gini"] = row["gini"]
    return figures


def monitoring_figures(tables: Tables, verdict: Sequence[Finding]) -> Figures:
    last, levels = tables["monitoring_months"].iloc[-1], [finding.level for finding in verdict]
    figures: Figures = {(f"Rows in {last['period']}", "rows"): last["offered"]}
    figures |= {
        (level.capitalize(), "rows"): levels.count(level) for level in (Level.ALERT, Level.ACCEPTED, Level.WATCH)
    }
    if "monitoring_score" in tables:
        figures["Score PSI", "psi"] = latest(tables["monitoring_score"])["psi"].iloc[0]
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
    """What is bad, and the rows that were fitted on, held out, and set apart as samples."""
    made, layout = manifest.data, manifest.data.layout
    held_out = [month for month, held in zip(layout.periods, layout.held_out, strict=True) if month and held]
    months = (
        "A fixed fold of rows"
        if layout.has_folds or not held_out
        else " to ".join(sorted({min(held_out), max(held_out)}))
    )
    conditions = manifest.settings.samples
    return _stated(
        {
            "Target": made.target.column,
            "Bad": "; ".join(made.target.bad),
            "Good": "; ".join(made.target.good),
            "Outcomes until": made.last_labelled,
            "Training rows": _outcomes(made),
            "Held out": f"{months}. They test recuts, rules and refits, and are among the training rows"
            * any(layout.held_out),
            **{f"Sample {name}": f"{_outcomes(s)}. Where {conditions[name]}" for name, s in made.samples.items()},
        }
    )


def method(manifest: Manifest, spec: Spec, tables: Tables) -> dict[str, str]:
    """How the version was made, in words. The settings have the figures."""
    methods = tables["variables"]["method"].value_counts()
    is_riskier = spec.woe_sign == "bad_over_good"
    facts = {
        "Binning": ", ".join(f"{name} ({number:,})" for name, number in methods.items()),
        "WOE": "ln(%bad / %good), so higher is riskier" if is_riskier else "ln(%good / %bad), so higher is safer",
    }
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
        is_fitted = "coefficients" in tables
        facts["Model"] = "A logistic regression of bad on WOE." if is_fitted else "The points were given, not fitted."
        if card.shrinkage:
            facts["Model"] = (
                "Each bin has its own points, fitted together and drawn towards those of the logistic regression on WOE"
                f" that the coefficients describe. Cross-validation chose a shrinkage of {card.shrinkage:g}."
            )
        base = f", and {card.base / 10**card.decimals:.10g}" if card.base else ""
        outcome = "good" if card.direction > 0 else "bad, so a cut-off is the highest score that is approved"
        facts["Score"] = (
            f"The sum of the points{base}. {abs(card.factor) * log(2):.4g} more double the odds of {outcome}."
        )
        facts["PD"] = f"1 / (1 + exp((score − {card.offset:.4f}) / {card.factor:.4f}))"
        facts["Central tendency"] = f"{card.shift:+.4f} is added to the log-odds of bad." * bool(card.shift)
    if "rules" in tables:
        facts["Rules"] = (
            "Mined from each variable's ends, missing values and special codes, and from corners of two variables if"
            " the settings allow, confirmed on the held-out rows, and added to the live rules within the budget."
        )
    return _stated(facts)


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
    variables = {f"variables.{name}": own for name, own in settings.pop("variables").items()}
    return _stated({name: _text(value) for name, value in (settings | variables).items()})


def _stated(facts: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in facts.items() if value}


def _outcomes(rows: TrainingData | Sample) -> str:
    others = rows.rows - rows.labelled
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
