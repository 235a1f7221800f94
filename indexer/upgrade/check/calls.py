"""Whether a Python call fits a signature."""

import ast
from functools import lru_cache

from msgspec import Struct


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
    named = {each.arg for each in parameters.args + parameters.kwonlyargs}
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


def renamed_parameter(keyword: str, old: ast.arguments, new: ast.arguments) -> str | None:
    """The new name of a parameter that kept its place, annotation and default."""
    before, after = _described(old), _described(new)
    if len(before) != len(after) or keyword not in before:
        return None
    place = list(before).index(keyword)
    name = list(after)[place]
    others_stay = all(a == b or b not in before for a, b in zip(before, after, strict=True))
    return name if others_stay and name not in before and after[name] == before[keyword] else None


def _described(parameters: ast.arguments) -> dict[str, list[str | None]]:
    ordered = parameters.posonlyargs + parameters.args
    padding: list[ast.expr | None] = [None] * (len(ordered) - len(parameters.defaults))
    defaults = [*padding, *parameters.defaults, *parameters.kw_defaults]
    return {
        each.arg: [ast.dump(part) if part else None for part in (each.annotation, default)]
        for each, default in zip(ordered + parameters.kwonlyargs, defaults, strict=True)
    }
