"""Why a name that has lost its definition may exist all the same."""

import re
from itertools import takewhile
from posixpath import basename

from indexer.code.outline import SymbolKind
from indexer.code.resolve import resolve
from indexer.code.resolve.names import Absent, Name, Namespace, Reason, Symbol
from indexer.code.symbols import MEMBER_KINDS
from indexer.code.tree import Tree
from indexer.history.symbols.departures import Departure

_NOT_CODE = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|#.*""")


def doubt(tree: Tree, left: Departure, found: Absent) -> str | None:
    """The reason, in words, not to call a name gone from `tree`. None if there is none."""
    scope, reason = found.scope, None
    if found.reason is Reason.UNPARSED:
        reason = Reason.UNPARSED
    elif _may_be_patched_in(tree, left):
        reason = Reason.RUN_TIME
    elif scope and (scope.is_opaque or scope.kind is SymbolKind.CONSTANT):
        reason = Reason.OUTSIDE
    elif scope and _is_open_module(found):
        is_made = (
            _is_served(scope, found.part)
            or isinstance(resolve(tree, Name(found.part, Namespace.REGISTERED)), Symbol)
            or is_imported(tree, left.name, found.part)
        )
        reason = found.reason if is_made else None
    return reason.value if reason else None


def doubt_of_removal(tree: Tree, left: Departure, found: Absent) -> str | None:
    """The same, for a name that has no successor."""
    if found.reason is Reason.OUTSIDE and found.scope and found.scope.kind is SymbolKind.CLASS:
        return "it may be inherited from a class that is not mirrored"
    had, has = (set(map(basename, each.unread_submodules)) for each in (left.before, left.after))
    if has - had and not left.after.exists(left.symbol.path) and tree.uses(left.name.leaf):
        return "it may have moved to a submodule that is not mirrored"
    name = left.name
    if _is_open_module(found) and _may_be_set_by_string(tree, left, found.part):
        return found.reason.value
    if name.namespace is Namespace.REGISTERED and _is_used(tree, f'"{name.text}"'):
        return "the project still has the string, and may register it"
    is_global = name.namespace is Namespace.CPP and name.text == name.leaf
    if is_global and _is_used(tree, name.text, "*include/*"):
        return "the project's headers still use it, from elsewhere"
    return None


def _is_open_module(found: Absent) -> bool:
    """Whether a name was sought in a module that may have more names than can be seen."""
    is_module = found.scope is not None and found.scope.kind is SymbolKind.MODULE
    return is_module and found.reason is not Reason.MISSING


def _may_be_set_by_string(tree: Tree, left: Departure, part: str) -> bool:
    """Whether a tree's Python has a part of a name as a string. A module needs a file as well."""
    parts = takewhile(lambda each: each != part, left.name.parts)
    old = resolve(left.before, left.name.of(*parts, part))
    was_module = isinstance(old, Symbol) and old.kind is SymbolKind.MODULE
    return not was_module and _is_used(tree, f'"{part}"', "*.py")


def _is_used(tree: Tree, text: str, paths: str = "*") -> bool:
    return any(each.uses(text, paths) for each in tree.with_submodules)


def is_imported(tree: Tree, name: Name, part: str) -> bool:
    """Whether a tree's own Python takes `part` from the module before it in a name."""
    parts = name.parts
    if part not in parts[1:]:
        return False
    module = parts[parts.index(part, 1) - 1]
    use = re.compile(rf"\b{re.escape(module)}(?:\.|\s+import\s+(?:[\w ]+,\s*)*){re.escape(part)}\b")
    lines = (line for _, _, line in tree.uses(part, "*.py") if module in line)
    return any(use.search(_NOT_CODE.sub("", line)) for line in lines)


def _is_served(module: Symbol, name: str) -> bool:
    """Whether a module's `__getattr__` has a name as a string."""
    file = module.tree.source(module.path)
    hooks = file.by_name.get("__getattr__", []) if file else []
    texts = (Symbol(module.tree, module.path, hook).text for hook in hooks)
    return any(f'"{name}"' in text or f"'{name}'" in text for text in texts)


def _may_be_patched_in(tree: Tree, left: Departure) -> bool:
    """Whether the file of a Python member, or of its class, still names it, and calls `setattr`."""
    if left.name.namespace is not Namespace.PYTHON or left.symbol.kind not in MEMBER_KINDS:
        return False
    owner = resolve(left.before, left.name.scope)
    paths = {each.path for each in (left.symbol, owner) if isinstance(each, Symbol)}
    text = b"".join(tree.read(path) or b"" for path in paths).decode(errors="replace")
    naming = rf"""def {left.name.leaf}\(|["']{left.name.leaf}["']"""
    return "setattr(" in text and bool(
        re.search(r"\bsetattr\((?!self\b)", text) and re.search(naming, text)
    )
