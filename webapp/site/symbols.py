"""List the public names that a repository has had, in every spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial

from indexer.code.codebase import Codebase
from indexer.code.languages import language_of
from indexer.code.lineage import lineage
from indexer.code.outline import Language, SymbolKind
from indexer.code.resolve import followed, included_as, python, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import Key, is_installed, is_outlined, key_of, split, whole_file
from indexer.code.tree import Tree
from indexer.terms.names import names, parts
from indexer.upgrade.public import is_incidental, is_shipped

# A repository and a symbol in it.
Defined = tuple[str, Key]

_SCOPES = (SymbolKind.CLASS, SymbolKind.ALIAS)
_CALLABLE = (SymbolKind.FUNCTION, SymbolKind.METHOD)
_PARAMETER = re.compile(r"[(,] ?([a-z]\w*)(?= ?[:=,)])")


def declared_names(keys: Iterable[Key]) -> Iterator[tuple[Name, Key]]:
    """Yield the installed headers and what they declare, Java's names, and registered strings."""
    for key in keys:
        namespace = scoped.namespace_of(key)
        is_cpp = namespace in (Namespace.CPP, Namespace.INCLUDE)
        if namespace is not Namespace.PYTHON and (is_installed(key.path) or not is_cpp):
            name = Name(key.name or included_as(key.path), namespace)
            if namespace is Namespace.REGISTERED or _is_public(name.leaf.replace(".", "")):
                yield name, key


def lost_parameters(codebase: Codebase) -> Iterator[tuple[str, Key]]:
    """Yield each parameter that a release gave a Python function which today is without it."""
    today: dict[str, set[str]] = defaultdict(set)
    seen = set()
    for tree in _trees(codebase):
        for path in _python_files(tree):
            file = None if (blob := tree.blob(path)) in seen else tree.source(path)
            seen.add(blob)
            for each in file.outline.definitions if file else ():
                is_asked = each.kind in _CALLABLE and _is_asked(key_of(path, each))
                if is_asked and (tree is codebase.head or each.name in today):
                    own = set(_PARAMETER.findall(each.signature))
                    if tree is codebase.head:
                        today[each.name] |= own
                    yield from ((word, key_of(path, each)) for word in own - today[each.name])


def _trees(codebase: Codebase) -> list[Tree]:
    """The head and the releases, newest first."""
    return [codebase.head, *map(codebase.tree, reversed(codebase.tips.releases.values()))]


def _python_files(tree: Tree) -> list[str]:
    return [p for p in tree.files() if language_of(p) is Language.PYTHON and is_outlined(p)]


class PythonNames:
    """Python's modules, what each defines or exports, and the members of its classes.

    `found` has each name with what it reaches in the newest tree that has it: itself, and what it
    is an alias of. `last_changes` gives each symbol of each repository its newest commit.
    """

    def __init__(self, family: dict[str, Codebase], last_changes: dict[str, dict[Key, int]]):
        self.found: dict[str, tuple[Defined, ...]] = {}
        self._family = family
        self._last_changes = last_changes
        self._inside: dict[tuple[str, str, str], list[Key]] = defaultdict(list)
        self._fields: dict[str, list[Defined]] = defaultdict(list)  # of C++, by their class's stem
        self._members: dict[Defined, dict[str, Defined]] = {}
        self._classes: set[str] = set()  # what any class or alias has been called
        self._living: set[str] = set()  # the names that a head has
        self._listed: set[tuple[str, Defined]] = set()  # each name with the owners of its members
        self._bases = lru_cache(maxsize=4096)(lambda symbol: list(python.bases(symbol)))
        for repo, keys in last_changes.items():
            for key in filter(_is_asked, keys):
                if _is_python(key):
                    self._inside[repo, key.path, key.scope].append(key)
                    if key.kind in _SCOPES:
                        self._classes.add(key.leaf)
                elif key.kind is SymbolKind.PROPERTY and (words := parts(split(key.scope)[-1])):
                    for stem in "".join(words), "".join(words[:-1]):
                        self._fields[stem].append((repo, key))
        for codebase in family.values():
            for tree in _trees(codebase):
                self._add_tree(tree)
            self._add_unreleased(codebase)

    def _add_tree(self, tree: Tree) -> None:
        ships = cache(partial(is_shipped, tree))
        for path in _python_files(tree):
            name = python.module_name(tree, path)
            if ships(split(name)[0]):
                self._add_module(tree, name, Symbol(tree, path, whole_file(SymbolKind.MODULE)))
        # A module that is registered at run time has no file of its own.
        for _, name in tree.codebase.table.abbreviations():
            found = python.resolve(tree, name) if ships(split(name)[0]) else None
            if isinstance(found, Symbol) and found.kind is SymbolKind.MODULE:
                self._add_module(tree, name, found)

    def _add_module(self, tree: Tree, name: str, module: Symbol) -> None:
        self._add(name, module)
        for word in sorted(filter(_is_public, _words(module, "/__init__." in module.path, set()))):
            inner = f"{name}.{word}"
            # A class's name may have stood for another class, with other members.
            if inner in self.found and self.found[inner][0][1].name and word not in self._classes:
                continue
            found = python.resolve(tree, inner)
            if isinstance(found, Symbol) and not (found.is_opaque and is_incidental(found, name)):
                if tree is tree.codebase.head:
                    self._living.add(inner)
                self._add(inner, found)
                if found.kind is SymbolKind.MODULE and _is_short_for(inner, found):
                    self._add_module(tree, inner, found)

    def _add_unreleased(self, codebase: Codebase) -> None:
        """Add what came and went between two releases, as the packages above it named it."""
        listed = {key for each in self.found.values() for _, key in each}
        for key in self._last_changes[codebase.repo]:
            if key not in listed and _is_python(key) and not key.scope and _is_public(key.leaf):
                symbol = Symbol.at(self._last_tree(codebase.repo, key), key)
                for name in python.public_names(symbol) if symbol else ():
                    if symbol and split(name)[0] in codebase.packages:
                        self._add(name, symbol)

    def _last_tree(self, repo: str, key: Key) -> Tree:
        """The tree before a symbol's last change, which has it if that change ended it."""
        codebase = self._family[repo]
        commit = codebase.commits[self._last_changes[repo][key]].id
        return codebase.tree(next(iter(codebase.parents(commit)), commit))

    def _add(self, name: str, symbol: Symbol) -> None:
        target = followed(symbol) if symbol.kind is SymbolKind.ALIAS else symbol
        if name not in self.found:
            self.found[name] = tuple({(each.tree.repo, each.key): 0 for each in (symbol, target)})
        if target.kind not in (SymbolKind.CLASS, SymbolKind.CONSTANT):
            return
        # A class that has gone answers for what it inherited.
        for owner in self._bases(target) if name in self._living else [target]:
            defined = owner.tree.repo, owner.key
            if (name, defined) not in self._listed:
                self._listed.add((name, defined))
                if defined not in self._members:
                    self._members[defined] = self._written_in(owner) | self._made_for(owner)
                for member, place in self._members[defined].items():
                    if member != "__init__" or owner == target:
                        self.found.setdefault(f"{name}.{member}", (place,))

    def _written_in(self, owner: Symbol) -> dict[str, Defined]:
        """What has been written in a class, in its earlier places too."""
        if owner.kind is not SymbolKind.CLASS:
            return {}
        repo, changes = owner.tree.repo, lineage(owner.tree, [owner.key]).values()
        earlier = [change.old for made in reversed(changes) for change in made if change.old]
        found: dict[str, Defined] = {}
        for each in dict.fromkeys([owner.key, *earlier]):
            members = list(self._inside.get((repo, each.path, each.name), ()))
            for key in members:
                found.setdefault(key.name.removeprefix(f"{each.name}."), (repo, key))
                members += self._inside.get((repo, key.path, key.name), ())
        return found

    def _made_for(self, owner: Symbol) -> dict[str, Defined]:
        """The fields of a named tuple, and those that a class takes from C++ at run time."""
        tried = []
        is_value = owner.kind is SymbolKind.CONSTANT and not owner.key.leaf.isupper()
        if "namedtuple(" in (owner.text if is_value else owner.definition.signature):
            tried += [(owner.tree, word) for word in sorted(names(owner.text))]
        for repo, key in (
            self._fields.get(owner.key.leaf, ()) if owner.definition.decorators else ()
        ):
            tried += [(owner.tree, key.leaf), (self._last_tree(repo, key), key.leaf)]
        name = f"{python.module_name(owner.tree, owner.path)}.{owner.definition.name}"
        found: dict[str, Defined] = {}
        for tree, word in dict.fromkeys(tried):
            member = word not in found and python.resolve(tree, f"{name}.{word}")
            if isinstance(member, Symbol) and _is_public(word):
                found[word] = member.tree.repo, member.key
        return found


def _words(module: Symbol, with_imports: bool, seen: set[str]) -> set[str]:
    """The words that a module may bind. A plain module's own imports count only if exported."""
    file = None if module.path in seen else module.tree.source(module.path)
    if file is None:
        return set()
    seen.add(module.path)
    words = {*file.by_name, *(file.outline.exports or file.possible_exports or ())}
    for each in file.outline.imports:
        if with_imports:
            words |= {each.name, *split(each.source)[1:2] * each.source.startswith(".")}
        if each.name == "*" and isinstance(source := python.source_of(module, each), Symbol):
            words |= _words(source, True, seen)
    return words


def _is_asked(key: Key) -> bool:
    return bool(key.name) and (_is_public(key.leaf) or key.leaf == "__init__")


def _is_python(key: Key) -> bool:
    return scoped.namespace_of(key) is Namespace.PYTHON


def _is_public(word: str) -> bool:
    return word.isidentifier() and not word.startswith("_")


def _is_short_for(name: str, module: Symbol) -> bool:
    """Whether users reach a module by this name, as `tvm.nd` for `tvm.runtime.ndarray`."""
    own = python.module_name(module.tree, module.path)
    return name.count(".") < own.count(".") or ("._" in own and "._" not in name)
