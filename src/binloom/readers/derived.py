"""Adding a request's derived columns to the relation `source`."""

from collections.abc import Sequence

from binloom.binning.spec.inputs import fold
from binloom.binning.spec.meaning import Meaning
from binloom.readers.part import Part
from binloom.readers.request import Request
from binloom.sql import render
from binloom.sql.database import Database


def add_derived(db: Database, request: Request, read: Sequence[Meaning], parts: Sequence[Part]) -> list[Meaning]:
    """The meanings of those that could be added. One is empty if a column that it reads was filled in as empty."""
    if not (request.derive or request.derived):
        return []
    from binloom.binning.spec.derive import defined  # SQLGlot is slow to import, and most runs derive nothing
    from binloom.sql.derived import on_typed_columns

    inputs = {meaning.input.name: meaning.input for meaning in read}
    absent = {*map(fold, request.filled)} - {fold(field.header) for part in parts for field in part.fields}
    values, meanings = {}, []
    for derived in request.derived or defined(request.derive, inputs.values(), request.expected):
        if derived.columns.keys() <= inputs.keys():
            sql, described = on_typed_columns(derived, inputs)
            empty = "NULL::DOUBLE" if described.kind == "number" else "NULL::VARCHAR"
            values[derived.name] = sql if absent.isdisjoint(map(fold, derived.columns)) else empty
            meanings.append(Meaning(described, derived=derived))
    db.execute(render("read/derived", values=values))
    return meanings
