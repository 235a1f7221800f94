"""A symbol's story as events and a summary."""

from indexer.formatting import counted
from indexer.history.lives import BECAME_ALIAS, Life, Turn
from indexer.history.stories import Story, commonest_spelling
from indexer.history.tally import Name
from indexer.history.touches import Budget
from indexer.history.views import History
from indexer.history.wording import by, coverage, day_of, gap_caution
from indexer.index.snapshot import Snapshot


def symbol_history(snapshot: Snapshot, text: str, changes: int, budget: Budget) -> History:
    """`changes` is how many of the latest plain `changed` events to list."""
    story = Story(snapshot, Name(text), budget)
    if not story.lives and (spelling := commonest_spelling(snapshot, Name(text))) not in (
        None,
        text,
    ):
        text, budget = spelling or text, Budget()
        story = Story(snapshot, Name(text), budget)
    found = History(name=text, kind="symbol", summary="", events=[], stopped=budget.exhausted)
    if not story.lives:
        found.summary = f"No changed line of source code has {text}{coverage(snapshot)}."
        found.caution = gap_caution(snapshot.partial_commits, "of the index")
        if budget.exhausted:
            found.caution = "Its parts are so common that only the newest changes were read."
        return found
    plain = [turn for life, turn in story.turns if _is_plain(life, turn)]
    omitted = set(plain[: max(0, len(plain) - changes)])
    turns = sorted(story.turns, key=lambda each: -each[1].step.ordinal)
    found.events = [life.event(turn) for life, turn in turns if turn not in omitted]
    found.summary = _fates(story) if story.fates else _survival(story.lives[0])
    found.current, found.caution, found.omitted = story.current, _caution(story), len(omitted)
    return found


def _is_plain(life: Life, turn: Turn) -> bool:
    return turn.kind == "changed" and not turn.successor and turn is not life.departure


def _fates(story: Story) -> str:
    lives = {turn: life for life, turn in story.turns}
    clauses = [f"{lives[turn].ledger.name.text} {_fate(lives[turn], turn)}" for turn in story.fates]
    sentences = ["; ".join(clauses) + "."]
    if new := story.fates[-1].successor:
        sentences.append(f"Write {new.written or new.name} now.")
    elif story.fates[-1].kind == "removed":
        sentences.append("No replacement was seen.")
    sentences += _earlier_absence(story.lives[0], story.fates[0])
    if story.namesakes and story.fates[0].kind != "moved":
        sentences.append(f"Something of the old name is still defined in {story.namesakes[0]}.")
    return " ".join(sentences)


def _earlier_absence(life: Life, end: Turn) -> list[str]:
    """Whoever has a release from before a name came back meets the same error."""
    turns = [t for t in life.turns if t.kind != "changed" and t.step.ordinal > end.step.ordinal]
    if len(turns) < 2 or turns[-2].kind not in ("removed", "renamed"):
        return []
    gone, back = (turn.step.commit for turn in turns[-2:])
    if gone.release and gone.release == back.release:
        return []
    return [f"Earlier, the name was dropped {by(gone)} and brought back {by(back)}."]


def _fate(life: Life, turn: Turn) -> str:
    when = by(turn.step.commit)
    if turn.kind == "moved":
        return f"likely moved {turn.note} {when}"
    scope = f" {turn.scope}" if turn.scope else ""
    # Where the index starts late, files that it never saw may still define the name.
    removed = "was removed" if life.ledger.is_whole else "was likely removed"
    if turn.successor is None:
        return f"{removed}{scope} {when}" + (f": {turn.note}" if turn.note else "")
    if turn.kind == "renamed":
        return f"was likely renamed{scope} to {turn.successor.name} {when}"
    return f"was removed{scope} {when}, likely in favour of {turn.successor.name}"


def _survival(life: Life) -> str:
    ledger = life.ledger
    name = ledger.name.text
    if not life.steps:
        when = day_of(ledger.steps[-1].commit.time)
        return f"{name} was seen only outside code, last on {when}."
    turns = [turn for turn in life.turns if turn.kind != "changed"]
    if len(turns) > 1:
        end, back = turns[-2:]
        verb = "that was reverted" if back.kind == "reverted" else f"it was {back.note}"
        return f"{name} {_fate(life, end)}, but {verb} {by(back.step.commit)}. {_standing(life)}"
    start, stop = ledger.trunk.period()
    if ledger.is_whole or ledger.cut_short:
        start = life.steps[0].commit.time
    period = f"between {day_of(start)} and {day_of(stop)}"
    return f"No removal or rename of {name} was seen {period}. {_standing(life)}"


def _standing(life: Life) -> str:
    """Where a name that has not ended stands today."""
    ledger = life.ledger
    last = life.steps[-1]
    turn = next((turn for turn in reversed(life.turns) if turn.successor), None)
    if turn and turn.successor:
        if turn.note == BECAME_ALIAS and turn is life.turns[-1]:
            return f"It became an alias of {turn.successor.name} {by(turn.step.commit)}."
        if turn.note != BECAME_ALIAS and 2 * ledger.uses < turn.step.before:
            return f"But its uses mostly became {turn.successor.name} {by(turn.step.commit)}."
    if life.departure:
        when = by(life.departure.step.commit)
        return (
            f"Its last definition went {when} and it stayed in use, so it likely lives elsewhere."
        )
    if defining := ledger.defined_in:
        more = f" and {counted(len(defining) - 1, 'other file')}" if defining[1:] else ""
        return f"It is defined in {defining[0]}{more}."
    if ledger.uses:
        return f"A line with it was last changed {by(last.commit)}."
    return f"The last use that was seen was dropped {by(last.commit)}."


def _caution(story: Story) -> str | None:
    ledger = story.lives[-1].ledger
    if ledger.cut_short:
        since = f"since {day_of(ledger.steps[0].commit.time)}" if ledger.steps else "of late"
        return f"{ledger.name.text} is so common that only its changes {since} were read."
    if not story.fates:
        if ledger.is_whole:
            unlisted = gap_caution(ledger.trunk.commits_without_files, "of the index")
            return gap_caution(len(ledger.gaps), "that changed its files") or unlisted
        # Files that are older than the index may have it too.
        return gap_caution(ledger.trunk.partial_commits, "of the index")
    last = story.fates[-1].step
    if story.current is None:
        return gap_caution(last.commit.partial, "that removed it")
    gaps = [
        ordinal
        for ordinal in ledger.gaps
        if ordinal < last.ordinal and ledger.name.text == story.current
    ]
    return gap_caution(len(gaps), f"that changed files with {story.current}")
