"""Follow a symbol from one life to the next: across its renames, and between repositories."""

from collections import Counter
from itertools import pairwise

import numpy as np
from pyroaring import BitMap

from indexer.history.ledger import Ledger
from indexer.history.lives import Life, Turn
from indexer.history.tally import Name
from indexer.history.touches import Budget, main_language, read_touches
from indexer.history.trunk import Trunk, trunks
from indexer.index.bitmaps import Numbers, to_array
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN

# A name in more file diffs than this is read on the side only if the bitmaps show it going.
CHEAP_FILES = 400
SPELLING_SAMPLE = 60


class Story:
    def __init__(self, snapshot: Snapshot, name: Name, budget: Budget) -> None:
        self._snapshot = snapshot
        self._budget = budget
        self.lives: list[Life] = []
        self.turns: list[tuple[Life, Turn]] = []  # oldest first
        self.fates: list[Turn] = []  # the renames, moves and removal that lead to today
        self.current: str | None = None
        self.namesakes: list[str] = []  # files that define the first name, though it ended
        life = self._first_life(name)
        while life and len(self.lives) < MAX_HISTORY_CHAIN:
            life = self._tell(life)

    def _tell(self, life: Life) -> Life | None:
        """Add a life to the story, and give the one that follows it."""
        since = self.fates[-1].step.ordinal if self.fates else len(self._snapshot.layout)
        end = _next_end(life, since) if self.fates else life.end
        if end and end.step.ordinal == since and self.fates[-1].kind == "removed":
            # What callers once turned to went in the same commit.
            self.current = self.fates[-1].successor = None
            return None
        for turn in life.turns:
            # Of a later name, only what bears on what to write now.
            is_told = (end.step.ordinal if end else 0) <= turn.step.ordinal < since
            if not self.lives or (is_told and turn.kind != "changed"):
                self.turns.append((life, turn))
        self.lives.append(life)
        if other := self._elsewhere(life, since):
            return other
        if end is None or end.step.ordinal >= since:
            return None
        self.fates.append(end)
        self.current = end.successor.name if end.successor else None
        if self.current is None:
            return None
        trunk, name = life.ledger.trunk, Name(self.current)
        return self._life(trunk, name) if _may_end(trunk, name, end.step.ordinal) else None

    def _life(self, trunk: Trunk, name: Name) -> Life:
        touches, cut_short = read_touches(trunk, name, name.rows(self._snapshot), self._budget)
        return Life(Ledger(trunk, name, touches, cut_short))

    def _first_life(self, name: Name) -> Life | None:
        """In the repository that defines it, or else the one that uses it most."""
        using = None
        for trunk in trunks(self._snapshot, name.rows(self._snapshot)):
            life = self._life(trunk, name)
            if any(step.definitions_added or step.definitions_removed for step in life.steps):
                self.namesakes = life.ledger.defined_in
                return _in_main_language(life) or life
            using = using or (life if life.ledger.steps else None)
        return using

    def _elsewhere(self, life: Life, since: int) -> Life | None:
        """Its life in another repository, if the very definition that went is to be found there."""
        last = life.end if life.end and not life.end.successor else life.departure
        if last is None or last.step.ordinal >= since:
            return None
        name = life.ledger.name
        for trunk in trunks(self._snapshot, name.rows(self._snapshot)):
            if trunk.repo == life.ledger.trunk.repo:
                continue
            other = self._life(trunk, name)
            lines = {line for step in other.steps for line in step.definitions_added}
            is_there = not other.end or other.end.step.ordinal < last.step.ordinal
            if is_there and not lines.isdisjoint(last.step.definitions_removed):
                last.kind, last.note = "moved", f"to the repository {trunk.repo}"
                self.fates.append(last)
                if (life, last) not in self.turns:
                    self.turns.append((life, last))
                return other
        return None


def _next_end(life: Life, since: int) -> Turn | None:
    """Something else may have taken a later name, so its first end counts if it has one now."""
    turns = [turn for turn in life.turns if turn.kind != "changed" and turn.step.ordinal <= since]
    for turn, following in pairwise(turns) if life.end else ():
        if turn.kind in ("renamed", "removed") and following.kind != "reverted":
            return turn
    return life.end


def _in_main_language(life: Life) -> Life | None:
    """A class can go from C++ while a binding in another language keeps its name."""
    language = None if life.end else main_language(life.ledger.touches)
    if language is None or not life.ledger.defined_in:
        return None
    narrow = Life(life.ledger.in_language(language))
    if narrow.end is None or not narrow.end.step.definitions_removed:
        return None
    # Code that is ported from one language to another has not gone.
    whole = next(step for step in life.steps if step.ordinal == narrow.end.step.ordinal)
    if whole.definitions_gained > narrow.end.step.definitions_gained:
        return None
    narrow.end.scope = f"in {language}"
    return narrow


def _may_end(trunk: Trunk, name: Name, since: int) -> bool:
    """Whether it is worth reading: few diffs have it, or a commit newer than `since` takes it
    from more files than gain it from then on.
    """
    snapshot = trunk.snapshot
    removed, added = (name.rows(snapshot, side) for side in ("removed", "added"))
    if removed.union_cardinality(added) <= CHEAP_FILES:
        return True

    def by_ordinal(rows: BitMap) -> Numbers:
        ordinals = snapshot.layout.ordinal_of[to_array(trunk.within(rows))]
        return np.bincount(ordinals, minlength=len(snapshot.layout))

    losing, gaining = by_ordinal(removed - added), np.cumsum(by_ordinal(added))
    return bool((losing[:since] > gaining[:since] + 2).any())


def commonest_spelling(snapshot: Snapshot, name: Name) -> str | None:
    rows = name.rows(snapshot)
    spellings: Counter[str] = Counter()
    for trunk in trunks(snapshot, rows)[:1]:
        rows = trunk.within(rows)
        for files in trunk.files(rows[:: len(rows) // SPELLING_SAMPLE + 1]).values():
            for _, file in files:
                spellings += name.spellings(trunk.diff(file))
    return max(sorted(spellings), key=spellings.__getitem__, default=None)
