"""Write the terms by which `symbol:` finds the diffs that changed a definition."""

from collections import defaultdict
from collections.abc import Iterable
from sys import intern
from typing import cast

from indexer.code.codebase import Codebase
from indexer.code.compare import SymbolChange
from indexer.code.lineage import lineage
from indexer.code.outline import SymbolKind
from indexer.code.symbols import FILE_KINDS, Key, split
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold
from webapp.site.terms import ResolvedTerms


class Edits:
    """What one repository's commits did to its symbols, of those with some `covers`."""

    def __init__(self, snapshot: Snapshot, codebase: Codebase, covers: list[int]) -> None:
        # The rows that `edits_of` finds for each symbol: under earlier names and in members too.
        self.rows: dict[Key, tuple[int, ...]] = {}
        self._by_path = _rows_by_path(snapshot, codebase, covers)
        self.paths = {path for _, path in self._by_path}  # that the site has a change to
        changes: dict[Key, list[tuple[int, SymbolChange]]] = defaultdict(list)
        for made in codebase.table.all_changes():
            old, new = made[1].old, made[1].new
            for key in filter(None, (new,) if old is new else (old, new)):
                changes[key].append(made)
        # Each symbol with its newest commit, newest first.
        self.last_changes = {key: made[0][0] for key, made in changes.items()}
        for key, own in changes.items():
            if any(each.new is key and each.old and each.old is not key for _, each in own):
                past = lineage(codebase.head, [key], changes.__getitem__)
                own = own + [(number, each) for number, made in past.items() for each in made]
            if rows := {row for number, each in own for row in self._changed(number, each)}:
                self.rows[key] = tuple(rows)
        self._by_path.clear()
        self._add_members()

    def _changed(self, number: int, change: SymbolChange) -> list[int]:
        old, new = change.old, change.new
        rows = self._by_path.get((number, old.path), []) if old else []
        if new and not (old and old.path == new.path):
            return rows + self._by_path.get((number, new.path), [])
        return rows

    def _add_members(self) -> None:
        classes = {(k.path, *split(k.name)): k for k in self.rows if k.kind is SymbolKind.CLASS}
        inside: dict[Key, list[Key]] = defaultdict(list)
        for key in self.rows:
            place = key.path, *split(key.name)
            for length in range(2, len(place)):
                if owner := classes.get(place[:length]):
                    inside[owner].append(key)
        for owner, members in inside.items():
            self.rows[owner] = tuple(self.of([owner, *members]))

    def add_terms(self, resolved: ResolvedTerms) -> None:
        """Add each qualified name with its parts reversed, so that an ending is a range."""
        for key, rows in self.rows.items():
            if key.kind not in FILE_KINDS and (parts := key.parts)[1:]:
                resolved.add("edits", [fold(".".join(reversed(parts)))], *rows)

    def of(self, keys: Iterable[Key]) -> set[int]:
        """Return the rows of some definitions. Those of a whole file do not count."""
        return {row for key in keys if key.name for row in self.rows.get(key, ())}


def _rows_by_path(
    snapshot: Snapshot, codebase: Codebase, covers: list[int]
) -> dict[tuple[int, str], list[int]]:
    """The rows of each commit's number and path."""
    found = defaultdict(list)
    for cover in covers:
        commit = cast("Result", snapshot.record(cover))
        if commit.repo == codebase.repo and (number := codebase.numbers.get(commit.id)) is not None:
            for row, file in zip(commit.rows, snapshot.rows(commit.rows), strict=True):
                for path in file.paths:
                    found[number, intern(path)].append(row)
    return found
