"""Find a term's occurrences in text: to check what the index cannot, and to mark excerpts."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from indexer.parse.records import Span
from indexer.terms.names import NAME, digit_edges, fold, part_edges, part_runs, word_key
from indexer.terms.writing_systems import find_respelled, respell

# Code is searched in stretches of about so many characters.
_STRETCH = 4000

_TOKEN = re.compile(r"\w+|\S")


class Pattern(ABC):
    # Whether a diff's signs could be mistaken for the start of a match, or hide one.
    minds_signs = False

    @abstractmethod
    def spans(self, text: str, *, prose: bool = False) -> Iterator[Span]:
        """Occurrences, in order. Only in prose may one run over the end of a line."""

    def occurs(self, text: str, *, prose: bool = False) -> bool:
        return next(self.spans(text, prose=prose), None) is not None

    def may_occur(self, diff: str) -> bool:
        """A quick test of a diff as it is stored. False means that none of its lines matches."""
        return True


def _find_in_lines(find: Callable[[str], Iterator[Span]], text: str) -> Iterator[Span]:
    """Run `find`, whose matches keep to a line, on one stretch of whole lines after another.

    Often the first match is all that is wanted. And a character beyond ASCII, which makes text
    several times slower to fold, then slows only its own stretch.
    """
    offset = 0
    while offset < len(text):
        stop = text.find("\n", offset + _STRETCH) + 1 or len(text)
        for start, end in find_respelled(find, text[offset:stop]):
            yield offset + start, offset + end
        offset = stop


class Phrase(Pattern):
    """A run of whole names and punctuation, whatever the space between them."""

    def __init__(self, text: str, *, case: bool = False, prefix: bool = False) -> None:
        text = respell(text)
        self.case = case
        self.prefix = prefix  # the last name may go on
        self.tokens: list[str] = _TOKEN.findall(text if case else fold(text))
        self.names: list[str] = NAME.findall(text)
        self.minds_signs = self.tokens[:1] in (["+"], ["-"])

    @property
    def is_one_name(self) -> bool:
        return len(self.tokens) == len(self.names) == 1

    def _compile(self, space: str) -> re.Pattern[str]:
        pieces = []
        for place, token in enumerate(self.tokens):
            literal = re.escape(token)
            if NAME.match(token):
                # The literal comes before its look-behind so that `re` can scan for it quickly.
                open_end = self.prefix and place == len(self.tokens) - 1
                literal += rf"(?<!\w{literal})" + (r"\w*" if open_end else r"(?!\w)")
            pieces.append(literal)
        return re.compile(f"{space}*+".join(pieces))

    @cached_property
    def _in_line(self) -> re.Pattern[str]:
        return self._compile(r"[^\S\n]")

    @cached_property
    def _in_prose(self) -> re.Pattern[str]:
        return self._compile(r"\s") if len(self.tokens) > 1 else self._in_line

    def spans(self, text: str, *, prose: bool = False) -> Iterator[Span]:
        if prose:
            return find_respelled(partial(self._find, self._in_prose), text)
        return _find_in_lines(partial(self._find, self._in_line), text)

    def _find(self, pattern: re.Pattern[str], text: str) -> Iterator[Span]:
        return map(re.Match.span, pattern.finditer(text if self.case else fold(text)))


class Word(Pattern):
    """A whole name, or a run of its parts."""

    def __init__(self, word: str, *, case: bool = False, prefix: bool = False) -> None:
        self.key = word_key(word)
        self.prefix = prefix
        self._spelling = word.strip("_") if case else None
        self._places: dict[str, list[Span]] = {}

    @cached_property
    def _letters(self) -> re.Pattern[str]:
        """Narrows the search to the names that have the word's letters in a row."""
        return re.compile((self._spelling or "_*+".join(self.key)) + r"\w*")

    def spans(self, text: str, *, prose: bool = False) -> Iterator[Span]:
        return _find_in_lines(self._find, text)

    def _find(self, text: str) -> Iterator[Span]:
        for found in self._letters.finditer(text if self._spelling else fold(text)):
            start = found.start()
            while start and (text[start - 1].isalnum() or text[start - 1] == "_"):
                start -= 1
            name = text[start : found.end()]
            if name not in self._places:
                self._places[name] = list(self._within(name))
            yield from ((start + first, start + last) for first, last in self._places[name])

    def _within(self, name: str) -> Iterator[Span]:
        runs = part_runs(name)
        if not any(r.startswith(self.key) if self.prefix else r == self.key for r in runs):
            return
        letters = [at for at, character in enumerate(name) if character != "_"]
        edges = part_edges(name)
        key = word_key(name)
        ends = {*edges, *digit_edges(key)}
        for edge in edges:
            end = edge + len(self.key)
            if key.startswith(self.key, edge) and (self.prefix or end in ends):
                first, last = letters[edge], letters[end - 1] + 1
                if self._spelling in (None, name[first:last]):
                    yield first, last
