"""The commits that make up each repository's own line of development."""

from functools import cached_property

import numpy as np
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.index.bitmaps import Numbers, to_array, to_bitmap
from indexer.index.rows import NO_TIME, Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.records import SHORTENED
from indexer.terms.names import names

TRUNK_BRANCHES = ("main", "master", "trunk")
# How many commits are read to tell whether the index starts where the repository does.
OLDEST_COMMITS = 12

Files = list[tuple[int, FileRow]]  # each with its place in its commit


class Trunk:
    """Other branches repeat the trunk's changes, or hold changes that never landed."""

    def __init__(self, snapshot: Snapshot, repo: str, covers: BitMap) -> None:
        self.snapshot = snapshot
        self.repo = repo
        self._holds = snapshot.layout.touched(covers)
        self.ordinals: Numbers = np.flatnonzero(self._holds)

    def within(self, rows: BitMap) -> BitMap:
        numbers = to_array(rows)
        return to_bitmap(numbers[self._holds[self.snapshot.layout.ordinal_of[numbers]]])

    def files(self, rows: BitMap) -> dict[int, Files]:
        """Some rows by the ordinal of their commit, oldest first."""
        layout = self.snapshot.layout
        numbers = list(rows)
        ordinals = layout.ordinal_of[numbers]
        places = (to_array(rows) - layout.first[ordinals]).tolist()
        found: dict[int, Files] = {}
        for ordinal, place, row in zip(
            ordinals.tolist(), places, self.snapshot.rows(numbers), strict=True
        ):
            if isinstance(row, FileRow):
                found.setdefault(ordinal, []).append((place, row))
        return dict(sorted(found.items(), reverse=True))

    def files_in(self, ordinal: int, rows: BitMap) -> Files:
        return self.files(rows & self._rows_of(ordinal)).get(ordinal, [])

    def _rows_of(self, ordinal: int) -> BitMap:
        return BitMap(self.snapshot.layout.rows(ordinal))

    def diff(self, file: FileRow) -> str:
        return self.snapshot.text(file.diff) if file.diff else ""

    def completed(self, file: FileRow, commit: Result) -> FileRow:
        """The same row, with the paths that a diffstat shortened made whole where they can be."""
        if not any(path.startswith(SHORTENED) for path in file.paths):
            return file
        complete = self.snapshot.paths.completed
        path, old = (complete(commit.repo or "", each or "") for each in (file.path, file.old_path))
        if old and file.old_path and file.path.startswith(SHORTENED):
            # A rename's two paths lost the same beginning.
            beginning = old.removesuffix(file.old_path.removeprefix(SHORTENED))
            path = path or beginning + file.path.removeprefix(SHORTENED)
        return replace(file, path=path or file.path, old_path=old or file.old_path)

    def with_status(self, *statuses: str) -> BitMap:
        return BitMap.union(*(self.snapshot.postings.rows("status", each) for each in statuses))

    @cached_property
    def is_whole(self) -> bool:
        """Whether the index reaches back to the repository's first commit: its oldest commits
        then change no file that they did not add.
        """
        rows = BitMap().union(*map(self._rows_of, self.ordinals[-OLDEST_COMMITS:].tolist()))
        known: set[str] = set()
        for files in self.files(rows).values():
            for _, file in files:
                old = file.old_path or file.path
                if file.status not in ("added", None) and old not in known:
                    return False
                known.add(file.path)
        return bool(known) and bool(self._rows_of(self.ordinals.item(-1)))

    @property
    def commits_without_files(self) -> int:
        """Those that a push only listed, or whose diffstat was cut."""
        covers = self.snapshot.flagged("partial") & self.snapshot.layout.covers
        return len(self.within(covers))

    @property
    def partial_commits(self) -> int:
        return int(
            (self._holds & self.snapshot.layout.touched(self.snapshot.flagged("partial"))).sum()
        )

    def period(self) -> tuple[int | None, int | None]:
        times = self.snapshot.layout.time[self.ordinals]
        times = times[times != NO_TIME]
        return (times.item(-1), times.item(0)) if len(times) else (None, None)

    def new_submodule(self, ordinal: int, losing: list[FileRow]) -> str | None:
        """Code that files lose may live on in a like-named submodule that their commit adds."""
        rows = self.snapshot.postings.rows("added", "subproject") & self.with_status("added")
        for _, file in self.files_in(ordinal, rows):
            words = names(file.path.rpartition("/")[2])
            is_like = any(words & names(each.path) for each in losing)
            if is_like and "\n+Subproject commit " in self.diff(file):
                return file.path
        return None


def is_merge(commit: Result) -> bool:
    """Its diff repeats the commits that it merges."""
    return len(commit.parents) > 1


def trunks(snapshot: Snapshot, rows: BitMap) -> list[Trunk]:
    """The trunks that have some of the rows, the one with most first; failing that, a branch."""
    layout, postings = snapshot.layout, snapshot.postings
    source = to_bitmap(layout.cover[layout.category == Category.SOURCE])
    touched = to_bitmap(layout.cover[layout.touched(rows)]) & source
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
            covers = commits & line if mine.intersect(line) or commits.intersect(main) else commits
            if count := mine.intersection_cardinality(covers):
                found.append((count, Trunk(snapshot, repo, covers)))
    return [trunk for _, trunk in sorted(found, key=lambda each: -each[0])]
