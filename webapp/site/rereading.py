"""A snapshot for a worker, whose answers read the same commits again and again."""

import sys
from collections.abc import Sequence
from functools import partial

from cachetools import LRUCache
from msgspec.structs import replace
from zstandard import ZstdCompressor, ZstdDecompressor

from indexer.folder import DataFolder, IndexFolder
from indexer.index.rows import Result, Row, TextRef
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE

KEPT_RECORDS = 5_000
KEPT_CHUNKS = 16 * MEGABYTE
# In characters. A copy of a few chunks is unpacked as quickly as it would be cut up.
CHUNK = 32_768
LARGE_COPY = 4 * CHUNK


class RereadSnapshot(Snapshot):
    """Keeps records, and large commits in chunks, so that one file's diff costs only its own."""

    kept_text = 4 * MEGABYTE

    def __init__(self, folder: DataFolder, derived: IndexFolder) -> None:
        super().__init__(folder, derived)
        self._records: dict[int, Result | Row] = {}
        self._chunks = LRUCache[int, list[bytes]](KEPT_CHUNKS, _size)
        self._pack, self._unpack = ZstdCompressor(1).compress, ZstdDecompressor().decompress
        self._read, self.text = self.text, partial(self._text)

    def records(self, numbers: Sequence[int]) -> list[Result | Row]:
        if len(self._records) > KEPT_RECORDS:
            self._records.clear()
        if missing := [number for number in numbers if number not in self._records]:
            self._records.update(zip(missing, super().records(missing), strict=True))
        return [self._records[number] for number in numbers]

    def _text(self, ref: TextRef) -> str:
        if ref.copy not in self._chunks:
            whole = self._read(replace(ref, start=0, end=sys.maxsize))
            if len(whole) > LARGE_COPY:
                starts = range(0, len(whole), CHUNK)
                self._chunks[ref.copy] = [self._packed(whole[at : at + CHUNK]) for at in starts]
            return whole[ref.start : ref.end]
        first, start = divmod(ref.start, CHUNK)
        chunks = self._chunks[ref.copy][first : ref.end // CHUNK + 1]
        text = b"".join(map(self._unpack, chunks)).decode(errors="surrogatepass")
        return text[start : start + ref.end - ref.start]

    def _packed(self, text: str) -> bytes:
        # The compressor's own bytes keep as much memory as the text would.
        return bytes(memoryview(self._pack(text.encode(errors="surrogatepass"))))


def _size(chunks: list[bytes]) -> int:
    return min(sum(map(len, chunks)), KEPT_CHUNKS)
