"""A snapshot for a worker, whose answers read the same commits again and again."""

import sqlite3
import sys
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from zstandard import ZstdCompressor, ZstdDecompressor

from indexer.folder import DataFolder, IndexFolder
from indexer.index.rows import Result, Row, TextRef
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE

KEPT_RECORDS = 20_000
CHUNK = 8_192  # characters
# A copy of a few chunks is unpacked as quickly as it would be cut up.
LARGE_COPY = 2 * CHUNK


class RereadSnapshot(Snapshot):
    """Keeps records, and large commits in chunks, so that one file's diff costs only its own."""

    kept_text = 4 * MEGABYTE

    def __init__(self, folder: DataFolder, derived: IndexFolder) -> None:
        super().__init__(folder, derived)
        self._records: dict[int, Result | Row] = {}
        self._chunks = sqlite3.connect("")  # a temporary file
        self._chunks.execute("CREATE TABLE chunks (packed BLOB)")
        self._firsts: dict[int, int] = {}  # the rowid of each large copy's first chunk
        self._count = 0
        self._pack, self._unpack = ZstdCompressor(1).compress, ZstdDecompressor().decompress
        self._read, self.text = self.text, partial(self._text)

    def records(self, numbers: Sequence[int]) -> list[Result | Row]:
        if len(self._records) > KEPT_RECORDS:
            self._records.clear()
        if missing := [number for number in numbers if number not in self._records]:
            self._records.update(zip(missing, super().records(missing), strict=True))
        return [self._records[number] for number in numbers]

    def _text(self, ref: TextRef) -> str:
        if ref.copy not in self._firsts:
            whole = self._read(replace(ref, start=0, end=sys.maxsize))
            if len(whole) > LARGE_COPY:
                self._keep(ref.copy, whole)
            return whole[ref.start : ref.end]
        first, start = divmod(self._firsts[ref.copy] * CHUNK + ref.start, CHUNK)
        end = start + ref.end - ref.start
        sql = "SELECT packed FROM chunks WHERE rowid BETWEEN ? AND ?"
        chunks = self._chunks.execute(sql, (first, first + (end - 1) // CHUNK))
        text = b"".join(self._unpack(packed) for (packed,) in chunks)
        return text.decode(errors="surrogatepass")[start:end]

    def _keep(self, copy: int, text: str) -> None:
        self._firsts[copy] = self._count + 1
        chunks = (text[at : at + CHUNK] for at in range(0, len(text), CHUNK))
        packed = ([self._pack(chunk.encode(errors="surrogatepass"))] for chunk in chunks)
        self._count += self._chunks.executemany("INSERT INTO chunks VALUES (?)", packed).rowcount
