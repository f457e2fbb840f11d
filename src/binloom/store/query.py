"""SQL over the tables of all versions."""

import re
from collections import defaultdict

import duckdb
import pandas as pd
import pyarrow.parquet as pq

from binloom.binning.tables import declared
from binloom.errors import Damaged, InputError
from binloom.sql import parquet, render
from binloom.sql.database import Database, connect
from binloom.store import catalog, monitoring, scoring_log
from binloom.store.files import Tables
from binloom.store.store import Store


def run_query(store: Store, sql: str) -> pd.DataFrame:
    """A damaged table stops only a query that reads it, so `WHERE version <> 3` gets past it."""
    if not store.versions():
        store.version("latest")  # an empty store gets its own message
    named = set(re.findall(r"\w+", sql.lower()))
    sources: dict[str, dict[int, Tables]] = defaultdict(dict)
    unlisted: dict[bool, dict[int, Damaged]] = {False: {}, True: {}}  # by whether they are monitoring tables
    for version in store.versions():
        for is_monitoring in unlisted:
            try:
                tables = monitoring.stored(version) if is_monitoring else version.tables()
            except Damaged as damage:
                unlisted[is_monitoring][version.number] = damage
                continue
            for name in tables:
                sources[name][version.number] = tables
    with connect() as db:
        for name in named & {"versions", "promotions", "acks"}:
            db.register(name, getattr(catalog, name)(store))
        if "scoring_log" in named:
            db.register("scoring_log", scoring_log.table(store))
        for name in named & sources.keys():
            db.execute(_view(db, name, sources[name], unlisted[name.startswith("monitoring")]))
        try:
            if [statement.type for statement in db.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise InputError("query runs one SELECT, and changes nothing.")
            return db.sql(sql).df()
        except duckdb.Error as error:
            message = str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
            if isinstance(error, duckdb.CatalogException):
                names = sorted([*sources, "acks", "promotions", "scoring_log", "versions"])
                message += f" The tables are: {', '.join(names)}."
                message += "".join(f" {damage}" for found in unlisted.values() for damage in found.values())
            raise InputError(message) from None


def _view(db: Database, name: str, sources: dict[int, Tables], unlisted: dict[int, Damaged]) -> str:
    relations, damaged = {}, dict(unlisted)
    for number, tables in sources.items():
        try:
            path = tables.file(name)
            if (names := pq.read_schema(path).names) == list(declared(name, names).columns):
                relations[number] = parquet(path)
            else:  # it is brought up to date as it is read
                db.register(f"_{name}_{number}", tables[name])
                relations[number] = f"_{name}_{number}"
        except Damaged as damage:
            damaged[number] = damage
    if not relations:
        raise next(iter(damaged.values()))
    faults = {number: f"{damage} To leave it out, add WHERE version <> {number}." for number, damage in damaged.items()}
    return render("all_versions", name=name, relations=relations, faults=faults)
