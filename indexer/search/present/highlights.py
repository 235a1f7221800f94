"""Every match of a query in a result that is shown whole."""

from collections.abc import Iterator
from heapq import merge
from itertools import groupby, islice
from operator import attrgetter

from indexer.index.rows import FileRow
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import line_number
from indexer.parse.records import Span
from indexer.search.plan.candidates import InText
from indexer.search.plan.planner import Plan
from indexer.search.plan.row_text import MAX_HITS, Place, RowText, Side
from indexer.search.present.excerpts import joined
from indexer.search.query.parser import parse_query
from indexer.terms.definitions import defines


class Highlighter:
    """Finds the text that a query seeks. Raises `QueryError` for a bad query."""

    def __init__(self, snapshot: Snapshot, query: str) -> None:
        self._snapshot = snapshot
        self._sought = Plan(snapshot, parse_query(query)).sought if query else []

    def marks(self, text: str, *places: Place) -> list[Span]:
        """Return the matches, in order and apart, in a text that stands in any of `places`."""
        terms = [term for term in self._sought if any(place in term.places for place in places)]
        each = [islice(_spans(term, text, places), MAX_HITS) for term in terms]
        return joined(merge(*each)) if each else []

    def lines(self, file: FileRow) -> Iterator[tuple[Side, int]]:
        """Yield the side and number of each changed line that has a match, in the diff's order.

        A change inside a sought definition need not spell its name. Its first line stands for it.
        """
        texts = RowText(self._snapshot, file)
        each = [
            [hit for hit in islice(term.hits(texts), MAX_HITS) if hit.side in term.places]
            for term in self._sought
            if term.in_code
        ]
        hits = [hit for some in each for hit in some]
        if not hits:
            edits = filter(None, (term.edit(texts) for term in self._sought))
            starts = (line for edit in islice(edits, 1) for line in edit.lines)
            yield from ((s.side, s.number) for s in starts if s.side != "message" and s.number)
        # Generated markup is read in two ways, and the first that has a hit is the one shown.
        shown = sorted((hit for hit in hits if hit.hunks is hits[0].hunks), key=attrgetter("line"))
        for (side, start), _ in groupby(shown, attrgetter("side", "line")):
            yield side, line_number(hits[0].hunks, start)


def _spans(term: InText, text: str, places: tuple[Place, ...]) -> Iterator[Span]:
    spans = term.pattern.spans(text, prose="message" in places)
    if term.defining and "heading" not in places:
        return (span for span in spans if defines(text, *span))
    return spans
