"""The site's data files. They are scripts, because a page on `file://` may load nothing else."""

from collections.abc import Iterable
from pathlib import Path

import deflate
import msgspec
import numpy as np

# The number of a shard's first piece, and the size of its file.
Extent = tuple[int, int]

# On diffs, level 7 takes nearly twice the time and saves 3%.
LEVEL = 5


class Shards:
    """Writes the data files. `stamp` lets an open page notice that it was exported again."""

    def __init__(self, root: Path, stamp: str) -> None:
        self._root = root
        self._stamp = stamp

    def write(self, name: str, value: object) -> int:
        """Store a value as `NAME.js`, and return the size of that file."""
        packed = _base85(bytes(deflate.zlib_compress(msgspec.json.encode(value), LEVEL)))
        path = self._root / f"{name}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.write_bytes(f'arrived("{self._stamp}","{name}","{packed}")'.encode())


def _base85(data: bytes) -> str:
    """How many bytes pad the data, then five digits from `(` for every four, with `~` for `\\`.

    That is 6% shorter than base 64. The standard library's encoder is too slow for a whole site.
    """
    padding = -len(data) % 4
    words = np.frombuffer(data + bytes(padding), ">u4")
    digits = words[:, None] // 85 ** np.arange(4, -1, -1, dtype=np.uint32) % 85 + ord("(")
    text: str = digits.astype(np.uint8).tobytes().decode()
    return str(padding) + text.replace("\\", "~")


class Series:
    """Numbered pieces from `start` on, in shards of about `length` bytes before packing.

    Several processes may each write a stretch of one series. `write_index` joins them.
    """

    def __init__(self, shards: Shards, name: str, length: int, start: int) -> None:
        self._shards = shards
        self._name = name
        self._length = length
        self._start = start
        self._pending: list[msgspec.Raw] = []
        self._pending_length = 0
        self._extents: list[Extent] = []

    def add(self, piece: object) -> None:
        encoded = msgspec.json.encode(piece)
        if self._pending_length + len(encoded) > self._length:
            self._flush()
        self._pending.append(msgspec.Raw(encoded))
        self._pending_length += len(encoded)

    def _flush(self) -> None:
        if self._pending:
            size = self._shards.write(f"{self._name}/{self._start}", self._pending)
            self._extents.append((self._start, size))
            self._start += len(self._pending)
            self._pending, self._pending_length = [], 0

    def close(self) -> list[Extent]:
        self._flush()
        return self._extents


def write_index(shards: Shards, name: str, extents: Iterable[Extent]) -> None:
    """Say where each shard of a series starts, given them in order."""
    listed = list(extents)
    index = {"starts": [start for start, _ in listed], "sizes": [size for _, size in listed]}
    shards.write(f"{name}/index", index)
