"""Rewrite a Python file's imports, and spell new names so that its imports reach them."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from indexer.code.outline import SymbolKind
from indexer.code.resolve import followed, python
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.upgrade.check.judge import Judge
from indexer.upgrade.check.python_scopes import Imported, Module, Path, PythonScope
from indexer.upgrade.check.sources import TextEdit, UserFile

Statement = ast.Import | ast.ImportFrom

_NEXT_COMMA = re.compile(r"(?:[\s\\]|#[^\r\n]*+)*+,")


def named(path: Path) -> Name:
    return Name(".".join(path), Namespace.PYTHON)


def span(source: UserFile, node: ast.expr | ast.stmt | ast.alias | ast.keyword) -> tuple[int, int]:
    end = source.offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
    return source.offset(node.lineno, node.col_offset), end


class Modules:
    """What `import` finds and loads at the target."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.name = cache(self._name)
        self.unloaded = cache(self._unloaded)

    def _name(self, path: Path) -> str | None:
        """The name by which `import` finds a module, which `path` may reach through an alias."""
        found = self._judge.resolve(named(path))
        if isinstance(found, Symbol) and (found := followed(found)).kind is SymbolKind.MODULE:
            return python.module_name(found.tree, found.path)
        return None

    def _unloaded(self, path: Path, known: int) -> int:
        """The length of the last module on a path that its package does not load, or else 0.

        The first `known` parts count as loaded.
        """
        for length in range(len(path), known, -1):
            if self.name(path[:length]) == ".".join(path[:length]):
                package, part = self._judge.resolve(named(path[: length - 1])), path[length - 1]
                file = package.tree.source(package.path) if isinstance(package, Symbol) else None
                imports = (
                    [each for each in file.outline.imports if not each.optional] if file else []
                )
                if not any(
                    e.name == part or e.source.split(".")[:2] == ["", part] for e in imports
                ):
                    return length
        return 0


class Imports:
    """The imports of one file as they will be once those that were surely renamed are mended.

    Those that bind a path in `kept` stay as they are. `is_exported` tells whether another file may
    take a name from this one.
    """

    def __init__(
        self,
        judge: Judge,
        modules: Modules,
        source: UserFile,
        module: Module,
        ours: list[Imported],
        kept: set[Path],
        is_exported: Callable[[str], bool],
    ) -> None:
        self._judge = judge
        self._modules = modules
        self._source = source
        self._module = module
        self._ours = [each for each in ours if not each.is_guarded]
        self._is_exported = is_exported
        self._added: dict[Statement, list[str]] = defaultdict(list)
        self._claimed: dict[str, Path] = {}  # the names that the edits bring into the file
        self._locals: dict[Imported, str] = {}
        self.moved: dict[Imported, Path] = {}
        for each in self._ours:
            today = judge.today(named(each.path))
            is_free = not each.is_relayed and each.target not in kept
            if today and today != named(each.path) and is_free:
                self._move(each, tuple(today.parts))

    def local(self, imported: Imported) -> str:
        return self._locals.get(imported, imported.local)

    def target(self, imported: Imported) -> Path:
        return self.moved.get(imported, imported.path)[: None if _binds_leaf(imported) else 1]

    def spell(self, new: Path, origin: Imported, scope: PythonScope, written: int) -> str | None:
        """How to write a name in a scope, where `written` parts reached the old one from `origin`.

        Notes any import that this needs. None if every way would clash with the file's own names.
        """
        usable = [
            each
            for each in self._ours
            if each.alias.name != "*"
            and new[: len(self.target(each))] == self.target(each)
            and (each is origin or self._is_beside(each, origin, scope))
            and (each in self.moved or self._judge.verdict(named(each.path)).exists)
        ]
        best = max(usable, key=lambda each: (each is origin, len(self.target(each))), default=None)
        if best:
            length = len(self.target(best))
            if depth := self._modules.unloaded(new, length):
                if not (self._anchors(best) and self._claim(new[0], new[:1])):
                    return None
                if not self._is_loaded(new[:depth], origin, scope):
                    self._add(best, f"import {'.'.join(new[:depth])}")
            return ".".join([self.local(best), *new[length:]])
        if not self._anchors(origin):
            return None
        # As many parts as before, but a class is not imported from, nor a module left unloaded.
        length = max(len(new) - written + 1, self._modules.unloaded(new, 1), 1)
        while length > 1 and not self._modules.name(new[: length - 1]):
            length -= 1
        if length > 1 and self._claim(new[length - 1], new[:length]):
            self._add(
                origin, f"from {self._modules.name(new[: length - 1])} import {new[length - 1]}"
            )
            return ".".join(new[length - 1 :])
        if not self._claim(new[0], new[:1]):
            return None
        self._add(origin, f"import {'.'.join(new[: self._modules.unloaded(new, 1) or 1])}")
        return ".".join(new)

    def edits(self) -> Iterator[TextEdit]:
        """The changes to import statements. Ask for them after all names have been spelled."""
        statements = defaultdict(list)
        for each in self._module.imports:
            statements[each.statement].append(each)
        for statement, imports in statements.items():
            if any(each in self.moved for each in imports):
                yield from self._rewritten(statement, imports)
            if lines := self._added.get(statement):
                yield self._after(statement, sorted(set(lines)))

    def _move(self, imported: Imported, new: Path) -> None:
        is_from = isinstance(imported.statement, ast.ImportFrom) and imported.alias.name != "*"
        if new[1:] and not self._modules.name(new[:-1] if is_from else new):
            return
        if not _binds_leaf(imported) and new[0] != imported.path[0]:
            return  # other uses may need the package that it binds
        self.moved[imported] = new
        is_plain = is_from and not imported.alias.asname and new[-1] != imported.local
        if is_plain and self._may_rename(imported) and self._claim(new[-1], new):
            self._locals[imported] = new[-1]

    def _may_rename(self, imported: Imported) -> bool:
        """Whether all that uses an imported name is in sight. If not, `as` keeps the name."""
        name, module = imported.local, self._module
        bindings = [each for scope in module.scopes for each in scope.bindings.get(name, ())]
        return (
            all(each in self._ours and each.path == imported.path for each in bindings)
            and not any(name in scope.outer for scope in module.scopes)
            and not isinstance(imported.scope.node, ast.ClassDef)
            and not self._is_quoted(name, self.moved[imported])
            and not (imported.scope is module.top and self._is_exported(name))
        )

    def _is_quoted(self, name: str, new: Path) -> bool:
        """Whether a string may mean an imported name, as in `__all__` or `cast("nd.Array", x)`."""
        members = re.findall(rf"""["']{name}(?:\.(\w+)|["'(\[])""", self._source.text)
        return any(
            not each or isinstance(self._judge.resolve(named((*new, each))), Symbol)
            for each in members
        )

    @cached_property
    def _read_names(self) -> set[str]:
        firsts = (chain.nodes[0] for chain in self._module.chains)
        return {node.id for node in firsts if isinstance(node, ast.Name)}

    def _claim(self, name: str, path: Path) -> bool:
        """Take a name for `path`, unless the file has another use for it."""
        bindings = [each for scope in self._module.scopes for each in scope.bindings.get(name, ())]
        if not all(isinstance(each, Imported) and each.target == path for each in bindings):
            return False
        is_free = bool(bindings) or name not in self._read_names
        return is_free and self._claimed.setdefault(name, path) == path

    def _is_beside(self, other: Imported, origin: Imported, scope: PythonScope) -> bool:
        """Whether an import is in force wherever `origin` is."""
        holder = scope.holder(other.local)
        if holder is not other.scope or holder is None:
            return False
        bindings = holder.bindings[other.local]
        if not all(isinstance(each, Imported) and each.target == other.target for each in bindings):
            return False
        is_unconditional = other.statement in getattr(holder.node, "body", ())
        is_run_later = scope is not holder and not isinstance(scope.node, ast.ClassDef)
        return is_unconditional and (
            is_run_later or other.statement.lineno <= self._run_end(origin)
        )

    def _run_end(self, imported: Imported) -> int:
        """The last line of the run of import statements in which one stands."""
        last = imported.statement.lineno
        for statement in getattr(imported.scope.node, "body", ()):
            if statement.lineno > last:
                if not isinstance(statement, Statement):
                    break
                last = statement.lineno
        return last

    def _is_loaded(self, module: Path, origin: Imported, scope: PythonScope) -> bool:
        """Whether the file has surely imported a module wherever `origin` is in force."""
        return any(
            self.moved.get(each, each.path)[: len(module)] == module
            and (self._anchors(origin) == [each] or self._is_beside(each, origin, scope))
            for each in self._ours
        )

    def _anchors(self, imported: Imported) -> list[Imported]:
        """The imports that a new one must follow to be in force wherever an imported name is.

        There are several if branches import that name, and none if it is declared `global`.
        """
        bindings = imported.scope.bindings.get(imported.local, ())
        if any(imported.local in scope.outer for scope in self._module.scopes):
            return []
        if imported.statement in getattr(imported.scope.node, "body", ()):
            return [imported]
        return [each for each in bindings if isinstance(each, Imported)]

    def _add(self, origin: Imported, line: str) -> None:
        for each in self._anchors(origin):
            self._added[each.statement].append(line)

    def _rewritten(self, statement: Statement, imports: list[Imported]) -> Iterator[TextEdit]:
        """Names that stay in one module are edited in place, and the others get new statements."""
        places = {each: self._place(each) for each in imports}
        modules = [module for module, _ in places.values()]
        old = statement.module if isinstance(statement, ast.ImportFrom) else None
        home = old if old in modules else modules[0]
        spans = [span(self._source, each.alias) for each in imports]
        start, end = span(self._source, statement)
        if (home is None) != (old is None):  # a module became a package of its own
            lines = [_line(*place) for place in places.values()]
            self._added[statement] += lines[1:]
            yield TextEdit(start, end, lines[0])
            return
        if home and home != old:
            head = re.compile(r"from[\s\\]+(.*?)[\s\\]+import\b", re.S).match(
                self._source.text, start
            )
            assert head
            yield TextEdit(*head.span(1), home)
        last = max(at for at, module in enumerate(modules) if module == home)
        for at, (each, (module, text)) in enumerate(places.items()):
            if module != home:
                self._added[statement].append(_line(module, text))
                yield from self._dropped(spans, at, last)
            elif each in self.moved:
                yield TextEdit(*spans[at], text)

    def _dropped(self, spans: list[tuple[int, int]], at: int, last: int) -> Iterator[TextEdit]:
        """Take one name out of a list in which that at `last` is the last to stay."""
        text, (start, end) = self._source.text, spans[at]
        if "#" not in text[spans[0][0] : spans[-1][1]]:
            yield (
                TextEdit(start, spans[at + 1][0], "")
                if at < last
                else TextEdit(spans[at - 1][1], end, "")
            )
            return
        # Comments stay. They mean brackets, in which a comma may end the list.
        first, stop = self._source.line_around(start)
        if not text[first:start].strip() and text[end:stop].strip() == ",":
            yield TextEdit(first, stop + 1 + text.startswith("\r\n", stop), "")
            return
        yield TextEdit(start, end, "")
        if comma := _NEXT_COMMA.match(text, end):
            yield TextEdit(comma.end() - 1, comma.end(), "")

    def _place(self, imported: Imported) -> tuple[str | None, str]:
        """The module after `from`, if there is one, and the text after `import`."""
        statement, alias = imported.statement, imported.alias
        module = statement.module if isinstance(statement, ast.ImportFrom) else None
        name = alias.name
        if new := self.moved.get(imported):
            if name == "*":
                return self._modules.name(new), name
            if module and new[1:]:
                module, name = self._modules.name(new[:-1]), new[-1]
            else:
                module, name = None, self._modules.name(new) or new[0]
        local = self.local(imported)
        is_aliased = alias.asname or (name not in ("*", local) and _binds_leaf(imported))
        return module, f"{name} as {local}" if is_aliased else name

    def _after(self, statement: Statement, lines: list[str]) -> TextEdit:
        source = self._source
        start, end = span(source, statement)
        indent = source.text[source.line_around(start)[0] : start]
        stop = source.line_around(end)[1]
        if indent.strip() or source.text[end:stop].lstrip()[:1] not in ("", "#"):
            return TextEdit(end, end, "".join(f"; {line}" for line in lines))
        return TextEdit(stop, stop, "".join(source.newline + indent + line for line in lines))


def _binds_leaf(imported: Imported) -> bool:
    return isinstance(imported.statement, ast.ImportFrom) or bool(imported.alias.asname)


def _line(module: str | None, text: str) -> str:
    return f"from {module} import {text}" if module else f"import {text}"
