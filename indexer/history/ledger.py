"""Replay a name's diffs, oldest first, to know how many lines had it after each commit.

Counts are kept for each file, so that they follow renames and copies, and so that a line which
is older than the index can go without cancelling one elsewhere.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from pyroaring import BitMap

from indexer.history.tally import Name, Side, Tally, tally
from indexer.history.trunk import Trunk, is_merge
from indexer.index.postings.bitmaps import to_array, to_bitmap
from indexer.index.rows import FileRow, Result
from indexer.limits import MAX_HISTORY_FILES, MAX_HISTORY_TEXT
from indexer.parse.records import SHORTENED
from indexer.terms.names import fold
from indexer.terms.paths import is_test


class Budget:
    """What one history may still read."""

    def __init__(self) -> None:
        self.files = MAX_HISTORY_FILES
        self.text = MAX_HISTORY_TEXT
        self.exhausted = False


class Touch(Struct, gc=False):
    """A file of a commit. Without a tally, it is there for being moved or for lacking its diff."""

    index: int
    file: FileRow
    tally: Tally | None = None


class Step(Struct):
    """What a commit did to the name. Counts are lines of code."""

    rank: int
    commit: Result
    touches: list[tuple[int, FileRow, Tally]]
    removed: int = 0
    added: int = 0
    definitions_removed: tuple[str, ...] = ()
    definitions_added: tuple[str, ...] = ()
    after: int = 0
    doubtful: int = 0  # of those after: in files that have since changed without a diff
    hidden: int = 0  # of those after: in files that this commit changes without a diff
    defined_in: tuple[str, ...] = ()  # afterwards
    hidden_definitions: int = 0  # how many of those files are among the hidden

    @property
    def lost(self) -> int:
        return self.removed - self.added

    @property
    def before(self) -> int:
        return self.after + self.lost


class Ledger:
    def __init__(self, trunk: Trunk, name: Name, rows: BitMap, budget: Budget) -> None:
        self.trunk = trunk
        self.name = name
        self.cut_short = False
        self.gaps: list[Result] = []  # commits that change a file with the name, without a diff
        self._uses: dict[str, int] = {}
        self._definitions: dict[str, int] = {}
        self._doubtful: set[str] = set()
        touches = self._read(trunk.within(rows), budget)
        self._tests_define = not any(map(_defines_in_source, _each(touches)))
        self._add_silent(touches)
        ranks = sorted(touches, reverse=True)
        commits = zip(ranks, trunk.snapshot.results(ranks), strict=True)
        steps = (self._replay(rank, c, touches[rank]) for rank, c in commits if not is_merge(c))
        self.steps = [step for step in steps if step.touches]

    @property
    def is_whole(self) -> bool:
        """Whether the counts start from nothing, and so stand for the whole repository."""
        return self.trunk.is_whole and not self.cut_short

    @property
    def defined_in(self) -> list[str]:
        """The files that define it now, those with most definitions first."""
        return sorted(self._definitions, key=lambda path: (-self._definitions[path], path))

    def _read(self, rows: BitMap, budget: Budget) -> dict[int, dict[int, Touch]]:
        snapshot = self.trunk.snapshot
        if len(rows) > budget.files:
            numbers = to_array(rows)
            ranks = snapshot.layout.rank_of[numbers]
            rows = to_bitmap(numbers[ranks < np.partition(ranks, budget.files)[budget.files]])
            self.cut_short = budget.exhausted = True
        budget.files -= len(rows)
        touches: dict[int, dict[int, Touch]] = {}
        for rank, files in reversed(self.trunk.files(rows).items()):
            budget.text -= sum(file.diff.end - file.diff.start for _, file in files if file.diff)
            if budget.text < 0:
                self.cut_short = budget.exhausted = True
                break
            for index, file in files:
                if file.diff and self.name.text in (diff := snapshot.text(file.diff)):
                    found = tally(self.name, file.path, diff)
                    if _count(found.removed) or _count(found.added):
                        touches.setdefault(rank, {})[index] = Touch(index, file, found)
        return touches

    def _add_silent(self, touches: dict[int, dict[int, Touch]]) -> None:
        """Add the commits that move, copy or change its files without showing the name."""
        snapshot = self.trunk.snapshot
        silent = self.trunk.with_status("renamed", "copied") | snapshot.flagged("partial")
        silent = self.trunk.within(silent - snapshot.layout.heads)
        paths = {path for touch in _each(touches) for path in touch.file.paths}
        oldest = max(touches, default=-1)
        sought: set[str] = set()
        files: list[tuple[int, int, FileRow]] = []
        while filenames := {fold(path.rpartition("/")[2]) for path in paths} - sought:
            sought |= filenames
            rows = silent & BitMap().union(*(snapshot.postings.rows("path", f) for f in filenames))
            silent -= rows
            for rank, found in self.trunk.files(rows).items():
                files += [(rank, index, file) for index, file in found if rank <= oldest]
            for _, _, file in sorted(files, key=lambda each: -each[0]):
                if file.old_path in paths:
                    paths.add(file.path)
        for rank, index, file in files:
            if file.path in paths or file.path.startswith(SHORTENED):
                touches.setdefault(rank, {}).setdefault(index, Touch(index, file))

    def _replay(self, rank: int, commit: Result, touches: dict[int, Touch]) -> Step:
        step = Step(rank, commit, [])
        located = [(touch, *self._paths(touch.file)) for _, touch in sorted(touches.items())]
        # Read every source first: a commit may copy a file that it also changes.
        held = [(self._uses.get(old, 0), self._definitions.get(old, 0)) for _, old, _ in located]
        doubtful = {path for _, old, path in located if old in self._doubtful}
        for touch, old, _ in located:
            if touch.file.status != "copied":
                self._hold(old, 0, 0)
        for (touch, _, path), (uses, definitions) in zip(located, held, strict=True):
            if touch.tally:
                uses, definitions = self._apply(step, touch, touch.tally, uses, definitions)
            if touch.file.status != "deleted":
                self._hold(path, uses, definitions)
            if uses and _hides_lines(touch.file):
                doubtful.add(path)
                step.hidden += self._uses.get(path, 0)
                step.hidden_definitions += path in self._definitions
                if commit not in self.gaps[-1:]:
                    self.gaps.append(commit)
        self._doubtful |= doubtful & self._uses.keys()
        step.after = sum(self._uses.values())
        step.doubtful = sum(self._uses[path] for path in self._doubtful)
        step.defined_in = tuple(self._definitions)
        return step

    def _apply(
        self, step: Step, touch: Touch, found: Tally, uses: int, definitions: int
    ) -> tuple[int, int]:
        """Add a file's diff to its step, and give the file's counts afterwards."""
        removed, added, kept = found.removed, found.added, found.kept
        counts = self._tests_define or not is_test(touch.file.path)
        gone, come = (removed.definitions, added.definitions) if counts else ((), ())
        step.added += added.uses
        step.definitions_added += come
        # What a copy leaves out is still in the original.
        if touch.file.status != "copied":
            step.removed += removed.uses
            step.definitions_removed += gone
        if touch.file.status != "copied" or _count(added):
            step.touches.append((touch.index, touch.file, found))
        definitions = max(definitions - len(gone), len(kept.definitions) * counts) + len(come)
        return max(uses - removed.uses, kept.uses) + added.uses, definitions

    def _hold(self, path: str, uses: int, definitions: int) -> None:
        for counts, count in (self._uses, uses), (self._definitions, min(definitions, uses)):
            if count:
                counts[path] = count
            else:
                counts.pop(path, None)
        self._doubtful.discard(path)

    def _paths(self, file: FileRow) -> tuple[str, str]:
        """Before and after, with what a diffstat cut off taken from the files that are held."""
        old = file.old_path or file.path
        if not old.startswith(SHORTENED):
            return old, file.path
        ending = old.removeprefix(SHORTENED)
        whole = next((path for path in self._uses if path.endswith(ending)), old)
        if file.old_path is None:
            return whole, whole
        return whole, file.path.replace(SHORTENED, whole.removesuffix(ending), 1)


def _each(touches: dict[int, dict[int, Touch]]) -> Iterator[Touch]:
    return (touch for files in touches.values() for touch in files.values())


def _count(side: Side) -> int:
    return side.uses + side.mentions


def _defines_in_source(touch: Touch) -> bool:
    found = touch.tally
    defines = found and (found.added.definitions or found.removed.definitions)
    return bool(defines) and not is_test(touch.file.path)


def _hides_lines(file: FileRow) -> bool:
    return file.partial and (file.added, file.removed) != (0, 0)
