"""Running an expression on SQLite and on DuckDB."""

import datetime as dt
import sqlite3
from contextlib import closing

import duckdb


def on_sqlite(expression, table):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in table.column_names)
    rows = [[str(cell) if isinstance(cell, dt.date) else cell for cell in row.values()] for row in table.to_pylist()]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE scored ({names})")
        database.executemany(f"INSERT INTO scored VALUES ({', '.join('?' * table.num_columns)})", rows)
        return [label for (label,) in database.execute(f"SELECT {expression} FROM scored")]


def on_duckdb(expression, table):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("scored", table)
        return [label for (label,) in database.execute(f"SELECT {expression} FROM scored").fetchall()]
