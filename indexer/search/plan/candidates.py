"""A query bound to a snapshot: the rows that surely match, and those whose text must be read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Protocol

from msgspec import Struct
from pyroaring import BitMap

from indexer.index.layout import Layout
from indexer.index.rows import FileRow
from indexer.search.plan.occurrences import Pattern
from indexer.search.plan.row_text import SIDES, Hit, Place, RowText
from indexer.search.views import LineView, NameChange


class Edit(Struct, frozen=True):
    """What one file's diff did to a definition, according to the symbol table."""

    row: int
    change: NameChange
    lines: list[LineView]  # where it begins, on each side


Edits = dict[FileRow, Edit]


class Reader(Protocol):
    def texts(self, row: int) -> RowText: ...


class Filter(ABC):
    sure: BitMap
    possible: BitMap  # includes the sure rows, and is the same object if there are no others

    @abstractmethod
    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        """Whether a row of the result with this cover matches. `reader` gives text if needed."""

    @property
    def exact(self) -> bool:
        """Whether the bitmaps decide every row, so that no text need be read."""
        return self.possible is self.sure


class Known(Filter):
    """A term that the index alone decides."""

    def __init__(self, rows: BitMap) -> None:
        self.sure = self.possible = rows

    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        return row in self.sure or cover in self.sure


class InText(Known):
    """A pattern in some places. Candidates are checked against the stored text.

    The rows of `edits` match too, whether or not their changed lines spell the name.
    """

    def __init__(
        self,
        pattern: Pattern,
        places: Sequence[Place],
        sure: BitMap,
        candidates: BitMap | None = None,
        *,
        defining: bool = False,
        edits: Edits | None = None,
    ) -> None:
        self._edits = edits or {}
        if edits:
            sure = sure | BitMap(edit.row for edit in edits.values())
        super().__init__(sure)
        self.pattern = pattern
        self.places = places
        self.defining = defining
        self._prose_places = [place for place in places if place not in SIDES]
        self.in_code = len(self._prose_places) < len(places)
        if candidates and not candidates <= sure:
            self.possible = sure | candidates
        self._covers: dict[int, bool] = {}

    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        if super().holds(cover, row, reader):
            return True
        if cover in self.possible:
            if cover not in self._covers:
                self._covers[cover] = self._occurs(reader.texts(cover))
            if self._covers[cover]:
                return True
        return row != cover and row in self.possible and self._occurs(reader.texts(row))

    def _occurs(self, texts: RowText) -> bool:
        for place in self._prose_places:
            if any(self.pattern.occurs(text, prose=place == "message") for text in texts.at(place)):
                return True
        return self.in_code and any(hit.side in self.places for hit in self.hits(texts))

    def hits(self, texts: RowText) -> Iterator[Hit]:
        """Yield the matches on both removed and added lines, whichever side the term names."""
        hits = texts.hits(self.pattern)
        return filter(Hit.is_definition, hits) if self.defining else hits

    def edit(self, texts: RowText) -> Edit | None:
        """What this file's diff does to the definition sought, if anything."""
        return self._edits.get(texts.record) if isinstance(texts.record, FileRow) else None


class AllOf(Filter):
    def __init__(self, parts: Sequence[Filter], layout: Layout) -> None:
        # Those that need no text come first, to spare the reading.
        self.parts = sorted(parts, key=lambda part: not part.exact)
        wanted = [part for part in parts if not isinstance(part, NoneOf)]
        unwanted = [part.part for part in parts if isinstance(part, NoneOf)]

        def combined(sets: list[BitMap], less: list[BitMap]) -> BitMap:
            rows = reduce(layout.both, sorted(sets, key=len)) if sets else layout.covers
            return reduce(layout.without, less, rows)

        self.sure = combined([p.sure for p in wanted], [p.possible for p in unwanted])
        self.possible = self.sure
        if not all(part.exact for part in parts):
            self.possible = combined([p.possible for p in wanted], [p.sure for p in unwanted])

    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        return all(part.holds(cover, row, reader) for part in self.parts)


class AnyOf(Filter):
    def __init__(self, parts: Sequence[Filter]) -> None:
        self.parts = sorted(parts, key=lambda part: not part.exact)
        self.sure = self.possible = BitMap.union(*(part.sure for part in parts))
        if not all(part.exact for part in parts):
            self.possible = BitMap.union(*(part.possible for part in parts))

    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        return any(part.holds(cover, row, reader) for part in self.parts)


class NoneOf(Filter):
    """A negation. Its sets are lazy, because `AllOf` subtracts `part` without needing them."""

    def __init__(self, part: Filter, layout: Layout) -> None:
        self.part = part
        self._layout = layout

    @cached_property
    def sure(self) -> BitMap:  # type: ignore[override]
        return self._layout.without(self._layout.covers, self.part.possible)

    @cached_property
    def possible(self) -> BitMap:  # type: ignore[override]
        return (
            self.sure if self.exact else self._layout.without(self._layout.covers, self.part.sure)
        )

    @property
    def exact(self) -> bool:
        return self.part.exact

    def holds(self, cover: int, row: int, reader: Reader) -> bool:
        return not self.part.holds(cover, row, reader)
