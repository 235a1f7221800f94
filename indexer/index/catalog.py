"""The parsed rows, in SQLite. Rows are only ever added; Whoosh says which of them are live."""

import sqlite3
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from indexer.errors import IndexUnusable
from indexer.index.rows import FileRow, MailRow, Result
from indexer.store.database import connect, is_damage

# Raise this whenever the same store would give other rows or terms: indexes then rebuild.
PARSER_VERSION = 10

SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE records (row INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE covers (key TEXT, row INTEGER, PRIMARY KEY (key, row)) WITHOUT ROWID;
CREATE TABLE links (key TEXT, copy INTEGER, PRIMARY KEY (key, copy)) WITHOUT ROWID;
CREATE TABLE paths (id INTEGER PRIMARY KEY, repo TEXT, path TEXT, UNIQUE (repo, path));
CREATE TABLE mails (copy INTEGER, fingerprint INTEGER, raw INTEGER, unreadable INTEGER);
CREATE INDEX mails_by_copy ON mails (copy);
CREATE INDEX mails_by_fingerprint ON mails (fingerprint, raw);
CREATE TABLE watermark (generation INTEGER PRIMARY KEY, position INTEGER, key BLOB);
INSERT INTO watermark VALUES (0, 0, NULL);
PRAGMA user_version = {PARSER_VERSION};
"""

CACHE_KILOBYTES = 32_000

AnyRecord = Result | FileRow | MailRow
_decode = msgspec.msgpack.Decoder(AnyRecord).decode


class Watermark(Struct, frozen=True):
    """How far into the store a generation of the index goes, and the copy found there."""

    position: int
    key: bytes | None


def create_catalog(path: Path) -> None:
    db = connect(path, create=True)
    try:
        db.execute("PRAGMA synchronous = OFF")  # nothing refers to this file until it is whole
        db.executescript(SCHEMA)
    finally:
        db.close()


class Catalog:
    def __init__(self, path: Path) -> None:
        try:
            self.db = connect(path, create=False)
        except sqlite3.OperationalError as error:
            raise IndexUnusable(f"the catalog cannot be opened ({error})") from error
        self._close = weakref.finalize(self, self.db.close)
        if self._select("PRAGMA user_version") != [(PARSER_VERSION,)]:
            raise IndexUnusable("the index was made by another version of Patchtrail")
        self._select(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")

    def close(self) -> None:
        self._close()

    def _select(self, query: str, *values: object) -> list[Any]:
        try:
            return self.db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise IndexUnusable(f"the catalog is damaged ({error})") from error
            raise

    def records(self, rows: Sequence[int]) -> list[AnyRecord]:
        """Return the records of some row numbers. Raises `IndexUnusable` if one is missing."""
        found = self._select(
            "SELECT record FROM json_each(?) CROSS JOIN records ON row = value",
            msgspec.json.encode(list(rows)).decode(),
        )
        if len(found) != len(rows):
            raise IndexUnusable("the catalog lacks rows that the index names")
        return [_decode(record) for (record,) in found]

    def add_records(self, records: Iterable[tuple[int, AnyRecord]]) -> None:
        """Store records, each under its row number."""
        encode = msgspec.msgpack.Encoder().encode
        self.db.executemany(
            "INSERT INTO records VALUES (?, ?)", ((row, encode(each)) for row, each in records)
        )

    def next_row(self) -> int:
        """The lowest row number above all that were ever used."""
        return int(self._select("SELECT max(row) FROM records")[0][0] or 0) + 1

    def covers(self, key: str) -> list[int]:
        """Every cover ever written for a key, dead ones included."""
        return [row for (row,) in self._select("SELECT row FROM covers WHERE key = ?", key)]

    def add_cover(self, key: str, row: int) -> None:
        """Record a row as a cover of the result with this key."""
        self.db.execute("INSERT INTO covers VALUES (?, ?)", [key, row])

    def linked_copies(self, key: str) -> list[int]:
        """The numbers of the copies that bear on the results with this key."""
        return [copy for (copy,) in self._select("SELECT copy FROM links WHERE key = ?", key)]

    def link(self, copy: int, keys: Iterable[str]) -> None:
        """Record that a copy bears on the results with these keys."""
        self.db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", [(k, copy) for k in keys])

    def path_number(self, repo: str, path: str) -> int:
        """Return a path's number, giving it one if it is new."""
        key = [repo, path]
        if known := self._select("SELECT id FROM paths WHERE repo = ? AND path = ?", *key):
            return int(known[0][0])
        return self.db.execute("INSERT INTO paths VALUES (NULL, ?, ?)", key).lastrowid or 0

    def paths(self) -> list[tuple[int, str, str]]:
        """The number, repository and text of every path."""
        return self._select("SELECT id, repo, path FROM paths")

    def set_mails(self, copy: int, mails: Iterable[tuple[int, bool, bool]]) -> None:
        """Record a copy's mails, each as its fingerprint, whether raw, and whether unreadable."""
        self.db.execute("DELETE FROM mails WHERE copy = ?", [copy])
        self.db.executemany("INSERT INTO mails VALUES (?, ?, ?, ?)", [(copy, *m) for m in mails])

    def copies_with_fingerprint(self, fingerprint: int, *, raw: bool) -> list[int]:
        """The copies that hold a mail: those that are the mail itself, or else the pages."""
        query = "SELECT copy FROM mails WHERE fingerprint = ? AND raw = ?"
        return [copy for (copy,) in self._select(query, fingerprint, raw)]

    def count_mails(self) -> tuple[int, int]:
        """Distinct mails, and how many of them could not be parsed."""
        [(mails, unreadable)] = self._select(
            """SELECT count(*), total(unreadable) FROM (
                SELECT unreadable FROM mails WHERE raw UNION ALL
                SELECT max(unreadable) FROM mails
                WHERE NOT raw AND fingerprint NOT IN (SELECT fingerprint FROM mails WHERE raw)
                GROUP BY fingerprint
            )"""
        )
        return mails, int(unreadable)

    def count_unreadable(self, after: int) -> int:
        """How many mails could not be parsed, in the copies numbered above `after`."""
        query = "SELECT count(*) FROM mails WHERE copy > ? AND unreadable"
        return int(self._select(query, after)[0][0])

    def watermark(self, generation: int) -> Watermark:
        """How far a Whoosh generation has read the store. Raises `IndexUnusable` if unknown."""
        found = self._select("SELECT position, key FROM watermark WHERE generation = ?", generation)
        if not found:
            raise IndexUnusable("the catalog is older than the index")
        return Watermark(*found[0])

    def problems(self) -> list[str]:
        """What SQLite's own check finds wrong with the file."""
        return [found for (found,) in self._select("PRAGMA quick_check") if found != "ok"]

    def set_watermark(self, generation: int, watermark: Watermark) -> None:
        self.db.execute(
            "INSERT OR REPLACE INTO watermark VALUES (?, ?, ?)",
            [generation, watermark.position, watermark.key],
        )
