"""Open a SQLite file the way both the store and the catalog need."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

WRITE_WAIT_SECONDS = 120


def connect(path: Path, *, create: bool) -> sqlite3.Connection:
    return sqlite3.connect(
        f"{path.as_uri()}?mode={'rwc' if create else 'rw'}",
        uri=True,
        timeout=WRITE_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Write all or nothing. An inner use joins the outer one."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield
