"""A segment's one file: named sections, read in place through a memory map."""

from __future__ import annotations

import mmap
import os
import struct
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import msgspec
import zstandard
from pyroaring import BitMap
from whoosh.codec.whoosh3 import W3Segment

from indexer.errors import IndexUnusable
from indexer.index.bitmaps import Numbers
from indexer.index.postings.lexicon import SECTIONS, Lexicon
from indexer.lazy import np

EXTENSION = ".bitmaps"

# Values kept beside the postings, in tables whose first column is a row number.
# The types are letters that NumPy and `struct` read alike.
COLUMNS = {
    # One for each document, in the order of Whoosh's document numbers.
    "documents": [("row", "I")],
    # One for each result: where its rows are, and what orders it.
    "covers": [
        ("row", "I"),
        ("first", "I"),
        ("count", "I"),
        ("category", "B"),
        ("time", "q"),
        ("position", "I"),
        ("authored", "q"),
        ("id", "Q"),
        ("repo", "I"),
    ],
    # One for each path of a row, by the path's number in the catalog.
    "paths": [("row", "I"), ("path", "I")],
}

Sections = Iterable[tuple[str, bytes]]


def pack_stored(ids_and_paths: list[tuple[str, str | None]]) -> tuple[str, bytes]:
    """The name and bytes of the section that holds each document's stored fields."""
    return "stored", zstandard.compress(msgspec.msgpack.encode(ids_and_paths))


def field_sections(field: str, packed: dict[str, bytes]) -> Sections:
    """A field's packed lexicon as sections named `FIELD.PART`."""
    return [(f"{field}.{name}", data) for name, data in packed.items()]


class BitmapSegment(W3Segment):
    """What Whoosh's table of contents records of a segment."""

    def __init__(self, codec: Any, indexname: str) -> None:
        super().__init__(codec, indexname, deleted=BitMap())
        self.sections: dict[str, tuple[int, int]] = {}
        self.size = 0
        self.checksum = 0

    def should_assemble(self) -> bool:
        return False

    def write(self, storage: Any, sections: Sections) -> None:
        """Write and sync the segment's file, and record its offsets and checksum."""
        with self.create_file(storage, EXTENSION).file as file:
            for name, data in sections:
                padded = data + bytes(-len(data) % 8)
                self.sections[name] = self.size, self.size + len(data)
                self.size += file.write(padded)
                self.checksum = zlib.crc32(padded, self.checksum)
            file.flush()
            os.fsync(file.fileno())


class SegmentFile:
    """Reads one segment through a memory map. Any number of threads can share it."""

    def __init__(self, storage: Any, segment: BitmapSegment) -> None:
        self.segment = segment
        self.name = segment.make_filename(EXTENSION)
        with storage.open_file(self.name).file as file:
            if os.fstat(file.fileno()).st_size != segment.size:
                raise IndexUnusable(f"the index file {self.name} has the wrong size")
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._data = memoryview(self._map)
        self._lexicons: dict[str, Lexicon | None] = {}

    def _section(self, name: str) -> memoryview:
        start, end = self.segment.sections[name]
        return self._data[start:end]

    def is_intact(self) -> bool:
        """Whether the file matches its checksum. This reads all of it."""
        checksum = zlib.crc32(self._data)
        if sys.platform != "win32":  # or checking an index would keep the whole of it resident
            self._map.madvise(mmap.MADV_DONTNEED)
        return checksum == self.segment.checksum

    def column(self, name: str) -> np.ndarray:
        """One table of `COLUMNS`, dead rows included."""
        return np.frombuffer(self._section(name), COLUMNS[name])

    @cached_property
    def rows(self) -> Numbers:
        """The row number of each document, ascending."""
        return self.column("documents")["row"]

    def values(self, name: str, *columns: str) -> Iterator[tuple[int, ...]]:
        """Some columns of a table, in the table's order and with dead rows. It needs no NumPy."""
        codes = (
            code if column in columns else f"{struct.calcsize(code)}x"
            for column, code in COLUMNS[name]
        )
        return struct.iter_unpack("=" + "".join(codes), self._section(name))

    def dead_rows(self) -> list[int]:
        rows = self._section("documents").cast("I")
        return [rows[number] for number in self.segment.deleted_docs()]

    def document_numbers(self, rows: Numbers) -> list[int]:
        """The numbers in this segment of those rows that it holds."""
        places = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        numbers: list[int] = places[self.rows[places] == rows].tolist()
        return numbers

    @cached_property
    def stored(self) -> list[tuple[str, str | None]]:
        """The id and path of each document."""
        packed = zstandard.decompress(self._section("stored"))
        return msgspec.msgpack.decode(packed, type=list[tuple[str, str | None]])

    def fields(self) -> Iterator[str]:
        names = self.segment.sections
        return (name.removesuffix(".terms") for name in names if name.endswith(".terms"))

    def lexicon(self, field: str) -> Lexicon | None:
        """A field's terms, or None if this segment has none."""
        if field not in self._lexicons:
            lexicon = None
            if f"{field}.terms" in self.segment.sections:
                lexicon = Lexicon({name: self._section(f"{field}.{name}") for name in SECTIONS})
            self._lexicons[field] = lexicon
        return self._lexicons[field]
