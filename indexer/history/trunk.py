"""The commits that a history of one repository is told from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached
from pyroaring import BitMap

from indexer.index.bitmaps import Numbers, to_array, to_bitmap
from indexer.index.rows import NO_TIME, Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.search.plan.paths import path_rows
from indexer.terms.names import fold, names

if TYPE_CHECKING:
    from indexer.code.tree import Tree

TRUNK_BRANCHES = ("main", "master", "trunk")
# How many commits are read to tell whether the index starts where the repository does.
OLDEST_COMMITS = 12

Files = list[tuple[int, FileRow]]  # each with its place in its commit


class CommitFiles(NamedTuple):
    """Some files of one commit."""

    ordinal: int  # newer commits have lower ordinals
    commit: Result
    files: Files


class Trunk:
    """The ancestors of a tree or, with no tree, the commits that were mailed for one branch.

    Other branches repeat the trunk's changes, or hold changes that never landed.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        repo: str,
        covers: BitMap,
        tree: Tree | None = None,
        mount: str = "",
    ) -> None:
        self.snapshot = snapshot
        self.repo = repo
        self.tree = tree
        self.mount = mount  # for a submodule, what its paths begin with in the tree that pins it
        self._holds = snapshot.layout.touched(covers)
        self.ordinals: Numbers = np.flatnonzero(self._holds)

    @classmethod
    def of(cls, snapshot: Snapshot, tree: Tree, mount: str = "") -> Trunk:
        covers = _having(snapshot, "repo", fold(tree.repo)) & _source_covers(snapshot)
        return cls(snapshot, tree.repo, covers, tree, mount)

    @property
    def submodules(self) -> list[Trunk]:
        """The mirrored submodules, each up to its pinned commit."""
        pins = self.tree.submodules.items() if self.tree else ()
        return [Trunk.of(self.snapshot, pin, f"{self.mount}{path}/") for path, pin in pins]

    def entering(self, path: str) -> tuple[Trunk, str]:
        """Return the trunk that has a path, which may be a submodule's, and the path in that."""
        if self.tree:
            mount, holder = holder_of(self.tree, path)
            if mount:
                return Trunk.of(self.snapshot, holder, self.mount + mount), path[len(mount) :]
        return self, path

    def rows_at(self, path: str) -> BitMap:
        return self.within(path_rows(self.snapshot, "/" + path, case=False))

    def within(self, rows: BitMap) -> BitMap:
        numbers = to_array(rows)
        return to_bitmap(numbers[self._holds[self.snapshot.layout.ordinal_of[numbers]]])

    def changes(self, rows: BitMap) -> Iterator[CommitFiles]:
        """Yield the files among `rows` by commit, newest first, reading each when it is reached.

        Shortened paths are made whole where they can be. Merges are left out, since their
        diffs repeat the commits that they merge.
        """
        snapshot, layout = self.snapshot, self.snapshot.layout
        rows = self.within(rows - layout.covers)
        for ordinal in layout.ordinals(rows).tolist():
            commit = snapshot.result(ordinal)
            if not self._counts(commit):
                continue
            numbers = list(rows & self.rows_of(ordinal))
            files = [
                (number - commit.first_row, snapshot.completed(commit, row))
                for number, row in zip(numbers, snapshot.rows(numbers), strict=True)
                if isinstance(row, FileRow)
            ]
            yield CommitFiles(ordinal, commit, files)

    def ordinals_of(self, rows: BitMap) -> list[int]:
        """Return the ordinals of the commits that `changes` would yield, oldest first."""
        ordinals: list[int] = self.snapshot.layout.ordinals(self.within(rows))[::-1].tolist()
        commits = zip(ordinals, self.snapshot.results(ordinals), strict=True)
        return [ordinal for ordinal, commit in commits if self._counts(commit)]

    def _counts(self, commit: Result) -> bool:
        return len(commit.parents) <= 1 and (self.tree is None or self.tree.contains(commit.id))

    def files_in(self, ordinal: int, rows: BitMap) -> Files:
        return next((change.files for change in self.changes(rows & self.rows_of(ordinal))), [])

    def ordinal_of(self, commit: str) -> int | None:
        rows = self.within(self.snapshot.postings.rows("id", commit))
        return next(iter(self.snapshot.layout.ordinals(rows).tolist()), None)

    def rows_of(self, ordinal: int) -> BitMap:
        return BitMap(self.snapshot.layout.rows(ordinal))

    def diff(self, file: FileRow) -> str:
        return self.snapshot.text(file.diff) if file.diff else ""

    def with_status(self, *statuses: str) -> BitMap:
        return _having(self.snapshot, "status", *statuses)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the index reaches back to the repository's first commit.

        Its oldest commits then change no file that they did not add.
        """
        oldest = self.ordinals[-OLDEST_COMMITS:].tolist()
        key = "first rows", self.tree and self.tree.commit, *oldest
        return bool(self.snapshot.remembered(key, partial(self._first_rows, oldest)))

    def _first_rows(self, oldest: list[int]) -> BitMap:
        """The rows of the repository's first commit, if that is the last of `oldest`."""
        rows = BitMap().union(*map(self.rows_of, oldest))
        known: set[str] = set()
        for change in reversed(list(self.changes(rows))):
            for _, file in change.files:
                if file.status not in ("added", None) and (file.old_path or file.path) not in known:
                    return BitMap()
                known.add(file.path)
        return self.rows_of(oldest[-1]) if known else BitMap()

    @property
    def latest(self) -> int | None:
        """The time of its newest commit."""
        time: int = self.snapshot.layout.time[self.ordinals].max(initial=NO_TIME).item()
        return None if time == NO_TIME else time

    def new_submodule(self, ordinal: int, losing: list[FileRow]) -> str | None:
        """Return a like-named submodule that a commit adds, where the code it drops may live on."""
        rows = self.snapshot.postings.rows("added", "subproject") & self.with_status("added")
        for _, file in self.files_in(ordinal, rows):
            words = names(file.path.rpartition("/")[2])
            is_like = any(words & names(each.path) for each in losing)
            if is_like and "\n+Subproject commit " in self.diff(file):
                return file.path
        return None


def holder_of(tree: Tree, path: str) -> tuple[str, Tree]:
    """Return the mirrored submodule that a path leads into, after its own path and a slash.

    For any other path, that is nothing and the tree itself.
    """
    pins = ((f"{mount}/", pin) for mount, pin in tree.submodules.items())
    return next((each for each in pins if path.startswith(each[0])), ("", tree))


def trunks(snapshot: Snapshot, rows: BitMap) -> list[Trunk]:
    """Return the trunks that have some of the rows, the one with most first.

    If no trunk has any, a repository's branch that has most stands in.
    """
    layout, postings = snapshot.layout, snapshot.postings
    source = _source_covers(snapshot)
    touched = to_bitmap(layout.cover[layout.touched(rows)]) & source
    main = _having(snapshot, "branch", *TRUNK_BRANCHES)
    if touched.intersect(main):
        lines = [main]
    else:
        lines = [postings.rows("branch", name) for name in sorted(postings.terms("branch"))]
    found = []
    for repo in _repos(snapshot):
        commits = _having(snapshot, "repo", repo) & source
        if mine := commits & touched:
            line = max(lines, key=mine.intersection_cardinality, default=BitMap())
            covers = commits & line if mine.intersect(line) or commits.intersect(main) else commits
            if count := mine.intersection_cardinality(covers):
                found.append((count, Trunk(snapshot, repo, covers)))
    return [trunk for _, trunk in sorted(found, key=lambda each: -each[0])]


@cached(WeakKeyDictionary(), key=lambda snapshot: snapshot, lock=Lock())
def _repos(snapshot: Snapshot) -> list[str]:
    return sorted(snapshot.postings.terms("repo"))


def _having(snapshot: Snapshot, field: str, *terms: str) -> BitMap:
    """The rows with any of some terms, which every history asks for several times."""
    rows = partial(snapshot.postings.rows, field)
    return snapshot.remembered((field, terms), lambda: BitMap.union(*map(rows, terms)))


def _source_covers(snapshot: Snapshot) -> BitMap:
    layout = snapshot.layout
    return snapshot.remembered(
        "source covers", lambda: to_bitmap(layout.cover[layout.category == Category.SOURCE])
    )
