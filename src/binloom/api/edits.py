"""Edits on a fitted `Binner`. Each becomes that variable's settings, so a refit, a clone and a rebin all keep it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from binloom.api.training import Kept
from binloom.binning import manual
from binloom.binning.fit.bin_table import bin_table, summary
from binloom.binning.fit.counts import BinCounts, Counts
from binloom.binning.fit.variable import Fit, fit_manual, try_fit
from binloom.binning.options import Options, resolve, without_edits
from binloom.binning.reasons import Reason, reason_columns
from binloom.binning.spec import Spec, Variable
from binloom.binning.spec.inputs import tidy
from binloom.binning.spec.values import level_text
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import InputError
from binloom.store.files import replacing


@dataclass(frozen=True)
class Binning:
    """A variable's bins with their counts. Its table and figures are made when they are asked for."""

    variable: Variable
    counts: BinCounts
    options: Options
    flag: Reason | None = None

    def table(self) -> Columns:
        return bin_table(self.variable, self.counts, self.options)

    def figures(self) -> Columns:
        reasons = reason_columns(*filter(None, [self.flag]))
        return {**summary(self.variable, self.counts, self.options), **reasons, "method": self.options.method}


@dataclass
class Edit:
    """One change, and what it replaced."""

    variable: str
    what: str
    note: str
    spec: Spec
    keys: dict[str, Any] | None
    binning: Binning | None


class Edits:
    """The editing methods of `Binner`. Bins are named by their id in `table()`. Each edit takes a `note`."""

    variables: dict[str, dict[str, Any]] | None
    spec_: Spec
    _kept: Kept
    #: The variables that have changed since the fit, and each change in order.
    _edited: dict[str, Binning]
    _history: list[Edit]
    _options: Callable[..., tuple[Options, dict[str, Options]]]
    _finer: Callable[[Options], Options]
    _parameters: Callable[[], dict[str, Any]]

    def split(self, variable: str, at: Any, note: str = "") -> Self:
        """Add a cut at a value, or give one or more levels a bin of their own. `at=None` parts the missing values."""
        what = "missing values parted" if at is None else f"split at {_text(at)}"
        return self._edit(variable, self._editable(variable).split(at), what, note)

    def merge(self, variable: str, bins: Sequence[int], note: str = "") -> Self:
        """Join neighbouring ranges or any groups. The missing bin may be one of them."""
        old = self._editable(variable)
        return self._edit(variable, old.merge(bins), f"merged {' with '.join(map(old.label, bins))}", note)

    def move(self, variable: str, what: Any, to: Any, note: str = "") -> Self:
        """Move a cut to another value, or one or more levels to the bin `to`."""
        bins = self._editable(variable)
        words = f"moved {_text(what)} to {_text(to) if bins.is_numeric else bins.label(to)}"
        return self._edit(variable, bins.move(what, to), words, note)

    def set_woe(self, variable: str, bin: int | str, woe: float | None, note: str = "") -> Self:
        """Fix a bin's WOE, or with None let its rows decide again. `bin` may also be "missing" or "unseen"."""
        return self._set_value(variable, bin, woe, note, "WOE")

    def set_mean(self, variable: str, bin: int | str, mean: float | None, note: str = "") -> Self:
        """The same for a continuous target."""
        return self._set_value(variable, bin, mean, note, "mean")

    def reset(self, variable: str) -> Self:
        """Give a variable its automatic bins again."""
        self._editable(variable)
        keys = without_edits(self._first_keys(variable))
        if (found := self._automatic(variable, options := self._resolved(variable, keys))) is None:
            raise InputError(f"{variable}: its method finds no bins within its limits.")
        return self._record(Binning(found.variable, found.counts, options), keys, "reset", "")

    def undo(self) -> Self:
        """Take back the last edit."""
        check_is_fitted(self)
        if not self._history:
            raise InputError("There is no edit to undo.")
        last = self._history.pop()
        self.spec_ = last.spec
        self._set(last.variable, last.keys, last.binning)
        return self

    def changes(self) -> pd.DataFrame:
        """Every manual cut, group and WOE beside the automatic result, with the limits that it breaks."""
        check_is_fitted(self)
        parts = []
        for name, variable in self.spec_.by_name.items():
            if not variable.axes and (options := self._resolved(name, self._own_keys(name))).automatic:
                counts, found = self._coarse(variable), self._automatic(name, options.automatic)
                on_bins = counts.on(variable)
                flag = manual.flag(variable, counts, on_bins, options.automatic)
                parts.append(manual.changes(variable, on_bins, found, options, flag))
        empty: list[Columns] = [{"explained": []}] * self.spec_.is_continuous  # it tells which columns the table has
        return conform("manual_changes", stack(parts or empty))

    def save_settings(self, path: str | Path = "binloom.yaml", lock: bool = True) -> None:
        """Write the edits into a settings file, and add any other keywords that it lacks. The rest of it stays.

        With `lock=False`, later rebins keep the edges, but may refresh the WOE.
        """
        self._save_settings(path, lock, None)

    def editor(self) -> Any:
        """A widget for Jupyter, VS Code or Colab in which to make these edits."""
        check_is_fitted(self)
        try:
            from binloom.api.editor import Editor
        except ImportError:
            raise InputError('The editor needs the editor extra: pip install ".[editor]"') from None
        return Editor(self)  # type: ignore[arg-type]  # only Binner has these methods

    def _save_settings(self, path: str | Path, lock: bool, scorecard: dict[str, Any] | None) -> None:
        from binloom.settings import writing  # its library is slow to import

        check_is_fitted(self)
        given = self._parameters()
        by_hand = {name for name, keys in (given["variables"] or {}).items() if keys.keys() & {"cuts", "groups", "woe"}}
        saved = self._kept.saved.setdefault(Path(path).resolve(), set())
        edited = by_hand | self._edited.keys() | saved  # an edit that was saved and then undone must leave the file
        known = saved | {name for name in edited if self._first_keys(name).keys() & {"cuts", "groups", "woe"}}
        content, notes = writing.with_settings(Path(path), given, edited, known, lock, scorecard)
        with replacing(Path(path)) as partial:
            writing.write(content, partial)
        saved |= edited
        for note in notes:
            warnings.warn(note, stacklevel=3)

    def _set_value(self, variable: str, bin: int | str, value: float | None, note: str, called: str) -> Self:
        bins, spec = self._editable(variable), self.spec_
        if called.lower() != spec.value_name:
            raise InputError(f"set_{called.lower()} is not for a {spec.target} target. Use set_{spec.value_name}.")
        what = f"{called} of {bins.label(bin)} {'freed' if value is None else f'set to {_text(value)}'}"
        return self._edit(variable, bins.set_woe(bin, value), what, note)

    def _editable(self, name: str) -> manual.Editable:
        check_is_fitted(self)
        if self.spec_.variable(name).axes:
            raise InputError(
                f"{name} is a pair, which cannot be edited. Change its limits in `variables`, and fit again."
            )
        return manual.Editable.of(self.spec_.variable(name))

    def _coarse(self, variable: Variable) -> Counts:
        return self._kept.fine(variable.name).coarse(variable.cuts, [*variable.codes])

    def _key(self, name: str) -> Any:
        """The variable's key in `variables`, however the user spelled it there."""
        return next((key for key in self.variables or () if tidy(str(key)) == name), name)

    def _own_keys(self, name: str) -> dict[str, Any] | None:
        return (self.variables or {}).get(self._key(name))

    def _first_keys(self, name: str) -> dict[str, Any]:
        """The variable's own keys before any edit since the fit."""
        return next((edit.keys for edit in self._history if edit.variable == name), self._own_keys(name)) or {}

    def _resolved(self, name: str, keys: dict[str, Any] | None) -> Options:
        common, own = self._options({name: keys or {}})
        options = resolve(self._finer(common), own[name], name, name in self.spec_.derived_by_name)
        return options.in_order(self._kept.order(name))

    def _automatic(self, name: str, options: Options) -> Fit | None:
        self._kept.fine(name)
        assert self._kept.counts
        return try_fit(self._kept.counts(name), options)

    def _edit(self, name: str, bins: manual.Editable, what: str, note: str) -> Self:
        keys = {**(self._own_keys(name) or {}), **bins.settings(), "lock": True}
        keys = {key: value for key, value in keys.items() if value is not None}
        if note:
            keys["note"] = [*(Options(note=keys.get("note")).note or ()), f"{what}: {note}"]
        options = self._resolved(name, keys)
        counts = self._kept.fine(name).coarse(bins.cuts, options.special or ())
        variable, on_bins = fit_manual(counts, options)
        assert options.automatic
        if flag := manual.flag(variable, counts, on_bins, options.automatic):
            warnings.warn(f"{name}: {flag}", LimitWarning, skip_file_prefixes=(str(Path(__file__).parent),))
        return self._record(Binning(variable, on_bins, options, flag), keys, what, note)

    def _record(self, binning: Binning, keys: dict[str, Any], what: str, note: str) -> Self:
        name, old = binning.variable.name, self.spec_
        self._history.append(Edit(name, what, note, old, self._own_keys(name), self._edited.get(name)))
        # Points and rules were made for the old bins.
        variables = tuple(binning.variable if variable.name == name else variable for variable in old.variables)
        self.spec_ = Spec(
            target=old.target, woe_sign=old.woe_sign, inputs=old.inputs, variables=variables
        ).with_derived(old.derived)
        self._set(name, keys, binning)
        return self

    def _set(self, name: str, keys: dict[str, Any] | None, binning: Binning | None) -> None:
        """New dicts, since the user's own must not change."""
        variables = {**(self.variables or {}), self._key(name): keys}
        self.variables = {key: own for key, own in variables.items() if own is not None} or None
        self._edited = {key: own for key, own in (self._edited | {name: binning}).items() if own}
        for editor in self._kept.editors:
            editor.refresh()

    def _annotate(self, place: int, note: str) -> None:
        """Give the edit at this place in the history another note, in each state that has followed it."""
        edit = self._history[place]
        old, new = (f"{edit.what}: {text}" for text in (edit.note, note))
        later = [e.keys for e in self._history[place + 1 :] if e.variable == edit.variable]
        for keys in (*later, self._own_keys(edit.variable)):
            if keys and keys.get("lock"):
                keys["note"] = [text for text in Options(note=keys.get("note")).note or () if text != old] + [
                    new
                ] * bool(note)
        edit.note = note


class LimitWarning(UserWarning):
    """An edit has left bins that break one of their variable's limits."""


def _text(value: Any) -> str:
    return ", ".join(map(level_text, value)) if isinstance(value, list | tuple | range) else level_text(value)
