"""What can be said of a whole name that was never seen defined."""

import re
from itertools import chain

from indexer.code.resolve import resolve
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import split
from indexer.code.tree import Tree
from indexer.history.symbols.doubts import is_imported
from indexer.history.symbols.fate import Tracer
from indexer.history.symbols.timeline import step_event, step_sentence
from indexer.history.views import (
    History,
)
from indexer.terms.names import QUALIFIED_NAME

MAX_SCOPES = 8


def undefined_history(tracer: Tracer, trees: list[Tree], typed: str, text: History) -> History:
    """Hold a text's history to what is true of a whole name with no definition to be seen.

    Such a name may be made by a macro or at run time, so it has not gone just because nobody
    spells it out.
    """
    is_python = [tree for tree in trees if split(typed)[0] in tree.codebase.packages]
    is_whole = "::" in typed or (is_python and "." in typed)
    if text.kind != "symbol" or not (is_whole and re.fullmatch(QUALIFIED_NAME, typed)):
        return text
    name = Name(typed, Namespace.PYTHON)
    if "::" in typed:
        name = Name(typed.replace(".", "::"), Namespace.CPP)
    tree = (is_python or trees)[0]
    found = resolve(tree, name)
    if isinstance(found, Symbol):
        return text
    if existence := _without_definition(tree, name, found):
        text.state, text.current, text.repo, text.at = "present", None, tree.repo, tree.commit
        text.summary, text.caution, text.verified = f"{name} is {existence}.", None, True
        text.stopped = False
    elif text.state == "unknown" or _may_exist(tree, name, found):
        text.state, text.current, text.verified = "unknown", None, False
        text.repo, text.at = tree.repo, tree.commit
        text.summary = f"No definition of {name} was found in {tree.repo} or its history."
        text.summary += _about_scope(tracer, tree, name, found)
    return text


def _without_definition(tree: Tree, name: Name, found: Absent) -> str | None:
    """What a name is, if the code shows that it exists although nothing defines it."""
    if found.reason is Reason.RUN_TIME and is_imported(tree, name, name.leaf):
        return f"made at run time, and the code of {tree.repo} uses it"
    for each in tree.with_submodules if name.namespace is Namespace.CPP else ():
        openings = (each.uses(f"namespace {text}", "*include/*") for text in (name.leaf, name))
        for path, _, _ in chain.from_iterable(openings):
            file = each.source(path)
            if file and any(inner.startswith(f"{name}::") for inner in file.by_name):
                return f"a namespace in {each.repo}, as in {path}"
    return None


def _may_exist(tree: Tree, name: Name, found: Absent) -> bool:
    if name.namespace is Namespace.PYTHON:
        return found.reason is not Reason.MISSING
    return any(each.uses(name.leaf, "*include/*") for each in tree.with_submodules)


def _about_scope(tracer: Tracer, tree: Tree, name: Name, found: Absent) -> str:
    if found.reason is not Reason.MISSING:
        return f" It may exist all the same: {found.reason.value}."
    for length in range(len(name.parts) - 1, 0, -1)[:MAX_SCOPES]:
        if fate := tracer.fate(tree, name.of(*name.parts[:length])):
            if fate.state == "present":
                return f" {fate.name} is there, but no {name.parts[length]} was found in it."
            return "".join(f" {step_sentence(step_event(tracer.commits, s))}" for s in fate.steps)
    return ""
