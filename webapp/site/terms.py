"""Write the site's terms with their slots, in sorted shards, so that a prefix is a range.

The server checks dotted names, completes shortened paths and reads the symbol table while it
searches. For the site all that is done once, for every row, and gives *resolved* terms.
"""

import re
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from indexer.index.bitmaps import Numbers
from indexer.terms.names import fold
from indexer.terms.scripts import respell
from webapp.site.shards import Shards

# A term and some of its rows, as 32-bit numbers.
TermRows = tuple[str, bytes]

# A shard holds this many bytes of terms and rows before packing, unless one term has more.
SHARD_BYTES = 400_000

MAX_DOTTED_NAMES = 6

_SPACE = r"[^\S\n]*+"
_NAME = r"[^\W\d]\w*+"
_CHAIN = re.compile(rf"\b{_NAME}(?:{_SPACE}(?:\.|:{_SPACE}:){_SPACE}{_NAME})++")
_JOINT = re.compile(r"(\.|::)")
_PAIRS_IN_MEMORY = 500_000
_LOCK_SECONDS = 600


def write_field(shards: Shards, field: str, entries: Iterable[TermRows], slots: Numbers) -> None:
    """Write a field's sorted `entries`, which may repeat a term. A slot of -1 drops a row."""
    starts: list[str] = []
    last = None
    for batch in _batches(entries):
        terms, counts, gaps = _postings(batch, slots)
        if terms:
            shards.write(f"{field}/{len(starts)}", {"terms": terms, "counts": counts, "gaps": gaps})
            # Just enough of the first term to tell it from the one before.
            beginnings = (terms[0][:length] for length in range(len(terms[0]) + 1))
            starts.append(next(each for each in beginnings if last is None or each > last))
            last = terms[-1]
    shards.write(f"{field}/index", starts)


def _batches(entries: Iterable[TermRows]) -> Iterator[dict[str, bytes]]:
    batch: dict[str, bytes] = {}
    size = 0
    for term, group in groupby(entries, itemgetter(0)):
        rows = b"".join([rows for _, rows in group])
        weight = 4 * len(term) + len(rows)  # terms pack less well than rows do
        if batch and size + weight > SHARD_BYTES:
            yield batch
            batch, size = {}, 0
        batch[term] = rows
        size += weight
    yield batch


def _postings(batch: dict[str, bytes], slots: Numbers) -> tuple[list[str], list[int], list[int]]:
    """The terms that have slots, how many each has, and each slot's distance from the last."""
    found = slots[np.frombuffer(b"".join(batch.values()), np.uint32)].astype(np.int64)
    owners = np.repeat(np.arange(len(batch)), [len(rows) // 4 for rows in batch.values()])
    pairs = np.sort((owners << 32 | found)[found >= 0])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    owners, found = pairs >> 32, pairs & 0xFFFFFFFF
    gaps = np.where(np.diff(owners, prepend=-1) > 0, found, np.diff(found, prepend=0))
    counts = np.bincount(owners, minlength=len(batch))
    terms = [term for term, count in zip(batch, counts.tolist(), strict=True) if count]
    return terms, counts[counts > 0].tolist(), gaps.tolist()


class ResolvedTerms:
    """Gathers terms in any amount, from any process, and has SQLite sort them on disk."""

    def __init__(self, scratch: Path) -> None:
        self._db = sqlite3.connect(scratch, timeout=_LOCK_SECONDS)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            " CREATE TABLE IF NOT EXISTS entries (field TEXT, term TEXT, rows BLOB)"
        )
        self._pending: dict[tuple[str, str], array[int]] = defaultdict(lambda: array("I"))
        self._pairs = 0

    def close(self) -> None:
        self._flush()
        self._db.close()

    def add(self, field: str, terms: Iterable[str], *rows: int) -> None:
        for term in terms:
            self._pending[field, term].extend(rows)
            self._pairs += len(rows)
        if self._pairs > _PAIRS_IN_MEMORY:
            self._flush()

    def _flush(self) -> None:
        entries = ((*key, rows.tobytes()) for key, rows in self._pending.items())
        with self._db:
            self._db.executemany("INSERT INTO entries VALUES (?, ?, ?)", entries)
        self._pending.clear()
        self._pairs = 0

    def entries(self, field: str) -> Iterator[TermRows]:
        self._flush()
        query = "SELECT term, rows FROM entries WHERE field = ? ORDER BY term"
        return self._db.execute(query, [field])


def dotted_names(lines: str) -> set[str]:
    """Each run of two names or more that `.` or `::` join, folded and without spaces."""
    found: set[str] = set()
    for chain in set(_CHAIN.findall(fold(respell(lines)))):
        pieces = _JOINT.split("".join(chain.split()))  # names and joints in turn
        for start in range(0, len(pieces) - 2, 2):
            ends = range(start + 3, min(start + 2 * MAX_DOTTED_NAMES, len(pieces) + 1), 2)
            found.update("".join(pieces[start:end]) for end in ends)
    return found
