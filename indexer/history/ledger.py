"""Replay a name's diffs, oldest first, to know how many lines had it after each commit.

Counts are kept for each file, so that they follow renames and copies, and so that a line which
is older than the index can go without cancelling one elsewhere.
"""

from collections import defaultdict

from msgspec import Struct

from indexer.history.tally import Name, Tally
from indexer.history.touches import Touch, language_of
from indexer.history.trunk import Trunk, is_merge
from indexer.index.rows import FileRow, Result
from indexer.parse.records import SHORTENED
from indexer.terms.paths import is_test

Tallied = tuple[int, FileRow, Tally]  # the file's place in its commit comes first


class Step(Struct):
    """What a commit did to the name. Counts are lines of code."""

    ordinal: int
    commit: Result
    files: list[Tallied]
    removed: int = 0
    added: int = 0
    definitions_removed: tuple[str, ...] = ()
    definitions_added: tuple[str, ...] = ()
    after: int = 0
    doubtful: int = 0  # of those after: in files that have changed without a diff
    hidden: int = 0  # of those: in files that this very commit changes without a diff
    defining: int = 0  # the files that define it afterwards
    defining_hidden: int = 0

    @property
    def lost(self) -> int:
        return self.removed - self.added

    @property
    def before(self) -> int:
        return self.after + self.lost

    @property
    def definitions_gained(self) -> int:
        return len(self.definitions_added) - len(self.definitions_removed)


class _Held(Struct, frozen=True, gc=False):
    """What one file has of the name."""

    uses: int = 0
    definitions: int = 0
    is_doubtful: bool = False


_NOTHING = _Held()


class Ledger:
    def __init__(self, trunk: Trunk, name: Name, touches: list[Touch], cut_short: bool) -> None:
        self.trunk = trunk
        self.name = name
        self.touches = touches
        self.cut_short = cut_short
        # Whether the counts start from nothing, and so stand for the whole repository.
        self.is_whole = trunk.is_whole and not cut_short
        self.gaps: set[int] = set()  # commits that change a file with the name, without a diff
        self._held: dict[str, _Held] = {}
        self._uses = self._doubtful = self._defining = 0
        self._tests_define = not any(map(_defines_in_source, touches))
        by_ordinal = defaultdict(list)
        for touch in sorted(touches, key=lambda touch: (-touch.ordinal, touch.index)):
            by_ordinal[touch.ordinal].append(touch)
        commits = zip(by_ordinal, trunk.snapshot.results(list(by_ordinal)), strict=True)
        steps = (
            self._replay(ordinal, c, by_ordinal[ordinal])
            for ordinal, c in commits
            if not is_merge(c)
        )
        self.steps = [step for step in steps if step.files]

    def in_language(self, language: str) -> "Ledger":
        touches = [touch for touch in self.touches if language_of(touch.file.path) == language]
        return Ledger(self.trunk, self.name, touches, self.cut_short)

    @property
    def defined_in(self) -> list[str]:
        """The files that surely define it now, those that have most of it first."""
        defining = [
            path for path, held in self._held.items() if held.definitions and not held.is_doubtful
        ]
        return sorted(defining, key=lambda path: (-self._held[path].uses, path))

    @property
    def uses(self) -> int:
        return self._uses

    def _replay(self, ordinal: int, commit: Result, touches: list[Touch]) -> Step:
        step = Step(ordinal, commit, [])
        located = [(touch, *self._paths(touch.file)) for touch in touches]
        # Read every source first: a commit may copy a file that it also changes.
        sources = [self._held.get(old, _NOTHING) for _, old, _ in located]
        for touch, old, _ in located:
            if touch.file.status != "copied":
                self._hold(old, _NOTHING)
        for (touch, _, path), held in zip(located, sources, strict=True):
            file = touch.file
            if touch.tally:
                held = self._apply(step, (touch.index, file, touch.tally), held)
            if file.status == "deleted":
                continue
            if held.uses and file.partial and (file.added, file.removed) != (0, 0):
                held = _Held(held.uses, held.definitions, is_doubtful=True)
                step.hidden += held.uses
                step.defining_hidden += held.definitions > 0
                self.gaps.add(ordinal)
            self._hold(path, held)
        step.after, step.doubtful, step.defining = self._uses, self._doubtful, self._defining
        return step

    def _apply(self, step: Step, tallied: Tallied, held: _Held) -> _Held:
        """Add a file's diff to its step, and give what the file has afterwards."""
        _, file, found = tallied
        removed, added, kept = found.removed, found.added, found.kept
        counts = self._tests_define or not is_test(file.path)
        gone, come = (removed.definitions, added.definitions) if counts else ((), ())
        step.added += added.uses
        step.definitions_added += come
        # What a copy leaves out is still in the original.
        if file.status != "copied":
            step.removed += removed.uses
            step.definitions_removed += gone
        if file.status != "copied" or added.lines:
            step.files.append(tallied)
        uses = max(held.uses - removed.uses, kept.uses) + added.uses
        definitions = max(held.definitions - len(gone), len(kept.definitions) * counts) + len(come)
        return _Held(uses, definitions, held.is_doubtful)

    def _hold(self, path: str, held: _Held) -> None:
        old = self._held.pop(path, _NOTHING)
        if held.uses:
            self._held[path] = held
        else:
            held = _NOTHING
        self._uses += held.uses - old.uses
        self._doubtful += held.uses * held.is_doubtful - old.uses * old.is_doubtful
        self._defining += bool(held.definitions) - bool(old.definitions)

    def _paths(self, file: FileRow) -> tuple[str, str]:
        """Before and after, with what a diffstat cut off taken from the files that are held."""
        old = file.old_path or file.path
        if not old.startswith(SHORTENED):
            return old, file.path
        ending = old.removeprefix(SHORTENED)
        whole = next((path for path in self._held if path.endswith(ending)), old)
        if file.old_path is None:
            return whole, whole
        return whole, file.path.replace(SHORTENED, whole.removesuffix(ending), 1)


def _defines_in_source(touch: Touch) -> bool:
    found = touch.tally
    defines = found and (found.added.definitions or found.removed.definitions)
    return bool(defines) and not is_test(touch.file.path)
