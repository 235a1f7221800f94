"""The rows that changed a definition, from the symbol tables.

They are looked up when asked and are no terms of the index, so neither depends on the other.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from posixpath import basename

from pyroaring import BitMap

from indexer.code.codebase import Codebase, codebases
from indexer.code.compare import SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, resolve
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import FILE_KINDS, Key, split
from indexer.code.tree import Tree
from indexer.index.rows import FileRow
from indexer.index.snapshot import Snapshot
from indexer.progress import checkpoint
from indexer.search.plan.candidates import Edit, Edits
from indexer.search.views import LineView, NameChange
from indexer.terms.names import QUALIFIED_NAME, fold

# A name that has gone is looked up in the trees just before so many of its namesakes ended.
MAX_PAST_TREES = 12

Changes = dict[int, list[SymbolChange]]  # by the commit's number


def edits_of(snapshot: Snapshot, name: str, *, case: bool, prefix: bool) -> Edits:
    """The file diffs that changed any definition of a name, under this or an earlier name.

    A class is changed when one of its members is. `prefix` lets the last part go on.
    """
    if not re.fullmatch(QUALIFIED_NAME, name):
        return {}
    family = codebases(snapshot.folder)
    keys = {
        repo: set(_ending_in(each, name, str if case else fold, prefix))
        for repo, each in family.items()
    }
    for codebase in family.values() if split(name)[1:] and not prefix else ():
        for symbol in reached(codebase, name):
            keys[symbol.tree.repo].update(parts_of(symbol))
    edits: Edits = {}
    for repo, codebase in family.items():
        own = {key for key in keys[repo] if key.kind not in FILE_KINDS}
        changes = _changes(codebase, own | set(_members(codebase, own)))
        edits.update(_edits(snapshot, codebase, changes))
    return edits


def _ending_in(
    codebase: Codebase, name: str, spell: Callable[[str], str], prefix: bool
) -> Iterator[Key]:
    """The symbols whose whole name ends in `name`."""
    *scope, last = split(spell(name))
    for leaf in codebase.table.leaves(split(name)[-1]):
        if spell(leaf).startswith(last) if prefix else spell(leaf) == last:
            checkpoint()
            for key in codebase.symbols(leaf):
                if not scope or list(map(spell, key.parts[-len(scope) - 1 : -1])) == scope:
                    yield key


def reached(codebase: Codebase, text: str) -> Iterator[Symbol]:
    """What a name reaches through re-exports, aliases and bases: today, or else in the past."""
    if "::" in text:
        names = [Name(text, Namespace.CPP)]
    elif split(text)[0] in codebase.packages:
        names = [Name(text, Namespace.PYTHON)]
    else:  # `relax.Var`, as after `from tvm import relax`
        names = [Name(f"{package}.{text}", Namespace.PYTHON) for package in codebase.packages]
    for tree in _trees(codebase, split(text)[-1]):
        checkpoint()
        found = [symbol for name in names if isinstance(symbol := resolve(tree, name), Symbol)]
        if found:
            yield from (each for symbol in found for each in (symbol, followed(symbol)))
            return


def _trees(codebase: Codebase, leaf: str) -> Iterator[Tree]:
    """The head, then where a name with this last part is most likely to have been."""
    yield codebase.head
    if codebase.symbols(leaf):
        yield from (tree for _, tree in codebase.releases_until(codebase.head))
        for number in sorted(codebase.table.endings(leaf), reverse=True)[:MAX_PAST_TREES]:
            yield from map(codebase.tree, codebase.parents(codebase.commits[number].id)[:1])


def _members(codebase: Codebase, keys: set[Key]) -> Iterator[Key]:
    """What has been written inside those of some symbols that are classes."""
    classes = {(key.path, *split(key.name)) for key in keys if key.kind is SymbolKind.CLASS}
    if classes:
        names = [each[-1].lower() for each in classes]
        starts = (min(names)[:length] for length in range(len(min(names)), -1, -1))
        shared = next(filter(max(names).startswith, starts))
        for key in codebase.table.containing(shared):
            parts = key.path, *split(key.name)
            if any(parts[:length] in classes for length in range(2, len(parts))):
                yield key


def _changes(codebase: Codebase, keys: set[Key]) -> Changes:
    found: Changes = defaultdict(list)
    renamed = set()
    # In a fixed order, as the first change in a file is its excerpt.
    for key in sorted(keys, key=lambda key: (key.name, key.path, key.overload, key.kind)):
        checkpoint()
        for number, change in codebase.table.changes_of(key):
            found[number].append(change)
            if change.old and change.old not in keys:
                renamed.add(key)
    if renamed:
        for number, changes in lineage(codebase.head, sorted(renamed, key=str)).items():
            found[number] += changes
    return found


def _edits(
    snapshot: Snapshot, codebase: Codebase, changes: Changes
) -> Iterator[tuple[FileRow, Edit]]:
    postings, layout = snapshot.postings, snapshot.layout
    in_repo = postings.rows("repo", fold(codebase.repo))
    named = cache(lambda path: postings.rows("path", fold(basename(path))))
    for number, made in changes.items():
        by_path: dict[str, list[SymbolChange]] = defaultdict(list)
        for change in made:
            for path in {key.path for key in (change.old, change.new) if key}:
                by_path[path].append(change)
        for cover in postings.rows("id", codebase.commits[number].id) & in_repo:
            own = BitMap(layout.rows(layout.ordinal_of.item(cover)))
            rows = list(BitMap.union(*(own & named(path) for path in by_path)))
            for row, file in zip(rows, snapshot.rows(rows), strict=True):
                here = [change for path in file.paths for change in by_path.get(path, ())]
                if here and isinstance(file, FileRow):
                    yield file, _edit(row, file, here)


def _edit(row: int, file: FileRow, changes: list[SymbolChange]) -> Edit:
    """A definition that moved is removed from one file and added to another."""
    first = changes[0]
    was_there = [each.old is not None and each.old.path in file.paths for each in changes]
    is_there = [each.new is not None and each.new.path in file.paths for each in changes]
    lines = []
    if first.before and was_there[0]:
        lines.append(LineView("removed", first.before.number, first.before.text, []))
    if first.after and is_there[0]:
        lines.append(LineView("added", first.after.number, first.after.text, []))
    label: NameChange = "rewritten"
    if not any(was_there):
        label = "added"
    elif not any(is_there):
        label = "removed"
    return Edit(row, label, lines)
