"""Tell a symbol's fate and lineage as a `History`."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from msgspec.structs import replace

from indexer.code.outline import SymbolKind
from indexer.code.resolve import import_line, included_as, names_of, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import FILE_KINDS, is_installed, split
from indexer.code.tree import Tree
from indexer.history.symbols import callers
from indexer.history.symbols.cautions import absence, cautions, is_set_on_instances
from indexer.history.symbols.comebacks import replacement
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import reachable
from indexer.history.symbols.fate import Fate, Tracer
from indexer.history.symbols.meanings import Meaning, meanings
from indexer.history.symbols.timeline import add_timeline, step_event, step_sentence
from indexer.history.symbols.undefined import undefined_history
from indexer.history.views import (
    Event,
    History,
    Namesake,
    Place,
    event_of,
)
from indexer.history.wording import by
from indexer.index.rows import Result
from indexer.terms.mentions import mask_addresses

# A name with more parts than this is only text.
MAX_PARTS = 24
QUOTE_WIDTH = 400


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
        return undefined_history(tracer, trees, typed, text)
    if typed.isidentifier() and (field := _as_field(found, meant, fate, as_text)):
        history, meant = field, None
    else:
        # A symbol's short names are asked for after its whole one.
        tell = partial(told, tracer, fate, limit)
        history = replace(tracer.commits.remember((fate.tree, fate.name, limit), tell), others=[])
    history.others += [
        Namesake(_askable(each.name), each.kind.value, each.tree.repo, each.path)
        for each in found
        if each is not meant and _askable(each.name) != typed
    ]
    return history


def _as_field(
    found: list[Meaning], meant: Meaning, fate: Fate, as_text: Callable[[], History]
) -> History | None:
    """The history of a field's bare name, which is mostly met as an attribute, keyword or variable.

    So is that of a variable which has gone. A renamed namesake gives way to a field too,
    if most lines that spelled the name took another.
    """
    is_variable = meant.kind is SymbolKind.CONSTANT and meant.name.leaf.islower()
    if meant.kind is SymbolKind.PROPERTY or (is_variable and fate.state == "removed"):
        return text if (text := as_text()).events else None
    new = fate.current.leaf if fate.current else fate.name.leaf
    if new == fate.name.leaf or all(each.kind is not SymbolKind.PROPERTY for each in found):
        return None
    text = as_text()
    return text if text.current and split(text.current)[-1] != new else None


def told(tracer: Tracer, fate: Fate, limit: int) -> History:
    """A fate with its timeline, its definition and a summary."""
    commits = tracer.commits
    steps = [step_event(commits, step) for step in fate.steps]
    history = History(
        name=str(fate.name),
        kind="symbol",
        summary="",
        events=[],
        current=str(fate.current) if fate.current else None,
        choices=list(map(str, fate.choices)),
        repo=fate.tree.repo,
        at=fate.tree.commit,
        state=fate.state,
        verified=fate.state != "unknown",
    )
    add_timeline(history, commits, fate, steps, limit)
    name = fate.current or fate.name
    if isinstance(fate.found, Symbol):
        history.definition = place_of(fate.tree, name, fate.found)
        history.deprecated = fate.found.definition.deprecated
        history.since = _since(fate.tree, name, fate.found)
    gap = absence(tracer, fate, history.since)
    history.caution = " ".join(filter(None, cautions(tracer, fate, history, gap))) or None
    if fate.steps:
        history.last_release = _last_release(fate)
        history.caller = caller_of(commits, fate)
    if fate.state == "removed":
        left = fate.steps[-1].left
        history.quote = _quote(commits.result(left.after), left.name)
    history.summary = _summary(history, fate, steps)
    if better := replacement(tracer, fate, gap):
        _advise(history, commits, better)
    if fate.current and is_set_on_instances(fate):
        # `current` is safe to paste, and `Class.attribute` would raise.
        history.current, history.choices = None, [str(fate.current)]
        history.summary = f"Write .{fate.current.leaf} on an instance. {history.summary}"
    elif history.current:
        history.summary = f"Write {history.current}. {history.summary}"
    return history


def _advise(history: History, commits: Commits, better: Fate) -> None:
    """Offer the name that replaced one which has come back."""
    assert better.current and isinstance(better.found, Symbol)
    history.current = str(better.current)
    history.definition = place_of(better.tree, better.current, better.found)
    history.since = _since(better.tree, better.current, better.found)
    history.caller = caller_of(commits, better)
    cause = by(commits.result(better.steps[0].left.after))
    history.summary += f" {better.current} took its place {cause}."


def place_of(tree: Tree, name: Name, symbol: Symbol) -> Place:
    definition = symbol.definition
    return Place(
        symbol.tree.repo,
        symbol.path,
        definition.line,
        definition.kind.value,
        definition.signature,
        import_line(tree, name, symbol),
    )


def _askable(name: Name) -> str:
    return f'"{name}"' if name.namespace is Namespace.REGISTERED else str(name)


def caller_of(commits: Commits, fate: Fate) -> Event | None:
    """A real use of the name, before and after the first step that a caller followed."""
    for step in fate.steps:
        if successor := step.successor or next(iter(step.choices), None):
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


def _since(tree: Tree, name: Name, symbol: Symbol) -> str | None:
    """The release from which on every release has a name."""
    since = None
    for tag, release in tree.codebase.releases_until(tree):
        found = reachable(release, name, symbol.reach)
        if isinstance(found, Absent):
            is_module = found.scope is not None and found.scope.kind is SymbolKind.MODULE
            # A Python class may have taken a C++ field on by means that we do not see.
            is_bound = scoped.namespace_of(symbol.key) is not name.namespace
            is_unsure = found.reason is Reason.UNPARSED or (
                found.reason is Reason.RUN_TIME and (is_module or is_bound)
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
    sentences = _sentences(commit.text.partition("\n")[2])
    for word in reversed(name.parts[1:] or name.parts):
        # A scope such as `base` is a word of English too, so it must be written as code.
        is_plain = word != name.leaf and word.isalpha() and word.islower()
        before = "[`./:]" if is_plain else r"(?<!\w)"
        naming = partial(re.search, rf"{before}{re.escape(word)}(?!\w)")
        having = (each for each in sentences if word in each)  # which spares compiling the pattern
        if sentence := next(filter(naming, having), None):
            return mask_addresses(sentence)[:QUOTE_WIDTH]
    return mask_addresses(commit.subject)


@lru_cache(maxsize=4)
def _sentences(body: str) -> list[str]:
    """A message's sentences, without the commands that it lists as having been run."""
    items = re.split(r"\n\s*[-*] |\n\s*\n", body)
    items = [item for item in items if not re.fullmatch(r"`[^`\s]+\s[^`]*`", item.strip())]
    return [s for item in items for s in re.split(r"(?<=[.!?])\s+", " ".join(item.split()))]


def _summary(history: History, fate: Fate, steps: list[Event]) -> str:
    said = [step_sentence(event) for event in steps]
    if history.last_release:
        said.insert(1, f"The last release that has it is {history.last_release}.")
    place, found = history.definition, fate.found
    if fate.doubt:
        subject = steps[-1].to if steps else fate.name
        said.append(f"It is not known whether {subject} exists in {history.repo}: {fate.doubt}.")
    elif history.choices:
        said.append(f"It has two successors. Callers turned to {' or '.join(history.choices)}.")
    elif fate.state == "removed":
        if path := _internal_path(fate):
            said.append(f"It is now internal, in {path}.")
        elif hidden := _private_name(fate):
            said.append(f"It is now private, as {hidden}.")
        said.append(f"No successor was found. The commit says: “{history.quote}”")
    elif fate.state == "present" and place and isinstance(found, Symbol):
        where = place.path if found.kind in FILE_KINDS else f"{place.path}, line {place.line}"
        said.append(f"{fate.name} is {_described(fate.name, found)} in {place.repo}: {where}.")
        if history.since:
            said.append(f"Every release since {history.since} has it.")
        elif history.events and not any(event.release for event in history.events):
            said.append("No release has it yet.")
        if history.events:
            said.append(f"It was last changed {by(history.events[-1])}.")
        # A caller cares more for this change than for any later one.
        resigned = [event for event in history.events if "signature" in (event.note or "")]
        if resigned and resigned[-1] is not history.events[-1]:
            said.append(f"Its signature last changed {by(resigned[-1])}.")
    if history.deprecated is not None:
        # A decorator's arguments may be several strings, which keep their own quotes.
        note = re.sub(r"""(?s)^(["'])((?:(?!\1).)*)\1$""", r"\2", history.deprecated)
        subject = f"{fate.current or 'It'} is deprecated"
        said.append(f"{subject}: “{note}”" if note else f"{subject}.")
    return " ".join(said)


def _internal_path(fate: Fate) -> str | None:
    """Where a C++ name or header is, if it only left the installed headers."""
    found, left = fate.found, fate.steps[-1].left
    if left.name.namespace is Namespace.CPP and isinstance(found, Absent) and found.scope:
        return found.scope.path
    if left.symbol.kind is not SymbolKind.HEADER:
        return None
    changes = left.after.codebase.changes_to(left.symbol.key, left.after.commit)
    return next((c.new.path for c in changes if c.new and fate.tree.exists(c.new.path)), None)


def _private_name(fate: Fate) -> Name | None:
    """A Python name with an underscore before it, if that came as the name went."""
    left = fate.steps[-1].left
    name = left.name.of(*left.name.parts[:-1], f"_{left.name.leaf}")
    is_there = name.namespace is Namespace.PYTHON and isinstance(resolve(fate.tree, name), Symbol)
    return name if is_there and isinstance(resolve(left.before, name), Absent) else None


def _described(name: Name, symbol: Symbol) -> str:
    if symbol.kind is not SymbolKind.REGISTERED and symbol.key.leaf != name.leaf:
        return f"another name for {next(names_of(symbol))}"
    if symbol.kind is SymbolKind.ALIAS:
        return f"{'taken from' if symbol.is_opaque else 'an alias of'} {symbol.definition.target}"
    return "a registered function" if symbol.kind is SymbolKind.REGISTERED else f"a {symbol.kind}"
