"""Write the terms by which `symbol:` finds the diffs that changed a definition."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

from pyroaring import BitMap

from indexer.code.codebase import Codebase
from indexer.code.lineage import lineage
from indexer.code.outline import SymbolKind
from indexer.code.symbols import FILE_KINDS, Key, split
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold
from webapp.site.terms import ResolvedTerms


class Edits:
    """What one repository's commits did to its symbols. `held` has the covers in the site."""

    def __init__(self, snapshot: Snapshot, codebase: Codebase, held: BitMap) -> None:
        # The rows that `edits_of` finds for each symbol: under earlier names and in members too.
        self.rows: dict[Key, list[int]] = defaultdict(list)
        self.last_changes: dict[Key, int] = {}  # the newest commit of every symbol
        self._by_path = _rows_by_path(snapshot, codebase, held)
        renamed = set()
        for number, old, new in codebase.table.moves():
            rows = self._changed(number, old, new)
            for key in (new,) if old is new else (old, new):
                if key:
                    self.last_changes[key] = number
                    if rows:
                        self.rows[key] += rows
            if old and new and old is not new:
                renamed.add(new)
        for key in filter(self.rows.__contains__, renamed):
            for number, changes in lineage(codebase.head, [key]).items():
                for change in changes:
                    self.rows[key] += self._changed(number, change.old, change.new)
        self._add_members()
        self.paths = {path for _, path in self._by_path}  # that the site has a change to
        self._by_path.clear()

    def _changed(self, number: int, old: Key | None, new: Key | None) -> list[int]:
        rows = self._by_path.get((number, old.path), []) if old else []
        if new and not (old and old.path == new.path):
            return rows + self._by_path.get((number, new.path), [])
        return rows

    def _add_members(self) -> None:
        classes = {(k.path, *split(k.name)): k for k in self.rows if k.kind is SymbolKind.CLASS}
        for key, rows in self.rows.items():
            place = key.path, *split(key.name)
            for length in range(2, len(place)):
                if owner := classes.get(place[:length]):
                    self.rows[owner].extend(rows)

    def add_terms(self, resolved: ResolvedTerms) -> None:
        """Add each qualified name with its parts reversed, so that an ending is a range."""
        for key, rows in self.rows.items():
            if key.kind not in FILE_KINDS and (parts := key.parts)[1:]:
                resolved.add("edits", [fold(".".join(reversed(parts)))], *set(rows))

    def of(self, keys: Iterable[Key]) -> set[int]:
        """Return the rows of some definitions. Those of a whole file do not count."""
        return {row for key in keys if key.name for row in self.rows.get(key, ())}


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
