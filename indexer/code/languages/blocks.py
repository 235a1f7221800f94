"""Put an outline together from blocks, most of which were read in an earlier version.

A block is a few whole declarations, or the start or end of a class. What it yields depends only
on the scope that it stands in and on the bytes that its reader looked at. So wherever the same
bytes follow in the same scope, in any file, the block is not read again.
"""

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.languages.text import checksum
from indexer.code.outline import Definition, Import, Outline

END = b"\n\0"
"""Follows the text that readers get, so that the end of a file is bytes like any other."""

MAX_DEPTH = 50
"""How deep classes, namespaces and compound statements may nest."""

MAX_FAULTS = 100
"""After this many parts that do not parse, the rest of a file is given up."""

CACHE_BYTES = 60_000_000
"""Roughly the memory for each of the cache's two generations."""


class Open(Struct, frozen=True, gc=False):
    """The start of a class, whose `last` and `body` are known only at its `Close`."""

    definition: Definition


class Close(Struct, frozen=True, gc=False):
    line: int


class Filler(Struct, frozen=True, gc=False):
    """Code or comments, without layout, that belong to no member of the open class."""

    text: bytes


class Broken(Struct, frozen=True, gc=False):
    first: int
    last: int


class Include(Struct, frozen=True, gc=False):
    header: str


class Export(Struct, frozen=True, gc=False):
    """A change to `__all__`: `=`, `+` or `-`. The names are None if they are computed."""

    operator: str
    names: tuple[str, ...] | None


class Delete(Struct, frozen=True, gc=False):
    name: str


class Dynamic(Struct, frozen=True, gc=False):
    """A sign that the module makes names at run time."""


Item = Definition | Import | Open | Close | Filler | Broken | Include | Export | Delete | Dynamic


class Block(Struct, frozen=True, gc=False):
    items: tuple[Item, ...]
    """What it holds. The line on which the block starts is line 0."""
    scope: Hashable
    """The scope that the next block stands in."""
    size: int
    lines: int
    seen: bytes
    """The block, and as much of what follows as had a say in reading it."""


Reader = Callable[[bytes, int, Any], Block]
"""Reads the block at an offset, in a scope that is `()` at the start of a file."""


class _Cache:
    """The latest blocks that start with each paragraph. Those long unused are dropped."""

    def __init__(self) -> None:
        self.young: dict[Hashable, tuple[Block, ...]] = {}
        self.old: dict[Hashable, tuple[Block, ...]] = {}
        self.size = 0

    def block(self, read: Reader, data: bytes, start: int, scope: Hashable) -> Block:
        stop = data.find(b"\n\n", start + 24, start + 1500)
        key = read.__module__, scope, hash(data[start : stop if stop > 0 else start + 1500])
        known = self.young.get(key, ())
        for block in known:
            if data.startswith(block.seen, start):
                return block
        for block in self.old.pop(key, ()):
            if data.startswith(block.seen, start):
                break
        else:
            block = read(data, start, scope)
        self.young[key] = (block, *known[:2])
        self.size += _weight(block) - sum(map(_weight, known[2:]))
        if self.size > CACHE_BYTES:
            self.young, self.old, self.size = {}, self.young, 0
        return block


def _weight(block: Block) -> int:
    return 400 + len(block.seen) + 350 * len(block.items)


_cache = _Cache()


def read_blocks(read: Reader, data: bytes) -> Outline:
    """Return the outline of `data`, which `read` takes a block at a time."""
    last = data.count(b"\n", 0, -1) + 1
    data += END
    builder = _Builder()
    scope: Hashable = ()
    start, line = 0, 1
    while start < len(data):
        if len(builder.broken) >= MAX_FAULTS:
            builder.broken.append((line, last))
            break
        block = _cache.block(read, data, start, scope)
        builder.add(block.items, line)
        start += block.size
        line += block.lines
        scope = block.scope
    return builder.finish(last)


class _Builder:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.imports: list[Import] = []
        self.includes: list[str] = []
        self.exports: list[str] | None = None
        self.dynamic = False
        self.broken: list[tuple[int, int]] = []
        self.open: list[tuple[int, list[bytes]]] = []
        self.deleted: dict[str, tuple[int, int]] = {}

    def add(self, items: tuple[Item, ...], line: int) -> None:
        for item in items:
            if isinstance(item, Open):
                self.open.append((len(self.definitions), []))
                item = item.definition
            if isinstance(item, Definition):
                self.definitions.append(
                    replace(
                        item, line=item.line + line, first=item.first + line, last=item.last + line
                    )
                )
            elif isinstance(item, Include):
                self.includes.append(item.header)
            elif isinstance(item, Import):
                self.imports.append(replace(item, line=item.line + line))
            elif isinstance(item, Filler):
                if self.open:
                    self.open[-1][1].append(item.text)
            elif isinstance(item, Close):
                self._close(item.line + line)
            elif isinstance(item, Broken):
                self.broken.append((item.first + line, item.last + line))
            elif isinstance(item, Export):
                self._export(item)
            elif isinstance(item, Delete):
                self.deleted[item.name] = len(self.definitions), len(self.imports)
            else:
                self.dynamic = True

    def _close(self, line: int) -> None:
        index, filler = self.open.pop()
        self.definitions[index] = replace(
            self.definitions[index], last=line, body=checksum(b"".join(filler))
        )

    def _export(self, change: Export) -> None:
        if change.names is None or (change.operator != "=" and self.exports is None):
            self.exports, self.dynamic = None, True
        elif change.operator == "=" or self.exports is None:
            self.exports = list(change.names)
        elif change.operator == "+":
            self.exports += change.names
        else:
            self.exports = [name for name in self.exports if name not in change.names]

    def _drop_deleted(self) -> None:
        def kept(name: str, index: int, which: int) -> bool:
            while name and index >= self.deleted.get(name, (0, 0))[which]:
                name = name.rpartition(".")[0]
            return not name

        self.definitions = [
            each
            for index, each in enumerate(self.definitions)
            if each.kind == "registered" or kept(each.name, index, 0)
        ]
        self.imports = [each for i, each in enumerate(self.imports) if kept(each.name, i, 1)]

    def finish(self, last: int) -> Outline:
        while self.open:
            self._close(last)
        if self.deleted:
            self._drop_deleted()
        self.definitions.sort(key=attrgetter("line"))
        if self.definitions and self.definitions[-1].last > last:
            self.definitions[-1] = replace(self.definitions[-1], last=last)
        return Outline(
            tuple(self.definitions),
            tuple(self.imports),
            tuple(self.includes),
            None if self.exports is None else tuple(dict.fromkeys(self.exports)),
            self.dynamic,
            tuple(
                sorted({(min(max(first, 1), last), min(end, last)) for first, end in self.broken})
            ),
        )
