"""`Binner`: the engine as a scikit-learn transformer, with no server and no store."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import ClassifierTags, Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from binloom.api import saving
from binloom.api.applying import Located
from binloom.api.edits import Edits
from binloom.api.training import Kept, Training
from binloom.binning import engine
from binloom.binning.options import SHARED, Options, Pairing, check_target, resolve_pair, with_finer_bins
from binloom.binning.policy import Policies
from binloom.binning.reasons import Reason
from binloom.binning.spec import Spec, TargetType
from binloom.binning.spec.inputs import tidy
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import InputError, suggest
from binloom.settings import Settings
from binloom.settings.file import load_settings
from binloom.settings.sources import ReadOptions

Output = Literal["woe", "bin", "label", "points", "mean", "prediction"]


def keywords_of[Init: Callable[..., None]](keys: Iterable[str]) -> Callable[[Init], Init]:
    """Give an `__init__` these keywords, each None by default. scikit-learn and an editor's help read its signature."""

    def with_signature(init: Init) -> Init:
        keywords = (Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in keys)
        init.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *keywords])  # type: ignore[attr-defined]
        return init

    return with_signature


def accepts_any_cells(tags: Tags) -> Tags:
    tags.target_tags.required = True
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
    tags.classifier_tags = ClassifierTags(multi_class=False)  # the target has two classes
    return tags


class Binner(Edits, TransformerMixin, BaseEstimator):
    """Bins each column against a target of 1 (bad) and 0 (good), and replaces values by their bin's WOE.

    The keywords are the keys of a settings file's `binning` section, such as method, max_bins, min_share,
    trend and special. `variables` gives single columns their own: {"age": {"trend": "descending"}}. `read`
    is the section of that name: {"missing": [-999], "decimal": ","}. `derive` adds variables that are worked out
    from a row's columns: {"burden": "installment * 12 / annual_inc"}. With `target="continuous"`, y is an amount or a
    fraction, and values are replaced by their bin's mean.
    """

    #: The number and the id column of the version that it was loaded from, if it was.
    _version: tuple[int | None, str | None] = None, None

    #: Whether it serves a scorecard with `fit: joint`, whose bins are finer by default.
    _is_joint = False

    @keywords_of(["target", "variables", "read", "derive", "pairs", *Options.model_fields])
    def __init__(
        self,
        *,
        target: TargetType | None = None,
        variables: dict[str, dict[str, Any]] | None = None,
        read: dict[str, Any] | None = None,
        derive: dict[str, str] | None = None,
        pairs: Any = None,
        **options: Any,
    ) -> None:
        for key in options.keys() - Options.model_fields.keys():
            raise InputError(f"Binner takes no {key!r}.{suggest(key, Options.model_fields)}")
        self.target, self.variables, self.read, self.derive, self.pairs = target, variables, read, derive, pairs
        for key in Options.model_fields:
            setattr(self, key, options.get(key))

    @classmethod
    def from_settings(cls, path: str | Path = "binloom.yaml") -> Self:
        """An unfitted Binner with a settings file's `binning`, `variables`, `derive` and `read`, edits included."""
        settings = load_settings(path)
        read = ReadOptions(missing=settings.read.missing, decimal=settings.read.decimal)
        read = read.model_copy(update={"date_format": settings.read.date_format}) if settings.derive else read
        return cls(
            **parameters(
                settings.binning, settings.variables, read, settings.derive, settings.pairs, settings.is_continuous
            )
        )

    def __repr__(self) -> str:
        given = (f"{key}={value!r}" for key, value in self.get_params().items() if value is not None)
        return f"Binner({', '.join(given)})"

    def __sklearn_tags__(self) -> Tags:
        tags = accepts_any_cells(super().__sklearn_tags__())
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.classifier_tags = None if self.target == "continuous" else tags.classifier_tags
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, period: Any = None) -> Self:
        """Find the bins. A column that cannot be binned is left out, and `summary` says why.

        `period` is each row's date, or the name of that column. The editor then shows WOE by month.
        """
        training = self._training(X, y, sample_weight, period)
        options, pairs = self._resolved_for(training), self._pairs()
        found = engine.bin_all(training.rows(), options, Policies(pairs=pairs), None, training.screened_out)
        binned = {name: found[name] for name in (*training.values, *pairs)}
        variables, bins, rows = {}, {}, [own.row for own in binned.values()]
        for name, own in binned.items():
            if not isinstance(own.result, Reason):
                variables[name], bins[name] = own.result.variable, own.tables["bins"]
            elif name not in training.screened_out:
                warnings.warn(f"{name} is left out: {own.result}", stacklevel=2)
        if not variables:
            reasons = "; ".join(f"{row['variable']}: {row['reason']}" for row in rows)
            raise InputError(f"No column can be binned. {reasons}")
        ordered = tuple(variables[name] for name in sorted(variables))
        woe_sign = self._options()[0].woe_sign or SHARED["woe_sign"]
        spec = training.completed(Spec(target=self.target or "binary", woe_sign=woe_sign, variables=ordered))
        if (scale := training.target.layout.scale) and scale.outliers:
            warnings.warn(scale.outlier_note("y"), stacklevel=2)
        for described in spec.inputs:
            if len({*described.spellings.values()} - {"True", "False"}):
                joined = ", ".join(f"{cell!r} as {level!r}" for cell, level in [*described.spellings.items()][:5])
                warnings.warn(f"{described.name}: spellings of one level are joined ({joined})", stacklevel=2)
        return self._hold(spec, list(training.given), bins, rows, Kept.of(training))

    def transform(self, X: Any, output: Output = "woe") -> Any:
        """Each binned variable's WOE, bin id or label, as the column <variable>_<output> of a frame of X's kind.

        For a version with a scorecard, "points" gives the columns of `score --output points`. With a continuous
        target, the default gives <variable>_mean, and "prediction" a version's model.
        """
        if output not in get_args(Output):
            raise InputError(f"output must be woe, bin, label or points, not {output!r}. Or mean or prediction.")
        check_is_fitted(self)
        if self.spec_.output(output) == "points":
            return Located.on_card(X, self.spec_, self._read(), "Binner").points(*self._version)
        return Located.of(X, self.spec_, [*self._bins], self._read(), "Binner").frame(self.spec_.output(output))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns; `input_features` renames the columns that `fit` was given."""
        check_is_fitted(self)
        offered = self.spec_.offered
        given = offered if input_features is None or [*input_features] == [*self.feature_names_in_] else input_features
        renamed = dict(zip(offered, given, strict=True))
        return np.array([f"{renamed.get(name, name)}_{self.spec_.value_name}" for name in self._bins], object)

    @property
    def spec_hash(self) -> str:
        check_is_fitted(self)
        return self.spec_.hash

    def table(self, variable: str | None = None) -> pd.DataFrame:
        """Every bin with its metrics, or those of one variable."""
        check_is_fitted(self)
        names = self._bins if variable is None else [self.spec_.variable(variable).name]
        return conform("bins", stack(self._edited[n].table() if n in self._edited else self._bins[n] for n in names))

    def summary(self) -> pd.DataFrame:
        """A row per column, the strongest first: its noise floor and signs of leakage, or why it was dropped."""
        check_is_fitted(self)
        figures = {name: binning.figures() for name, binning in self._edited.items()}
        table = conform("variables", pd.DataFrame({**row, **figures.get(row["variable"], {})} for row in self._summary))
        blanks = dict.fromkeys(table.select_dtypes("str"), "") | {"bins": 0}
        power = table["capped_explained"].fillna(table["explained"]) if self.spec_.is_continuous else table["iv"]
        filled = table.fillna(blanks).astype({"bins": int}).assign(noise=power <= table["noise_floor"])
        return filled.loc[power.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)

    def plot(self, variable: str) -> Any:
        """An Altair chart of one variable's bins. That of a pair is a heat map."""
        from binloom.report.charts import bin_chart

        return bin_chart(self.table(variable), self.spec_.variable(variable))

    def save(self, path: str | Path) -> None:
        """Write the settings, the spec and the tables as JSON, which `load` reads."""
        tables = {"bins": self.table(), "variables": self.summary()}
        saving.save(path, self.spec_, tables, settings=self._parameters(), columns=list(self.feature_names_in_))

    def _options(self, variables: Mapping[str, Any] | None = None) -> tuple[Options, dict[str, Options]]:
        """The common options, and the own ones of these variables, by default of all."""
        given = {key: value for key in Options.model_fields if (value := getattr(self, key)) is not None}
        own = {tidy(str(name)): Options.parse(keys, name) for name, keys in (variables or self.variables or {}).items()}
        common = Options.parse(given, "Binner")
        for name, options in {"Binner": common, **own}.items():
            check_target(options, self._is_continuous, name)
        return common, own

    @property
    def _is_continuous(self) -> bool:
        if self.target not in (None, *get_args(TargetType)):
            raise InputError(
                f'Binner: target is "binary" or "continuous", not {self.target!r}. Give the outcomes to fit.'
            )
        return self.target == "continuous"

    def _pairs(self) -> dict[str, tuple[str, str]]:
        return Pairing.parse({"pairs": self.pairs or ()}, "Binner").by_name if self.pairs else {}

    def _training(self, X: Any, y: Any, sample_weight: Any, period: Any) -> Training:
        (common, own), pairs = self._options(), self._pairs()
        singles = {name: keys for name, keys in own.items() if name not in pairs}
        return Training.read(
            X, y, sample_weight, period, common, singles, self._read(), self._derive(), self._is_continuous
        )

    def _finer(self, common: Options) -> Options:
        return with_finer_bins(common, self._is_joint, self._is_continuous)

    def _resolved_for(self, training: Training) -> dict[str, Options]:
        """The options of each column that is to be binned, and of each pair."""
        (common, own), pairs = self._options(), self._pairs()
        for name in pairs.keys() & training.values.keys():
            raise InputError(f"pairs: X already has a column {name!r}. Rename it.")
        singles = training.options(self._finer(common), own)
        return singles | {name: resolve_pair(common, own.get(name), name) for name in pairs}

    def _parameters(self) -> dict[str, Any]:
        return parameters(*self._options(), self._read(), self._derive(), self.pairs, self._is_continuous)

    def _derive(self) -> dict[str, str]:
        return {} if self.derive is None else Settings.parse({"derive": self.derive}, "Binner").derive

    def _read(self) -> ReadOptions:
        return ReadOptions.parse(self.read or {}, "read")

    def _hold(self, spec: Spec, columns: list[str], bins: dict[str, Columns], rows: list[Columns], kept: Kept) -> Self:
        """`bins` is in the order of the output: that of X for a fit, and that of `score` for a version."""
        self.spec_, self._bins, self._summary, self._kept = spec, bins, rows, kept
        self.feature_names_in_, self.n_features_in_ = np.array(columns, object), len(columns)
        self._edited, self._history = {}, []
        return self

    def _hold_tables(self, spec: Spec, columns: list[str], tables: Mapping[str, pd.DataFrame], kept: Kept) -> Self:
        whole = {name: column.to_numpy() for name, column in tables["bins"].items()}
        places = tables["bins"].groupby("variable", sort=False).indices
        bins: dict[str, Columns] = {
            str(name): {key: whole[key][rows] for key in whole} for name, rows in places.items()
        }
        return self._hold(spec, columns, bins, tables["variables"].to_dict("records"), kept)


def parameters(
    common: Options,
    own: Mapping[str, Options],
    read: ReadOptions,
    derive: Mapping[str, str],
    pairs: Sequence[Sequence[str]],
    is_continuous: bool,
) -> dict[str, Any]:
    """Binner's keywords for these settings, less the keys that only the flow's checks use."""

    def keys(options: Options) -> dict[str, Any]:
        return options.model_dump(mode="json", include=set(Options.model_fields), exclude_none=True)

    variables = {name: keys(options) for name, options in own.items()}
    return (
        keys(common)
        | {
            "variables": variables or None,
            "read": read.model_dump(mode="json", exclude_defaults=True) or None,
        }
        | ({"derive": dict(derive)} if derive else {})
        | ({"pairs": [*map(list, pairs)]} if pairs else {})
        | ({"target": "continuous"} if is_continuous else {})
    )
