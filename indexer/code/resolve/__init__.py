"""Whether a name exists at a revision, and where it is defined. Only that tree is consulted."""

from collections.abc import Iterator

from indexer.code.outline import SymbolKind
from indexer.code.resolve import python, scoped
from indexer.code.resolve.names import Absent, Found, Name, Namespace, Reach, Reason, Symbol
from indexer.code.symbols import whole_file
from indexer.code.tree import Tree


def resolve(tree: Tree, name: Name) -> Found:
    """The definition that a whole name reaches in a tree or its mirrored submodules."""
    if name.namespace is Namespace.PYTHON:
        return python.resolve(tree, name.text)
    if name.namespace is Namespace.INCLUDE:
        return _header(tree, name)
    return scoped.resolve(tree, name)


def followed(symbol: Symbol) -> Symbol:
    """What an alias stands for. Any other symbol, or an alias that leads outside, is itself."""
    name = next(names_of(symbol))
    if name.namespace is not Namespace.PYTHON:
        return scoped.followed(symbol, name)
    target = python.followed(symbol)
    return target if isinstance(target, Symbol) else symbol


def names_of(symbol: Symbol) -> Iterator[Name]:
    """The whole names that reach a symbol, the one that users would write first."""
    namespace = scoped.namespace_of(symbol.key)
    if namespace is Namespace.PYTHON:
        yield from (Name(text, namespace) for text in python.public_names(symbol))
    elif namespace is Namespace.INCLUDE:
        yield Name(included_as(symbol.path), namespace)
    else:
        yield Name(symbol.definition.name, namespace)


def included_as(path: str) -> str:
    """How a header is named in `#include`: from its `include` directory, if it is in one."""
    return f"/{path}".rpartition("/include/")[2].lstrip("/")


def import_line(tree: Tree, name: Name, symbol: Symbol) -> str | None:
    """The statement that brings a name into a user's code. None if it needs none or has none."""
    # A member is reached through its outermost class, or its module's alias.
    parts = name.parts
    if name.namespace is Namespace.PYTHON:
        while parts[1:] and not python.is_importable(tree, ".".join(parts[:-1])):
            parts.pop()
        return (
            f"from {'.'.join(parts[:-1])} import {parts[-1]}" if parts[1:] else f"import {parts[0]}"
        )
    if name.namespace is Namespace.JAVA:
        outermost = symbol.path.rpartition("/")[2].removesuffix(".java")
        own = symbol.definition.name.split(".")
        return f"import {'.'.join(own[: own.index(outermost) + 1])};" if outermost in own else None
    if name.namespace is Namespace.REGISTERED or symbol.reach is Reach.FILE:
        return None
    if symbol.reach is Reach.USERS:
        return f"#include <{included_as(symbol.path)}>"
    return f'#include "{symbol.path}"'


def _header(tree: Tree, name: Name) -> Found:
    for each in tree.with_submodules:
        for key in each.codebase.symbols(name.leaf, ""):
            if included_as(key.path) == name.text and each.blob(key.path):
                return Symbol(each, key.path, whole_file(SymbolKind.HEADER))
    return Absent(Reason.MISSING, None, name.leaf)
