"""What took a name's place in the commit that ended it.

The matched definition, the name's scope, a deprecation note, an alias, the callers, the commit
message and a namesake each propose a successor, in that order. The first that resolves counts.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.compare import ALIKE_IF_SAME_NAME, Effect, likeness, words_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import cython, followed, included_as, names_of, python, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import FILE_KINDS, MEMBER_KINDS, key_of, split
from indexer.code.tree import Tree
from indexer.history.symbols import callers
from indexer.history.symbols.callers import Rewrite
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure, reachable
from indexer.history.texts.votes import announced
from indexer.index.rows import Result
from indexer.terms.names import NAME, parts, word_key

# Callers often move on before a name is removed. So many earlier commits are asked.
EARLIER_COMMITS = 3
# A name from outside the mirrors cannot be resolved, so more callers must have turned to it.
VOTES_FOR_OUTSIDE_NAME = 3
NEARLY_THE_SAME = 0.8

_STANDARD = re.compile(r"std::.+|u?int\d+_t|size_t|bool|int|float|double")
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
            names = _whole_names(left, written.replace("#", ".").strip("."), scope)
            yield from (Successor(name, Basis.NOTE) for name in names)
        if left.symbol.kind is SymbolKind.ALIAS:
            yield from (Successor(name, Basis.ALIAS) for name in self._alias_targets(left))
        yield from self._by_callers(tree, left, commit, scope)
        for written in announced(left.name.leaf, commit.text):
            yield from (Successor(n, Basis.MESSAGE) for n in _whole_names(left, written, scope))
        yield from (Successor(name, Basis.LIKENESS) for name in _copies(left))
        if scope and self._is_exported_by(scope, left):
            yield Successor(scope, Basis.PACKAGE)
        # While a module stays, callers that leave it follow only some member of it.
        asked = 0 if left.symbol.kind is SymbolKind.MODULE else EARLIER_COMMITS
        for earlier in self._commits.losing(left.name.leaf, left.after, asked):
            if earlier.id != commit.id and _existed(earlier, left):
                yield from self._by_callers(tree, left, earlier, scope, least=2)

    def _scope_after(self, left: Departure) -> Successor | None:
        """What the name's module or class is called just after the departure."""
        scope = left.name.of(*left.name.parts[:-1])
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
        is_guess = kept is not None and _is_guess(left.symbol, kept, effect, commit)
        # Likeness can be mistaken, and users care for what the project's own code includes.
        if is_guess or left.name.namespace is Namespace.INCLUDE:
            for proposal in self._by_callers(tree, left, commit, scope):
                if kept and kept.is_same(resolve(left.after, proposal.name)):
                    yield Successor(proposal.name, basis, proposal.rewrites)
                elif len(proposal.rewrites) > 1:
                    yield from _forwarded_to(left, proposal.name)
                    yield proposal
        if kept is None or (is_guess and not _is_plausible(left.symbol, kept)):
            return
        leaves = [left.name.leaf, kept.key.leaf]
        beside = [scope.of(scope.text, leaf) for leaf in leaves] if scope else []
        names = [name for name in beside if kept.is_same(resolve(left.after, name))]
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

    def _alias_targets(self, left: Departure) -> Iterator[Name]:
        symbol = left.symbol
        if symbol.is_opaque:
            yield left.name.of(symbol.definition.target)
        elif not (target := followed(symbol)).is_same(symbol) and not _is_instance(symbol):
            found = (self._follow(left.after, name) for name in names_of(target))
            yield from (name for name, _ in filter(None, found))

    def _by_callers(
        self, tree: Tree, left: Departure, commit: Result, scope: Name | None, least: int = 1
    ) -> Iterator[Successor]:
        votes, dissent, is_decided = callers.elect(self._commits, left, commit)
        if len(votes) < least:
            return
        rivals = _voted_for(tree, left, dissent, scope)
        rival = next((each for each in rivals if _is_valid(tree, left, each)), None)
        is_split = rival is not None and callers.is_split(votes, dissent)
        for proposal in _voted_for(tree, left, votes, scope) if is_decided or is_split else ():
            yield replace(proposal, rival=rival, is_split=is_split)


def _is_valid(tree: Tree, left: Departure, proposal: Successor) -> bool:
    ends = (reachable(end, proposal.name, left.symbol.reach) for end in (left.after, tree))
    is_allowed = proposal.basis is Basis.PACKAGE or _may_replace(proposal.name, left.name)
    return is_allowed and (proposal.is_outside or any(isinstance(end, Symbol) for end in ends))


def _voted_for(
    tree: Tree, left: Departure, votes: list[Rewrite], scope: Name | None
) -> Iterator[Successor]:
    """A proposal for each whole name that some callers may mean."""
    for vote in {vote.written: vote for vote in votes}.values():
        caller = left.after.codebase.tree(vote.commit.id), vote.evidence.path
        for name in _whole_names(left, vote.written, scope, caller):
            yield Successor(name, Basis.CALLERS, votes)
    yield from (Successor(name, Basis.CALLERS, votes) for name in _methods(left, votes, scope))
    if len(votes) >= VOTES_FOR_OUTSIDE_NAME:
        name = left.name.of(votes[0].written)
        if _is_outside_name(tree, name):
            yield Successor(name, Basis.CALLERS, votes, is_outside=True)


def _is_instance(alias: Symbol) -> bool:
    """Whether an alias fills in a template's arguments, so that its target alone would not do."""
    return "<" in alias.definition.signature and not re.search(r"\btemplate\s*<", alias.text)


def _may_replace(new: Name, old: Name) -> bool:
    """No name is replaced by itself, by a scope around it, or by a private one."""
    if new.parts == old.parts[: len(new.parts)] and new.overload == old.overload:
        return False
    is_hidden = new.leaf.startswith("_") and not old.leaf.startswith("_")
    return not (new.namespace is Namespace.PYTHON and is_hidden)


def _is_guess(old: Symbol, new: Symbol, effect: Effect, commit: Result) -> bool:
    """Whether nothing but likeness says that a definition under a new name is the old one."""
    if Effect.RENAMED not in effect or old.kind in FILE_KINDS:
        return False
    has_same_code = old.definition.body and not effect & (Effect.BODY | Effect.SIGNATURE)
    is_restyled = word_key(old.key.leaf) == word_key(new.key.leaf)
    is_announced = any(split(n)[-1] == new.key.leaf for n in announced(old.key.leaf, commit.text))
    return not (has_same_code or is_restyled or is_announced)


def _is_plausible(old: Symbol, new: Symbol) -> bool:
    """A guess counts if the names share a word, or the texts or members are nearly the same."""
    mine, theirs = ({part.lower() for part in parts(each.key.leaf)} for each in (old, new))
    if not mine.isdisjoint(theirs) or _likeness(old, new) >= NEARLY_THE_SAME:
        return True
    # In a small class, the name alone is too much of the text.
    return bool(members := _members(old)) and members == _members(new)


def _members(owner: Symbol) -> list[tuple[str, int]]:
    """The signature and code of each member of a class, without the class's name."""
    file = owner.tree.source(owner.path)
    return [
        (each.signature.replace(owner.key.leaf, ""), each.body)
        for each in (file.outline.definitions if file else ())
        if key_of(owner.path, each).scope == owner.definition.name
    ]


def _likeness(one: Symbol, other: Symbol) -> float:
    return likeness(words_of(one.text.encode()), words_of(other.text.encode()))


def _is_inherited(left: Departure) -> bool:
    scope = left.name.of(*left.name.parts[:-1])
    owner = resolve(left.before, scope) if scope.text else None
    if not isinstance(owner, Symbol) or (owner := followed(owner)).kind is not SymbolKind.CLASS:
        return False
    return owner.definition.name != left.symbol.key.scope


def _copies(left: Departure) -> Iterator[Name]:
    """The names of a like definition of the same name, which another commit put elsewhere."""
    old = left.symbol
    if old.kind in (*MEMBER_KINDS, *FILE_KINDS, SymbolKind.ALIAS) or old.key.leaf != left.name.leaf:
        return
    keys = [
        (tree, key)
        for tree in left.after.with_submodules
        for key in tree.codebase.symbols(old.key.leaf)
        if key.kind is old.kind and scoped.namespace_of(key) is left.name.namespace
    ]
    others = [
        each for each in (Symbol.at(*pair) for pair in keys) if each and each.reach >= old.reach
    ]
    alike = [each for each in others if _likeness(old, each) >= ALIKE_IF_SAME_NAME]
    if len({(each.path, each.definition.name) for each in alike}) == 1:
        yield from names_of(alike[0])


def _is_outside_name(tree: Tree, name: Name) -> bool:
    """Whether a C++ name is another library's, such as `std::nullopt`, and is in use."""
    if name.namespace is not Namespace.CPP or "." in name.text:
        return False
    is_ours = any(each.codebase.symbols(name.parts[0]) for each in tree.with_submodules)
    # Any other name in lower case is likely a caller's variable.
    is_foreign = _STANDARD.fullmatch(name.text) or not (is_ours or name.text[0].islower())
    return bool(is_foreign and tree.uses(name.text))


def _existed(commit: Result, left: Departure) -> bool:
    """Whether the name existed when an earlier commit was made."""
    codebase = left.before.codebase
    parents = codebase.parents(commit.id)
    return bool(parents) and isinstance(resolve(codebase.tree(parents[0]), left.name), Symbol)


def _whole_names(
    left: Departure, written: str, scope: Name | None, caller: tuple[Tree, str] | None = None
) -> Iterator[Name]:
    """The whole names that a spelling may have, beside the old name or in a caller's file."""
    name, leaf = left.name, split(written)[-1]
    is_member = left.symbol.kind in MEMBER_KINDS
    beside = [scope.of(scope.text, leaf)] if scope else []
    if name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
        yield name.of(written)
    elif name.namespace is Namespace.PYTHON and caller:
        if isinstance(found := python.resolve_in(*caller, written), Symbol):
            # A module that passed the old name on is the place to take the new one from.
            is_passed_on = not is_member and name not in names_of(left.symbol)
            names = [*beside, name.of(written)] if is_passed_on else [name.of(written), *beside]
            yield from (each for each in names if found.is_same(resolve(caller[0], each)))
            yield from names_of(found)
        elif is_member:
            yield from beside
    elif is_member and "::" not in written and (caller or written == leaf):
        yield from beside  # reached through an object, whose class is the same as before
    else:
        for around in filter(None, [scope, name.of(*name.parts[:-1])]):
            yield from scoped.outward(around, written)
        yield from _only_name_ending_in(left.after, name.of(written))


def _methods(left: Departure, votes: list[Rewrite], scope: Name | None) -> Iterator[Name]:
    """The C++ methods that callers may mean, if the old name does not tell the object's class.

    Where `Cast(x)` became `x.As()`, the function's declaration names the class. Where a method's
    own class has gone, the callers' new lines must, or their files if only one class fits.
    """
    if not votes or left.name.namespace is not Namespace.CPP:
        return
    if left.symbol.kind in MEMBER_KINDS:
        texts = [] if scope else [vote.evidence.after.text for vote in votes if vote.evidence.after]
    else:
        is_method = any("." in vote.written for vote in votes)
        texts = [left.symbol.text.partition("{")[0]] if is_method else []
    classes = NAME.findall(" ".join(texts))
    methods = {
        left.name.of(key.name): split(key.scope)[-1]
        for tree in (left.after.with_submodules if classes else ())
        for key in tree.codebase.symbols(split(votes[0].written)[-1])
        if key.kind is SymbolKind.METHOD and scoped.namespace_of(key) is Namespace.CPP
    }
    yield from (name for name, owner in methods.items() if owner in classes)
    if left.symbol.kind in MEMBER_KINDS and methods:
        then = left.after.codebase.tree(votes[0].commit.id)
        files = [then.read(path) or b"" for path in {vote.evidence.path for vote in votes}]
        words = [set(NAME.findall(file.decode(errors="replace"))) for file in files]
        named = [name for name, owner in methods.items() if all(owner in each for each in words)]
        yield from named if len(named) == 1 and len(files) > 1 else ()


def _forwarded_to(left: Departure, chosen: Name) -> Iterator[Successor]:
    """The header that has most of the names which a lost one passed on with `using`.

    It comes before `chosen` if the lost one included that too: its users then only spelled out
    what they had been getting on the side.
    """
    header = left.symbol
    file = header.tree.source(header.path) if header.kind is SymbolKind.HEADER else None
    if file is None or chosen.text not in file.outline.includes:
        return
    own = (Symbol(header.tree, header.path, each[0]) for each in file.by_name.values())
    homes = Counter(included_as(followed(e).path) for e in own if e.kind is SymbolKind.ALIAS)
    for home, count in homes.most_common(1):
        if 2 * count > homes.total() and chosen.text not in homes:
            yield Successor(chosen.of(home), Basis.ALIAS)


def _only_name_ending_in(tree: Tree, ending: Name) -> list[Name]:
    """A macro has no scope to start from, and a caller may have `using namespace`."""
    names = {
        ending.of(key.name)
        for each in tree.with_submodules
        for key in each.codebase.symbols(ending.leaf)
        if key.name.endswith(ending.separator + ending.text)
        and scoped.namespace_of(key) is ending.namespace
    }
    found = [name for name in names if isinstance(resolve(tree, name), Symbol)]
    return found if len(found) == 1 else []
