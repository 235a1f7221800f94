"""Judge Python calls against the signatures that a function has had."""

import ast
import re
from functools import cache, partial

from indexer.code.calls import (
    Call,
    Misfit,
    constructor,
    keywords_of,
    misfits,
    parsed,
    renamed_parameter,
    without_annotations,
)
from indexer.code.lineage import earlier_forms
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of, python
from indexer.code.resolve.names import Name, Symbol
from indexer.history.views import Evidence
from indexer.upgrade.check.examples import rewritten_lines
from indexer.upgrade.check.judge import Judge, Verdict

_KEYWORD = re.compile(r"(\w+)=(?!=)")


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
        for commit, old in earlier_forms(symbol):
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
                return [self._misfit(name, symbol, call, each, later, now) for each in wrong]
        return [Verdict("unknown", name.text, note="the call fits no signature that it has had")]

    def _misfit(
        self,
        name: Name,
        symbol: Symbol,
        call: Call,
        misfit: Misfit,
        changes: list[tuple[str, ast.arguments, ast.arguments]],
        now: str,
    ) -> Verdict:
        """Follow a keyword through the changes to a signature.

        It is renamed where another name took its place and default, and either kept its annotation
        or was written in its place by the project's own callers.
        """
        examples = partial(rewritten_lines, self._judge.tracer.commits, symbol.tree)
        keyword, causes, is_sure = misfit.keyword, [], True
        for commit, before, after in changes:
            if keyword and keyword in keywords_of(before) and keyword not in keywords_of(after):
                causes.append(commit)
                new, is_alike = renamed_parameter(keyword, before, after)
                lines = examples(commit, f"{keyword}=", symbol.path)
                is_sure &= is_alike or any(_is_swap(each, keyword, new) for each in lines)
                keyword = new
        keyword, commit = (keyword, causes[0]) if causes else (None, changes[0][0])
        is_sure = is_sure and keyword is not None and keyword not in call.keywords
        spelling = f"{misfit.keyword}=" if misfit.keyword else f"{name.leaf}("
        verdict = Verdict(
            "signature",
            name.text,
            current=keyword and f"{keyword}=",
            is_sure=is_sure,
            note=f"{misfit.reason} {now}",
            keyword=misfit.keyword,
            caller=None if is_sure else next(examples(commit, spelling, symbol.path), None),
        )
        return self._judge.caused(verdict, symbol.tree, commit)


def _is_swap(lines: Evidence, old: str, new: str | None) -> bool:
    """Whether a rewritten line gave one keyword argument up for another."""
    before, after = (
        set(_KEYWORD.findall(e.text)) if e else set() for e in (lines.before, lines.after)
    )
    return old in before - after and new in after - before
