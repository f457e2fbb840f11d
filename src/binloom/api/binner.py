"""`Binner`: the engine as a scikit-learn transformer, with no server and no store."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import replace
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from binloom.api import frames
from binloom.binning.binned import Binned, Job, bin_variable, dropped
from binloom.binning.fit.counts import locate
from binloom.binning.fit.screen import drop_reason
from binloom.binning.options import SHARED, Options, resolve
from binloom.binning.reasons import Reason
from binloom.binning.spec import FORMAT, Spec, stored_json
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import FAR_ADVICE, tidy
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import InputError, suggest
from binloom.settings.sources import ReadOptions
from binloom.store import Store, migration
from binloom.store.files import replacing

Output = Literal["woe", "bin", "label"]


class Binner(TransformerMixin, BaseEstimator):
    """Bins each column against a target of 1 (bad) and 0 (good), and replaces values by their bin's WOE.

    The keywords are the keys of a settings file's `binning` section, such as method, max_bins, min_share,
    trend and special. `variables` gives single columns their own: {"age": {"trend": "descending"}}. `read`
    is the section of that name: {"missing": [-999], "decimal": ","}.
    """

    def __init__(
        self, *, variables: dict[str, dict[str, Any]] | None = None, read: dict[str, Any] | None = None, **options: Any
    ) -> None:
        for key in options.keys() - Options.model_fields.keys():
            raise InputError(f"Binner takes no {key!r}.{suggest(key, Options.model_fields)}")
        self.variables, self.read = variables, read
        for key in Options.model_fields:
            setattr(self, key, options.get(key))

    # scikit-learn, and an editor's help, take the parameters from the signature.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)]
        + [Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in ("variables", "read", *Options.model_fields)]
    )

    def __repr__(self) -> str:
        given = (f"{key}={value!r}" for key, value in self.get_params().items() if value is not None)
        return f"Binner({', '.join(given)})"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.classifier_tags = ClassifierTags(multi_class=False)  # the target has two classes
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the bins. A column that cannot be binned is left out, and `summary` says why."""
        given = frames.named_columns(frames.as_frame(X))
        columns = dict(zip(_variable_names(given), given.values(), strict=True))
        common, own = self._options()
        for name in own.keys() - columns.keys():
            raise InputError(f"`variables` names {name!r}, which is not a column.{suggest(name, columns)}")
        target = frames.target(y, sample_weight, next(iter(columns.values())))
        jobs = {name: Job(name, resolve(common, own.get(name), name)) for name in columns}
        read = frames.read(columns, {name: job.options.expected() for name, job in jobs.items()}, self._read())
        variables, bins, rows, inputs = {}, [], [], []
        for position, (name, column) in enumerate(read):
            inputs.append(column.profile.describe(column.meaning.input, position))
            found = _bin_column(jobs[name], column, target, named=name in own)
            rows.append(found.row)
            if not isinstance(found.result, Reason):
                variables[name] = found.result.variable
                bins.append(found.tables["bins"])
        if not variables:
            reasons = "; ".join(f"{row['variable']}: {row['reason']}" for row in rows)
            raise InputError(f"No column can be binned. {reasons}")
        ordered = tuple(variables[name] for name in sorted(variables))
        spec = Spec(woe_sign=common.woe_sign or SHARED["woe_sign"], variables=ordered).with_inputs(inputs)
        for described in spec.inputs:
            if len({*described.spellings.values()} - {"True", "False"}):
                joined = ", ".join(f"{cell!r} as {level!r}" for cell, level in [*described.spellings.items()][:5])
                warnings.warn(f"{described.name}: spellings of one level are joined ({joined})", stacklevel=2)
        return self._hold(spec, list(given), bins, rows)

    def transform(self, X: Any, output: Output = "woe") -> Any:
        """Each binned variable's WOE, bin id or label, as the column <variable>_<output> of a frame of X's kind."""
        if output not in ("woe", "bin", "label"):
            raise InputError(f"output must be woe, bin or label, not {output!r}.")
        names, offered = self._binned(), self.spec_.offered
        used = [name for name in offered if name in self.spec_.by_name]
        frame = frames.as_frame(X, {len(used): used, len(offered): offered})
        columns = frames.find(frames.named_columns(frame), names)
        scored, unseen, far = {}, [], []
        for name, column in frames.read(columns, {n: Expected.by_spec(self.spec_, n) for n in names}, self._read()):
            variable = self.spec_.variable(name)
            ids = locate(variable, column.values, column.levels)
            values = [place if output == "bin" else getattr(b, output) for place, b in enumerate(variable.bins)]
            scored[f"{name}_{output}"] = np.array(values, object if output == "label" else None).take(ids)
            if count := sum(np.count_nonzero(ids == i) for i, b in enumerate(variable.bins) if not b.seen):
                unseen.append(f"{name} ({count:,})")
            if bounds := self.spec_.input_by_name[name].bounds:
                outside = column.values[(column.values < bounds[0]) | (column.values > bounds[1])]
                if count := np.count_nonzero(~np.isin(outside, column.meaning.codes)):
                    far.append(f"{name} ({count:,})")
        if far:
            warnings.warn(
                f"Rows with numbers far outside those of training: {', '.join(far)}. {FAR_ADVICE}", stacklevel=3
            )
        if unseen:
            warnings.warn(f"Rows with values that training never saw get WOE 0: {', '.join(unseen)}", stacklevel=3)
        return frames.like(columns[names[0]], scored)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns; `input_features` renames the columns that `fit` was given."""
        names, offered = self._binned(), self.spec_.offered
        given = offered if input_features is None or [*input_features] == [*self.feature_names_in_] else input_features
        renamed = dict(zip(offered, given, strict=True))
        return np.array([f"{renamed[name]}_woe" for name in names], object)

    @property
    def spec_hash(self) -> str:
        check_is_fitted(self)
        return self.spec_.hash

    def table(self, variable: str | None = None) -> pd.DataFrame:
        """Every bin with its metrics, or those of one variable."""
        check_is_fitted(self)
        table = conform("bins", stack(self._bins))
        if variable is None:
            return table
        return table[table["variable"] == self.spec_.variable(variable).name].reset_index(drop=True)

    def summary(self) -> pd.DataFrame:
        """A row per column, highest IV first: its noise floor and signs of leakage, or why it was dropped."""
        check_is_fitted(self)
        table = conform("variables", pd.DataFrame(self._summary))
        blanks = dict.fromkeys(table.select_dtypes("str"), "") | {"bins": 0, "noise": False}
        filled = table.fillna(blanks).astype({"bins": int, "noise": bool})
        return filled.sort_values("iv", ascending=False, kind="stable", ignore_index=True)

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
            "settings": _parameters(common, own, self._read()),
            "columns": list(self.feature_names_in_),
            "spec": json.loads(self.spec_.to_json()),
            "tables": {"bins": _encoded(self.table()), "variables": _encoded(self.summary())},
        }
        text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
        with replacing(Path(path)) as partial:
            partial.write_text(text + "\n", encoding="utf-8")

    def _options(self) -> tuple[Options, dict[str, Options]]:
        common = Options.parse({key: getattr(self, key) for key in Options.model_fields}, "Binner")
        return common, {tidy(str(name)): Options.parse(keys, name) for name, keys in (self.variables or {}).items()}

    def _hold(self, spec: Spec, columns: list[str], bins: list[Columns], rows: list[Columns]) -> Self:
        self.spec_, self._bins, self._summary = spec, bins, rows
        self.feature_names_in_, self.n_features_in_ = np.array(columns, object), len(columns)
        return self

    def _read(self) -> ReadOptions:
        return ReadOptions.parse(self.read or {}, "read")

    def _binned(self) -> list[str]:
        """In the order of the output: that of X for a fit, and that of `score` for a version from a store."""
        check_is_fitted(self)
        return list(dict.fromkeys(str(name) for part in self._bins for name in np.ravel(part["variable"])))


def load(path: str | Path, version: str | int = "champion") -> Binner:
    """A fitted Binner, from a file that `Binner.save` wrote or from a version in a store."""
    if not Path(path).is_file():
        stored = Store(path).version(version)
        settings, spec = stored.manifest.settings, stored.spec
        tables = {name: stored.table(name) for name in ("bins", "variables")}
        parameters = _parameters(settings.binning, settings.variables, ReadOptions(missing=settings.read.missing))
        columns = spec.offered
    else:
        content = stored_json(Path(path), "Give a file that Binner.save wrote, or a store's folder.")
        if not {"settings", "columns", "spec", "tables"} <= content.keys():
            raise InputError(f"{path} was not written by Binner.save. Give such a file, or a store's folder.")
        spec = Spec.parse(migration.saved_binner(content)["spec"], str(path))
        parameters, columns = content["settings"], content["columns"]
        tables = {name: migration.table(name, _decoded(table)) for name, table in content["tables"].items()}
    return Binner(**parameters)._hold(spec, columns, [dict(tables["bins"])], tables["variables"].to_dict("records"))


def _variable_names(headers: Iterable[str]) -> list[str]:
    """As the flows name them, unless two would then have one name."""
    given = list(headers)
    names = [tidy(header) or f"column{place}" for place, header in enumerate(given, 1)]
    return names if len({*names}) == len(names) else given


def _bin_column(job: Job, column: frames.Values, target: frames.Outcomes, named: bool) -> Binned:
    if reason := drop_reason(column.profile, named, lambda _: column.values):
        return dropped(job.name, reason)
    job = replace(job, options=job.options.in_order(column.meaning.order))
    binned = bin_variable(job, target.counts(job.name, column.values, column.levels))
    if isinstance(binned.result, Reason):
        warnings.warn(f"{job.name} is left out: {binned.result}", stacklevel=3)
    return binned


def _parameters(common: Options, own: Any, read: ReadOptions) -> dict[str, Any]:
    """Binner's keywords for these settings, less the keys that only the flow's checks use."""

    def keys(options: Options) -> dict[str, Any]:
        return options.model_dump(mode="json", include=set(Options.model_fields), exclude_none=True)

    variables = {name: keys(options) for name, options in own.items()}
    return keys(common) | {"variables": variables or None, "read": read.model_dump(exclude_defaults=True) or None}


def _encoded(table: pd.DataFrame) -> dict[str, Any]:
    """A table as strict JSON, which has no NaN or infinity: a column of floats is one line of text."""
    return {
        name: " ".join(map(repr, column.tolist())) if column.dtype.kind == "f" else column.fillna("").tolist()
        for name, column in table.items()
    }


def _decoded(table: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: [*map(float, c.split())] if isinstance(c, str) else c for name, c in table.items()})
