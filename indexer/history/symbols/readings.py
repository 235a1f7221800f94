"""The whole names that a caller, a note or a message may mean by what it writes."""

import builtins
import re
from collections.abc import Iterator

from msgspec.structs import replace

from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, names_of, python, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.symbols import MEMBER_KINDS, split
from indexer.code.tree import Tree
from indexer.history.symbols.callers import Rewrite
from indexer.history.symbols.departures import Departure
from indexer.terms.names import NAME

_STANDARD = re.compile(r"std::.+|u?int\d+_t|size_t|bool|int|float|double")


def whole_names(
    left: Departure, written: str, scope: Name | None, caller: tuple[Tree, str] | None = None
) -> Iterator[Name]:
    """The whole names that a spelling may have, beside the old name or in a caller's file."""
    name, leaf = left.name, split(written)[-1]
    is_member = left.symbol.kind in MEMBER_KINDS
    beside = [scope.of(scope.text, leaf)] if scope else []
    if name.namespace in (Namespace.INCLUDE, Namespace.REGISTERED):
        yield name.of(written)
    elif name.namespace is Namespace.PYTHON and caller:
        if isinstance(found := python.resolve_in(*caller, written), Symbol):
            # What a caller imports from another library is no name of the caller's module.
            real = real if (real := followed(found)).key.leaf == found.key.leaf else found
            own = [] if real.is_opaque else list(names_of(real))
            # A module that passed the old name on is the place to take the new one from.
            names = sorted([name.of(written), *beside], key=lambda each: each not in own)
            names = [*beside, *names] if is_passed_on(left) else names
            reached = ((each, resolve(caller[0], each)) for each in names)
            yield from (each for each, it in reached if found.is_same(it) or real.is_same(it))
            yield from own
        elif is_member:
            yield from beside
    elif is_member and "::" not in written and (caller or written == leaf):
        yield from beside  # reached through an object, whose class is the same as before
    else:
        for around in filter(None, [scope, name.scope]):
            yield from scoped.outward(around, written)
        yield from _only_name_ending_in(left.after, name.of(written))


def is_passed_on(left: Departure) -> bool:
    """Whether a name was that of a module which took the definition from elsewhere."""
    return left.symbol.kind not in MEMBER_KINDS and left.name not in names_of(left.symbol)


def _only_name_ending_in(tree: Tree, ending: Name) -> list[Name]:
    """A macro has no scope to start from, and a caller may have `using namespace`."""
    names = {
        ending.of(key.name)
        for each in tree.with_submodules
        for key in each.codebase.symbols(ending.leaf)
        if key.name.endswith(ending.separator + ending.text)
        and scoped.namespace_of(key) is ending.namespace
    }
    found = [name for name in names if isinstance(resolve(tree, name), Symbol)]
    return found if len(found) == 1 else []


def methods(left: Departure, votes: list[Rewrite], scope: Name | None) -> Iterator[Name]:
    """The C++ methods that callers may mean, if the old name does not tell the object's class.

    Where `Cast(x)` became `x.As()`, the function's declaration names the class. Where a method's
    own class has gone, the callers' new lines must, or their files if only one class fits.
    """
    if not votes or left.name.namespace is not Namespace.CPP:
        return
    if left.symbol.kind in MEMBER_KINDS:
        texts = [] if scope else [vote.evidence.after.text for vote in votes if vote.evidence.after]
    else:
        is_method = any("." in vote.written for vote in votes)
        texts = [left.symbol.text.partition("{")[0]] if is_method else []
    classes = NAME.findall(" ".join(texts))
    methods = {
        left.name.of(key.name): split(key.scope)[-1]
        for tree in (left.after.with_submodules if classes else ())
        for key in tree.codebase.symbols(split(votes[0].written)[-1])
        if key.kind is SymbolKind.METHOD and scoped.namespace_of(key) is Namespace.CPP
    }
    yield from (name for name, owner in methods.items() if owner in classes)
    if left.symbol.kind in MEMBER_KINDS and methods:
        then = left.after.codebase.tree(votes[0].commit.id)
        files = [then.read(path) or b"" for path in {vote.evidence.path for vote in votes}]
        words = [set(NAME.findall(file.decode(errors="replace"))) for file in files]
        named = [name for name, owner in methods.items() if all(owner in each for each in words)]
        yield from named if len(named) == 1 and len(files) > 1 else ()


def canonical(left: Departure, name: Name) -> Name:
    """A C++ name in its own namespace, if only `using` brought it or its class into another.

    It stays where it is if that is the old name's namespace too.
    """
    for length in range(len(name.parts), 1, -1) if name.namespace is Namespace.CPP else ():
        if name.parts[: length - 1] == left.name.parts[: length - 1 - len(name.parts)]:
            continue
        alias = resolve(left.after, name.of(*name.parts[:length]))
        if isinstance(alias, Symbol) and alias.kind is SymbolKind.ALIAS:
            real = followed(alias)
            is_used = "=" not in alias.definition.signature and real.key.leaf == alias.key.leaf
            if is_used and real.reach >= alias.reach:
                return replace(name, text="::".join([real.key.name, *name.parts[length:]]))
    return name


def is_outside_name(tree: Tree, left: Departure, name: Name) -> bool:
    """Whether a C++ name is another library's, such as `std::nullopt`, and is in use."""
    if name.namespace is not Namespace.CPP or "." in name.text:
        return False
    is_ours = any(each.codebase.symbols(name.parts[0]) for each in tree.with_submodules)
    # Any other name in lower case is likely a caller's variable, unless it reads as `kName`.
    is_constant = left.symbol.kind is SymbolKind.CONSTANT and name.text[1:2].isupper()
    is_variable = name.text.lstrip("_")[:1].islower() and not is_constant
    is_foreign = _STANDARD.fullmatch(name.text) or not (is_ours or is_variable)
    return bool(is_foreign and tree.uses(name.text))


def is_builtin_error(name: str) -> bool:
    """Of Python's own names, only an exception is no mere stand-in, as `list` or `len` may be."""
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)
