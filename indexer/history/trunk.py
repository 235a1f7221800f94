"""The commits that make up each repository's own line of development."""

from functools import cached_property

import numpy as np
from pyroaring import BitMap

from indexer.index.postings.bitmaps import Numbers, to_array, to_bitmap
from indexer.index.rows import NO_TIME, Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.times import iso_time

TRUNK_BRANCHES = ("main", "master", "trunk")


class Trunk:
    """Other branches repeat the trunk's changes, or hold changes that never landed."""

    def __init__(self, snapshot: Snapshot, repo: str, heads: BitMap) -> None:
        self.snapshot = snapshot
        self.repo = repo
        self._holds = snapshot.layout.touched(heads)
        self.ranks: Numbers = np.flatnonzero(self._holds)

    def within(self, rows: BitMap) -> BitMap:
        numbers = to_array(rows)
        return to_bitmap(numbers[self._holds[self.snapshot.layout.rank_of[numbers]]])

    def files(self, rows: BitMap) -> dict[int, list[tuple[int, FileRow]]]:
        """Some rows by the rank of their commit, oldest first, each with its place in it."""
        layout = self.snapshot.layout
        numbers = list(rows)
        ranks = layout.rank_of[numbers]
        places = (to_array(rows) - layout.first[ranks]).tolist()
        found: dict[int, list[tuple[int, FileRow]]] = {}
        for rank, place, row in zip(
            ranks.tolist(), places, self.snapshot.rows(numbers), strict=True
        ):
            if isinstance(row, FileRow):
                found.setdefault(rank, []).append((place, row))
        return dict(sorted(found.items(), reverse=True))

    def rows_of(self, rank: int) -> BitMap:
        return BitMap(self.snapshot.layout.rows(rank))

    def with_status(self, *statuses: str) -> BitMap:
        return BitMap.union(*(self.snapshot.postings.rows("status", each) for each in statuses))

    @cached_property
    def is_whole(self) -> bool:
        """Whether the index reaches back to the repository's first commit, which only adds."""
        oldest = self.rows_of(self.ranks.item(-1))
        return bool(oldest) and oldest.issubset(self.with_status("added"))

    def period(self) -> tuple[str | None, str | None]:
        times = self.snapshot.layout.time[self.ranks]
        times = times[times != NO_TIME]
        return (iso_time(times.item(-1)), iso_time(times.item(0))) if len(times) else (None, None)

    def new_submodule(self, rank: int) -> str | None:
        """Code that a commit deletes may live on in a submodule that it adds."""
        rows = self.rows_of(rank)
        if rows.intersect(self.snapshot.postings.rows("path", "/.gitmodules")):
            rows &= self.snapshot.postings.rows("added", "subproject") & self.with_status("added")
            for _, file in self.files(rows).get(rank, []):
                return file.path
        return None


def is_merge(commit: Result) -> bool:
    """Its diff repeats the commits that it merges."""
    return len(commit.parents) > 1


def trunks(snapshot: Snapshot, rows: BitMap) -> list[Trunk]:
    """The trunks that have some of the rows, the one with most first; failing that, a branch."""
    layout, postings = snapshot.layout, snapshot.postings
    source = to_bitmap(layout.head[layout.category == Category.SOURCE])
    touched = to_bitmap(layout.head[layout.touched(rows)]) & source
    main = BitMap.union(*(postings.rows("branch", name) for name in TRUNK_BRANCHES))
    if touched.intersect(main):
        lines = [main]
    else:
        lines = [postings.rows("branch", name) for name in sorted(postings.terms("branch"))]
    found = []
    for repo in sorted(postings.terms("repo")):
        commits = postings.rows("repo", repo) & source
        if mine := commits & touched:
            line = max(lines, key=mine.intersection_cardinality, default=BitMap())
            heads = commits & line if mine.intersect(line) or commits.intersect(main) else commits
            if count := mine.intersection_cardinality(heads):
                found.append((count, Trunk(snapshot, repo, heads)))
    return [trunk for _, trunk in sorted(found, key=lambda each: -each[0])]
