"""Which columns a run asks of a source, and what it already knows of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Kind
from binloom.readers.part import Part
from binloom.settings import Settings
from binloom.sql.conditions import condition_columns, rule_columns
from binloom.store import Version

ROLE_KINDS: dict[str, Kind] = {"target": "text", "id": "id", "period": "date", "weight": "number"}


@dataclass(frozen=True)
class Request:
    #: Each is found in any letter case, and keeps this name.
    columns: Mapping[str, Expected] = field(default_factory=dict)
    #: How to read every other column, or None to leave them out.
    others: Expected | None = field(default_factory=Expected)
    #: Columns that must exist, in any letter case, and are left out unread.
    exclude: tuple[str, ...] = ()
    #: The columns that SQL conditions test, in lower case.
    tested: frozenset[str] = frozenset()
    #: Whether results are matched to the input by position. A row of empty cells then counts, and is no padding.
    by_position: bool = False
    #: Is given the parts that were read, for a caller that also needs the cells as the source has them.
    on_read: Callable[[Sequence[Part]], None] = lambda _parts: None


def training_request(settings: Settings, champion: Version | None = None) -> Request:
    """Every column but the excluded ones, unless something other than binning needs them."""
    columns = {name: settings.options(name).expected(own.levels or ()) for name, own in settings.variables.items()}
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
    tested = frozenset(name.casefold() for name in (*condition_columns(settings.where), *rule_columns(settings)))
    columns = _with(columns, (name for name in settings.exclude if name.casefold() in tested), Expected())
    unread = tuple(name for name in settings.exclude if name.casefold() not in map(str.casefold, columns))
    return Request(columns, others, unread, tested=tested)


def scoring_request(version: Version, variables: Iterable[str], keep: Iterable[str]) -> Request:
    """The spec, and not the new data, says what each variable's cells mean."""
    columns = {name: Expected.by_spec(version.spec, name) for name in variables}
    return Request(_with(columns, keep, Expected("id")), others=None, by_position=not version.manifest.settings.id)


def monitoring_request(version: Version) -> Request:
    """The variables, the period and what `where` names, with the target and the weight if they are there."""
    made, data = version.manifest.settings, version.manifest.data
    names = [*version.spec.by_name, *filter(None, [made.period]), *(column.name for column in data.filter_columns)]
    columns = {name: Expected.by_spec(version.spec, name) for name in names}
    for name in filter(None, [data.target.column, made.weight]):
        columns[name] = replace(Expected.by_spec(version.spec, name), required=False)
    labels = frozenset([*data.target.bad, *data.target.good])
    columns[data.target.column] = replace(columns[data.target.column], levels=labels)
    return Request(columns, others=None)


def _with(columns: Mapping[str, Expected], names: Iterable[str], expected: Expected) -> dict[str, Expected]:
    """Add the names that are not asked for already, in any letter case."""
    taken = {name.casefold() for name in columns}
    return dict(columns) | {name: expected for name in names if name.casefold() not in taken}
