"""The text of Python source: where its blocks end, and what it says apart from its layout."""

import codecs
import re
from bisect import bisect_left
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node, Query, QueryCursor

from indexer.code.languages import text
from indexer.code.languages.blocks import MAX_DEPTH

GRAMMAR = Language(tree_sitter_python.language())

Scope = tuple[tuple[str, int], ...]
"""The open classes: the prefix of their members' names, and how far those are indented."""

_ANY_INDENT = 1000
_STRING = rb"""
    \"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?
  | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'?
"""
_TEXT = re.compile(rb"(\#[^\n]*|%s)" % _STRING, re.X | re.S)
_GAP = re.compile(rb"(?:[ \t\f]*+(?:#.*)?\n)*+([ \t\f]*)")
_COMMENT_PARAGRAPH = re.compile(rb"\n*+(?:#.*\n)++\n")
_DEFINITION = re.compile(rb"@|(?:async[ \t]+)?def[ \t]|class[ \t]+([\w\x80-\xff]+)")
_CLAUSE = re.compile(rb"(?:else|elif|except|finally)\b")
_LAST_COMMA = re.compile(rb",\s*\n\s*(?=[)\]}])")
_LAYOUT = Query(
    GRAMMAR, "(block) @block [(parenthesized_expression) (tuple) (tuple_pattern)] @group"
)
_TAKES_BARE_TUPLE = {"assignment", "return_statement", "for_statement", "for_in_clause"}
_BINDS = re.compile(r"operator$|^(?:attribute|subscript|call|await|conditional_expression)$")


class Fragment(NamedTuple):
    end: int
    seen: int
    outer: Scope
    """The classes that are still open at its start."""
    opens: tuple[str, int] | None = None


def cut(data: bytes, start: int, scope: Scope) -> Fragment:
    """Return the extent of the block that starts on the line at `start`."""
    if not scope and (comments := _COMMENT_PARAGRAPH.match(data, start)):
        return Fragment(comments.end(), comments.end(), scope)
    at, indent = _next_code(data, start)
    while scope and indent < scope[-1][1]:
        scope = scope[:-1]
    opens = None
    while True:
        definition = _DEFINITION.match(data, at)
        if definition and definition[1] and not opens and len(scope) < MAX_DEPTH:
            body, deeper = _next_code(data, _statement_end(data, at, _ANY_INDENT))
            if deeper > indent:
                opens = (scope[-1][0] if scope else "") + definition[1].decode() + ".", deeper
                at, indent = body, deeper
                continue
        end = _statement_end(data, at, indent)
        decorates = data.startswith(b"@", at)
        if end == len(data):
            return Fragment(end, end, scope, opens)
        at, following = _next_code(data, end)
        goes_on = following == indent and (
            decorates
            or _CLAUSE.match(data, at)
            or not (definition or data[end] == 10 or _DEFINITION.match(data, at))
        )
        if not goes_on:
            return Fragment(end, data.find(b"\n", at) + 1 or len(data), scope, opens)


def without_definitions(data: bytes) -> bytes:
    """Return a module's code with blank lines in place of its top-level functions and classes."""
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    kept, start = [], 0
    while start < len(data):
        at, indent = _next_code(data, start)
        end = _statement_end(data, at, indent)
        is_dropped = not indent and _DEFINITION.match(data, at)
        kept.append(b"\n" * data.count(b"\n", start, end) if is_dropped else data[start:end])
        start = end
    return b"".join(kept)


def _next_code(data: bytes, start: int) -> tuple[int, int]:
    """Return the offset and the indent of the first code from the line at `start` on."""
    gap = _GAP.match(data, start)
    assert gap
    return gap.end(), len(gap[1])


@cache
def _tokens(indent: int) -> re.Pattern[bytes]:
    """Return a pattern for brackets, and for line ends that no deeper line follows."""
    deeper = rb"\n++[ \t]{%d}(?=[ \t]*+[^\n])" % (indent + 1)
    skipped = rb"""[^"'\#()\[\]{}\\\n]++ | %s | \#[^\n]*+ | \\. | %s""" % (_STRING, deeper)
    return re.compile(rb"(?:%s)*+ (.?)" % skipped, re.X | re.S)


def _statement_end(data: bytes, start: int, indent: int) -> int:
    """Return the end of the line at `start`, with its continuations and all deeper lines."""
    match = _tokens(min(indent, _ANY_INDENT)).match
    depth, at = 0, start
    while (token := match(data, at)) and token[1]:
        at = token.end()
        if token[1] in b"([{":
            depth += 1
        elif token[1] != b"\n":
            depth -= 1
        else:
            code, following = _next_code(data, at)
            if following > indent or (depth > 0 and not _starts_definition(data, code)):
                at = code
            else:
                return at
    return len(data)


def _starts_definition(data: bytes, at: int) -> bool:
    """A definition ends any bracket that was left open, so that the fault stays in its block."""
    return _DEFINITION.match(data, at) is not None and not data.startswith(b"@ ", at)


def bare(code: bytes) -> bytes:
    """Return code without its strings and comments, line for line."""
    return _TEXT.sub(lambda found: b"\n" * found[0].count(b"\n"), code)


def nests_too_deep(code: bytes) -> bool:
    """Return whether brackets nest deeper than Python allows. Such trees are slow to walk."""
    if len(code) < 5000:
        return False
    brackets = re.findall(rb"[][(){}]", bare(code))
    return max(accumulate(1 if each in b"([{" else -1 for each in brackets), default=0) > 200


class Source:
    """A parsed block."""

    def __init__(self, code: bytes, root: Node) -> None:
        self.code = code
        self.root = root

    def text(self, node: Node | None) -> str:
        return self.code[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def dotted(self, node: Node | None) -> str:
        return "".join(self.text(node).replace("\\\n", "").split())

    def line(self, node: Node | None) -> str:
        """Return an expression on one line, without comments and in the usual style."""
        if node is None or node.type == "identifier":
            return self.text(node)
        parts = _TEXT.split(self.code[node.start_byte : node.end_byte])
        strings = [_requote(each) for each in parts[1::2] if not each.startswith(b"#")]
        parts[1::2] = [b"" if each.startswith(b"#") else b"\0" for each in parts[1::2]]
        code = text.one_line(_LAST_COMMA.sub(b"", b"".join(parts)))
        return text.weave(code, strings).decode(errors="replace").replace("\n", " ")

    def literal(self, node: Node) -> str | None:
        """Return what stands between the quotes of a string, or None for other code."""
        strings = node.named_children if node.type == "concatenated_string" else [node]
        strings = [each for each in strings if not each.is_extra]
        if any(each.type != "string" or each.child_count < 2 for each in strings):
            return None
        if node.type == "string" and any(each.type == "interpolation" for each in node.children):
            return None
        return b"".join(
            self.code[each.children[0].end_byte : each.children[-1].start_byte] for each in strings
        ).decode(errors="replace")

    def doc(self, nodes: list[Node]) -> bytes:
        """Return the words of comments and docstrings."""
        return b"\n".join(
            text.prose(self.code[node.start_byte : node.end_byte])
            if node.type == "comment"
            else (self.literal(node.children[0]) or "").encode()
            for node in nodes
        )

    def starts_line(self, node: Node) -> bool:
        return not self.code[node.start_byte - node.start_point[1] : node.start_byte].strip()

    def last_line(self, node: Node) -> int:
        row, column = node.end_point
        if column and not self.code[node.end_byte - 1 : node.end_byte].isspace():
            return row
        written = self.code[node.start_byte : node.end_byte]
        return node.start_point[0] + written.rstrip().count(b"\n")

    def plain(self, start: int, end: int) -> bytes:
        """Return a stretch of code without what a formatter may change."""
        parts = _TEXT.split(self._layout[0][start:end])
        texts = [
            text.fenced(each.lstrip(b"#")) if each.startswith(b"#") else _unquote(each)
            for each in parts[1::2]
        ]
        code = text.squeeze(b"\0".join(parts[::2])).replace(b"\\", b"").replace(b";", b"")
        code = code.replace(b",)", b")").replace(b",]", b"]").replace(b",}", b"}")
        return text.weave(code, texts)

    def suite(self, statements: list[Node]) -> bytes:
        """Return `plain` statements, with the sizes of their blocks in place of indentation."""
        if not statements:
            return b""
        stretches = [[statements[0].start_byte, statements[0].end_byte]]
        for statement in statements[1:]:
            if self.code[stretches[-1][1] : statement.start_byte].strip():
                stretches.append([statement.start_byte, statement.end_byte])
            stretches[-1][1] = statement.end_byte
        _, starts, sizes = self._layout
        first = next((each for each in statements if not each.is_extra), statements[-1])
        inner = sizes[
            bisect_left(starts, first.start_byte + 1) : bisect_left(starts, stretches[-1][1])
        ]
        return b"".join(self.plain(*each) for each in stretches) + repr(inner).encode()

    @cached_property
    def _layout(self) -> tuple[bytes, list[int], list[int]]:
        """The code without needless brackets, and the start and size of each nested block."""
        found = QueryCursor(_LAYOUT).captures(self.root)
        code = bytearray(self.code)
        for group in found.get("group", ()):
            parent = group.parent.type if group.parent else ""
            parts = [each for each in group.children if not each.is_extra]
            if group.has_error or _BINDS.search(parent):
                continue
            if group.type == "parenthesized_expression":
                needless = [parts[0], parts[-1]]
            elif parent in _TAKES_BARE_TUPLE and len(parts) > 4:
                needless = [parts[0], *(each for each in parts[-2:] if each.type in ",)")]
            else:
                continue
            for mark in needless:
                code[mark.start_byte] = ord(" ")
        blocks = sorted(
            (block.start_byte, sum(not each.is_extra for each in block.named_children))
            for block in found.get("block", ())
        )
        return bytes(code), [start for start, _ in blocks], [size for _, size in blocks]


def _unquote(string: bytes) -> bytes:
    """Return a string in a form that does not depend on its kind of quotes."""
    quotes = 3 if string.startswith((b"'''", b'"""')) else 1
    return b'"%s"' % string[quotes:-quotes].replace(b'\\"', b'"').replace(b"\\'", b"'")


def _requote(string: bytes) -> bytes:
    """Return a string as if it were written with double quotes."""
    if string.startswith(b"'''"):
        return b'"""' + string[3:-3] + b'"""'
    if string.startswith(b"'") and b'"' not in string:
        return b'"' + string[1:-1].replace(b"\\'", b"'") + b'"'
    return string
