"""Follow a name to a revision: whether it is there, and if not, what took its place.

A successor is proposed by the matched definition, an alias, a deprecation note, the commit's
callers or its message. It counts only if it resolves.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain

from msgspec import Struct

from indexer.code.compare import Effect
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of, python, resolve, scoped
from indexer.code.resolve.names import Absent, Found, Name, Namespace, Reason, Symbol
from indexer.code.symbols import FILE_KINDS, MEMBER_KINDS, is_installed, split
from indexer.code.tree import Tree
from indexer.history.successors import announced
from indexer.history.symbols import callers
from indexer.history.symbols.callers import Rewrite
from indexer.history.symbols.commits import Commits
from indexer.history.symbols.departures import Departure, departure, reachable
from indexer.history.views import State
from indexer.index.rows import Result

MAX_STEPS = 12
# Callers often move on before a name is removed. So many earlier commits are asked.
EARLIER_COMMITS = 3
# A name from outside the mirrors cannot be resolved, so more callers must have turned to it.
VOTES_FOR_OUTSIDE_NAME = 3

_ADVICE = re.compile(
    r"(?i:use|using|favou?r of|replaced (?:by|with)|renamed to|moved to|see|@link)\s+(?:the\s+)?"
    r"(?::[\w:]+:)?[`'\"{~]*(?:@link\s+)?([\w#]+(?:(?:\.|::|#)\w+)*)"
)
_NOT_CODE = re.compile(r"""\"[^"]*\"|'[^']*'|`[^`]*`|#.*""")


class Basis(StrEnum):
    """Why one name is taken for the successor of another."""

    DEFINITION = "the same definition"
    SCOPE = "it went with its scope"
    ALIAS = "it was an alias of this"
    NOTE = "its deprecation note names this"
    CALLERS = "its callers turned to this"
    MESSAGE = "the commit message names this"


class Successor(Struct, frozen=True):
    name: Name
    basis: Basis
    rewrites: list[Rewrite] = []
    is_outside: bool = False  # it is in use, but defined in code that is not mirrored


class Step(Struct, frozen=True):
    left: Departure
    successor: Successor | None


class Fate(Struct, frozen=True):
    """What became of `name` by `tree`."""

    name: Name
    tree: Tree
    state: State
    steps: list[Step]  # oldest first
    found: Found  # what the last name of the chain resolves to
    doubt: str | None = None  # why the state is unknown

    @property
    def current(self) -> Name | None:
        successor = self.steps[-1].successor if self.state == "renamed" else None
        return successor.name if successor else None


class Tracer:
    """Remembers each fate, so that the names of one module share the work on that module."""

    def __init__(self, commits: Commits) -> None:
        self.commits = commits
        self._fates: dict[tuple[str, str, Name], Fate | None] = {}
        self._scopes: dict[tuple[str, str, Name], Name | None] = {}

    def fate(self, tree: Tree, name: Name) -> Fate | None:
        """None if the name resolves neither in `tree` nor anywhere that was tried before it."""
        key = tree.repo, tree.commit, name
        if key not in self._fates:
            self._fates[key] = None  # a name that leads back to itself has no other fate
            self._fates[key] = self._trace(tree, name)
        return self._fates[key]

    def _trace(self, tree: Tree, name: Name) -> Fate | None:
        found = resolve(tree, name)
        if isinstance(found, Symbol):
            left = _left_the_public(tree, name, found)
            if left is None:
                return Fate(name, tree, "present", [], found)
            found = reachable(tree, name, left.symbol.reach)
        elif (left := departure(tree, name)) is None:
            return None
        else:
            left = _left_the_public(left.before, name, left.symbol) or left
        steps: list[Step] = []
        while left and isinstance(found, Absent) and len(steps) < MAX_STEPS:
            if doubt := _doubt(tree, left, found):
                return Fate(name, tree, "removed" if steps else "unknown", steps, found, doubt)
            successor = self._successor(tree, left)
            if successor is None and _may_be_in_submodule(tree, left):
                doubt = "it may have moved to a submodule that is not mirrored"
                return Fate(name, tree, "removed" if steps else "unknown", steps, found, doubt)
            steps.append(Step(left, successor))
            if successor is None:
                break
            if successor.is_outside:
                return Fate(name, tree, "renamed", steps, Absent(Reason.OUTSIDE))
            found = reachable(tree, successor.name, left.symbol.reach)
            if isinstance(found, Absent):
                left = departure(tree, successor.name, left.symbol.reach, left.after.commit)
        return Fate(name, tree, "renamed" if isinstance(found, Symbol) else "removed", steps, found)

    def _successor(self, tree: Tree, left: Departure) -> Successor | None:
        """The first proposal that resolves just after the departure, or else in `tree`."""
        for proposal in self._proposals(tree, left):
            if proposal.name.text == left.name.text and not left.name.overload:
                continue
            if _is_private(proposal.name) and not _is_private(left.name):
                continue
            ends = (reachable(end, proposal.name, left.symbol.reach) for end in (left.after, tree))
            if proposal.is_outside or any(isinstance(end, Symbol) for end in ends):
                return proposal
        return None

    def _proposals(self, tree: Tree, left: Departure) -> Iterator[Successor]:
        commit = self.commits.result(left.after)
        scope = self._scope_after(left)
        in_scope = [scope.of(scope.text, left.name.leaf)] if scope else []
        kept, is_renamed = self._definition_after(left)
        # Likeness alone can be mistaken, and users care for what the project's own code includes.
        if is_renamed or left.name.namespace is Namespace.INCLUDE:
            for proposal in self._by_callers(tree, left, commit, scope):
                is_kept = kept and kept.is_same(resolve(left.after, proposal.name))
                if is_kept or len(proposal.rewrites) > 1:
                    yield (
                        Successor(proposal.name, Basis.DEFINITION, proposal.rewrites)
                        if is_kept
                        else proposal
                    )
        if kept:
            beside = [scope.of(scope.text, kept.key.leaf)] if scope and kept.definition.name else []
            names = [n for n in [*in_scope, *beside] if kept.is_same(resolve(left.after, n))]
            # A base class's member is no successor of one that a class has ceased to inherit.
            if scoped.namespace_of(kept.key) is left.name.namespace and not _is_inherited(left):
                names += names_of(kept)
            overload = kept.definition.overload if left.name.overload else ""
            for name in names:
                yield Successor(Name(name.text, name.namespace, overload), Basis.DEFINITION)
        yield from (Successor(name, Basis.SCOPE) for name in in_scope)
        for written in _ADVICE.findall(left.symbol.definition.deprecated or ""):
            names = list(_meanings(left, written.replace("#", ".").strip("."), scope))
            yield from (Successor(name, Basis.NOTE) for name in names)
        if left.symbol.kind is SymbolKind.ALIAS:
            yield from (Successor(name, Basis.ALIAS) for name in self._alias_targets(left))
        yield from self._by_callers(tree, left, commit, scope)
        for written in announced(left.name.leaf, commit.text):
            yield from (Successor(name, Basis.MESSAGE) for name in _meanings(left, written, scope))
        for earlier in self.commits.losing(left.name.leaf, left.before, EARLIER_COMMITS):
            if _still_means(earlier, left):
                yield from self._by_callers(tree, left, earlier, scope, least=2)

    def _scope_after(self, left: Departure) -> Name | None:
        """What the name's module or class is called just after the departure."""
        scope = left.name.of(*left.name.parts[:-1])
        if not scope.text or left.name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
            return None
        before = resolve(left.before, scope)
        if isinstance(before, Absent) or isinstance(resolve(left.after, scope), Symbol):
            return scope  # a namespace, or a scope that stays
        key = left.after.repo, left.after.commit, scope
        if key not in self._scopes:
            successor = self._successor(
                left.after, Departure(scope, before, left.before, left.after)
            )
            self._scopes[key] = successor.name if successor else None
        return self._scopes[key]

    def _definition_after(self, left: Departure) -> tuple[Symbol | None, bool]:
        """The same definition just after the departure, and whether it has another name there."""
        symbol = left.symbol
        if symbol.tree.repo != left.before.repo:
            # The commit moved a submodule on, so the answer is in that repository's history.
            pins = (
                each for each in left.after.submodules.values() if each.repo == symbol.tree.repo
            )
            fate = next((self.fate(pin, next(names_of(symbol))) for pin in pins), None)
            return fate.found if fate and isinstance(fate.found, Symbol) else None, False
        if symbol.is_opaque:
            return None, False
        if same := Symbol.at(left.after, symbol.key):
            return same, False
        for change in left.after.codebase.changes_to(symbol.key, left.after.commit):
            if change.old == symbol.key and change.new:
                is_renamed = Effect.RENAMED in change.effect and symbol.kind not in FILE_KINDS
                return Symbol.at(left.after, change.new), is_renamed
        return None, False

    def _alias_targets(self, left: Departure) -> Iterator[Name]:
        symbol = left.symbol
        if left.name.namespace is Namespace.PYTHON and symbol.is_opaque:
            yield left.name.of(symbol.definition.target)
            return
        target = followed(symbol)
        if not target.is_same(symbol) and "<" not in symbol.definition.target:
            for name in names_of(target):
                fate = self.fate(left.after, name)
                if fate and isinstance(fate.found, Symbol):
                    yield fate.current or name

    def _by_callers(
        self, tree: Tree, left: Departure, commit: Result, scope: Name | None, least: int = 1
    ) -> Iterator[Successor]:
        votes = callers.elected(self.commits, left, commit)
        if len(votes) < least or not votes:
            return
        after = left.after.codebase.tree(commit.id)
        for vote in {vote.written: vote for vote in votes}.values():
            for name in _meanings(left, vote.written, scope, (after, vote.evidence.path)):
                yield Successor(name, Basis.CALLERS, votes)
        written = votes[0].written
        if len(votes) >= VOTES_FOR_OUTSIDE_NAME and _is_outside_name(tree, left.name.of(written)):
            yield Successor(left.name.of(written), Basis.CALLERS, votes, is_outside=True)


def _left_the_public(tree: Tree, name: Name, found: Symbol) -> Departure | None:
    """Where a C++ name that is internal in `tree` left the installed headers, if they had it."""
    if name.namespace is not Namespace.CPP or found.reach == 2:
        return None
    paths = (key.path for key in tree.codebase.symbols(name.leaf, name.text))
    return departure(tree, name, 2) if any(is_installed(path) for path in paths) else None


def _doubt(tree: Tree, left: Departure, found: Absent) -> str | None:
    """Why a name that lost its definition may exist all the same."""
    if found.reason is Reason.UNPARSED:
        return str(found.reason.value)
    if _may_be_patched_in(tree, left):
        return str(Reason.RUN_TIME.value)
    scope = found.scope
    if scope and (scope.is_opaque or scope.kind is SymbolKind.CONSTANT):
        return Reason.OUTSIDE.value
    if found.reason is not Reason.MISSING and scope and scope.kind is SymbolKind.MODULE:
        return found.reason.value if is_imported(tree, left.name, found.part) else None
    return None


def _may_be_in_submodule(tree: Tree, left: Departure) -> bool:
    is_new = left.after.unread_submodules - left.before.unread_submodules
    return bool(is_new and not left.after.exists(left.symbol.path) and tree.uses(left.name.leaf))


def _may_be_patched_in(tree: Tree, left: Departure) -> bool:
    """Whether the file that defined a Python member still names it, and calls `setattr`."""
    if left.name.namespace is not Namespace.PYTHON or left.symbol.kind not in MEMBER_KINDS:
        return False
    text = (tree.read(left.symbol.path) or b"").decode(errors="replace")
    naming = rf"""def {left.name.leaf}\(|["']{left.name.leaf}["']"""
    return bool(re.search(r"\bsetattr\((?!self\b)", text) and re.search(naming, text))


def is_imported(tree: Tree, name: Name, part: str) -> bool:
    """Whether a tree's own Python takes `part` from the module before it in a name."""
    parts = name.parts
    if part not in parts[1:]:
        return False
    module = re.escape(parts[parts.index(part, 1) - 1])
    use = re.compile(rf"\b{module}(?:\.|\s+import\s+(?:[\w ]+,\s*)*){re.escape(part)}\b")
    return any(use.search(_NOT_CODE.sub("", line)) for _, _, line in tree.uses(part, "*.py"))


def _is_inherited(left: Departure) -> bool:
    owner = (
        resolve(left.before, left.name.of(*left.name.parts[:-1])) if left.name.parts[1:] else None
    )
    if not isinstance(owner, Symbol) or (owner := followed(owner)).kind is not SymbolKind.CLASS:
        return False
    return owner.definition.name != left.symbol.key.scope


def _is_private(name: Name) -> bool:
    return name.namespace is Namespace.PYTHON and name.leaf.startswith("_")


def _is_outside_name(tree: Tree, name: Name) -> bool:
    """Whether a C++ name is another library's, such as `std::nullopt`, and is in use."""
    looks_foreign = name.text.startswith("std::") or not name.text[0].islower()
    if name.namespace is not Namespace.CPP or not looks_foreign or "." in name.text:
        return False
    is_ours = any(each.codebase.symbols(name.parts[0]) for each in tree.with_submodules)
    return (name.parts[0] == "std" or not is_ours) and bool(tree.uses(name.text))


def _still_means(commit: Result, left: Departure) -> bool:
    """Whether the name existed when an earlier commit was made."""
    codebase = left.before.codebase
    parents = codebase.parents(commit.id)
    return bool(parents) and isinstance(resolve(codebase.tree(parents[0]), left.name), Symbol)


def _meanings(
    left: Departure, written: str, scope: Name | None, caller: tuple[Tree, str] | None = None
) -> Iterator[Name]:
    """The whole names that a spelling may have, beside the old name or in a caller's file."""
    name = left.name
    if name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
        yield name.of(written)
        return
    leaf = split(written)[-1]
    is_member = left.symbol.kind in MEMBER_KINDS
    beside = [scope.of(scope.text, leaf)] if scope else []
    if name.namespace is Namespace.PYTHON and caller:
        found = python.resolve_in(*caller, written)
        if isinstance(found, Symbol):
            names = chain([name.of(written)], beside)
            yield from (each for each in names if found.is_same(resolve(caller[0], each)))
            yield from names_of(found)
        elif is_member:
            yield from beside
        return
    if is_member and "::" not in written and (caller or written == leaf):
        yield from beside
    if not (is_member and caller and "::" not in written):
        for around in filter(None, [scope, name.of(*name.parts[:-1])]):
            yield from scoped.outward(around, written)
        # A macro has no scope to start from, and a caller may have `using namespace`.
        for tree in left.after.with_submodules:
            keys = [
                key
                for key in tree.codebase.symbols(leaf)
                if scoped.namespace_of(key) is name.namespace
            ]
            texts = {key.name for key in keys if key.name.endswith(name.separator + written)}
            known = [
                each for each in map(name.of, texts) if isinstance(resolve(tree, each), Symbol)
            ]
            yield from known if len(known) == 1 else ()
