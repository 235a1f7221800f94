"""Which rows belong to which result, and the algebra of sets of rows.

A set of rows is a bitmap in which a cover stands for all the rows under it. So a commit term
needs no expanding, however many files the commit has.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pyroaring import BitMap

from indexer.index.bitmaps import Numbers, ranges, to_array, to_bitmap
from indexer.index.postings.merged import TermRows
from indexer.index.rows import NO_TIME, Category
from indexer.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Mask = NDArray[np.bool_]
else:
    Mask = Any


class Layout:
    """Arrays with one item for each result. The index into them is the result's *ordinal*.

    Ordinal 0 is the newest commit. Threads follow the commits, and are also newest first.
    """

    def __init__(self, covers: np.ndarray) -> None:
        keys = [covers[name] for name in ("repo", "id", "authored", "position", "time")]
        table = covers[np.lexsort([*keys, covers["category"] != Category.DISCUSSION])[::-1]]
        self.cover: Numbers = table["row"].copy()
        self.first: Numbers = table["first"].copy()
        self.count: Numbers = table["count"].copy()
        self.category: Numbers = table["category"].copy()
        self.time: Numbers = table["time"].copy()
        self.authored: Numbers = table["authored"].copy()
        self.covers = to_bitmap(self.cover)
        ordinals = np.arange(len(table), dtype=np.int32)
        last_row = max(self.cover.max(initial=0), (self.first + self.count).max(initial=0))
        # A step up where a result's rows start and down where they end, summed. Dead rows get -1.
        steps = np.zeros(last_row + 1, np.int32)
        steps[0] = -1
        np.add.at(steps, self.first, ordinals + 1)
        np.subtract.at(steps, self.first + self.count, ordinals + 1)
        self.ordinal_of: Numbers = np.cumsum(steps, out=steps)
        self.ordinal_of[self.cover] = ordinals

    def __len__(self) -> int:
        return len(self.cover)

    @cached_property
    def _months(self) -> tuple[list[str], Numbers]:
        """The name of each month that has a result, and each result's place among them."""
        months = self.time.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
        numbers, places = np.unique(months, return_inverse=True)
        return [f"{1970 + n // 12:04}-{n % 12 + 1:02}" for n in numbers.tolist()], places

    def months(self, ordinals: Numbers) -> dict[str, int]:
        """How many of some results fall in each month, oldest first."""
        names, places = self._months
        counts = np.bincount(places[ordinals[self.time[ordinals] != NO_TIME]]).tolist()
        return {name: count for name, count in zip(names, counts, strict=False) if count}

    def rows(self, ordinal: int) -> range:
        """The row numbers of a result's files or mails."""
        first = self.first.item(ordinal)
        return range(first, first + self.count.item(ordinal))

    def touched(self, rows: BitMap) -> Mask:
        """For each result, whether any of its rows is in the set."""
        mask = np.zeros(len(self), np.bool_)
        mask[self.ordinal_of.take(to_array(rows)).astype(np.intp)] = True
        return mask

    def ordinals(self, rows: BitMap) -> Numbers:
        """Return the ordinals of the results that have a row in the set, in ascending order."""
        return np.flatnonzero(self.touched(rows))

    def between(self, times: Numbers, start: int | None, end: int | None) -> BitMap:
        """The results whose time is from `start` up to, but not at, `end`."""
        within = times >= (NO_TIME + 1 if start is None else start)
        return to_bitmap(self.cover[within if end is None else within & (times < end)])

    def expanded(self, rows: BitMap) -> BitMap:
        """The same set with the rows under each cover spelled out."""
        ordinals = self.ordinal_of.take(to_array(rows & self.covers))
        return rows | to_bitmap(ranges(self.first[ordinals], self.count[ordinals]))

    def both(self, left: BitMap, right: BitMap) -> BitMap:
        """Return the intersection of two sets, in which a cover stands for all its rows."""
        return (left & right) | self._under(left, right) | self._under(right, left)

    def _under(self, rows: BitMap, others: BitMap) -> BitMap:
        """Those of `rows` whose cover is among `others`."""
        covers = others & self.covers
        if not covers or not (loose := rows - self.covers):
            return BitMap()
        numbers = to_array(loose)
        return to_bitmap(numbers[self.touched(covers).take(self.ordinal_of.take(numbers))])

    def without(self, rows: BitMap, unwanted: BitMap) -> BitMap:
        """Return the difference of two sets, in which a cover stands for all its rows."""
        rows = rows - unwanted - self._under(rows, unwanted)
        # A cover stops standing for its rows once it has lost some of them.
        broken = to_bitmap(self.cover[self.touched(unwanted - self.covers)]) & rows
        return (rows | self.expanded(broken)) - broken - unwanted


class Labels:
    """Names, each with the results whose covers bear it, to be counted in one step."""

    def __init__(
        self, layout: Layout, field: TermRows, names: Mapping[str, str] | None = None
    ) -> None:
        """With `names`, only the terms that it has are counted, and go by those names."""
        self._names = [(names or {}).get(term, term) for term in field.terms]
        is_named = np.array([names is None or term in names for term in field.terms], np.bool_)
        kept = np.flatnonzero(is_named[field.places] & np.isin(field.rows, layout.cover))
        kept = kept[np.argsort(field.places[kept])]
        self._edges = field.places[kept].searchsorted(np.arange(len(field.terms) + 1))
        self._ordinals = layout.ordinal_of[field.rows[kept]].astype(np.intp)

    def counts(self, among: Mask | None = None) -> list[tuple[str, int]]:
        """Return each name with its count of results, or of those in `among`, commonest first."""
        edges = self._edges
        if among is not None:
            edges = np.flatnonzero(among.take(self._ordinals)).searchsorted(edges)
        counts = np.diff(edges)
        used = np.flatnonzero(counts)
        used = used[np.argsort(-counts[used], kind="stable")]
        return list(
            zip(map(self._names.__getitem__, used.tolist()), counts[used].tolist(), strict=True)
        )
