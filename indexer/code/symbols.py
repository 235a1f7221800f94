"""Which symbols a file has, and what tells one symbol from another."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from msgspec import Struct

from indexer.code.languages import language_of
from indexer.code.outline import Definition, Language, Outline, SymbolKind

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh")
FILE_KINDS = (SymbolKind.MODULE, SymbolKind.HEADER)
MEMBER_KINDS = (SymbolKind.METHOD, SymbolKind.PROPERTY)

SEPARATOR = re.compile(r"\.|::")
# Code that uses a project's API, or that belongs to another project.
_NOT_THE_LIBRARY = re.compile(
    r"(?:^|/)(?:tests?|3rdparty|third_?party|_?vendor(?:ed)?)/"
    r"|^(?:docs?|apps|examples?|tutorials?|gallery|benchmarks?)/"
)


class Key(Struct, frozen=True, array_like=True, gc=False):
    """A symbol in one file. A file is a symbol too, with an empty name."""

    path: str
    name: str
    overload: str
    kind: SymbolKind

    @property
    def leaf(self) -> str:
        """The last part of the name. A module's or header's comes from its path."""
        if self.name:
            return split(self.name)[-1]
        file = PurePosixPath(self.path)
        if self.kind is SymbolKind.HEADER:
            return file.name
        return file.parent.name if file.stem == "__init__" else file.stem

    @property
    def parts(self) -> list[str]:
        """The parts of the name. In Python, the directories and the module come first."""
        own = split(self.name) if self.name else []
        if self.kind is SymbolKind.REGISTERED or language_of(self.path) is not Language.PYTHON:
            return own
        return self.path.rpartition(".")[0].removesuffix("/__init__").split("/") + own

    @property
    def scope(self) -> str:
        return self.name.removesuffix(self.leaf).rstrip(".:")


def split(name: str) -> list[str]:
    """The parts of a name that is joined by `.` or `::`."""
    return name.replace("::", ".").split(".")


def is_outlined(path: str) -> bool:
    """Whether the symbol table covers a file: source code outside tests, docs and examples."""
    return language_of(path) is not None and not _NOT_THE_LIBRARY.search(path)


@lru_cache(maxsize=4_096)
def is_installed(path: str) -> bool:
    """Whether a file is a header that a project's users get: one in an `include` directory."""
    return path.endswith(HEADER_SUFFIXES) and "include" in path.split("/")


def definitions(path: str, outline: Outline) -> Iterator[Definition]:
    """What a file defines: itself, what is written in it, and the aliases of a header's `using`."""
    is_header = path.endswith(HEADER_SUFFIXES)
    if is_header or language_of(path) is Language.PYTHON:
        yield whole_file(SymbolKind.HEADER if is_header else SymbolKind.MODULE)
    yield from outline.definitions
    for used in outline.imports if is_header else ():
        target = "::".join(filter(None, [used.source, used.member]))
        signature = f"using {target}" if used.member else f"using namespace {target}"
        line = used.line
        yield Definition(used.name, SymbolKind.ALIAS, line, line, line, signature, target=target)


def whole_file(kind: SymbolKind) -> Definition:
    return Definition("", kind, 1, 1, 1, "")


def key_of(path: str, definition: Definition) -> Key:
    return Key(path, definition.name, definition.overload, definition.kind)
