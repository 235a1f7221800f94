"""The few lines that show why a row matched, with the matches marked."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import groupby, islice
from operator import attrgetter

from indexer.parse.hunks import line_number
from indexer.parse.records import Span
from indexer.search.plan.candidates import InText
from indexer.search.plan.row_text import MAX_HITS, SIDES, Hit, RowText, change_label
from indexer.search.views import LineView, NameChange
from indexer.terms.mentions import mask_addresses

LINES_PER_SIDE = 2
LINE_WIDTH = 200
LEAD_IN = 60
MAX_MARKS = 20


def code_excerpt(
    texts: RowText, sought: Sequence[InText]
) -> tuple[list[LineView], NameChange | None]:
    """Some lines of each side, and the label for the first of the terms that is there."""
    each = ((term, list(islice(term.hits(texts), MAX_HITS))) for term in sought if term.in_code)
    found = [(term, hits) for term, hits in each if hits]
    if not found:
        edit = next(filter(None, (term.edit(texts) for term in sought)), None)
        return (edit.lines, edit.change) if edit else ([], None)
    wanted = [hit for term, hits in found for hit in hits if hit.side in term.places]
    # Generated markup is read in two ways, and the first that has a hit is the one to show.
    shown = [hit for hit in wanted if hit.hunks is wanted[0].hunks]
    if len(found) > 1:
        shown.sort(key=attrgetter("start"))
    lines = [line for side in SIDES for line in _code_lines(h for h in shown if h.side == side)]
    counted = found[0][1]
    return lines, change_label(counted) if lines and len(counted) < MAX_HITS else None


def _code_lines(hits: Iterable[Hit]) -> Iterator[LineView]:
    for _, on_line in islice(groupby(hits, attrgetter("line")), LINES_PER_SIDE):
        hit, *_ = marked = list(islice(on_line, MAX_MARKS))
        marks = [(each.start, each.end) for each in marked]
        number = line_number(hit.hunks, hit.line)
        yield LineView(hit.side, number, *_clipped(hit.hunks, hit.line + 1, hit.line_end, marks))


def message_lines(message: str, sought: Sequence[InText]) -> list[LineView]:
    """Return the first matching lines of a message, leaving out its subject line."""
    sought = [term for term in sought if "message" in term.places]
    if not sought:
        return []
    body = mask_addresses(message.partition("\n")[2])
    found = islice(_marked_lines(body, _spans(body, sought, prose=True)), LINES_PER_SIDE)
    return [LineView("message", None, line, marks) for line, marks in found]


def subject_marks(subject: str, sought: Sequence[InText]) -> list[Span]:
    """The spans of a subject to highlight."""
    wanted = [term for term in sought if "message" in term.places or "subject" in term.places]
    return joined(_spans(subject, wanted))


def _spans(text: str, sought: Sequence[InText], *, prose: bool = False) -> Iterable[Span]:
    each = [term.pattern.spans(text, prose=prose) for term in sought]
    return each[0] if len(each) == 1 else merge(*each)


def _marked_lines(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, list[Span]]]:
    """Each line that holds a match, with its marks."""
    marks: list[Span] = []
    start = end = 0
    for span in spans:
        if marks and span[0] > end:
            yield _clipped(text, start, end, marks)
            marks = []
        if not marks:
            start = text.rfind("\n", 0, span[0]) + 1
            end = found if (found := text.find("\n", span[0])) >= 0 else len(text)
        if len(marks) < MAX_MARKS:
            marks.append(span)
    if marks:
        yield _clipped(text, start, end, marks)


def _clipped(text: str, start: int, end: int, marks: list[Span]) -> tuple[str, list[Span]]:
    first = start
    if end - start > LINE_WIDTH:
        first = max(start, min(marks[0][0] - LEAD_IN, end - LINE_WIDTH))
    last = min(end, first + LINE_WIDTH)
    lead = "…" if first > start else ""
    shift = len(lead) - first
    shown = [(a + shift, min(b, last) + shift) for a, b in joined(marks) if a < last]
    line = lead + text[first:last] + ("…" if last < end else "")
    return line, shown


def joined(spans: Iterable[Span]) -> list[Span]:
    """Return ordered spans with those that touch made one, and without the empty ones."""
    kept: list[Span] = []
    for start, end in spans:
        if kept and start <= kept[-1][1]:
            kept[-1] = kept[-1][0], max(end, kept[-1][1])
        elif start < end:
            kept.append((start, end))
    return kept
