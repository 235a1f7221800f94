"""Turn a batch of documents into the sections of one segment."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, count, islice

from msgspec import Struct

from indexer.index.bitmaps import Numbers, ranges
from indexer.index.postings.lexicon import grouped, pack_sorted, sorted_terms
from indexer.index.postings.segment import COLUMNS, Sections, field_sections, pack_stored
from indexer.lazy import np

# These bound the memory that one segment takes to make.
MAX_VOCABULARY_CHARACTERS = 4_000_000
MAX_TOKENS = 4_000_000
_ANALYZED_AT_ONCE = 1000

Analyzer = Callable[[str], list[str]]


class Field(Struct):
    """One field of the index. `analyze` returns a token's terms, once for each distinct token."""

    analyze: Analyzer
    sources: tuple[str, ...] = ()  # the fields whose tokens it takes, if it has none of its own


class Document(Struct):
    row: int
    id: str
    path: str | None
    tokens: Mapping[str, Collection[str]]  # by field
    columns: Mapping[str, list[tuple[int, ...]]]  # by table, without the row number


class Numbering(defaultdict[str, int]):
    """Numbers each string when it first sees it, without leaving C."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, strings: Iterable[str]) -> Numbers:
        """The number of each string. A new string gets the next free one."""
        return np.fromiter(map(self.__getitem__, strings), np.uint32)


class _Tokens:
    """One field's tokens, as numbers, and the rows that they came in."""

    def __init__(self) -> None:
        self.numbers = array("I")
        self.rows = array("I")
        self.counts = array("I")


class _Segment:
    def __init__(self) -> None:
        self.vocabulary = Numbering()
        self.tokens: dict[str, _Tokens] = defaultdict(_Tokens)
        self.size = 0
        self.characters = 0
        self.columns: dict[str, list[tuple[int, ...]]] = {name: [] for name in COLUMNS}
        self.stored: list[tuple[str, str | None]] = []

    def add(self, document: Document) -> None:
        row, number = document.row, self.vocabulary.__getitem__
        known = len(self.vocabulary)
        self.stored.append((document.id, document.path))
        self.columns["documents"].append((row,))
        for name, values in document.columns.items():
            self.columns[name] += [(row, *value) for value in values]
        for name, given in document.tokens.items():
            if given:
                tokens = self.tokens[name]
                tokens.numbers.fromlist(list(map(number, given)))
                tokens.rows.append(row)
                tokens.counts.append(len(given))
                self.size += len(given)
        new_tokens = islice(reversed(self.vocabulary), len(self.vocabulary) - known)
        self.characters += sum(map(len, new_tokens))

    def is_full(self) -> bool:
        return self.characters > MAX_VOCABULARY_CHARACTERS or self.size > MAX_TOKENS

    def pack(self, fields: Mapping[str, Field]) -> Sections:
        tables = self.columns.items()
        sections = [(name, np.array(rows, COLUMNS[name]).tobytes()) for name, rows in tables]
        sections.append(pack_stored(self.stored))
        vocabulary = [token.replace("\n", "\0") for token in self.vocabulary]
        self.vocabulary.clear()
        # Fields that share an analyzer share most tokens too.
        alike: dict[Analyzer, dict[str, list[_Tokens]]] = defaultdict(dict)
        for name, field in fields.items():
            alike[field.analyze][name] = [self.tokens[each] for each in field.sources or [name]]
        for analyze, sources in alike.items():
            analysis = _Analysis(analyze, vocabulary, chain.from_iterable(sources.values()))
            for name, tokens in sources.items():
                sections += field_sections(name, analysis.pack(tokens))
        return sections


class _Analysis:
    """The terms that one analyzer makes of some tokens, as pairs of token and term."""

    def __init__(
        self, analyze: Analyzer, vocabulary: list[str], sources: Iterable[_Tokens]
    ) -> None:
        is_used = np.zeros(len(vocabulary), np.bool_)
        for source in sources:
            is_used[source.numbers] = True
        used = np.flatnonzero(is_used)
        terms, numbers, lengths = Numbering(), array("I"), array("I")
        for first in range(0, len(used), _ANALYZED_AT_ONCE):
            some = used[first : first + _ANALYZED_AT_ONCE].tolist()
            analyzed = list(map(analyze, map(vocabulary.__getitem__, some)))
            numbers.fromlist(list(map(terms.__getitem__, chain.from_iterable(analyzed))))
            lengths.fromlist(list(map(len, analyzed)))
        self._size = len(vocabulary)
        self._terms, places = sorted_terms(list(terms))
        self._tokens, self._places = used.repeat(lengths), places.take(numbers)

    def pack(self, sources: list[_Tokens]) -> dict[str, bytes]:
        """The sections of a field, in which each term has the rows of all its tokens."""
        tokens = np.concatenate([each.numbers for each in sources])
        rows = np.concatenate([np.repeat(each.rows, each.counts) for each in sources])
        rows, counts = grouped(tokens, rows, self._size)
        starts, counts = (np.cumsum(counts) - counts)[self._tokens], counts[self._tokens]
        if not counts.any():
            return {}
        return pack_sorted(self._terms, self._places.repeat(counts), rows[ranges(starts, counts)])


class Inverter:
    """Makes segments of documents that come in ascending order of row."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self._fields = fields
        self._segment = _Segment()
        self._packed: list[Sections] = []

    def add(self, documents: Iterable[Document]) -> None:
        for document in documents:
            if self._segment.is_full():
                self._pack()
            self._segment.add(document)

    def take_segments(self) -> list[Sections]:
        """Return the segments, usually one, of the documents added since the last call."""
        if self._segment.stored:
            self._pack()
        packed, self._packed = self._packed, []
        return packed

    def _pack(self) -> None:
        self._packed.append(self._segment.pack(self._fields))
        self._segment = _Segment()
