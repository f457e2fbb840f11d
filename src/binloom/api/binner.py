"""`Binner`: the engine as a scikit-learn transformer, with no server and no store."""

import json
import math
import warnings
from itertools import repeat
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from binloom.api import frames
from binloom.binning.binned import Binned, Job, bin_variable, dropped
from binloom.binning.fit.screen import drop_reason
from binloom.binning.options import SHARED, Options, resolve
from binloom.binning.reasons import Reason
from binloom.binning.spec import FORMAT, Spec, stored_json
from binloom.binning.tables import Columns, stack
from binloom.errors import InputError, suggest
from binloom.store import Store
from binloom.store.files import replacing

Output = Literal["woe", "bin", "label"]


class Binner(TransformerMixin, BaseEstimator):
    """Bins each column against a target of 1 (bad) and 0 (good), and replaces values by their bin's WOE.

    The keywords are the keys of a settings file's `binning` section, such as method, max_bins, min_share,
    trend and special. `variables` gives single columns their own: {"age": {"trend": "descending"}}.
    """

    def __init__(self, *, variables: dict[str, dict[str, Any]] | None = None, **options: Any) -> None:
        for key in options.keys() - Options.model_fields.keys():
            raise InputError(f"Binner takes no {key!r}.{suggest(key, Options.model_fields)}")
        self.variables = variables
        for key in Options.model_fields:
            setattr(self, key, options.get(key))

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return sorted(["variables", *Options.model_fields])

    def __repr__(self) -> str:
        given = (f"{key}={value!r}" for key, value in self.get_params().items() if value is not None)
        return f"Binner({', '.join(given)})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the bins. A column that cannot be binned is left out, and `summary` says why."""
        columns = frames.columns(X)
        common, own = self._options()
        for name in own.keys() - columns.keys():
            raise InputError(f"`variables` names {name!r}, which is not a column.{suggest(name, columns)}")
        target = frames.target(y, sample_weight, np.shape(X)[0])
        jobs = [Job(name, resolve(common, own.get(name), name)) for name in columns]
        binned = list(map(_bin_column, jobs, columns.values(), repeat(target), [name in own for name in columns]))
        rows = [_summary_row(job, found) for job, found in zip(jobs, binned, strict=True)]
        bins = [found.tables["bins"] for found in binned if found.tables]
        variables = {b.row["variable"]: b.result.variable for b in binned if not isinstance(b.result, Reason)}
        if not variables:
            reasons = "; ".join(f"{row['variable']}: {row['reason']}" for row in rows)
            raise InputError(f"No column can be binned. {reasons}")
        ordered = tuple(variables[name] for name in sorted(variables))
        return self._hold(
            Spec(woe_sign=common.woe_sign or SHARED["woe_sign"], variables=ordered), list(columns), bins, rows
        )

    def transform(self, X: Any, output: Output = "woe") -> pd.DataFrame:
        """Each binned variable's WOE, bin id or label, as the column <variable>_<output>."""
        if output not in ("woe", "bin", "label"):
            raise InputError(f"output must be woe, bin or label, not {output!r}.")
        names = self._binned()
        columns = frames.columns(X, list(self.feature_names_in_))
        scored, unseen = {}, []
        for name in names:
            if name not in columns:
                raise InputError(f"X has no column {name!r}.{suggest(name, columns.keys() - set(names))}")
            variable = self.spec_.variable(name)
            ids = frames.bin_ids(variable, columns[name])
            values = [place if output == "bin" else getattr(b, output) for place, b in enumerate(variable.bins)]
            scored[f"{name}_{output}"] = np.array(values, object if output == "label" else None).take(ids)
            if count := sum(np.count_nonzero(ids == i) for i, b in enumerate(variable.bins) if not b.seen):
                unseen.append(f"{name} ({count:,})")
        if unseen:
            warnings.warn(f"Rows with values that training never saw get WOE 0: {', '.join(unseen)}", stacklevel=3)
        return pd.DataFrame(scored, index=columns[names[0]].index, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns; `input_features` renames the columns that `fit` was given."""
        names = self._binned()
        given = self.feature_names_in_ if input_features is None else input_features
        renamed = dict(zip(self.feature_names_in_, given, strict=True))
        return np.array([f"{renamed[name]}_woe" for name in names], object)

    @property
    def spec_hash(self) -> str:
        check_is_fitted(self)
        return self.spec_.hash

    def table(self, variable: str | None = None) -> pd.DataFrame:
        """Every bin with its metrics, or those of one variable."""
        check_is_fitted(self)
        table = stack(self._bins)
        if variable is None:
            return table
        return table[table["variable"] == self.spec_.variable(variable).name].reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        """A row per column, highest IV first: its noise floor and signs of leakage, or why it was dropped."""
        check_is_fitted(self)
        return stack(self._summary).sort_values("iv", ascending=False, kind="stable", ignore_index=True)

    def plot(self, variable: str) -> Any:
        """An Altair chart of one variable's bins."""
        from binloom.report.charts import bin_chart

        return bin_chart(self.table(variable))

    def save(self, path: str | Path) -> None:
        """Write the settings, the spec and the tables as JSON, which `load` reads."""
        check_is_fitted(self)
        common, own = self._options()
        content = {
            "format": FORMAT,
            "settings": _parameters(common, own),
            "columns": list(self.feature_names_in_),
            "spec": json.loads(self.spec_.to_json()),
            "tables": {"bins": _encoded(self.table()), "variables": _encoded(self.summary())},
        }
        text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
        with replacing(Path(path)) as partial:
            partial.write_text(text + "\n", encoding="utf-8")

    def _options(self) -> tuple[Options, dict[str, Options]]:
        common = Options.parse({key: getattr(self, key) for key in Options.model_fields}, "Binner")
        return common, {str(name): Options.parse(keys, name) for name, keys in (self.variables or {}).items()}

    def _hold(self, spec: Spec, columns: list[str], bins: list[Columns], rows: list[Columns]) -> Self:
        self.spec_, self._bins, self._summary = spec, bins, rows
        self.feature_names_in_, self.n_features_in_ = np.array(columns, object), len(columns)
        return self

    def _binned(self) -> list[str]:
        check_is_fitted(self)
        return [name for name in self.feature_names_in_ if name in self.spec_.by_name]


def load(path: str | Path, version: str | int = "champion") -> Binner:
    """A fitted Binner, from a file that `Binner.save` wrote or from a version in a store."""
    if not Path(path).is_file():
        stored = Store(path).version(version)
        settings, spec = stored.manifest.settings, stored.spec
        tables = ([stored.table(name).to_dict("list")] for name in ("bins", "variables"))
        return Binner(**_parameters(settings.binning, settings.variables))._hold(spec, [*spec.by_name], *tables)
    content: dict[str, Any] = stored_json(Path(path), "Give a file that Binner.save wrote, or a store's folder.")
    if not {"settings", "columns", "spec", "tables"} <= content.keys():
        raise InputError(f"{path} was not written by Binner.save. Give such a file, or a store's folder.")
    tables = ([_decoded(content["tables"][name])] for name in ("bins", "variables"))
    return Binner(**content["settings"])._hold(Spec.parse(content["spec"], str(path)), content["columns"], *tables)


def _bin_column(job: Job, column: pd.Series, target: frames.Outcomes, named: bool) -> Binned:
    """The engine's step for one variable, a column at a time so that no converted copy of X is held."""
    profile, values, levels = frames.read_column(job.name, column, job.options)
    if reason := drop_reason(profile, named, lambda _: values):
        return dropped(job.name, reason)
    binned = bin_variable(job, target.counts(job.name, values, levels))
    if isinstance(binned.result, Reason):
        warnings.warn(f"{job.name} is left out: {binned.result}", stacklevel=3)
    return binned


def _summary_row(job: Job, binned: Binned) -> Columns:
    """The engine's row, with blanks of each column's own type where a dropped variable has no figure."""
    blank: dict[str, Any] = dict.fromkeys(["variable", "status", "reason", "cause", "type"], "")
    blank |= {"method": job.options.method}
    blank |= dict.fromkeys(["iv", "ks", "gini", "missing_share", "top_share", "noise_floor"], math.nan)
    blank |= {"trend": "", "bins": 0, "noise": False, "leakage": "", "leaks": False}
    return {key: binned.row.get(key, blank[key]) for key in blank} | {"description": job.options.description or ""}


def _parameters(common: Options, own: Any) -> dict[str, Any]:
    """Binner's keywords for these settings, less the keys that only the flow's checks use."""

    def keys(options: Options) -> dict[str, Any]:
        return options.model_dump(mode="json", include=set(Options.model_fields), exclude_none=True)

    return keys(common) | {"variables": {name: keys(options) for name, options in own.items()} or None}


def _encoded(table: pd.DataFrame) -> dict[str, Any]:
    """A table as strict JSON, which has no NaN or infinity: a column of floats is one line of text."""
    return {
        name: " ".join(map(repr, column.tolist())) if column.dtype.kind == "f" else column.fillna("").tolist()
        for name, column in table.items()
    }


def _decoded(table: dict[str, Any]) -> Columns:
    return {name: [*map(float, cells.split())] if isinstance(cells, str) else cells for name, cells in table.items()}
