"""The symbols that one commit added, removed, renamed, moved or gave another signature."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import get_args

from indexer.code.compare import Effect, SymbolChange
from indexer.code.languages import language_of
from indexer.code.outline import Language, SymbolKind
from indexer.code.resolve import included_as
from indexer.code.resolve.python import module_name
from indexer.code.symbols import HEADER_SUFFIXES, SEPARATOR, Key, split
from indexer.code.tree import Tree
from indexer.history.views import ChangedSymbol, SymbolFate, SymbolGroup
from indexer.search.views import FileView

# A symbol is listed under the first of these that befell it.
_FATES: dict[Effect, SymbolFate] = {
    Effect.REMOVED: "removed",
    Effect.ADDED: "added",
    Effect.RENAMED: "renamed",
    Effect.SIGNATURE: "signature",
    Effect.MOVED: "moved",
}


def symbol_groups(tree: Tree, files: Sequence[FileView], limit: int) -> list[SymbolGroup]:
    """Return a group for each kind of change that the tree's commit made, public names first.

    What only went along with its class or file is counted among that one's members.
    """
    codebase = tree.codebase
    parent = next(map(codebase.tree, codebase.parents(tree.commit)), tree)
    changes = [change for change in codebase.changes_in(tree.commit) if _fate(change.effect)]
    places = {file.old_path: file.index for file in files if file.status == "renamed"}
    places |= {file.path: file.index for file in files}
    by_fate: dict[SymbolFate | None, list[tuple[SymbolChange, int]]] = {}
    for change, members in _outermost(_distinct(sorted(changes, key=_prominence))):
        by_fate.setdefault(_fate(change.effect), []).append((change, members))

    def view(change: SymbolChange, members: int) -> ChangedSymbol:
        key, old = _key(change), change.old if change.new else None
        name = _whole_name(tree if change.new else parent, key)
        old_name = _whole_name(parent, old) if old else None
        line = change.after or change.before
        in_file = key if change.after or not line else change.old or key
        return ChangedSymbol(
            name=name,
            overload=key.overload or None,
            kind=key.kind.value,
            path=key.path,
            old_name=old_name if old_name != name else None,
            old_path=old.path if old and old.path != key.path else None,
            members=members,
            file=places.get(in_file.path),
            side="added" if change.after else "removed" if change.before else None,
            line=line.number if line else None,
        )

    return [
        SymbolGroup(fate, len(found), [view(*each) for each in found[:limit]])
        for fate in get_args(SymbolFate)
        if (found := by_fate.get(fate))
    ]


@cache
def _fate(effect: Effect) -> SymbolFate | None:
    return next((fate for flag, fate in _FATES.items() if effect & flag), None)


def _key(change: SymbolChange) -> Key:
    key = change.new or change.old
    assert key is not None
    return key


def _is_python(key: Key) -> bool:
    return language_of(key.path) is Language.PYTHON and key.kind is not SymbolKind.REGISTERED


def _prominence(change: SymbolChange) -> tuple[bool, str, int]:
    key = _key(change)
    is_hidden = any(part.startswith("_") and not part.endswith("__") for part in split(key.name))
    if language_of(key.path) is Language.CPP and key.kind is not SymbolKind.REGISTERED:
        is_hidden = not key.path.endswith(HEADER_SUFFIXES)
    line = change.after or change.before
    return is_hidden, key.path, line.number if line else 0


def _identity(key: Key, name: str) -> tuple[str, str]:
    """A name in C++ or Java is the same symbol in whichever file it stands."""
    return key.path if not name or _is_python(key) else "", name


def _distinct(changes: Sequence[SymbolChange]) -> list[SymbolChange]:
    """A declaration and its definition in another file count once.

    If either was followed through the commit, the other was not removed or added.
    """

    def symbol(key: Key) -> Hashable:
        return _identity(key, key.name), key.overload, key.kind is SymbolKind.REGISTERED

    followed = {symbol(key) for c in changes if c.old and c.new for key in (c.old, c.new)}
    seen: dict[Hashable, SymbolChange] = {}
    for change in changes:
        own = symbol(_key(change))
        if (change.old and change.new) or own not in followed:
            seen.setdefault((_fate(change.effect), own), change)
    return list(seen.values())


def _outermost(changes: Sequence[SymbolChange]) -> Iterator[tuple[SymbolChange, int]]:
    """The changes that are not part of a class's or a file's, each with how many are part of it."""
    holders = {
        (_identity(key, key.name), _journey(change)): change
        for change in reversed(changes)
        if (key := _key(change)).kind is SymbolKind.CLASS or not key.name
    }
    members: Counter[SymbolChange] = Counter()
    alone = []
    for change in changes:
        key, fate = _key(change), _fate(change.effect)
        scopes = [key.name[: separator.start()] for separator in SEPARATOR.finditer(key.name)]
        # What a new or deleted file defines is news, but not that it moved with its file.
        if fate == "moved" and key.name and change.old and change.old.name == key.name:
            scopes.insert(0, "")
        around = (holders.get((_identity(key, scope), _journey(change))) for scope in scopes)
        follows = fate in ("added", "removed", "moved") or (
            fate == "renamed" and _is_named_by_class(key)
        )
        if follows and (holder := next(filter(None, around), None)):
            members[holder] += 1
        else:
            alone.append(change)
    return ((change, members[change]) for change in alone)


def _is_named_by_class(key: Key) -> bool:
    """Whether it is a constructor or a destructor."""
    *scopes, leaf = split(key.name)
    return scopes[-1:] == [leaf.removeprefix("~")]


def _journey(change: SymbolChange) -> tuple[bool, bool, bool]:
    """Whether a symbol was there before and is there after, and whether it went elsewhere."""
    return change.old is not None, change.new is not None, change.old != change.new


def _whole_name(tree: Tree, key: Key) -> str:
    if _is_python(key):
        return ".".join(filter(None, [module_name(tree, key.path), key.name]))
    return key.name or included_as(key.path)
