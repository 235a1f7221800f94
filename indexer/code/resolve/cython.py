"""What a compiled module offers to Python, read from its Cython source by indentation.

The symbol table does not cover Cython, so these definitions have no timeline of their own.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from posixpath import dirname, split

from indexer.code.outline import Definition, SymbolKind
from indexer.code.resolve.names import Symbol
from indexer.code.tree import Tree

SUFFIXES = (".pyx", ".pxi")

_DIRECTORIES = ("cython", "_cython")
_DOCSTRING = re.compile(r'(?s)""".*?"""' r"|'''.*?'''")
# Whatever else `cdef` declares is hidden from Python.
_STATEMENT = re.compile(
    r"(?:cdef )?class (?P<class>\w+)(?:\((?P<bases>[\w., ]*)\))?:"
    r"|(?:def|cpdef(?: [^(=]+)?) (?P<function>\w+)\((?:[^()]|\([^()]*\))*\)"
    r"|(?:property|cdef (?:public|readonly) [^(=\n]+) (?P<property>\w+):?$"
    r"|(?P<constant>\w+) = .*",
    re.MULTILINE,
)
_INDENT = re.compile(r"(?m)^ *(?=[^\s#)])")


def source_of(tree: Tree, stem: str) -> str | None:
    """The `.pyx` file that is built into the module at a path without its suffix."""
    package, name = split(stem)
    homes = tree.remember(("cython", package), lambda: _homes(tree, package))
    return next(filter(tree.blob, (f"{home}/{name}.pyx" for home in [package, *homes])), None)


def _homes(tree: Tree, package: str) -> list[str]:
    # An empty package only receives what is built from the sources beside it.
    if (names := tree.names(package)) == ["__init__.py"]:
        names = tree.names(package := dirname(package))
    return [f"{package}/{name}" for name in _DIRECTORIES if name in names]


def defined(tree: Tree, path: str) -> dict[str, Symbol]:
    """The globals and `Class.member`s of a Cython file, and of the `.pxi` files beside it."""
    directory = dirname(path)

    def read() -> dict[str, Symbol]:
        paths = [f"{directory}/{each}" for each in tree.names(directory) if each.endswith(".pxi")]
        files = ((each, _definitions(tree.read(each) or b"")) for each in [*paths, path])
        return {each.name: Symbol(tree, file, each) for file, found in files for each in found}

    return tree.remember(("cython", directory, path), read)


def kept(old: Symbol, tree: Tree) -> Symbol | None:
    """A definition in a later tree: under its name, or the only new one that reads the same."""
    before, after = defined(old.tree, old.path), defined(tree, old.path)
    new = (symbol for name, symbol in after.items() if name not in before)
    same = [each for each in new if each.definition.signature == old.definition.signature]
    return after.get(old.definition.name) or (same[0] if len(same) == 1 else None)


@lru_cache(maxsize=128)
def _definitions(data: bytes) -> list[Definition]:
    text = _DOCSTRING.sub(lambda found: "\n" * found[0].count("\n"), data.decode(errors="replace"))
    # A property's setter has the name of its getter, which comes first.
    return list({each.name: each for each in reversed(list(_statements(text)))}.values())


def _statements(text: str) -> Iterator[Definition]:
    owner, depth, is_property, line, counted = "", 0, False, 1, 0
    for indent in _INDENT.finditer(text):
        width = len(indent[0])
        depth = (depth or width) if owner and width else 0  # that of the class's own statements
        if width != depth:
            continue
        owner = owner if width else ""
        if found := _STATEMENT.match(text, indent.end()):
            line, counted = line + text.count("\n", counted, indent.end()), indent.end()
            yield _definition(found, owner, line, is_property)
            owner = owner or found["class"] or ""
        is_property = text.startswith("@property", indent.end())


def _definition(found: re.Match[str], owner: str, line: int, is_property: bool) -> Definition:
    group = next(each for each in ("class", "function", "property", "constant") if found[each])
    kind = SymbolKind(group)
    if owner and kind is SymbolKind.FUNCTION:
        kind = SymbolKind.PROPERTY if is_property else SymbolKind.METHOD
    name = f"{owner}.{found[group]}" if owner else found[group]
    signature = " ".join(found[0].split()).removesuffix(":")
    bases = tuple(re.findall(r"[\w.]+", found["bases"] or ""))
    return Definition(name, kind, line, line, line, signature, bases=bases)
