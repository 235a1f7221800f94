"""Terms for what the server works out while it searches, which the site's script cannot.

The server checks a dotted name against the text of each candidate, and completes a shortened
path when it is asked for. Here both are done once, for every row.
"""

import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from indexer.index.rows import Result, Row
from indexer.index.snapshot import Snapshot
from indexer.search.texts import SIDES, Texts
from indexer.terms.names import fold
from indexer.terms.paths import segment_runs
from webapp.site.terms import Entry

MAX_DOTTED_NAMES = 6
DOTTED_FIELDS = tuple(f"{side}-dotted" for side in SIDES)

_SPACE = r"[^\S\n]*+"
_NAME = r"[^\W\d]\w*+"
_CHAIN = re.compile(rf"\b{_NAME}(?:{_SPACE}(?:\.|:{_SPACE}:){_SPACE}{_NAME})++")
_JOINT = re.compile(r"(\.|::)")
_PAIRS_IN_MEMORY = 500_000


class ResolvedTerms:
    """Gathers terms in any amount, and has SQLite sort them on disk."""

    def __init__(self, snapshot: Snapshot, scratch: Path) -> None:
        self._snapshot = snapshot
        self._scratch = scratch
        self._db = sqlite3.connect(scratch)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            " CREATE TABLE entries (field TEXT, term TEXT, rows BLOB)"
        )
        self._pending: dict[tuple[str, str], array[int]] = defaultdict(lambda: array("I"))
        self._pairs = 0

    def close(self) -> None:
        self._db.close()
        self._scratch.unlink()

    def add(self, result: Result, number: int, row: Row) -> None:
        texts = Texts(self._snapshot, row)
        for side, field in zip(SIDES, DOTTED_FIELDS, strict=True):
            self._add(field, dotted_names("\n".join(texts.at(side))), number)
        if self._snapshot.flagged("shortened"):
            for path in row.paths:
                if whole := self._snapshot.paths.completed(result.repo or "", path):
                    self._add("path", segment_runs(whole), number)

    def _add(self, field: str, terms: Iterable[str], number: int) -> None:
        for term in terms:
            self._pending[field, term].append(number)
            self._pairs += 1
        if self._pairs > _PAIRS_IN_MEMORY:
            self._flush()

    def _flush(self) -> None:
        entries = ((*key, rows.tobytes()) for key, rows in self._pending.items())
        self._db.executemany("INSERT INTO entries VALUES (?, ?, ?)", entries)
        self._pending.clear()
        self._pairs = 0

    def entries(self, field: str) -> Iterator[Entry]:
        self._flush()
        query = "SELECT term, rows FROM entries WHERE field = ? ORDER BY term"
        return self._db.execute(query, [field])


def dotted_names(lines: str) -> set[str]:
    """Each run of two names or more that `.` or `::` join, folded and without spaces."""
    found: set[str] = set()
    for chain in set(_CHAIN.findall(fold(lines))):
        pieces = _JOINT.split("".join(chain.split()))  # names and joints in turn
        for start in range(0, len(pieces) - 2, 2):
            ends = range(start + 3, min(start + 2 * MAX_DOTTED_NAMES, len(pieces) + 1), 2)
            found.update("".join(pieces[start:end]) for end in ends)
    return found
