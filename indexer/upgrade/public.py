"""The public names of a tree: what its users can import, include or call by a string."""

from collections.abc import Iterator
from posixpath import basename, dirname

from indexer.code.languages import language_of
from indexer.code.outline import Language, SymbolKind
from indexer.code.resolve import followed, included_as, python, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import is_installed, is_outlined, split, whole_file
from indexer.code.tree import SourceFile, Tree
from indexer.progress import checkpoint

_INTERNAL_SCOPES = {"detail", "details", "internal"}
_SOURCE_ROOTS = ("", "python", "src", "lib")


def public_names(tree: Tree) -> dict[Name, Symbol]:
    """Every public name of a tree with its definition, the shortest names first.

    These are Python's modules with their definitions and re-exports, the installed headers with
    what they declare, Java's classes, and registered strings. A definition may have several
    names, but a Python class's members are given under its shortest alone.
    """
    found: dict[Name, Symbol] = {}
    for path in filter(is_outlined, tree.files()):
        checkpoint()
        if file := tree.source(path):
            for name, symbol in _declared(tree, file):
                found.setdefault(name, symbol)
            if language_of(path) is Language.PYTHON:
                found.update(_in_module(tree, python.module_name(tree, path), path))
    found.update(_members(tree, _shortest_first(found)))
    return _shortest_first(found)


def _shortest_first(found: dict[Name, Symbol]) -> dict[Name, Symbol]:
    def length(name: Name) -> tuple[int, bool, int, str]:
        symbol = found[name]
        # Of equally deep names, one from a package that holds the definition is the usual one.
        is_foreign = name.namespace is Namespace.PYTHON and (
            f"/{'/'.join(name.parts[:-1])}" not in f"/{symbol.path}"
        )
        return len(name.parts), is_foreign, len(name.text), name.text

    return {name: found[name] for name in sorted(found, key=length)}


def _declared(tree: Tree, file: SourceFile) -> Iterator[tuple[Name, Symbol]]:
    """The names that do not depend on their file."""
    is_open = is_installed(file.path) or language_of(file.path) is Language.JAVA
    hidden = {name for name, forms in file.by_name.items() if all(f.private for f in forms)}
    for text, forms in file.by_name.items():
        if not is_open and forms[0].kind is not SymbolKind.REGISTERED:
            continue
        symbol = Symbol(tree, file.path, forms[0])
        name = Name(text or included_as(file.path), scoped.namespace_of(symbol.key))
        parts = name.parts
        scopes = (name.of(*parts[:end]).text for end in range(1, len(parts) + 1))
        is_spelled = name.leaf != "*" and not name.leaf.startswith(("_", "~"))
        if is_spelled and hidden.isdisjoint(scopes) and _INTERNAL_SCOPES.isdisjoint(parts):
            yield name, symbol


def _in_module(tree: Tree, module: str, path: str) -> Iterator[tuple[Name, Symbol]]:
    """A module and its globals, with those of each module that it renames."""
    found = python.resolve(tree, module)
    parts = split(module)
    if not (
        isinstance(found, Symbol) and all(map(_is_public, parts)) and is_shipped(tree, parts[0])
    ):
        return
    yield Name(module, Namespace.PYTHON), found
    for name, symbol in _globals(tree, module, path):
        yield name, symbol
        if symbol.kind is SymbolKind.MODULE and symbol.tree is tree:
            own = python.module_name(tree, symbol.path)
            # As `tvm.nd` is for `tvm.runtime.ndarray`.
            if name.text.count(".") < own.count(".") or not all(map(_is_public, split(own))):
                yield from _globals(tree, name.text, symbol.path)


def is_shipped(tree: Tree, name: str) -> bool:
    """Whether a top-level package or module lies where projects keep those that they install."""
    top = python.top_level(tree, name)
    if top is None or top.tree is not tree:
        return False
    is_package = _is_package(top.path)
    root = dirname(dirname(top.path) if is_package else top.path)
    has_build = any(tree.exists(f"{root}/{file}") for file in ("pyproject.toml", "setup.py"))
    is_library = is_package or name == tree.repo.replace("-", "_")
    return is_library and (has_build or basename(root) in _SOURCE_ROOTS)


def _globals(tree: Tree, module: str, path: str) -> Iterator[tuple[Name, Symbol]]:
    for word in filter(_is_public, _bound(tree, path, _is_package(path), set())):
        found = python.resolve(tree, f"{module}.{word}")
        if isinstance(found, Symbol) and not is_incidental(found, module):
            yield Name(f"{module}.{word}", Namespace.PYTHON), found


def _bound(tree: Tree, path: str, with_imports: bool, seen: set[str]) -> set[str]:
    """The words that a module may bind. A plain module's imports count only if it exports them."""
    file = None if path in seen else tree.source(path)
    if file is None:
        return set()
    seen.add(path)
    module = Symbol(tree, path, whole_file(SymbolKind.MODULE))
    words = {*file.by_name, *(file.outline.exports or ())}
    for each in file.outline.imports:
        if each.name != "*":
            words |= {each.name} if with_imports else set()
        elif isinstance(source := python.source_of(module, each), Symbol):
            words |= _bound(source.tree, source.path, with_imports, seen)
    return words


def _is_package(path: str) -> bool:
    return basename(path).startswith("__init__.")


def is_incidental(symbol: Symbol, module: str) -> bool:
    """Whether a module has a name only for its own use: another library's, or its top package."""
    if symbol.kind is SymbolKind.MODULE:
        return "." not in python.module_name(symbol.tree, symbol.path)
    return symbol.is_opaque and not symbol.definition.target.startswith(
        (".", f"{split(module)[0]}.")
    )


def _members(tree: Tree, found: dict[Name, Symbol]) -> Iterator[tuple[Name, Symbol]]:
    seen = set()
    for name, symbol in found.items():
        if name.namespace is not Namespace.PYTHON:
            continue
        owner = followed(symbol) if symbol.kind is SymbolKind.ALIAS else symbol
        if owner.kind is not SymbolKind.CLASS or owner.key in seen:
            continue
        seen.add(owner.key)
        file, prefix = owner.tree.source(owner.path), f"{owner.definition.name}."
        for text in file.by_name if file else ():
            *scopes, leaf = parts = split(text.removeprefix(prefix))
            is_public = all(map(_is_public, scopes)) and (leaf == "__init__" or _is_public(leaf))
            if text.startswith(prefix) and is_public:
                member = name.of(name.text, *parts)
                if isinstance(inner := python.resolve(tree, member.text), Symbol):
                    yield member, inner


def _is_public(word: str) -> bool:
    return word.isidentifier() and not word.startswith("_")
