"""Find the commit at which a name stopped resolving, by looking at trees."""

from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct

from indexer.code.outline import SymbolKind
from indexer.code.resolve import resolve
from indexer.code.resolve.names import Absent, Found, Name, Namespace, Reach, Reason, Symbol
from indexer.code.tree import Tree
from indexer.progress import checkpoint

# Of the commits that ended some symbol of the same last name, so many of the newest are tried.
MAX_HINTS = 40


class Departure(Struct, frozen=True):
    """A name resolves to `symbol` in `before`, and no longer does in its child `after`."""

    name: Name
    symbol: Symbol
    before: Tree
    after: Tree


def reachable(tree: Tree, name: Name, reach: Reach = Reach.FILE) -> Found:
    """`resolve`, but a C++ symbol or header that is less public than `reach` counts as missing."""
    checkpoint()
    found = resolve(tree, name)
    is_cpp = name.namespace in (Namespace.CPP, Namespace.INCLUDE)
    if isinstance(found, Symbol) and is_cpp and found.reach < reach:
        return Absent(Reason.MISSING, found, name.leaf)
    return found


def departure(
    tree: Tree, name: Name, reach: Reach = Reach.FILE, likely: Iterable[str] = ()
) -> Departure | None:
    """Where a name that `tree` lacks was last seen in its history. None if it was not seen.

    A few commits are tried for one that has the name, and bisection finds the last. `likely` adds
    to those that are tried.
    """
    if left := _with_its_scope(tree, name, reach):
        return left
    codebase = tree.codebase
    line = codebase.mainline(tree.commit)

    def has(commit: str) -> bool:
        return isinstance(reachable(codebase.tree(commit), name, reach), Symbol)

    lacking = 0
    for place in _likely_places(tree, name, likely):
        if has(line[place]):
            # A hint is usually exact, which spares the bisection.
            if place - 1 > lacking and has(line[place - 1]):
                place = bisect_left(line, True, lacking + 1, place - 1, key=has)
            before, after = line[place], line[place - 1]
            break
        lacking = place
    else:
        return None
    # A merge only delivers what one of its branch's commits did.
    while (branches := codebase.parents(after)[1:]) and not has(branches[0]):
        branch, main = codebase.mainline(branches[0]), codebase.tree(before)
        fork = next((at for at, commit in enumerate(branch) if main.contains(commit)), 0)
        if not has(branch[fork]):
            break
        place = bisect_left(branch, True, 1, fork, key=has)
        before, after = branch[place], branch[place - 1]
    symbol = reachable(codebase.tree(before), name, reach)
    assert isinstance(symbol, Symbol)
    return Departure(name, symbol, codebase.tree(before), codebase.tree(after))


def eclipsed(tree: Tree, name: Name, found: Symbol) -> Departure | None:
    """Where a C++ class was deleted, if `using namespace` has since led its name to another."""
    is_borrowed = name.namespace is Namespace.CPP and found.definition.name != name.text
    if not is_borrowed or found.kind is not SymbolKind.CLASS:
        return None
    codebase = tree.codebase
    for number in sorted(codebase.endings(name.leaf, name.text), reverse=True):
        commit = codebase.commits[number].id
        if not tree.contains(commit):
            continue
        before, after = map(codebase.tree, (codebase.parents(commit)[0], commit))
        own, other = resolve(before, name), resolve(after, name)
        if not (isinstance(own, Symbol) and isinstance(other, Symbol)):
            return None
        is_lost = own.definition.name == name.text != other.definition.name
        is_lost &= not any(change.new for change in codebase.changes_to(own.key, commit))
        was_there = isinstance(resolve(before, name.of(other.definition.name)), Symbol)
        if is_lost and was_there and own.kind is SymbolKind.CLASS:
            return Departure(name, own, before, after)
    return None


def _with_its_scope(tree: Tree, name: Name, reach: Reach) -> Departure | None:
    """The departure of a name that was there until its module or class went, as most are."""
    scope = name.scope
    if not scope.text or name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
        return None
    # A namespace is no symbol, and so would be sought in vain.
    if name.namespace is not Namespace.PYTHON and not tree.codebase.symbols(scope.leaf, scope.text):
        return None
    is_gone = isinstance(resolve(tree, scope), Absent)
    if is_gone and (gone := tree.remember(("departure", scope), lambda: departure(tree, scope))):
        before, after = (reachable(each, name, reach) for each in (gone.before, gone.after))
        if isinstance(before, Symbol) and isinstance(after, Absent):
            return Departure(name, before, gone.before, gone.after)
    return None


def _likely_places(tree: Tree, name: Name, likely: Iterable[str]) -> list[int]:
    """Places on the mainline, newest first: releases, and just before like-named symbols ended."""
    codebase = tree.codebase
    places = codebase.places(tree.commit)
    # A Python name's own definitions cannot be told from its namesakes by the table.
    own = [] if name.namespace is Namespace.PYTHON else codebase.endings(name.leaf, name.text)
    endings = [codebase.commits[number].id for number in own or codebase.endings(name.leaf)]
    delivered = (each if each in places else codebase.delivery(each) for each in endings)
    hints = sorted({place + 1 for place in _known(places, delivered)})[:MAX_HINTS]
    # The steps of every size catch a re-export, which is no symbol, in a project with few releases.
    steps = [len(places) >> shift for shift in range(1, 8)]
    found = {*hints, *steps, *_known(places, [*codebase.forks.values(), *likely]), len(places) - 1}
    return sorted(place for place in found if 0 < place < len(places))


def _known(places: dict[str, int], commits: Iterable[str]) -> list[int]:
    return [places[commit] for commit in commits if commit in places]
