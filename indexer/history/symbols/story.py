"""Tell a symbol's fate and lineage as a `History`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import dropwhile, islice
from operator import or_

from indexer.code.compare import Effect, SourceLine, SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, import_line, included_as, names_of, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import FILE_KINDS, Key, is_installed, split
from indexer.code.tree import Tree
from indexer.history.symbols import callers
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import reachable
from indexer.history.symbols.doubts import is_imported
from indexer.history.symbols.fate import Fate, Step, Tracer
from indexer.history.symbols.meanings import meanings
from indexer.history.symbols.proposals import Basis, second_choice
from indexer.history.views import (
    Contributor,
    Event,
    EventKind,
    Evidence,
    EvidenceLine,
    History,
    Namesake,
    Place,
    event_of,
)
from indexer.history.wording import by
from indexer.index.rows import Result
from indexer.terms.mentions import mask_addresses
from indexer.terms.names import QUALIFIED_NAME

MAX_SCOPES = 8
MAX_PARTS = 24
# A name that a release lacks is sought in so many releases before that.
EARLIER_RELEASES = 4
TOP_AUTHORS = 3
QUOTE_WIDTH = 400

_NO_WORD_BEFORE = r"(?<!\w)"
_ASPECTS = {
    Effect.SIGNATURE: "signature",
    Effect.BODY: "body",
    Effect.DOC: "documentation",
    Effect.DEPRECATED: "deprecated",
}


def symbol_history(
    tracer: Tracer, trees: list[Tree], typed: str, limit: int, as_text: Callable[[], History]
) -> History:
    """The history of the most used symbol that `typed` may mean, or else that of `as_text`.

    `trees` has the revision asked about in each repository. Of the commits that only edited the
    symbol, the newest `limit` are listed.
    """
    if len(split(typed)) > MAX_PARTS:
        return as_text()
    found = meanings(tracer, trees, typed)
    fates = ((meaning, tracer.fate(meaning.tree, meaning.name)) for meaning in found)
    meant, fate = next(((meaning, fate) for meaning, fate in fates if fate), (None, None))
    if fate is None or meant is None:
        text = as_text()
        # Git may take an unrelated private header for what became of a public one.
        if text.state == "renamed" and is_installed(typed) and not is_installed(text.current or ""):
            return symbol_history(tracer, trees, f"<{included_as(typed)}>", limit, lambda: text)
        return _undefined(tracer, trees, typed, text)
    # A field's bare name is mostly met as a keyword argument or a variable.
    if meant.kind is SymbolKind.PROPERTY and typed.isidentifier() and (text := as_text()).events:
        history, meant = text, None
    else:
        history = told(tracer, fate, limit)
    history.others += [
        Namesake(_askable(each.name), each.kind.value, each.tree.repo, each.path)
        for each in found
        if each is not meant and _askable(each.name) != typed
    ]
    return history


def _undefined(tracer: Tracer, trees: list[Tree], typed: str, text: History) -> History:
    """Hold a text's history to what is true of a whole name with no definition to be seen.

    Such a name may be made by a macro or at run time, so it has not gone just because nobody
    spells it out.
    """
    is_python = [tree for tree in trees if split(typed)[0] in tree.codebase.packages]
    is_whole = "::" in typed or (is_python and "." in typed)
    if text.kind != "symbol" or not (is_whole and re.fullmatch(QUALIFIED_NAME, typed)):
        return text
    name = Name(typed, Namespace.PYTHON)
    if "::" in typed:
        name = Name(typed.replace(".", "::"), Namespace.CPP)
    tree = (is_python or trees)[0]
    found = resolve(tree, name)
    if isinstance(found, Symbol):
        return text
    if existence := _without_definition(tree, name, found):
        text.state, text.current, text.repo, text.at = "present", None, tree.repo, tree.commit
        text.summary, text.caution, text.verified = f"{name} is {existence}.", None, True
        text.stopped = False
    elif text.state == "unknown" or _may_exist(tree, name, found):
        text.state, text.current, text.verified = "unknown", None, False
        text.repo, text.at = tree.repo, tree.commit
        text.summary = f"No definition of {name} was found in {tree.repo} or its history."
        text.summary += _about_scope(tracer, tree, name, found)
    return text


def _without_definition(tree: Tree, name: Name, found: Absent) -> str | None:
    """What a name is, if the code shows that it exists although nothing defines it."""
    if found.reason is Reason.RUN_TIME and is_imported(tree, name, name.leaf):
        return f"made at run time, and the code of {tree.repo} uses it"
    for each in tree.with_submodules if name.namespace is Namespace.CPP else ():
        for path, _, _ in each.uses(f"namespace {name.leaf}", "*include/*"):
            file = each.source(path)
            if file and any(inner.startswith(f"{name}::") for inner in file.by_name):
                return f"a namespace in {each.repo}, as in {path}"
    return None


def _may_exist(tree: Tree, name: Name, found: Absent) -> bool:
    if name.namespace is Namespace.PYTHON:
        return found.reason is not Reason.MISSING
    return any(each.uses(name.leaf, "*include/*") for each in tree.with_submodules)


def _about_scope(tracer: Tracer, tree: Tree, name: Name, found: Absent) -> str:
    if found.reason is not Reason.MISSING:
        return f" It may exist all the same: {found.reason.value}."
    for length in range(len(name.parts) - 1, 0, -1)[:MAX_SCOPES]:
        if fate := tracer.fate(tree, name.of(*name.parts[:length])):
            if fate.state == "present":
                return f" {fate.name} is there, but no {name.parts[length]} was found in it."
            return "".join(f" {_step_sentence(_step_event(tracer.commits, s))}" for s in fate.steps)
    return ""


def told(tracer: Tracer, fate: Fate, limit: int) -> History:
    """A fate with its timeline, its definition and a summary."""
    commits = tracer.commits
    steps = [_step_event(commits, step) for step in fate.steps]
    history = History(
        name=str(fate.name),
        kind="symbol",
        summary="",
        events=[],
        current=str(fate.current) if fate.current else None,
        repo=fate.tree.repo,
        at=fate.tree.commit,
        state=fate.state,
        verified=fate.state != "unknown",
    )
    _add_timeline(history, commits, fate, steps, limit)
    name = fate.current or fate.name
    if isinstance(fate.found, Symbol):
        history.definition = place_of(name, fate.found)
        history.deprecated = fate.found.definition.deprecated
        history.since = _since(fate.tree, name, fate.found)
    history.caution = " ".join(filter(None, _cautions(tracer, fate, history))) or None
    if fate.steps:
        history.last_release = _last_release(fate)
        history.caller = caller_of(commits, fate)
    if fate.state == "removed":
        left = fate.steps[-1].left
        history.quote = _quote(commits.result(left.after), left.name)
    history.summary = _summary(history, fate, steps)
    return history


def place_of(name: Name, symbol: Symbol) -> Place:
    definition = symbol.definition
    return Place(
        symbol.tree.repo,
        symbol.path,
        definition.line,
        definition.kind.value,
        definition.signature,
        import_line(name, symbol),
    )


def _askable(name: Name) -> str:
    return f'"{name}"' if name.namespace is Namespace.REGISTERED else str(name)


def _add_timeline(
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
    changed: dict[str, tuple[Tree, int, list[SymbolChange]]] = {}
    for symbol, name in symbols[: kept + 1]:
        symbol = followed(symbol) if symbol.kind is SymbolKind.ALIAS and not fate.steps else symbol
        for number, changes in lineage(symbol.tree, parts_of(symbol, name.overload)).items():
            changed.setdefault(
                symbol.tree.codebase.commits[number].id, (symbol.tree, number, changes)
            )
    results = {id: commits.result(tree, id) for id, (tree, _, _) in changed.items()}
    authors = Counter(result.author for result in results.values() if result.author)
    history.authors = [Contributor(*each) for each in authors.most_common(TOP_AUTHORS)]

    ordered = sorted(changed, key=lambda id: (_time(*changed[id][:2]), changed[id][1]))
    kinds = {id: _kind(changed[id][2], is_first=at == 0) for at, id in enumerate(ordered)}
    edits = [id for id in ordered if kinds[id] == "changed"]
    dropped = set(edits[:-limit])
    history.omitted = len(dropped)
    dropped |= {step.commit for step in steps}
    dated = [
        (_time(*changed[id][:2]), _change_event(commits, kinds[id], results[id], changed[id][2]))
        for id in ordered
        if id not in dropped
    ]
    dated += [(step.left.after.time, event) for step, event in zip(fate.steps, steps, strict=True)]
    history.events = [event for _, event in sorted(dated, key=lambda each: each[0])]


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


def _step_event(commits: Commits, step: Step) -> Event:
    left, successor = step.left, step.successor
    commit = commits.result(left.after)
    kind: EventKind = "removed"
    if successor and _is_continuous(step):
        is_string = left.name.namespace is Namespace.REGISTERED
        kind = "renamed" if is_string or successor.name.leaf != left.name.leaf else "moved"
    elif successor and successor.basis is Basis.CALLERS and not _was_there(step):
        kind = "renamed"
    event = event_of(kind, commit, str(left.name), str(successor.name) if successor else None)
    if successor and successor.basis not in (Basis.DEFINITION, Basis.SCOPE):
        event.note = successor.basis.value
        event.likely = successor.basis in (Basis.CALLERS, Basis.MESSAGE, Basis.LIKENESS)
        event.support = len(successor.rewrites)
    for change in left.after.codebase.changes_to(left.symbol.key, commit.id):
        key = change.new or left.symbol.key
        event.evidence = _evidence(commits, commit, key.path, change.before, change.after)
    return event


def _was_there(step: Step) -> bool:
    return bool(
        step.successor and isinstance(resolve(step.left.before, step.successor.name), Symbol)
    )


def caller_of(commits: Commits, fate: Fate) -> Event | None:
    """A real use of the name, before and after the first step that a caller followed."""
    for step in fate.steps:
        if successor := step.successor:
            votes = successor.rewrites
            if (
                rewrite := votes[0]
                if votes
                else callers.example(commits, step.left, successor.name)
            ):
                event = event_of(
                    "changed", rewrite.commit, str(step.left.name), str(successor.name)
                )
                event.evidence = rewrite.evidence
                return event
    return None


def _cautions(tracer: Tracer, fate: Fate, history: History) -> Iterator[str | None]:
    """What may surprise someone who writes the name that the answer gives."""
    for step in fate.steps if fate.current else ():
        other = second_choice(fate.tree, step.left, step.successor) if step.successor else None
        if other and other != fate.current:
            yield f"Some callers of {step.left.name} turned to {other} instead."
    if isinstance(fate.found, Symbol):
        name = fate.current or fate.name
        yield _earlier_meaning(fate.found, history.events)
        if name.namespace is Namespace.CPP and scoped.is_only_in_some_forms(fate.tree, name):
            yield f"Not every specialisation of {name.parts[-2]} has {name.leaf}."
        if not fate.steps and history.since:
            yield _absence(tracer, fate, history.since)


def _absence(tracer: Tracer, fate: Fate, since: str) -> str | None:
    """A warning that a name had gone in the release before `since`, and has come back."""
    releases = dropwhile(
        lambda each: each[0] != since, fate.tree.codebase.releases_until(fate.tree)
    )
    earlier = list(islice(releases, 1, 2 + EARLIER_RELEASES))
    if not any(isinstance(resolve(release, fate.name), Symbol) for _, release in earlier[1:]):
        return None
    tag, release = earlier[0]
    then = tracer.fate(release, fate.name)
    if then is None or not then.steps:
        return None
    cause = by(tracer.commits.result(then.steps[0].left.after))
    instead = f" There, write {then.current}." if then.current else ""
    return f"It was removed {cause} and came back later, so {tag} lacks it.{instead}"


def _earlier_meaning(symbol: Symbol, events: list[Event]) -> str | None:
    """A warning that old code meant something else by a name that has since been given anew."""
    if not events or events[0].event != "added" or events[0].repo != symbol.tree.repo:
        return None
    codebase, first = symbol.tree.codebase, events[0]
    path = first.evidence.path if first.evidence else symbol.path
    for change in codebase.changes_to(Key(path, first.name, "", symbol.kind), first.commit):
        if change.new and Effect.RENAMED in change.effect and change.new.name != first.name:
            return f"What had this name before became {change.new.name} {by(first)}."
    return None


def _since(tree: Tree, name: Name, symbol: Symbol) -> str | None:
    """The release from which on every release has a name."""
    since = None
    for tag, release in tree.codebase.releases_until(tree):
        found = reachable(release, name, symbol.reach)
        if isinstance(found, Absent):
            is_module = found.scope is not None and found.scope.kind is SymbolKind.MODULE
            is_unsure = found.reason is Reason.UNPARSED or (
                found.reason is Reason.RUN_TIME and is_module
            )
            return None if is_unsure else since
        since = tag
    return since


def _last_release(fate: Fate) -> str | None:
    left = fate.steps[0].left
    codebase = fate.tree.codebase
    for tag, release in codebase.releases_until(fate.tree):
        is_earlier = not release.contains(left.after.commit)
        if is_earlier and isinstance(reachable(release, fate.name, left.symbol.reach), Symbol):
            return tag
    return None


def _quote(commit: Result, name: Name) -> str:
    """The sentence of a message that comes nearest to naming a symbol, or else its subject."""
    body = commit.text.partition("\n")[2]
    items = re.split(r"\n\s*\n|\n\s*[-*] ", body)
    sentences = [s for item in items for s in re.split(r"(?<=[.!?])\s+", " ".join(item.split()))]
    for word in reversed(name.parts[1:] or name.parts):
        # A scope such as `base` is a word of English too, so it must be written as code.
        is_plain = word != name.leaf and word.isalpha() and word.islower()
        naming = re.compile(rf"{'[`./:]' if is_plain else _NO_WORD_BEFORE}{re.escape(word)}(?!\w)")
        if sentence := next(filter(naming.search, sentences), None):
            return mask_addresses(sentence)[:QUOTE_WIDTH]
    return mask_addresses(commit.subject)


def _summary(history: History, fate: Fate, steps: list[Event]) -> str:
    said = [_step_sentence(event) for event in steps]
    if history.last_release:
        said.insert(1, f"The last release that has it is {history.last_release}.")
    place, found = history.definition, fate.found
    if fate.doubt:
        subject = steps[-1].to if steps else fate.name
        said.append(f"It is not known whether {subject} exists in {history.repo}: {fate.doubt}.")
    elif fate.state == "renamed":
        said.insert(0, f"Write {history.current}.")
    elif fate.state == "removed":
        if path := _internal_path(fate):
            said.append(f"It is now internal, in {path}.")
        said.append(f"No successor was found. The commit says: “{history.quote}”")
    elif place and isinstance(found, Symbol):
        where = place.path if found.kind in FILE_KINDS else f"{place.path}, line {place.line}"
        said.append(f"{fate.name} is {_described(fate.name, found)} in {place.repo}: {where}.")
        if history.since:
            said.append(f"Every release since {history.since} has it.")
        elif history.events and not any(event.release for event in history.events):
            said.append("No release has it yet.")
        if history.events:
            said.append(f"It was last changed {by(history.events[-1])}.")
    if history.deprecated is not None:
        said.append(
            f"It is deprecated: “{history.deprecated}”"
            if history.deprecated
            else "It is deprecated."
        )
    return " ".join(said)


def _internal_path(fate: Fate) -> str | None:
    """Where a C++ name or header is, if it only left the installed headers."""
    found, left = fate.found, fate.steps[-1].left
    if isinstance(found, Absent) and found.scope and found.scope.key.leaf == found.part:
        return found.scope.path
    if left.symbol.kind is not SymbolKind.HEADER:
        return None
    changes = left.after.codebase.changes_to(left.symbol.key, left.after.commit)
    return next((c.new.path for c in changes if c.new and fate.tree.exists(c.new.path)), None)


def _step_sentence(event: Event) -> str:
    if event.event == "removed":
        successor = f" Its successor is {event.to}: {event.note}." if event.to else ""
        return f"{event.name} was removed {by(event)}.{successor}"
    return f"{event.name} was {'likely ' * event.likely}{event.event} to {event.to} {by(event)}."


def _described(name: Name, symbol: Symbol) -> str:
    if symbol.kind is not SymbolKind.REGISTERED and symbol.key.leaf != name.leaf:
        return f"another name for {next(names_of(symbol))}"
    if symbol.kind is SymbolKind.ALIAS:
        return f"{'taken from' if symbol.is_opaque else 'an alias of'} {symbol.definition.target}"
    return "a registered function" if symbol.kind is SymbolKind.REGISTERED else f"a {symbol.kind}"
