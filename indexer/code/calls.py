"""Whether a Python call fits a signature."""

import ast
from copy import deepcopy
from functools import lru_cache

from msgspec import Struct

from indexer.code.resolve import python
from indexer.code.resolve.names import Symbol


class Call(Struct, frozen=True, array_like=True):
    """The shape of a call's arguments."""

    positional: int
    keywords: tuple[str, ...]
    is_open: bool  # it unpacks `*` or `**`, so nothing can be called missing

    @classmethod
    def of(cls, node: ast.Call) -> "Call":
        positional = sum(not isinstance(each, ast.Starred) for each in node.args)
        keywords = tuple(each.arg for each in node.keywords if each.arg)
        is_open = positional + len(keywords) < len(node.args) + len(node.keywords)
        return cls(positional, keywords, is_open)


class Misfit(Struct, frozen=True):
    reason: str
    keyword: str | None = None  # the argument that is not taken


@lru_cache(maxsize=1024)
def parsed(signature: str) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """A function's `Definition.signature` as syntax. None for any other signature."""
    try:
        node = ast.parse(f"{signature}: ...").body[0]
    except (SyntaxError, ValueError):
        return None
    return node if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else None


def misfits(call: Call, parameters: ast.arguments, implicit: int) -> list[Misfit]:
    """Why Python would refuse a call. `implicit` is 1 where it passes `self` or `cls` itself."""
    ordered = [each.arg for each in parameters.posonlyargs + parameters.args]
    given = call.positional + implicit
    named = keywords_of(parameters)
    unwanted = [] if parameters.kwarg else [each for each in call.keywords if each not in named]
    if unwanted:
        return [Misfit(f"It takes no argument {each}.", each) for each in unwanted]
    if given > len(ordered) and not parameters.vararg:
        return [Misfit(f"It takes at most {len(ordered) - implicit} by position.")]
    if twice := [each for each in call.keywords if each in named and each in ordered[:given]]:
        return [Misfit(f"It gets {twice[0]} both by position and by name.")]
    required = ordered[given : len(ordered) - len(parameters.defaults)]
    defaults = zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True)
    required += [each.arg for each, default in defaults if default is None]
    missing = [each for each in required if each not in call.keywords]
    return [Misfit(f"It needs {', '.join(missing)}.")] if missing and not call.is_open else []


def keywords_of(parameters: ast.arguments) -> list[str]:
    """The parameters that may be given by name, in their order."""
    return [each.arg for each in parameters.args + parameters.kwonlyargs]


def renamed_parameter(
    keyword: str, old: ast.arguments, new: ast.arguments
) -> tuple[str | None, bool]:
    """The new parameter that has a keyword's place, and whether only its name differs."""
    before, after = _described(old), _described(new)
    name = dict(zip(before, after, strict=False)).get(keyword)
    if name is None or name in before or before[keyword][0] != after[name][0]:
        return None, False
    return name, before[keyword] == after[name] and len(before) == len(after)


def takes_all_calls(old: ast.arguments, new: ast.arguments) -> bool:
    """Whether new parameters start with the old ones' names and defaults, and need no more."""
    before, after = ([(k, v[0]) for k, v in _described(each).items()] for each in (old, new))
    is_as_open = (new.vararg or not old.vararg) and (new.kwarg or not old.kwarg)
    has_defaults = all(default for _, default in after[len(before) :])
    return bool(is_as_open) and has_defaults and after[: len(before)] == before


def without_annotations(parameters: ast.arguments, implicit: int) -> str:
    """The parameters as a caller sees them."""
    plain = deepcopy(parameters)
    del (plain.posonlyargs or plain.args)[:implicit]
    for node in ast.walk(plain):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(plain)


def constructor(owner: Symbol) -> Symbol | None:
    """A class's own `__init__`, or that which a chain of plain single bases gives it."""
    for each in python.bases(owner):
        file, definition = each.tree.source(each.path), each.definition
        if not file or f"{definition.name}.__new__" in file.by_name:
            break
        if "metaclass" in definition.signature:
            break
        if found := file.by_name.get(f"{definition.name}.__init__"):
            return Symbol(each.tree, each.path, found[-1])
        if definition.decorators or len(definition.bases) != 1:
            break
    return None


def _described(parameters: ast.arguments) -> dict[str, list[str | None]]:
    """The default and the annotation of each parameter."""
    ordered = parameters.posonlyargs + parameters.args
    padding: list[ast.expr | None] = [None] * (len(ordered) - len(parameters.defaults))
    defaults = [*padding, *parameters.defaults, *parameters.kw_defaults]
    return {
        each.arg: [ast.dump(part) if part else None for part in (default, each.annotation)]
        for each, default in zip(ordered + parameters.kwonlyargs, defaults, strict=True)
    }
