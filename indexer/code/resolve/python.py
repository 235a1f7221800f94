"""Look a dotted name up as Python does: packages, re-exports, `import *`, aliases and bases."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from posixpath import basename, dirname

from indexer.code.outline import Definition, Import, SymbolKind
from indexer.code.resolve import cython
from indexer.code.resolve.names import Absent, Found, Reason, Symbol
from indexer.code.symbols import is_outlined, split, whole_file
from indexer.code.tree import SourceFile, Tree

_DEEPEST_SCOPE = 12  # that is remembered for the names in it
_MODULE = whole_file(SymbolKind.MODULE)
_SOURCES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
# Where common base classes come from. They are imported to see their members, hence a fixed list.
_STANDARD_MODULES = {
    *("abc", "argparse", "ast", "builtins", "collections", "collections.abc", "contextlib"),
    *("ctypes", "datetime", "enum", "io", "json", "logging", "pathlib", "threading", "typing"),
}
# Decorators that add no names to a class.
_PLAIN_DECORATORS = {"dataclass", "final", "total_ordering", "unique", "runtime_checkable"}
_REGISTRATION = re.compile(
    r"""(?P<function>[\w.]+)\(\s*["']\w+["'],\s*["'](?P<module>\w+(?:\.\w+)+)["']"""
)
_NONE = re.compile(r"=\s*None\s*(?:#|$)")
_NAMED_TUPLE = re.compile(r"[\w\s.=(]*namedtuple\([^,]*,([^)]*)")
_DECORATOR_STRING = re.compile(r"""@[\w.]+\(\s*["']([\w.]+)["']""")

# What is being looked up further up the stack, so that a cycle of imports or bases ends.
Trail = frozenset[tuple[str, str, str]]
_BASES = "()"  # in place of a name in a trail


def resolve(tree: Tree, name: str) -> Found:
    """The definition that an absolute name reaches."""
    return tree.remember(name, lambda: _resolve(tree, name))


def _resolve(tree: Tree, name: str) -> Found:
    outer, _, leaf = name.rpartition(".")
    if outer and name.count(".") < _DEEPEST_SCOPE and (scope := _only_scope(tree, outer)):
        return _member(scope, leaf, frozenset()) if isinstance(scope, Symbol) else scope
    return _absolute(tree, name, frozenset())


def _only_scope(tree: Tree, name: str) -> Found | None:
    """Where all that is below a name is sought. None if a submodule competes with a binding."""

    def find() -> Found | None:
        outer, _, leaf = name.rpartition(".")
        if not outer:
            return resolve(tree, name)
        if not isinstance(package := _only_scope(tree, outer), Symbol):
            return package
        found, module = resolve(tree, name), _submodule(package, leaf)
        return found if module is None or module.is_same(found) else None

    return tree.remember(("scope", name), find)


def resolve_in(tree: Tree, path: str, written: str) -> Found:
    """The definition that a name reaches in a file: among its globals, or else as imports do."""
    module, (first, *rest) = Symbol(tree, path, _MODULE), written.split(".")
    if is_outlined(path) or _directory(module):
        found = _descend(module, [first, *rest], frozenset())
    else:
        found = _bound(module, tree.source_binding(path, first), first, frozenset())
        found = _descend(found, rest, frozenset()) if isinstance(found, Symbol) else found
    return found if isinstance(found, Symbol) else resolve(tree, written)


def is_importable(tree: Tree, name: str) -> bool:
    """Whether `import name` works. It does not for what a package binds by `import x as name`."""
    outer, _, leaf = name.rpartition(".")
    found = resolve(tree, name)
    if not outer or isinstance(found, Absent):
        return True
    package = resolve(tree, outer)
    if found.kind is not SymbolKind.MODULE or not is_importable(tree, outer):
        return False
    if isinstance(package, Absent) or _submodule(package, leaf):
        return True
    return isinstance(_global(package, leaf, frozenset()), Absent)  # it is registered at run time


def is_attribute(tree: Tree, name: str) -> bool:
    """Whether a name works as it is written. `from .tune import tune` breaks `pkg.tune.x`."""
    outer, _, leaf = name.rpartition(".")
    scope = resolve(tree, outer) if outer else None
    if not isinstance(scope, Symbol):
        return True
    return isinstance(_member(scope, leaf, frozenset()), Symbol) and is_attribute(tree, outer)


def source_of(module: Symbol, statement: Import) -> Found:
    """The module from which one of a module's statements imports."""
    return _source(module, statement.source, frozenset())


def followed(symbol: Symbol, trail: Trail = frozenset()) -> Found:
    """What an alias stands for. Any other symbol stands for itself."""
    if symbol.is_opaque:
        return Absent(Reason.OUTSIDE, symbol)
    if symbol.kind is not SymbolKind.ALIAS:
        return symbol
    if (step := (symbol.path, symbol.definition.name, "=")) in trail:
        return Absent(Reason.RUN_TIME, symbol)
    target = _written_in(symbol, symbol.definition.target, trail | {step})
    if isinstance(target, Absent):
        return Absent(Reason.OUTSIDE, symbol)
    return followed(target, trail | {step})


def module_name(tree: Tree, path: str) -> str:
    """The dotted name of a file, counted from the outermost package that holds it."""
    parts = path.rpartition(".")[0].removesuffix("/__init__").split("/")
    depths = (at for at in range(len(parts)) if _is_package(tree, "/".join(parts[: at + 1])))
    return ".".join(parts[next(depths, len(parts) - 1) :])


def public_names(symbol: Symbol) -> Iterator[str]:
    """The names that reach a symbol through the packages above it, shortest first."""
    modules = module_name(symbol.tree, symbol.path).split(".")
    own = [symbol.definition.name] if symbol.definition.name else []
    for length in range(1, len(modules)) if own else ():
        if symbol.is_same(resolve(symbol.tree, name := ".".join(modules[:length] + own))):
            yield name
    if own and symbol.path.endswith(cython.SUFFIXES):
        modules = _compiled_into(symbol, modules)
    yield ".".join(modules + own)


def _compiled_into(symbol: Symbol, modules: list[str]) -> list[str]:
    """The module that has a Cython definition. Its file may be only a part of that one's source."""
    tree = symbol.tree
    stems = (each[:-4] for each in tree.names(dirname(symbol.path)) if each.endswith(".pyx"))
    for module in ([*modules[:-up], stem] for stem in stems for up in (2, 1)):
        if isinstance(resolve(tree, ".".join([*module, symbol.definition.name])), Symbol):
            return module
    return modules


def bases(symbol: Symbol) -> Iterator[Symbol]:
    """A class and those of its ancestors that are mirrored, nearest first."""
    seen = [symbol]
    for each in seen:
        yield each
        for base in _bases(each, frozenset()):
            base = followed(base) if isinstance(base, Symbol) else base
            if isinstance(base, Symbol) and not any(map(base.is_same, seen)):
                seen.append(base)


def top_level(tree: Tree, name: str) -> Symbol | None:
    """The package or module that `import name` finds in a tree or its submodules."""
    return tree.remember(("import", name), lambda: _top_level(tree, name))


def _top_level(tree: Tree, name: str) -> Symbol | None:
    found = [
        Symbol(each, file.path, _MODULE)
        for each in tree.with_submodules
        for file in each.codebase.symbols(name, "")
        if file.kind is SymbolKind.MODULE
        and name not in sys.stdlib_module_names
        and each.blob(file.path)
        and module_name(each, file.path) == name
    ]
    return min(found, key=_remoteness, default=None)


def _remoteness(module: Symbol) -> tuple[bool, int, bool]:
    return not _directory(module), module.path.count("/"), module.path.endswith(".pyi")


def _is_package(tree: Tree, directory: str) -> bool:
    return basename(directory) != "src" and tree.exists(f"{directory}/__init__.py")


def _directory(module: Symbol) -> str | None:
    """Where a package keeps its modules. None for a plain module."""
    directory, _, file = module.path.rpartition("/")
    return directory if file.startswith("__init__.") else None


def _module_at(tree: Tree, stem: str) -> Symbol | None:
    return tree.remember(("module", stem), lambda: _find_module(tree, stem))


def _find_module(tree: Tree, stem: str) -> Symbol | None:
    for suffix in _SOURCES:
        if tree.blob(stem + suffix):
            return Symbol(tree, stem + suffix, _MODULE)
    if path := cython.source_of(tree, stem):
        return Symbol(tree, path, _MODULE)  # whose outline says that it may have any name
    return Symbol(tree, stem + _SOURCES[0], _MODULE) if tree.is_directory(stem) else None


def _submodule(package: Symbol, name: str) -> Symbol | None:
    directory = _directory(package) if package.kind is SymbolKind.MODULE else None
    return _module_at(package.tree, f"{directory}/{name}") if directory and name else None


def _absolute(tree: Tree, name: str, trail: Trail) -> Found:
    first, *rest = name.split(".")
    top = top_level(tree, first)
    return _descend(top, rest, trail) if top else Absent(Reason.OUTSIDE, None, first)


def _descend(scope: Symbol, parts: Sequence[str], trail: Trail) -> Found:
    if not parts:
        return scope
    first, rest = parts[0], parts[1:]
    # `from .tune import tune` hides the module `tune`, but `import pkg.tune.x` still finds it.
    module = _submodule(scope, first) if rest else None
    if module and isinstance(inside := _descend(module, rest, trail), Symbol):
        return inside
    found = _member(scope, first, trail)
    if module and module.is_same(found):
        return inside
    other = _descend(found, rest, trail) if isinstance(found, Symbol) else found
    if module is None or isinstance(other, Symbol):
        return other
    # Either may be meant, so a module that is bound over the submodule proves nothing alone.
    is_module = isinstance(found, Symbol) and found.kind is SymbolKind.MODULE
    is_lacking = isinstance(inside, Absent) and inside.reason is Reason.MISSING
    return other if is_module and is_lacking else inside


def _member(scope: Symbol, name: str, trail: Trail) -> Found:
    target = followed(scope, trail)
    if isinstance(target, Absent):
        return Absent(target.reason, scope, name)
    if target.kind is SymbolKind.CLASS:
        found = _class_member(target, name, trail)
        return found if isinstance(found, Symbol) else _tuple_field(target, name) or found
    if target.kind is not SymbolKind.MODULE:
        # A value's attributes depend on its type.
        return _tuple_field(target, name) or Absent(Reason.OUTSIDE, target, name)
    found = _global(target, name, trail)
    if isinstance(found, Absent):
        module = _submodule(target, name)
        # A stub beside a registered module may tell of only a part of it.
        if module is None or module.path.endswith(".pyi"):
            return _registered_module(found, trail) or module or found
        return module
    return found


def _tuple_field(owner: Symbol, name: str) -> Symbol | None:
    """A field of `Point = namedtuple("Point", "x y")`, or of a class with such a base."""
    is_candidate = owner.kind is SymbolKind.CONSTANT or "namedtuple(" in owner.definition.signature
    fields = _NAMED_TUPLE.match(owner.text) if is_candidate else None
    if fields is None or name not in re.findall(r"\w+", re.sub(r"#.*", "", fields[1])):
        return None
    line, member = owner.definition.line, f"{owner.definition.name}.{name}"
    return Symbol(
        owner.tree, owner.path, Definition(member, SymbolKind.PROPERTY, line, line, line, name)
    )


def _global(module: Symbol, name: str, trail: Trail) -> Found:
    found = _bound(module, module.tree.source(module.path), name, trail)
    return found if isinstance(found, Symbol) else _compiled(module, name) or found


def _compiled(scope: Symbol, name: str) -> Symbol | None:
    """A name in the Cython source of a module or class. Its stub may leave some out."""
    path: str | None = scope.path
    if scope.path.endswith(".pyi"):
        path = cython.source_of(scope.tree, scope.path.removesuffix(".pyi"))
    if path is None or not path.endswith(cython.SUFFIXES):
        return None
    return cython.defined(scope.tree, path).get(f"{scope.definition.name}.{name}".lstrip("."))


def _bound(module: Symbol, file: SourceFile | None, name: str, trail: Trail) -> Found:
    """What a module's own statements bind a name to. The last binding wins."""
    if file is None or (step := (module.path, "", name)) in trail:
        return Absent(Reason.MISSING, module, name)
    reason = Reason.RUN_TIME if file.outline.dynamic else Reason.MISSING
    bindings: Sequence[Definition | Import] = file.imports_of(name)
    if own := file.by_name.get(name):
        bindings = sorted([*_own(own), *bindings], key=partial(_precedence, file), reverse=True)
    for binding in bindings:
        if isinstance(binding, Definition):
            return Symbol(module.tree, module.path, binding)
        found = _imported(module, binding, name, trail | {step})
        if isinstance(found, Symbol):
            return found
        if found.reason is not Reason.MISSING:
            reason = found.reason
    return Absent(Reason.UNPARSED if file.may_hide(name) else reason, module, name)


def _own(definitions: list[Definition]) -> list[Definition]:
    """Of a property, the getter. A registered string is no Python name."""
    found = [each for each in definitions if each.kind is not SymbolKind.REGISTERED]
    return found[:1] if found and found[0].kind is SymbolKind.PROPERTY else found


def _precedence(file: SourceFile, binding: Definition | Import) -> tuple[bool, int]:
    """`name = None` is what stands in for a failed import, so anything else comes first."""
    is_constant = isinstance(binding, Definition) and binding.kind is SymbolKind.CONSTANT
    is_stand_in = is_constant and _NONE.search(file.text(binding.line, binding.line))
    return not is_stand_in, binding.line


def _imported(module: Symbol, statement: Import, name: str, trail: Trail) -> Found:
    source = _source(module, statement.source, trail)
    if statement.name == "*":
        return _exported(source, name, trail) if isinstance(source, Symbol) else source
    found = source
    if statement.member and isinstance(source, Symbol):
        found = _member(source, statement.member, trail)
    if isinstance(found, Symbol) or (statement.optional and found.reason is Reason.MISSING):
        return found
    # The statement shows that the name exists, although we cannot see what it brings.
    line, target = statement.line, ".".join(filter(None, [statement.source, statement.member]))
    said = f"from {statement.source} import {statement.member}" if statement.member else ""
    alias = Definition(
        name, SymbolKind.ALIAS, line, line, line, said or f"import {target}", target=target
    )
    return Symbol(module.tree, module.path, alias, is_opaque=True)


def _source(module: Symbol, written: str, trail: Trail) -> Found:
    """The module that an import statement names."""
    found, rest = module.tree.remember((module.path, written), lambda: _on_disk(module, written))
    return _descend(found, rest, trail) if found else Absent(Reason.OUTSIDE, module, written)


def _on_disk(module: Symbol, written: str) -> tuple[Symbol | None, list[str]]:
    """The module to which files alone lead an import, and the parts of its name that are left."""
    parts = [part for part in written.split(".") if part]
    if dots := len(written) - len(written.lstrip(".")):
        directory = module.path
        for _ in range(dots):
            directory = dirname(directory)
        found = _module_at(module.tree, directory)
    else:
        found = top_level(module.tree, parts.pop(0))
    while found and parts and (inner := _submodule(found, parts[0])):
        if inner.path.endswith(".pyi"):
            break
        found, parts = inner, parts[1:]
    return found, parts


def _exported(source: Symbol, name: str, trail: Trail) -> Found:
    """What `from source import *` binds a name to."""
    module = followed(source, trail)
    if isinstance(module, Absent):
        return module
    file = module.tree.source(module.path)
    if file and file.outline.exports is not None:
        is_exported = name in file.outline.exports
        return _member(module, name, trail) if is_exported else Absent(Reason.MISSING, module, name)
    if name.startswith("_"):
        return Absent(Reason.MISSING, module, name)
    if file and file.possible_exports and name not in file.possible_exports:
        return Absent(Reason.RUN_TIME, module, name)
    found = _global(module, name, trail)
    # Importing from a submodule binds its name in the package too.
    packages = file.imported_through.get(name) if file and isinstance(found, Absent) else None
    if packages and ("" in packages or module_name(module.tree, module.path) in packages):
        return _submodule(module, name) or found
    return found


def _registered_module(absent: Absent, trail: Trail) -> Symbol | None:
    """The module that `pkg.register("name", "some.module")` puts into a dynamic `pkg`."""
    if absent.reason is not Reason.RUN_TIME or (package := absent.scope) is None:
        return None
    if (step := (package.path, "register", absent.part)) in trail:
        return None
    tree = package.tree
    for key in tree.codebase.symbols(absent.part, absent.part):
        file = tree.source(key.path) if key.kind is SymbolKind.REGISTERED else None
        if file is None:
            continue
        for call in file.by_name.get(key.name, []):
            if found := _REGISTRATION.search(file.text(call.first, call.last)):
                caller = Symbol(tree, key.path, _MODULE)
                function = _descend(caller, found["function"].split("."), trail | {step})
                module = _absolute(tree, found["module"], trail | {step})
                is_ours = isinstance(function, Symbol) and function.path == package.path
                if is_ours and isinstance(module, Symbol):
                    return module
    return None


def _class_member(owner: Symbol, name: str, trail: Trail) -> Found:
    file = owner.tree.source(owner.path)
    if file is None or (step := (owner.path, owner.definition.name, name)) in trail:
        return Absent(Reason.MISSING, owner, name)
    if own := _own(file.by_name.get(f"{owner.definition.name}.{name}", [])):
        return Symbol(owner.tree, owner.path, own[-1])
    if compiled := _compiled(owner, name):
        return compiled
    decorators = {each.rpartition(".")[2] for each in owner.definition.decorators}
    is_open = (
        decorators - _PLAIN_DECORATORS or f"{owner.definition.name}.__getattr__" in file.by_name
    )
    if is_open and (bound := _bound_member(owner, file, name)):
        return bound
    reasons = {Reason.RUN_TIME if is_open or _is_patched(owner) else Reason.MISSING}
    standard = None
    for written, base in zip(owner.definition.bases, _bases(owner, trail), strict=True):
        found = _member(base, name, trail | {step}) if isinstance(base, Symbol) else base
        if isinstance(found, Symbol) and not found.is_opaque:
            return found
        if isinstance(found, Absent) and (isinstance(base, Absent) or base.is_opaque):
            found = _foreign_member(owner, written, name)
        if isinstance(found, Symbol):
            standard = standard or found
        else:
            reasons.add(found.reason)
    if owner.path.endswith(cython.SUFFIXES):
        reasons.add(Reason.RUN_TIME)
    elif file.may_hide(name):
        reasons.add(Reason.UNPARSED)
    if hasattr(object, name):
        reasons.add(Reason.OUTSIDE)
    return standard or Absent(max(reasons, key=list(Reason).index), owner, name)


def _bases(owner: Symbol, trail: Trail) -> list[Found]:
    """What a class names as its bases. All its members ask, so only cycles of bases matter."""
    written, step = owner.definition.bases, (owner.path, owner.definition.name, _BASES)
    around = frozenset(each for each in trail if each[2] == _BASES)
    if step in around:
        return [Absent(Reason.MISSING, owner)] * len(written)
    return owner.tree.remember(
        (step, written, around),
        lambda: [_written_in(owner, each, around | {step}) for each in written],
    )


def _is_patched(owner: Symbol) -> bool:
    """Whether a class's own file gives it members with `setattr`."""
    call = f"setattr({owner.definition.name},".encode()
    return owner.tree.remember(
        (owner.path, call), lambda: call in (owner.tree.read(owner.path) or b"")
    )


def _foreign_member(owner: Symbol, base: str, name: str) -> Found:
    """A member of a base class whose source is not at hand."""
    first, dot, rest = base.partition(".")
    imported = _written_in(owner, first, frozenset())
    if isinstance(imported, Symbol):
        base = imported.definition.target + dot + rest if imported.is_opaque else "."
    module, _, leaf = base.rpartition(".")
    if base.startswith(".") or (module and top_level(owner.tree, split(module)[0])):
        return Absent(Reason.RUN_TIME)  # the project's own compiled class
    is_standard = (module or "builtins") in _STANDARD_MODULES
    known = getattr(import_module(module or "builtins"), leaf, None) if is_standard else None
    if known is None:
        return Absent(Reason.OUTSIDE)
    if hasattr(object, name) or not hasattr(known, name):
        return Absent(Reason.MISSING)
    line, target = owner.definition.line, f"{base}.{name}"
    member = f"{owner.definition.name}.{name}"
    alias = Definition(member, SymbolKind.ALIAS, line, line, line, target, target=target)
    return Symbol(owner.tree, owner.path, alias, is_opaque=True)


def _bound_member(owner: Symbol, file: SourceFile, name: str) -> Symbol | None:
    """A C++ field that a class takes on at run time.

    The Python class and the C++ class are then registered under one string, and the C++ class
    has the field's name as a string too.
    """
    fields = [
        (tree, key)
        for tree in owner.tree.with_submodules
        for key in tree.codebase.symbols(name)
        if key.kind is SymbolKind.PROPERTY and "::" in key.name
    ]
    decorators = file.text(owner.definition.first, owner.definition.line) if fields else ""
    if not (registered := _DECORATOR_STRING.search(decorators)):
        return None
    stems = (owner.key.leaf, split(registered[1])[-1])
    for tree, key in fields:
        field = Symbol.at(tree, key) if split(key.scope)[-1].startswith(stems) else None
        if field and (native := tree.source(key.path)):
            for body in native.by_name.get(key.scope, []):
                text = native.text(body.first, body.last)
                if f'"{registered[1]}"' in text and f'"{name}"' in text:
                    return field
    return None


def _written_in(symbol: Symbol, written: str, trail: Trail) -> Found:
    """A name in a definition's own statement: first among its class's members, then global."""
    file, parts = symbol.tree.source(symbol.path), written.split(".")
    scope = symbol.definition.name.rpartition(".")[0]
    sibling = f"{scope}.{parts[0]}"
    if file and scope and sibling != symbol.definition.name and sibling in file.by_name:
        return _descend(
            Symbol(symbol.tree, symbol.path, file.by_name[sibling][-1]), parts[1:], trail
        )
    return _descend(Symbol(symbol.tree, symbol.path, _MODULE), parts, trail)
