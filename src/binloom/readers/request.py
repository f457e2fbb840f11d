"""Which columns a run asks of a source, and what it already knows of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from binloom.binning.spec import Derived, Spec
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Kind
from binloom.readers.part import Part
from binloom.settings import Settings
from binloom.sql.conditions import choosing_columns, condition_columns, rule_columns
from binloom.sql.shares import Workers
from binloom.store import Version

ROLE_KINDS: dict[str, Kind] = {"target": "text", "id": "id", "period": "date", "weight": "number", "count": "number"}


@dataclass(frozen=True)
class Request:
    #: Each is found in any letter case, and keeps this name.
    columns: Mapping[str, Expected] = field(default_factory=dict)
    #: How to read every other column, or None to leave them out.
    others: Expected | None = field(default_factory=Expected)
    #: Columns that must exist, in any letter case, and are left out unread.
    exclude: tuple[str, ...] = ()
    #: Those of them that need not exist, since they are a champion's variables that may have been withdrawn.
    may_be_gone: frozenset[str] = frozenset()
    #: The columns that SQL conditions test, in lower case.
    tested: frozenset[str] = frozenset()
    #: Optional columns that are read as empty if they are absent, unless all are.
    filled: tuple[str, ...] = ()
    #: Whether results are matched to the input by position. A row of empty cells then counts, and is no padding.
    by_position: bool = False
    #: Is given the parts that were read, for a caller that also needs the cells as the source has them.
    on_read: Callable[[Sequence[Part]], None] = lambda _parts: None
    #: With these, a source of several files is divided into shares, and they parse its text.
    workers: Workers | None = None
    #: Columns to work out from those that are read: in training by the setting, and afterwards by a spec.
    derive: Mapping[str, str] = field(default_factory=dict)
    derived: tuple[Derived, ...] = ()
    #: What the settings say of each column in `derive`.
    derived_as: Mapping[str, Expected] = field(default_factory=dict)
    #: The columns that those read, in lower case.
    derived_from: frozenset[str] = frozenset()

    def expected(self, name: str) -> Expected:
        return self.derived_as.get(name) or self.columns.get(name) or self.others or Expected()


def training_request(settings: Settings, champion: Version | None = None) -> Request:
    """Every column but the excluded ones, unless something other than binning needs them."""
    columns = {
        name: settings.options(name).expected(own.levels or ())
        for name, own in settings.variables.items()
        if name not in settings.named_pairs
    }
    columns |= {name: Expected(ROLE_KINDS[role]) for role, name in settings.roles.items()}
    if settings.is_continuous:
        columns[settings.roles["target"]] = Expected("number")
    if settings.rules and settings.rules.amount:
        columns.setdefault(settings.rules.amount, Expected("number"))
    others, excluded = settings.options("").expected(), {name.casefold() for name in settings.exclude}
    derived_as = {name: columns.pop(name, settings.options(name).expected()) for name in settings.derive}
    derived, (sources, dates) = {*map(str.casefold, settings.derive)}, _read_by(settings.derive)
    derived_from, optional = frozenset(map(str.casefold, sources)), replace(others, required=False)
    excluded -= derived_from
    if champion:  # its columns keep their names, in whatever letter case they now come
        known = champion.spec.sources(champion.spec.binnings)
        columns = _with(columns, (name for name in known if name.casefold() not in excluded | derived), optional)
        for name, expected in columns.items():
            was_told = champion.manifest.options(name).type is not None
            columns[name] = expected.after(champion.spec, name, keeps_kind=not was_told)
    tested = frozenset(name.casefold() for name in (*choosing_columns(settings), *rule_columns(settings)))
    exclude = [name for name in settings.exclude if name.casefold() not in derived]
    columns = _with(columns, (name for name in exclude if name.casefold() in derived_from), others)
    columns = _with(columns, (name for name in exclude if name.casefold() in tested), Expected())
    for name, expected in _with(columns, dates, optional).items():
        columns[name] = replace(expected, kind="date") if name.casefold() in map(str.casefold, dates) else expected
    unread = tuple(name for name in exclude if name.casefold() not in map(str.casefold, columns))
    gone = frozenset([*champion.spec.by_name, *champion.spec.sources(champion.spec.binnings)] if champion else ())
    request = Request(columns, others, unread, tested=tested, may_be_gone=gone)
    return replace(request, derive=settings.derive, derived_as=derived_as, derived_from=derived_from)


def card_request(settings: Settings, variables: Mapping[str, Expected]) -> Request:
    """An imported card's variables, and the columns that the settings name."""
    request = training_request(settings)
    named = [*sorted(choosing_columns(settings)), *_read_by(settings.derive)[0]]
    columns = _with({**request.columns, **variables}, named, request.others or Expected())
    columns = {name: own for name, own in columns.items() if name.casefold() not in map(str.casefold, settings.derive)}
    return replace(request, columns=columns, others=None)


def scoring_request(
    version: Version, variables: Iterable[str], keep: Iterable[str], tested: Mapping[str, bool]
) -> Request:
    """The spec, and not the new data, says what each cell means. `tested` says which other columns must be there."""
    spec, trained = version.spec, {described.name.casefold(): described.name for described in version.spec.inputs}
    columns = {name: Expected.by_spec(spec, name) for name in variables}
    for name, required in sorted(tested.items(), key=lambda item: not item[1]):
        known = trained.get(name.casefold())
        columns = _with(
            columns, [known or name], replace(Expected.by_spec(spec, known) if known else Expected(), required=required)
        )
    by_position, folded = not version.manifest.settings.id, frozenset(map(str.casefold, tested))
    columns |= {name: replace(columns[name], required=True) for name in keep if name in columns}
    derived = (trained[name.casefold()] for name in keep if trained.get(name.casefold()) in spec.derived_by_name)
    request = _deriving(spec, Request(columns | {name: Expected.by_spec(spec, name) for name in derived}, others=None))
    made = {one.name.casefold() for one in request.derived}
    columns = _with(request.columns, (name for name in keep if name.casefold() not in made), Expected("id"))
    columns |= {name: replace(columns[name], required=True) for name in keep if name in columns}
    return replace(request, columns=columns, tested=folded, by_position=by_position)


def monitoring_request(version: Version) -> Request:
    """The period and what `where` names must be there. An absent variable is read as empty, for the monitor to find."""
    made, data, spec = version.manifest.settings, version.manifest.data, version.spec
    required = [*filter(None, [made.period]), *(column.name for column in data.filter_columns)]
    tested = {name.casefold() for condition in spec.live_rules.values() for name in condition_columns(condition)}
    filled = [*spec.binnings, *(name for name in spec.input_by_name if name.casefold() in tested)]
    optional = [*filled, *filter(None, [data.target.column, made.weight, made.count]), *required]
    columns = {name: replace(Expected.by_spec(spec, name), required=name in required) for name in optional}
    columns = _with(columns, tested, Expected())
    columns = _with(columns, filter(None, [made.id]), Expected("id", required=False))
    request = _deriving(spec, Request(columns, others=None, filled=tuple(spec.sources(filled))))
    columns = dict(request.columns)
    for described in spec.inputs:
        if described.constant is not None and not described.unit and described.name not in spec.derived_by_name:
            level = frozenset([described.constant])
            columns = _with(
                columns, [described.name], Expected("text", False, level, level, trained=described, scoring=True)
            )
    labels = frozenset([*data.target.bad, *data.target.good])
    columns[data.target.column] = replace(columns[data.target.column], levels=labels)
    return replace(request, columns=columns)


def _deriving(spec: Spec, request: Request) -> Request:
    """The request, asking for the columns that each derived column reads, and never for one of its own name."""
    derived = tuple(one for one in spec.derived if one.name in request.columns)
    columns = {name: expected for name, expected in request.columns.items() if name not in spec.derived_by_name}
    for one in derived:
        for name in one.columns:
            required = request.columns[one.name].required or (name in columns and columns[name].required)
            columns[name] = replace(Expected.by_spec(spec, name), required=required)
    derived_from = frozenset(name.casefold() for one in derived for name in one.columns)
    return replace(request, columns=columns, derived=derived, derived_from=derived_from)


def _read_by(derive: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The columns that the setting reads, and those of them that it gives to date functions."""
    if not derive:
        return [], []
    from binloom.binning.spec.derive import read_by  # SQLGlot is slow to import

    return read_by(derive)


def _with(columns: Mapping[str, Expected], names: Iterable[str], expected: Expected) -> dict[str, Expected]:
    """Add the names that are not asked for already, in any letter case."""
    taken = {name.casefold() for name in columns}
    return dict(columns) | {name: expected for name in names if name.casefold() not in taken}
