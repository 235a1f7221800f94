"""Open a SQLite file the way both the store and the catalog need."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

WRITE_WAIT_SECONDS = 120


def connect(path: Path, *, create: bool) -> sqlite3.Connection:
    """Open a file in autocommit mode. Raises `sqlite3.OperationalError` if that fails."""
    return sqlite3.connect(
        f"{file_uri(path)}?mode={'rwc' if create else 'rw'}",
        uri=True,
        timeout=WRITE_WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def file_uri(path: PurePath) -> str:
    """Return SQLite's URI for a path. It takes no host, so a Windows server goes in the path."""
    location = path.as_uri().removeprefix("file://")
    return f"file://{location}" if location.startswith("/") else f"file:////{location}"


def enable_wal(connection: sqlite3.Connection) -> None:
    """Switch to write-ahead logging. For this, SQLite does not wait for a lock by itself."""
    deadline = time.monotonic() + WRITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Write all or nothing. An inner use joins the outer one."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def is_damage(error: sqlite3.Error) -> bool:
    """Whether the file itself is at fault, and not the disk, a lock or our own SQL."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def explained(error: sqlite3.Error) -> str:
    """SQLite's words, with the usual cause where they do not name it."""
    code = getattr(error, "sqlite_errorcode", 0)
    if code == sqlite3.SQLITE_IOERR_SHMSIZE:
        return f"{error}, which usually means that the disk is full"
    if code & 0xFF in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return f"{error}. The folder must be writable, even for a search"
    return str(error)


def is_environmental(error: sqlite3.Error) -> bool:
    """Whether the disk is full or failing, or the file is locked or not ours to write."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_BUSY,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_READONLY,
    )
