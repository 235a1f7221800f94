"""Look up names that do not depend on their file: C++ and Java names, and registered strings."""

import re
from collections.abc import Iterator
from functools import lru_cache

from indexer.code.codebase import Codebase
from indexer.code.languages import language_of
from indexer.code.outline import Language, SymbolKind
from indexer.code.resolve.names import Absent, Found, Name, Namespace, Reach, Reason, Symbol
from indexer.code.symbols import Key
from indexer.code.tree import SourceFile, Tree

_NAMESPACES = {each: Namespace(each) for each in Language}
_INESSENTIAL = re.compile(r"\b(?:const|final)\b|\w+(?:\.(?=\w)|::)|[\s&]")


def resolve(tree: Tree, name: Name) -> Found:
    """The best declaration of a name: found as it is, inherited, or brought in by `using`."""
    if found := _lookup(tree, name, set()):
        return found
    if any(file.may_hide(name.leaf) for _, file in _files(tree, name)):
        return Absent(Reason.UNPARSED, None, name.leaf)
    return Absent(Reason.MISSING, None, name.leaf)


def declarations(tree: Tree, name: Name) -> list[Symbol]:
    """Every declaration and definition under exactly this name, the most public first."""
    is_string = name.namespace is Namespace.REGISTERED
    found = [
        Symbol(each, file.path, definition)
        for each, file in _files(tree, name)
        for definition in file.by_name.get(name.text, [])
        if (definition.kind is SymbolKind.REGISTERED) == is_string
        and (not name.overload or is_same_overload(definition.overload, name.overload))
    ]
    if found[1:]:
        found.sort(key=lambda s: (-s.reach, s.kind is SymbolKind.ALIAS, s.path))
    return found


def is_only_in_some_forms(tree: Tree, name: Name) -> bool:
    """Whether a member that resolves is missing from some specialisation of its template."""
    scope = _lookup(tree, name.scope, set())
    if scope is None:
        return False
    whole = name.of(followed(scope, name).definition.name)
    members = declarations(tree, whole.of(whole.text, name.leaf))
    forms = [s for s in declarations(tree, whole) if s.definition.signature.startswith("template")]
    return len(forms) > 1 and any(
        not form.definition.bases and not any(_encloses(form, each) for each in members)
        for form in forms
    )


def _encloses(outer: Symbol, inner: Symbol) -> bool:
    lines = range(outer.definition.first, outer.definition.last + 1)
    return inner.path == outer.path and inner.definition.line in lines


def followed(symbol: Symbol, name: Name) -> Symbol:
    """What a chain of aliases stands for, as far as it is mirrored."""
    seen = [symbol]
    while seen[-1].kind is SymbolKind.ALIAS:
        alias = seen[-1]
        targets = (_lookup(alias.tree, each, set()) for each in _readings(alias, name))
        target = next((t for t in targets if t and not any(map(t.is_same, seen))), None)
        if target is None:
            break
        seen.append(target)
    return seen[-1]


def _readings(symbol: Symbol, name: Name, written: str | None = None) -> Iterator[Name]:
    """The whole names that `written`, or an alias's target, may have beside `symbol`."""
    written = (written or symbol.definition.target).partition("<")[0].strip(": ")
    file = symbol.tree.source(symbol.path)
    if name.namespace is Namespace.JAVA and file:
        first, _, rest = written.partition(".")
        for each in file.outline.imports:
            if each.name in (first, "*"):
                yield name.of(each.source, first, rest)
    yield from outward(name.of(symbol.key.scope), written)


def outward(scope: Name, written: str) -> Iterator[Name]:
    """`written` in a scope and in each that encloses it, innermost first."""
    parts = scope.parts if scope.text else []
    for length in range(len(parts), -1, -1):
        yield scope.of(*parts[:length], written)


def namespace_of(key: Key) -> Namespace:
    if key.kind is SymbolKind.REGISTERED:
        return Namespace.REGISTERED
    if key.kind is SymbolKind.HEADER:
        return Namespace.INCLUDE
    return _NAMESPACES[language_of(key.path) or Language.PYTHON]  # or Cython


def _files(tree: Tree, name: Name) -> Iterator[tuple[Tree, SourceFile]]:
    """The files of a tree that have had the name at some time."""
    for each in tree.with_submodules:
        keys = each.codebase.symbols(name.leaf, name.text)
        for path in {key.path for key in keys if namespace_of(key) is name.namespace}:
            if file := each.source(path):
                yield each, file


def _has_leaf(codebase: Codebase, name: Name) -> bool:
    return any(namespace_of(key) is name.namespace for key in codebase.symbols(name.leaf))


def _lookup(tree: Tree, name: Name, seen: set[Name], *, is_scope: bool = False) -> Symbol | None:
    if name in seen or not name.text:
        return None
    seen.add(name)
    # Most scopes are namespaces, which are no symbols and would be sought everywhere.
    if is_scope and not any(_has_leaf(each.codebase, name) for each in tree.with_submodules):
        return None
    own = next(iter(declarations(tree, name)), None)
    if name.namespace is Namespace.REGISTERED or (own and own.reach is Reach.USERS):
        return own
    if own and own.kind is SymbolKind.METHOD:
        return own
    scope = name.scope
    # All members of a scope share what is behind it. While that is worked out, `seen` ends cycles.
    scopes = (
        _scopes_behind(tree, scope, seen)
        if is_scope
        else tree.remember(("behind", scope), lambda: list(_scopes_behind(tree, scope, set())))
    )
    if not scopes:
        return own
    members = (Name(s.of(s.text, name.leaf).text, s.namespace, name.overload) for s in scopes)
    found = (_lookup(tree, member, seen, is_scope=is_scope) for member in members)
    other = next(filter(None, found), None)
    return other if other and (own is None or other.reach > own.reach) else own


def _scopes_behind(tree: Tree, scope: Name, seen: set[Name]) -> Iterator[Name]:
    """Where else a scope's members come from: its bases, an alias's target, `using namespace`."""
    if not scope.text:
        return
    owner = _lookup(tree, scope, set(seen), is_scope=True)
    if owner is None:
        yield from tree.remember(("using", scope), lambda: list(_used_namespaces(tree, scope)))
    elif owner.kind is SymbolKind.ALIAS:
        yield from _readings(owner, scope)
    else:
        yield scope.of(owner.definition.name)
        yield from _used_namespaces(tree, scope.of(owner.definition.name))  # its plain enums
        # Each specialisation of a template has its own bases.
        forms = declarations(tree, scope.of(owner.definition.name))
        for base in dict.fromkeys(base for form in forms for base in form.definition.bases):
            bases = (each for each in _readings(owner, scope, base) if each != scope)
            yield from [each for each in bases if _lookup(tree, each, set(seen), is_scope=True)][:1]


def _used_namespaces(tree: Tree, scope: Name) -> Iterator[Name]:
    for directive in declarations(tree, scope.of(scope.text, "*")):
        if directive.reach is Reach.USERS:
            yield from _readings(directive, scope)


def is_same_overload(one: str, other: str) -> bool:
    """Whether two lists of parameter types differ only in qualifiers and layout."""
    return _essence(one) == _essence(other)


@lru_cache(maxsize=1_024)
def _essence(overload: str) -> str:
    return _INESSENTIAL.sub("", overload).replace("...", "[]")
