"""The text of C++ and Java source: its brackets, and what it says apart from its layout."""

import re

from indexer.code.languages import text

COMMENT = rb"//[^\n]*+|/\*(?:[^*\0]++|\*(?!/))*+(?:\*/)?"
DIRECTIVE = rb"\#(?:[^\n\\/\"\0]++|\\.|\"(?:[^\"\\\n\0]++|\\.)*+\"?|%s|/)*+" % COMMENT
_STRING = rb"""
    \"\"\"[ \t]*\n(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")?
  | "(?<!\WR")(?<![8uUL]R")(?:[^"\\\n]++|\\.)*+"?
  | '(?:\\.[^'\n]{0,8}|[^'\\\n])'
"""
_RAW_STRING = rb'"(?P<mark>[^(\s"]{0,16})\(.*?(?:\)(?P=mark)"|\Z)'
_RAW = re.compile(_RAW_STRING, re.S)
_TEXT = re.compile(rb"(%s|%s|%s)" % (COMMENT, _STRING, _RAW_STRING), re.X | re.S)
_DIRECTIVE = re.compile(DIRECTIVE, re.S)
_DIRECTIVES = re.compile(rb"^[ \t]*" + DIRECTIVE, re.S | re.M)
_LATER_BRANCHES = re.compile(rb"^[ \t]*#[ \t]*el(?:.*+\n)*?(?=[ \t]*#[ \t]*endif)", re.M)
_CONDITIONAL = re.compile(rb"^[ \t]*#[ \t]*(if|el|endif).*", re.M)
_DISABLED = re.compile(rb"#[ \t]*if[ \t]+0[ \t]*(?:/[/*]|\n)")
ELSE = re.compile(rb"#[ \t]*el")
_POINTER = re.compile(rb" (?<=[\w>] )([*&]+) ?")
_TIGHT = re.compile(rb"([*&](?<=[\w>].)|\.\.\.)(?=\w)")
_EQUALS = re.compile(rb"(?<=\w)(?<!operator) ?=(?!=) ?")
_LOOSE = re.compile(rb" (?:(?=[>,)\[]|\.\.\.)(?<!= )|(?<=< )|(?<=:: )|(?<=[\w*&>] )(?=\())")
_BLANK = bytes(10 if byte == 10 else 32 for byte in range(256))
_SLASH = ord("/")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}


class Unclosed(Exception):
    """The file ends in the middle of a declaration."""


class Marks:
    """Finds some punctuation marks where they are code: not in strings, comments or directives."""

    def __init__(self, marks: bytes) -> None:
        self._match = re.compile(
            rb"""(?:[^"'/\#%s]++|%s|%s|['/])*+(.?)""" % (re.escape(marks), COMMENT, _STRING),
            re.X | re.S,
        ).match

    def next(self, data: bytes, at: int) -> tuple[bytes, int]:
        """Return the next mark and the offset after it. Raises `Unclosed` if there is none."""
        while (found := self._match(data, at)) and (mark := found[1]):
            at = found.end()
            if mark == b'"':
                raw = _RAW.match(data, at - 1)
                at = raw.end() if raw else at
            elif mark == b"#":
                # Each branch of a conditional may open the same bracket, so one is followed.
                at = (
                    skip_branch(data, at - 1)
                    if ELSE.match(data, at - 1)
                    else directive_end(data, at - 1)
                )
            else:
                return mark, at
        raise Unclosed


_PAIRS = {opener: Marks(opener + closer) for opener, closer in _CLOSERS.items()}


def group_end(data: bytes, start: int) -> int:
    """Return the offset after the bracket that closes the one at `start`."""
    opener = data[start : start + 1]
    find, depth, at = _PAIRS[opener].next, 1, start + 1
    while depth:
        mark, at = find(data, at)
        depth += 1 if mark == opener else -1
    return at


def directive_end(data: bytes, start: int) -> int:
    """Return the end of the directive at `start`, or of the code that its `#if 0` disables."""
    if _DISABLED.match(data, start):
        return skip_branch(data, start, (b"el", b"endif"))
    found = _DIRECTIVE.match(data, start)
    assert found
    return found.end()


def skip_branch(data: bytes, start: int, until: tuple[bytes, ...] = (b"endif",)) -> int:
    depth = 0
    for found in _CONDITIONAL.finditer(data, start + 1):
        if not depth and found[1] in until:
            return found.end()
        depth += (found[1] == b"if") - (found[1] == b"endif")
    raise Unclosed


def _split(code: bytes) -> tuple[list[bytes], list[bytes]]:
    """Return the stretches of code, and the strings and comments between them."""
    parts = _TEXT.split(code)
    return parts[::3], parts[1::3]


def plain(code: bytes) -> bytes:
    """Return code without what a formatter may change, such as where a long string is cut."""
    stretches, texts = _split(code.replace(b"\\\n", b""))
    code = text.squeeze(b"\0".join(stretches)).replace(b",}", b"}")
    texts = [text.fenced(text.prose(each)) if each[0] == _SLASH else each for each in texts]
    if b"\0\0" in code or b"\0+\0" in code:
        stretches = code.split(b"\0", len(texts))
        for index, between in enumerate(stretches[1:-1]):
            if between in (b"", b"+") and texts[index][-1:] == texts[index + 1][:1] == b'"':
                texts[index], texts[index + 1] = texts[index][:-1], texts[index + 1][1:]
                stretches[index + 1] = b""
        code = b"\0".join(stretches)
    return text.weave(code, texts)


def without_comments(code: bytes) -> bytes:
    """Return code with its comments blanked, and every offset and line as it was."""
    if b"/" not in code:
        return code
    return _TEXT.sub(
        lambda found: found[0].translate(_BLANK) if found[0][0] == _SLASH else found[0], code
    )


def one_line(head: bytes, pointers: bool = False) -> str:
    """Return a head on one line in the usual style, without comments and directives.

    With `pointers`, a `*` or `&` stands beside its type.
    """
    head = without_comments(head)
    if b"#" in head:
        head = _DIRECTIVES.sub(b"", _LATER_BRANCHES.sub(b"", head))
    stretches, strings = _split(head) if b'"' in head or b"'" in head else ([head], [])
    code = text.one_line(b"\0".join(stretches))
    if pointers:
        code = _TIGHT.sub(rb"\1 ", _POINTER.sub(rb"\1 ", code))
    if b"=" in code:
        code = _EQUALS.sub(b" = ", code)
    return text.weave(_LOOSE.sub(b"", code).strip(), strings).decode(errors="replace")
