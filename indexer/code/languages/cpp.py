"""Outline C and C++, with CUDA and the C++ in Objective-C files."""

import re
from contextlib import suppress

from msgspec.structs import replace

from indexer.code.languages import text
from indexer.code.languages.blocks import Block, Delete, Include
from indexer.code.languages.braces import MAX_HEAD, BlockReader, Frame, Head, Scope
from indexer.code.languages.braces_source import (
    ELSE,
    Unclosed,
    directive_end,
    group_end,
    one_line,
    plain,
    skip_branch,
    without_comments,
)
from indexer.code.languages.cpp_heads import parse_class, parse_head, without_arguments
from indexer.code.outline import Definition, Import, SymbolKind

_INCLUDE = re.compile(rb'#[ \t]*(?:include|import)[ \t]*[<"]([^>"\n]+)')
_DEFINE = re.compile(rb"#[ \t]*define[ \t]+(\w+)(\([^()]*\))?")
_UNDEF = re.compile(rb"#[ \t]*undef[ \t]+(\w+)")
_GUARD = re.compile(
    rb"#[ \t]*if(?:ndef[ \t]+|[ \t]+![ \t]*defined[ \t(]+)(\w+).*\s+"
    rb"#[ \t]*define[ \t]+\1(?:[ \t]+1)?[ \t]*(?://.*)?(?=\n)"
)
_BRANCH_END = re.compile(rb"#[ \t]*(?:el|endif)")
_OBJECTIVE = re.compile(
    rb"@(?:interface|implementation|protocol(?!.*;))\b(?s:.*?)@end|@(?:class|import|protocol)\b.*;"
)
_ACCESS = re.compile(rb"(public|protected|private)(?:[ \t]+\w+)?\s*:(?!:)")
_MACRO = re.compile(
    rb"(?:static\s+)?(_*[A-Z][A-Z0-9_]{2,}|static_assert|_Pragma|__pragma)\b[ \t]*(\(?)"
)
_STARTS_ANEW = re.compile(
    rb"[#}\0]|(?:namespace|template|public|protected|private|using|typedef)\b"
)
_NAMESPACE = re.compile(
    r'(inline )?namespace\b ?(?:\[\[.*\]\] ?)?((?:\w|::(?:inline )?)*)(?: .*)?|extern ?"C(?:\+\+)?"'
)
_USING = re.compile(r"using (namespace |enum |typename )?(.+)")
_NAMESPACE_ALIAS = re.compile(r"namespace (\w+) ?= ?([\w:]+)")
_KEYWORD = re.compile(rb"\b(?:namespace|extern|class|struct|union|enum|using)\b")
_DECLARATOR = re.compile(rb"[* \t]*(\w+)[ \t]*[;,\[=]")
_REGISTRATION = re.compile(rb'\(\s*"([^"\n]++(?:"\s*"[^"\n]++)*)"\s*[,)]')
_CALLEE = re.compile(rb"(?:(?:\.|->)\s*)?(\w+)\s*(?:<[^()]*>\s*)?$")
_MAY_REGISTER = re.compile(rb"REGISTER|egister|def(?:_\w+)?\s*[(<]")
_LINK = re.compile(rb"\s*\.\s*(\w+)\s*(?:<[^;{}]*?>\s*)?\(")


def read_block(data: bytes, start: int, scope: Scope) -> Block:
    return _Reader(data, start, scope).read()


class _Reader(BlockReader):
    separator = "::"

    def parse(self, head: bytes) -> tuple[Head, ...] | None:
        owner = self.frame.name if self.frame.kind == "class" else None
        return parse_head(head, owner)

    def qualified(self, name: str) -> str:
        """Return the whole name, also where it repeats a scope that it stands in."""
        if name.startswith("::"):
            return name[2:]
        outer, qualifies, _ = name.partition("::")
        prefix = self.frame.prefix
        if qualifies and (at := f"::{prefix}".rfind(f"::{outer}::")) >= 0:
            return prefix[:at] + name
        return prefix + name

    def declaration(self, at: int) -> int:
        data = self.data
        if data[at] == ord("#"):
            return self._directive(at)
        if data[at] == ord(";"):
            return at + 1
        if data[at] == ord("@"):
            # Objective-C has no names that we read.
            if objective := _OBJECTIVE.match(data, at):
                return objective.end()
            raise Unclosed
        if self.frame.kind == "enum":
            return self.enum_value(at)
        if access := _ACCESS.match(data, at):
            if self.scope:
                self.scope = (
                    *self.scope[:-1],
                    replace(self.frame, private=access[1] == b"private"),
                )
            return self.fill(at, access.end())
        end = self._macro_statement(at) or self._statement(at)
        if _MAY_REGISTER.search(data, at, end):
            self._registrations(at, end)
        return end

    def _directive(self, at: int) -> int:
        data = self.data
        # The default of a switch looks like an include guard, but its condition ends at once.
        guard = _GUARD.match(data, at)
        if guard and not _BRANCH_END.match(data, self.next_code(guard.end())):
            return guard.end()
        end = directive_end(data, at)
        if data.startswith((b"if", b"el"), self.skip_space(at + 1)):
            after = self.next_code(end)
            if ELSE.match(data, at) and data[after] == ord("}"):
                return skip_branch(data, at)  # The first branch has closed this scope.
        if include := _INCLUDE.match(data, at):
            self.items.append(Include(include[1].decode(errors="replace")))
        elif define := _DEFINE.match(data, at, end):
            name = define[1].decode()
            head = Head(name, SymbolKind.MACRO, f"#define {name}{one_line(define[2] or b'')}")
            return self.define((head,), at, end, plain(data[define.end() : end]))
        elif undef := _UNDEF.match(data, at):
            self.items.append(Delete(undef[1].decode()))
        return self.fill(at, end)

    def _macro_statement(self, start: int) -> int | None:
        """Read a macro that stands for a whole declaration, if one starts here."""
        data = self.data
        macro = _MACRO.match(data, start)
        if not macro or macro[1].decode() == self.frame.name:
            return None
        end = group_end(data, macro.end() - 1) if macro[2] else macro.end(1)
        after = self.next_code(end)
        if data[after] == ord("{"):
            end = group_end(data, after)
        elif data[after] == ord(";") or (
            macro[2] and data.startswith((b".", b"<<", b"->", b"=", b"("), after)
        ):
            end = self.statement_end(after, b";")
            end += data[end] == ord(";")
        elif not _STARTS_ANEW.match(data, after) or b"DEPRECATED" in macro[1]:
            breaks = data.count(b"\n", end, after)
            if breaks < (1 if macro[2] and b"DEPRECATED" not in macro[1] else 2):
                return None
        return self.define((), start, end)

    def _statement(self, start: int) -> int:
        data = self.data
        mark, at = self.head_end(start)
        if at - start > MAX_HEAD or not _KEYWORD.search(data, start, at):
            return self.member(start, mark, at)
        head = one_line(data[start:at], pointers=True)
        if mark == b"{":
            if namespace := _NAMESPACE.fullmatch(head):
                return self._namespace(namespace, start, at)
            if found := parse_class(head):
                return self._class(*found, start, at)
        elif mark == b";" and (using := _USING.fullmatch(head)):
            source, name = without_arguments(using[2]), "*"
            if using[1] not in ("namespace ", "enum "):
                source, _, name = source.rpartition("::")
            member = "" if name == "*" else name
            self.items.append(Import(self.frame.prefix + name, source, member, self.line(start)))
            return self.define((), start, at + 1)
        elif mark == b"=" and re.search(
            r"\b(?:using|namespace) \w+(?: ?\[\[.*| [A-Z_]+\(.*)?$", head
        ):
            end = self.statement_end(at)
            if alias := _NAMESPACE_ALIAS.fullmatch(one_line(data[start:end])):
                heads = (Head(alias[1], SymbolKind.ALIAS, alias[0], target=alias[2]),)
                return self.define(heads, start, end + 1)
            return self.member(start, data[end : end + 1], end)
        return self.member(start, mark, at)

    def _namespace(self, found: re.Match[str], start: int, brace: int) -> int:
        outer = self.frame.prefix
        name = (found[2] or "").replace("inline ", "")
        prefix = f"{outer}{name}::" if name else outer
        if name and (found[1] or "inline " in found[2]):
            self._spill(prefix, start)
        hidden = self.frame.hidden or found[2] == ""
        return self.open(Frame("namespace", prefix, name, hidden), None, start, brace)

    def _spill(self, prefix: str, at: int) -> None:
        """Make the names in a scope reachable from the scope around it."""
        source = prefix.removesuffix("::")
        outer = source[: len(source) - len(source.rpartition("::")[2])]
        self.items.append(Import(f"{outer}*", source, "", self.line(at)))

    def _class(self, keyword: str, head: Head, start: int, brace: int) -> int:
        is_typedef = head.signature.startswith("typedef")
        if not head.name and (is_typedef or keyword != "enum"):
            # It goes by the name of the typedef or the variable that follows it.
            after = self.next_code(group_end(self.data, brace))
            if declarator := _DECLARATOR.match(self.data, after):
                name = declarator[1].decode()
                head = replace(head, name=name, signature=f"{head.signature} {name}")
        outer = self.frame
        prefix = f"{self.qualified(head.name)}::" if head.name else outer.prefix
        if keyword == "enum" and head.name:
            self._spill(prefix, start)
        frame = Frame(
            "enum" if keyword.startswith("enum") else "class",
            prefix,
            head.name.rpartition("::")[2],
            outer.hidden or outer.private,
            keyword == "class",
            is_typedef,
        )
        return self.open(frame, head if head.name else None, start, brace)

    def open(self, frame: Frame, head: Head | None, start: int, brace: int) -> int:
        end = super().open(frame, head, start, brace)
        # Each branch of a conditional may open the scope in its own way.
        after = self.next_code(end)
        if ELSE.match(self.data, after):
            with suppress(Unclosed):
                return skip_branch(self.data, after)
            self.reach = len(self.data)
        return end

    def close(self, at: int) -> int:
        """Leave a scope, and read the variables or typedef names that follow a type."""
        closed = self.frame
        end = super().close(at)
        if not closed.is_type or b";" in self.data[at:end]:
            return end
        while declarator := _DECLARATOR.match(self.data, start := self.next_code(end)):
            name, end = declarator[1].decode(), declarator.end(1)
            if closed.typedef:
                target = "" if b"*" in declarator[0] else closed.name
                head = Head(name, SymbolKind.ALIAS, f"typedef {closed.name} {name}", target=target)
            else:
                kind = SymbolKind.PROPERTY if self.frame.is_type else SymbolKind.CONSTANT
                head = Head(name, kind, f"{closed.name} {name}".strip())
            if name != closed.name:
                self.items.append(self.definition(head, start, end, b""))
            try:
                end = self.statement_end(end, b",;")
            except Unclosed:
                self.reach = len(self.data)
                break
            if self.data[end] != ord(","):
                break
            end += 1
        return end

    def _registrations(self, start: int, end: int) -> None:
        code = without_comments(self.data[start:end])
        for found in _REGISTRATION.finditer(code):
            name = "".join(found[1].decode(errors="replace").split('"')[::2])
            before = max(0, found.start() - 80)
            callee = _CALLEE.search(code, before, found.start())
            if not callee or not (text.registers(callee[1].decode()) and text.is_name(name)):
                continue
            try:
                stop = group_end(code, found.start())
                # Where the name stands alone, the calls that follow say what is registered.
                while found[0].endswith(b")") and (link := _LINK.match(code, stop)):
                    if text.registers(link[1].decode()):
                        break
                    stop = group_end(code, link.end() - 1)
            except Unclosed:
                return
            body = plain(self.data[start + found.end(1) + 1 : start + stop])
            if body == b")":
                continue
            self.items.append(
                Definition(
                    name,
                    SymbolKind.REGISTERED,
                    self.line(start + found.start(1)),
                    self.line(start + callee.start()),
                    self.line(start + stop),
                    f'{callee[1].decode()}("{name}")',
                    # The function is the same, whether it is an argument or set by the next call.
                    text.checksum(re.sub(rb"^(?:,|\)\.\w+\()", b"", body)),
                )
            )
