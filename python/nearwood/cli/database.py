"""DuckDB, for the two small jobs that PyArrow cannot do: sniffing a separator, and spelling nested cells."""

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
    """Return a connection that never downloads an extension."""
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
    )
