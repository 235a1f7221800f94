"""A keyword argument that a Python function lost, while other code may go on spelling it."""

import ast
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from indexer.code.calls import keywords_of, parsed, renamed_parameter, without_annotations
from indexer.code.compare import Effect
from indexer.code.lineage import earlier_forms
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import is_outlined, key_of
from indexer.code.tree import MAX_USES, Tree
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.fate import Fate, Tracer
from indexer.history.symbols.meanings import meanings
from indexer.history.symbols.story import place_of
from indexer.history.texts.spelling import Spelling
from indexer.history.trunk import Trunk
from indexer.history.views import Event, Evidence, EvidenceLine, History, Namesake, event_of
from indexer.history.wording import by

# The functions that lost a keyword are sought in so many of the newest file diffs that drop it.
SAMPLED_FILES = 24
NAMED_FUNCTIONS = 3


class Loss(NamedTuple):
    function: Name
    symbol: Symbol  # as it is now
    event: Event
    current: str | None  # the parameter that has the keyword's place now


def keyword_history(
    tracer: Tracer, trees: list[Tree], function: str, keyword: str
) -> History | None:
    """What became of a keyword of the most used function of that name which lost it, if any did."""
    losses = [
        (each.tree, loss)
        for each in meanings(tracer, trees, function)
        if each.name.namespace is Namespace.PYTHON
        and (loss := _loss(tracer.commits, tracer.fate(each.tree, each.name), keyword))
    ]
    if not losses:
        return None
    tree, loss = losses[0]
    others = {each.function: each.symbol for _, each in losses if each.function != loss.function}
    # An error gives no module, so namesakes must agree on what to write.
    current = loss.current if all(each.current == loss.current for _, each in losses) else None
    summary = _sentences(loss)
    return History(
        name=keyword,
        kind="symbol",
        summary=f"Write {current}. {summary}" if current else summary,
        events=[loss.event],
        current=current,
        repo=tree.repo,
        at=tree.commit,
        state="renamed" if loss.current else "removed",
        verified=True,
        definition=place_of(tree, loss.function, loss.symbol),
        others=[Namesake(str(n), s.kind.value, s.tree.repo, s.path) for n, s in others.items()],
    )


def as_keyword(tracer: Tracer, tree: Tree, text: History) -> History:
    """Hold the history of a text that code still spells to what is true of it as a keyword.

    If public functions lost it, its state is `unknown` and a caution names them.
    """
    keyword = text.name
    if len(tree.uses(keyword)) == MAX_USES:  # a word as common as `name` is no one's in particular
        return text
    losses: dict[Name, Loss] = {}
    for symbol in _resigned(tracer.commits, tree, keyword):
        fate = tracer.fate(tree, next(names_of(symbol)))
        if loss := _loss(tracer.commits, fate, keyword):
            losses[loss.function] = loss
        if len(losses) == NAMED_FUNCTIONS:
            break
    if not losses:
        return text
    said = " ".join(
        ["As a keyword, it depends on the function.", *map(_sentences, losses.values())]
    )
    text.state, text.verified, text.summary = "unknown", False, f"{text.summary} {said}"
    text.caution = " ".join(filter(None, [text.caution, said]))
    return text


def _resigned(commits: Commits, tree: Tree, keyword: str) -> Iterator[Symbol]:
    """Public functions that had a keyword, just after a commit changed their signature."""
    codebase, snapshot = tree.codebase, commits.snapshot
    rows = Spelling(keyword).rows(snapshot, "removed") & snapshot.postings.rows("ext", "py")
    files = (
        (change.commit.id, file.old_path or file.path)
        for change in Trunk.of(snapshot, tree).changes(rows)
        for _, file in change.files
        if is_outlined(file.path)
    )
    for commit, path in islice(files, SAMPLED_FILES):
        old = codebase.tree(codebase.parents(commit)[0]).source(path)
        for each in old.outline.definitions if old else ():
            had_it = keyword in each.signature and not each.private
            for change in codebase.changes_to(key_of(path, each), commit) if had_it else ():
                key = change.new if Effect.SIGNATURE in change.effect else None
                if new := key and Symbol.at(codebase.tree(commit), key):
                    yield new


def _loss(commits: Commits, fate: Fate | None, keyword: str) -> Loss | None:
    """The last commit that took a keyword from a function. None if it has it, or never had."""
    if fate is None or not isinstance(fate.found, Symbol):
        return None
    name, symbol = fate.current or fate.name, followed(fate.found)
    now = _parameters(symbol)
    if keyword in keywords_of(now) or now.kwarg or not parsed(symbol.definition.signature):
        return None
    later = [now]  # oldest first
    for commit, old in earlier_forms(symbol):
        later.insert(0, _parameters(old))
        if keyword not in keywords_of(later[0]):
            continue
        first = current = _in_place_of(keyword, later[0], later[1])
        for before, after in pairwise(later[1:]):
            if current and current not in keywords_of(after):
                current = _in_place_of(current, before, after)
        result = commits.result(symbol.tree, commit)
        event = event_of("renamed" if first else "removed", result, keyword, first)
        event.note, event.likely = f"a parameter of {name}", bool(first)
        if (place := commits.place(result, old.path)) is not None:
            line = EvidenceLine(old.definition.line, old.definition.signature)
            event.evidence = Evidence(old.path, place, line)
        return Loss(name, symbol, event, current)
    return None


def _in_place_of(keyword: str, old: ast.arguments, new: ast.arguments) -> str | None:
    name, is_alike = renamed_parameter(keyword, old, new)
    return name if is_alike else None


def _parameters(function: Symbol) -> ast.arguments:
    found = parsed(function.definition.signature)
    return found.args if found else ast.arguments([], [], None, [], [], None, [])


def _sentences(loss: Loss) -> str:
    function = loss.symbol.definition
    implicit = function.kind is SymbolKind.METHOD and "staticmethod" not in function.decorators
    now = f"{loss.function.leaf}({without_annotations(_parameters(loss.symbol), implicit)})"
    return f"{loss.function} lost {loss.event.name} {by(loss.event)}, and is now {now}."
