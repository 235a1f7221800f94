"""Outline Java."""

import re
from functools import lru_cache

import tree_sitter_java
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from indexer.code.languages.blocks import Block
from indexer.code.languages.braces import (
    MAX_HEAD,
    BlockReader,
    Frame,
    FrameKind,
    Head,
    Scope,
    node_text,
)
from indexer.code.languages.braces_source import group_end, one_line
from indexer.code.outline import Import, SymbolKind

_GRAMMAR = Language(tree_sitter_java.language())

_PACKAGE = re.compile(r"(?:@.*[ )])?package ([\w$. ]+)")
_IMPORT = re.compile(r"import (?:static )?([\w$. ]+)\. ?([\w$]+|\*) ?")
_TYPES: dict[str, FrameKind] = {
    "class_declaration": "class",
    "record_declaration": "class",
    "enum_declaration": "enum",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
}
_METHODS = {"method_declaration", "constructor_declaration", "compact_constructor_declaration"}


def read_block(data: bytes, start: int, scope: Scope) -> Block:
    return _Reader(data, start, scope).read()


class _Reader(BlockReader):
    separator = "."

    def parse(self, head: bytes) -> tuple[Head, ...] | None:
        found = _parse(head, self.frame.kind == "interface", self.frame.name)
        return found and found[1]

    def declaration(self, at: int) -> int:
        data, frame = self.data, self.frame
        if data[at] == ord(";"):
            if frame.kind == "enum":
                self.scope = (*self.scope[:-1], replace(frame, kind="class"))
            return at + 1
        if frame.kind == "enum":
            return self.enum_value(at)
        mark, end = self.head_end(at)
        if end - at > MAX_HEAD:
            return self.member(at, mark, end)
        if mark == b";" and frame.kind == "file":
            return self._preamble(at, end)
        if mark == b"{":
            if one_line(data[at:end]) in ("", "static"):
                return self.define((), at, group_end(data, end))
            found = _parse(data[at:end], frame.kind == "interface", frame.name)
            if found and found[0]:
                return self._type(found[0], found[1], at, end)
        return self.member(at, mark, end)

    def trailer(self, at: int) -> int:
        # The semicolon after the last value of an enum is no spare one.
        if self.frame.kind == "enum" and self.data[self.next_code(at)] == ord(";"):
            return at
        return super().trailer(at)

    def _preamble(self, start: int, end: int) -> int:
        code = one_line(self.data[start:end])
        if package := _PACKAGE.fullmatch(code):
            self.scope = (Frame("file", package[1].replace(" ", "") + "."),)
        elif found := _IMPORT.fullmatch(code):
            source, name = found[1].replace(" ", ""), found[2]
            self.items.append(Import(name, source, "" if name == "*" else name, self.line(start)))
        else:
            self.broken(start, end)
        return end + 1

    def _type(self, kind: FrameKind, heads: tuple[Head, ...], start: int, brace: int) -> int:
        head, *components = heads
        hidden = self.frame.hidden or head.private
        outer = self.scope
        frame = Frame(kind, f"{self.qualified(head.name)}.", head.name, hidden)
        end = self.open(frame, head, start, brace)
        if self.scope != outer:
            self.items += [self.definition(each, start, brace, b"") for each in components]
        return end


@lru_cache(maxsize=10_000)
def _parse(
    head: bytes, in_interface: bool, owner: str
) -> tuple[FrameKind | None, tuple[Head, ...]] | None:
    """Return the kind of type that a head opens, if any, and what it declares."""
    code = one_line(head)
    # A method of an annotation reads as any other without its default.
    bare = re.sub(r"(?<=\(\)) default\b.*", "", code)
    for ending in " {}", ";":
        root = Parser(_GRAMMAR).parse(f"class _ {{{bare}{ending}}}".encode()).root_node
        body = None if root.has_error else root.children[0].child_by_field_name("body")
        if body and body.named_child_count == 1:
            node = body.named_children[0]
            if (
                node.type != "compact_constructor_declaration"
                or node_text(node.child_by_field_name("name")) == owner
            ):
                return _TYPES.get(node.type), _heads(node, code, in_interface)
    return None


def _heads(node: Node, code: str, in_interface: bool) -> tuple[Head, ...]:
    modifiers = node.children[0].children if node.children[0].type == "modifiers" else []
    words = {each.type for each in modifiers}
    annotations = tuple(
        node_text(each.child_by_field_name("name"))
        for each in modifiers
        if each.type.endswith("annotation")
    )
    is_public = words & {"public", "protected"} or (in_interface and "private" not in words)
    head = Head(
        node_text(node.child_by_field_name("name")),
        SymbolKind.METHOD,
        code,
        decorators=annotations,
        deprecated="" if {"Deprecated", "java.lang.Deprecated"} & {*annotations} else None,
        private=not is_public,
    )
    parameters = node.child_by_field_name("parameters")
    declared = (
        [each for each in parameters.named_children if each.type != "receiver_parameter"]
        if parameters
        else []
    )
    if node.type in _METHODS:
        return (replace(head, overload=f"({', '.join(map(_simple_type, declared))})"),)
    if node.type in _TYPES:
        components = (
            Head(_variable(each), SymbolKind.PROPERTY, node_text(each)) for each in declared
        )
        return replace(head, kind=SymbolKind.CLASS, bases=_bases(node)), *components
    kind = (
        SymbolKind.CONSTANT if in_interface or {"static", "final"} <= words else SymbolKind.PROPERTY
    )
    return tuple(
        replace(head, name=node_text(each.child_by_field_name("name")), kind=kind)
        for each in node.children_by_field_name("declarator")
    )


def _variable(parameter: Node) -> str:
    return node_text(parameter.child_by_field_name("name") or parameter.named_children[-1])


def _erased(written: str) -> str:
    """Return a type without its annotations and type arguments."""
    written, count = re.sub(r"@[\w.]+(?:\([^()]*\))?", "", written), 1
    while count:
        written, count = re.subn(r"<[^<>]*>", "", written)
    return written.replace(" ", "")


def _simple_type(parameter: Node) -> str:
    written = next(each for each in parameter.named_children if each.type != "modifiers")
    name = _erased(node_text(written)).rpartition(".")[2]
    if parameter.type == "spread_parameter":
        return f"{name}..."
    return name + _erased(node_text(parameter.child_by_field_name("dimensions")))


def _bases(node: Node) -> tuple[str, ...]:
    types: list[Node] = []
    for child in node.children:
        if child.type == "superclass":
            types += child.named_children
        elif child.type in ("super_interfaces", "extends_interfaces"):
            types += child.named_children[0].named_children
    return tuple(_erased(node_text(each)) for each in types)
