"""What a commit did to symbols: the difference between the outlines of the files that it changed.

This depends on no other commit, so commits are compared in any order and in parallel.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntFlag
from functools import cached_property
from itertools import chain, pairwise

from msgspec import Struct

from indexer.code.languages import language_of
from indexer.code.outline import Definition, Outline, SymbolKind
from indexer.code.symbols import FILE_KINDS, SEPARATOR, Key, definitions, key_of, split

# The share of words and word pairs that a definition must keep, to be the same one...
ALIKE_IF_SAME_NAME = 0.5  # ...in another file or scope
ALIKE_IF_RENAMED = 0.6  # ...under another name in the same scope
ALIKE_IF_SAME_TYPES = 0.4  # ...under another name there, with the same parameter types
# More candidate pairs than this in one group are left unmatched, which bounds a commit's time.
MAX_PAIRS = 40_000
LINE_WIDTH = 160

_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[\x80-\xff]+")
_CALLABLE = (SymbolKind.FUNCTION, SymbolKind.METHOD, SymbolKind.PROPERTY)


class Effect(IntFlag):
    ADDED = 1
    REMOVED = 2
    RENAMED = 4
    MOVED = 8
    SIGNATURE = 16
    BODY = 32
    DOC = 64
    DEPRECATED = 128


class SourceLine(Struct, frozen=True, array_like=True, gc=False):
    number: int
    text: str


class SymbolChange(Struct, frozen=True, array_like=True, gc=False):
    """What one commit did to one symbol. `old` is None if it was added, and `new` if removed."""

    effect: Effect
    old: Key | None
    new: Key | None
    before: SourceLine | None = None  # where the change begins, on each side
    after: SourceLine | None = None


class Version(Struct, frozen=True):
    """One side of a changed file."""

    path: str
    outline: Outline
    data: bytes


class _File:
    def __init__(self, version: Version) -> None:
        self._data = version.data
        self.outline = version.outline

    @cached_property
    def size(self) -> int:
        return len({(each.name, each.overload) for each in self.outline.definitions})

    @cached_property
    def lines(self) -> list[bytes]:
        return self._data.split(b"\n")


class _Symbol:
    """All that one file says under one key, such as a declaration and its definition."""

    def __init__(self, key: Key, file: _File, parts: list[Definition]) -> None:
        self.key = key
        self.file = file
        self.parts = parts

    @cached_property
    def numbered_lines(self) -> list[tuple[int, bytes]]:
        lines = self.file.lines
        ranges = (enumerate(lines[part.first - 1 : part.last], part.first) for part in self.parts)
        return list(chain.from_iterable(ranges))

    @property
    def declaration(self) -> SourceLine | None:
        first = self.parts[0]
        return SourceLine(first.line, _shortened(first.signature)) if first.name else None

    @cached_property
    def words(self) -> set[Hashable]:
        text = b"\n".join(line for _, line in self.numbered_lines)
        if self.key.kind in FILE_KINDS:
            text = " ".join(f"{i.source} {i.member}" for i in self.file.outline.imports).encode()
        return words_of(text)

    @property
    def family(self) -> Hashable:
        """A method may become a function or a property, but no class, and not change language."""
        kind = SymbolKind.FUNCTION if self.key.kind in _CALLABLE else self.key.kind
        return kind, language_of(self.key.path)

    @property
    def member_name(self) -> str:
        """The last part of the name. A constructor has none, since it takes that of its class."""
        *scopes, leaf = split(self.key.name)
        return "" if scopes[-1:] == [leaf] else self.key.leaf

    def calls(self, other: "_Symbol") -> bool:
        call = re.compile(rf"(?:^|return|[=(,])\s*[\w.]*{re.escape(other.key.leaf)}\(".encode())
        return any(call.search(line) for _, line in self.numbered_lines)


_Pair = tuple[_Symbol, _Symbol]  # old and new
# What a symbol, old or new, must have in common with its match. With None it has no match.
_Grouping = Callable[[_Symbol, bool], Hashable]


def compare(before: Iterable[Version], after: Iterable[Version]) -> list[SymbolChange]:
    """The changes between the old and the new versions of the files of one commit."""
    olds, news = _by_key(before), _by_key(after)
    edited = [
        (_Symbol(key, *olds[key]), _Symbol(key, *news[key]))
        for key, (_, parts) in news.items()
        if key in olds and _edits(olds[key][1], parts)
    ]
    matching = _Matching(
        [_Symbol(key, *found) for key, found in olds.items() if key not in news],
        [_Symbol(key, *found) for key, found in news.items() if key not in olds],
    )
    changes = [_change(old, new) for old, new in matching.untangled(matching.run() + edited)]
    changes += [SymbolChange(Effect.REMOVED, s.key, None, s.declaration) for s in matching.gone]
    changes += [
        SymbolChange(Effect.ADDED, None, s.key, None, s.declaration) for s in matching.fresh
    ]
    return changes + _enclosing(changes, olds.keys() & news.keys())


def compare_merge(parents: list[list[Version]], after: list[Version]) -> list[SymbolChange]:
    """What a merge did that none of its branches did, given each parent's versions of its files.

    That is a line that no parent has, as where a conflict was resolved, or a symbol that no parent
    has in that place, as where one branch added to a file that the other moved.
    """
    known = {line.strip() for each in chain(*parents) for line in each.data.split(b"\n")}
    symbols = _by_key(after)

    def is_rewritten(key: Key) -> bool:
        symbol = _Symbol(key, *symbols[key])
        lines = symbol.numbered_lines if key.name else enumerate(symbol.file.lines)
        return any(line.strip() not in known for _, line in lines)

    sides = [{c.new or c.old: c for c in compare(before, after)} for before in parents]
    shared = ([side[key] for side in sides] for key in sides[0] if all(key in s for s in sides))
    # Each is told from the parent that had the symbol in its place, or else had it at all.
    nearest = (max(each, key=lambda c: (c.old == c.new, bool(c.old))) for each in shared)
    return [c for c in nearest if not c.new or c.old != c.new or is_rewritten(c.new)]


def _change(old: _Symbol, new: _Symbol) -> SymbolChange:
    effect = _edits(old.parts, new.parts) | _moves(old.key, new.key)
    if not effect & (Effect.BODY | Effect.DOC) or effect & (Effect.SIGNATURE | Effect.RENAMED):
        return SymbolChange(effect, old.key, new.key, old.declaration, new.declaration)
    before, after = _first_unshared(old, new), _first_unshared(new, old)
    return SymbolChange(effect, old.key, new.key, before, after)


def _first_unshared(symbol: _Symbol, other: _Symbol) -> SourceLine | None:
    shared = {line for _, line in other.numbered_lines}
    for number, line in symbol.numbered_lines:
        if line not in shared and line.strip():
            return SourceLine(number, _shortened(line.strip().decode(errors="replace")))
    return None


def _shortened(line: str) -> str:
    return line if len(line) <= LINE_WIDTH else f"{line[:LINE_WIDTH]}…"


def _enclosing(changes: list[SymbolChange], kept: set[Key]) -> list[SymbolChange]:
    """A change to a definition is one to the body of the classes and the file around it."""
    around = {
        (key.path, key.name): key
        for key in kept - {change.new for change in changes}
        if key.kind is SymbolKind.CLASS or key.kind in FILE_KINDS
    }
    found = []
    for change in changes:
        for key in filter(None, {change.old: 0, change.new: 0}):
            ends = [0, *(separator.start() for separator in SEPARATOR.finditer(key.name))]
            for outer in filter(None, (around.pop((key.path, key.name[:e]), None) for e in ends)):
                before = change.before if change.old and change.old.path == key.path else None
                after = change.after if change.new and change.new.path == key.path else None
                found.append(SymbolChange(Effect.BODY, outer, outer, before, after))
    # What is left of the files changed outside any definition, as in its imports.
    files = sorted(path for path, name in around if not name)
    return found + [SymbolChange(Effect.BODY, around[path, ""], around[path, ""]) for path in files]


def _by_key(versions: Iterable[Version]) -> dict[Key, tuple[_File, list[Definition]]]:
    found: dict[Key, tuple[_File, list[Definition]]] = {}
    for version in versions:
        file = _File(version)
        for definition in definitions(version.path, version.outline):
            found.setdefault(key_of(version.path, definition), (file, []))[1].append(definition)
    return found


def _edits(olds: list[Definition], news: list[Definition]) -> Effect:
    if list(map(_content, olds)) == list(map(_content, news)):
        return _NOTHING
    effect = _NOTHING
    old_leaf, new_leaf = split(olds[0].name)[-1], split(news[0].name)[-1]
    if {(_renamed(old.signature, old_leaf, new_leaf), old.decorators) for old in olds} != {
        (new.signature, new.decorators) for new in news
    }:
        effect |= Effect.SIGNATURE
    if [old.body for old in olds if old.body] != [new.body for new in news if new.body]:
        effect |= Effect.BODY
    if [old.doc for old in olds if old.doc] != [new.doc for new in news if new.doc]:
        effect |= Effect.DOC
    if all(old.deprecated is None for old in olds) and any(n.deprecated is not None for n in news):
        effect |= Effect.DEPRECATED
    return effect


_NOTHING = Effect(0)


def _content(part: Definition) -> tuple[object, ...]:
    return part.signature, part.body, part.doc, part.decorators, part.deprecated


def _renamed(signature: str, old: str, new: str) -> str:
    return signature if old == new else new.join(re.split(rf"\b{re.escape(old)}\b", signature))


def _moves(old: Key, new: Key) -> Effect:
    effect = Effect.RENAMED if old.leaf != new.leaf else _NOTHING
    if (old.path, old.scope) != (new.path, new.scope):
        effect |= Effect.MOVED
    return effect or (_NOTHING if old == new else Effect.SIGNATURE)


class _Matching:
    """Pairs the symbols that a commit took away with those that it brought, surest first."""

    def __init__(self, gone: list[_Symbol], fresh: list[_Symbol]) -> None:
        self.gone = gone
        self.fresh = fresh
        self._lost_classes = {
            (each.key.path, each.key.name) for each in gone if each.key.kind is SymbolKind.CLASS
        }
        self._pairs: list[_Pair] = []
        self._scopes: dict[tuple[str, str], tuple[str, str]] = {}
        self._files: dict[str, Counter[str]] = defaultdict(Counter)
        self._directories: dict[str, Counter[str]] = defaultdict(Counter)

    def run(self) -> list[_Pair]:
        """The pairs. What is left in `gone` and `fresh` was removed and added."""
        if not (self.gone and self.fresh):
            return []
        self._match(_overloads, least=0)
        self._match(_unchanged_classes, least=0)
        self._match(_named_classes, least=ALIKE_IF_SAME_NAME)
        self._match_in_scopes()
        self._match(_unchanged, least=0)
        self._match(_named, least=ALIKE_IF_SAME_NAME)
        self._match_in_scopes()
        self._match(_classes, least=ALIKE_IF_RENAMED)
        self._match_in_scopes()
        self._match(self._siblings, least=ALIKE_IF_RENAMED)
        self._match(self._typed_siblings, least=ALIKE_IF_SAME_TYPES)
        # What did not follow its neighbours elsewhere may have been renamed where it was.
        self._scopes.clear()
        self._match(self._siblings, least=ALIKE_IF_RENAMED)
        self._match(self._typed_siblings, least=ALIKE_IF_SAME_TYPES)
        self._match(self._whole_files, least=0)
        self._match(_files_side_by_side, least=ALIKE_IF_RENAMED)
        return self._pairs

    def untangled(self, pairs: list[_Pair]) -> list[_Pair]:
        """The pairs, set right where a function's two versions share little but their name.

        The new one may be a sibling that has gone, and the old one may live on as a new sibling.
        A sibling that it calls was only inlined or extracted.
        """
        places = {_functions_in_place(each) for each in self.gone + self.fresh} - {None}
        unlike = [
            (old, new)
            for old, new in pairs
            if (old.key.path, old.key.name) == (new.key.path, new.key.name)
            and _functions_in_place(new) in places
            and likeness(old.words, new.words) < ALIKE_IF_SAME_NAME
        ]
        later, earlier = dict(unlike), {new: old for old, new in unlike}
        merged = _best_pairs(
            self.gone,
            earlier,
            _functions_in_place,
            ALIKE_IF_SAME_NAME,
            unless=lambda gone, new: earlier[new].calls(gone),
        )
        displaced = {earlier[new] for _, new in merged}
        # Overloads that are emptied beside new ones, as in a visitor, look renamed and are not.
        free = [old for old in later if old in displaced or not old.key.overload]
        heirs = dict(
            _best_pairs(
                free,
                self.fresh,
                _functions_in_place,
                ALIKE_IF_RENAMED,
                unless=lambda old, fresh: old not in displaced and later[old].calls(fresh),
            )
        )
        self._drop([*merged, *heirs.items()])
        self.fresh += [later[old] for old in heirs if old not in displaced]
        return [(old, heirs.get(old, new)) for old, new in pairs] + merged

    def _match_in_scopes(self) -> None:
        """Members follow their class, level by level, and definitions follow their file."""
        while self._match(self._same_overload, least=0) or self._match(self._members, least=0):
            pass

    def _match(self, group: _Grouping, least: float) -> bool:
        pairs = _best_pairs(self.gone, self.fresh, group, least)
        for old, new in pairs:
            self._take(old, new)
        self._drop(pairs)
        return bool(pairs)

    def _drop(self, pairs: list[_Pair]) -> None:
        taken = set(chain(*pairs))
        self.gone = [symbol for symbol in self.gone if symbol not in taken]
        self.fresh = [symbol for symbol in self.fresh if symbol not in taken]

    def _take(self, old: _Symbol, new: _Symbol) -> None:
        self._pairs.append((old, new))
        self._files[old.key.path][new.key.path] += 1
        if old.key.path != new.key.path:
            for source, target in _directories(old.key.path, new.key.path):
                self._directories[source][target] += 1
        scope = old.key.path, old.key.scope
        # A nested class often leaves alone, so it does not show where the outer one's members went.
        is_nested = old.key.kind is SymbolKind.CLASS and scope in self._lost_classes
        if old.key.kind is not SymbolKind.REGISTERED and not is_nested:
            self._scopes.setdefault(scope, (new.key.path, new.key.scope))
        if old.key.kind is SymbolKind.CLASS:
            self._scopes[old.key.path, old.key.name] = new.key.path, new.key.name

    def _scope(self, symbol: _Symbol, is_new: bool) -> tuple[str, str]:
        """The file and scope that a symbol has after the commit, if it went with its neighbours."""
        scope = symbol.key.path, symbol.key.scope
        return scope if is_new else self._scopes.get(scope, scope)

    def _members(self, symbol: _Symbol, is_new: bool) -> Hashable:
        if symbol.key.kind in FILE_KINDS:
            return None
        return self._scope(symbol, is_new), symbol.member_name, symbol.family

    def _same_overload(self, symbol: _Symbol, is_new: bool) -> Hashable:
        group = self._members(symbol, is_new)
        return group and (group, symbol.key.overload)

    def _siblings(self, symbol: _Symbol, is_new: bool) -> Hashable:
        if symbol.key.kind in FILE_KINDS:
            return None
        if symbol.key.kind is SymbolKind.REGISTERED:
            return self._file(symbol, is_new), symbol.family
        return self._scope(symbol, is_new), symbol.family

    def _typed_siblings(self, symbol: _Symbol, is_new: bool) -> Hashable:
        overload = symbol.key.overload
        return (self._scope(symbol, is_new), overload) if overload.strip("()") else None

    def _file(self, symbol: _Symbol, is_new: bool) -> str:
        votes = self._files[symbol.key.path]
        return symbol.key.path if is_new or not votes else votes.most_common(1)[0][0]

    def _whole_files(self, symbol: _Symbol, is_new: bool) -> Hashable:
        """A file goes where most of its definitions went, or else with its directory."""
        path = symbol.key.path
        if symbol.key.kind not in FILE_KINDS or is_new:
            return path if symbol.key.kind in FILE_KINDS else None
        directory, _, name = path.rpartition("/")
        moves = self._directories.get(directory)
        if symbol.file.size and name != "__init__.py":
            target = self._file(symbol, is_new)
            return target if 2 * self._files[path][target] >= symbol.file.size else None
        return f"{moves.most_common(1)[0][0]}/{name}" if moves else None


def _directories(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The moves of directories that a move of a file would be part of."""
    olds, news = old.split("/"), new.split("/")
    while olds[1:] and news[1:] and olds.pop() == news.pop():
        yield "/".join(olds), "/".join(news)


def _files_side_by_side(symbol: _Symbol, is_new: bool) -> Hashable:
    """Modules that only import, by their directory."""
    is_bare = symbol.key.kind is SymbolKind.MODULE and not symbol.file.size
    return ("in", symbol.key.path.rpartition("/")[0]) if is_bare else None


def _overloads(symbol: _Symbol, is_new: bool) -> Hashable:
    return symbol.key.path, symbol.key.name, symbol.key.kind is SymbolKind.REGISTERED


def _named(symbol: _Symbol, is_new: bool) -> Hashable:
    return None if symbol.key.kind in FILE_KINDS else (symbol.key.leaf, symbol.family)


def _unchanged(symbol: _Symbol, is_new: bool) -> Hashable:
    group = _named(symbol, is_new)
    return group and (group, *map(_content, symbol.parts))


def _classes(symbol: _Symbol, is_new: bool) -> Hashable:
    """In any file, since a renamed class may give its name to its file."""
    return symbol.family if symbol.key.kind is SymbolKind.CLASS else None


def _functions_in_place(symbol: _Symbol, is_new: bool = True) -> Hashable:
    return (symbol.key.path, symbol.key.scope) if symbol.key.kind in _CALLABLE else None


def _named_classes(symbol: _Symbol, is_new: bool) -> Hashable:
    return _named(symbol, is_new) if symbol.key.kind is SymbolKind.CLASS else None


def _unchanged_classes(symbol: _Symbol, is_new: bool) -> Hashable:
    return _unchanged(symbol, is_new) if symbol.key.kind is SymbolKind.CLASS else None


def _best_pairs(
    olds: Iterable[_Symbol],
    news: Iterable[_Symbol],
    group: _Grouping,
    least: float,
    unless: Callable[[_Symbol, _Symbol], bool] = lambda old, new: False,
) -> list[_Pair]:
    """Pair symbols within each group, most alike first, and each at most once."""
    groups: dict[Hashable, tuple[list[_Symbol], list[_Symbol]]] = defaultdict(lambda: ([], []))
    for is_new, symbols in enumerate([olds, news]):
        for symbol in symbols:
            groups[group(symbol, bool(is_new))][is_new].append(symbol)
    groups.pop(None, None)
    pairs, taken = [], set[_Symbol]()
    for sides in groups.values():
        for old, new in _ranked(*sides, least):
            if old not in taken and new not in taken and not unless(old, new):
                taken |= {old, new}
                pairs.append((old, new))
    return pairs


def _ranked(olds: list[_Symbol], news: list[_Symbol], least: float) -> list[_Pair]:
    """The pairs that are at least `least` alike: best first, then by shared directories."""
    if len(olds) == len(news) == 1 and not least:
        return [(olds[0], news[0])]
    if len(olds) * len(news) > MAX_PAIRS:
        return []
    scored = [
        (score, len({*old.key.path.split("/")} & {*new.key.path.split("/")}), old, new)
        for old in olds
        for new in news
        if (score := likeness(old.words, new.words)) >= least
    ]
    scored.sort(key=lambda each: each[:2], reverse=True)
    return [(old, new) for _, _, old, new in scored]


def words_of(text: bytes) -> set[Hashable]:
    """The words of some code, with its names split into theirs, and each pair of neighbours."""
    words = [word.lower() for word in _WORD.findall(text)]
    return {*words, *pairwise(words)}


def likeness(one: set[Hashable], other: set[Hashable]) -> float:
    """Dice's coefficient: 1 for equal sets, 0 for sets with nothing in common."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)
