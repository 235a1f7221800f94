"""Decide what a name or a call comes to at the target revision."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from posixpath import basename
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.compare import Effect, SymbolChange
from indexer.code.lineage import lineage, parts_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, included_as, names_of, python, resolve, scoped
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import Key, is_installed
from indexer.code.tree import Tree
from indexer.history.pairing import pairs
from indexer.history.symbols.callers import LINE_WIDTH, SAMPLED_FILES
from indexer.history.symbols.fate import Fate, Tracer
from indexer.history.symbols.story import caller_of
from indexer.history.views import Evidence, EvidenceLine
from indexer.terms.mentions import mask_addresses
from indexer.upgrade.check.calls import (
    Call,
    Misfit,
    constructor,
    keywords_of,
    misfits,
    parsed,
    renamed_parameter,
    without_annotations,
)
from indexer.upgrade.check.sameness import is_same_thing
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
    """Answers for code that is to run against `tree`, and that ran against `origin` if given."""

    def __init__(self, tracer: Tracer, tree: Tree, origin: Tree | None) -> None:
        self.tracer = tracer
        self.tree = tree
        self.origin = origin
        self.verdict = cache(self._verdict)
        self.call = cache(self._call)
        self.type_of = cache(self._type_of)
        self.resolve = cache(lambda name: resolve(tree, name))
        self.is_installed = cache(self._is_installed)
        self.is_header = cache(self._is_header)
        self.reached_from = cache(self._reached_from)
        self.has_namespace = cache(self._has_namespace)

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

    @cached_property
    def top_namespaces(self) -> set[str]:
        """The folders that includes of the project start with, which name its namespaces too."""
        paths = (path for tree in self.tree.with_submodules for path in tree.codebase.table.files())
        headers = (included_as(path) for path in paths if path.startswith("include/"))
        return {header.partition("/")[0] for header in headers if "/" in header}

    def is_public(self, name: Name) -> bool:
        """Whether an installed header has a C++ name at the target."""
        found = self.resolve(name) if self.is_installed(name.leaf) else None
        return isinstance(found, Symbol) and found.reach == 2

    def header_of(self, symbol: Symbol) -> str:
        return included_as(symbol.path)

    def _keys(self, leaf: str, name: str | None = None) -> Iterator[Key]:
        return (
            key for tree in self.tree.with_submodules for key in tree.codebase.symbols(leaf, name)
        )

    def _is_installed(self, word: str) -> bool:
        """Whether an installed header has ever had a name with this last part."""
        return any(is_installed(key.path) for key in self._keys(word))

    def _is_header(self, header: str) -> bool:
        """Whether what an `#include` names is the project's, or lies among its headers."""
        paths = (key.path for key in self._keys(basename(header), "") if is_installed(key.path))
        return header.partition("/")[0] in self.top_namespaces or header in map(included_as, paths)

    def _reached_from(self, header: str) -> set[str]:
        """The project's headers that including one brings in at the target, after a sure rename."""
        today = self.today(Name(header, Namespace.INCLUDE))
        seen = [today.text] if today else []
        for each in seen:
            found = self.resolve(Name(each, Namespace.INCLUDE))
            if isinstance(found, Symbol) and (file := found.tree.source(found.path)):
                seen += [included for included in file.outline.includes if included not in seen]
        return set(seen)

    def _has_namespace(self, name: str) -> bool:
        """Whether any header at the target opens a namespace with the last part of this name."""
        last = name.rpartition("::")[2]
        openings = (f"namespace {last}", f"namespace {name}")
        trees = self.tree.with_submodules
        return any(tree.uses(text, "*include/*") for text in openings for tree in trees)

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
        fate = self.tracer.fate(self.tree, name) if self._may_have_existed(name, outer) else None
        if fate and fate.steps and not (is_cpp and fate.steps[0].left.symbol.reach < 2):
            if not (doubt := fate.doubt or self._doubt(fate)):
                return self._gone(fate)
        else:
            doubt = fate.doubt if fate else None
        if outer and outer.has_gone:
            return outer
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
        if name.namespace is not Namespace.PYTHON and not any(self._keys(name.leaf, whole)):
            return False
        found = resolve(self.origin, name) if self.origin else None
        return not (isinstance(found, Absent) and found.reason is Reason.MISSING)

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
        """The commit given is the one that a person must look at, or else that of the rename."""
        current, steps = fate.current, fate.steps
        doubted = [step for step in steps if not is_same_thing(step)]
        renames = [s for s in steps if s.successor and s.successor.name.leaf != s.left.name.leaf]
        step = (doubted or renames or steps)[0] if current else steps[-1]
        note = None
        if doubted and step.successor and current:
            note = f"It may not be the same thing: {step.successor.basis.value}."
        elif not current and step.left.name != fate.name:
            note = f"It had become {step.left.name}."
        caller = caller_of(self.tracer.commits, replace(fate, steps=[step])) if doubted else None
        verdict = Verdict(
            "renamed" if current else "removed",
            fate.name.text,
            current.text if current else None,
            is_sure=bool(current) and not doubted,
            note=note,
            caller=caller.evidence if caller else None,
            time=steps[0].left.after.time,
            header=basename(steps[0].left.symbol.path),
        )
        return self._caused(verdict, step.left.after)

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
            symbol, on_instance = constructor(symbol), True
        function = parsed(symbol.definition.signature) if symbol else None
        if symbol is None or function is None or symbol.kind is SymbolKind.PROPERTY:
            return []
        decorators = symbol.definition.decorators
        is_bound = on_instance and symbol.kind is SymbolKind.METHOD
        implicit = "classmethod" in decorators or (is_bound and "staticmethod" not in decorators)
        if not (wrong := misfits(call, function.args, implicit)):
            return []
        later: list[tuple[str, ast.arguments, ast.arguments]] = []  # changes, oldest first
        for commit, old in _earlier_forms(symbol):
            before = parsed(old.definition.signature)
            if self.origin and symbol.tree is self.tree and self.origin.contains(commit):
                break
            if not before or old.definition.decorators != decorators:
                break
            later.insert(0, (commit, before.args, later[0][1] if later else function.args))
            if not misfits(call, before.args, implicit):
                now = f"It is now {name.leaf}({without_annotations(function.args, implicit)})."
                return [self._misfit(name, symbol.tree, call, each, later, now) for each in wrong]
        return [Verdict("unknown", name.text, note="the call fits no signature that it has had")]

    def _misfit(
        self,
        name: Name,
        tree: Tree,
        call: Call,
        misfit: Misfit,
        changes: list[tuple[str, ast.arguments, ast.arguments]],
        now: str,
    ) -> Verdict:
        """Follow a keyword through the changes to a signature.

        It is renamed where another name took its place and default, and either kept its annotation
        or was written in its place by the project's own callers.
        """
        keyword, causes, caller, is_sure = misfit.keyword, [], None, True
        for commit, before, after in changes:
            if keyword and keyword in keywords_of(before) and keyword not in keywords_of(after):
                causes.append(commit)
                new, is_alike = renamed_parameter(keyword, before, after)
                if not is_alike:
                    written, caller = self._keyword_rewrite(tree, commit, keyword)
                    is_sure &= written == new
                keyword = new
        keyword = keyword if causes else None
        verdict = Verdict(
            "signature",
            name.text,
            current=keyword and f"{keyword}=",
            is_sure=is_sure and keyword is not None and keyword not in call.keywords,
            note=f"{misfit.reason} {now}",
            keyword=misfit.keyword,
            caller=caller,
        )
        return self._caused(verdict, tree, causes[0] if causes else changes[0][0])

    def _keyword_rewrite(
        self, tree: Tree, commit: str, keyword: str
    ) -> tuple[str | None, Evidence | None]:
        """What a commit's callers mostly wrote for a keyword argument, and one such line."""
        commits = self.tracer.commits
        votes = defaultdict(list)
        for place, file, diff in commits.diffs(
            commits.result(tree, commit), keyword, SAMPLED_FILES
        ):
            for pair in pairs(keyword, diff) if file.path.endswith(".py") else ():
                if f"{keyword}=" in pair.old.text and f"{pair.replacement}=" in pair.new.text:
                    before = EvidenceLine(pair.old.old, pair.old.text[:LINE_WIDTH])
                    after = EvidenceLine(pair.new.new, pair.new.text[:LINE_WIDTH])
                    votes[pair.replacement].append(Evidence(file.path, place, before, after))
        written = max(votes, key=lambda each: len(votes[each]), default=None)
        return written, min(votes[written], key=lambda e: len(str(e.before))) if written else None


def _is_value(scope: Symbol | None) -> bool:
    """Whether a name is an object, whose attributes are no names of the project."""
    return scope is not None and followed(scope).kind not in _SCOPES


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
