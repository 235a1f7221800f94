"""Split a query into terms, operators and parentheses. Whatever is not clearly syntax is text."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

QUALIFIERS = frozenset(
    {
        *("symbol", "added", "removed", "def", "func", "regex", "path", "status", "ext"),
        *("date", "after", "before", "authored", "author", "subject", "message"),
        *("repo", "branch", "list", "release", "hash", "pr", "is", "sort", "case"),
    }
)
# The spellings of lore.kernel.org.
ALIASES = {"dfb": "added", "dfa": "removed", "dfhh": "func", "dfn": "path"}

_QUALIFIED = re.compile(r"([a-z]+):(?=[^:\s])")
# Phones and word processors curl quotation marks.
_QUOTED = r'(?:"(?:[^"\\]|\\.)+"|[“„][^“”]+[”“])'
_CHUNK = re.compile(
    rf"(?P<lead>(?:-?\()*+-?(?:[a-z]+:)?)(?P<quoted>{_QUOTED})(?P<tail>\S*)|\S+", re.DOTALL
)
_NEGATED = re.compile(r'-[\w"“„(#]')


class Term(Struct, frozen=True):
    qualifier: str | None
    value: str
    quoted: bool = False

    def __str__(self) -> str:
        value = quote(self.value) if self.quoted else self.value
        return f"{self.qualifier}:{value}" if self.qualifier else value


Token = Term | Literal["(", ")", "-", "AND", "OR", "NOT"]


def quote(text: str) -> str:
    """Text as one quoted value."""
    escaped = re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + ('\\"' if m[2] else ""), text)
    return f'"{escaped}"'


def _unquote(quoted: str) -> str:
    """Backslashes escape only before a quotation mark, so patterns keep theirs."""
    return re.sub(r'(\\+)("|$)', lambda m: m[1][: len(m[1]) // 2] + m[2], quoted[1:-1])


def term_text(qualifier: str, value: str) -> str:
    """A qualifier with any value, spelled so that it reads back as just that."""
    plain = re.fullmatch(r'[^\s"“„():][^\s"()]*', value) is not None
    return str(Term(qualifier, value, quoted=not plain))


def tokenize(query: str) -> Iterator[Token]:
    chunks = list(_CHUNK.finditer(query))
    grouping = _grouping_parentheses(query, chunks)
    for chunk in chunks:
        start, end = chunk.span()
        while start < end and (
            (query[start] == "(" and start in grouping)
            or (query.startswith("-(", start) and start + 1 in grouping)
        ):
            yield "(" if query[start] == "(" else "-"
            start += 1
        closed = 0
        while start < end - closed and end - closed - 1 in grouping:
            closed += 1
        if start < end - closed:
            yield from _term(query[start : end - closed])
        for _ in range(closed):
            yield ")"


def _grouping_parentheses(query: str, chunks: list[re.Match[str]]) -> set[int]:
    """Where the parentheses are that balance, hold something and touch no name."""
    opened: list[int] = []
    pairs = []
    for chunk in chunks:
        quoted = range(*chunk.span("quoted"))
        for at in range(*chunk.span()):
            if query[at] == "(" and at not in quoted:
                opened.append(at)
            elif query[at] == ")" and at not in quoted and opened:
                pairs.append((opened.pop(), at))
    grouping: set[int] = set()

    def is_free(at: int) -> bool:
        return not 0 <= at < len(query) or query[at].isspace() or at in grouping

    for start, end in sorted(pairs):
        before = start - 2 if query[start - 1 : start] == "-" else start - 1
        if is_free(before) and is_free(end + 1) and query[start + 1 : end].strip():
            grouping |= {start, end}
    return grouping


def _term(text: str) -> Iterator[Token]:
    match text:
        case "AND" | "OR" | "NOT":
            yield text
            return
    if _NEGATED.match(text) and not text.startswith("-("):
        yield "-"
        text = text[1:].lower() if text[1:] in ("AND", "OR", "NOT") else text[1:]
    qualifier = None
    named = _QUALIFIED.match(text)
    if named and (name := ALIASES.get(named[1], named[1])) in QUALIFIERS:
        qualifier, text = name, text[named.end() :]
    if re.fullmatch(_QUOTED, text, re.DOTALL) and text[1:-1].strip():
        yield Term(qualifier, _unquote(text), quoted=True)
    else:
        yield Term(qualifier, text)
