"""What took a name's place in the commit that ended it.

The matched definition, the name's scope, a deprecation note, an alias, the callers, the commit
message and some weaker signs each propose a successor, in that order. The first that resolves
counts.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.compare import Effect
from indexer.code.outline import SymbolKind
from indexer.code.resolve import cython, followed, names_of, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import MEMBER_KINDS
from indexer.code.tree import Tree
from indexer.history.symbols import callers, forwarding, guesses, patterns, readings
from indexer.history.symbols.callers import Rewrite
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure, reachable
from indexer.history.texts.votes import announced
from indexer.index.rows import Result

# Callers often move on before a name is removed. So many earlier commits are asked.
EARLIER_COMMITS = 3
# A name from outside the mirrors cannot be resolved, so more callers must have turned to it.
VOTES_FOR_OUTSIDE_NAME = 3
# One rename may be a mistaken match, so it sets a pattern only against another guess.
EXAMPLES = 2

_ADVICE = re.compile(
    r"(?i:use|using|favou?r of|replaced (?:by|with)|renamed to|moved to|see|@link)\s+(?:the\s+)?"
    r"(?::[\w:]+:)?[`'\"{~]*(?:@link\s+)?([\w#]+(?:(?:\.|::|#)\w+)*)"
)


class Basis(StrEnum):
    """Why one name is taken for the successor of another."""

    DEFINITION = "the same definition"
    SCOPE = "it went with its scope"
    ALIAS = "it was an alias of this"
    PACKAGE = "this package exports most of what it had"
    NOTE = "its deprecation note names this"
    CALLERS = "its callers turned to this"
    MESSAGE = "the commit message names this"
    OTHER_NAME = "this was another name for it"
    PATTERN = "the commit renamed others in the same way"
    FORWARDING = "it only forwarded to this"
    KINDRED = "the files that lost it gained this like name"
    LIKENESS = "its code is much the same"


SURE_BASES = (Basis.DEFINITION, Basis.SCOPE, Basis.ALIAS, Basis.PACKAGE)


class Successor(Struct, frozen=True):
    name: Name
    basis: Basis
    rewrites: list[Rewrite] = []
    is_outside: bool = False  # it is in use, but defined in code that is not mirrored
    rival: "Successor | None" = None  # what many other callers turned to
    is_split: bool = False  # the rival fits as well, so neither can be advised alone


# Gives the name and symbol that a name has become in a tree, if any.
Follow = Callable[[Tree, Name], tuple[Name, Symbol] | None]


class Proposer:
    """Remembers what became of each scope, since its members all ask."""

    def __init__(self, commits: Commits, follow: Follow) -> None:
        self._commits = commits
        self._follow = follow
        self._scopes: dict[tuple[str, str, Name], Successor | None] = {}

    def successor(self, tree: Tree, left: Departure) -> Successor | None:
        """The first proposal that resolves just after the departure, or else in `tree`."""
        for proposal in self._proposals(tree, left):
            if _is_valid(tree, left, proposal):
                if proposal.basis not in SURE_BASES:
                    proposal = replace(proposal, name=readings.canonical(left, proposal.name))
                return self._with_split_of_class(left, proposal)
        return None

    def _with_split_of_class(self, left: Departure, successor: Successor) -> Successor:
        """The member of a class with two successors has two as well, unless one lacks it."""
        owner = self._scope_after(left) if left.symbol.kind in MEMBER_KINDS else None
        if not (owner and owner.rival and owner.is_split) or successor.is_split:
            return successor
        for one, other in [(owner, owner.rival), (owner.rival, owner)]:
            # What another library's class has is not known, so the class is named for it.
            name = other.name.of(other.name.text, "" if other.is_outside else left.name.leaf)
            rival = replace(other, name=name, rival=None)
            if successor.name.parts[:-1] == one.name.parts and _is_valid(left.after, left, rival):
                return replace(successor, rival=rival, is_split=True)
        return successor

    def _proposals(self, tree: Tree, left: Departure) -> Iterator[Successor]:
        commit = self._commits.result(left.after)
        moved = self._scope_after(left)
        scope = moved.name if moved else None
        yield from self._by_definition(tree, left, commit, scope)
        if moved:
            basis = Basis.SCOPE if moved.basis in SURE_BASES else moved.basis
            yield Successor(moved.name.of(moved.name.text, left.name.leaf), basis)
        for written in _ADVICE.findall(left.symbol.definition.deprecated or ""):
            names = readings.whole_names(left, written.replace("#", ".").strip("."), scope)
            yield from (Successor(name, Basis.NOTE) for name in names)
        if left.symbol.kind is SymbolKind.ALIAS:
            yield from (Successor(name, Basis.ALIAS) for name in self._alias_targets(left, scope))
        yield from self._by_callers(tree, left, commit, scope)
        for written in announced(left.name.leaf, commit.text):
            yield from (
                Successor(n, Basis.MESSAGE) for n in readings.whole_names(left, written, scope)
            )
        yield from (Successor(name, Basis.OTHER_NAME) for name in _other_names(left))
        yield from _by_pattern(left, scope)
        yield from (Successor(name, Basis.LIKENESS) for name in guesses.copies(self._commits, left))
        yield from self._by_forwarded(left, forwarding.behind_handle(left))
        if scope and self._is_exported_by(scope, left):
            yield Successor(scope, Basis.PACKAGE)
        # While a module stays, callers that leave it follow only some member of it.
        asked = 0 if left.symbol.kind is SymbolKind.MODULE else EARLIER_COMMITS
        losing = self._commits.losing(left.name.leaf, left.after, asked)
        earlier = [each for each in losing if each.id != commit.id and _existed(each, left)]
        for each in earlier:
            yield from self._by_callers(tree, left, each, scope, least=2)
        yield from self._by_forwarded(left, forwarding.included_namesake(left.symbol))
        yield from _by_target(tree, left, scope)
        for each in commit, *earlier:
            yield from _only_kindred(left, callers.kindred(self._commits, left, each), scope)

    def _scope_after(self, left: Departure) -> Successor | None:
        """What the name's module or class is called just after the departure."""
        scope = left.name.scope
        if not scope.text or left.name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
            return None
        before = resolve(left.before, scope)
        if not isinstance(before, Symbol) or isinstance(resolve(left.after, scope), Symbol):
            return Successor(scope, Basis.DEFINITION)  # a namespace, or a scope that stays
        key = left.after.repo, left.after.commit, scope
        if key not in self._scopes:
            gone = Departure(scope, before, left.before, left.after)
            self._scopes[key] = self.successor(left.after, gone)
        return self._scopes[key]

    def _by_definition(
        self, tree: Tree, left: Departure, commit: Result, scope: Name | None
    ) -> Iterator[Successor]:
        kept, effect = self._definition_after(left)
        basis = Basis.DEFINITION
        is_guess = kept is not None and guesses.is_guess(left.symbol, kept, effect, commit)
        # Likeness can be mistaken, and users care for what the project's own code includes.
        if is_guess or left.name.namespace is Namespace.INCLUDE:
            for proposal in self._by_callers(tree, left, commit, scope):
                if kept and kept.is_same(resolve(left.after, proposal.name)):
                    yield Successor(proposal.name, basis, proposal.rewrites)
                elif len(proposal.rewrites) > 1:
                    yield from _forwarded_to(left, proposal.name)
                    yield proposal
        if kept and is_guess:
            for proposal in islice(_by_pattern(left, scope, least=1), 1):
                if not kept.is_same(resolve(left.after, proposal.name)):
                    yield proposal
        if kept is None or (is_guess and not guesses.is_plausible(left.symbol, kept)):
            return
        leaves = [left.name.leaf, kept.key.leaf]
        beside = [scope.of(scope.text, leaf) for leaf in leaves] if scope else []
        names = [name for name in beside if kept.is_same(resolve(left.after, name))]
        # A class may leave its module or namespace, while a new one takes its place there.
        if scope and not names and kept.kind is SymbolKind.CLASS:
            for proposal in self._by_callers(tree, left, commit, scope):
                is_beside = proposal.name == scope.of(scope.text, proposal.name.leaf)
                if is_beside and not isinstance(resolve(left.before, proposal.name), Symbol):
                    yield proposal
        # A base class's member is no successor of one that a class has ceased to inherit.
        if scoped.namespace_of(kept.key) is left.name.namespace and not _is_inherited(left):
            names += names_of(kept)
        overload = kept.definition.overload if left.name.overload else ""
        for name in names:
            whole = Name(name.text, name.namespace, overload)
            yield Successor(whole, Basis.LIKENESS if is_guess else basis)

    def _definition_after(self, left: Departure) -> tuple[Symbol | None, Effect]:
        """The same definition just after the departure, and what the commit did to it."""
        symbol, untouched = left.symbol, Effect(0)
        if symbol.tree.repo != left.before.repo:
            # The commit moved a submodule on, so the answer is in that repository's history.
            pins = (pin for pin in left.after.submodules.values() if pin.repo == symbol.tree.repo)
            found = next((self._follow(pin, next(names_of(symbol))) for pin in pins), None)
            return found[1] if found else None, untouched
        if symbol.is_opaque:
            return None, untouched
        if symbol.path.endswith(cython.SUFFIXES):
            return cython.kept(symbol, left.after), untouched
        for change in left.after.codebase.changes_to(symbol.key, left.after.commit):
            if change.old == symbol.key and change.new:
                return Symbol.at(left.after, change.new), change.effect
        return Symbol.at(left.after, symbol.key), untouched

    def _is_exported_by(self, package: Name, left: Departure) -> bool:
        """Whether a package has most of the public definitions of a module that it lost."""
        module, exported = left.symbol, []
        file = module.tree.source(module.path) if module.kind is SymbolKind.MODULE else None
        for each in file.outline.definitions if file else ():
            if each.name.isidentifier() and not each.private:
                symbol = Symbol(module.tree, module.path, each)
                kept = self._definition_after(replace(left, symbol=symbol))[0] or symbol
                found = resolve(left.after, package.of(package.text, kept.key.leaf))
                exported.append(isinstance(found, Symbol) and found.kind is kept.kind)
        return 2 * sum(exported) > len(exported)

    def _by_forwarded(self, left: Departure, names: Iterable[Name]) -> Iterator[Successor]:
        """What the old name led to, which the same commit may have renamed or removed."""
        found = filter(None, (self._follow(left.after, name) for name in names))
        return (Successor(name, Basis.FORWARDING) for name, _ in found)

    def _alias_targets(self, left: Departure, scope: Name | None) -> Iterator[Name]:
        symbol = left.symbol
        if symbol.is_opaque:
            yield left.name.of(symbol.definition.target)
        elif not (target := followed(symbol)).is_same(symbol) and not _is_instance(symbol):
            found = (self._follow(left.after, name) for name in names_of(target))
            for name, real in filter(None, found):
                if scope and name.namespace is Namespace.PYTHON and readings.is_passed_on(left):
                    beside = scope.of(scope.text, name.leaf)
                    yield from [beside] if real.is_same(resolve(left.after, beside)) else []
                yield name

    def _by_callers(
        self, tree: Tree, left: Departure, commit: Result, scope: Name | None, least: int = 1
    ) -> Iterator[Successor]:
        votes, dissent, is_decided = callers.elect(self._commits, left, commit)
        if len(votes) < least:
            return
        is_lone_string = left.name.namespace is Namespace.REGISTERED and not votes[1:]
        if is_lone_string and guesses.are_siblings(left.name.text, votes[0].written):
            return
        rivals = _voted_for(tree, left, dissent, scope)
        rival = next((each for each in rivals if _is_valid(tree, left, each)), None)
        is_split = rival is not None and callers.is_split(votes, dissent)
        for proposal in _voted_for(tree, left, votes, scope) if is_decided or is_split else ():
            yield replace(proposal, rival=rival, is_split=is_split)


def _is_valid(tree: Tree, left: Departure, proposal: Successor) -> bool:
    ends = (reachable(end, proposal.name, left.symbol.reach) for end in (left.after, tree))
    if proposal.basis is not Basis.PACKAGE and not _may_replace(proposal, left.name):
        return False
    found = next((end for end in ends if isinstance(end, Symbol)), None)
    return proposal.is_outside or (found is not None and not _is_own_helper(left, proposal, found))


def _is_own_helper(left: Departure, proposal: Successor, found: Symbol) -> bool:
    """Whether a caller only wrote a function for itself, which at most one other file took up."""
    files = {each.evidence.path for each in proposal.rewrites}
    is_local = proposal.basis is Basis.CALLERS and found.path in files and len(files) <= 2
    is_new = is_local and not isinstance(resolve(left.before, proposal.name), Symbol)
    return is_new and found.kind is SymbolKind.FUNCTION


def _voted_for(
    tree: Tree, left: Departure, votes: list[Rewrite], scope: Name | None
) -> Iterator[Successor]:
    """A proposal for each whole name that some callers may mean."""
    spellings = {vote.written: vote for vote in votes}.values()
    for vote in spellings:
        caller = left.after.codebase.tree(vote.commit.id), vote.evidence.path
        for name in readings.whole_names(left, vote.written, scope, caller):
            yield Successor(name, Basis.CALLERS, votes)
    yield from (
        Successor(name, Basis.CALLERS, votes) for name in readings.methods(left, votes, scope)
    )
    for vote in spellings if callers.is_cpp_global(left) else ():
        after, line = left.after.codebase.tree(vote.commit.id), vote.evidence.after
        names = callers.in_scope(
            after, vote.evidence.path, (line and line.number) or 0, vote.written
        )
        yield from (Successor(name, Basis.CALLERS, votes) for name in names)
    if len(votes) >= VOTES_FOR_OUTSIDE_NAME:
        name = left.name.of(votes[0].written)
        if readings.is_outside_name(tree, left, name):
            yield Successor(name, Basis.CALLERS, votes, is_outside=True)
        elif name.namespace is Namespace.PYTHON and readings.is_builtin_error(name.text):
            yield Successor(name.of("builtins", name.text), Basis.CALLERS, votes, is_outside=True)


def _is_instance(alias: Symbol) -> bool:
    """Whether an alias fills in a template's arguments, so that its target alone would not do."""
    return "<" in alias.definition.signature and not re.search(r"\btemplate\s*<", alias.text)


def _may_replace(proposal: Successor, old: Name) -> bool:
    """No name is replaced by itself, by a scope around it, or by a private one.

    But a name that only gained an underscore is, if several other files go on using it.
    """
    new = proposal.name
    if new.parts == old.parts[: len(new.parts)] and new.overload == old.overload:
        return False
    is_hidden = new.leaf.startswith("_") and not old.leaf.startswith("_")
    files = {each.evidence.path for each in proposal.rewrites}
    is_shared = new.leaf == f"_{old.leaf}" and len(files) > 1
    return not (new.namespace is Namespace.PYTHON and is_hidden) or is_shared


def _is_inherited(left: Departure) -> bool:
    scope = left.name.scope
    owner = resolve(left.before, scope) if scope.text else None
    if not isinstance(owner, Symbol) or (owner := followed(owner)).kind is not SymbolKind.CLASS:
        return False
    return owner.definition.name != left.symbol.key.scope


def _other_names(left: Departure) -> Iterator[Name]:
    """A definition's names in the packages or namespaces around it, which may have outlived it."""
    old, name = left.symbol, left.name
    found = None if old.kind in MEMBER_KINDS else resolve(left.after, name)
    if not isinstance(found, Absent) or found.reason is not Reason.MISSING:
        return
    if name.namespace is Namespace.PYTHON:
        yield from (each for each in names_of(old) if _is_same_kind(left, each))
    elif name.namespace is Namespace.CPP and name.parts[2:]:
        for outer in scoped.outward(name.of(*name.parts[:-2]), name.leaf):
            was = resolve(left.before, outer)
            if isinstance(was, Symbol) and followed(was).is_same(followed(old)):
                yield outer


def _existed(commit: Result, left: Departure) -> bool:
    """Whether the name existed when an earlier commit was made."""
    codebase = left.before.codebase
    parents = codebase.parents(commit.id)
    return bool(parents) and isinstance(resolve(codebase.tree(parents[0]), left.name), Symbol)


def _forwarded_to(left: Departure, chosen: Name) -> Iterator[Successor]:
    """The header that has most of the names which a lost one passed on with `using`.

    It comes before `chosen` if the lost one included that too: its users then only spelled out
    what they had been getting on the side.
    """
    header = left.symbol
    file = header.tree.source(header.path) if header.kind is SymbolKind.HEADER else None
    is_included = file is not None and chosen.text in file.outline.includes
    if is_included and (home := forwarding.home_of_names(header, unless=chosen.text)):
        yield Successor(chosen.of(home), Basis.ALIAS)


def _by_target(tree: Tree, left: Departure, scope: Name | None) -> Iterator[Successor]:
    """What the old definition did no more than stand for or call."""
    old = left.symbol
    if written := forwarding.target_of(old):
        caller = (old.tree, old.path) if left.name.namespace is Namespace.PYTHON else None
        for name in readings.whole_names(left, written, scope, caller):
            yield Successor(name, Basis.FORWARDING)
        if readings.is_outside_name(tree, left, name := left.name.of(written)):
            yield Successor(name, Basis.FORWARDING, is_outside=True)


def _by_pattern(left: Departure, scope: Name | None, least: int = EXAMPLES) -> Iterator[Successor]:
    """The name respelled as the commit respelled others. It must be the same kind of thing."""
    name, is_string = left.name, left.name.namespace is Namespace.REGISTERED
    if not (scope or is_string or name.text == name.leaf) or left.symbol.kind is SymbolKind.HEADER:
        return
    text = name.text if is_string else name.leaf
    for respelled in patterns.respellings(left.after, left.symbol.key, text, least):
        new = name.of(scope.text if scope else "", respelled)
        if _is_same_kind(left, new):
            yield Successor(new, Basis.PATTERN)


def _only_kindred(left: Departure, leaves: set[str], scope: Name | None) -> list[Successor]:
    """The one of some like names that is the same kind of thing, if only one is."""
    found: list[Successor] = []
    family = left.name.scope.text if left.name.namespace is Namespace.REGISTERED else ""
    alike = (leaf for leaf in leaves if not guesses.differ_in_role(left.name.leaf, leaf))
    for written in (left.name.of(family, leaf).text for leaf in alike):
        names = (n for n in readings.whole_names(left, written, scope) if _is_same_kind(left, n))
        found += [Successor(name, Basis.KINDRED) for name in islice(names, 1)]
    return found if len(found) == 1 and not _is_more_general(left, found[0].name) else []


def _is_more_general(left: Departure, name: Name) -> bool:
    """Whether a name is shorter and was there already, as `Layout` was beside `TileLayout`."""
    return len(name.leaf) < len(left.name.leaf) and isinstance(resolve(left.before, name), Symbol)


def _is_same_kind(left: Departure, name: Name) -> bool:
    found = resolve(left.after, name)
    return isinstance(found, Symbol) and followed(found).kind is followed(left.symbol).kind
