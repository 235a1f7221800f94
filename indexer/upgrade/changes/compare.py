"""Compare the public names of two trees, and find the commit behind each difference."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from indexer.code.compare import Effect
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, included_as, resolve
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import Key
from indexer.code.tree import Tree
from indexer.history.symbols.departures import reachable
from indexer.upgrade.changes.signatures import compare_signatures
from indexer.upgrade.changes.views import TITLES, Change, ChangeKind, Undetermined, rank
from indexer.upgrade.check.judge import Judge
from indexer.upgrade.public import public_names

REGISTERED = "registered functions"

_ARRIVAL = Effect.ADDED | Effect.RENAMED | Effect.MOVED


class Comparison:
    """`changes` and `unknown` tell how the judge's tree differs from an older one."""

    def __init__(self, judge: Judge, old: Tree) -> None:
        self._judge = judge
        new = judge.tree
        self._old, self._new = old, new
        self._before, self._after = public_names(old), public_names(new)
        codebase = new.codebase
        self._between = codebase.ancestors(new.commit) - codebase.ancestors(old.commit)
        self._line = list(takewhile(lambda id: not old.contains(id), codebase.mainline(new.commit)))
        self._continued: set[Key] = set()  # what `new` has of the definitions of `old`
        self._found: dict[tuple[Name, ChangeKind], Change] = {}
        self._unknown: dict[Name, Undetermined] = {}

        definitions = _by_definition(self._before)
        # A file's names mostly went in the same commits, whose text is then read only once.
        by_file = sorted(definitions, key=lambda names: self._before[names[0]].path)
        sorted_out = {names[0]: self._sort_out(names) for names in by_file}
        for names in definitions:
            self._follow(names[0], *sorted_out[names[0]])
        self.unknown = [
            self._unknown[n] for each in definitions for n in each if n in self._unknown
        ]
        for names in _by_definition(self._after):
            self._note_if_new(names)
        for (name, _), change in self._found.items():
            change.within = self._outermost(name, change)
        order = list(TITLES)
        self.changes = sorted(
            self._found.values(),
            key=lambda c: (rank(c), _module_order(c.module), order.index(c.change), c.name),
        )

    def _sort_out(self, names: list[Name]) -> tuple[list[tuple[Name, Symbol]], list[Name]]:
        """Of one old definition's names, those that stay with what they reach, and those gone."""
        symbol = self._before[names[0]]
        now = {name: self._after.get(name) or self._in(self._new, name, symbol) for name in names}
        kept = [(name, found) for name, found in now.items() if isinstance(found, Symbol)]
        lost: list[Name] = []
        for name, found in now.items():
            # Tracing is slow, so a second name is traced only if its scope may yet make it.
            is_missing = isinstance(found, Absent) and found.reason is Reason.MISSING
            if isinstance(found, Absent) and ((lost and is_missing) or self._has_gone(name)):
                lost.append(name)
        return kept, lost

    def _follow(self, first: Name, kept: list[tuple[Name, Symbol]], lost: list[Name]) -> None:
        """Note what became of one definition of the older tree."""
        if lost and (renamed := self._note_gone(lost)):
            kept.append(renamed)
        self._continued.update(found.key for _, found in kept)
        if kept:
            self._note_edits(first, self._before[first], *kept[0])

    @staticmethod
    def _in(tree: Tree, name: Name, like: Symbol) -> Symbol | Absent:
        return reachable(tree, name, like.reach)

    def _has_gone(self, name: Name) -> bool:
        """Where that cannot be told, the name is noted as unknown."""
        verdict = self._judge.verdict(name)
        # A member that cannot be traced may have gone along to its scope's new name.
        is_untraced = verdict.state == "renamed" and verdict.name != name.text
        if is_untraced or not verdict.has_gone:
            reason = verdict.note if verdict.state == "unknown" else None
            reason = reason or f"it depends on what {verdict.current or verdict.name} is now"
            self._unknown[name] = Undetermined(name.text, self._before[name].path, reason)
            return False
        return True

    def _note_gone(self, lost: list[Name]) -> tuple[Name, Symbol] | None:
        """Gives the definition's new name and form, if it lives on."""
        name, symbol = lost[0], self._before[lost[0]]
        verdict = self._judge.verdict(name)
        kind: ChangeKind = "renamed" if verdict.current else "removed"
        change = self._note(kind, lost, symbol, verdict.commit)
        change.breaking, change.before = True, symbol.definition.signature or None
        change.to, change.note = verdict.current, verdict.note
        if not verdict.current:
            return None
        change.likely = not verdict.is_sure
        found = resolve(self._new, current := name.of(verdict.current))
        if isinstance(found, Absent):
            return None
        change.after = found.definition.signature or None
        return (current, found) if verdict.is_sure else None

    def _note_edits(self, old_name: Name, old: Symbol, name: Name, new: Symbol) -> None:
        note = new.definition.deprecated
        if note is not None and old.definition.deprecated is None:
            verdict = self._judge.verdict(name)
            if verdict.state == "deprecated":
                commit = self._cause(name, new, Effect.DEPRECATED, _is_deprecated, old_name)
                change = self._note("deprecated", [name], new, commit)
                change.note, change.after = note or None, new.definition.signature
        if SymbolKind.ALIAS in (old.kind, new.kind) and old.kind is not new.kind:
            old, new = followed(old), followed(new)
        if (name, "signature") in self._found:
            return
        if resigned := compare_signatures(name, old, new):

            def differs(then: Symbol) -> bool:
                found = compare_signatures(name, old, followed(then))
                return found is not None and found.breaking >= resigned.breaking

            commit = self._cause(name, new, Effect.SIGNATURE, differs, old_name)
            change = self._note("signature", [name], new, commit)
            change.before, change.after = resigned.before or None, resigned.after or None
            change.breaking = resigned.breaking

    def _note_if_new(self, names: list[Name]) -> None:
        symbol = self._after[names[0]]
        if symbol.key in self._continued or any(name in self._before for name in names):
            return
        if all(isinstance(self._in(self._old, name, symbol), Absent) for name in names):
            commit = self._cause(names[0], symbol, _ARRIVAL, lambda found: True)
            self._note("added", names, symbol, commit).after = symbol.definition.signature or None

    def _note(
        self, kind: ChangeKind, names: list[Name], symbol: Symbol, commit: str | None
    ) -> Change:
        change = self._found[names[0], kind] = Change(
            name=names[0].text,
            kind=symbol.kind.value,
            change=kind,
            commit=commit,
            pr=self._judge.tracer.commits.result(self._new, commit).number if commit else None,
            module=self._module(names[0], symbol),
            path=symbol.path,
            also=tuple(name.text for name in names[1:]),
        )
        return change

    def _module(self, name: Name, symbol: Symbol) -> str:
        if name.namespace is Namespace.REGISTERED:
            return REGISTERED
        if name.namespace is Namespace.JAVA:
            return f"{name}.".partition(f".{PurePosixPath(symbol.path).stem}.")[0]
        if name.namespace is not Namespace.PYTHON:
            return included_as(symbol.path)
        for scope in reversed(list(_scopes(name))):
            found = self._before.get(scope) or self._after.get(scope)
            if found and found.kind is SymbolKind.MODULE:
                return scope.text
        return name.parts[0]

    def _cause(
        self,
        name: Name,
        symbol: Symbol,
        effect: Effect,
        holds: Callable[[Symbol], bool],
        old_name: Name | None = None,
    ) -> str | None:
        """The commit since which `holds` is true of what a name, or else its old name, reaches.

        If one commit alone had such an effect on the definition, no tree need be read.
        """
        codebase = self._new.codebase
        made = codebase.table.changes_of(symbol.key) if symbol.tree is self._new else []
        made = [(number, change) for number, change in made if number in self._between]
        suspects = {number for number, change in made if change.effect & effect}
        has_moved = any(change.old not in (None, change.new) for _, change in made)
        if len(suspects) == 1 and not has_moved:
            return codebase.commits[suspects.pop()].id

        def is_earlier(commit: str) -> bool:
            tree = codebase.tree(commit)
            found = (self._in(tree, each, symbol) for each in (name, old_name) if each)
            return not any(isinstance(each, Symbol) and holds(each) for each in found)

        place = bisect_left(self._line, True, key=is_earlier)
        return self._line[place - 1] if place else None

    def _outermost(self, name: Name, change: Change) -> str | None:
        """The largest header, package or class that went or came as a name did, and with it."""
        if change.change not in ("removed", "renamed", "added"):
            return None
        scopes = [] if name.namespace is Namespace.REGISTERED else list(_scopes(name))
        if name.namespace is Namespace.CPP and change.change != "renamed":
            scopes.insert(0, Name(change.module, Namespace.INCLUDE))
        for scope in scopes:
            outer = self._found.get((scope, change.change))
            if outer and (not outer.to or _moved_along(name, change, outer)):
                return outer.within or self._outermost(scope, outer) or outer.name
        return None


def _by_definition(names: dict[Name, Symbol]) -> list[list[Name]]:
    found = defaultdict(list)
    for name, symbol in names.items():
        found[symbol.tree.repo, symbol.key].append(name)
    return list(found.values())


def _scopes(name: Name) -> Iterator[Name]:
    """From the outermost inwards."""
    parts = name.parts
    return (name.of(*parts[:end]) for end in range(1, len(parts)))


def _moved_along(name: Name, change: Change, outer: Change) -> bool:
    is_constructor = name.parts[-1] == name.parts[-2] and name.namespace is not Namespace.PYTHON
    if is_constructor:
        return (change.to or "").startswith(f"{outer.to}{name.separator}")
    return change.to == f"{outer.to}{change.name.removeprefix(outer.name)}"


def _module_order(module: str) -> tuple[bool, bool, str]:
    """Python and Java, then headers, then registered strings."""
    return module == REGISTERED, "/" in module, module


def _is_deprecated(symbol: Symbol) -> bool:
    return symbol.definition.deprecated is not None
