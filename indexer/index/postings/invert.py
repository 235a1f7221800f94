"""Turn a batch of documents into the sections of one segment."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, count

import numpy as np
from msgspec import Struct

from indexer.index.postings.bitmaps import Numbers, ranges
from indexer.index.postings.lexicon import pack_field
from indexer.index.postings.segment import COLUMNS, Sections, field_sections, pack_stored

# These bound the memory that one segment takes to make.
MAX_DISTINCT_WORDS = 300_000
MAX_WORDS = 3_000_000

# Gives the terms for one token. It runs once for each distinct token of a batch.
Analyzer = Callable[[str], list[str]]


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
        return np.fromiter(map(self.__getitem__, strings), np.uint32)


class _Field:
    def __init__(self) -> None:
        self.numbering = Numbering()
        self.tokens = array("I")
        self.rows: list[int] = []
        self.counts: list[int] = []

    def add(self, row: int, tokens: Collection[str]) -> None:
        self.tokens.extend(map(self.numbering.__getitem__, tokens))
        self.rows.append(row)
        self.counts.append(len(tokens))

    def pack(self, analyze: Analyzer) -> dict[str, bytes]:
        analyzed = list(map(analyze, self.numbering))
        terms = Numbering()
        term_numbers = terms.of(chain.from_iterable(analyzed))
        if not terms:
            return {}
        widths = np.fromiter(map(len, analyzed), np.intp)
        tokens = np.frombuffer(self.tokens, np.uint32)
        places = ranges((np.cumsum(widths) - widths)[tokens], widths[tokens])
        rows = np.repeat(np.repeat(np.array(self.rows, np.uint32), self.counts), widths[tokens])
        one_line_terms = [term.replace("\n", "\0") for term in terms]
        return pack_field(one_line_terms, term_numbers[places], rows)


class _Segment:
    def __init__(self) -> None:
        self.fields: dict[str, _Field] = defaultdict(_Field)
        self.columns: dict[str, list[tuple[int, ...]]] = {name: [] for name in COLUMNS}
        self.stored: list[tuple[str, str | None]] = []

    def add(self, document: Document) -> None:
        self.stored.append((document.id, document.path))
        self.columns["documents"].append((document.row,))
        for name, values in document.columns.items():
            self.columns[name] += [(document.row, *value) for value in values]
        for name, tokens in document.tokens.items():
            if tokens:
                self.fields[name].add(document.row, tokens)

    def is_full(self) -> bool:
        words = self.fields["word"]
        return len(words.numbering) > MAX_DISTINCT_WORDS or len(words.tokens) > MAX_WORDS

    def pack(self, analyzers: Mapping[str, Analyzer]) -> Sections:
        tables = self.columns.items()
        sections = [(name, np.array(rows, COLUMNS[name]).tobytes()) for name, rows in tables]
        sections.append(pack_stored(self.stored))
        for name in list(self.fields):
            sections += field_sections(name, self.fields.pop(name).pack(analyzers[name]))
        return sections


def invert(documents: Iterable[Document], analyzers: Mapping[str, Analyzer]) -> Iterator[Sections]:
    """Segments for documents that come in ascending order of row: as a rule, one."""
    segment = _Segment()
    for document in documents:
        if segment.is_full():
            yield segment.pack(analyzers)
            segment = _Segment()
        segment.add(document)
    if segment.stored:
        yield segment.pack(analyzers)
