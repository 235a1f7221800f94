"""Read a language of braces and semicolons, declaration by declaration.

Only the head of a declaration is parsed, which is all up to its body or its initial value. The
rest is stepped over by its brackets and hashed, so nothing inside a function can hide a name.
"""

import re
from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from indexer.code.languages import text
from indexer.code.languages.blocks import MAX_DEPTH, Block, Broken, Close, Filler, Item, Open
from indexer.code.languages.braces_source import (
    COMMENT,
    Marks,
    Unclosed,
    group_end,
    one_line,
    plain,
    without_comments,
)
from indexer.code.outline import Definition, SymbolKind

MAX_HEAD = 20_000
"""A longer head is not parsed."""

WHOLE_FILE = Broken(-(10**9), 10**9)
"""Where braces do not pair up, any name may be missing or in the wrong scope."""

_SPACE = re.compile(rb"\s*+")
_GAP = re.compile(rb"(?:\s++|%s)*+" % COMMENT)
_COMMENT = re.compile(COMMENT)
_TRAILER = re.compile(rb"[ \t;]*+(?:%s)?" % COMMENT)
_BLANK_LINE = re.compile(rb"[ \t]*\n[ \t]*\n")
_HEAD = Marks(b"([{};<>=:")
_STATEMENT = Marks(b"([{};,")
_OPERATOR = re.compile(rb"operator(?<!\woperator)\s*[^\w\s(]*$")
_AFTER_PARAMETERS = re.compile(rb"\)(?:\s*+(?:noexcept|[A-Z0-9]*+_[A-Z0-9_]++))*+\s*+$")
_NEXT_VARIABLE = re.compile(rb"(?:\s|%s)*+[*&]*\s*(\w+)\s*(?:\[\w*\]\s*)*([=;,{])" % COMMENT)
_ENUM_VALUE = re.compile(rb"(?:@[\w.]++\s*+(?:\([^()]*\))?\s*+)*+([\w$\x80-\xff]++)")


FrameKind = Literal["file", "namespace", "class", "interface", "enum"]


class Frame(Struct, frozen=True, gc=False):
    """An open namespace, class or list of enum values."""

    kind: FrameKind
    prefix: str
    """What the names of its members start with."""
    name: str = ""
    hidden: bool = False
    """Whether all of it is private."""
    private: bool = False
    """Whether the members from here on are private."""
    typedef: bool = False

    @property
    def is_type(self) -> bool:
        return self.kind not in ("file", "namespace")


Scope = tuple[Frame, ...]
_FILE = Frame("file", "")


class Head(Struct, frozen=True, gc=False):
    """What the head of a declaration says about one name."""

    name: str
    kind: SymbolKind
    signature: str
    overload: str = ""
    target: str = ""
    bases: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()
    deprecated: str | None = None
    private: bool = False


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _follows_parameters(before: bytes) -> bool:
    return _AFTER_PARAMETERS.search(without_comments(before)) is not None


class BlockReader(ABC):
    """Reads one block: declarations up to a blank line."""

    separator: ClassVar[str]

    def __init__(self, data: bytes, start: int, scope: Scope) -> None:
        self.data = data
        self.start = start
        self.scope = scope
        self.items: list[Item] = []
        self.comments: list[tuple[int, int]] = []
        """The comments since the last declaration, which may document the next."""
        self.reach = start
        """The furthest offset that had a say, where that is past the declaration."""
        self._counted = start, 0

    @abstractmethod
    def declaration(self, at: int) -> int:
        """Read what starts at `at` and return its end. Raises `Unclosed`."""

    @abstractmethod
    def parse(self, head: bytes) -> tuple[Head, ...] | None:
        """Return the functions or variables that a head declares, or None if it does not parse."""

    def qualified(self, name: str) -> str:
        return self.frame.prefix + name

    @property
    def frame(self) -> Frame:
        return self.scope[-1] if self.scope else _FILE

    def line(self, at: int) -> int:
        known, line = self._counted
        if at < known:
            return line - self.data.count(b"\n", at, known)
        self._counted = at, line + self.data.count(b"\n", known, at)
        return self._counted[1]

    def skip_space(self, at: int) -> int:
        found = _SPACE.match(self.data, at)
        assert found
        return found.end()

    def next_code(self, at: int) -> int:
        """Look ahead over space and comments."""
        gap = _GAP.match(self.data, at)
        assert gap
        self.reach = max(self.reach, gap.end())
        return gap.end()

    def read(self) -> Block:
        data, end = self.data, self.start
        while end < len(data):
            end = self._step(self.skip_space(end))
            if _BLANK_LINE.match(data, end) and not self._awaits_declaration():
                break
        self._drop_comments()
        seen = max(self.reach, end)
        for _ in range(2):
            seen = data.find(b"\n", seen) + 1 or len(data)
        size = end - self.start
        return Block(tuple(self.items), self.scope, size, self.line(end), data[self.start : seen])

    def _awaits_declaration(self) -> bool:
        """A Javadoc comment documents the next declaration, even across blank lines."""
        return any(self._is_javadoc(start) for start, _ in self.comments[:1])

    def _is_javadoc(self, start: int) -> bool:
        return self.data.startswith(b"/**", start) and not self.data.startswith(b"/***", start)

    def _step(self, at: int) -> int:
        data = self.data
        if comment := _COMMENT.match(data, at):
            if data[comment.end()] == 0:
                return self.broken(at, comment.end())
            if self._is_javadoc(at):
                self._drop_comments()
            self.comments.append(comment.span())
            return comment.end()
        try:
            if data[at] == 0:
                if self.frame.kind != "file":
                    self.items.append(WHOLE_FILE)
                end = len(data)
            elif data[at] == ord("}"):
                self._drop_comments()
                end = self.close(at)
            else:
                end = self.declaration(at)
        except Unclosed:
            end = self._give_up(at)
        self._drop_comments()
        return end

    def _give_up(self, at: int) -> int:
        """Skip to the next paragraph that is no deeper than the declaration that never ends."""
        self.reach = len(self.data)
        indent = min(at - self.data.rfind(b"\n", self.start, at) - 1, at - self.start, 16)
        resume = re.compile(rb"\n\n[ \t]{0,%d}[^\s#]" % indent).search(self.data, at)
        end = resume.start() if resume else len(self.data) - 1
        self.items.append(Broken(self.line(at), self.line(end)))
        return end

    def _drop_comments(self) -> None:
        for start, end in self.comments:
            self.fill(start, end)
        self.comments = []

    def fill(self, start: int, end: int) -> int:
        """Count a stretch towards the body of the open class, and return its end."""
        if self.frame.is_type:
            self.items.append(Filler(plain(self.data[start:end])))
        return end

    def broken(self, start: int, end: int) -> int:
        self.items.append(Broken(self.line(start), self.line(end)))
        return self.fill(start, end)

    def trailer(self, at: int) -> int:
        """Return the end of the spare semicolons and the comment that follow on the same line."""
        found = _TRAILER.match(self.data, at)
        assert found
        return found.end()

    def definition(
        self, head: Head, start: int, end: int, body: bytes, after: bytes = b""
    ) -> Definition:
        """Return a definition that the comments above it and the one `after` it document."""
        doc = text.prose(b"\n".join([*(self.data[a:b] for a, b in self.comments), after]))
        note = text.deprecation(doc)
        deprecated = note if head.deprecated is None else head.deprecated or note or ""
        is_macro = head.kind == SymbolKind.MACRO
        return Definition(
            head.name if is_macro else self.qualified(head.name),
            head.kind,
            self.line(self._name_offset(head, start, end)),
            self.line(self.comments[0][0] if self.comments else start),
            self.line(end),
            head.signature,
            text.checksum(body),
            text.checksum(text.squeeze(doc)),
            head.overload,
            head.target,
            head.bases,
            head.decorators,
            deprecated,
            not is_macro and (head.private or self.frame.hidden or self.frame.private),
        )

    def _name_offset(self, head: Head, start: int, end: int) -> int:
        """Return an offset on the line that holds the name."""
        if self.data.find(b"\n", start, end) < 0:
            return start
        name = head.name.rpartition(self.separator)[2].partition(" ")[0].encode()
        code = without_comments(self.data[start : min(end, start + len(head.signature) * 2 + 200)])
        fallback = at = code.find(name)
        while at >= 0:
            before, after = code[at - 1 : at] if at else b"", code[at + len(name) :][:40]
            whole = not (before.isalnum() or after[:1].isalnum() or b"_" in (before, after[:1]))
            if whole and (not head.overload or after.lstrip().startswith(b"(")):
                return start + at
            at = code.find(name, at + 1)
        return start + max(fallback, 0)

    def define(self, heads: tuple[Head, ...], start: int, end: int, body: bytes = b"") -> int:
        """Add the definitions of a declaration, and return its end with any comment on its line."""
        stop = self.trailer(end)
        after = self.data[end:stop].lstrip(b" \t;")
        self.items += [self.definition(head, start, end, body, after) for head in heads]
        if heads:
            self.comments = []
        else:
            self._drop_comments()
            self.fill(start, stop)
        return stop

    def open(self, frame: Frame, head: Head | None, start: int, brace: int) -> int:
        """Enter the scope that opens at `brace`, which is a definition if it has a `head`."""
        if len(self.scope) >= MAX_DEPTH:
            return self.broken(start, group_end(self.data, brace))
        if head:
            self.items.append(Open(self.definition(head, start, brace, b"")))
            self.comments = []
        self.scope = (*self.scope, frame)
        return brace + 1

    def close(self, at: int) -> int:
        """Leave the scope that the brace at `at` closes."""
        if self.frame.kind == "file":
            self.items.append(WHOLE_FILE)
            return at + 1
        if self.frame.is_type and self.frame.name:
            self.items.append(Close(self.line(at)))
        self.scope = self.scope[:-1]
        return self.trailer(at + 1)

    def head_end(self, start: int) -> tuple[bytes, int]:
        """Return the mark that ends a head, and its offset: one of `{ } ; = :`."""
        data, at, angles = self.data, start, 0
        while True:
            mark, at = _HEAD.next(data, at)
            if mark in b"([":
                at = group_end(data, at - 1)
            elif mark in b"{};":
                return mark, at - 1
            elif mark == b":":
                if data[at] == ord(":"):
                    at += 1
                elif not angles and _follows_parameters(data[max(start, at - 200) : at - 1]):
                    return mark, at - 1
            elif _OPERATOR.search(data, max(start, at - 15), at):
                continue
            elif mark == b"<":
                angles += 1
            elif mark == b">":
                angles -= angles > 0 and data[at - 2] != ord("-")
            elif not angles and data[at] != ord("=") and data[at - 2] not in b"=!<":
                return mark, at - 1

    def statement_end(self, at: int, stops: bytes = b";", commas: list[int] | None = None) -> int:
        """Return the offset of the first of `stops` outside brackets, or of a closing brace."""
        while True:
            mark, at = _STATEMENT.next(self.data, at)
            if mark in stops or mark == b"}":
                return at - 1
            if mark in b"([{":
                at = group_end(self.data, at - 1)
            elif commas is not None:
                commas.append(at)

    def member(self, start: int, mark: bytes, at: int) -> int:
        """Read the function or variables whose head ends with the `mark` at `at`."""
        data = self.data
        if mark == b"}":
            return self.broken(start, at)
        heads = self.parse(data[start:at]) if at - start <= MAX_HEAD else None
        is_function = not heads or bool(heads[0].overload)
        if mark == b";":
            end, body = at + 1, b""
        elif mark == b":" or (mark == b"{" and is_function):
            end = self._function_end(at)
            body = plain(data[at:end])
        elif mark == b"{" and data[self.next_code(group_end(data, at))] not in b";,":
            # The head was misread as a variable's, and the next semicolon is another member's.
            return self.broken(start, group_end(data, at))
        else:
            commas: list[int] = []
            stop = self.statement_end(at, b";", commas)
            end = stop + (data[stop] == ord(";"))
            body = plain(data[at:stop])
            if heads and is_function:
                # What follows is `= 0`, `= default` or `= delete`.
                signature = f"{heads[0].signature} = {one_line(data[at + 1 : stop])}"
                heads, body = (replace(heads[0], signature=signature),), b""
            elif heads and commas:
                heads += self._further_variables(heads[-1], at, commas)
        return self.broken(start, end) if heads is None else self.define(heads, start, end, body)

    def _further_variables(self, first: Head, start: int, commas: list[int]) -> tuple[Head, ...]:
        """Return `b` and `c` of `int a = 1, b, c = 3`, but not the `B` of `a = Map<A, B, C>()`."""
        angle = self.data.find(b"<", start, commas[-1])
        found = (_NEXT_VARIABLE.match(self.data, comma) for comma in commas)
        names = [
            each[1].decode()
            for each in found
            if each and (each[2] in b"=;" or not 0 <= angle < each.start())
        ]
        common = first.signature.rpartition(first.name)[0]
        return tuple(replace(first, name=name, signature=common + name) for name in names)

    def _function_end(self, at: int) -> int:
        """Return the end of a body, which may follow the initialisers of a constructor."""
        while True:
            brace = self.statement_end(at, b"{;")
            if self.data[brace] != ord("{"):
                return brace
            before = without_comments(self.data[at:brace]).rstrip()
            at = group_end(self.data, brace)
            last_line = before.rpartition(b"\n")[2].strip()
            # A brace after a name starts the value of a member, and not yet the body.
            if not re.match(rb"[\w>]", last_line[-1:]) or last_line.startswith(b"#"):
                return at

    def enum_value(self, start: int) -> int:
        data = self.data
        stop = self.statement_end(start, b",;")
        found = _ENUM_VALUE.match(data, start, stop)
        value = without_comments(data[start:stop]).rstrip()
        end = stop + 1 if data[stop] == ord(",") else start + len(value)
        self.reach = max(self.reach, stop)
        if not found:
            return max(end, start + 1)
        name = found[1].decode(errors="replace")
        rest = value[found.end() - start :]
        if self.separator == "::" and rest.lstrip().startswith(b"("):
            return self.fill(start, end)  # A macro that lists the values.
        attributes = value[: found.start(1) - start] + rest.partition(b"=")[0]
        deprecated = "" if b"deprecated" in attributes.lower() else None
        head = Head(name, SymbolKind.CONSTANT, name, deprecated=deprecated)
        return self.define((head,), start, end, plain(rest))
