"""Read a Python file into its scopes, and say what each dotted name in it stands for.

The order of statements is not followed. A name stands for something only if every binding of it
in its scope agrees.
"""

import ast
import builtins
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

CALLED = "()"  # in a path, the result of calling what comes before

_MISSING_NAME = {"ImportError", "ModuleNotFoundError", "AttributeError"}
_ANY_ERROR = {"Exception", "BaseException"}
_MAX_ALIASES = 8

Path = tuple[str, ...]


class PythonScope:
    def __init__(self, parent: "PythonScope | None", node: ast.AST) -> None:
        self.parent = parent
        self.node = node
        self.bindings: dict[str, list[Binding]] = defaultdict(list)
        self.meanings: dict[str, Referent | None] = {}  # as far as they have been asked for
        self.outer: dict[str, bool] = {}  # names declared `global` (True) or `nonlocal`

    def holder(self, name: str) -> "PythonScope | None":
        """The scope whose binding of a name is seen from this one."""
        scope: PythonScope | None = self
        while scope:
            if name in scope.bindings and (scope is self or type(scope.node) is not ast.ClassDef):
                return scope
            scope = scope.parent
        return None


@dataclass(eq=False)
class Imported:
    """One name of an import statement."""

    statement: ast.Import | ast.ImportFrom
    alias: ast.alias
    scope: PythonScope
    is_guarded: bool
    is_relayed: bool  # a package that one of the user's modules hands on: `from app import tvm`

    @cached_property
    def path(self) -> Path:
        """All that must exist for the import to work."""
        module = self.statement.module if isinstance(self.statement, ast.ImportFrom) else None
        module = None if self.is_relayed else module
        names = [module, self.alias.name if self.alias.name != "*" else None]
        return tuple(".".join(filter(None, names)).split("."))

    @cached_property
    def target(self) -> Path:
        """What the local name stands for: `import a.b` binds `a`."""
        is_top = isinstance(self.statement, ast.Import) and not self.alias.asname
        return self.path[:1] if is_top else self.path

    @cached_property
    def local(self) -> str:
        return self.alias.asname or self.target[-1]


class Assigned(NamedTuple):
    value: ast.expr
    scope: PythonScope
    is_instance: bool = False  # `value` is its class


Binding = Imported | Assigned | None  # None is a value that we know nothing of


class Chain(NamedTuple):
    """A name or other expression, and the attributes that are taken from it in turn."""

    nodes: list[ast.expr]
    scope: PythonScope
    is_guarded: bool
    call: ast.Call | None

    @property
    def words(self) -> Path:
        return tuple(map(_last_name, self.nodes))

    @property
    def attributes(self) -> Path:
        return self.words[1:]

    @property
    def is_super(self) -> bool:
        return isinstance(self.nodes[0], ast.Call) and _last_name(self.nodes[0].func) == "super"


class Referent(NamedTuple):
    """What the first node of a chain stands for."""

    path: Path
    origin: Imported
    is_direct: bool  # the node is the imported name itself


class Module:
    """`relays` tells whether a `from` statement's module has a package imported under a name.

    Raises `SyntaxError`, `ValueError`, `RecursionError` or `MemoryError` if it cannot parse.
    """

    def __init__(self, text: str, relays: Callable[[ast.ImportFrom, str], bool]) -> None:
        self._relays = relays
        self.imports: list[Imported] = []
        self.chains: list[Chain] = []
        self.calls_with_string: list[ast.Call] = []
        self.set_attributes: set[str] = set()  # `x.name = ...`, and what classes here define
        self.patched: set[tuple[str, str]] = set()  # the same with the word before: `x`, `name`
        self.narrowed: set[str] = set()  # names that `isinstance` is asked about
        self.top = PythonScope(None, parse(text))
        self.scopes = [self.top]
        self._scope = self.top
        self._is_guarded = False
        self._children(self.top.node)
        for scope in self.scopes:
            self._hand_over(scope)
            if isinstance(scope.node, ast.ClassDef):
                self.set_attributes.update(scope.bindings)

    def meaning(self, node: ast.expr, scope: PythonScope, depth: int = 0) -> Referent | None:
        """The path from an import to the value of an expression, if that is evident."""
        if isinstance(node, ast.Name):
            return self._named(node.id, scope, depth) if depth < _MAX_ALIASES else None
        if isinstance(node, ast.Attribute):
            return _extended(self.meaning(node.value, scope, depth), node.attr)
        if isinstance(node, ast.Call):
            if _last_name(node.func) == "super" and scope.parent:
                base = _only_base(scope.parent)
                return self._bound(base, depth) if base else None
            return _extended(self.meaning(node.func, scope, depth), CALLED)
        return None

    def _named(self, name: str, scope: PythonScope, depth: int) -> Referent | None:
        holder = scope.holder(name)
        if holder and name in holder.meanings:
            return holder.meanings[name]
        if holder is None:
            stars = self.top.bindings.get("*", [])
            if len(stars) == 1 and stars[0] and not hasattr(builtins, name):
                return _extended(self._bound(stars[0], depth), name)
            return None
        holder.meanings[name] = None  # as in `x = x.next()`, where it depends on itself
        first, *others = (self._bound(each, depth) for each in holder.bindings[name])
        if first is None or (name in self.narrowed and CALLED in first.path):
            return None
        if all(
            each and (each.path, each.is_direct) == (first.path, first.is_direct) for each in others
        ):
            holder.meanings[name] = first
        return holder.meanings[name]

    def _bound(self, binding: Binding, depth: int) -> Referent | None:
        if isinstance(binding, Imported):
            return Referent(binding.target, binding, True)
        found = binding and self.meaning(binding.value, binding.scope, depth + 1)
        if not (binding and found):
            return None
        return _extended(found, CALLED) if binding.is_instance else found._replace(is_direct=False)

    def _hand_over(self, scope: PythonScope) -> None:
        """Move the bindings of `global` and `nonlocal` names to the scope that has them."""
        for name, is_global in scope.outer.items():
            owner = scope.parent and (self.top if is_global else scope.parent.holder(name))
            if owner and name in scope.bindings:
                owner.bindings[name] += scope.bindings.pop(name)

    def _visit(self, node: ast.AST | None) -> None:
        if node is not None:
            _VISITORS.get(type(node), Module._children)(self, node)

    def _each(self, nodes: Iterable[ast.AST | None], guarded: bool = False) -> None:
        was_guarded = self._is_guarded
        self._is_guarded |= guarded
        for node in nodes:
            if node is not None:
                _VISITORS.get(type(node), Module._children)(self, node)
        self._is_guarded = was_guarded

    def _children(self, node: ast.AST) -> None:
        for field in node._fields:
            value = getattr(node, field)
            if type(value) is list:
                self._each(value)
            elif isinstance(value, ast.AST) and value._fields:
                self._visit(value)

    def _nothing(self, node: object) -> None:
        pass

    def _bind(self, name: str, binding: Binding = None) -> None:
        self._scope.bindings[name].append(binding)

    def _enter(self, node: ast.AST) -> PythonScope:
        """Open a scope, and return the one around it."""
        outer, self._scope = self._scope, PythonScope(self._scope, node)
        self.scopes.append(self._scope)
        for parameter in getattr(node, "type_params", ()):
            self._bind(parameter.name)
        return outer

    def _name(self, node: ast.Name) -> None:
        if type(node.ctx) is ast.Load:
            self.chains.append(Chain([node], self._scope, self._is_guarded, None))
        else:
            self._bind(node.id)

    def _attribute(self, node: ast.Attribute) -> None:
        if type(node.ctx) is not ast.Load:
            self._set(node.value, node.attr)
        self._chain(node, None)

    def _set(self, owner: ast.expr, name: str) -> None:
        self.set_attributes.add(name)
        self.patched.add((_last_name(owner), name))

    def _chain(self, node: ast.expr, call: ast.Call | None) -> None:
        nodes = [node]
        while type(node) is ast.Attribute:
            nodes.append(node := node.value)
        if type(node) is not ast.Name:
            self._visit(node)
            if len(nodes) == 1:
                return
        self.chains.append(Chain(nodes[::-1], self._scope, self._is_guarded, call))

    def _call(self, node: ast.Call) -> None:
        self._chain(node.func, node)
        if node.args:
            first, callee = node.args[0], _last_name(node.func)
            if type(first) is ast.Constant and type(first.value) is str:
                if not self._is_guarded:
                    self.calls_with_string.append(node)
            elif callee == "isinstance" and type(first) is ast.Name:
                self.narrowed.add(first.id)
            elif callee == "setattr" and node.args[1:] and type(node.args[1]) is ast.Constant:
                self._set(first, str(node.args[1].value))
            self._each(node.args)
        for keyword in node.keywords:
            self._visit(keyword.value)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            is_relayed = isinstance(node, ast.ImportFrom) and self._relays(node, alias.name)
            if isinstance(node, ast.ImportFrom) and node.level and not is_relayed:
                self._bind(alias.asname or alias.name)
            else:
                imported = Imported(node, alias, self._scope, self._is_guarded, is_relayed)
                self.imports.append(imported)
                self._bind("*" if alias.name == "*" else imported.local, imported)

    def _assign(self, node: ast.Assign) -> None:
        self._visit(node.value)
        for target in node.targets:
            if type(target) is not ast.Name:
                self._visit(target)
            elif not (self._is_guarded and _is_none(node.value)):  # stands in for a failed import
                self._bind(target.id, Assigned(node.value, self._scope))

    def _annotated_assign(self, node: ast.AnnAssign) -> None:
        annotation = self._annotation(node.annotation)
        self._visit(node.value)
        if isinstance(node.target, ast.Name) and annotation:
            self._bind(node.target.id, Assigned(annotation, self._scope, is_instance=True))
        else:
            self._visit(node.target)

    def _annotation(self, node: ast.expr | None) -> ast.expr | None:
        """Visit an annotation with the code in its strings. Returns the class that it names."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self._annotation(_unquoted(node, node.value))
        if isinstance(node, ast.Subscript) and _last_name(node.value) not in (
            "Literal",
            "Annotated",
        ):
            self._visit(node.value)
            inner = self._annotation(node.slice)
            return inner if _last_name(node.value) == "Optional" else None
        if isinstance(node, ast.Tuple | ast.List):
            for each in node.elts:
                self._annotation(each)
            return None
        if isinstance(node, ast.BinOp):
            left, _ = self._annotation(node.left), self._annotation(node.right)
            return left if _is_none(node.right) else None
        self._visit(node)
        return node if isinstance(node, ast.Name | ast.Attribute) else None

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> None:
        given = node.args
        self._each([*given.defaults, *given.kw_defaults])
        plain = given.posonlyargs + given.args + given.kwonlyargs
        bindings: dict[str, Binding] = {}
        for each in filter(None, [*plain, given.vararg, given.kwarg]):
            named = self._annotation(each.annotation)
            is_typed = named and each in plain
            bindings[each.arg] = Assigned(named, self._scope, True) if named and is_typed else None
        if not isinstance(node, ast.Lambda):
            self._bind(node.name)
            self._each(node.decorator_list)
            self._annotation(node.returns)
        if plain and plain[0].arg == "self":
            bindings["self"] = _only_base(self._scope)
        outer = self._enter(node)
        for name, binding in bindings.items():
            self._bind(name, binding)
        self._each([node.body] if isinstance(node, ast.Lambda) else node.body)
        self._scope = outer

    def _class(self, node: ast.ClassDef) -> None:
        self._bind(node.name)
        self._each([*node.decorator_list, *node.bases, *node.keywords])
        outer = self._enter(node)
        self._each(node.body)
        self._scope = outer

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> None:
        first, *rest = node.generators
        self._visit(first.iter)
        outer = self._enter(node)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        self._each([first.target, *first.ifs, *rest, *results])
        self._scope = outer

    def _walrus(self, node: ast.NamedExpr) -> None:
        self._visit(node.value)
        scope = self._scope
        while scope.parent and hasattr(scope.node, "generators"):
            scope = scope.parent
        scope.bindings[node.target.id].append(None)

    def _declaration(self, node: ast.Global | ast.Nonlocal) -> None:
        self._scope.outer |= dict.fromkeys(node.names, isinstance(node, ast.Global))

    def _capture(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchMapping) -> None:
        if name := node.rest if isinstance(node, ast.MatchMapping) else node.name:
            self._bind(name)
        self._children(node)

    def _try(self, node: ast.Try) -> None:
        """A handler that ends by raising offers no fallback."""
        handlers = [each for each in node.handlers if not isinstance(each.body[-1], ast.Raise)]
        guards = _is_fallback([each.type for each in handlers], node.body)
        self._each([*node.body, *node.handlers, *node.orelse], guards)
        self._each(node.finalbody)

    def _with(self, node: ast.With) -> None:
        calls = [each.context_expr for each in node.items if type(each.context_expr) is ast.Call]
        expected = [
            error
            for call in calls
            if _last_name(call.func) in ("suppress", "raises", "assertRaises")
            for error in call.args
        ]
        self._each(node.items)
        self._each(node.body, _is_fallback(expected, node.body))

    def _condition(self, node: ast.If | ast.IfExp | ast.BoolOp) -> None:
        """Code that first asks what is there, or which version, is meant for more than one."""
        start = len(self.chains)
        test, *rest = ast.iter_child_nodes(node) if type(node) is not ast.BoolOp else node.values
        self._visit(test)
        self._each(rest, any(map(self._is_probe, self.chains[start:])))

    def _is_probe(self, chain: Chain) -> bool:
        name = _last_name(chain.nodes[-1])
        if name in ("hasattr", "getattr", "find_spec"):
            return True
        return name == "__version__" or name.endswith("_VERSION")


_VISITORS: dict[type, Callable[[Module, Any], None]] = {
    ast.Name: Module._name,
    ast.Attribute: Module._attribute,
    ast.Call: Module._call,
    ast.Assign: Module._assign,
    ast.AnnAssign: Module._annotated_assign,
    ast.ClassDef: Module._class,
    ast.NamedExpr: Module._walrus,
    ast.With: Module._with,
    **dict.fromkeys([ast.Constant, str], Module._nothing),
    **dict.fromkeys([ast.Import, ast.ImportFrom], Module._import),
    **dict.fromkeys([ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda], Module._function),
    **dict.fromkeys([ast.ListComp, ast.SetComp, ast.DictComp], Module._comprehension),
    ast.GeneratorExp: Module._comprehension,
    **dict.fromkeys([ast.Global, ast.Nonlocal], Module._declaration),
    **dict.fromkeys([ast.ExceptHandler, ast.MatchAs, ast.MatchStar], Module._capture),
    ast.MatchMapping: Module._capture,
    **dict.fromkeys([ast.Try, ast.TryStar], Module._try),
    **dict.fromkeys([ast.If, ast.IfExp, ast.BoolOp], Module._condition),
}


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as of a bad escape in the user's code
        return ast.parse(text)


def _extended(meaning: Referent | None, part: str) -> Referent | None:
    return meaning and Referent((*meaning.path, part), meaning.origin, False)


def _only_base(scope: PythonScope) -> Assigned | None:
    """What `self` is an instance of in a class, besides that class."""
    if isinstance(scope.node, ast.ClassDef) and len(scope.node.bases) == 1 and scope.parent:
        return Assigned(scope.node.bases[0], scope.parent, is_instance=True)
    return None


def _last_name(node: ast.AST) -> str:
    return node.attr if type(node) is ast.Attribute else node.id if type(node) is ast.Name else ""


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _is_fallback(caught: Iterable[ast.expr | None], body: list[ast.stmt]) -> bool:
    """Whether some errors are caught for the sake of a name or argument that may be missing."""
    names = {
        _last_name(each) if each else "Exception"
        for kind in caught
        for each in (kind.elts if isinstance(kind, ast.Tuple) else [kind])
    }
    # A wide net around much code is there for other failures.
    is_short = len(body) == 1 or all(isinstance(s, ast.Import | ast.ImportFrom) for s in body[:-1])
    return bool(names & _MISSING_NAME or (is_short and names & {*_ANY_ERROR, "TypeError"}))


def _unquoted(node: ast.Constant, text: str) -> ast.expr | None:
    """The expression in a plainly quoted string, with the positions that it has in the file."""
    width = (node.end_col_offset or 0) - node.col_offset
    if node.end_lineno != node.lineno or width != len(text.encode()) + 2:
        return None
    try:
        statements = parse(text).body
    except (SyntaxError, ValueError):
        return None
    if len(statements) != 1 or not isinstance(statements[0], ast.Expr):
        return None
    for each in ast.walk(statements[0]):
        if isinstance(each, ast.expr | ast.keyword):
            each.lineno = each.end_lineno = node.lineno
            each.col_offset += node.col_offset + 1
            each.end_col_offset = (each.end_col_offset or 0) + node.col_offset + 1
    return statements[0].value
