"""Split a query into terms and operators, and parse them into a tree.

Whatever is not clearly syntax is text. Only a qualifier's bad value, or a limit, is an error.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, cast

from msgspec import Struct
from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.limits import (
    MAX_LOG_LENGTH,
    MAX_QUERY_DEPTH,
    MAX_QUERY_LENGTH,
    MAX_QUERY_SCANS,
    MAX_QUERY_TERMS,
)
from indexer.search.query.pasted import Pasted, log_message, read_error, read_snippet
from indexer.terms.paths import is_glob

DATE_QUALIFIERS = ("date", "after", "before", "authored")
QUALIFIERS = frozenset(
    {
        *("symbol", "added", "removed", "def", "func", "regex", "path", "status", "ext"),
        *DATE_QUALIFIERS,
        *("author", "subject", "message"),
        *("repo", "branch", "list", "release", "hash", "pr", "is", "sort", "case", "follow"),
    }
)
# The spellings of lore.kernel.org.
ALIASES = {"dfb": "added", "dfa": "removed", "dfhh": "func", "dfn": "path"}

_QUALIFIED = re.compile(r"([a-z]+):(?=[^:\s])")
# Phones and word processors curl quotation marks.
QUOTED = r'(?:"(?:[^"\\]|\\.)+"|[“„][^“”]+[”“])'
_CHUNK = re.compile(
    rf"(?P<lead>(?:-?\()*+-?(?:[a-z]+:)?)(?P<quoted>{QUOTED})(?P<tail>\S*)|\S+", re.DOTALL
)
_NEGATED = re.compile(r'-[\w"“„(#]')

Sort = Literal["newest", "oldest", "best"]
OPTIONS = {"sort": ("newest", "oldest", "best"), "case": ("yes", "no"), "follow": ("yes", "no")}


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
    """Return `qualifier:value`, quoted if that is needed for it to parse as one term."""
    plain = re.fullmatch(r'[^\s"“„():][^\s"()]*', value) is not None
    return str(Term(qualifier, value, quoted=not plain))


def tokenize(query: str) -> Iterator[Token]:
    """Split a query into terms, operators and grouping parentheses."""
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
    if re.fullmatch(QUOTED, text, re.DOTALL) and text[1:-1].strip():
        yield Term(qualifier, _unquote(text), quoted=True)
    else:
        yield Term(qualifier, text)


class And(Struct, frozen=True):
    parts: tuple["Node", ...]


class Or(Struct, frozen=True):
    parts: tuple["Node", ...]


class Not(Struct, frozen=True):
    part: "Node"


Node = Term | And | Or | Not


class Query(Struct, frozen=True):
    root: Node
    sort: Sort | None = None
    case: bool = False
    follow: bool = False  # `path:` takes in earlier names
    pasted: Pasted | None = None  # the error whose name it searches for

    def terms(self, *, negated: bool = False) -> list[Term]:
        """The terms that the query asks for, or else those that it rules out."""
        return list(_terms(self.root, wanted=not negated))

    def swapped(self, old: Node, new: Node) -> "Query":
        """Return the query with `new` wherever it has `old`."""

        def swap(node: Node) -> Node:
            if node == old:
                return new
            if isinstance(node, And | Or):
                return type(node)(tuple(map(swap, node.parts)))
            return Not(swap(node.part)) if isinstance(node, Not) else node

        return replace(self, root=swap(self.root))

    @property
    def scans(self) -> int:
        """How many different patterns and globs it has."""
        return sum(
            term.qualifier == "regex" or (term.qualifier == "path" and is_glob(term.value))
            for term in {*self.terms(), *self.terms(negated=True)}
        )

    def __str__(self) -> str:
        """One spelling, which parses to the same query."""
        options = [self.sort and f"sort:{self.sort}", "case:yes" * self.case]
        options.append("follow:yes" * self.follow)
        return " ".join(filter(None, [_spelled(self.root, top=True), *options]))


@lru_cache(maxsize=8)  # a page reads its query for the search, the answer and several links
def parse_query(text: str) -> Query:
    """Parse a query. An error or a log stands for the name that it is about, or its message.

    Raises `QueryError` for a qualifier's bad value, and past a limit.
    """
    pasted, rest = split_paste(text)
    if pasted is None:
        return _parse(rest)
    return replace(_parse(f"{term_text(pasted.qualifier, pasted.names[0])} {rest}"), pasted=pasted)


def shortened(text: str) -> str:
    """Return a query that means the same. Of an error or a log, it keeps what was understood."""
    pasted, rest = split_paste(text)
    return f"{pasted} {rest}".rstrip() if pasted else rest


def split_paste(text: str) -> tuple[Pasted | None, str]:
    """Return the error that a text is about, if any, and the rest of the query."""
    if len(text) > MAX_LOG_LENGTH:
        raise QueryError(f"The text is longer than the limit of {MAX_LOG_LENGTH:,} characters.")
    text = text.encode(errors="replace").decode().replace("\0", " ")
    log, terms = text, []
    if "\n" not in text.strip() and len(text) <= MAX_QUERY_LENGTH:
        # One line may have qualifiers beside the error, and what it quotes is sought as it is.
        terms = [each[0] for each in _CHUNK.finditer(text) if _is_qualified(each[0])]
        log = _CHUNK.sub(lambda each: "" if each[0] in terms or _is_prose(each) else each[0], text)
    if pasted := read_error(log):
        return pasted, " ".join(terms)
    message = log_message(text)
    return None, " ".join([quote(message), *terms]) if message else text


def pasted_in(terms: list[Term]) -> Pasted | None:
    """Return what a query's plain text is about, if it is a link, a line of code or an error."""
    text = " ".join(term.value for term in terms if term.qualifier is None)
    return read_error(text) or read_snippet(text)


def _is_qualified(chunk: str) -> bool:
    return any(isinstance(token, Term) and token.qualifier for token in _term(chunk))


def _is_prose(chunk: re.Match[str]) -> bool:
    return " " in (chunk["quoted"] or "")


def _parse(text: str) -> Query:
    """Return the query's tree. Raises `QueryError` past a limit, or for a bad option."""
    if len(text) > MAX_QUERY_LENGTH:
        raise QueryError(f"The query is longer than the limit of {MAX_QUERY_LENGTH} characters.")
    tokens = list(tokenize(text))
    if sum(isinstance(token, Term) for token in tokens) > MAX_QUERY_TERMS:
        raise QueryError(f"The query has more than the limit of {MAX_QUERY_TERMS} terms.")
    parser = _Parser(tokens)
    root = parser.either(depth=0)
    sort, case, follow = map(parser.options.get, ("sort", "case", "follow"))
    query = Query(root, cast(Sort | None, sort), case == "yes", follow == "yes")
    if query.scans > MAX_QUERY_SCANS:
        raise QueryError(
            f"The query has more than the limit of {MAX_QUERY_SCANS} patterns and globs."
        )
    return query


def check_choice(term: Term, choices: tuple[str, ...]) -> str:
    """Return a term's value in lower case. Raises `QueryError` if it is not a choice."""
    if term.value.lower() not in choices:
        raise QueryError(f"{term} is not known. Use one of: {', '.join(choices)}.")
    return term.value.lower()


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.options: dict[str, str] = {}
        self._pending: list[Token] = []  # last first
        for token in tokens:
            if isinstance(token, Term) and token.qualifier in OPTIONS:
                if self._pending[-1:] == ["-"]:
                    raise QueryError(f"{token} cannot be negated.")
                self.options[token.qualifier] = check_choice(token, OPTIONS[token.qualifier])
            else:
                self._pending.append(token)
        self._pending.reverse()

    def _next_is(self, *tokens: Token | None, ahead: int = 0) -> bool:
        return (self._pending[-1 - ahead] if ahead < len(self._pending) else None) in tokens

    def _at_operator(self, operator: Token) -> bool:
        """Whether this operator is next. With nothing after it, it is an ordinary word."""
        return self._next_is(operator) and not self._next_is(")", None, ahead=1)

    def either(self, depth: int) -> Node:
        """either = all ("OR" all)*"""
        parts = [self.all(depth)]
        while self._at_operator("OR"):
            self._pending.pop()
            parts.append(self.all(depth))
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    def all(self, depth: int) -> Node:
        """all = (["AND"] ["-"] one)*"""
        parts: list[tuple[bool, Node]] = []
        while not self._next_is(")", None) and not (parts and self._at_operator("OR")):
            if parts and self._at_operator("AND"):
                self._pending.pop()
            parts.append(self._dashed(depth))
        positive = any(not dashed for dashed, _ in parts)
        nodes = [_negated(node, positive) if dashed else node for dashed, node in parts]
        return nodes[0] if len(nodes) == 1 else And(tuple(nodes))

    def _dashed(self, depth: int) -> tuple[bool, Node]:
        dashed = self._next_is("-")
        if dashed:
            self._pending.pop()
        return dashed, self.one(depth)

    def one(self, depth: int) -> Node:
        """one = "NOT" ["-"] one | "(" either ")" | term"""
        if depth > MAX_QUERY_DEPTH:
            raise QueryError(f"The query nests deeper than the limit of {MAX_QUERY_DEPTH} levels.")
        if self._at_operator("NOT"):
            self._pending.pop()
            dashed, node = self._dashed(depth + 1)
            return Not(_negated(node, beside_positive=False) if dashed else node)
        token = self._pending.pop()
        if token == "(":
            group = self.either(depth + 1)
            self._pending.pop()
            return group
        return token if isinstance(token, Term) else Term(None, token.lower())


def _negated(node: Node, beside_positive: bool) -> Node:
    """Negate a node. A lone `-word` stays text, since it is usually a pasted command-line flag."""
    if isinstance(node, Term) and not (node.qualifier or node.quoted or beside_positive):
        return Term(None, f"-{node.value}", quoted=True)
    return Not(node)


def _terms(node: Node, wanted: bool) -> Iterator[Term]:
    if isinstance(node, Term):
        yield from [node] if wanted else []
    elif isinstance(node, Not):
        yield from _terms(node.part, not wanted)
    else:
        for part in node.parts:
            yield from _terms(part, wanted)


def _spelled(node: Node, top: bool = False) -> str:
    if isinstance(node, Term):
        # Text that was only text for want of a partner must stay so beside other terms.
        risky = any(sign in node.value for sign in '()"“„') or node.value.startswith("-")
        risky = risky or list(tokenize(str(node))) != [node]
        return str(Term(node.qualifier, node.value, node.quoted or risky))
    if isinstance(node, Not):
        return f"NOT {_spelled(node.part)}"
    joined = (" OR " if isinstance(node, Or) else " ").join(map(_spelled, node.parts))
    return joined if top else f"({joined or 'sort:newest'})"
