"""Read the file diffs that bear on a name, as far as a budget allows."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from pyroaring import BitMap

from indexer.history.tally import Name, Tally, tally
from indexer.history.trunk import Trunk
from indexer.index.bitmaps import to_array, to_bitmap
from indexer.index.rows import FileRow
from indexer.limits import MAX_HISTORY_FILES, MAX_HISTORY_LINES
from indexer.parse.records import SHORTENED
from indexer.terms.names import fold

# Scanning this much text takes about as long as judging one line that has the name.
CHARACTERS_PER_LINE = 4000

_EXTENSIONS = {
    "C++": "c cc cpp cxx cu cuh h hpp m mm",
    "Python": "py pyi pyx pxi",
    "TypeScript": "ts js",
    "Rust": "rs",
    "Java": "java",
    "Go": "go",
}
_LANGUAGES = {end: language for language, ends in _EXTENSIONS.items() for end in ends.split()}


class Budget:
    """What one history may still read."""

    def __init__(self) -> None:
        self.files = MAX_HISTORY_FILES
        self.lines = MAX_HISTORY_LINES
        self.exhausted = False


class Touch(Struct, gc=False):
    """A file of a commit. Without a tally, it is there for being moved or for lacking its diff."""

    ordinal: int
    index: int
    file: FileRow
    tally: Tally | None = None


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(path.rpartition(".")[2])


def main_language(touches: list[Touch]) -> str | None:
    """The one that has most of the name's lines, if there are others."""
    lines: Counter[str | None] = Counter()
    for touch in touches:
        if touch.tally:
            lines[language_of(touch.file.path)] += touch.tally.added.uses + touch.tally.removed.uses
    language, count = next(iter(lines.most_common(1)), (None, 0))
    return language if count < lines.total() < 2 * count else None


def read_touches(
    trunk: Trunk, name: Name, rows: BitMap, budget: Budget
) -> tuple[list[Touch], bool]:
    """The touches, and whether older ones were left unread."""
    snapshot = trunk.snapshot
    rows = trunk.within(rows)
    cut_short = len(rows) > budget.files
    if cut_short:
        numbers = to_array(rows)
        ordinals = snapshot.layout.ordinal_of[numbers]
        rows = to_bitmap(numbers[ordinals < np.partition(ordinals, budget.files)[budget.files]])
    budget.files -= len(rows)
    touches = []
    for ordinal, files in reversed(trunk.files(rows).items()):
        if budget.lines < 0:
            cut_short = True
            break
        for index, file in files:
            diff = trunk.diff(file)
            budget.lines -= len(diff) // CHARACTERS_PER_LINE
            if name.text in diff:
                found = tally(name, file.path, diff)
                budget.lines -= found.removed.lines + found.added.lines + found.kept.lines
                if found.removed.lines or found.added.lines:
                    touches.append(Touch(ordinal, index, file, found))
    budget.exhausted |= cut_short
    return [*touches, *_silent(trunk, touches)], cut_short


def _silent(trunk: Trunk, touches: list[Touch]) -> Iterator[Touch]:
    """The rows that move, copy or change those files without showing the name."""
    snapshot = trunk.snapshot
    unseen = trunk.with_status("renamed", "copied") | snapshot.flagged("partial")
    unseen = trunk.within(unseen - snapshot.layout.covers)
    unseen -= BitMap(snapshot.layout.first.item(touch.ordinal) + touch.index for touch in touches)
    paths = {path for touch in touches for path in touch.file.paths}
    oldest = max((touch.ordinal for touch in touches), default=-1)
    sought: set[str] = set()
    found: list[Touch] = []
    # By file name, which survives a diffstat's shortening; a rename may bring a new one.
    while filenames := {fold(path.rpartition("/")[2]) for path in paths} - sought:
        sought |= filenames
        rows = unseen & BitMap.union(*(snapshot.postings.rows("path", each) for each in filenames))
        unseen -= rows
        for ordinal, files in trunk.files(rows).items():
            found += [Touch(ordinal, index, file) for index, file in files if ordinal <= oldest]
        for touch in sorted(found, key=lambda each: -each.ordinal):
            if touch.file.old_path in paths:
                paths.add(touch.file.path)
    return (t for t in found if t.file.path in paths or t.file.path.startswith(SHORTENED))
