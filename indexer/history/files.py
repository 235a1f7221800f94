"""The life of one file or directory under one path."""

from collections import Counter
from collections.abc import Iterator
from posixpath import basename, commonpath, dirname

from msgspec.structs import replace
from pyroaring import BitMap

from indexer.history.trunk import Trunk, is_merge
from indexer.history.views import Event, EventKind, Evidence, event_of
from indexer.history.wording import counted
from indexer.index.rows import FileRow, Result
from indexer.parse.hunks import changed_text
from indexer.parse.records import SHORTENED
from indexer.search.paths import path_rows

# A directory has gone if a commit leaves at most this share of its files.
STRAY_SHARE = 0.1
# The least number of files whose move out of a directory that stays is an event.
LEAST_PART = 3

Files = list[tuple[int, FileRow]]


def is_under(path: str | None, root: str) -> bool:
    return path is not None and (path == root or path.startswith(root + "/"))


def moved_root(old: str, new: str, root: str) -> str | None:
    """Where `root` went, if a file under it kept its place beneath it."""
    rest = old[len(root) :]
    if new.endswith(rest):
        return new.removesuffix(rest) or None
    inner = dirname(rest).rstrip("/")
    return dirname(new).removesuffix(inner) or None if dirname(new).endswith(inner) else None


def whole_paths(trunk: Trunk, commit: Result, file: FileRow) -> FileRow:
    """The same row, with the paths that a diffstat shortened completed where they can be."""
    if not any(path.startswith(SHORTENED) for path in file.paths):
        return file
    complete = trunk.snapshot.paths.completed
    path, old = (complete(commit.repo or "", each or "") for each in (file.path, file.old_path))
    if old and file.old_path and file.path.startswith(SHORTENED):
        # A rename's two paths lost the same beginning.
        path = (
            path or old.removesuffix(file.old_path[len(SHORTENED) :]) + file.path[len(SHORTENED) :]
        )
    return replace(file, path=path or file.path, old_path=old or file.old_path)


class PathLife:
    """Only rows that add, delete or move a file are read; the bitmaps tell of the rest."""

    def __init__(self, trunk: Trunk, path: str) -> None:
        self.trunk = trunk
        self.path = path
        self.rows = trunk.within(path_rows(trunk.snapshot, "/" + path, case=False))
        self.events: dict[int, Event] = {}  # by rank, oldest first
        self.sources: dict[int, str] = {}  # where its files came from, by the rank of their arrival
        self.end: int | None = None  # the rank of the move or removal that still stands
        self.is_directory = False
        self._files: set[str] = set()
        structural = self.rows & trunk.with_status("added", "deleted", "renamed", "copied")
        self._edits = self.rows - structural
        by_rank = trunk.files(structural)
        for rank, commit in zip(by_rank, trunk.snapshot.results(list(by_rank)), strict=True):
            if not is_merge(commit):
                files = [(index, whole_paths(trunk, commit, file)) for index, file in by_rank[rank]]
                self._replay(rank, commit, files)

    def _replay(self, rank: int, commit: Result, files: Files) -> None:
        leaving = [(i, file) for i, file in files if is_under(_vacated(file), self.path)]
        arriving = [
            (i, f) for i, f in files if f.status != "deleted" and is_under(f.path, self.path)
        ]
        was_absent = self.end is not None or not self._files
        self._files -= {_vacated(file) for _, file in leaving}
        self._files |= {file.path for _, file in arriving}
        self.is_directory |= any(self.path not in file.paths for _, file in leaving + arriving)
        leaving = [
            (i, f) for i, f in leaving if f.status == "deleted" or not is_under(f.path, self.path)
        ]
        if arriving and was_absent and not leaving and not self._was_there(rank):
            self.end = None
            self.events[rank] = self._arrival(rank, commit, arriving)
        elif leaving and self.end is None:
            if len(self._files) <= STRAY_SHARE * len(leaving) and not self._lives_on(rank):
                self.end = rank
                self.events[rank] = self._departure(rank, commit, leaving)
            elif part := self._part_moved(commit, leaving):
                self.events[rank] = part

    def _was_there(self, rank: int) -> bool:
        """Whether files that are older than the index were edited before a commit."""
        ranks = self.trunk.snapshot.layout.ranks(self._edits)
        return not self.events and not self.trunk.is_whole and bool((ranks > rank).any())

    def _lives_on(self, rank: int) -> bool:
        """Whether the next thing to happen to it is an edit of a file that we did not know of."""
        if self.trunk.is_whole or not self.is_directory:
            return False
        ranks = self.trunk.snapshot.layout.ranks(self.rows)
        if not len(later := ranks[ranks < rank]):
            return False
        rows = self.rows & self.trunk.rows_of(later.item(-1))
        return not rows.intersect(self.trunk.with_status("added", "copied"))

    def _event(self, kind: EventKind, commit: Result, files: Files, to: str | None = None) -> Event:
        event = event_of(kind, commit, self.path, to)
        event.support, event.unit = len(files), "file"
        event.evidence = Evidence(files[0][1].path, files[0][0])
        return event

    def _arrival(self, rank: int, commit: Result, files: Files) -> Event:
        event = self._event("added", commit, files)
        moves = [(file.path, file.old_path) for _, file in files if file.old_path]
        source, count = _commonest(moved_root(new, old, self.path) for new, old in moves)
        if source and 2 * count >= len(files):
            self.sources[rank], event.note = source, f"from {source}"
        return event

    def _departure(self, rank: int, commit: Result, files: Files) -> Event:
        moves = [(i, f) for i, f in files if f.status == "renamed"]
        roots = [moved_root(f.old_path or "", f.path, self.path) for _, f in moves]
        target, count = _commonest(iter(roots))
        is_inferred = self.is_directory and not self.trunk.is_whole
        if target and 3 * count >= len(files):
            kind: EventKind = (
                "moved" if self.is_directory or dirname(target) != dirname(self.path) else "renamed"
            )
            along = [move for move, root in zip(moves, roots, strict=True) if root == target]
            event = self._event(kind, commit, along, target)
            if others := len(files) - count:
                event.note = f"{counted(others, 'other file')} went elsewhere or were deleted"
        elif not self.is_directory and (twin := self._rewritten(rank, files[0][1])):
            event = self._event("moved", commit, [twin], twin[1].path)
            event.note, is_inferred = "largely rewritten", True
        else:
            event = self._event("removed", commit, files)
            if submodule := self.trunk.new_submodule(rank):
                event.note = f"this commit adds the submodule {submodule}, which may have it"
            elif moves:
                event.note = f"{counted(len(moves), 'file')} moved, such as to {moves[0][1].path}"
        event.likely = is_inferred
        return event

    def _part_moved(self, commit: Result, files: Files) -> Event | None:
        moves = [
            (i, f)
            for i, f in files
            if f.status == "renamed" and not f.path.startswith((SHORTENED, "/"))
        ]
        if len(moves) < LEAST_PART:
            return None
        target = commonpath([dirname(file.path) for _, file in moves])
        event = self._event("changed", commit, moves)
        event.note = f"some of its files moved to {target or 'several directories'}"
        return event

    def _rewritten(self, rank: int, deleted: FileRow) -> tuple[int, FileRow] | None:
        """A new file of the same name that changed too much for git to call it a rename."""
        snapshot = self.trunk.snapshot
        rows = self.trunk.rows_of(rank) & self.trunk.with_status("added")
        rows &= snapshot.postings.rows("path", basename(deleted.path).lower())
        old = self._lines(deleted)
        shared = [
            (len(old & self._lines(file)), index, file)
            for index, file in self.trunk.files(rows).get(rank, [])
        ]
        best = max(shared, key=lambda each: each[0], default=None)
        return best[1:] if best and best[0] >= max(3, len(old) / 4) else None

    def _lines(self, file: FileRow) -> set[str]:
        """Its telling lines: licence headers and lone braces are in every file."""
        text = "\n".join(changed_text(self.trunk.snapshot.text(file.diff))) if file.diff else ""
        lines = (line.strip() for line in text.split("\n"))
        return {line for line in lines if len(line) > 10 and line[0] not in "#*/<"}

    def edits(self, newer_than: int, older_than: int) -> list[int]:
        """The ranks of the commits that only edit it, oldest first."""
        ranks = self.trunk.snapshot.layout.ranks(self.rows)[::-1].tolist()
        return [r for r in ranks if older_than < r < newer_than and r not in self.events]

    def edit(self, rank: int) -> Event | None:
        commit = self.trunk.snapshot.result(rank)
        files = self.trunk.files(self.rows & self.trunk.rows_of(rank))[rank]
        files = [
            (index, file)
            for index, file in files
            if file.status != "copied" or is_under(file.path, self.path)
        ]
        return self._event("changed", commit, files) if files and not is_merge(commit) else None

    @property
    def gaps(self) -> BitMap:
        """Rows that a diffstat lists without saying whether the file was deleted."""
        return self._edits - self.trunk.with_status("modified")


def _vacated(file: FileRow) -> str | None:
    return {"deleted": file.path, "renamed": file.old_path}.get(file.status or "")


def _commonest(paths: Iterator[str | None]) -> tuple[str | None, int]:
    return next(iter(Counter(filter(None, paths)).most_common(1)), (None, 0))
