"""Write the site's terms with their slots, in sorted shards, so that a prefix is a range.

The server checks dotted names, completes shortened paths and reads the symbol table while it
searches. For the site all that is done once, for every row, and gives *resolved* terms.
"""

import mmap
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np

from indexer.index.bitmaps import Numbers
from indexer.index.postings.invert import Numbering
from indexer.index.postings.lexicon import Lexicon, pack_field
from indexer.index.postings.merged import TermRows, merged
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold
from indexer.terms.paths import known_part, segment_runs
from indexer.terms.writing_systems import respell
from webapp.site.shards import Shards

# A shard holds this many slots and letters of terms, unless one term has more.
SHARD_ITEMS = 50_000

MAX_DOTTED_NAMES = 6

_SPACE = r"[^\S\n]*+"
_LINK = rf"{_SPACE}[^\W\d]\w*+"
# Starting at a joint is quick, as `re` then scans for its first character.
_AFTER_NAME = re.compile(
    rf"[.:](?:(?<=\.)|(?<=:){_SPACE}:){_LINK}(?:{_SPACE}(?:\.|:{_SPACE}:){_LINK})*+"
)
_NAME_BACKWARDS = re.compile(rf"{_SPACE}(?:\w++(?<!\d))?")
_JOINT = re.compile(r"(\.|::)")
_PAIRS_IN_MEMORY = 500_000
_LENGTH_BYTES = 8


def write_field(shards: Shards, field: str, lexicons: Sequence[Lexicon], slots: Numbers) -> None:
    """Write some lexicons' terms. `slots` has each row's, and ends in -1, which drops a row."""
    batches = merged(lexicons, _PAIRS_IN_MEMORY)
    _write(shards, field, (b._replace(rows=slots.take(b.rows, mode="clip")) for b in batches))


def write_lists(shards: Shards, field: str, lists: Mapping[str, Sequence[int]]) -> None:
    """Write a field in which each term stands for some numbers."""
    terms = sorted(lists)
    places = np.repeat(np.arange(len(terms)), np.array([len(lists[t]) for t in terms], np.intp))
    numbers = np.fromiter(chain.from_iterable(map(lists.__getitem__, terms)), np.int32)
    _write(shards, field, [TermRows(terms, places, numbers)])


def _write(shards: Shards, field: str, batches: Iterable[TermRows]) -> None:
    starts: list[str] = []
    last = None
    for terms, counts, gaps in chain.from_iterable(map(_shards_of, batches)):
        shards.write(f"{field}/{len(starts)}", {"terms": terms, "counts": counts, "gaps": gaps})
        # Just enough of the first term to tell it from the one before.
        beginnings = (terms[0][:length] for length in range(len(terms[0]) + 1))
        starts.append(next(each for each in beginnings if last is None or each > last))
        last = terms[-1]
    shards.write(f"{field}/index", starts)


def _shards_of(batch: TermRows) -> Iterator[tuple[list[str], list[int], list[int]]]:
    """The terms that have slots, how many each has, and each slot's distance from the last."""
    pairs = batch.places.astype(np.int64) << 32 | batch.rows  # negative for a slot of -1
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    edges = pairs.searchsorted(np.arange(len(batch.terms) + 1) << 32)
    used = np.flatnonzero(np.diff(edges))
    terms = list(map(batch.terms.__getitem__, used.tolist()))
    edges = np.append(edges[used], len(pairs))
    slots = pairs.astype(np.int32)
    gaps = np.diff(slots, prepend=np.int32(0))
    gaps[edges[:-1]] = slots[edges[:-1]]
    items = edges + np.cumsum([0, *map(len, terms)])
    start = 0
    while start < len(terms):
        end = max(start + 1, int(items.searchsorted(items[start] + SHARD_ITEMS, "right")) - 1)
        some = edges[start : end + 1]
        yield terms[start:end], np.diff(some).tolist(), gaps[some[0] : some[-1]].tolist()
        start = end


class _Pairs:
    def __init__(self) -> None:
        self.terms = Numbering()
        self.numbers = array("I")
        self.rows = array("I")


class ResolvedTerms:
    """Gathers terms in any amount, from any process, as packed lexicons in a scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._pending: dict[str, _Pairs] = defaultdict(_Pairs)

    def add(self, field: str, terms: Iterable[str], *rows: int) -> None:
        """Give each of the terms to each of the rows. No term may hold a line feed."""
        pairs = self._pending[field]
        numbers = pairs.terms.of(terms)
        pairs.numbers.frombytes(numbers.repeat(len(rows)).tobytes())
        pairs.rows += array("I", rows) * len(numbers)
        if len(pairs.rows) > _PAIRS_IN_MEMORY:
            self._flush(field)

    def close(self) -> None:
        for field in list(self._pending):
            self._flush(field)

    def _flush(self, field: str) -> None:
        pairs = self._pending.pop(field, _Pairs())
        if pairs.rows:
            sections = pack_field(list(pairs.terms), np.array(pairs.numbers), np.array(pairs.rows))
            packed = msgspec.msgpack.encode(sections)
            with (self._scratch / f"{field}.{os.getpid()}").open("ab") as file:
                file.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)

    def lexicons(self, field: str) -> Iterator[Lexicon]:
        """Yield all that was added to a field here, or by another process that has closed."""
        self._flush(field)
        for path in self._scratch.glob(f"{field}.*"):
            with path.open("rb") as file:
                rest = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            while rest:
                end = _LENGTH_BYTES + int.from_bytes(rest[:_LENGTH_BYTES])
                packed, rest = rest[_LENGTH_BYTES:end], rest[end:]
                yield Lexicon(msgspec.msgpack.decode(packed, type=dict[str, memoryview]))


def resolve_paths(snapshot: Snapshot, resolved: ResolvedTerms) -> None:
    """Add each whole path, its dotted names, and what a shortened one is completed to."""
    known = snapshot.paths
    for number, (repo, path) in known.entries.items():
        rows = known.rows(np.array([number]))
        whole = (known.completed(repo, path) or "").replace("\n", "\0")
        files = [fold(known_part(each)) for each in (path.replace("\n", "\0"), whole) if each]
        resolved.add("file", files, *rows)
        resolved.add("path-dotted", dotted_names(path), *rows)
        if whole:
            resolved.add("path", segment_runs(whole), *rows)


def dotted_names(lines: str) -> set[str]:
    """Each run of two names or more that `.` or `::` join, folded and without spaces."""
    text = fold(respell(lines))
    backwards, length = text[::-1], len(text)
    chains = set()
    for found in _AFTER_NAME.finditer(text):
        start, end = found.span()
        name = _NAME_BACKWARDS.match(backwards, length - start)
        assert name is not None
        chains.add(text[length - name.end() : end])
    return set().union(*map(_runs, chains))


@lru_cache(maxsize=20_000)
def _runs(chain: str) -> list[str]:
    pieces = _JOINT.split("".join(chain.split()))  # names and joints in turn
    if len(pieces) == 3 and pieces[0]:  # as most are
        return ["".join(pieces)]
    return [
        "".join(pieces[start:end])
        for start in range(0 if pieces[0] else 2, len(pieces) - 2, 2)
        for end in range(start + 3, min(start + 2 * MAX_DOTTED_NAMES, len(pieces) + 1), 2)
    ]
