"""Check the user's Python."""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from itertools import pairwise
from pathlib import Path as FilePath

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.calls import Call
from indexer.code.resolve.names import Name
from indexer.upgrade.check.judge import Judge, Verdict
from indexer.upgrade.check.python_imports import Imports, Modules, named, span
from indexer.upgrade.check.python_scopes import CALLED, Chain, Module, Path, Referent, parse
from indexer.upgrade.check.signatures import Signatures
from indexer.upgrade.check.sources import TextEdit, UserFile, skip
from indexer.upgrade.check.strings import StringArgument, is_candidate
from indexer.upgrade.check.tally import Tally
from indexer.upgrade.check.views import CheckReport, Skipped

_REDEFINED = "This file defines it too, so both must change together."


class _Outcome(Struct, array_like=True):
    """What checking one file gave, and all that this rested on besides the revisions."""

    digest: bytes
    relayed: dict[tuple[int, str, str], bool]  # what was asked of `_Project.relays`
    exported: dict[str, bool]  # and of `_Project.is_exported`
    report: CheckReport
    edits: list[TextEdit] = []
    strings: list[tuple[int, str, str, bool]] = []  # each `StringArgument` without its source


def check_python(judge: Judge, tally: Tally, sources: list[UserFile]) -> list[StringArgument]:
    """Judge the uses of the project's packages. Returns the strings that are still to judge.

    A file is parsed again only if it has changed, or what it needed to know of the others has.
    """
    project = _Project(judge, sources)
    strings: list[StringArgument] = []
    for source in sources:
        outcome = project.known(source) or project.check(source)
        if isinstance(outcome, Skipped):
            tally.report.skipped.append(outcome)
        else:
            tally.include(source, outcome.report, outcome.edits)
            strings += (StringArgument(source, *each) for each in outcome.strings)
    return strings


class _Project:
    """What the user's files share."""

    def __init__(self, judge: Judge, sources: list[UserFile]) -> None:
        self.judge = judge
        self.signatures = Signatures(judge)
        self.modules = Modules(judge)
        self._packages = {n for tree in judge.tree.with_submodules for n in tree.codebase.packages}
        self._has_own = cache(_has_module)
        self._naming = cache(lambda stem: [each for each in sources if stem in each.text])

    def known(self, source: UserFile) -> _Outcome | None:
        """The outcome of an earlier run for a file, if it still holds."""
        kept = self.judge.remembered.recall(_Outcome, repr(source.file))
        if kept is None or kept.digest != _digest(source, self.packages_for(source)):
            return None
        relayed = {each: self.relays(source, *each) for each in kept.relayed}
        exported = {name: self.is_exported(source, name) for name in kept.exported}
        return kept if (relayed, exported) == (kept.relayed, kept.exported) else None

    def check(self, source: UserFile) -> _Outcome | Skipped:
        """Parse and judge a file, and keep the outcome."""
        packages = self.packages_for(source)
        tally = Tally(CheckReport(repo=self.judge.tree.repo, at=self.judge.tree.commit))
        outcome = _Outcome(_digest(source, packages), {}, {}, tally.report, tally.edits[source])

        def relays(statement: ast.ImportFrom, name: str) -> bool:
            asked = statement.level, statement.module or "", name
            return name in self._packages and outcome.relayed.setdefault(
                asked, self.relays(source, *asked)
            )

        def is_exported(name: str) -> bool:
            return outcome.exported.setdefault(name, self.is_exported(source, name))

        try:
            module = Module(source.text, relays) if packages else parse(source.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return skip(source.file, error, harmless=not packages)
        if isinstance(module, Module):
            _File(self, tally, source, module, packages, is_exported).check()
            outcome.strings = [each[1:] for each in _strings(source, module)]
        self.judge.remembered.keep(repr(source.file), outcome)
        return outcome

    def packages_for(self, source: UserFile) -> set[str]:
        """The project's packages that a file mentions, unless the user has one of that name."""
        mentioned = (name for name in self._packages if name in source.text)
        return {n for n in mentioned if not self._has_own(source.file.parent, source.root, n)}

    def relays(self, source: UserFile, level: int, module: str, name: str) -> bool:
        """Whether a `from` statement takes a package from a checked file that imports it."""
        start = source.file.parents[:level][-1].as_posix() if level else ""
        stem = "/".join([start, *filter(None, module.split("."))])
        importing = re.compile(rf"^\s*import {name}\b(?!.* as )", re.M)
        return any(
            each.file.as_posix().endswith((f"{stem}.py", f"{stem}/__init__.py"))
            and importing.search(each.text)
            for each in self._naming(name)
        )

    def is_exported(self, source: UserFile, name: str) -> bool:
        """Whether another file may take a name from one."""
        if (stem := source.file.stem) == "__init__":
            return True
        taken = re.compile(
            rf"{re.escape(stem)}(?:\.{name}\b|\s+as\s|\s+import\s*(?:\*|(?:\([^)]*|.*)\b{name}\b))"
        )
        return any(taken.search(each.text) for each in self._naming(stem) if each is not source)


class _File:
    def __init__(
        self,
        project: _Project,
        tally: Tally,
        source: UserFile,
        module: Module,
        packages: set[str],
        is_exported: Callable[[str], bool],
    ) -> None:
        self._judge = project.judge
        self._signatures = project.signatures
        self._tally = tally
        self._source = source
        self._module = module
        self._packages = packages
        self._ours = [each for each in module.imports if each.path[0] in packages]
        meanings = ((each, module.meaning(each.nodes[0], each.scope)) for each in module.chains)
        self._chains = [(c, m) for c, m in meanings if m and m.path[0] in packages]
        # A name that needs a person keeps its import, and so the old name that explains it.
        self._kept = {
            meaning.path
            for chain, meaning in self._chains
            if (verdict := self._direct(chain, meaning))
            and verdict.has_gone
            and not verdict.is_sure
            if self._judge.verdict(named(meaning.path)).has_gone
        }
        self._imports = Imports(
            self._judge, project.modules, source, module, self._ours, self._kept, is_exported
        )

    def check(self) -> None:
        for each in self._ours:
            if not each.is_guarded:
                verdict = self._judge.verdict(named(each.path))
                self._tally.report.checked += 1
                if each.target in self._kept and verdict.is_sure:
                    verdict = replace(verdict, note="It stays until its uses are all mended.")
                self._add(each.alias, verdict, each in self._imports.moved)
        for chain, meaning in self._chains:
            self._chain(chain, meaning)
        self._tally.edit(self._source, self._imports.edits())

    def _add(
        self, node: ast.expr | ast.alias | ast.keyword, verdict: Verdict, mended: bool
    ) -> None:
        if verdict.state != "present":
            offset = self._source.offset(node.lineno, node.col_offset)
            self._tally.add(self._source, offset, verdict, mended)

    def _chain(self, chain: Chain, meaning: Referent) -> None:
        written = chain.attributes
        name = None
        if meaning.is_direct:
            verdict = self._direct(chain, meaning)
            self._imported(chain, meaning, verdict)
            name = named(meaning.path + written) if verdict else None
        # What the file sets or defines is its own, whatever the project once called so.
        elif not self._is_guarded(chain, meaning) and (chain.is_super or not self._is_set(written)):
            name = self._indirect(chain, meaning, written)
        if chain.call and name:
            self._arguments(chain.call, name, meaning.path[-1] == CALLED and len(written) == 1)

    def _is_set(self, attributes: Path) -> bool:
        return not self._module.set_attributes.isdisjoint(attributes)

    def _is_guarded(self, chain: Chain, meaning: Referent) -> bool:
        """A guarded import that works guards nothing that is later taken from it."""
        origin = meaning.origin
        return chain.is_guarded or (
            origin.is_guarded and not self._judge.verdict(named(origin.path)).exists
        )

    def _direct(self, chain: Chain, meaning: Referent) -> Verdict | None:
        """The verdict on a chain from an imported name, unless the user has seen to it."""
        if not meaning.is_direct or self._is_guarded(chain, meaning):
            return None
        verdict = self._judge.verdict(named(meaning.path + chain.attributes))
        # The file may put a name into what is there. What it puts into a moved owner must move too.
        for length, pair in enumerate(pairwise(chain.words) if not verdict.exists else ()):
            owner = named(meaning.path + chain.attributes[:length])
            if pair not in self._module.patched:
                continue
            if not self._judge.verdict(owner).has_gone:
                return None
            if pair[1] not in (verdict.current or "").split(".") and verdict.name != owner.text:
                return replace(verdict, is_sure=False, note=_REDEFINED)
        return verdict

    def _imported(self, chain: Chain, meaning: Referent, verdict: Verdict | None) -> None:
        """A chain that starts at an imported name. It follows that name even if it is guarded."""
        root, origin = chain.nodes[0], meaning.origin
        local = self._imports.local(origin)
        is_mended = False
        if verdict and verdict.is_sure and verdict.current:
            count = max(verdict.name.count(".") + 2 - len(meaning.path), 1)
            new = (*verdict.current.split("."), *meaning.path[verdict.name.count(".") + 1 :])
            if self._is_plain(chain, count) and (
                text := self._imports.spell(new, origin, chain.scope, count)
            ):
                start, end = span(self._source, chain.nodes[count - 1])
                self._tally.edit(self._source, [TextEdit(start, end, text)])
                is_mended = True
        if not is_mended and local != origin.local:
            self._tally.edit(self._source, [TextEdit(*span(self._source, root), local)])
        if verdict:
            self._tally.report.checked += 1
            self._add(root, verdict, is_mended)

    def _is_plain(self, chain: Chain, count: int) -> bool:
        """Whether the first parts are written with only dots between, and no comment to lose."""
        start, end = span(self._source, chain.nodes[count - 1])
        return re.fullmatch(r"[\w\s.]+", self._source.text[start:end]) is not None

    def _indirect(self, chain: Chain, meaning: Referent, written: Path) -> Name | None:
        """A chain that starts at a variable, a call or a name from `import *`.

        What that stands for is judged where it is written, so only the rest is judged here.
        Returns the whole name, if its class is evident.
        """
        path, nodes = meaning.path, chain.nodes[1:]
        root = chain.nodes[0]
        if isinstance(root, ast.Name) and not chain.scope.holder(root.id):
            path, written, nodes = path[:-1], (path[-1], *written), chain.nodes
        scope = self._owner(path)
        if scope is None or not written:
            return scope if path[-1] != CALLED else None
        name, verdict, leaf = self._judge.member(scope, written)
        if verdict is None:
            return None
        self._tally.report.checked += 1
        if verdict.has_gone and self._is_set(written):
            verdict, leaf = replace(verdict, note=_REDEFINED), None
        if verdict.state != "present":
            at = len(written) - 1 - (name.text.count(".") - verdict.name.count("."))
            end = span(self._source, nodes[at])[1]
            start = end - len(written[at])
            self._tally.add(self._source, start, verdict, leaf is not None)
            self._tally.edit(self._source, [TextEdit(start, end, leaf)] if leaf else [])
        return name

    def _owner(self, path: Path) -> Name | None:
        """The module or class whose attributes the value at the end of a path has."""
        name: Name | None = named(path[:1])
        for before, part in pairwise(path):
            if name is None or before == part == CALLED:
                return None
            name = self._signatures.type_of(name) if part == CALLED else name.of(name.text, part)
        return name

    def _arguments(self, call: ast.Call, name: Name, on_instance: bool) -> None:
        for verdict in self._signatures.call(name, Call.of(call), on_instance):
            keyword = next((k for k in call.keywords if k.arg and k.arg == verdict.keyword), None)
            self._add(keyword or call, verdict, verdict.is_sure)
            if keyword and keyword.arg and verdict.is_sure and verdict.current:
                start = span(self._source, keyword)[0]
                edit = TextEdit(start, start + len(keyword.arg), verdict.current.rstrip("="))
                self._tally.edit(self._source, [edit])


def _digest(source: UserFile, packages: set[str]) -> bytes:
    """Findings have the path as it is shown, and each Python parses a language of its own."""
    return sha256(
        repr((source.path, sorted(packages), sys.version)).encode() + source.data
    ).digest()


def _strings(source: UserFile, module: Module) -> Iterator[StringArgument]:
    nodes = (scope.node for scope in module.scopes)
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    for call in module.calls_with_string:
        string, callee = call.args[0], getattr(call.func, "attr", getattr(call.func, "id", ""))
        assert isinstance(string, ast.Constant) and isinstance(string.value, str)
        if not is_candidate(callee, string.value) or _allows_missing(call):
            continue
        start, end = span(source, string)
        if source.text[start + 1 : end - 1] == string.value:
            yield StringArgument(source, start + 1, string.value, callee, callee in own)


def _allows_missing(call: ast.Call) -> bool:
    """As in `get_global_func(name, allow_missing=True)`, with or without the keyword."""
    flags = [
        *call.args[1:2],
        *(each.value for each in call.keywords if each.arg == "allow_missing"),
    ]
    return any(isinstance(flag, ast.Constant) and flag.value is True for flag in flags)


def _has_module(folder: FilePath, root: FilePath, name: str) -> bool:
    """Whether a script in a folder would import the user's own module under a name."""
    folders = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    return any(
        (each / f"{name}.py").is_file() or (each / name / "__init__.py").is_file()
        for each in folders
        if not (each / "__init__.py").exists()
    )
