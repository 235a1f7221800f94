"""One committed state of the Whoosh index, read as bitmaps of row numbers."""

from __future__ import annotations

import os
import pickle
import struct
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyroaring import BitMap
from whoosh.index import TOC
from whoosh.index import IndexError as WhooshIndexError

from indexer.errors import IndexUnusable
from indexer.index.postings.lexicon import Lexicon
from indexer.index.postings.segment import COLUMNS, SegmentFile
from indexer.index.postings.storage import CheckedStorage
from indexer.lazy import np

INDEX_NAME = "MAIN"
# What Whoosh raises on a table of contents that is cut short or overwritten.
_UNREADABLE = (
    WhooshIndexError,
    FileNotFoundError,
    AssertionError,
    AttributeError,
    EOFError,
    LookupError,
    OverflowError,
    TypeError,
    ValueError,
    struct.error,
    pickle.UnpicklingError,
)


def _toc_name(generation: int) -> str:
    return f"_{INDEX_NAME}_{generation}.toc"


def _latest_generation(path: Path) -> int:
    numbers = (toc.stem.rpartition("_")[2] for toc in path.glob(f"_{INDEX_NAME}_*.toc"))
    return max(map(int, filter(str.isdecimal, numbers)), default=-1)


class PostingsReader:
    def __init__(self, path: Path) -> None:
        storage = CheckedStorage(str(path))
        while True:
            self.generation = _latest_generation(path)
            try:
                segments = TOC.read(storage, INDEX_NAME, self.generation).segments
                self.committed = storage.file_modified(_toc_name(self.generation))
                self.files = [SegmentFile(storage, segment) for segment in segments]
                break
            except _UNREADABLE as error:
                # A commit removes the files of the generation before it.
                if _latest_generation(path) == self.generation:
                    raise IndexUnusable(f"the index cannot be read ({error})") from error
        self._dead = BitMap()
        for file in self.files:
            self._dead |= BitMap(file.dead_rows())
        self._by_field: dict[str, list[Lexicon]] = {}
        generations = self.generation, self.generation + 1
        self._own_toc, self._next_toc = (str(path / _toc_name(n)) for n in generations)

    def is_latest(self) -> bool:
        """Return whether no commit has been made since this reader opened."""
        return not os.access(self._next_toc, os.F_OK) and os.access(self._own_toc, os.F_OK)

    def lexicons(self, field: str) -> list[Lexicon]:
        """A field's terms and rows in each segment that has any. Dead rows are among them."""
        if field not in self._by_field:
            self._by_field[field] = [found for f in self.files if (found := f.lexicon(field))]
        return self._by_field[field]

    def _live(self, bitmaps: Iterable[BitMap]) -> BitMap:
        rows = BitMap()
        for bitmap in bitmaps:
            rows |= bitmap
        rows -= self._dead
        return rows

    def rows(self, field: str, term: str) -> BitMap:
        """Return the live rows that have a term in a field."""
        key, rows = _key(term), BitMap()
        for lexicon in self.lexicons(field):
            if (number := lexicon.find(key)) is not None:
                rows |= lexicon.rows(number)
        rows -= self._dead
        return rows

    def rows_starting(self, field: str, prefix: str) -> BitMap:
        """The live rows with a term that begins with `prefix`."""
        found = ((lexicon, lexicon.starting(_key(prefix))) for lexicon in self.lexicons(field))
        return self._live(lexicon.union(np.arange(n.start, n.stop)) for lexicon, n in found if n)

    def rows_containing(self, field: str, fragment: str) -> BitMap:
        """The live rows with a term that contains `fragment`."""
        return self._live(
            lexicon.union(np.fromiter(lexicon.containing(_key(fragment)), np.intp))
            for lexicon in self.lexicons(field)
        )

    def known(self, field: str, terms: Iterable[str]) -> set[str]:
        """Return those of the terms that a field has. Deleted rows count too."""
        keys = {_key(term) for term in terms}
        return {key.decode() for lexicon in self.lexicons(field) for key in lexicon.among(keys)}

    def terms(self, field: str, prefix: str = "") -> Counter[str]:
        """Terms with a rough weight of use. Some may be left on dead rows only."""
        weights = defaultdict[str, int](int)
        for lexicon in self.lexicons(field):
            numbers = lexicon.starting(_key(prefix))
            for term, size in zip(lexicon.terms(numbers), lexicon.sizes(numbers), strict=True):
                weights[term] += size
        return Counter(weights)

    def column(self, name: str) -> np.ndarray:
        """A table of `segment.COLUMNS`, for live rows, in no particular order."""
        tables = [np.empty(0, COLUMNS[name])]
        for file in self.files:
            table = file.column(name)
            dead = file.dead_rows()
            tables.append(table[~np.isin(table["row"], dead)] if len(dead) else table)
        return np.concatenate(tables)

    def values(self, name: str, *columns: str) -> list[tuple[int, ...]]:
        """The same without NumPy: the number of each live row, and some of its other columns."""
        found = (each for file in self.files for each in file.values(name, "row", *columns))
        return [each for each in found if each[0] not in self._dead]

    def damaged_files(self) -> Iterator[str]:
        """The names of the segment files that fail their checksums."""
        return (file.name for file in self.files if not file.is_intact())


def _key(term: str) -> bytes:
    return term.replace("\n", "\0").encode()
