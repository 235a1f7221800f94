"""The site's data files. They are scripts, because a page on `file://` may load nothing else."""

import zlib
from base64 import b64encode
from pathlib import Path

import msgspec


class Shards:
    """Writes the data files. `stamp` lets an open page notice that it was exported again."""

    def __init__(self, root: Path, stamp: str) -> None:
        self._root = root
        self._stamp = stamp

    def write(self, name: str, value: object) -> int:
        """Store a value as `NAME.js`, and return the size of that file."""
        packed = b64encode(zlib.compress(msgspec.json.encode(value), 4))
        path = self._root / f"{name}.js"
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.write_bytes(f'arrived("{self._stamp}","{name}","{packed.decode()}")'.encode())


class Series:
    """One piece of HTML for every slot, in shards of about `length` characters."""

    def __init__(self, shards: Shards, name: str, length: int) -> None:
        self._shards = shards
        self._name = name
        self._length = length
        self._pending: list[str] = []
        self._pending_length = 0
        self._starts = [0]
        self._sizes: list[int] = []

    def add(self, html: str) -> None:
        if self._pending_length + len(html) > self._length:
            self._flush()
        self._pending.append(str(html))
        self._pending_length += len(html) + 1

    def _flush(self) -> None:
        if self._pending:
            name = f"{self._name}/{len(self._sizes)}"
            self._sizes.append(self._shards.write(name, self._pending))
            self._starts.append(self._starts[-1] + len(self._pending))
            self._pending, self._pending_length = [], 0

    def close(self) -> None:
        self._flush()
        self._shards.write(f"{self._name}/index", {"starts": self._starts, "sizes": self._sizes})
