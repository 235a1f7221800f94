"""Warnings for someone who is about to write the name that an answer gives."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

from indexer.code.outline import SymbolKind
from indexer.code.resolve import resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import Key, split
from indexer.code.tree import Tree
from indexer.history.symbols.departures import eclipsed
from indexer.history.symbols.fate import Fate, Tracer
from indexer.history.views import (
    Event,
    History,
)
from indexer.history.wording import by

# A name that a release lacks is sought in so many releases before that.
EARLIER_RELEASES = 4

_ANNOTATION = re.compile(r"(?:\s*#.*\n)*\s*\w+\s*:[^=#]*(?:#.*)?")


class Absence(NamedTuple):
    """A release that lacked a name which has come back, and the name's fate as of then."""

    release: str
    fate: Fate


def cautions(
    tracer: Tracer, fate: Fate, history: History, gap: Absence | None
) -> Iterator[str | None]:
    """Each warning as a sentence, or None for one that does not apply."""
    for step in fate.steps if fate.current else ():
        rival = step.successor.rival if step.successor else None
        other = tracer.today(fate.tree, rival) if rival else None
        if other and other.name != fate.current:
            yield f"Some callers of {step.left.name} turned to {other.name} instead."
    if isinstance(fate.found, Symbol):
        name = fate.current or fate.name
        yield _earlier_meaning(fate.tree, name, fate.found, history.events)
        if lost := eclipsed(fate.tree, name, fate.found):
            cause = by(tracer.commits.result(lost.after))
            yield f"Its own class was removed {cause}. It now finds {fate.found.key.name}."
        if name.namespace is Namespace.CPP and scoped.is_only_in_some_forms(fate.tree, name):
            yield f"Not every specialisation of {name.parts[-2]} has {name.leaf}."
        if is_set_on_instances(fate):
            yield f"Each instance sets {name.leaf}, so the class itself may lack it."
        if fate.current and name.leaf == f"_{fate.steps[-1].left.name.leaf}":
            yield f"{name.leaf} is private, although the project's other files use it."
    if gap:
        cause = by(tracer.commits.result(gap.fate.steps[0].left.after))
        instead = f" There, write {gap.fate.current}." if gap.fate.current else ""
        yield f"It was removed {cause} and came back later, so {gap.release} lacks it.{instead}"


def is_set_on_instances(fate: Fate) -> bool:
    """Whether a name leads to a Python attribute that is only annotated, or set on `self`."""
    found = fate.found
    if not isinstance(found, Symbol) or found.kind is not SymbolKind.PROPERTY:
        return False
    if found.path.endswith(".py") and _ANNOTATION.fullmatch(found.text):
        # A decorator may make a property of each annotation.
        file = found.tree.source(found.path)
        owners = file.by_name.get(found.key.scope, []) if file else []
        return not any(each.decorators for each in owners)
    return found.text.lstrip().startswith("self.")


def absence(tracer: Tracer, fate: Fate, since: str | None) -> Absence | None:
    """The release before `since`, if a name had gone in that and has come back."""
    if fate.steps or since is None:
        return None
    releases = dropwhile(
        lambda each: each[0] != since, fate.tree.codebase.releases_until(fate.tree)
    )
    earlier = list(islice(releases, 1, 2 + EARLIER_RELEASES))
    if not any(isinstance(resolve(release, fate.name), Symbol) for _, release in earlier[1:]):
        return None
    tag, release = earlier[0]
    then = tracer.fate(release, fate.name)
    return Absence(tag, then) if then and then.steps else None


def _earlier_meaning(tree: Tree, name: Name, symbol: Symbol, events: list[Event]) -> str | None:
    """A warning that old code meant something else by a name that has since been given anew."""
    if not events or events[0].event != "added" or events[0].repo != symbol.tree.repo:
        return None
    codebase, first = symbol.tree.codebase, events[0]
    path = first.evidence.path if first.evidence else symbol.path
    own = (name.leaf, split(first.name)[-1])
    for change in codebase.changes_to(Key(path, first.name, "", symbol.kind), first.commit):
        if change.new and change.new.leaf not in own:
            beside = name.of(*name.parts[:-1], change.new.leaf)
            said = f"What had this name before became {change.new.name} {by(first)}."
            is_there = isinstance(resolve(tree, beside), Symbol)
            return f"{said} In code that is older, write {beside}." if is_there else said
    return None
