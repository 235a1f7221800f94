"""The life of one file or directory under one path."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from posixpath import basename, commonpath, dirname

from msgspec.structs import replace

from indexer.formatting import counted
from indexer.history.paths.heirs import Estate, Losses, is_like
from indexer.history.texts.endings import STRAY_SHARE
from indexer.history.trunk import CommitFiles, Files, Trunk
from indexer.history.views import Event, EventKind, Evidence, event_of
from indexer.index.rows import FileRow, Result
from indexer.limits import MAX_HISTORY_FILES
from indexer.parse.records import SHORTENED

# Fewer files than this say nothing about their directory.
LEAST_PART = 3
# A file is a stub if a commit that copies it takes this many times the lines that it gives.
STUB_RATIO = 10


def is_under(path: str | None, root: str) -> bool:
    return path is not None and (path == root or path.startswith(root + "/"))


def moved_root(old: str, new: str, root: str) -> str | None:
    """Return where `root` went, if a file under it kept its place beneath it."""
    rest = old[len(root) :]
    if not new.endswith(rest):  # the file may have been renamed as well
        new, rest = dirname(new), dirname(rest).rstrip("/")
    return (new.removesuffix(rest) or None) if new.endswith(rest) else None


class PathLife:
    """Replays the rows that add, delete or move its files, oldest first.

    If the trunk has a tree, that decides whether the path is still there.
    """

    def __init__(self, trunk: Trunk, path: str) -> None:
        self.trunk = trunk
        self.path = path
        self.rows = trunk.rows_at(path)
        self.ordinals = trunk.ordinals_of(self.rows)
        self._last = min(self.ordinals, default=0)
        self.events: dict[int, Event] = {}  # by ordinal, oldest first
        self.sources: dict[int, str] = {}  # where files came from, by the ordinal of their arrival
        self.estates: dict[int, Estate] = {}  # by the ordinal of a file's deletion
        self.end: int | None = None  # the ordinal of the move or removal that still stands
        self.is_directory = False
        # A diffstat writes a copy as it does a rename, and a deletion as it does an edit.
        self._met_diffstat = False
        self._files: dict[str, bool] = {}  # each with whether a diffstat may have deleted it
        self._last_loss: CommitFiles | None = None
        # Where the index starts late, edits are all that shows which files there are.
        reads_edits = not trunk.is_whole and len(self.rows) <= MAX_HISTORY_FILES
        rows = self.rows if reads_edits else self.rows - trunk.with_status("modified")
        for change in reversed(list(trunk.changes(rows))):
            if event := self._replay(*change):
                self.events[change.ordinal] = event
        if trunk.tree:
            self._settle(trunk.tree.exists(path))
        elif self.end is not None and self._last < self.end and self._is_kept_by(self._last):
            self._settle(exists=True)

    def _settle(self, exists: bool) -> None:
        if exists and self.end is not None:
            event, self.end = self.events[self.end], None
            event.note = f"most of it was {event.event}"
            event.event = "changed"
        elif not exists and self.end is None and self._last_loss:
            self.end = self._last_loss.ordinal
            self.events[self.end] = self._departure(*self._last_loss)

    def _is_kept_by(self, ordinal: int) -> bool:
        """Tell whether a commit shows that there is still a file here after it."""
        return any(self._is_kept(file) for _, file in self.trunk.files_in(ordinal, self.rows))

    def _is_kept(self, file: FileRow) -> bool:
        return self._holds(file.path) and file.status != "deleted" and not _may_be_deleted(file)

    def _holds(self, path: str | None) -> bool:
        return is_under(path, self.path)

    def _replay(self, ordinal: int, commit: Result, files: Files) -> Event | None:
        vacating = [(i, f) for i, f in files if self._holds(_vacated(f))]
        arriving = [(i, f) for i, f in files if self._holds(_filled(f))]
        leaving = [(i, f) for i, f in vacating if f.status == "deleted" or not self._holds(f.path)]
        for _, file in vacating:
            self._files.pop(_vacated(file) or "", None)
        for _, file in files:
            if file.status != "deleted" and self._holds(file.path):
                self._files[file.path] = _may_be_deleted(file)
                self.is_directory |= file.path != self.path
        self._met_diffstat |= any(file.status is None for _, file in files)
        self.is_directory |= any(self.path not in file.paths for _, file in vacating)
        is_first = not self.events and (self.trunk.is_whole or ordinal == self.ordinals[0])
        if arriving and not vacating and (is_first or self.end is not None):
            # One file that lands in a directory which has moved is a stray of a late branch.
            if self.end is not None and self._is_stray(self.events[self.end]):
                return None
            self.end = None
            return self._arrival(ordinal, commit, arriving)
        if self.end is not None:
            return None
        if not leaving:
            return None if self.is_directory else self._left_as_stub(ordinal, commit, files)
        self._last_loss = CommitFiles(ordinal, commit, leaving)
        is_sure = self._is_sure(leaving)
        if self._is_emptied(leaving, is_sure) and (is_sure or not self._lives_on(ordinal)):
            self.end = ordinal
            event = self._departure(ordinal, commit, leaving)
            event.likely |= not is_sure
            return event
        return self._part_moved(commit, leaving)

    def _is_stray(self, end: Event) -> bool:
        tree = self.trunk.tree
        is_gone = tree is not None and not tree.exists(self.path)
        return is_gone and len(self._files) <= STRAY_SHARE * end.support

    def _is_sure(self, leaving: Files) -> bool:
        if self.is_directory:
            return self.trunk.is_whole and not self._met_diffstat
        return all(file.status for _, file in leaving)

    def _is_emptied(self, leaving: Files, is_sure: bool) -> bool:
        doubtful = sum(self._files.values())
        if len(self._files) - doubtful > STRAY_SHARE * len(leaving) or doubtful > len(leaving):
            return False
        if self.trunk.is_whole and self.events and not self._files:
            return True
        is_package = any(_vacated(file) == f"{self.path}/__init__.py" for _, file in leaving)
        return is_sure or is_package or not self.is_directory or len(leaving) >= LEAST_PART

    def _lives_on(self, ordinal: int) -> bool:
        """Tell whether the next commit to touch it finds something there."""
        later = next((each for each in self.ordinals if each < ordinal), None)
        files = [] if later is None else self.trunk.files_in(later, self.rows)
        return any(
            self._holds(file.old_path or file.path) and file.status != "added" for _, file in files
        )

    def _event(self, kind: EventKind, commit: Result, files: Files, to: str | None = None) -> Event:
        event = event_of(kind, commit, self.path, to)
        event.support, event.unit = len(files), "file"
        index, file = files[0]
        # A file that went into a submodule has only its old path in the commit.
        event.evidence = Evidence(file.paths[-1 if file.status == "deleted" else 0], index)
        return event

    def _arrival(self, ordinal: int, commit: Result, files: Files) -> Event:
        event = self._event("added", commit, files)
        moves = self._moves(Losses(self.trunk, ordinal, commit), files)
        source, count = _commonest(moved_root(f.path, f.paths[1], self.path) for _, f in moves)
        if source and 2 * count >= len(files):
            self.sources[ordinal], event.note = source, f"from {source}"
        if self.is_directory and not self.trunk.is_whole and not self.events and not source:
            event.event, event.note = "changed", "first seen, gaining files"
        return event

    def _departure(self, ordinal: int, commit: Result, files: Files) -> Event:
        losses = Losses(self.trunk, ordinal, commit)
        moves = self._moves(losses, files)
        # To git, a file that went into a submodule was deleted.
        twins = ((i, f, losses.twin(f)) for i, f in files if f.status == "deleted")
        moves += [(i, replace(f, path=twin, old_path=f.path)) for i, f, twin in twins if twin]
        roots = [moved_root(file.old_path or "", file.path, self.path) for _, file in moves]
        target, count = _commonest(roots)
        # Git misses the moves of files that changed much, so a large minority is enough.
        if target and (2 * count > len(files) or count >= max(2 * LEAST_PART, len(files) / 3)):
            is_renamed = not self.is_directory and dirname(target) == dirname(self.path)
            along = [move for move, root in zip(moves, roots, strict=True) if root == target]
            event = self._event("renamed" if is_renamed else "moved", commit, along, target)
            if others := len(files) - count:
                event.note = f"{counted(others, 'other file')} deleted or moved elsewhere"
        elif 2 * len(moves) > len(files):
            event = self._event("moved", commit, moves)
            event.note = f"{len(moves)} of {len(files)} files went to {self._targets(moves)}"
        elif not self.is_directory and (estate := losses.estate(files[0][1], self._stub)).heir:
            event = self._event("moved", commit, files, estate.heir)
            event.note, event.likely, self.estates[ordinal] = estate.note, True, estate
        else:
            event = self._event("removed", commit, files)
            if not self.is_directory:
                event.note, self.estates[ordinal] = estate.note, estate
            if submodule := self.trunk.new_submodule(ordinal, [file for _, file in files]):
                event.note = f"the new submodule {submodule} may have it"
            elif moves:
                event.note = f"{counted(len(moves), 'file')} moved, to {self._targets(moves)}"
        return event

    @property
    def _stub(self) -> str | None:
        """Where most of its code went while the file stayed."""
        return next((e.to for e in reversed(self.events.values()) if e.event == "changed"), None)

    def _part_moved(self, commit: Result, files: Files) -> Event | None:
        moves = [(index, file) for index, file in files if file.old_path]
        if len(moves) < LEAST_PART:
            return None
        event = self._event("changed", commit, moves)
        event.note = f"some of its files moved to {self._targets(moves)}"
        return event

    def _targets(self, moves: Files) -> str:
        """Name the directories that took most of some moved files."""
        by_top = defaultdict(list)
        for _, file in moves:
            by_top[tuple(dirname(file.path).split("/")[:2])].append(dirname(file.path).lstrip("/"))
        groups = sorted(by_top.values(), key=len, reverse=True)
        named = [commonpath(group) or "the top directory" for group in groups[:LEAST_PART]]
        return ", ".join(named) + " and elsewhere" * (len(groups) > LEAST_PART)

    def _left_as_stub(self, ordinal: int, commit: Result, files: Files) -> Event | None:
        """Git sees a copy where a move leaves a forwarding stub behind."""
        copies = [(index, file) for index, file in files if file.old_path == self.path]
        for _, file in self.trunk.files_in(ordinal, self.rows) if len(copies) == 1 else []:
            removed, edited = file.removed or 0, copies[0][1].removed or 0
            if file.path == self.path and removed >= STUB_RATIO * max(file.added or 1, edited / 5):
                event = self._event("changed", commit, copies, copies[0][1].path)
                event.note, event.likely = "most of its code moved", True
                return event
        return None

    def _moves(self, losses: Losses, files: Files) -> Files:
        return [(i, f) for i, f in files if f.old_path and (self.is_directory or losses.is_kin(f))]

    def end_after(self, since: int) -> int | None:
        """Return the move or removal that took what was here just after a commit.

        Something else may have taken the path since, so that need not be the last.
        """
        later = [(at, event) for at, event in self.events.items() if at < since]
        ends = [
            (at, event) for at, event in later if event.event in ("moved", "renamed", "removed")
        ]
        for at, event in ends:
            back = next((each for each, _ in later if each < at), None)
            if back is None:
                return self.end
            if not self._is_restored(at, back) or (event.to and self.end is not None):
                return at
        return None

    def _is_restored(self, end: int, back: int) -> bool:
        """Tell whether what came back is what had gone. Only a tree's files can be compared."""
        tree = self.trunk.tree
        if tree is None or self.is_directory:
            return True
        codebase, (left, came) = tree.codebase, (self.events[at].commit for at in (end, back))
        old, new = (codebase.tree(id).read(self.path) for id in (codebase.parents(left)[0], came))
        return is_like(*((data or b"").decode(errors="replace") for data in (old, new)))

    def edit(self, ordinal: int) -> Event | None:
        """Return the event of a commit that only edits it. None if it just copies from here."""
        for _, commit, files in self.trunk.changes(self.rows & self.trunk.rows_of(ordinal)):
            if own := [(i, f) for i, f in files if self._holds(f.path) or self._holds(_vacated(f))]:
                return self._event("changed", commit, own)
        return None

    def gaps(self) -> list[Result]:
        """Return the commit whose cut diff may have deleted or moved the path, if there is one.

        A diffstat shows a deletion as an edit that adds nothing, and may shorten a path to its
        end. So the files that a directory seems to keep may all have gone, in several commits.
        """
        if self.trunk.tree or self.end is not None:
            return []
        undecided = set(map(basename, self._files if self.is_directory else [self.path]))
        rows = self.rows | self.trunk.snapshot.paths.shortened(undecided)
        only_loses = not self._is_kept_by(self._last)
        alive = 0
        doubts: list[tuple[Result, int]] = []
        # The newest commit that may be about a file decides whether it is alive.
        for ordinal, commit, files in self.trunk.changes(rows):
            seen = {basename(file.path) for _, file in files if self._is_kept(file)}
            if seen and not (doubts or only_loses):
                return []
            doubted = _fitting(undecided - seen, [f for _, f in files if self._may_be_lost(f)])
            if only_loses and commit.partial and self.trunk.rows_of(ordinal).intersect(self.rows):
                return [commit]
            doubts += [(commit, len(doubted))] if doubted else []
            alive += len(seen & undecided)
            undecided -= seen | doubted
        # A row that only has a file's name, such as `__init__.py`, may be about any directory.
        return [commit for commit, count in doubts[:1] if count > alive + len(undecided)]

    def _may_be_lost(self, file: FileRow) -> bool:
        """Tell whether a row may be the deletion or the move of its namesake here."""
        if self._holds(file.path):
            return _may_be_deleted(file)
        # A shortened path that later mail completes still hides where the file came from.
        return file.status is None


def _fitting(names: set[str], files: list[FileRow]) -> set[str]:
    """Return the file names that some rows have, or that they may have been shortened from."""
    written = {basename(file.path) for file in files}
    endings = tuple(each.removeprefix(SHORTENED) for each in written if each.startswith(SHORTENED))
    return {name for name in names if name in written or name.endswith(endings)}


def _may_be_deleted(file: FileRow) -> bool:
    return not (file.status or file.old_path) and (file.added == 0 or file.binary)


def _vacated(file: FileRow) -> str | None:
    return {"deleted": file.path, "copied": None}.get(file.status or "", file.old_path)


def _filled(file: FileRow) -> str | None:
    return file.path if file.old_path or file.status == "added" else None


def _commonest(paths: Iterable[str | None]) -> tuple[str | None, int]:
    return next(iter(Counter(filter(None, paths)).most_common(1)), (None, 0))
