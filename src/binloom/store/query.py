"""SQL over the tables of all versions."""

from collections import defaultdict

import duckdb
import pandas as pd

from binloom.errors import InputError
from binloom.sql import parquet, render
from binloom.sql.database import connect
from binloom.store import catalog, monitoring
from binloom.store.store import Store


def run_query(store: Store, sql: str) -> pd.DataFrame:
    store.version("latest")  # an empty store gets its own message
    tables: dict[str, dict[int, str]] = defaultdict(dict)
    for version in store.versions():
        for folder in filter(None, [version.path, monitoring.current(version)]):
            for path in folder.glob("*.parquet"):
                tables[path.stem][version.number] = parquet(path)
    with connect() as db:
        db.register("versions", catalog.versions(store))
        db.register("promotions", catalog.promotions(store))
        for name, relations in tables.items():
            if name in sql.lower():  # a view costs a look at each of its files
                db.execute(render("all_versions", name=name, relations=relations))
        try:
            if [statement.type for statement in db.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
                raise InputError("query runs one SELECT, and changes nothing.")
            return db.sql(sql).df()
        except duckdb.Error as error:
            known = f" The tables are: {', '.join(sorted([*tables, 'promotions', 'versions']))}."
            hint = known if isinstance(error, duckdb.CatalogException) else ""
            raise InputError(str(error).splitlines()[0] + hint) from None
