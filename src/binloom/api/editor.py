"""The bin editor, as a widget. Its page, assets/editor.js, draws what is computed here and reports what is done."""

import json
import warnings
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import pandas as pd
import traitlets

from binloom.api.edits import LimitWarning
from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, ZERO, BinCounts, Floats
from binloom.binning.fit.edges import roundest
from binloom.binning.fit.metrics import shares, signed, woe
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options
from binloom.binning.spec import Variable
from binloom.binning.spec.values import code_number, number_text
from binloom.errors import InputError
from binloom.report.wording import wording

if TYPE_CHECKING:
    from binloom.api.binner import Binner

#: A numeric variable is drawn in up to this many slots of about equal rows. A position counts them from the left.
SLOTS = 50
#: A group shows this many of its levels, the largest first. The page's search finds the others.
SHOWN_LEVELS = 40
#: With fewer outcomes than this in a month, a bin's WOE or mean is not drawn.
FEW_OUTCOMES = 20


class Editor(anywidget.AnyWidget):
    _esm = (files("binloom.api") / "assets" / "editor.js").read_text(encoding="utf-8")
    _css = (files("binloom.api") / "assets" / "editor.css").read_text(encoding="utf-8")

    #: A line for each variable, and all that is drawn of the open one.
    variables: Any = traitlets.List().tag(sync=True)
    view = traitlets.Dict().tag(sync=True)

    def __init__(self, binner: Binner) -> None:
        super().__init__()
        self.binner, self._level_query = binner, ""
        self._status: dict[str, Any] = {}
        summary = binner.summary().query("type != 'pair'").set_index("variable")
        self._words = wording(binner.spec_)
        self._before = self._power(summary).to_dict()
        self._open = next(name for name in summary.index if name in binner.spec_.by_name)
        self.refresh()
        binner._kept.editors.add(self)
        self.on_msg(lambda _widget, message, _buffers: self.handle(**message))

    def handle(self, action: str, note: str = "", **given: Any) -> None:
        """Carry out what the page reports. A refused edit becomes a message on the page."""
        self._status = {}
        with self.hold_sync(), warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", LimitWarning)  # the page shows them anyway
            try:
                done = self._act(action, note, **given)
                self._status = {"text": " ".join([done, *(str(warning.message) for warning in warned)])}
            except (InputError, OSError) as error:
                self._status = {"text": str(error), "error": True}
            self.refresh()

    def _act(self, action: str, note: str, **given: Any) -> str:
        binner, name, edits = self.binner, self._open, len(self.binner._history)
        match action, given:
            case "open", {"variable": variable}:
                self._open, self._level_query = binner.spec_.variable(variable).name, ""
            case "find", {"text": text}:
                self._level_query = text.casefold()
            case "split", {"position": position}:
                binner.split(name, self._value_at(position), note)
            case "split", {"at": at}:
                binner.split(name, at, note)
            case "move", {"what": cut, "position": position}:
                binner.move(name, cut, self._value_at(position), note)
            case "nudge", {"cut": place, "by": by}:
                cut = binner.spec_.variable(name).cuts[place]
                binner.move(name, cut, self._next_value(cut, by), note)
            case "move", {"what": what, "to": to}:
                binner.move(name, what, to, note)
            case "merge", {"bins": bins}:
                binner.merge(name, bins, note)
            case "value", {"bin": place, "value": value}:
                (binner.set_mean if binner.spec_.is_continuous else binner.set_woe)(name, place, value, note)
            case "note", {"edit": place, "text": text}:
                binner._annotate(place, text)
            case "reset", _:
                binner.reset(name)
            case "undo", _:
                last = binner._history[-1:]
                binner.undo()
                self._open = last[0].variable
                return f"Undid: {last[0].what}."
            case "save", {"path": path}:
                binner.save_settings(path)
                return f"Saved to {path}."
        return f"{name}: {binner._history[-1].what}." if len(binner._history) > edits else ""

    def _power(self, summary: pd.DataFrame) -> pd.Series:
        """Each variable's IV or share of variance explained, with any outliers capped, as the summary is ordered."""
        power = summary[self._words.power]
        return summary["capped_explained"].fillna(power) if self.binner.spec_.is_continuous else power

    def refresh(self) -> None:
        summary, edited = (
            self.binner.summary().query("type != 'pair'"),
            {edit.variable for edit in self.binner._history},
        )
        signs = {"edited": summary["variable"].isin(edited), "limit": summary["cause"] == "breaks_limit"}
        signs |= {"leak": summary["leaks"], "noise": summary["noise"], "dropped": summary["status"] == "dropped"}
        flags = [
            [flag for flag, has in zip(signs, row, strict=True) if has] for row in zip(*signs.values(), strict=True)
        ]
        lines = [
            {"name": row.variable, "power": power, "flags": own, "reason": row.leakage or row.reason}
            for row, power, own in zip(summary.itertuples(), self._power(summary), flags, strict=True)
        ]
        place = {name: place for place, name in enumerate(self._before)}  # an edit must not make the list jump
        lines.sort(key=lambda line: place[line["name"]])
        line = next(line for line in lines if line["name"] == self._open)
        with self.hold_sync():
            self.variables, self.view = _plain(lines), _plain(line | self._view(self.binner.spec_.variable(self._open)))

    def _view(self, variable: Variable) -> dict[str, Any]:
        name, binner = variable.name, self.binner
        counts = binner._coarse(variable)
        on_bins = counts.on(variable)
        history = [
            {"edit": i, "what": e.what, "note": e.note} for i, e in enumerate(binner._history) if e.variable == name
        ]
        bins = [
            {
                "id": place,
                "label": b.label,
                "kind": b.kind,
                "value": b.woe,
                "fixed": b.fixed,
                "with_missing": b.with_missing,
            }
            | figures
            for place, (b, figures) in enumerate(zip(variable.bins, _figures(on_bins), strict=True))
        ]
        view = {"bins": bins, "power_before": self._before[name], "history": history, "can_undo": bool(binner._history)}
        scale = on_bins.layout.scale
        view |= {"is_continuous": bool(scale), "outliers": scale.outlier_note("the target") if scale else ""}
        view |= {"words": {key: getattr(self._words, key) for key in ("actual_name", "power_name", "value", "ranks")}}
        view |= {"status": self._status, "months": _by_month(on_bins, Options(woe_sign=binner.spec_.woe_sign))}
        if counts.levels is not None:
            return view | {
                "groups": self._groups(variable, counts.levels, counts.by_level()),
                "query": self._level_query,
            }
        stops = self._stops()
        edges = stops[1:-1].tolist()
        fine = binner._kept.fine(name).coarse(edges, [*variable.codes])
        aside = np.isnan(fine.values) | np.isin(fine.values, [*map(code_number, variable.codes)])
        slots = fine.tally(
            np.where(aside, len(edges) + 1, np.searchsorted(edges, fine.values, "right")), len(edges) + 2
        )
        starts = [f"{stops[0]:.6g}", *map(number_text, edges)]
        return view | {
            "slots": [{"start": start} | figures for start, figures in zip(starts, _figures(slots), strict=False)],
            "cuts": [{"value": cut, "position": np.interp(cut, stops, range(len(stops)))} for cut in variable.cuts],
        }

    def _groups(self, variable: Variable, levels: tuple[str, ...], by_level: BinCounts) -> list[dict[str, Any]]:
        known, groups = dict(zip(levels, _figures(by_level), strict=False)), []
        for group in variable.ordered:
            found: list[dict[str, Any]] = [
                {"level": x} | known.get(x, {"rows": 0}) for x in group.levels if self._level_query in x.casefold()
            ]
            found.sort(key=lambda level: 0 if variable.ordinal else -level["rows"])
            groups.append({"levels": found[:SHOWN_LEVELS], "more": max(len(found) - SHOWN_LEVELS, 0)})
        return groups

    def _stops(self) -> Floats:
        """The least value, each value at which a new slot starts, and a value at or past the greatest."""
        values, rows = self.binner._kept.fine(self._open).ordinary([*self.binner.spec_.variable(self._open).codes])
        if len(values) <= SLOTS:
            return (
                np.append(values, values[-1] + np.diff(values)[-1:].max(initial=1e-9)) if len(values) else np.zeros(2)
            )
        running = rows.cumsum() / rows.sum() * SLOTS
        # A slot may start anywhere within a third of a slot of its due place, so it takes the roundest value there.
        low, high = (running.searchsorted(np.arange(1, SLOTS) + slack) for slack in (-1 / 3, 1 / 3))
        last = len(values) - 1
        edges = {
            roundest(float(values[max(a - 1, 0)]), float(values[min(max(b, 1), last)]))
            for a, b in zip(low.tolist(), high.tolist(), strict=True)
        }
        return np.array(
            [values[0], *sorted(edges), max(values[-1], np.nextafter(max(edges, default=values[0]), np.inf))]
        )

    def _value_at(self, position: float) -> float:
        """A cut for a position in the chart: the start of the nearest slot."""
        stops = self._stops()
        if len(stops) < 3:
            raise InputError(f"{self._open} has only one value, so there is nowhere to cut it.")
        return float(stops[int(np.clip(round(position), 1, len(stops) - 2))])

    def _next_value(self, cut: float, by: int) -> float:
        """The start of the next slot to the right or the left, as long as that passes no other cut."""
        beyond = [stop for stop in self._stops()[1:-1].tolist()[::by] if (stop - cut) * by > 0]
        others = [other for other in self.binner.spec_.variable(self._open).cuts if (other - cut) * by > 0]
        if not beyond or any((beyond[0] - other) * by >= 0 for other in others):
            raise InputError(f"The cut at {number_text(cut)} can go no further. Type a value, or remove it.")
        return float(beyond[0])


def _figures(counts: BinCounts) -> list[dict[str, Any]]:
    """`actual` is a bin's bad rate or mean. `drawn` is the same with any outliers capped, which would swamp a chart."""
    total = counts.total()
    labelled = total.effective[0, :, :UNLABELLED].sum(axis=1)
    columns = {"rows": total.rows[0, :, :UNLABELLED].sum(axis=1), "share": shares(labelled)}
    if total.layout.scale:
        true, capped = (total.moments(is_capped).at(0) for is_capped in (False, True))
        columns |= {"actual": true.mean, "drawn": capped.mean, "deviation": np.sqrt(true.variance)}
        columns["zero_share"] = ratio(total.effective[0, :, ZERO], labelled)
    else:
        rates = ratio(total.effective[0, :, BAD], labelled)
        columns |= {"actual": rates, "drawn": rates, "bads": total.rows[0, :, BAD]}
    return [dict(zip(columns, row, strict=True)) for row in zip(*(c.tolist() for c in columns.values()), strict=True)]


def _by_month(counts: BinCounts, options: Options) -> dict[str, Any] | None:
    """Each bin's observed WOE or capped mean, by month or, over more than two years, by quarter."""
    if len(months := counts.layout.months) < 2:
        return None
    names = months if len(months) <= 24 else [f"{month[:4]} Q{(int(month[5:]) + 2) // 3}" for month in months]
    periods, starts = np.unique(names, return_index=True)
    pooled = counts.by_month().map(lambda figures: np.add.reduceat(figures, starts))
    drawn = pooled.rows[..., :UNLABELLED].sum(axis=2) >= FEW_OUTCOMES
    if counts.layout.scale:
        values = pooled.moments(capped=True).mean
    else:
        table = pooled.effective
        values = signed(woe(table[..., GOOD], table[..., BAD]), options)
        drawn &= table[..., :UNLABELLED].sum(axis=1).all(axis=1)[:, None]
    return {"periods": periods.tolist(), "values": np.where(drawn, values, np.nan).T.tolist()}


def _plain(content: Any) -> Any:
    """With null for NaN, which JSON lacks."""
    return json.loads(json.dumps(content), parse_constant=lambda _: None)
