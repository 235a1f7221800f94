"""The whole names that a typed name may stand for, the most used first."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from msgspec import Struct

from indexer.code.lineage import lineage
from indexer.code.outline import SymbolKind
from indexer.code.resolve import included_as, names_of, python, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import HEADER_SUFFIXES, MEMBER_KINDS, Key, is_installed, split
from indexer.code.tree import Tree
from indexer.history.symbols.fate import Tracer
from indexer.terms.names import QUALIFIED_NAME

MAX_MEANINGS = 12
# A symbol that went so many seconds before a namesake did is the less likely to be meant.
LONG_BEFORE = 365 * 24 * 60 * 60

_OPERATOR = r"(?<=\boperator)(?:\(\)|\[\]|[-+*/%^&|~!=<>]{1,3})|::~\w+"
_TYPED = re.compile(rf"(::|@|)({QUALIFIED_NAME}(?:{_OPERATOR})?)\s*(\(.*\))?")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)(?<!\boperator)<[^()]*?>(?=::|\.|\(|$)")
_SCOPES = (SymbolKind.CLASS, SymbolKind.MODULE, SymbolKind.ALIAS)


class Meaning(Struct, frozen=True):
    name: Name
    tree: Tree  # the revision asked about, in the repository that has or had the name
    kind: SymbolKind
    path: str


class _Candidate(NamedTuple):
    asked: Tree
    tree: Tree  # that one, or the submodule of it whose symbol table has the key
    key: Key


class _Life(NamedTuple):
    number: int  # of the last commit that changed it
    time: int  # of that commit
    is_there: bool
    changes: int
    is_alias: bool  # and was never anything else


def meanings(tracer: Tracer, trees: list[Tree], typed: str) -> list[Meaning]:
    """What `typed` may mean in some trees, each of another repository. Empty if it is no symbol.

    A whole name means only itself. A string in quotes means a registered function.
    """
    if typed[:1] in "\"'" and typed[:1] == typed[-1:] and not typed[1:-1].endswith(HEADER_SUFFIXES):
        return list(_existing(tracer, trees, [Name(typed[1:-1], Namespace.REGISTERED)]))
    if (header := typed.removeprefix("#include").strip('<>" ')).endswith(HEADER_SUFFIXES):
        return _headers(tracer, trees, header)
    found = _TYPED.fullmatch(_TEMPLATE_ARGUMENTS.sub("", typed).replace("#", "."))
    if found is None:
        return []
    prefix, text, overload = found.groups("")
    if prefix == "::":
        return list(_existing(tracer, trees, [Name(text, Namespace.CPP)]))
    # People write `name()` or `name(x)` for any function, so an overload must exist to be meant.
    for each in dict.fromkeys([overload, ""]):
        if found_meanings := _meanings(tracer, trees, text, each):
            return found_meanings
    return []


def _meanings(tracer: Tracer, trees: list[Tree], text: str, overload: str) -> list[Meaning]:
    parts = split(text)
    is_dotted = "::" not in text
    written = ("." if is_dotted else "::").join(parts[:-1])
    owners = partial(
        tracer.commits.remember,
        (written, *trees),
        lambda: _meanings(tracer, trees, written, "") if written else [],
    )
    whole: list[Meaning] = []
    if is_dotted and (own := [tree for tree in trees if parts[0] in _packages(tree, trees)]):
        names = [Name(text, Namespace.PYTHON), Name(text, Namespace.REGISTERED)]
        whole += islice(_existing(tracer, own, names), 1)
        if any(python.top_level(tree, parts[0]) for tree in own):
            return whole or _under_earlier_names(tracer, trees, parts[-1], owners)
    found: list[Meaning] = []
    # `tir.Var`, as after `from tvm import tir`
    for tree in trees if is_dotted and parts[1:] else ():
        names = [Name(f"{each}.{text}", Namespace.PYTHON) for each in _holding(tree, parts[0])]
        found += _existing(tracer, [tree], names)
    found += _by_ending(tracer, trees, parts, is_dotted, overload) + whole
    if not found and parts[1:]:
        found += _through_scope(tracer, trees, text, overload, owners())
    if parts[1:] and not (found and _has_living_scope(found[0])):
        found = _under_earlier_names(tracer, trees, parts[-1], owners) + found
    return _distinct(found)


def _has_living_scope(meaning: Meaning) -> bool:
    scope = meaning.name.scope
    return meaning.kind not in MEMBER_KINDS or isinstance(resolve(meaning.tree, scope), Symbol)


def _under_earlier_names(
    tracer: Tracer, trees: list[Tree], leaf: str, owners: Callable[[], list[Meaning]]
) -> list[Meaning]:
    """A member that a class lost while it had another name, as in `Tensor.asnumpy`."""
    members = [each for each in _keys(trees, leaf) if each.key.kind in MEMBER_KINDS]
    languages = {scoped.namespace_of(each.key) for each in members}
    found: list[Meaning] = []
    for owner in owners() if members else ():
        if owner.name.namespace not in languages:
            continue
        symbol = resolve(owner.tree, owner.name)
        if isinstance(symbol, Symbol) and symbol.kind is SymbolKind.CLASS:
            changes = chain.from_iterable(lineage(symbol.tree, [symbol.key]).values())
            earlier = {(c.old.path, c.old.name) for c in changes if c.old and c.old != symbol.key}
            had = [each for each in members if (each.key.path, each.key.scope) in earlier]
            if had and not tracer.fate(owner.tree, owner.name.of(owner.name.text, leaf)):
                found += _ranked(tracer, had, [leaf], "")
    return found


def _distinct(found: list[Meaning]) -> list[Meaning]:
    distinct: dict[Name, Meaning] = {}
    for meaning in found:
        distinct.setdefault(meaning.name, meaning)
    return list(distinct.values())


def _parts_of(tree: Tree, trees: list[Tree]) -> list[Tree]:
    """A tree, and those of its submodules that are not asked about in their own right."""
    asked = {each.repo for each in trees}
    return [tree, *(each for each in tree.submodules.values() if each.repo not in asked)]


def _keys(trees: list[Tree], leaf: str, scope: str = "") -> list[_Candidate]:
    """The symbols with a last part. With a `scope`, those that have it in their name or path."""
    return [
        _Candidate(tree, part, key)
        for tree in trees
        for part in _parts_of(tree, trees)
        for key in part.codebase.symbols(leaf)
        if scope in key.name or scope in key.path
    ]


def _packages(tree: Tree, trees: list[Tree]) -> set[str]:
    return {name for part in _parts_of(tree, trees) for name in part.codebase.packages}


def _holding(tree: Tree, module: str) -> list[str]:
    """The top-level packages in which a module of this name has been."""
    paths = [key.path.split("/") for key in tree.codebase.symbols(module, "")]
    others = tree.codebase.packages - {module}
    return sorted(name for name in others if any(name in path for path in paths))


def _existing(tracer: Tracer, trees: list[Tree], names: list[Name]) -> Iterator[Meaning]:
    """Those of some whole names that exist, then those that existed."""
    pairs = [(tree, name) for name in names for tree in trees]
    for tree, name in sorted(pairs, key=lambda pair: not isinstance(resolve(*pair), Symbol)):
        if fate := tracer.fate(tree, name):
            symbol = fate.steps[0].left.symbol if fate.steps else fate.found
            if isinstance(symbol, Symbol):
                yield Meaning(name, tree, symbol.kind, symbol.path)
            else:
                yield Meaning(name, tree, SymbolKind.ALIAS, "")


def _headers(tracer: Tracer, trees: list[Tree], typed: str) -> list[Meaning]:
    """A header as `#include` names it. A path in the repository is left to the path's history."""
    own = [each for each in _keys(trees, typed.rpartition("/")[2]) if is_installed(each.key.path)]
    having = {each.asked: 0 for each in own if included_as(each.key.path) == typed}
    return list(islice(_existing(tracer, list(having), [Name(typed, Namespace.INCLUDE)]), 1))


def _by_ending(
    tracer: Tracer, trees: list[Tree], parts: list[str], is_dotted: bool, overload: str
) -> list[Meaning]:
    """The symbols whose whole name ends in `parts`, or else is just that."""
    keys = _keys(trees, parts[-1], *parts[-2:-1])
    found = [each for each in keys if _ends_in(each.key, parts, is_dotted)]
    whole = [
        each
        for each in found
        if parts[1:]
        and split(each.key.name) == parts
        and scoped.namespace_of(each.key) is not Namespace.PYTHON
    ]
    return _ranked(tracer, whole or found, parts, overload)


def _ends_in(key: Key, parts: list[str], is_dotted: bool) -> bool:
    namespace = scoped.namespace_of(key)
    if namespace is Namespace.REGISTERED:
        return is_dotted and split(key.name) == parts
    if namespace is Namespace.PYTHON:
        module = key.path.rpartition(".")[0].removesuffix("/__init__").split("/")
        return is_dotted and (module + split(key.name) * bool(key.name))[-len(parts) :] == parts
    if namespace is Namespace.CPP and is_dotted and parts[1:]:
        return False
    own = split(key.name)
    if "operator " in key.name:
        return False
    is_constructor = own[-2:] == [key.leaf] * 2 and parts[-2:] != own[-2:]
    return own[-len(parts) :] == parts and not is_constructor


def _ranked(
    tracer: Tracer, candidates: list[_Candidate], parts: list[str], overload: str
) -> list[Meaning]:
    """One meaning for each symbol, under the last name that it had with this ending."""
    lives: dict[_Candidate, _Life] = {}
    for tree in dict.fromkeys(each.tree for each in candidates):
        own = {each.key: each for each in candidates if each.tree is tree}
        lives |= {own[key]: life for key, life in _lives(tree, parts[-1], own).items()}

    last_seen = max((life.time for life in lives.values() if not life.is_there), default=0)

    def standing(candidate: _Candidate) -> tuple[int, ...]:
        key, life = candidate.key, lives[candidate]
        return (
            _is_public(key),
            key.kind not in MEMBER_KINDS or bool(parts[1:]),
            # Diffs do not tell one class's member from another's, but its own changes do.
            life.changes if key.kind in MEMBER_KINDS else tracer.commits.usage(key.leaf, key.path),
            not life.is_alias,
            life.is_there,
            life.is_there or last_seen - life.time < LONG_BEFORE,
            life.changes,
        )

    found: list[Meaning] = []
    ranked = sorted(lives, key=standing, reverse=True) if len(lives) > 1 else list(lives)
    for candidate in ranked[: 2 * MAX_MEANINGS]:
        asked, tree, key = candidate
        name = _whole_name(tree, key, lives[candidate], parts)
        if name and name.namespace is not Namespace.PYTHON and overload:
            name = Name(name.text, name.namespace, key.overload)
            name = name if scoped.is_same_overload(key.overload, overload) else None
        if name:
            found.append(Meaning(name, asked, key.kind, key.path))
    return _distinct(found)[:MAX_MEANINGS]


def _lives(tree: Tree, leaf: str, keys: Collection[Key]) -> dict[Key, _Life]:
    """Those of some symbols that a tree's history has, less those that became another of them."""
    ancestors = tree.codebase.ancestors(tree.commit)
    lives: dict[Key, _Life] = {}
    for number, old, new in reversed(
        tree.codebase.table.moves_named(leaf, {key.name for key in keys})
    ):
        if number not in ancestors:
            continue
        time = tree.codebase.commits[number].time
        changes = 1 + (lives[old].changes if old in lives else 0)
        was_alias = lives[old].is_alias if old in lives else True
        if new and new in keys:
            if old and old.overload == new.overload:
                lives.pop(old, None)
            lives[new] = _Life(
                number, time, True, changes, was_alias and new.kind is SymbolKind.ALIAS
            )
        if old and old in lives and old != new:
            lives[old] = _Life(number, time, False, changes, was_alias)
    return lives


def _is_public(key: Key) -> bool:
    if scoped.namespace_of(key) is Namespace.CPP:
        return is_installed(key.path)
    return not key.leaf.startswith("_")


def _whole_name(tree: Tree, key: Key, life: _Life, parts: list[str]) -> Name | None:
    """A Python symbol's name depends on the packages around it when it was last there."""
    namespace = scoped.namespace_of(key)
    if namespace is not Namespace.PYTHON:
        return Name(key.name, namespace)
    codebase = tree.codebase
    commit = codebase.commits[life.number].id
    then = codebase.tree(commit if life.is_there else codebase.parents(commit)[0])
    symbol = Symbol.at(tree, key) or Symbol.at(then, key)
    names = list(names_of(symbol)) if symbol else []
    return next((name for name in names if name.parts[-len(parts) :] == parts), None)


def _through_scope(
    tracer: Tracer, trees: list[Tree], text: str, overload: str, owners: list[Meaning]
) -> list[Meaning]:
    """A member that its scope inherits or re-exports, or one reached through an alias or object."""
    *scope, leaf = split(text)
    separator = "::" if "::" in text else "."
    written = separator.join(scope)
    owners = [each for each in owners if each.kind in _SCOPES]
    scopes = [(each.tree, each.name) for each in owners if each.name.separator == separator]
    for tree in trees:
        if separator == "::":
            scopes.append((tree, Name(written, Namespace.CPP)))
        else:  # `T.block`, as after `from tvm.script import tir as T`
            modules = tree.codebase.table.aliased(scope[0])
            scopes += [(tree, Name(".".join([m, *scope[1:]]), Namespace.PYTHON)) for m in modules]
    names: dict[Tree, list[Name]] = {tree: [] for tree in trees}
    for tree, owner in dict.fromkeys(scopes):
        names[tree].append(Name(owner.of(owner.text, leaf).text, owner.namespace, overload))
    found = [each for tree in trees for each in _existing(tracer, [tree], names[tree])]
    if found or separator == "::" or not written.islower():
        return found
    # `sch.get_block`: a variable is usually named after its class.
    members = [each for each in _keys(trees, leaf) if each.key.kind in MEMBER_KINDS]
    named = [each for each in members if split(each.key.scope)[-1].lower().startswith(written)]
    return _ranked(tracer, named, [leaf], overload)
