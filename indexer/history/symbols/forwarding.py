"""What a definition or header only passed its users on to, read from its own text."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from posixpath import basename
from textwrap import dedent

from indexer.code.calls import keywords_of
from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, included_as, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.history.symbols.departures import Departure

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*|\\\n", re.DOTALL)
_NAME = r"(?:::)?([A-Za-z_][\w:]*)"
_FORMS = {
    SymbolKind.CONSTANT: re.compile(rf"[^=]*=\s*{_NAME}\s*[,;]?"),
    SymbolKind.MACRO: re.compile(rf"#\s*define\s+\w+(?:\([^()]*\))?\s+{_NAME}(?:\([^()]*\))?"),
    SymbolKind.FUNCTION: re.compile(rf"[^{{]*\{{\s*(?:return\s+)?{_NAME}\([^()]*\);\s*\}}"),
}
_FORMS[SymbolKind.METHOD] = _FORMS[SymbolKind.FUNCTION]
_LIST = re.compile(r"\(([^()]*)\)")
_LISTED = re.compile(r"(\w*)\s*(?:=[^,]*)?(?:,|$)")


def target_of(symbol: Symbol) -> str | None:
    """The name, as written, that a constant equals or that a function or macro only calls.

    The call must pass the parameters on as they came.
    """
    namespace = scoped.namespace_of(symbol.key)
    if namespace is Namespace.PYTHON:
        return _called_in_python(symbol)
    form = _FORMS.get(symbol.kind) if namespace is Namespace.CPP else None
    code = _COMMENT.sub("", symbol.text).strip() if form else ""
    if not (form and (found := form.fullmatch(code))):
        return None
    taken, given = (_listed(part) for part in (code[: found.start(1)], code[found.end(1) :]))
    return found[1] if taken == given and not _is_odd_enumerator(symbol) else None


def _is_odd_enumerator(symbol: Symbol) -> bool:
    """Whether a constant only borrows a number, in an enum where most have their own."""
    file = symbol.tree.source(symbol.path) if symbol.kind is SymbolKind.CONSTANT else None
    owners = file.by_name.get(symbol.key.scope, []) if file else []
    if not (file and owners and owners[0].signature.startswith(("enum", "typedef enum"))):
        return False
    items = _COMMENT.sub("", file.text(owners[0].first, owners[0].last)).split(",")
    return 2 * sum(bool(re.search(rf"=\s*{_NAME}", each)) for each in items) <= len(items)


def _listed(code: str) -> list[str]:
    """The last word of each item in the first brackets, less any default."""
    return list(filter(None, _LISTED.findall(found[1]))) if (found := _LIST.search(code)) else []


def _called_in_python(symbol: Symbol) -> str | None:
    text = symbol.text if symbol.kind in (SymbolKind.FUNCTION, SymbolKind.METHOD) else ""
    # Most have no such last line, which spares the parsing.
    if not re.search(r"\n\s*return [\w.]+\([\w\s,=]*\)\s*$", text):
        return None
    try:
        [function] = ast.parse(dedent(text)).body
    except (SyntaxError, ValueError):
        return None
    match function:
        case ast.FunctionDef(body=[*before, ast.Return(ast.Call(callee, args, keywords))]):
            given = [ast.unparse(each) for each in (*args, *(each.value for each in keywords))]
            taken = [each for each in keywords_of(function.args) if each != "self"]
            if given == taken and all(map(_is_remark, before)):
                return ast.unparse(callee).removeprefix("self.")
    return None


def _is_remark(statement: ast.stmt) -> bool:
    """Whether a statement is a docstring or a warning."""
    match statement:
        case ast.Expr(ast.Call(callee)):
            return ast.unparse(callee).endswith("warn")
    return isinstance(statement, ast.Expr)


def behind_handle(left: Departure) -> Iterator[Name]:
    """A C++ method's twin in the class that its own was a handle to, as `Pot` is to `PotNode`."""
    is_method = left.name.namespace is Namespace.CPP and left.symbol.kind is SymbolKind.METHOD
    handle = resolve(left.before, left.name.of(left.symbol.key.scope)) if is_method else None
    if isinstance(handle, Symbol):
        bodies = sorted(set(re.findall(rf"\b{re.escape(handle.key.leaf)}\w+", handle.text)))
        names = (left.name.of(handle.key.scope, body, left.name.leaf) for body in bodies)
        yield from (name for name in names if scoped.declarations(left.before, name))


def home_of_names(header: Symbol, unless: str) -> str | None:
    """The header that has most of the names which one passed on with `using`.

    None if it defined more classes of its own, or if some of those names are in `unless`.
    """
    file = header.tree.source(header.path)
    own = [Symbol(header.tree, header.path, e[0]) for e in file.by_name.values()] if file else []
    homes = Counter(included_as(followed(e).path) for e in own if e.kind is SymbolKind.ALIAS)
    classes = sum(each.kind is SymbolKind.CLASS for each in own)
    for home, count in homes.most_common(1):
        if 2 * count > homes.total() and count >= classes and unless not in homes:
            return home
    return None


def included_namesake(header: Symbol) -> list[Name]:
    """The one header of the same file name that a header included, if there is just one."""
    file = header.tree.source(header.path) if header.kind is SymbolKind.HEADER else None
    includes = file.outline.includes if file else ()
    found = [
        Name(each, Namespace.INCLUDE)
        for each in includes
        if basename(each) == basename(header.path)
    ]
    return found if len(found) == 1 else []
