"""With no tree to look at: the files last seen to have a name, and the cut diffs since."""

from collections import Counter
from posixpath import basename

from pyroaring import BitMap

from indexer.history.texts.trail import Touch, Trail
from indexer.index.rows import Result
from indexer.terms.names import fold


class Holders:
    """Replays a trail file by file. Definitions are counted or, if it has none, all its lines."""

    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self._by_definition = trail.has_definition
        self.files: Counter[str] = Counter()
        self._hidden: dict[int, tuple[int, Result]] = {}  # by ordinal, what its cut diffs may take
        for ordinal, (commit, touches) in sorted(self._commits().items(), reverse=True):
            # Read every source first: a commit may copy a file that it also changes.
            held = [self.files[t.file.old_path or t.file.path] for t in touches]
            for touch in touches:
                if touch.file.status != "copied":
                    del self.files[touch.file.old_path or touch.file.path]
            hidden = sum(map(self._apply, touches, held))
            if hidden and 2 * hidden >= self.files.total():
                self._hidden[ordinal] = hidden, commit

    def _apply(self, touch: Touch, held: int) -> int:
        """Count a file's diff, and return how much of what it holds may have gone unseen."""
        file, come, gone = touch.file, touch.added, touch.removed
        if self._by_definition:
            come, gone = len(touch.definitions_added), len(touch.definitions_removed)
        held = max(held - gone, 0) + come
        if not held or file.status == "deleted":
            return 0
        self.files[file.path] = held
        return min(held, held if file.removed is None else file.removed) if file.partial else 0

    def _commits(self) -> dict[int, tuple[Result, list[Touch]]]:
        """Return the steps' files, and those that move or change them without showing the name."""
        trunk, snapshot = self._trail.trunk, self._trail.trunk.snapshot
        found = {step.ordinal: (step.commit, list(step.touches)) for step in self._trail.steps}
        silent = snapshot.flagged("partial") | trunk.with_status("renamed", "copied")
        paths = {
            touch.file.path
            for _, touches in found.values()
            for touch in touches
            if touch.definitions_added or not self._by_definition
        }
        # By file name, which survives a diffstat's shortening. A rename may bring a new one.
        while paths:
            named = (snapshot.postings.rows("path", fold(basename(path))) for path in paths)
            rows = silent & BitMap.union(*named)
            silent, moved = silent - rows, set()
            for ordinal, commit, files in trunk.changes(rows):
                touches = found.setdefault(ordinal, (commit, []))[1]
                seen = {touch.index for touch in touches}
                touches += [Touch(index, file) for index, file in files if index not in seen]
                moved |= {file.path for _, file in files if file.old_path in paths}
            paths = moved
        return found

    def gaps(self) -> list[Result]:
        """Return the commits whose cut diffs may have taken the name, the likeliest first.

        Such a commit removes unseen lines from the files that held most of the name, and fewer
        lines have gained the name since than those files held.
        """
        losing = {step.ordinal for step in self._trail.steps if step.lost > 0}
        ordinals = [
            ordinal
            for ordinal, (hidden, _) in self._hidden.items()
            if hidden > self._trail.added_after(ordinal)
        ]
        ordinals.sort(key=lambda ordinal: (ordinal not in losing, ordinal))
        return [self._hidden[ordinal][1] for ordinal in ordinals] if self.files else []
