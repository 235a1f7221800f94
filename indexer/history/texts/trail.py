"""The commits whose changed lines spell a name."""

from collections.abc import Iterator

from msgspec import Struct
from pyroaring import BitMap

from indexer.history.texts.spelling import Spelling
from indexer.history.trunk import CommitFiles, Trunk
from indexer.index.rows import FileRow, Result
from indexer.limits import MAX_HISTORY_FILES, MAX_HISTORY_LINES
from indexer.terms.paths import is_test


class Touch(Struct, gc=False):
    """The lines of code that have the name in one file's diff."""

    index: int  # the file's place in its commit
    file: FileRow
    removed: int = 0
    added: int = 0
    definitions_removed: tuple[str, ...] = ()  # outside tests
    definitions_added: tuple[str, ...] = ()
    is_quoted: bool = False  # some line has it as a whole string


class TextStep:
    """What one commit did to the lines that have the name."""

    def __init__(self, ordinal: int, commit: Result, touches: list[Touch]) -> None:
        self.ordinal = ordinal
        self.commit = commit
        self.touches = touches
        self.removed = sum(touch.removed for touch in touches)
        self.added = sum(touch.added for touch in touches)
        self.lost = self.removed - self.added
        self.definitions_removed = [line for t in touches for line in t.definitions_removed]
        self.definitions_added = [line for t in touches for line in t.definitions_added]
        self.definitions_lost = len(self.definitions_removed) - len(self.definitions_added)


class Trail:
    """A name's steps in one trunk, newest first, as far back as the limits on work allow."""

    def __init__(self, trunk: Trunk, name: Spelling, rows: BitMap | None = None) -> None:
        """With `rows`, only those file diffs are read."""
        self.trunk = trunk
        self.name = name
        self.steps: list[TextStep] = []
        self.stopped = False
        files = lines = 0
        candidates = name.rows(trunk.snapshot)
        for change in trunk.changes(candidates if rows is None else candidates & rows):
            if files > MAX_HISTORY_FILES or lines > MAX_HISTORY_LINES:
                self.stopped = True
                break
            files += len(change.files)
            if touches := list(self._touches(change)):
                self.steps.append(step := TextStep(change.ordinal, change.commit, touches))
                lines += step.removed + step.added

    def _touches(self, change: CommitFiles) -> Iterator[Touch]:
        for index, file in change.files:
            touch = Touch(index, file)
            may_define = not is_test(file.path)
            for sign, line in self.name.changed_lines(file.path, self.trunk.diff(file)):
                defined = (line.strip(),) if may_define and self.name.is_defined_on(line) else ()
                touch.is_quoted |= self.name.is_quoted_on(line)
                if sign == "+":
                    touch.added += 1
                    touch.definitions_added += defined
                elif file.status != "copied":  # what a copy leaves out is still in the original
                    touch.removed += 1
                    touch.definitions_removed += defined
            if touch.removed or touch.added:
                yield touch

    def lines_before(self, ordinal: int) -> int:
        """Return how many lines were seen to have it before a commit."""
        return -sum(step.lost for step in self.steps if step.ordinal > ordinal)

    def added_after(self, ordinal: int) -> int:
        """Return how many lines have gained it in the commits after one."""
        return sum(step.added for step in self.steps if step.ordinal < ordinal)

    @property
    def is_whole(self) -> bool:
        """Whether it starts before any line had the name."""
        return not self.stopped and self.trunk.is_whole

    @property
    def is_cut(self) -> bool:
        """Whether some commit that changed it was cut, so that its lines do not add up."""
        return any(step.commit.partial for step in self.steps)

    @property
    def is_string(self) -> bool:
        is_quoted = any(touch.is_quoted for step in self.steps for touch in step.touches)
        return is_quoted or "-" in self.name.text

    @property
    def has_definition(self) -> bool:
        return any(step.definitions_added or step.definitions_removed for step in self.steps)

    @property
    def definitions_left(self) -> int:
        return -sum(step.definitions_lost for step in self.steps)

    @property
    def lines_left(self) -> int:
        """How many more lines were seen to come than to go."""
        return -sum(step.lost for step in self.steps)
