"""Whether a function's signature has changed, and whether that breaks a call."""

import ast
import re

from msgspec import Struct

from indexer.code.calls import Call, misfits, parsed, without_annotations
from indexer.code.outline import Definition, SymbolKind
from indexer.code.resolve import scoped
from indexer.code.resolve.names import Name, Namespace, Symbol

_CALLABLE = (SymbolKind.FUNCTION, SymbolKind.METHOD)
# What stands before a result type, or in it, and does not matter to a caller.
_SPECIFIERS = re.compile(
    r"^template ?<.*?> (?=\w)|\[\[.*?\]\]|@\w+|\b[A-Z]+_[A-Z_]+\b(?:\(.*?\))?"
    r"|\b(?:inline|static|virtual|explicit|constexpr|friend|extern|public|protected|synchronized)\b"
)
_DEFAULT = re.compile(r"(?<![=!<>])=(?!=)")


class Resigned(Struct, frozen=True):
    before: str
    after: str
    breaking: bool


def compare_signatures(name: Name, old: Symbol, new: Symbol) -> Resigned | None:
    """How calls differ. None if they do not, as when only annotations or layout have changed."""
    if name.namespace is Namespace.PYTHON:
        return _python(old.definition, new.definition)
    if old.kind in _CALLABLE and new.kind in _CALLABLE:
        return _overloads(_forms(old), _forms(new))
    return None


def _python(old: Definition, new: Definition) -> Resigned | None:
    if {old.kind, new.kind} == {SymbolKind.METHOD, SymbolKind.PROPERTY}:
        before, after = (
            "@property " * (each.kind is SymbolKind.PROPERTY and "def " in each.signature)
            + each.signature
            for each in (old, new)
        )
        return Resigned(before, after, breaking=True)
    if old.signature == new.signature or old.kind not in _CALLABLE or new.kind not in _CALLABLE:
        return None
    one, other = parsed(old.signature), parsed(new.signature)
    if not (one and other):
        return None
    before, after = (without_annotations(each.args, 0) for each in (one, other))
    is_same_sort = type(one) is type(other)
    if before == after and is_same_sort:
        return None
    return Resigned(
        f"{old.signature.partition('(')[0]}({before})",
        f"{new.signature.partition('(')[0]}({after})",
        breaking=not (is_same_sort and _takes_every_call(one.args, other.args)),
    )


def _takes_every_call(old: ast.arguments, new: ast.arguments) -> bool:
    """Tries the shortest and the longest call, and whether each argument keeps its place."""
    before, after = ([each.arg for each in side.posonlyargs + side.args] for side in (old, new))
    keywords = zip(old.kwonlyargs, old.kw_defaults, strict=True)
    required = tuple(each.arg for each, default in keywords if default is None)
    calls = [
        Call(len(before) - len(old.defaults), required, False),
        Call(len(before), tuple(each.arg for each in old.kwonlyargs), False),
        Call(len(old.posonlyargs), tuple(each.arg for each in old.args + old.kwonlyargs), False),
    ]
    places = list(zip(before, after, strict=False))[len(old.posonlyargs) :]
    return (
        not any(misfits(call, new, 0) for call in calls)
        and all(one == other for one, other in places)
        and bool(new.vararg or not old.vararg)
        and bool(new.kwarg or not old.kwarg)
    )


def _forms(symbol: Symbol) -> list[Definition]:
    """Each public overload, from whichever header declares it."""
    name = Name(symbol.definition.name, scoped.namespace_of(symbol.key))
    forms: dict[str, Definition] = {}
    for each in scoped.declarations(symbol.tree, name):
        is_own = each.tree is symbol.tree and each.reach >= symbol.reach
        if is_own and each.kind in _CALLABLE and not each.definition.private:
            forms.setdefault(each.definition.overload, each.definition)
    return list(forms.values())


def _overloads(old: list[Definition], new: list[Definition]) -> Resigned | None:
    if [each.signature for each in old] == [each.signature for each in new]:
        return None
    lost = [one for one in old if not any(_is_same(one, other) for other in new)]
    gained = [other for other in new if not any(_is_same(one, other) for one in old)]
    if not (lost or gained):
        return None
    breaking = not all(any(_extends(other, one) for other in new) for one in lost)
    before, after = ("\n".join(each.signature for each in side) for side in (lost, gained))
    return Resigned(before, after, breaking)


def _is_same(one: Definition, other: Definition) -> bool:
    return one.signature == other.signature or (
        scoped.is_same_overload(one.overload, other.overload) and _has_same_result(one, other)
    )


def _has_same_result(one: Definition, other: Definition) -> bool:
    return scoped.is_same_overload(_result(one), _result(other))


def _result(function: Definition) -> str:
    leaf = re.split(r"::|\.", function.name)[-1]
    return _SPECIFIERS.sub("", re.split(rf"[\w:]*{re.escape(leaf)} ?\(", function.signature)[0])


def _extends(new: Definition, old: Definition) -> bool:
    """Whether `new` only adds parameters that have defaults."""
    before, after = _types(old), _types(new)
    defaults = len(_DEFAULT.findall(new.signature.rpartition(")")[0]))
    return (
        len(after) - defaults <= len(before) <= len(after)
        and all(map(scoped.is_same_overload, before, after))
        and _has_same_result(old, new)
    )


def _types(function: Definition) -> list[str]:
    listed = function.overload[1:].rpartition(")")[0]
    # A comma inside a template's brackets parts no parameters.
    return re.findall(r"(?:<(?:[^<>]|<[^<>]*>)*>|[^,])+", listed)
