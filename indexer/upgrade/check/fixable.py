"""Whether a successor may be written into a user's code with no person to look at it."""

import re

from indexer.code.calls import constructor, parsed, takes_all_calls
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, resolve
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.history.symbols.departures import Departure
from indexer.history.symbols.fate import Step
from indexer.history.symbols.proposals import SURE_BASES, Basis

# So many of the project's own lines must have swapped one name for the other and nothing else.
EXACT_REWRITES = 3

_HOLDERS = (SymbolKind.CLASS, SymbolKind.HEADER)


def is_same_thing(step: Step) -> bool:
    """True for the same definition under another name.

    A successor that only callers show must be of the same kind too. A module or class that kept
    its last name needs no more, nor does any other module, since what is taken from them is judged
    on its own. The rest must take the same arguments, and have kept their last name or else been
    swapped in often and not been a rival before.
    """
    successor = step.successor
    if successor is None or successor.is_outside:
        return False
    found = resolve(step.left.after, successor.name)
    if isinstance(found, Symbol) and _loses_arguments(step.left.symbol, found):
        return False
    if successor.basis in SURE_BASES:
        return True
    if successor.basis is not Basis.CALLERS or not isinstance(found, Symbol):
        return False
    old, new = followed(step.left.symbol), followed(found)
    if old.kind is not new.kind:
        return False
    is_namesake = successor.name.leaf == step.left.name.leaf
    if old.kind is SymbolKind.MODULE or (is_namesake and old.kind in _HOLDERS):
        return True
    namespace = successor.name.namespace
    if not is_namesake:
        swaps = sum(each.is_exact for each in successor.rewrites)
        if swaps < EXACT_REWRITES or _was_rival(step.left, successor.name):
            return False
    return _is_called_alike(old, new, namespace)


def _was_rival(left: Departure, name: Name) -> bool:
    """Whether callers could already choose between a name and another, as `floor` and `round`.

    A macro's twin with the project's prefix is no rival.
    """
    old, other = followed(left.symbol), resolve(left.before, name)
    if not isinstance(other, Symbol) or old.is_same(followed(other)):
        return False
    prefix = f"{left.before.repo.upper().replace('-', '_')}_"
    if old.kind is SymbolKind.MACRO and re.fullmatch(
        rf"{re.escape(prefix)}\w*{left.name.leaf}", name.leaf
    ):
        return False
    return _is_called_alike(old, followed(other), name.namespace)


def _is_called_alike(old: Symbol, new: Symbol, namespace: Namespace) -> bool:
    if namespace is not Namespace.PYTHON:
        return old.kind is not SymbolKind.CLASS and _from_bracket(old) == _from_bracket(new) != ""
    callables = [
        constructor(each) if each.kind is SymbolKind.CLASS else each for each in (old, new)
    ]
    before, after = (each and parsed(each.definition.signature) for each in callables)
    return bool(before and after and takes_all_calls(before.args, after.args))


def _loses_arguments(old: Symbol, new: Symbol) -> bool:
    """Whether an alias gave a template its arguments, as in `using Names = Array<String>`."""
    had, has = (e.kind is SymbolKind.ALIAS and "<" in e.definition.signature for e in (old, new))
    return had and not has


def _from_bracket(symbol: Symbol) -> str:
    return symbol.definition.signature.partition("(")[2]
