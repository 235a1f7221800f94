"""A symbol's events: the steps of its name, and the changes to its definitions."""

from collections import Counter
from functools import reduce
from operator import or_

from indexer.code.compare import Effect, SourceLine, SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, resolve
from indexer.code.resolve.names import Namespace, Symbol
from indexer.code.symbols import Key
from indexer.code.tree import Tree
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.fate import Fate, Step
from indexer.history.symbols.proposals import SURE_BASES, Basis
from indexer.history.views import (
    Contributor,
    Event,
    EventKind,
    Evidence,
    EvidenceLine,
    History,
    event_of,
)
from indexer.history.wording import by
from indexer.index.rows import Result

TOP_AUTHORS = 3

# A tree, and the keys that a definition has in it.
_Line = tuple[Tree, tuple[Key, ...]]

_ASPECTS = {
    Effect.SIGNATURE: "signature",
    Effect.BODY: "body",
    Effect.DOC: "documentation",
    Effect.DEPRECATED: "deprecated",
}


def add_timeline(
    history: History, commits: Commits, fate: Fate, steps: list[Event], limit: int
) -> None:
    """The steps of the name, among the changes to each definition that it stood for."""
    symbols = [(step.left.symbol, step.left.name) for step in fate.steps]
    if isinstance(fate.found, Symbol):
        symbols.append((fate.found, fate.current or fate.name))
    # What callers turned to has a past of its own, which is not this name's.
    kept = next(
        (at for at, step in enumerate(fate.steps) if not _is_continuous(step)), len(symbols)
    )
    lines: list[_Line] = []
    for symbol, name in symbols[: kept + 1]:
        symbol = followed(symbol) if symbol.kind is SymbolKind.ALIAS and not fate.steps else symbol
        lines.append((symbol.tree, tuple(parts_of(symbol, name.overload))))
    told = frozenset(step.commit for step in steps)
    # Every name of one definition has the same changes.
    edits, history.authors, history.omitted = commits.remember(
        (*lines, told, limit), lambda: _changes(commits, lines, told, limit)
    )
    own = ((step.left.after.time, event) for step, event in zip(fate.steps, steps, strict=True))
    history.events = [event for _, event in sorted([*edits, *own], key=lambda each: each[0])]


def _changes(
    commits: Commits, lines: list[_Line], told: frozenset[str], limit: int
) -> tuple[list[tuple[int, Event]], list[Contributor], int]:
    """The events with their times, the main authors, and how many edits are left out.

    The commits in `told` have their events already.
    """
    changed: dict[str, tuple[Tree, int, list[SymbolChange]]] = {}
    for tree, keys in lines:
        for number, changes in lineage(tree, keys).items():
            changed.setdefault(tree.codebase.commits[number].id, (tree, number, changes))
    results = {id: commits.result(tree, id) for id, (tree, _, _) in changed.items()}
    authors = Counter(result.author for result in results.values() if result.author)
    ordered = sorted(changed, key=lambda id: (_time(*changed[id][:2]), changed[id][1]))
    kinds = {id: _kind(changed[id][2], is_first=at == 0) for at, id in enumerate(ordered)}
    dropped = set([id for id in ordered if kinds[id] == "changed" and id not in told][:-limit])
    # The summary tells of the last change of signature, whatever the limit.
    resigned = [id for id in ordered if any(Effect.SIGNATURE in c.effect for c in changed[id][2])]
    dropped -= set(resigned[-1:])
    dated = [
        (_time(*changed[id][:2]), _change_event(commits, kinds[id], results[id], changed[id][2]))
        for id in ordered
        if id not in dropped and id not in told
    ]
    return dated, [Contributor(*each) for each in authors.most_common(TOP_AUTHORS)], len(dropped)


def _time(tree: Tree, number: int) -> int:
    return tree.codebase.commits[number].time


def _is_continuous(step: Step) -> bool:
    return step.successor is not None and step.successor.basis in (
        Basis.DEFINITION,
        Basis.SCOPE,
        Basis.LIKENESS,
    )


def _kind(changes: list[SymbolChange], is_first: bool) -> EventKind:
    effect = reduce(or_, (change.effect for change in changes))
    if is_first and Effect.ADDED in effect:
        return "added"
    if Effect.RENAMED in effect:
        return "renamed"
    if Effect.MOVED in effect:
        return "moved"
    return "removed" if effect is Effect.REMOVED else "changed"


def _change_event(
    commits: Commits, kind: EventKind, commit: Result, changes: list[SymbolChange]
) -> Event:
    # The lowest effect that a change has is the one that matters most to a reader.
    change = min(changes, key=lambda each: each.effect & -each.effect)
    key = change.new or change.old
    assert key is not None
    old = change.old or key
    event = event_of(kind, commit, _label(old), _label(key) if _label(old) != _label(key) else None)
    effect = reduce(or_, (each.effect for each in changes))
    notes = [word for aspect, word in _ASPECTS.items() if aspect in effect]
    if kind == "changed" and Effect.ADDED in effect:
        notes.append(f"added in {key.path}")
    if old.path != key.path and key.name:
        notes.append(f"from {old.path}")
    event.note = ", ".join(notes) or None
    event.evidence = _evidence(commits, commit, key.path, change.before, change.after)
    return event


def _label(key: Key) -> str:
    return key.name or key.path


def _evidence(
    commits: Commits, commit: Result, path: str, *lines: SourceLine | None
) -> Evidence | None:
    place = commits.place(commit, path)
    before, after = (EvidenceLine(line.number, line.text) if line else None for line in lines)
    return None if place is None else Evidence(path, place, before, after)


def step_event(commits: Commits, step: Step) -> Event:
    left, successor = step.left, step.successor
    commit = commits.result(left.after)
    kind: EventKind = "removed"
    if successor and _is_continuous(step):
        is_string = left.name.namespace is Namespace.REGISTERED
        kind = "renamed" if is_string or successor.name.leaf != left.name.leaf else "moved"
    elif successor and successor.basis in (Basis.CALLERS, Basis.PATTERN) and not _was_there(step):
        kind = "renamed"
    event = event_of(kind, commit, str(left.name), str(successor.name) if successor else None)
    if successor and successor.basis not in (Basis.DEFINITION, Basis.SCOPE):
        event.note = successor.basis.value
        event.likely = successor.basis not in (*SURE_BASES, Basis.NOTE)
        event.support = len(successor.rewrites)
    for change in left.after.codebase.changes_to(left.symbol.key, commit.id):
        key = change.new or left.symbol.key
        event.evidence = _evidence(commits, commit, key.path, change.before, change.after)
    return event


def _was_there(step: Step) -> bool:
    return bool(
        step.successor and isinstance(resolve(step.left.before, step.successor.name), Symbol)
    )


def step_sentence(event: Event) -> str:
    if event.event == "removed":
        successor = f" Its successor is {event.to}: {event.note}." if event.to else ""
        return f"{event.name} was removed {by(event)}.{successor}"
    return f"{event.name} was {'likely ' * event.likely}{event.event} to {event.to} {by(event)}."
