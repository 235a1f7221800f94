"""The commits that changed a definition, followed back through its renames and moves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from indexer.code.compare import Effect, SymbolChange
from indexer.code.resolve import scoped
from indexer.code.resolve.names import Name, Namespace, Reach, Symbol
from indexer.code.symbols import Key
from indexer.code.tree import Tree

Lineage = dict[int, list[SymbolChange]]  # by the commit's number
ChangesOf = Callable[[Key], list[tuple[int, SymbolChange]]]


def parts_of(symbol: Symbol, overload: str = "") -> list[Key]:
    """All that one name covers: in C++ and Java, every overload, declaration and definition."""
    namespace = scoped.namespace_of(symbol.key)
    if namespace in (Namespace.PYTHON, Namespace.INCLUDE):
        return [symbol.key]
    name = Name(symbol.definition.name, namespace, overload)
    found = [each for each in scoped.declarations(symbol.tree, name) if each.tree is symbol.tree]
    # What no header declares is local to its file, whatever other files call theirs.
    is_local = namespace is Namespace.CPP and symbol.reach is Reach.FILE
    return list({each.key: 0 for each in found if not is_local or each.path == symbol.path})


def lineage(tree: Tree, keys: Iterable[Key], changes_of: ChangesOf | None = None) -> Lineage:
    """What each commit up to `tree` did to the symbols that have these keys there.

    `changes_of` may stand in for the symbol table's method of that name.
    """
    codebase = tree.codebase
    changes_of = changes_of or codebase.changes_of
    ancestors = codebase.ancestors(tree.commit)
    found: Lineage = defaultdict(list)
    waiting = [(key, len(codebase.commits)) for key in keys]
    seen = set(waiting)
    for key, until in waiting:
        changes = [(n, change) for n, change in changes_of(key) if n in ancestors]
        for number, change in _life(tree, key, changes, until):
            if change not in found[number]:
                found[number].append(change)
            if change.old and change.new == key != change.old and (change.old, number) not in seen:
                seen.add((change.old, number))
                waiting.append((change.old, number))
    return dict(sorted(found.items()))


def earlier_forms(symbol: Symbol) -> Iterator[tuple[str, Symbol]]:
    """Each commit that changed a signature, and the definition just before it. Newest first."""
    codebase = symbol.tree.codebase
    for number, changes in reversed(lineage(symbol.tree, parts_of(symbol)).items()):
        commit = codebase.commits[number].id
        for key in (c.old for c in changes if c.old and Effect.SIGNATURE in c.effect):
            if old := Symbol.at(codebase.tree(codebase.parents(commit)[0]), key):
                yield commit, old


def _life(
    tree: Tree, key: Key, changes: list[tuple[int, SymbolChange]], until: int
) -> Iterator[tuple[int, SymbolChange]]:
    """The changes made under one key, back from the commit `until`, which gave it another."""
    # A branch that began before the rename goes on using the old key until it is merged.
    later = [(number, change) for number, change in reversed(changes) if number > until]
    yield from takewhile(lambda each: each[1].old == each[1].new, later)
    codebase = tree.codebase
    edited = {number for number, change in changes if change.old == change.new}
    # What led up to the symbol's arrival was a namesake's. Two branches may each have brought it.
    arrivals: list[str] = []
    for number, change in changes:
        commit = codebase.commits[number].id
        if number >= until or any(codebase.tree(id).contains(commit) for id in arrivals):
            continue
        if change.new == key or change.effect is Effect.REMOVED:
            yield number, change
        is_new = change.old != key and number not in edited
        if is_new and not (change.old is None and _is_revert(tree, number)):
            arrivals += codebase.parents(commit)


def _is_revert(tree: Tree, number: int) -> bool:
    commit = tree.codebase.objects.commit(tree.codebase.commits[number].id)
    return commit is not None and b"revert" in commit.raw_message.partition(b"\n")[0].lower()
