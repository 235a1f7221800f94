"""Check the user's Python."""

import ast
import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from pathlib import Path as FilePath

from indexer.code.resolve.names import Name
from indexer.upgrade.check.calls import Call
from indexer.upgrade.check.judge import Judge, Verdict
from indexer.upgrade.check.python_imports import Imports, named, span
from indexer.upgrade.check.python_scopes import CALLED, Chain, Meaning, Module, Path
from indexer.upgrade.check.signatures import Signatures
from indexer.upgrade.check.sources import Edit, Source, skip
from indexer.upgrade.check.strings import StringArgument, is_candidate
from indexer.upgrade.check.tally import Tally


def check_python(judge: Judge, tally: Tally, sources: list[Source]) -> list[StringArgument]:
    """Judge the uses of the project's packages. Returns the strings that are still to judge."""
    packages = {name for tree in judge.tree.with_submodules for name in tree.codebase.packages}
    has_own, signatures = cache(_has_module), Signatures(judge)
    strings: list[StringArgument] = []
    for source in sources:
        mentioned = {name for name in packages if name in source.text}
        if not mentioned:
            continue
        try:
            module = Module(source.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            tally.report.skipped.append(skip(source.file, error))
            continue
        ours = {name for name in mentioned if not has_own(source.file.parent, source.root, name)}
        _File(judge, signatures, tally, source, module, ours, sources).check()
        strings += _strings(source, module)
    return strings


class _File:
    def __init__(
        self,
        judge: Judge,
        signatures: Signatures,
        tally: Tally,
        source: Source,
        module: Module,
        packages: set[str],
        others: list[Source],
    ) -> None:
        self._judge = judge
        self._signatures = signatures
        self._tally = tally
        self._source = source
        self._module = module
        self._packages = packages
        self._ours = [each for each in module.imports if each.path[0] in packages]
        self._imports = Imports(
            judge, source, module, self._ours, partial(_is_exported, source, others)
        )

    def check(self) -> None:
        if not self._ours:
            return
        for each in self._ours:
            if not each.is_guarded:
                verdict = self._judge.verdict(named(each.path))
                self._tally.report.checked += 1
                self._add(each.alias, verdict, each in self._imports.moved)
        for chain in self._module.chains:
            if len(chain.nodes) == 1 and not isinstance(chain.nodes[0], ast.Name):
                continue
            meaning = self._module.meaning(chain.nodes[0], chain.scope)
            if meaning and meaning.path[0] in self._packages:
                self._chain(chain, meaning)
        self._tally.edit(self._source, self._imports.edits())

    def _add(
        self, node: ast.expr | ast.alias | ast.keyword, verdict: Verdict, mended: bool
    ) -> None:
        if verdict.state != "present":
            offset = self._source.offset(node.lineno, node.col_offset)
            self._tally.add(self._source, offset, verdict, mended)

    def _chain(self, chain: Chain, meaning: Meaning) -> None:
        written = tuple(node.attr for node in chain.nodes[1:] if isinstance(node, ast.Attribute))
        # What the file sets or defines is its own, whatever the project once called so.
        own = [at for at, part in enumerate(written) if part in self._module.set_attributes]
        origin = meaning.origin
        is_guarded = chain.is_guarded or (
            origin.is_guarded and not self._judge.verdict(named(origin.path)).exists
        )
        if meaning.is_direct:
            name = named(meaning.path + written)
            verdict = None if is_guarded else self._judge.verdict(name)
            if verdict and own and not verdict.exists and self._is_set(name, verdict):
                verdict = None
            self._imported(chain, meaning, verdict)
        elif is_guarded or own:
            return
        elif indirect := self._indirect(chain, meaning, written):
            name = indirect
        else:
            return
        if chain.call and not is_guarded:
            self._arguments(chain.call, name, meaning.path[-1] == CALLED and len(written) == 1)

    def _is_set(self, name: Name, verdict: Verdict) -> bool:
        """Whether the file gives the project's module or class the attribute that it lacks."""
        scope, _, leaf = verdict.name.rpartition(".")
        pattern = rf"""\b{scope.rpartition(".")[2]}(?:\.{leaf}\s*=(?!=)|,\s*["']{leaf}["'])"""
        return re.search(pattern, self._source.text) is not None

    def _imported(self, chain: Chain, meaning: Meaning, verdict: Verdict | None) -> None:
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
                self._tally.edit(self._source, [Edit(start, end, text)])
                is_mended = True
        if not is_mended and local != origin.local:
            self._tally.edit(self._source, [Edit(*span(self._source, root), local)])
        if verdict:
            self._tally.report.checked += 1
            self._add(root, verdict, is_mended)

    def _is_plain(self, chain: Chain, count: int) -> bool:
        """Whether the first parts are written with only dots between, and no comment to lose."""
        start, end = span(self._source, chain.nodes[count - 1])
        return re.fullmatch(r"[\w\s.]+", self._source.text[start:end]) is not None

    def _indirect(self, chain: Chain, meaning: Meaning, written: Path) -> Name | None:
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
        if verdict.state != "present":
            at = len(written) - 1 - (name.text.count(".") - verdict.name.count("."))
            end = span(self._source, nodes[at])[1]
            start = end - len(written[at])
            self._tally.add(self._source, start, verdict, leaf is not None)
            self._tally.edit(self._source, [Edit(start, end, leaf)] if leaf else [])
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
                edit = Edit(start, start + len(keyword.arg), verdict.current.rstrip("="))
                self._tally.edit(self._source, [edit])


def _strings(source: Source, module: Module) -> Iterator[StringArgument]:
    for call in module.calls_with_string:
        string, callee = call.args[0], getattr(call.func, "attr", getattr(call.func, "id", ""))
        assert isinstance(string, ast.Constant) and isinstance(string.value, str)
        if not is_candidate(callee, string.value) or _allows_missing(call):
            continue
        start, end = span(source, string)
        if source.text[start + 1 : end - 1] == string.value:
            yield StringArgument(source, start + 1, string.value, callee)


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


def _is_exported(source: Source, others: list[Source], name: str) -> bool:
    stem = source.file.stem
    if stem == "__init__":
        return True
    module = re.escape(stem)
    taken = re.compile(
        rf"{module}(?:\.{name}\b|\s+as\s|\s+import\s*(?:\*|(?:\([^)]*|.*)\b{name}\b))"
    )
    return any(
        stem in each.text and taken.search(each.text) for each in others if each is not source
    )
