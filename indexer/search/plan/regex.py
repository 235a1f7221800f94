"""Users' patterns, run by RE2 in time linear in the text."""

import re
from collections.abc import Iterator
from typing import Any

import re2

from indexer.errors import QueryError
from indexer.parse.records import Span
from indexer.search.plan.occurrences import Pattern
from indexer.terms.names import fold

MIN_FRAGMENT = 4

_PIECE = re.compile(
    r"(?P<atom>\\Q.*?(?:\\E|\Z)|\\[pPx]\{.*?\}|"
    r"\\[pP].|\\x..|\\\d+|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.)"
    r"(?P<repeat>[*?+]|\{[\d,]+\})?",
    re.DOTALL,
)
# Quoted text, and a repeat that reaches back over a change of flags, as in `a(?i)*`.
_OPAQUE = re.compile(r"\\Q|\(\?[a-zA-Z-]*\)[*?{+]")
# A pattern is about one line, though it is run over a whole diff.
_LINE_ANCHORS = {"^": "(?m:^)", r"\A": "(?m:^)", "$": "(?m:$)", r"\z": "(?m:$)"}


def compile_linear(pattern: str | bytes, *, case: bool) -> Any:
    """Return an RE2 pattern that never matches a newline. Raises `QueryError` if invalid."""
    options = re2.Options()
    options.case_sensitive = case
    options.never_nl = True
    options.never_capture = True
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise QueryError(f"The pattern is not valid (RE2 syntax): {cause}") from error


def _for_lines(piece: re.Match[str]) -> str:
    if piece["atom"] == r"\C":
        raise QueryError(r"\C matches one byte, and lines are searched as text. Use . instead.")
    return _LINE_ANCHORS.get(piece["atom"], piece["atom"]) + (piece["repeat"] or "")


def _unanchored(piece: re.Match[str]) -> str:
    return "(?:)" if piece["atom"] in ("^", r"\A") else _for_lines(piece)


class Regex(Pattern):
    minds_signs = True

    def __init__(self, pattern: str, *, case: bool) -> None:
        self.pattern = pattern
        compile_linear(pattern, case=case)  # so that an error quotes the pattern as it was typed
        self._compiled = compile_linear(_PIECE.sub(_for_lines, pattern), case=case)
        # In a stored diff, a sign stands where each line's text would start.
        self._after_signs = compile_linear(_PIECE.sub(_unanchored, pattern), case=case)

    def may_occur(self, diff: str) -> bool:
        return self._after_signs.search(diff.encode()) is not None

    def spans(self, text: str, *, prose: bool = False) -> Iterator[Span]:
        # Bytes spare the binding its mapping of offsets, which fails on an empty match inside a
        # character, such as that of `\B`.
        data = text.encode()
        spans = (found.span() for found in self._compiled.finditer(data))
        return spans if text.isascii() else _in_characters(spans, data)

    def fragments(self) -> list[str]:
        """Stretches of a name that every match must contain, the longest first."""
        if _OPAQUE.search(self.pattern):
            return []
        runs = [""]
        depth = 0
        for piece in _PIECE.finditer(self.pattern):
            first = piece[0][0]
            depth += (first == "(") - (first == ")")
            if depth == 0 and first == "|":
                return []
            literal = depth == 0 and first.isascii() and (first.isalnum() or first == "_")
            if literal and piece["repeat"] in (None, "+"):
                runs[-1] += first
            if not literal or piece["repeat"]:
                runs.append("")
        return sorted((fold(run) for run in runs if len(run) >= MIN_FRAGMENT), key=len)[::-1]


def _in_characters(spans: Iterator[Span], data: bytes) -> Iterator[Span]:
    """Ascending spans of UTF-8 bytes as spans of text, without those that split a character."""
    done = characters = 0
    for start, end in spans:
        if start == len(data) or data[start] & 0xC0 != 0x80:
            first = characters + len(data[done:start].decode())
            done, characters = end, first + len(data[start:end].decode())
            yield first, characters
