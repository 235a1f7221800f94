"""The results of a query, in order, checked against their text only as far as they are read."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from time import thread_time

from pyroaring import BitMap

from indexer.index.bitmaps import Numbers
from indexer.index.layout import Mask
from indexer.index.rows import Category, FileRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.lazy import np
from indexer.search.plan.planner import Plan
from indexer.search.plan.row_text import RowText
from indexer.search.query.parser import Query

# What opening a row costs, in characters of text.
ROW_COST = 2000
# Some patterns read a hundred times slower than others, so their time is charged as text too.
SECOND_COST = 200_000_000
# One call on the catalog costs as much as several records, so they are read in runs.
_RECORDS_AT_ONCE = 24
_KEPT_RECORDS = 2000


class WorkLimit(Exception):
    """A search has read all the text that it may."""


class Matches:
    """Iterates over the ordinals of a query's results. `budget` limits the characters read."""

    def __init__(
        self,
        snapshot: Snapshot,
        query: Query,
        *,
        budget: int | None = None,
        now: datetime | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.query = query
        self.plan = Plan(snapshot, query, now)
        self.budget = budget
        self.spent = 0
        self._started = thread_time()
        self.stopped = False  # by the budget, so there may be results that were not seen
        self._filter = self.plan.filter
        layout = snapshot.layout
        self.confirmed: Mask = layout.touched(self._filter.sure)
        self._possible = self.confirmed
        if not self._filter.exact:
            self._possible = layout.touched(self._filter.possible)
        self.candidates = self._ordered(np.flatnonzero(self._possible))
        self._members = self._filter.possible.to_array()
        self._verdicts: dict[int, bool] = {}
        self._records: dict[int, Result | Row] = {}
        self._texts: dict[int, RowText] = {}
        self._texts_ordinal = -1
        self._unpacked = 0

    def _ordered(self, ordinals: Numbers) -> Numbers:
        layout = self.snapshot.layout
        if self.query.sort == "oldest":
            ordinals = ordinals[::-1]
            is_talk = layout.category[ordinals] == Category.DISCUSSION
            return np.append(ordinals[~is_talk], ordinals[is_talk])
        if self.query.sort != "newest":
            for covers in reversed(self.plan.favoured):
                favoured = layout.touched(covers)[ordinals]
                ordinals = np.append(ordinals[favoured], ordinals[~favoured])
        return ordinals

    def __iter__(self) -> Iterator[int]:
        return self.among(self.candidates)

    def among(self, candidates: Numbers) -> Iterator[int]:
        """Those candidates that match. It ends early, setting `stopped`, if the budget does."""
        try:
            yield from (ordinal for ordinal in map(int, candidates) if self._confirm(ordinal))
        except WorkLimit:
            self.stopped = True

    def _confirm(self, ordinal: int) -> bool:
        if not self.confirmed[ordinal] and self._possible[ordinal]:
            cover = self.snapshot.layout.cover.item(ordinal)
            rows = self._candidate_rows(ordinal) or [cover]
            matched = any(self._holds(cover, row) for row in rows)
            self.confirmed[ordinal] = self._possible[ordinal] = matched
        return bool(self.confirmed[ordinal])

    def _holds(self, cover: int, row: int) -> bool:
        if row not in self._verdicts:
            self._verdicts[row] = self._filter.holds(cover, row, self)
        return self._verdicts[row]

    @contextmanager
    def _spending(self, effort: int) -> Iterator[None]:
        """Run optional work until `effort` is used up, without marking the search as stopped."""
        budget = self.budget
        self.budget = self.spent + effort if budget is None else min(budget, self.spent + effort)
        try:
            with suppress(WorkLimit):
                yield
        finally:
            self.budget = budget

    def settle(self, effort: int) -> None:
        """Check the remaining candidates, for as long as `effort` characters last."""
        if not self._filter.exact:
            with self._spending(effort):
                for ordinal in np.flatnonzero(self._possible & ~self.confirmed).tolist():
                    self._confirm(ordinal)

    def confirmed_rows(self, effort: int) -> tuple[BitMap, bool]:
        """The matching rows of the confirmed results, and whether `effort` sufficed for all."""
        if self._filter.exact:
            return self._filter.sure, True
        rows = self._filter.sure.copy()
        with self._spending(effort):
            for ordinal in np.flatnonzero(self.confirmed).tolist():
                rows.update(self.rows(ordinal))
            return rows, True
        return rows, False

    @property
    def total(self) -> int:
        """The results confirmed so far: all of them if `is_settled`, else a lower bound."""
        return int(np.count_nonzero(self.confirmed))

    @property
    def is_settled(self) -> bool:
        """Whether `total` is exact."""
        return self._filter.exact or self.total == int(np.count_nonzero(self._possible))

    def unrefuted(self) -> Mask:
        """The results that match or have yet to be checked."""
        return self._possible

    def own_rows(self, ordinal: int) -> Sequence[int]:
        """Return a result's candidate rows, without those that match only through its cover."""
        rows = self.snapshot.layout.rows(ordinal)
        first = bisect_left(self._members, rows.start)
        return self._members[first : bisect_left(self._members, rows.stop, first)]

    def _candidate_rows(self, ordinal: int) -> Sequence[int]:
        layout = self.snapshot.layout
        whole = layout.cover.item(ordinal) in self._filter.possible
        return layout.rows(ordinal) if whole else self.own_rows(ordinal)

    def rows(self, ordinal: int) -> Sequence[int]:
        """The matching rows of a result. May raise `WorkLimit` where there is a budget."""
        rows = self._candidate_rows(ordinal)
        cover = self.snapshot.layout.cover.item(ordinal)
        if self._filter.exact or cover in self._filter.sure:
            return rows
        sure = self._filter.sure
        return [row for row in rows if row in sure or self._holds(cover, row)]

    def texts(self, row: int) -> RowText:
        """A row's text, kept until another result is looked at."""
        if row not in self._texts:
            record = self._record(row)
            if (ordinal := self.snapshot.layout.ordinal_of.item(row)) != self._texts_ordinal:
                self._texts, self._texts_ordinal, self._unpacked = {}, ordinal, 0
            self._texts[row] = RowText(self.snapshot, record)
            # Reaching a diff means unpacking its mail, at least that far.
            reach = record.diff.end if isinstance(record, FileRow) and record.diff else 0
            self.spent += max(0, reach - self._unpacked) // 2
            self._unpacked = max(reach, self._unpacked)
        texts = self._texts[row]
        self.spent += ROW_COST + texts.record.size
        if self.plan.has_regex:
            self.spent = max(self.spent, int((thread_time() - self._started) * SECOND_COST))
        if self.budget is not None and self.spent > self.budget:
            raise WorkLimit
        return texts

    def _record(self, row: int) -> Result | Row:
        """Also reads the candidates numbered near the row. They are near in time, so come next."""
        if row not in self._records:
            if len(self._records) > _KEPT_RECORDS:
                self._records.clear()
            first = bisect_left(self._members, row) // _RECORDS_AT_ONCE * _RECORDS_AT_ONCE
            rows = list(
                {row, *self._members[first : first + _RECORDS_AT_ONCE]} - self._records.keys()
            )
            self._records.update(zip(rows, self.snapshot.records(rows), strict=True))
        return self._records[row]
