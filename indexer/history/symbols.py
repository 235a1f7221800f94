"""The life of a symbol, across its renames and repositories."""

from collections import Counter

import numpy as np
from pyroaring import BitMap

from indexer.history.ledger import Budget, Ledger
from indexer.history.lives import Life, Turn
from indexer.history.tally import Name
from indexer.history.trunk import Trunk, trunks
from indexer.history.views import Event, History
from indexer.history.wording import cited, counted, coverage, day, gap_caution, reference
from indexer.index.postings.bitmaps import to_array
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN
from indexer.times import iso_time

# A successor in more file diffs than this is read only if the bitmaps show it being swept away.
CHEAP_FILES = 600
SPELLING_SAMPLE = 60


class Story:
    """The lives of a name and of those that it became. `changes` limits the lesser events."""

    def __init__(self, snapshot: Snapshot, budget: Budget) -> None:
        self.snapshot = snapshot
        self.budget = budget
        self.turns: list[tuple[Life, Turn]] = []
        self.lives: list[Life] = []
        self.current: str | None = None
        self.moved_to: dict[int, str] = {}  # by the rank of the commit, the repository

    def follow(self, text: str) -> None:
        since = len(self.snapshot.layout)
        name = Name(text)
        while len(self.lives) < MAX_HISTORY_CHAIN:
            life = self._life(name, since)
            if life is None:
                return
            self.turns += [(life, turn) for turn in life.turns if self._tells(turn, since)]
            self.lives.append(life)
            life = self._elsewhere(life) or life
            end = life.end
            if end is None or end.step.rank >= since:
                return
            self.current = end.successor and end.successor.name
            if self.current is None:
                return
            name, since = Name(self.current), end.step.rank

    def _tells(self, turn: Turn, since: int) -> bool:
        """Of a later name, only what bears on what to write now."""
        return not self.lives or (turn.step.rank < since and turn.kind != "changed")

    def _life(self, name: Name, since: int) -> Life | None:
        removed, added = (name.rows(self.snapshot, side) for side in ("removed", "added"))
        rows = removed | added
        if self.lives:
            trunk = self.lives[-1].ledger.trunk
            if len(rows) > CHEAP_FILES and not _may_end(trunk, removed, added, since):
                return None
            return Life(Ledger(trunk, name, rows, self.budget))
        using = None
        for trunk in trunks(self.snapshot, rows):
            life = Life(Ledger(trunk, name, rows, self.budget))
            if any(step.definitions_added or step.definitions_removed for step in life.steps):
                return life
            using = using or (life if life.ledger.steps else None)
        return using

    def _elsewhere(self, life: Life) -> Life | None:
        """Its life in another repository, if the very definition that went is to be found there."""
        last = life.end if life.end and not life.end.successor else life.departure
        if last is None:
            return None
        name = life.ledger.name
        rows = name.rows(self.snapshot, "removed") | name.rows(self.snapshot, "added")
        for trunk in trunks(self.snapshot, rows):
            if trunk.repo == life.ledger.trunk.repo:
                continue
            other = Life(Ledger(trunk, name, rows, self.budget))
            lines = {line for step in other.steps for line in step.definitions_added}
            is_there = not other.end or other.end.step.rank < last.step.rank
            if is_there and not lines.isdisjoint(last.step.definitions_removed):
                last.kind, last.note = "moved", f"to the repository {trunk.repo}"
                self.turns += [(other, t) for t in other.turns if self._tells(t, last.step.rank)]
                self.lives.append(other)
                return other
        return None


def _may_end(trunk: Trunk, removed: BitMap, added: BitMap, since: int) -> bool:
    """Whether some later commit takes the name from more files than gain it from then on."""
    layout = trunk.snapshot.layout

    def by_rank(rows: BitMap) -> np.ndarray:
        return np.bincount(layout.rank_of[to_array(trunk.within(rows))], minlength=len(layout))

    losing, gaining = by_rank(removed - added), np.cumsum(by_rank(added))
    return bool((losing[:since] > gaining[:since] + 2).any())


def commonest_spelling(snapshot: Snapshot, text: str) -> str | None:
    name = Name(text)
    rows = name.rows(snapshot, "removed") | name.rows(snapshot, "added")
    spellings: Counter[str] = Counter()
    for trunk in trunks(snapshot, rows)[:1]:
        rows = trunk.within(rows)
        for files in trunk.files(rows[:: len(rows) // SPELLING_SAMPLE + 1]).values():
            for _, file in files:
                spellings += name.spellings(snapshot.text(file.diff) if file.diff else "")
    return max(sorted(spellings), key=spellings.__getitem__, default=None)


def symbol_history(snapshot: Snapshot, text: str, changes: int, budget: Budget) -> History:
    """`changes` is how many `changed` events to list, besides those that name a successor."""
    story = Story(snapshot, budget)
    story.follow(text)
    if not story.lives and (spelling := commonest_spelling(snapshot, text)) not in (None, text):
        story.follow(text := spelling or text)
    if not story.lives:
        summary = f"No changed line of source code has {text}{coverage(snapshot)}."
        caution = gap_caution(snapshot.partial_commits, "in the index")
        return History(
            name=text,
            kind="symbol",
            summary=summary,
            events=[],
            caution=caution,
            stopped=budget.exhausted,
        )
    lesser = [
        t
        for life, t in story.turns
        if t.kind == "changed" and not t.successor and t is not life.departure
    ]
    omitted = {id(turn) for turn in lesser[: max(0, len(lesser) - changes)]}
    told = {id(t): life.event(t) for life, t in story.turns if id(t) not in omitted}
    return History(
        name=text,
        kind="symbol",
        summary=_summary(story, told),
        events=list(told.values()),
        current=story.current,
        caution=_caution(story),
        stopped=budget.exhausted,
        omitted=len(omitted),
    )


def _summary(story: Story, told: dict[int, Event]) -> str:
    first = story.lives[0]
    name = first.ledger.name.text
    fates = [
        told[id(turn)] for life, turn in story.turns if turn is life.end or turn.kind == "moved"
    ]
    if not fates:
        return _survival(first, told)
    clauses = [_fate(event) for event in fates]
    summary = f"{name} " + "; ".join(
        clause if not place else f"{fates[place].name} {clause}"
        for place, clause in enumerate(clauses)
    )
    last = fates[-1]
    if story.current:
        return f"{summary}. " + (
            f"Write {story.current} now."
            if last.event != "removed"
            else f"Its uses became {story.current}."
        )
    return f"{summary}." if last.event == "moved" else f"{summary}. No replacement was seen."


def _fate(event: Event) -> str:
    note = f" ({event.note})" if event.note else ""
    if event.event == "renamed":
        return f"was likely renamed to {event.to} {cited(event)}{note}"
    if event.event == "moved":
        return f"likely moved {event.note} {cited(event)}"
    return f"was removed {cited(event)}{note}"


def _survival(life: Life, told: dict[int, Event]) -> str:
    ledger = life.ledger
    name, last = ledger.name.text, ledger.steps[-1]
    start, end = ledger.trunk.period()
    start = iso_time(ledger.steps[0].commit.time) if ledger.is_whole or ledger.cut_short else start
    if not life.steps:
        return f"{name} was seen only in comments and documentation, last on {day(iso_time(last.commit.time))}."
    returns = [place for place, turn in enumerate(life.turns) if turn.kind in ("added", "reverted")]
    earlier = [t for t in life.turns if t.kind in ("renamed", "removed")]
    if earlier:
        back = told[id(life.turns[returns[-1]])]
        verb = "that was reverted" if back.event == "reverted" else "the name was defined again"
        opening = f"{name} {_fate(told[id(earlier[-1])])}, but {verb} {cited(back)}."
    else:
        opening = f"No removal or rename of {name} was seen between {day(start)} and {day(end)}."
    return f"{opening} {_standing(life, told)}"


def _standing(life: Life, told: dict[int, Event]) -> str:
    ledger = life.ledger
    last = life.steps[-1]
    if life.departure:
        return f"Its last definition here went {cited(told[id(life.departure)])}, but it stayed in use, so it likely comes from elsewhere."
    turn = life.turns[-1] if life.turns else None
    if turn and turn.successor and id(turn) in told:
        event = told[id(turn)]
        if turn.note == "became an alias":
            return f"It became an alias of {event.to} {cited(event)}."
        return f"But {'most of ' if last.after else ''}its uses became {event.to} {cited(event)}."
    if ledger.defined_in:
        others = len(ledger.defined_in) - 1
        more = f" and {counted(others, 'other file')}" if others else ""
        return f"It is defined in {ledger.defined_in[0]}{more}."
    when = f"{reference(last.commit.number, last.commit.id)} on {day(iso_time(last.commit.time))}"
    if last.after:
        return f"It is still in use, and was last touched by {when}."
    return f"The last use in the index went with {when}, but no definition was seen to go."


def _caution(story: Story) -> str | None:
    ledger = story.lives[-1].ledger
    if ledger.cut_short and ledger.steps:
        since = day(iso_time(ledger.steps[0].commit.time))
        return f"{ledger.name.text} is so common that only its changes since {since} were read."
    gaps = {commit.id for life in story.lives for commit in life.ledger.gaps}
    return gap_caution(len(gaps), "that changed its files")
