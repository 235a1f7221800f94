"""Outline Python."""

import re
from collections.abc import Iterator

from tree_sitter import Node, Parser, Query, QueryCursor

from indexer.code.languages import text
from indexer.code.languages.blocks import (
    MAX_DEPTH,
    Block,
    Broken,
    Close,
    Delete,
    Dynamic,
    Export,
    Filler,
    Item,
    Open,
)
from indexer.code.languages.python_source import GRAMMAR, Scope, Source, bare, cut, nests_too_deep
from indexer.code.outline import Definition, Import, SymbolKind

_CALLS = Query(GRAMMAR, "(call arguments: (argument_list)) @call")

_COMPOUND = {
    *("if_statement", "try_statement", "with_statement", "for_statement", "while_statement"),
    *("elif_clause", "else_clause", "except_clause", "finally_clause"),
    *("match_statement", "case_clause", "block"),
}
_SEQUENCES = {"pattern_list", "tuple_pattern", "list_pattern", "expression_list", "tuple", "list"}
_WRAPPERS = {"list_splat_pattern", "list_splat", "parenthesized_expression", "as_pattern_target"}
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_NEVER_ON_IMPORT = re.compile(r'(?:\w+\.)?TYPE_CHECKING|__name__ ?== ?"__main__"')
_ALWAYS_ON_IMPORT = re.compile(r'not (?:\w+\.)?TYPE_CHECKING|__name__ ?!= ?"__main__"')
_PROPERTY = re.compile(r"(?i)property$|\.(?:setter|getter|deleter)$")
_WRITES_MODULE = re.compile(
    rb"""globals\(\)(?:\[[^\n]*?\]\ *=(?!=)|\.(?:update|setdefault)\() | \w\ =\ globals\(\)\ *\n
       | sys\.modules(?:\[|\.get\()__name__[\])] | import_module\(__name__\)
       | sys\.modules\[[^\n]*?\]\ *=(?!=) | setattr\(\s*sys\.modules""",
    re.X,
)


def read_block(data: bytes, start: int, scope: Scope) -> Block:
    """Read one definition, the start of a class, or a paragraph of other statements."""
    piece = cut(data, start, scope)
    code = data[start : piece.end]
    items: list[Item] = [Close(-1)] * (len(scope) - len(piece.outer))
    if nests_too_deep(code):
        items.append(Broken(0, code.count(b"\n") - 1))
        piece = piece._replace(opens=None)
    elif code.strip(b" \n\0"):
        reader = _Reader(code.removesuffix(b"\0"))
        items += reader.read(piece.outer[-1][0] if piece.outer else "", piece.opens is not None)
    inner = (*piece.outer, piece.opens) if piece.opens else piece.outer
    return Block(tuple(items), inner, len(code), code.count(b"\n"), data[start : piece.seen])


class _Reader(Source):
    def __init__(self, code: bytes) -> None:
        super().__init__(code, Parser(GRAMMAR).parse(code).root_node)
        self.items: list[Item] = []

    def read(self, prefix: str, opens: bool) -> list[Item]:
        """Return the block's items. If it `opens` a class, later blocks go on with that."""
        self._suite(self.root, prefix, 0)
        if opens:
            self._leave_open(prefix)
        if b"egister" in self.code or b"REGISTER" in self.code:
            self._registrations()
        mentions = (
            b"globals()" in self.code or b"sys.modules" in self.code or b"(__name__)" in self.code
        )
        if mentions and _WRITES_MODULE.search(bare(self.code)):
            self.items.append(Dynamic())
        if self.root.has_error:
            self.items.append(Broken(self.root.start_point[0], self.last_line(self.root)))
        return self.items

    def _leave_open(self, prefix: str) -> None:
        if self.items and isinstance(self.items[-1], Close):
            self.items.pop()
            return
        # The class did not parse, but its members still need something to close.
        found = re.search(rb"^[ \t]*class\s+([\w\x80-\xff]+)", bare(self.code), re.M)
        name = found[1].decode() if found else "_"
        line = bare(self.code).count(b"\n", 0, found.start()) if found else 0
        heading = Definition(prefix + name, SymbolKind.CLASS, line, line, line, f"class {name}")
        self.items = [Open(heading), Broken(line, self.last_line(self.root))]

    def _suite(self, suite: Node, prefix: str, depth: int, optional: bool = False) -> None:
        """Read the statements of a module or class, and those of their compound statements."""
        if depth > MAX_DEPTH:
            self.items.append(Broken(suite.start_point[0], self.last_line(suite)))
            return
        self._statements(suite.named_children, prefix, depth, optional)

    def _statements(self, nodes: list[Node], prefix: str, depth: int, optional: bool) -> None:
        comments: list[Node] = []
        taken = None
        for index, node in enumerate(nodes):
            if node.type == "comment":
                if comments and comments[-1].start_point[0] + 1 < node.start_point[0]:
                    self._fill(comments, prefix)
                    comments = []
                if self.starts_line(node):
                    comments.append(node)
                elif node != taken:
                    self._fill([node], prefix)
                continue
            if node == taken:
                continue
            if comments and comments[-1].start_point[0] + 1 < node.start_point[0]:
                self._fill(comments, prefix)
                comments = []
            after = nodes[index + 1] if index + 1 < len(nodes) else None
            if node.type in ("function_definition", "class_definition", "decorated_definition"):
                self._definition(node, comments, prefix, depth)
            elif node.type == "expression_statement" and node.children[0].type == "assignment":
                taken = after if after and self._documents(after, node) else None
                self._assignment(node, comments, taken, prefix)
            elif node.type in _COMPOUND:
                self._fill(comments, prefix)
                self._compound(node, prefix, depth, optional)
            else:
                self._fill([*comments, node], prefix)
                self._simple(node, prefix, optional)
            comments = []
        self._fill(comments, prefix)

    def _documents(self, after: Node, statement: Node) -> bool:
        if after.type == "comment":
            return not self.starts_line(after)
        return _is_docstring(after) and after.start_point[0] == statement.end_point[0] + 1

    def _fill(self, nodes: list[Node], prefix: str) -> None:
        if prefix:
            self.items += [Filler(self.plain(node.start_byte, node.end_byte)) for node in nodes]

    def _compound(self, node: Node, prefix: str, depth: int, optional: bool) -> None:
        if node.type == "block" or depth > MAX_DEPTH:
            self._suite(node, prefix, depth + 1, optional)
            return
        optional = optional or node.type != "with_statement"
        condition = node.child_by_field_name("condition")
        test = self.line(condition).strip("()")
        if node.type == "for_statement":
            for target in _targets(node.child_by_field_name("left")):
                self._variable(target, target, None, [], None, prefix)
        for child in node.named_children:
            if child.type not in _COMPOUND:
                self._fill([child], prefix)
            elif child.type != "block":
                if not _ALWAYS_ON_IMPORT.fullmatch(test):
                    self._compound(child, prefix, depth + 1, optional)
            elif not _NEVER_ON_IMPORT.fullmatch(test):
                self._suite(child, prefix, depth + 1, optional)

    def _simple(self, node: Node, prefix: str, optional: bool) -> None:
        if node.type == "delete_statement":
            names = [each for each in _targets(node.named_children[0]) if each.type == "identifier"]
            self.items += [Delete(prefix + self.text(name)) for name in names]
        elif node.type == "type_alias_statement":
            name = self.text(node.named_children[0]).partition("[")[0]
            line, last = node.start_point[0], self.last_line(node)
            signature = self.line(node)
            self.items.append(
                Definition(prefix + name, SymbolKind.ALIAS, line, line, last, signature)
            )
        elif prefix:
            return
        elif node.type in ("import_statement", "import_from_statement"):
            self.items += self._imports(node, optional)
        elif node.type == "expression_statement":
            self._expression(node.children[0])

    def _imports(self, node: Node, optional: bool) -> Iterator[Import]:
        module = node.child_by_field_name("module_name")
        source = self.dotted(module)
        if any(child.type == "wildcard_import" for child in node.children):
            yield Import("*", source, "", node.start_point[0], optional)
        for each in node.children_by_field_name("name"):
            alias = self.text(each.child_by_field_name("alias"))
            name = self.dotted(each.child_by_field_name("name") if alias else each)
            line = each.start_point[0]
            if module:
                yield Import(alias or name, source, name, line, optional)
            else:
                top = name.partition(".")[0]
                yield Import(alias or top, name if alias else top, "", line, optional)

    def _expression(self, node: Node) -> None:
        """Note what a top-level expression does to the module's names."""
        if node.type == "augmented_assignment":
            if self.text(node.child_by_field_name("left")) == "__all__":
                self.items.append(Export("+", self._strings(node.child_by_field_name("right"))))
        elif node.type == "call":
            callee = self.dotted(node.child_by_field_name("function"))
            arguments = _arguments(node)
            if callee == "__all__.extend" and arguments:
                self.items.append(Export("+", self._strings(arguments[0])))
            elif callee in ("__all__.append", "__all__.remove") and arguments:
                name = self.literal(arguments[0])
                operator = "+" if callee.endswith("append") else "-"
                self.items.append(Export(operator, None if name is None else (name,)))
            elif callee in ("exec", "locals().update") or self._is_handed_module(callee, arguments):
                self.items.append(Dynamic())

    def _is_handed_module(self, callee: str, arguments: list[Node]) -> bool:
        if any(self.text(each) in ("__name__", "globals()", "locals()") for each in arguments):
            return True
        # A module may also spell its own name out, as in `fill_module("demo.pool")`.
        strings = [self.literal(each) or "" for each in arguments]
        spelled = bool(strings) and all("." in each and text.is_name(each) for each in strings)
        return spelled and not re.search("register|import|print", callee, re.I)

    def _strings(self, node: Node | None) -> tuple[str, ...] | None:
        """Return the strings of a list, a tuple or a sum of them, or None if it is computed."""
        names: list[str] = []
        pending = [node]
        while pending:
            node = pending.pop()
            if node is None:
                return None
            if node.type in _SEQUENCES:
                for each in _code(node):
                    if (name := self.literal(each)) is None:
                        return None
                    names.append(name)
            elif node.type == "parenthesized_expression" or (
                self.text(node.child_by_field_name("operator")) == "+"
            ):
                pending += reversed(_code(node))
            else:
                return None
        return tuple(names)

    def _assignment(
        self, statement: Node, comments: list[Node], after: Node | None, prefix: str
    ) -> None:
        count = len(self.items)
        for target, value in _bindings(statement.children[0]):
            if target.type != "identifier":
                continue
            if not prefix and self.text(target) == "__all__":
                names = self._strings(value)
                if value:
                    self.items.append(Export("=", names))
            else:
                self._variable(target, statement, value, comments, after, prefix)
        if len(self.items) == count:
            self._fill([*comments, statement], prefix)

    def _variable(
        self,
        target: Node,
        statement: Node,
        value: Node | None,
        comments: list[Node],
        after: Node | None,
        prefix: str,
    ) -> None:
        on_self = target.type == "attribute"
        name = self.text(target.child_by_field_name("attribute") if on_self else target)
        if not name:
            return
        annotation = ""
        if statement.type == "expression_statement":
            annotation = self.line(statement.children[0].child_by_field_name("type"))
        signature = f"{name}: {annotation}" if annotation else name
        while value and value.type == "parenthesized_expression" and _code(value):
            value = _code(value)[0]
        written = self.dotted(value) if value and value.type in ("identifier", "attribute") else ""
        callee = self.text(value.child_by_field_name("function")) if value else ""
        is_field = annotation and not name.isupper() and not re.search("ClassVar|Final", annotation)
        kind, alias = SymbolKind.CONSTANT, ""
        if on_self or (prefix and (is_field or _PROPERTY.search(callee))):
            kind = SymbolKind.PROPERTY
        elif _DOTTED.fullmatch(written):
            kind, alias, signature = SymbolKind.ALIAS, written, f"{signature} = {written}"
        doc = self.doc([*comments, after] if after else comments)
        if name == "__getattr__" and not prefix:
            self.items.append(Dynamic())
        self.items.append(
            Definition(
                prefix + name,
                kind,
                target.start_point[0],
                (comments[0] if comments else statement).start_point[0],
                self.last_line(after or statement),
                signature,
                body=text.checksum(self.plain(*value.byte_range)) if value else 0,
                doc=text.checksum(text.squeeze(doc)),
                target=alias,
                deprecated=text.deprecation(doc),
                private=_is_private(name),
            )
        )

    def _definition(self, whole: Node, comments: list[Node], prefix: str, depth: int) -> None:
        node = whole.child_by_field_name("definition") or whole
        name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name_node is None or body is None:
            return
        name = self.text(name_node)
        decorators = [each.named_children[0] for each in whole.children if each.type == "decorator"]
        names = tuple(
            self.dotted(each.child_by_field_name("function") or each) for each in decorators
        )
        # The grammar puts the comments that start a body before it.
        inside = [
            *(each for each in node.children if each.type == "comment"),
            *body.named_children,
        ]
        first = next((each for each in inside if each.type != "comment"), None)
        docstring = [first] if first and _is_docstring(first) else []
        inside = [each for each in inside if each not in docstring]
        doc = self.doc(comments + docstring)
        options = b"".join(
            self.plain(*each.children[-1].byte_range) for each in decorators if each.type == "call"
        )
        is_class = node.type == "class_definition"
        if is_class:
            kind = SymbolKind.CLASS
        elif not prefix:
            kind = SymbolKind.FUNCTION
        else:
            kind = SymbolKind.PROPERTY if any(map(_PROPERTY.search, names)) else SymbolKind.METHOD
        definition = Definition(
            prefix + name,
            kind,
            name_node.start_point[0],
            (comments[0] if comments else whole).start_point[0],
            self.last_line(whole),
            self._signature(node, name),
            body=0 if is_class else text.checksum(options + self.suite(inside)),
            doc=text.checksum(text.squeeze(doc)),
            bases=self._bases(node),
            decorators=names,
            deprecated=self._deprecation(decorators, names, self.doc(docstring), inside),
            private=_is_private(name),
        )
        if is_class:
            self.items += [Open(definition), Filler(options)]
            if depth < MAX_DEPTH:
                self._statements(inside, f"{prefix}{name}.", depth + 1, False)
            else:
                self.items.append(Broken(definition.line, definition.last))
            self.items.append(Close(definition.last))
            return
        self.items.append(definition)
        if name == "__getattr__" and not prefix:
            self.items.append(Dynamic())
        elif name in ("__init__", "__post_init__") and prefix:
            self._attributes(node, body, prefix)

    def _signature(self, node: Node, name: str) -> str:
        generics = self.line(node.child_by_field_name("type_parameters"))
        if node.type == "class_definition":
            bases = ", ".join(map(self._parameter, _code(node.child_by_field_name("superclasses"))))
            return f"class {name}{generics}({bases})" if bases else f"class {name}{generics}"
        keyword = "async def" if node.children[0].type == "async" else "def"
        parameters = ", ".join(map(self._parameter, _code(node.child_by_field_name("parameters"))))
        returns = self.line(node.child_by_field_name("return_type"))
        return f"{keyword} {name}{generics}({parameters})" + (returns and f" -> {returns}")

    def _parameter(self, node: Node) -> str:
        annotation, value = node.child_by_field_name("type"), node.child_by_field_name("value")
        if node.type == "identifier" or not (annotation or value):
            return self.line(node)
        written = self.line(node.children[0])
        if annotation:
            written += f": {self.line(annotation)}"
        if value:
            written += (" = " if annotation else "=") + self.line(value)
        return written

    def _bases(self, node: Node) -> tuple[str, ...]:
        return tuple(
            self.dotted(base).partition("[")[0]
            for base in _code(node.child_by_field_name("superclasses"))
            if base.type not in ("keyword_argument", "dictionary_splat")
        )

    def _attributes(self, function: Node, body: Node, prefix: str) -> None:
        """Add the attributes that a constructor sets on its first parameter."""
        parameters = _code(function.child_by_field_name("parameters"))
        this = self.text(parameters[0]).partition(":")[0] if parameters else ""
        seen = set()
        pending = [body]
        while pending:
            node = pending.pop()
            if node.type in _COMPOUND:
                pending += reversed(node.named_children)
            elif node.type == "expression_statement" and node.children[0].type == "assignment":
                for target, value in _bindings(node.children[0]):
                    owner = self.text(target.child_by_field_name("object"))
                    if owner and owner == this and self.text(target) not in seen:
                        seen.add(self.text(target))
                        self._variable(target, node, value, [], None, prefix)

    def _deprecation(
        self, decorators: list[Node], names: tuple[str, ...], doc: bytes, statements: list[Node]
    ) -> str | None:
        for decorator, name in zip(decorators, names, strict=True):
            last = name.rpartition(".")[2].lower()
            if "deprecat" in last and not re.search("arg|param|option|keyword", last):
                arguments = decorator.child_by_field_name("arguments")
                return text.note(self.line(arguments)[1:-1])
        # A warning under a condition is about some use of the function, not about all.
        for statement in statements:
            if statement.type == "expression_statement" and statement.children[0].type == "call":
                call = statement.children[0]
                callee = self.text(call.child_by_field_name("function")).rpartition(".")[2]
                if "warn" in callee.lower() and "deprecat" in self.text(call).lower():
                    message = [self.literal(each) or self.line(each) for each in _arguments(call)]
                    return text.note(message[0] if message else "")
            elif statement.type in _COMPOUND and b"return" in (statement.text or b""):
                break
        return text.deprecation(doc)

    def _registrations(self) -> None:
        calls = QueryCursor(_CALLS).captures(self.root).get("call", [])
        for call in sorted(calls, key=lambda call: call.byte_range):
            function = call.child_by_field_name("function")
            callee = self.text(function and (function.child_by_field_name("attribute") or function))
            if "register" not in callee.lower() or not callee.isidentifier():
                continue
            arguments = _arguments(call)
            name = self.literal(arguments[0]) if arguments else None
            if name is None or not (text.registers(callee) and text.is_name(name)):
                continue
            whole, parent = call, call.parent
            if parent and parent.type == "decorator" and parent.parent:
                whole = parent.parent
                decorated = whole.child_by_field_name("definition")
                if decorated is None or decorated.type != "function_definition":
                    continue
                signature = self._signature(
                    decorated, self.text(decorated.child_by_field_name("name"))
                )
                statements = _code(decorated.child_by_field_name("body"))
                body = self.suite([each for each in statements if not _is_docstring(each)])
            else:
                if parent and parent.type == "call":
                    whole = parent
                elif len(arguments) < 2:
                    continue
                # Inside a function, a plain word is more often a key of some other table.
                if "." not in name and whole.start_point[1]:
                    continue
                signature = f'{callee}("{name}")'
                body = self.plain(arguments[0].end_byte, whole.end_byte)
            self.items.append(
                Definition(
                    name,
                    SymbolKind.REGISTERED,
                    arguments[0].start_point[0],
                    whole.start_point[0],
                    self.last_line(whole),
                    signature,
                    text.checksum(body),
                )
            )


def _code(node: Node | None) -> list[Node]:
    """Return a node's children, without comments and punctuation."""
    return [each for each in node.named_children if not each.is_extra] if node else []


def _arguments(call: Node) -> list[Node]:
    return [
        each.child_by_field_name("value") or each if each.type == "keyword_argument" else each
        for each in _code(call.child_by_field_name("arguments"))
    ]


def _targets(node: Node | None) -> Iterator[Node]:
    pending = [node] if node else []
    while pending:
        node = pending.pop()
        if node.type in _SEQUENCES or node.type in _WRAPPERS:
            pending += reversed(_code(node))
        elif node.type in ("identifier", "attribute"):
            yield node


def _bindings(assignment: Node) -> Iterator[tuple[Node, Node | None]]:
    """Yield each target of `a = b, c = value` with the value, or its own part of the value."""
    sides = []
    value: Node | None = assignment
    while value and value.type == "assignment":
        sides.append(value.children[0])
        value = value.child_by_field_name("right")
    for side in sides:
        targets = list(_targets(side))
        parts = _code(value) if value and value.type in _SEQUENCES else []
        if side.type not in _SEQUENCES:
            yield from ((target, value) for target in targets)
        elif targets == _code(side) and len(parts) == len(targets):
            yield from zip(targets, parts, strict=True)
        else:
            # The whole assignment stands for the value, so that no target passes for an alias.
            yield from ((target, assignment) for target in targets)


def _is_docstring(node: Node) -> bool:
    return (
        node.type == "expression_statement"
        and node.child_count == 1
        and node.children[0].type in ("string", "concatenated_string")
    )


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))
