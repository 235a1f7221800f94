"""Judge Python calls against the signatures that a function has had."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from indexer.code.compare import Effect
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of, python
from indexer.code.resolve.names import Name, Symbol
from indexer.code.tree import Tree
from indexer.history.pairing import pairs
from indexer.history.symbols.callers import LINE_WIDTH, SAMPLED_FILES
from indexer.history.views import Evidence, EvidenceLine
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
from indexer.upgrade.check.judge import Judge, Verdict, changes_of


class Signatures:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.type_of = cache(self._type_of)
        self.call = cache(partial(judge.remembered.get, list[Verdict], self._call))

    def _type_of(self, name: Name) -> Name | None:
        """The class of what calling a Python name gives, if it is a class or says so."""
        symbol = self._judge.symbol(name)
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
        symbol = self._judge.symbol(name)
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
            if (
                self._judge.origin
                and symbol.tree is self._judge.tree
                and self._judge.origin.contains(commit)
            ):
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
        return self._judge.caused(verdict, tree, causes[0] if causes else changes[0][0])

    def _keyword_rewrite(
        self, tree: Tree, commit: str, keyword: str
    ) -> tuple[str | None, Evidence | None]:
        """What a commit's callers mostly wrote for a keyword argument, and one such line."""
        commits = self._judge.tracer.commits
        votes = defaultdict(list)
        for place, file, diff in commits.diffs(
            commits.result(tree, commit), [keyword], SAMPLED_FILES
        ):
            for pair in pairs(keyword, diff) if file.path.endswith(".py") else ():
                if f"{keyword}=" in pair.old.text and f"{pair.replacement}=" in pair.new.text:
                    before = EvidenceLine(pair.old.old, pair.old.text[:LINE_WIDTH])
                    after = EvidenceLine(pair.new.new, pair.new.text[:LINE_WIDTH])
                    votes[pair.replacement].append(Evidence(file.path, place, before, after))
        written = max(votes, key=lambda each: len(votes[each]), default=None)
        return written, min(votes[written], key=lambda e: len(str(e.before))) if written else None


def _earlier_forms(symbol: Symbol) -> Iterator[tuple[str, Symbol]]:
    """Each commit that changed a signature, and the definition just before it. Newest first."""
    codebase = symbol.tree.codebase
    for commit, change in changes_of(symbol):
        if Effect.SIGNATURE in change.effect and change.old:
            parents = codebase.parents(commit)
            if old := Symbol.at(codebase.tree(parents[0]), change.old):
                yield commit, old
