"""Which columns a run asks of a source, and what it already knows of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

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


def training_request(settings: Settings, champion: Version | None = None) -> Request:
    """Every column but the excluded ones, unless something other than binning needs them."""
    columns = {
        name: settings.options(name).expected(own.levels or ())
        for name, own in settings.variables.items()
        if name not in settings.named_pairs
    }
    columns |= {name: Expected(ROLE_KINDS[role]) for role, name in settings.roles.items()}
    if settings.rules and settings.rules.amount:
        columns.setdefault(settings.rules.amount, Expected("number"))
    others, excluded = settings.options("").expected(), {name.casefold() for name in settings.exclude}
    optional = replace(others, required=False)
    if champion:  # its variables keep their names, in whatever letter case they now come
        columns = _with(columns, (name for name in champion.spec.by_name if name.casefold() not in excluded), optional)
        for name, expected in columns.items():
            was_told = champion.manifest.options(name).type is not None
            columns[name] = expected.after(champion.spec, name, keeps_kind=not was_told)
    tested = frozenset(name.casefold() for name in (*choosing_columns(settings), *rule_columns(settings)))
    columns = _with(columns, (name for name in settings.exclude if name.casefold() in tested), Expected())
    unread = tuple(name for name in settings.exclude if name.casefold() not in map(str.casefold, columns))
    gone = frozenset(champion.spec.by_name if champion else ())
    return Request(columns, others, unread, tested=tested, may_be_gone=gone)


def card_request(settings: Settings, variables: Mapping[str, Expected]) -> Request:
    """An imported card's variables, and the columns that the settings name."""
    request = training_request(settings)
    columns = _with({**request.columns, **variables}, sorted(choosing_columns(settings)), request.others or Expected())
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
    kept = {name: replace(columns[name], required=True) for name in keep if name in columns}
    return Request(_with(columns | kept, keep, Expected("id")), others=None, tested=folded, by_position=by_position)


def monitoring_request(version: Version) -> Request:
    """The period and what `where` names must be there. An absent variable is read as empty, for the monitor to find."""
    made, data, spec = version.manifest.settings, version.manifest.data, version.spec
    required = [*filter(None, [made.period]), *(column.name for column in data.filter_columns)]
    tested = {name.casefold() for condition in spec.live_rules.values() for name in condition_columns(condition)}
    filled = [*spec.by_name, *(name for name in spec.input_by_name if name.casefold() in tested)]
    optional = [*filled, *filter(None, [data.target.column, made.weight, made.count]), *required]
    columns = {name: replace(Expected.by_spec(spec, name), required=name in required) for name in optional}
    columns = _with(columns, tested, Expected())
    columns = _with(columns, filter(None, [made.id]), Expected("id", required=False))
    for described in spec.inputs:
        if described.constant is not None and not described.unit:
            level = frozenset([described.constant])
            columns = _with(
                columns, [described.name], Expected("text", False, level, level, trained=described, scoring=True)
            )
    labels = frozenset([*data.target.bad, *data.target.good])
    columns[data.target.column] = replace(columns[data.target.column], levels=labels)
    return Request(columns, others=None, filled=tuple(filled))


def _with(columns: Mapping[str, Expected], names: Iterable[str], expected: Expected) -> dict[str, Expected]:
    """Add the names that are not asked for already, in any letter case."""
    taken = {name.casefold() for name in columns}
    return dict(columns) | {name: expected for name in names if name.casefold() not in taken}
