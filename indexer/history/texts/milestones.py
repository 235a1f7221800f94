"""A name's trail as events, each with the lines that show it."""

from indexer.history.related import reverts
from indexer.history.texts.endings import Ending
from indexer.history.texts.trail import TextStep, Trail
from indexer.history.texts.votes import alias_target, shown
from indexer.history.views import Event, EventKind, Evidence, event_of
from indexer.parse.hunks import read_hunks
from indexer.terms.paths import is_test


def milestones(trail: Trail, ending: Ending | None, changes: int) -> tuple[list[Event], int]:
    """Return the events before `ending`, oldest first, and how many more there are.

    They are the name's first line and the latest `changes` commits that changed a definition
    or, if it has none, any line.
    """
    until = max(ending.step.ordinal, (ending.successor or ending).step.ordinal) if ending else -1
    steps = [step for step in trail.steps if step.ordinal > until]
    events = []
    if steps and not steps[-1].removed and not trail.stopped:
        first = steps.pop()
        is_origin = first.definitions_added or trail.is_whole
        events.append(_event("added" if is_origin else "changed", trail, first))
        events[0].note = None if is_origin else "first seen, as a use"
    if trail.has_definition:
        steps = list(filter(_changes_definition, steps))
    for step in reversed(steps[:changes]):
        events.append(event := _change(trail, step))
        if step.definitions_lost < 0:
            _mark_revert(trail, step, event, events)
    return events, len(steps[changes:])


def ending_events(trail: Trail, ending: Ending) -> list[Event]:
    """Return the event of an ending, after that of an earlier commit which moved its callers."""
    step, new = ending.step, ending.successor
    end = _event("removed", trail, step)
    end.likely = new is not None or trail.trunk.tree is None
    if new is None:
        submodule = trail.trunk.new_submodule(step.ordinal, [touch.file for touch in step.touches])
        end.note = submodule and f"the new submodule {submodule} may have it"
        return [end]
    replaced = end if new.step is step else _event("changed", trail, new.step)
    replaced.to = end.to = new.name
    replaced.support, replaced.evidence = new.lines, new.evidence or replaced.evidence
    if replaced is end:
        end.event = "renamed" if new.is_rename else "removed"
        return [end]
    replaced.likely, replaced.note = True, "most uses were replaced"
    return [replaced, end]


def _changes_definition(step: TextStep) -> bool:
    gone, come = (
        sorted("".join(line.split()) for line in lines)
        for lines in (step.definitions_removed, step.definitions_added)
    )
    return gone != come


def _change(trail: Trail, step: TextStep) -> Event:
    event = _event("changed", trail, step)
    gone, come = step.definitions_removed, step.definitions_added
    if gone or come:
        event.support = max(len(gone), len(come))
        event.note = (
            f"a definition {'changed' if gone and come else 'added' if come else 'dropped'}"
        )
    for line in come if gone else ():
        if target := alias_target(trail.name.text, line):
            event.to, event.note, event.likely = target, "became an alias", True
    return event


def _mark_revert(trail: Trail, step: TextStep, event: Event, events: list[Event]) -> None:
    """If a step undoes the commit that dropped the definition, call the two what they are."""
    undone = {commit.id for commit in reverts(trail.trunk.snapshot, step.commit)}
    for earlier in events:
        if earlier.commit in undone:
            earlier.event, earlier.note = "removed", None
            event.event, event.note = "reverted", "the name is back"


def _event(kind: EventKind, trail: Trail, step: TextStep) -> Event:
    """Its evidence is a definition before a use, and source before tests."""
    name = trail.name
    touch = max(
        step.touches,
        key=lambda t: (t.definitions_removed != t.definitions_added, not is_test(t.file.path)),
    )
    path = touch.file.path
    lines = [
        line
        for hunk in read_hunks(trail.trunk.diff(touch.file))
        for line in hunk.lines
        if name.text in line.text and name.is_used_on(path, line.text)
    ]
    lines.sort(key=lambda line: not name.is_defined_on(line.text))
    before, after = (next((shown(x, name) for x in lines if x.sign == s), None) for s in "-+")
    event = event_of(kind, step.commit, name.text)
    event.support = max(step.removed, step.added)
    event.evidence = Evidence(path, touch.index, before, after)
    return event
