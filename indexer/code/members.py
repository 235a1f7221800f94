"""Which names may follow some text that ends inside a qualified name, such as `tvm.nd.ar`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from indexer.code.codebase import Codebase
from indexer.code.outline import SymbolKind
from indexer.code.resolve import python
from indexer.code.resolve.names import Absent, Found, Reason, Symbol
from indexer.code.symbols import Key, split
from indexer.code.tree import Tree
from indexer.progress import checkpoint

# For each member, ways to ask whether the default branch has it. It has gone if all say no.
Members = dict[str, list[Callable[[], bool]]]


def members(codebase: Codebase, scope: str, separator: str, start: str) -> Members:
    """The members that a scope has or had, and that begin with `start` in any case.

    A Python module's past members are those that it had in some release.
    """
    found: Members = defaultdict(list)
    for whole in _python_names(codebase, scope) if separator == "." else ():
        for member in _python_members(codebase, whole, start.lower()):
            found[member].append(partial(_may_exist, codebase.head, f"{whole}.{member}"))
    typed = re.escape(scope + separator)
    following = re.compile(rf"(?:^|\.|::){typed}((?i:{re.escape(start)})\w*)")
    for name, group in codebase.table.scopes(scope + separator, start, separator):
        if (match := following.search(name)) and match[1]:
            found[match[1]].append(partial(_has_any, codebase, group))
    return found


def _has_any(codebase: Codebase, group: str) -> bool:
    return any(is_defined(codebase.head, key) for key in codebase.table.in_group(group))


def is_defined(tree: Tree, key: Key) -> bool:
    return Symbol.at(tree, key) is not None


def _may_exist(tree: Tree, name: str) -> bool:
    found = python.resolve(tree, name)
    return not (isinstance(found, Absent) and found.reason is Reason.MISSING)


def _python_names(codebase: Codebase, scope: str) -> list[str]:
    """`scope` itself if it is whole, else what it is after the usual imports."""
    first, *rest = split(scope)
    if first in codebase.packages:
        return [scope]
    modules = codebase.table.aliased(first)
    if codebase.symbols(first):
        modules += [f"{package}.{first}" for package in sorted(codebase.packages)]
    return [".".join([module, *rest]) for module in dict.fromkeys(modules)]


def _python_members(codebase: Codebase, scope: str, start: str) -> set[str]:
    found: set[str] = set()
    for tree in codebase.head, *(tree for _, tree in codebase.releases_until(codebase.head)):
        checkpoint()
        for name in set(_written_in(python.resolve(tree, scope), set())) - found:
            is_wanted = name.lower().startswith(start) and (start or not name.startswith("_"))
            if is_wanted and _is_member(tree, scope, name):
                found.add(name)
    return found


def _is_member(tree: Tree, scope: str, name: str) -> bool:
    """What a module only imports for its own use, as `import os` does, is not worth offering."""
    found = python.resolve(tree, f"{scope}.{name}")
    if isinstance(found, Absent) or found.is_opaque:
        return False
    return not found.is_same(python.top_level(tree, name))


def _written_in(scope: Found, seen: set[str]) -> Iterator[str]:
    """The names that a module or class might have. Only resolving one tells whether it does."""
    owner = python.followed(scope) if isinstance(scope, Symbol) else scope
    if not isinstance(owner, Symbol) or owner.path in seen:
        return
    if owner.kind is SymbolKind.CLASS:
        for base in python.bases(owner):
            yield from _defined_in(base)
    elif owner.kind is SymbolKind.MODULE:
        seen.add(owner.path)
        yield from _defined_in(owner)
        directory, _, file_name = owner.path.rpartition("/")
        if file_name.startswith("__init__."):
            names = (each.removesuffix(".py") for each in owner.tree.names(directory))
            yield from (name for name in names if name.isidentifier() and name != "__init__")
        file = owner.tree.source(owner.path)
        for each in file.outline.imports if file else ():
            if each.name != "*":
                yield each.name
            else:
                yield from _written_in(python.source_of(owner, each), seen)


def _defined_in(owner: Symbol) -> Iterator[str]:
    file = owner.tree.source(owner.path)
    for name in file.by_name if file else ():
        scope, _, leaf = name.rpartition(".")
        if leaf and scope == owner.definition.name:
            yield leaf
