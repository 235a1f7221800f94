"""The symbol table of one repository: its commits, what each did to symbols, and the outlines.

It is derived from the mirror, and is made again if it is lost or of another version.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from sys import intern
from threading import Lock
from typing import Any

import msgspec
import zstandard
from msgspec import Struct

from indexer.code.compare import Effect, SourceLine, SymbolChange
from indexer.code.outline import Outline, SymbolKind
from indexer.code.symbols import Key
from indexer.errors import IndexUnusable
from indexer.folder import DataFolder
from indexer.store.database import connect, is_damage, transaction

# Raise it with any change that gives other outlines or changes for the same commit.
VERSION = 2

_SCHEMA = """
CREATE TABLE commits (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, parents TEXT NOT NULL,
    time INTEGER NOT NULL, compared INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE outlines (name BLOB NOT NULL UNIQUE, packed BLOB NOT NULL);
CREATE TABLE symbols (
    id INTEGER PRIMARY KEY, leaf TEXT NOT NULL,
    path TEXT NOT NULL, name TEXT NOT NULL, overload TEXT NOT NULL, kind TEXT NOT NULL
);
CREATE INDEX symbols_by_leaf ON symbols (leaf, name);
CREATE INDEX files ON symbols (path) WHERE name = '';
CREATE TABLE changes (
    number INTEGER NOT NULL, effect INTEGER NOT NULL, old INTEGER, new INTEGER, lines BLOB
);
CREATE INDEX changes_by_commit ON changes (number);
CREATE INDEX changes_by_old ON changes (old) WHERE old IS NOT new;
CREATE INDEX changes_by_new ON changes (new);
CREATE TABLE aliases (alias TEXT, target TEXT, uses INTEGER, PRIMARY KEY (alias, target));
CREATE TABLE tips (tips BLOB NOT NULL);
"""
_CHANGES = """
SELECT number, effect, lines,
    o.path, o.name, o.overload, o.kind, n.path, n.name, n.overload, n.kind
FROM changes LEFT JOIN symbols o ON o.id = old LEFT JOIN symbols n ON n.id = new
"""
_ID = (
    "SELECT id FROM symbols WHERE leaf = ? AND name = ? AND path = ? AND overload = ? AND kind = ?"
)
_KEPT_IDS = 40_000
_LIKE = r"LIKE ? ESCAPE '\'"
_AT_ONCE = 1000  # symbols or commits, in reading them all
_encode = msgspec.msgpack.encode
_decode = msgspec.msgpack.Decoder(Outline).decode
_lines = msgspec.msgpack.Decoder(tuple[SourceLine | None, SourceLine | None]).decode


class Tips(Struct, frozen=True):
    """The commits whose whole history is in the table."""

    head: str
    releases: dict[str, str]  # oldest first


class NumberedCommit(Struct, frozen=True, gc=False):
    number: int  # greater than those of its parents
    id: str
    parents: tuple[int, ...]
    time: int


class Compared(Struct):
    """What reading some commits gave."""

    changes: dict[int, list[SymbolChange]] = {}  # by the commit's number
    outlines: list[tuple[bytes, bytes]] = []  # the name and packed outline of each file written
    aliases: list[tuple[str, str]] = []  # each `import target as alias` in those files


def table_path(folder: DataFolder, repo: str) -> Path:
    return folder.derived / f"symbols-{VERSION}-{repo}.sqlite"


def pack(outline: Outline) -> bytes:
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(_encode(outline))


class SymbolTable:
    """Reads may come from any thread. They raise `IndexUnusable` if the file is damaged."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self._connection = connect(path, create=create)
        self._lock = Lock()
        self._ids: dict[Key, int | None] = {}
        if create and not self._read("SELECT 1 FROM sqlite_master"):
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        if create:
            self._connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384"
            )

    def close(self) -> None:
        self._connection.close()

    def _read(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            if is_damage(error):
                raise IndexUnusable(f"the symbol table is damaged: {error}") from error
            raise

    def tips(self) -> Tips | None:
        """None until the first update has finished."""
        if not self._read("SELECT 1 FROM sqlite_master WHERE name = 'tips'"):
            return None
        rows = self._read("SELECT tips FROM tips")
        return msgspec.msgpack.decode(rows[0][0], type=Tips) if rows else None

    def commits(self) -> list[NumberedCommit]:
        """Every commit, at the place of its number."""
        rows = self._read("SELECT number, id, parents, time FROM commits ORDER BY number")
        return [
            NumberedCommit(n, id, tuple(map(int, parents.split())), t) for n, id, parents, t in rows
        ]

    def uncompared(self) -> list[tuple[int, str]]:
        return self._read("SELECT number, id FROM commits WHERE NOT compared ORDER BY number")

    def outline(self, name: bytes) -> Outline | None:
        """None if it is not here or is damaged, in which case the blob can be read again."""
        rows = self._read("SELECT packed FROM outlines WHERE name = ?", name)
        try:
            return _decode(zstandard.decompress(rows[0][0])) if rows else None
        except zstandard.ZstdError:
            return None

    def problems(self) -> list[str]:
        found = [problem for (problem,) in self._read("PRAGMA integrity_check")]
        return [f"the symbol table is damaged: {each}" for each in found if each != "ok"]

    def symbols(self, leaf: str, name: str | None = None) -> list[Key]:
        """Every symbol that ever had this last part, or this whole name too. Newest first."""
        sql = "SELECT path, name, overload, kind FROM symbols WHERE leaf = ?"
        if name is None:
            rows = self._read(f"{sql} ORDER BY id DESC", leaf)
        else:
            rows = self._read(f"{sql} AND name = ? ORDER BY id DESC", leaf, name)
        return [Key(path, name, overload, _KINDS[kind]) for path, name, overload, kind in rows]

    def leaves(self, prefix: str) -> list[str]:
        """The last parts of names that begin with `prefix`, in any case."""
        sql = f"SELECT DISTINCT leaf FROM symbols WHERE leaf >= ? AND leaf < ? AND leaf {_LIKE}"
        # LIKE cannot use the index, so each spelling of the first letters is a range of it.
        starts = map("".join, product(*({c, c.lower(), c.upper()} for c in prefix[:3])))
        ranges = ((start, start + "\U0010ffff", f"{_literal(prefix)}%") for start in starts)
        return sorted({leaf for each in ranges for (leaf,) in self._read(sql, *each)})

    def containing(self, text: str) -> list[Key]:
        """Every symbol whose name has ever held some text, in any case. This reads all names."""
        sql = f"""SELECT path, name, overload, kind FROM symbols WHERE id IN
                  (SELECT id FROM symbols INDEXED BY symbols_by_leaf WHERE name {_LIKE})"""
        rows = self._read(sql, f"%{_literal(text)}%")
        return [Key(path, name, overload, _KINDS[kind]) for path, name, overload, kind in rows]

    def scopes(self, lead: str, start: str, separator: str) -> list[tuple[str, str]]:
        """Group the symbols whose names hold `lead` and then `start`, the latter in any case.

        Gives each name as far as the `separator` after `lead`, and a group for `in_group`.
        """
        sql = """SELECT substr(name, 1, at + instr(substr(name, at) || ?3, ?3) - 2) AS scope,
                      json_group_array(id)
                  FROM (SELECT id, name, instr(name, ?1) + length(?1) AS at
                        FROM symbols INDEXED BY symbols_by_leaf WHERE name LIKE ?2 ESCAPE '\\')
                  GROUP BY scope"""
        return self._read(sql, lead, f"%{_literal(lead + start)}%", separator)

    def in_group(self, group: str) -> Iterator[Key]:
        """Yield the symbols of a group that `scopes` gave, newest first."""
        sql = """SELECT path, name, overload, kind FROM symbols
                 WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC"""
        for path, name, overload, kind in self._read(sql, group):
            yield Key(path, name, overload, _KINDS[kind])

    def changes_in(self, number: int) -> list[SymbolChange]:
        return [change for _, change in self._changes("WHERE number = ?", number)]

    def renames_in(self, number: int) -> list[tuple[Key, Key]]:
        """The old and new key of each symbol whose last name a commit changed."""
        changes = self._changes("WHERE number = ? AND effect & ?", number, Effect.RENAMED.value)
        return [(change.old, change.new) for _, change in changes if change.old and change.new]

    def changes_of(self, key: Key) -> list[tuple[int, SymbolChange]]:
        """The commits that brought, changed or took away a symbol, newest first."""
        where = "WHERE new = ?1 OR (old = ?1 AND old IS NOT new) ORDER BY number DESC"
        # Apart, as SQLite would look the symbol up four times.
        ids = self._read(_ID, *_columns(key))
        return self._changes(where, ids[0][0]) if ids else []

    def moves_named(
        self, leaf: str, names: Iterable[str]
    ) -> list[tuple[int, Key | None, Key | None]]:
        """The commit, old key and new key of each change to a symbol with one of some names.

        They all have the last part `leaf`. Newest first. Any other symbol's key is given as None.
        """
        named = "FROM symbols WHERE leaf = ?1 AND name IN (SELECT value FROM json_each(?2))"
        values = leaf, msgspec.json.encode(list(names)).decode()
        rows = self._read(f"SELECT id, path, name, overload, kind {named}", *values)
        keys = {id: _key(*row) for id, *row in rows}
        ids = f"SELECT id {named}"
        sql = f"""SELECT number, old, new FROM changes
                  WHERE new IN ({ids}) OR (old IN ({ids}) AND old IS NOT new)
                  ORDER BY number DESC"""
        return [(n, keys.get(old), keys.get(new)) for n, old, new in self._read(sql, *values)]

    def all_changes(self) -> Iterator[tuple[int, SymbolChange]]:
        """Yield every change without its lines, newest first. One symbol has one `Key` object."""
        keys: dict[int, Key | None] = {}
        symbols = (
            "SELECT id, path, name, overload, kind FROM symbols WHERE id > ? ORDER BY id LIMIT ?"
        )
        while rows := self._read(symbols, next(reversed(keys), -1), _AT_ONCE):
            keys.update((id, _key(intern(path), *rest)) for id, path, *rest in rows)
        sql = """SELECT number, effect, old, new FROM changes WHERE number BETWEEN ? AND ?
                 ORDER BY number DESC"""
        effects = cache(Effect)
        for last in range(self._read("SELECT count(*) FROM commits")[0][0], -1, -_AT_ONCE):
            for number, effect, old, new in self._read(sql, last - _AT_ONCE + 1, last):
                yield (
                    number,
                    SymbolChange(effects(effect), keys.get(old), keys.get(new)),
                )

    def abbreviations(self) -> list[tuple[str, str]]:
        """Each alias of one or two letters with what it stands for, as `np` does for `numpy`."""
        return self._read("SELECT alias, target FROM aliases WHERE length(alias) < 3 AND uses > 9")

    def files(self) -> list[str]:
        """The path of every module and header that there has been."""
        return [path for (path,) in self._read("SELECT path FROM symbols WHERE name = ''")]

    def aliased(self, alias: str) -> list[str]:
        """What Python code has imported under a name, as `numpy` for `np`. Commonest first."""
        sql = "SELECT target FROM aliases WHERE alias = ? ORDER BY uses DESC LIMIT 6"
        return [target for (target,) in self._read(sql, alias)]

    def endings(self, leaf: str, name: str | None = None) -> list[int]:
        """The commits that removed, renamed or moved a symbol that `symbols` gives."""
        named = "SELECT id FROM symbols WHERE leaf = ?" + " AND name = ?" * (name is not None)
        sql = f"SELECT DISTINCT number FROM changes WHERE old IN ({named}) AND old IS NOT new"
        values = [leaf] if name is None else [leaf, name]
        return [number for (number,) in self._read(sql, *values)]

    def _changes(self, where: str, *values: object) -> list[tuple[int, SymbolChange]]:
        return [
            (number, SymbolChange(Effect(effect), _key(*row[:4]), _key(*row[4:]), *_lines(lines)))
            for number, effect, lines, *row in self._read(_CHANGES + where, *values)
        ]

    def add_commits(self, commits: Iterable[NumberedCommit]) -> None:
        rows = ((c.number, c.id, " ".join(map(str, c.parents)), c.time) for c in commits)
        with transaction(self._connection):
            self._connection.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, 0)", rows)

    def add(self, compared: Compared) -> None:
        changes = compared.changes
        write = self._connection.executemany
        if len(self._ids) > _KEPT_IDS:
            self._ids.clear()
        with transaction(self._connection):
            rows = [
                (
                    number,
                    c.effect.value,
                    self._id(c.old),
                    self._id(c.new),
                    _encode((c.before, c.after)),
                )
                for number, made in changes.items()
                for c in made
            ]
            write("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)
            write("INSERT OR IGNORE INTO outlines VALUES (?, ?)", compared.outlines)
            count = "INSERT INTO aliases VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET uses = uses + 1"
            write(count, compared.aliases)
            write("UPDATE commits SET compared = 1 WHERE number = ?", [(n,) for n in changes])

    def _id(self, key: Key | None) -> int | None:
        if key is None:
            return None
        if key not in self._ids:
            insert = "INSERT INTO symbols (leaf, name, path, overload, kind) VALUES (?, ?, ?, ?, ?)"
            columns = _columns(key)
            row = self._connection.execute(_ID, columns).fetchone()
            self._ids[key] = row[0] if row else self._connection.execute(insert, columns).lastrowid
        return self._ids[key]

    def set_tips(self, tips: Tips) -> None:
        with transaction(self._connection):
            self._connection.execute("DELETE FROM tips")
            self._connection.execute("INSERT INTO tips VALUES (?)", [_encode(tips)])


_KINDS = {kind.value: kind for kind in SymbolKind}


def _literal(text: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", text)


def _columns(key: Key) -> tuple[str, ...]:
    return key.leaf, key.name, key.path, key.overload, key.kind.value


def _key(path: str | None, name: str, overload: str, kind: str) -> Key | None:
    return None if path is None else Key(path, name, overload, _KINDS[kind])
