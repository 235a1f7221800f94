"""Decide what a name or a call comes to at the target revision."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.compare import Effect, SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of, python, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.tree import Tree
from indexer.history.symbols.fate import Basis, Fate, Step, Tracer
from indexer.history.symbols.story import caller_of
from indexer.history.views import Evidence
from indexer.terms.mentions import mask_addresses
from indexer.upgrade.check.calls import Call, misfits, parsed, renamed_parameter
from indexer.upgrade.check.views import FindingState

# So many of the project's own lines must have swapped the name and nothing else, before a
# successor that only callers show is written into a user's code.
EXACT_REWRITES = 3

_SAME_THING = (Basis.DEFINITION, Basis.SCOPE, Basis.ALIAS)
_SCOPES = (SymbolKind.MODULE, SymbolKind.CLASS, SymbolKind.ALIAS)


class Verdict(Struct, frozen=True, omit_defaults=True):
    """`unseen` is a name that neither the revision nor its history defines."""

    state: FindingState | Literal["present", "unknown", "unseen"]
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

    @property
    def exists(self) -> bool:
        return self.state in ("present", "deprecated")

    @property
    def has_gone(self) -> bool:
        return self.state in ("renamed", "removed")


class Judge:
    """Answers for code that is to run against `tree`, and that ran against `origin` if given."""

    def __init__(self, tracer: Tracer, tree: Tree, origin: Tree | None) -> None:
        self.tracer = tracer
        self.tree = tree
        self.origin = origin
        self.verdict = cache(self._verdict)
        self.call = cache(self._call)
        self.type_of = cache(self._type_of)
        self.resolve = cache(lambda name: resolve(tree, name))

    def today(self, name: Name) -> Name | None:
        """What a name is surely called at the target."""
        verdict = self.verdict(name)
        if verdict.exists:
            return name
        if not (verdict.is_sure and verdict.current):
            return None
        return name.of(verdict.current + name.text.removeprefix(verdict.name))

    def symbol(self, name: Name) -> Symbol | None:
        """What a name stands for at the target, through sure renames and aliases."""
        found = self.resolve(today) if (today := self.today(name)) else None
        return followed(found) if isinstance(found, Symbol) else None

    def _verdict(self, name: Name) -> Verdict:
        """The verdict on a whole name, or on the start of it if no more was ever defined."""
        found = self.resolve(name)
        is_cpp = name.namespace is Namespace.CPP
        if isinstance(found, Symbol) and not (is_cpp and found.reach < 2):
            return self._present(name, found)
        scope = name.of(*name.parts[:-1])
        outer = self.verdict(scope) if scope.text and self._is_scoped(name) else None
        if outer and outer.name != scope.text:
            return outer
        if outer and outer.exists and isinstance(found, Absent) and _is_value(found.scope):
            return outer
        fate = self.tracer.fate(self.tree, name) if self._may_have_existed(name) else None
        if fate and fate.state == "present" and isinstance(fate.found, Symbol):
            return self._present(name, fate.found)
        if fate and fate.steps and not (doubt := fate.doubt or self._doubt(fate)):
            return self._gone(fate)
        if outer and outer.has_gone:
            return outer
        if fate:
            return Verdict("unknown", name.text, note=doubt if fate.steps else fate.doubt)
        assert isinstance(found, Absent) or self.origin
        if isinstance(found, Absent) and found.reason is not Reason.MISSING:
            return Verdict("unknown", name.text, note=found.reason.value)
        if self.origin and isinstance(resolve(self.origin, name), Symbol):
            return Verdict("removed", name.text, note="That revision does not have it yet.")
        return Verdict("unseen", name.text, note="no definition of it was found, then or earlier")

    @staticmethod
    def _is_scoped(name: Name) -> bool:
        return name.namespace in (Namespace.PYTHON, Namespace.CPP)

    def _may_have_existed(self, name: Name) -> bool:
        """Tracing is slow, and most of all for a name that was never there."""
        if self.origin:
            found = resolve(self.origin, name)
            if isinstance(found, Absent) and found.reason is Reason.MISSING:
                return False
        if name.namespace is Namespace.PYTHON:
            return True  # a re-export is in no symbol table
        whole = name.text if name.namespace is Namespace.REGISTERED else None
        return any(each.codebase.symbols(name.leaf, whole) for each in self.tree.with_submodules)

    def _doubt(self, fate: Fate) -> str | None:
        """Why a name whose definition has gone may work all the same."""
        left, found = fate.steps[0].left, self.resolve(fate.name)
        if fate.name.namespace is Namespace.REGISTERED and fate.state == "removed":
            quoted = f'"{fate.name.text}"'
            if any(each.uses(quoted) for each in self.tree.with_submodules):
                return "the project still has the string, and may register it in another way"
        is_open = isinstance(found, Absent) and found.reason is not Reason.MISSING
        if is_open and left.symbol.kind is SymbolKind.PROPERTY and fate.state == "removed":
            return str(Reason.RUN_TIME.value)
        return None

    def _present(self, name: Name, found: Symbol) -> Verdict:
        note = found.definition.deprecated
        if note is not None and name.namespace is Namespace.CPP:
            overloads = [each for each in scoped.declarations(self.tree, name) if each.reach == 2]
            note = None if any(each.definition.deprecated is None for each in overloads) else note
        if note is None:
            return Verdict("present", name.text)
        verdict = Verdict("deprecated", name.text, note=note or None)
        for commit, change in _changes(found):
            if Effect.DEPRECATED in change.effect:
                return self._caused(verdict, found.tree, commit)
        return verdict

    def _gone(self, fate: Fate) -> Verdict:
        current = fate.current
        doubted = [step for step in fate.steps if not self._is_same_thing(step)]
        note = None
        if current and doubted and (successor := doubted[0].successor):
            note = f"It may not be the same thing: {successor.basis.value}."
        elif not current and (successor := fate.steps[0].successor):
            note = f"It became {successor.name}, which has gone too."
        caller = caller_of(self.tracer.commits, fate)
        verdict = Verdict(
            "renamed" if current else "removed",
            fate.name.text,
            current.text if current else None,
            is_sure=bool(current) and not doubted,
            note=note,
            caller=caller.evidence if caller else None,
        )
        return self._caused(verdict, fate.steps[0].left.after)

    def _is_same_thing(self, step: Step) -> bool:
        """Whether the successor can stand wherever the name stood."""
        successor = step.successor
        if successor is None or successor.is_outside:
            return False
        if successor.basis in _SAME_THING:
            return True
        votes, new = successor.rewrites, resolve(step.left.after, successor.name)
        if sum(vote.is_exact for vote in votes) < EXACT_REWRITES or isinstance(new, Absent):
            return False
        old, new = followed(step.left.symbol), followed(new)
        return old.kind is new.kind and _parameters(old) == _parameters(new) != ""

    def _caused(self, verdict: Verdict, tree: Tree, commit: str | None = None) -> Verdict:
        result = self.tracer.commits.result(tree, commit)
        subject = mask_addresses(result.subject)
        return replace(
            verdict, commit=result.id, pr=result.number, release=result.release, subject=subject
        )

    def _type_of(self, name: Name) -> Name | None:
        """The class of what calling a Python name gives, if it is a class or says so."""
        symbol = self.symbol(name)
        if symbol and symbol.kind is SymbolKind.CLASS:
            return name
        function = parsed(symbol.definition.signature) if symbol else None
        if not (symbol and isinstance(function, ast.FunctionDef) and function.returns):
            return None
        found = python.resolve_in(
            symbol.tree, symbol.path, ast.unparse(function.returns).strip("'")
        )
        if isinstance(found, Symbol) and (found := followed(found)).kind is SymbolKind.CLASS:
            return next(names_of(found))
        return None

    def _call(self, name: Name, call: Call, on_instance: bool) -> list[Verdict]:
        """What is wrong with a call of a Python name.

        A decorator may change what a function takes, so a call counts as broken only if it fitted
        an earlier signature under the same decorators.
        """
        symbol = self.symbol(name)
        if symbol and symbol.kind is SymbolKind.CLASS:
            symbol, on_instance = _constructor(symbol), True
        function = parsed(symbol.definition.signature) if symbol else None
        if symbol is None or function is None:
            return []
        decorators = symbol.definition.decorators
        is_bound = on_instance and symbol.kind is SymbolKind.METHOD
        implicit = int(
            "classmethod" in decorators or (is_bound and "staticmethod" not in decorators)
        )
        wrong = misfits(call, function.args, implicit)
        if not wrong or symbol.kind is SymbolKind.PROPERTY:
            return []
        for commit, old in _earlier_forms(symbol):
            before = parsed(old.definition.signature)
            if self.origin and symbol.tree is self.tree and self.origin.contains(commit):
                break
            if not before or old.definition.decorators != decorators:
                break
            if misfits(call, before.args, implicit):
                continue
            verdicts = []
            for misfit in wrong:
                new = renamed_parameter(misfit.keyword or "", before.args, function.args)
                note = f"{misfit.reason} It is now {_plain_signature(function)}."
                verdict = Verdict(
                    "signature",
                    name.text,
                    current=new and f"{new}=",
                    is_sure=new is not None and new not in call.keywords,
                    note=misfit.reason if new else note,
                    keyword=misfit.keyword,
                )
                verdicts.append(self._caused(verdict, symbol.tree, commit))
            return verdicts
        return [Verdict("unknown", name.text, note="the call fits no signature that it has had")]


def _is_value(scope: Symbol | None) -> bool:
    """Whether a name is an object, whose attributes are no names of the project."""
    return scope is not None and followed(scope).kind not in _SCOPES


def _parameters(symbol: Symbol) -> str:
    _, bracket, rest = symbol.definition.signature.partition("(")
    return bracket + rest if symbol.kind is not SymbolKind.CLASS else ""


def _constructor(owner: Symbol) -> Symbol | None:
    """A class's own `__init__`, or that which a chain of plain single bases gives it."""
    for each in python.bases(owner):
        file, name = each.tree.source(each.path), each.definition.name
        if (
            not file
            or f"{name}.__new__" in file.by_name
            or "metaclass" in each.definition.signature
        ):
            break
        if found := file.by_name.get(f"{name}.__init__"):
            return Symbol(each.tree, each.path, found[-1])
        if each.definition.decorators or len(each.definition.bases) != 1:
            break
    return None


def _changes(symbol: Symbol) -> Iterator[tuple[str, SymbolChange]]:
    """The commits that changed a symbol, newest first."""
    for number, changes in reversed(lineage(symbol.tree, parts_of(symbol)).items()):
        yield from ((symbol.tree.codebase.commits[number].id, change) for change in changes)


def _earlier_forms(symbol: Symbol) -> Iterator[tuple[str, Symbol]]:
    """Each commit that changed a signature, and the definition just before it. Newest first."""
    codebase = symbol.tree.codebase
    for commit, change in _changes(symbol):
        if Effect.SIGNATURE in change.effect and change.old:
            parents = codebase.parents(commit)
            if old := Symbol.at(codebase.tree(parents[0]), change.old):
                yield commit, old


def _plain_signature(function: ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    """Without annotations, which are mostly longer than the rest."""
    parameters = ast.parse(f"def f({ast.unparse(function.args)}): ...").body[0]
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    assert isinstance(parameters, ast.FunctionDef)
    return f"{function.name}({ast.unparse(parameters.args)})"
