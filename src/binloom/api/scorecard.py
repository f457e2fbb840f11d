"""`Scorecard`: the flow's engine as a scikit-learn classifier, with no server and no store."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from binloom.api import saving
from binloom.api.applying import Located
from binloom.api.binner import Binner, accepts_any_cells, keywords_of
from binloom.api.training import Kept, Training
from binloom.binning import engine
from binloom.binning.array_rows import ArrayRows
from binloom.binning.fit.counts import BAD, OUTCOMES, UNLABELLED
from binloom.binning.policy import MonitoringPolicy, Policies, ScorecardPolicy
from binloom.binning.spec import Spec
from binloom.errors import GateError, InputError, suggest
from binloom.settings.file import load_settings

KEYWORDS = ("binning", "variables", "read", "derive", "pairs", "bad", *ScorecardPolicy.model_fields)
#: The share of rows that the refit behind the held-out figures does without, as in the flows.
HOLDOUT = 0.3
_FOR_AMOUNTS = 'For an amount or a fraction, use Binner(target="continuous"), or rebin with --continuous --scorecard.'


class Scorecard(ClassifierMixin, BaseEstimator):
    """Bins each column, chooses the variables, and fits a points scorecard.

    The keywords are the keys of a settings file's `scorecard` section, such as max_variables, bad_rate and grades.
    `binning`, `variables`, `derive` and `read` are those sections. `binning` may also be a `Binner`, whose bins are
    kept if it is fitted. `bad` names the bad label of a target that is not 0 and 1.
    """

    binning: dict[str, Any] | Binner | None
    variables: dict[str, dict[str, Any]] | None
    read: dict[str, Any] | None
    derive: dict[str, str] | None
    pairs: Any
    bad: Any
    _fit_keyword: str | None
    #: The bins, to look at and to edit before `refit`.
    binner_: Binner

    @keywords_of(KEYWORDS)
    def __init__(self, **keywords: Any) -> None:
        for key in keywords.keys() - KEYWORDS:
            raise InputError(f"Scorecard takes no {key!r}.{suggest(key, KEYWORDS)}")
        for key in KEYWORDS:
            setattr(self, "_fit_keyword" if key == "fit" else key, keywords.get(key))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The keyword `fit` has the name of a method, so it is held under another."""
        return {**super().get_params(deep), "fit": self._fit_keyword}

    def set_params(self, **keywords: Any) -> Self:
        self._fit_keyword = keywords.pop("fit", self._fit_keyword)
        return super().set_params(**keywords)

    @classmethod
    def from_settings(cls, path: str | Path = "binloom.yaml") -> Self:
        """An unfitted Scorecard with a settings file's `scorecard`, and what `Binner.from_settings` takes from it."""
        own = load_settings(path).scorecard or ScorecardPolicy()
        return cls(binning=Binner.from_settings(path), **own.model_dump(mode="json", exclude_unset=True))

    def __sklearn_tags__(self) -> Tags:
        tags = accepts_any_cells(super().__sklearn_tags__())
        tags.classifier_tags.poor_score = True  # it refuses variables that give the outcome away, as toy data's do
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, period: Any = None) -> Self:
        """`period` is each row's date, or the name of that column. The latest months are then the held-out ones."""
        binner, (classes, outcomes) = self._binner(), self._labels(y)
        training = binner._training(X, outcomes, sample_weight, period)
        return self._fit(training, classes, getattr(self.binning, "spec_", None))

    def refit(self) -> Self:
        """Fit again on the same rows, with the bins of `binner_` as they have been edited."""
        check_is_fitted(self)
        if (training := self.binner_._kept.training) is None:
            raise InputError("A saved Scorecard has no training rows. Call fit(X, y) again.")
        binner, self.variables = self.binner_, self.binner_.variables
        if isinstance(self.binning, Binner):  # or an edit of its own that has been reset would come back
            self.binning = clone(self.binning).set_params(variables=None)
        chosen = [term.variable for term in self.spec_.scorecard.terms] if self.spec_.scorecard else []
        self._fit(training, self._classes, binner.spec_)
        self.binner_ = binner  # an open editor holds it
        for row in self.tables_["selection"].itertuples() if self.tables_ else ():
            if row.variable in chosen and not row.selected:
                warnings.warn(f"{row.variable} has left the scorecard: {row.reason}", stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. With a target of 0 and 1, the second is the PD."""
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of the second of `classes_`."""
        rows, card = self._located(X), self.spec_.scorecard
        log_odds = (card.offset - rows.scores()) / card.factor if card else np.full(len(rows.first), self._log_odds)
        return log_odds if self._classes[BAD] == self.classes_[1] else -log_odds

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class. To approve or reject, compare `scores` with a cut-off from table("cutoffs")."""
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def scores(self, X: Any) -> np.ndarray:
        """Each row's total points."""
        return self._checked()._located(X).scores()

    def points(self, X: Any) -> Any:
        """The columns of `score --output points`: each variable's points, score, pd, any grade, and the reasons."""
        return self._checked()._located(X).points()

    def reasons(self, X: Any) -> Any:
        """reason_1 to reason_3: the bins in which each row scored furthest below the average applicant."""
        import narwhals as nw

        return nw.from_native(self.points(X)).select(nw.selectors.matches(r"^reason_\d$")).to_native()

    def table(self, name: str = "scorecard") -> pd.DataFrame:
        """One of the tables that a version has, such as selection, coefficients, performance, grades or cutoffs."""
        if name not in self._checked().tables_:
            raise InputError(f"There is no {name} table. There are: {', '.join(self.tables_)}.")
        return self.tables_[name].copy()

    def plot(self, what: str = "points") -> Any:
        """An Altair chart: "points", "roc", "calibration", "cutoffs", or the name of a variable."""
        from binloom.report import card_charts

        if what in card_charts.CHARTS:
            return card_charts.draw(what, self._checked().tables_)
        if what not in self._checked().spec_.by_name:
            raise InputError(
                f"Plot a variable, or one of {', '.join(card_charts.CHARTS)}.{suggest(what, self.spec_.by_name)}"
            )
        return self.binner_.plot(what)

    @property
    def spec_hash(self) -> str:
        return self._checked().spec_.hash

    def save(self, path: str | Path) -> None:
        """Write the settings, the spec and the tables as JSON, which `load` reads."""
        own = self._checked()._policy().model_dump(mode="json", exclude_unset=True)
        own |= {} if self.bad is None else {"bad": self._classes[BAD]}
        facts = {
            "settings": self._binner()._parameters(),
            "columns": [*self.feature_names_in_],
            "classes": self._classes,
        }
        saving.save(path, self.spec_, self.tables_, scorecard=own, **facts)

    def save_settings(self, path: str | Path = "binloom.yaml", lock: bool = True) -> None:
        """As `Binner.save_settings`, and with this scorecard's keywords as the `scorecard` section."""
        self._checked().binner_._save_settings(path, lock, self._policy().model_dump(mode="json", exclude_unset=True))

    def _binner(self) -> Binner:
        """An unfitted Binner with this scorecard's settings."""
        keys = self.binning.get_params() if isinstance(self.binning, Binner) else dict(self.binning or {})
        variables = {**(keys.get("variables") or {}), **(self.variables or {})} or None
        sections = {key: getattr(self, key) or keys.get(key) for key in ("read", "derive", "pairs")}
        if keys.get("target") == "continuous":
            raise InputError(f"A Scorecard needs goods and bads. {_FOR_AMOUNTS}")
        binner = Binner(**keys | {"variables": variables} | sections)
        binner._is_joint = self._policy().fit == "joint"
        return binner

    def _policy(self) -> ScorecardPolicy:
        given = {
            key: v for key, v in self.get_params(False).items() if key in ScorecardPolicy.model_fields and v is not None
        }
        return ScorecardPolicy.parse(given, "Scorecard")

    def _labels(self, y: Any) -> tuple[list[Any], Any]:
        """The good label and the bad, and y as 0, 1 and NaN."""
        if y is None:
            raise InputError("Scorecard requires y to be passed, but the target y is None.")
        labels = pd.Series(
            column_or_1d(y, warn=True), getattr(y, "index", None) if isinstance(y, pd.Series | pd.DataFrame) else None
        )
        counts = labels.value_counts().sort_index()
        if (kind := type_of_target(counts.index.tolist(), input_name="y")) == "continuous":
            raise InputError(
                f"Unknown label type: y is continuous, and a scorecard needs goods and bads. {_FOR_AMOUNTS}"
            )
        if len(counts) != 2:
            many = f"Only binary classification is supported, but y is {kind}. {_FOR_AMOUNTS}"
            raise InputError(many if len(counts) > 2 else "y has only one class. A scorecard needs goods and bads.")
        classes = counts.index.tolist()
        if self.bad is not None and self.bad not in classes:
            raise InputError(f"bad is {self.bad!r}, but y holds {classes[0]!r} and {classes[1]!r}.")
        if self.bad == classes[0] or (self.bad is None and classes != [0, 1] and counts.iloc[0] < counts.iloc[1]):
            classes.reverse()
        outcomes = (labels == classes[BAD]).astype(float).where(labels.notna())
        return classes, outcomes if isinstance(y, pd.Series | pd.DataFrame) else outcomes.to_numpy()

    def _fit(self, training: Training, classes: list[Any], bins: Spec | None) -> Self:
        """`bins` are to be kept, if there are any."""
        options, champion, screened_out = self._binner()._resolved_for(training), None, training.screened_out
        if bins:
            for name in bins.by_name.keys() - options.keys():
                raise InputError(f"The fitted Binner has {name!r}, which X lacks, or has with only one value.")
            options = {name: options[name].model_copy(update={"lock": True}) for name in bins.by_name}
            champion = engine.Champion(Spec(woe_sign=bins.woe_sign, variables=bins.variables), options.__getitem__)
            champion = replace(champion, rederived=bins.rederived(training.derived))
        rows, pairs = _rows(training, options), {n: own for n, own in self._binner()._pairs().items() if n in options}
        policies = Policies(MonitoringPolicy() if rows.layout.months else None, scorecard=self._policy(), pairs=pairs)
        try:
            built = engine.build(rows, options, policies, champion, screened_out)
            spec, tables, self._failure = built.spec, {**built.tables}, ""
        except GateError as error:
            # A classifier must survive a fold of cross-validation in which nothing qualifies.
            spec, tables = Spec(variables=()), {}
            self._failure = "\n".join(
                ["No variable qualifies, so every row gets the same PD.", *str(error).splitlines()[1:]]
            )
            warnings.warn(self._failure, stacklevel=3)
        for name in ("changes", "scorecard_changes", "point_changes", "rule_changes"):
            tables.pop(name, None)  # against the bins that it was given, which are no champion
        good, bad = np.bincount(rows.cells % OUTCOMES, rows.units, OUTCOMES)[:UNLABELLED]
        if not (good and bad):
            raise InputError("Only one class of y has any weight. A scorecard needs goods and bads.")
        self._log_odds = float(np.log(bad / good))
        return self._hold(training.completed(spec), [*training.given], tables, Kept.of(training), classes)

    def _hold(
        self, spec: Spec, columns: list[str], tables: Mapping[str, pd.DataFrame], kept: Kept, classes: Sequence[Any]
    ) -> Self:
        self.spec_, self.tables_, self._classes, self.classes_ = spec, tables, list(classes), np.array(sorted(classes))
        self.feature_names_in_, self.n_features_in_ = np.array(columns, object), len(columns)
        self.binner_ = self._binner()._hold_tables(spec, columns, tables, kept) if tables else self._binner()
        return self

    def _located(self, X: Any) -> Located:
        check_is_fitted(self)
        return Located.on_card(X, self.spec_, self._binner()._read(), "Scorecard")

    def _checked(self) -> Self:
        """Probabilities hold whichever label is bad, and without any variable. Points and tables do not."""
        check_is_fitted(self)
        if self.spec_.scorecard is None:
            raise InputError(self._failure)
        if self.bad is None and self._classes != [0, 1]:
            raise InputError(
                f"Say which label of y is bad, as in Scorecard(bad={self._classes[BAD]!r}), and fit again."
            )
        return self


def _rows(training: Training, names: Mapping[str, object]) -> ArrayRows:
    target, rows = training.target, training.rows()
    slices, outcomes = np.divmod(target.cells.astype(np.intp), OUTCOMES)
    rows = replace(
        rows, columns={n: own for n, own in rows.columns.items() if n in names}, cells=target.cells.astype(np.intp)
    )
    layout = target.layout.holding_out(
        np.bincount(slices[outcomes != UNLABELLED], minlength=len(target.layout.periods)), HOLDOUT
    )
    return rows.holding_out(HOLDOUT) if layout.has_folds else replace(rows, layout=layout)
