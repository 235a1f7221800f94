"""One pass over a symbol table, for the rows that changed each symbol and for the public names."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import cast

from pyroaring import BitMap

from indexer.code.codebase import Codebase
from indexer.code.compare import SymbolChange
from indexer.code.lineage import lineage
from indexer.code.outline import SymbolKind
from indexer.code.resolve import names_of, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import FILE_KINDS, Key, is_installed, split
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold

# A symbol of one file, whatever its overload and kind: the path and then the parts of the name.
Place = tuple[str, ...]


class Survey:
    """What one repository's commits did to its symbols. `held` has the covers in the site."""

    def __init__(self, snapshot: Snapshot, codebase: Codebase, held: BitMap) -> None:
        self.codebase = codebase
        # The rows that `edits_of` finds for each symbol: under earlier names and in members too.
        self.edits: dict[Key, list[int]] = defaultdict(list)
        self._rows = _rows_by_path(snapshot, codebase, held)
        # Where each release left the default branch, oldest first, and then that branch's head.
        tips = codebase.tips
        points = [(codebase.forks[tag], commit) for tag, commit in tips.releases.items()]
        self._points = sorted((codebase.numbers[fork], commit) for fork, commit in points)
        self._points.append((len(codebase.commits), tips.head))
        self._last_seen: dict[Key, str] = {}  # the newest of those commits that has a symbol
        self._removed: dict[Place, int] = {}  # by this commit, with nothing in its place
        self._read()

    def _read(self) -> None:
        main = self.codebase.ancestors(self.codebase.tips.head)
        since: dict[Key, int] = {}
        renamed: set[Key] = set()
        for number in range(len(self.codebase.commits)):
            for change in self.codebase.table.changes_in(number):
                old, new = change.old, change.new
                rows = self._changed(number, change)
                for key in {old, new}:
                    if key and rows:
                        self.edits[key] += rows
                if old and new and old != new:
                    renamed.add(new)
                if number in main and old != new:
                    if old:
                        self._end(old, since.pop(old, number), number)
                        if not new:
                            self._removed[_place(old)] = number
                    if new:
                        since.setdefault(new, number)
        for key in since:
            self._last_seen[key] = self.codebase.tips.head
            self._removed.pop(_place(key), None)
        self._extend_edits(renamed)

    def _changed(self, number: int, change: SymbolChange) -> list[int]:
        paths = {key.path for key in (change.old, change.new) if key}
        return [row for path in paths for row in self._rows.get((number, path), ())]

    def _end(self, key: Key, start: int, end: int) -> None:
        before = bisect_left(self._points, (end, "")) - 1
        if before >= 0 and self._points[before][0] >= start:
            self._last_seen[key] = self._points[before][1]

    def _extend_edits(self, renamed: set[Key]) -> None:
        for key in renamed & self.edits.keys():
            for number, changes in lineage(self.codebase.head, [key]).items():
                self.edits[key] += [row for each in changes for row in self._changed(number, each)]
        classes = {_place(key): key for key in self.edits if key.kind is SymbolKind.CLASS}
        for key, rows in self.edits.items():
            place = _place(key)
            for length in range(2, len(place)):
                if owner := classes.get(place[:length]):
                    self.edits[owner].extend(rows)

    def edit_terms(self) -> Iterator[tuple[str, list[int]]]:
        """Each qualified name with its parts reversed, so that an ending is a range of terms."""
        for key, rows in self.edits.items():
            if key.kind not in FILE_KINDS and (parts := key.parts)[1:]:
                yield fold(".".join(reversed(parts))), rows

    def public_names(self) -> Iterator[tuple[Key, list[Name]]]:
        """Each public symbol of a release or the head with its names, the usual one first.

        What was removed along with its class or module is left out: that answers for it.
        """
        keys = [key for key in self._last_seen if key in self.edits and self._is_asked(key)]
        # Oldest tree first, so that a name's last meaning comes last.
        order = {commit: place for place, (_, commit) in enumerate(self._points)}
        for key in sorted(keys, key=lambda key: (order[self._last_seen[key]], key.path)):
            namespace = scoped.namespace_of(key)
            if namespace in (Namespace.CPP, Namespace.JAVA, Namespace.REGISTERED):
                yield key, [Name(key.name, namespace)]
            elif symbol := Symbol.at(self.codebase.tree(self._last_seen[key]), key):
                names = list(names_of(symbol))
                if namespace is Namespace.INCLUDE:
                    yield key, names
                elif self._is_importable(key, names[0]):
                    # A spelling that has gone is not answered by one that still works.
                    yield key, [n for n in names if self._exists(n) == self._exists(names[0])]
                    yield from (
                        (key, [n]) for n in names if self._exists(n) < self._exists(names[0])
                    )

    def _exists(self, name: Name) -> bool:
        return isinstance(resolve(self.codebase.head, name), Symbol)

    def _is_importable(self, key: Key, name: Name) -> bool:
        is_private = key.name and any(part.startswith("_") for part in name.parts)
        if is_private or name.parts[0] not in self.codebase.packages:
            return False
        went_with_file = key.name and self._went_with(_place(key), (key.path,))
        # A package that exported it may have outlived the file.
        return not went_with_file or self._exists(name.of(*name.parts[:-1]))

    def _is_asked(self, key: Key) -> bool:
        # Programs import modules such as `_ffi` too, so only definitions count as private.
        if key.name and (key.leaf.startswith(("_", "~")) or key.leaf.endswith(("_", "*"))):
            return False
        is_cpp = scoped.namespace_of(key) in (Namespace.CPP, Namespace.INCLUDE)
        place = _place(key)
        went_with_class = any(self._went_with(place, place[:end]) for end in range(2, len(place)))
        return (is_installed(key.path) or not is_cpp) and not went_with_class

    def _went_with(self, place: Place, scope: Place) -> bool:
        return place in self._removed and self._removed[place] == self._removed.get(scope)


def _place(key: Key) -> Place:
    return (key.path, *split(key.name)) if key.name else (key.path,)


def _rows_by_path(
    snapshot: Snapshot, codebase: Codebase, held: BitMap
) -> dict[tuple[int, str], list[int]]:
    """The rows of each commit's number and path."""
    found = defaultdict(list)
    for cover in snapshot.postings.rows("repo", fold(codebase.repo)) & held:
        commit = cast("Result", snapshot.record(cover))
        if (number := codebase.numbers.get(commit.id)) is not None:
            for row, file in zip(commit.rows, snapshot.rows(commit.rows), strict=True):
                for path in file.paths:
                    found[number, path].append(row)
    return found
