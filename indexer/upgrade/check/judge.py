"""Decide what a name or a call comes to at the target revision."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from posixpath import basename
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.compare import Effect, SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, included_as, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import MEMBER_KINDS, Key
from indexer.code.tree import Tree
from indexer.history.symbols.fate import Fate, Step, Tracer
from indexer.history.symbols.story import caller_of
from indexer.history.views import Evidence
from indexer.terms.mentions import mask_addresses
from indexer.upgrade.check.cache import VerdictCache
from indexer.upgrade.check.examples import rewritten_lines
from indexer.upgrade.check.fixable import is_same_thing
from indexer.upgrade.check.views import FindingState

_SCOPES = (SymbolKind.MODULE, SymbolKind.CLASS, SymbolKind.ALIAS)


class Verdict(Struct, frozen=True, omit_defaults=True):
    state: FindingState | Literal["present", "unknown"]
    name: str  # as much of the name asked about as the verdict is on
    current: str | None = None
    is_sure: bool = False  # `current` is the same thing, so it may be written for the user
    note: str | None = None
    keyword: str | None = None  # the argument that a `signature` verdict is about
    commit: str | None = None
    pr: int | None = None
    release: str | None = None
    subject: str | None = None
    caller: Evidence | None = None
    time: int = 0  # when a name went
    header: str = ""  # the name of the file that had it

    @property
    def exists(self) -> bool:
        return self.state in ("present", "deprecated")

    @property
    def has_gone(self) -> bool:
        return self.state in ("renamed", "removed")


class Judge:
    """Answers for code that is to run against `tree`, and that ran against `origin` if given.

    Only `with_callers` does a verdict have its `caller`, which takes time to find.
    """

    def __init__(
        self, tracer: Tracer, tree: Tree, origin: Tree | None, *, with_callers: bool = True
    ) -> None:
        self.tracer = tracer
        self.tree = tree
        self.origin = origin
        self.with_callers = with_callers
        self.remembered = VerdictCache(tracer.commits.snapshot, tree, origin, with_callers)
        self.verdict = cache(partial(self.remembered.get, Verdict, self._verdict))
        self.symbol = cache(self._symbol)
        self.resolve = cache(lambda name: resolve(tree, name))

    def today(self, name: Name) -> Name | None:
        """What a name is surely called at the target."""
        verdict = self.verdict(name)
        if verdict.exists:
            return name
        if not (verdict.is_sure and verdict.current):
            return None
        return name.of(verdict.current + name.text.removeprefix(verdict.name))

    def _symbol(self, name: Name) -> Symbol | None:
        """What a name stands for at the target, through sure renames and aliases."""
        found = self.resolve(today) if (today := self.today(name)) else None
        return followed(found) if isinstance(found, Symbol) else None

    def member(self, owner: Name, parts: Sequence[str]) -> tuple[Name, Verdict | None, str | None]:
        """Judge what is taken from a value whose class or module is judged elsewhere.

        Returns the whole name, a verdict unless that is on the owner alone, and the new last part
        if nothing else needs to be written.
        """
        today = self.today(owner)
        if today and isinstance(self.resolve(today.of(today.text, *parts)), Symbol):
            owner = today
        name = owner.of(owner.text, *parts)
        verdict = self.verdict(name)
        if len(verdict.name) <= len(owner.text):
            return name, None, None
        if verdict.is_sure and verdict.current:
            new = name.of(verdict.current)
            scope = self.today(name.of(*name.of(verdict.name).parts[:-1]))
            found = self.resolve(scope.of(scope.text, new.leaf)) if scope else None
            if isinstance(found, Symbol) and found.is_same(self.resolve(new)):
                return name, verdict, new.leaf
        return name, verdict, None

    def keys(self, leaf: str, name: str | None = None) -> Iterator[Key]:
        """Every symbol that ever had this last part, or this whole name too."""
        for tree in self.tree.with_submodules:
            yield from tree.codebase.symbols(leaf, name)

    def is_used(self, text: str, paths: str) -> bool:
        """Whether the project's own code has some text at the target."""
        return any(tree.uses(text, paths) for tree in self.tree.with_submodules)

    def _verdict(self, name: Name) -> Verdict:
        """The verdict on a whole name, or on the start of it if no more was ever defined."""
        found = self.resolve(name)
        is_cpp = name.namespace is Namespace.CPP
        if isinstance(found, Symbol) and not (is_cpp and found.reach < 2):
            return self._present(name, found)
        scope = name.scope
        outer = self.verdict(scope) if scope.text and self._is_scoped(name) else None
        if outer and outer.name != scope.text:
            return outer
        if outer and outer.exists and isinstance(found, Absent) and _is_value(found.scope):
            return outer
        fate = self.tracer.fate(self.tree, name) if self._may_have_existed(name, outer) else None
        if fate and fate.steps and not (is_cpp and fate.steps[0].left.symbol.reach < 2):
            if not (doubt := fate.doubt or self._doubt(fate)):
                return self._gone(fate, outer)
        else:
            doubt = fate.doubt if fate else None
        if outer and outer.has_gone:
            return self._by_scope(name, outer)
        if isinstance(found, Symbol):
            doubt = "no installed header has it"
        elif found.reason is not Reason.MISSING:
            doubt = doubt or found.reason.value
        elif not fate and self.origin and isinstance(resolve(self.origin, name), Symbol):
            return Verdict("removed", name.text, note="That revision does not have it yet.")
        return Verdict("unknown", name.text, note=doubt or "no definition of it was found")

    @staticmethod
    def _is_scoped(name: Name) -> bool:
        return name.namespace in (Namespace.PYTHON, Namespace.CPP)

    def _may_have_existed(self, name: Name, outer: Verdict | None) -> bool:
        """Tracing is slow, and most of all for a name that was never there."""
        # A re-export or an inherited member is not in the symbol table under its whole name.
        is_indirect = name.namespace is Namespace.PYTHON or (outer and outer.state != "unknown")
        whole = None if is_indirect or name.namespace is Namespace.INCLUDE else name.text
        if name.namespace is not Namespace.PYTHON and not any(self.keys(name.leaf, whole)):
            return False
        found = resolve(self.origin, name) if self.origin else None
        return not (isinstance(found, Absent) and found.reason is Reason.MISSING)

    def _by_scope(self, name: Name, outer: Verdict) -> Verdict:
        """The verdict on a scope that has gone, for a name in it that could not be traced."""
        if outer.is_sure and outer.current and name.namespace is Namespace.PYTHON:
            found = self.resolve(name.of(outer.current, name.leaf))
            if isinstance(found, Absent) and found.reason is Reason.MISSING:
                return replace(outer, is_sure=False, note=f"{outer.current} has no {name.leaf}.")
        return outer

    def _doubt(self, fate: Fate) -> str | None:
        """Why a name whose definition has gone may work all the same.

        A false alarm costs more than a miss, so this asks more than a history does.
        """
        found, old = self.resolve(fate.name), fate.steps[0].left.symbol
        if fate.state != "removed":
            return None
        if fate.name.namespace in (Namespace.CPP, Namespace.INCLUDE):
            return "it may now come from another library" if self._was_vendored(old) else None
        # A field may have lost only its annotation or getter, and still be given at run time.
        is_field = old.kind is SymbolKind.PROPERTY
        if is_field and isinstance(found, Absent) and found.reason is not Reason.MISSING:
            is_in_class = found.scope and found.scope.kind is not SymbolKind.MODULE
            return found.reason.value if is_in_class else None
        return None

    def _was_vendored(self, symbol: Symbol) -> bool:
        """Whether the whole folder of includes that had a C++ symbol has left the project."""
        top, slash, _ = included_as(symbol.path).partition("/")
        trees = self.tree.with_submodules
        folders = {"include", symbol.path.removesuffix(included_as(symbol.path))}
        return bool(slash) and not any(
            top in t.names(f.rstrip("/")) for t in trees for f in folders
        )

    def _present(self, name: Name, found: Symbol) -> Verdict:
        note = found.definition.deprecated
        if note is not None and name.namespace is Namespace.CPP:
            overloads = [each for each in scoped.declarations(self.tree, name) if each.reach == 2]
            note = None if any(each.definition.deprecated is None for each in overloads) else note
        if note is None:
            return Verdict("present", name.text)
        verdict = Verdict("deprecated", name.text, note=note or None)
        for commit, change in changes_of(found):
            if Effect.DEPRECATED in change.effect:
                return self.caused(verdict, found.tree, commit)
        return verdict

    def _gone(self, fate: Fate, outer: Verdict | None) -> Verdict:
        """The commit given is the one that a person must look at, or else that of the rename."""
        steps = fate.steps
        last = fate.found if fate.current else self.resolve(fate.name)
        is_cpp = fate.name.namespace in (Namespace.CPP, Namespace.INCLUDE)
        internal = last.path if is_cpp and isinstance(last, Symbol) and last.reach < 2 else None
        current = None if internal else fate.current
        # What went along with its class is no surer than that class.
        scope = outer.current if outer and not outer.is_sure else None
        if outer and scope and current and current == current.of(scope, fate.name.leaf):
            return replace(outer, name=fate.name.text, current=current.text)
        doubted = [step for step in steps if internal or not is_same_thing(step)]
        renames = [s for s in steps if s.successor and s.successor.name.leaf != s.left.name.leaf]
        step = (doubted or renames or steps)[0] if current else steps[-1]
        note = None
        if internal:
            note = f"It is now internal, in {internal}."
        elif current and doubted and step.successor:
            note = f"It may not be the same thing: {step.successor.basis.value}."
        elif fate.choices:
            note = f"Callers turned to {' or '.join(map(str, fate.choices))}."
        elif not current and step.left.name != fate.name:
            note = f"It had become {step.left.name}."
        verdict = Verdict(
            "renamed" if current else "removed",
            fate.name.text,
            current.text if current else None,
            is_sure=bool(current) and not doubted,
            note=note,
            caller=self._caller(fate, step) if doubted and self.with_callers else None,
            time=steps[0].left.after.time,
            header=basename(steps[0].left.symbol.path),
        )
        return self.caused(verdict, step.left.after)

    def _caller(self, fate: Fate, step: Step) -> Evidence | None:
        if event := caller_of(self.tracer.commits, replace(fate, steps=[step])):
            return event.evidence
        # A Python module's member is often called as another's is, so the module is asked for too.
        left = step.left
        is_global = left.name.namespace is Namespace.PYTHON and left.symbol.kind not in MEMBER_KINDS
        spelling = ".".join(left.name.parts[-2:]) if is_global else left.name.leaf
        commits, after = self.tracer.commits, left.after
        return next(rewritten_lines(commits, after, after.commit, spelling, left.symbol.path), None)

    def caused(self, verdict: Verdict, tree: Tree, commit: str | None = None) -> Verdict:
        """A verdict with the facts of the tree's commit, or of another in its repository."""
        result = self.tracer.commits.result(tree, commit)
        subject = mask_addresses(result.subject)
        return replace(
            verdict, commit=result.id, pr=result.number, release=result.release, subject=subject
        )


def _is_value(scope: Symbol | None) -> bool:
    """Whether a name is an object, whose attributes are no names of the project."""
    return scope is not None and followed(scope).kind not in _SCOPES


def changes_of(symbol: Symbol) -> Iterator[tuple[str, SymbolChange]]:
    """The commits that changed a symbol, newest first."""
    for number, changes in reversed(lineage(symbol.tree, parts_of(symbol)).items()):
        yield from ((symbol.tree.codebase.commits[number].id, change) for change in changes)
