"""The few lines that show why a row matched, with the matches marked."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice

from indexer.index.rows import FileRow
from indexer.parse.line_numbers import line_number
from indexer.parse.records import Span
from indexer.search.filters import InText
from indexer.search.texts import SIDES, Texts
from indexer.search.views import Change, LineView
from indexer.terms.mentions import mask_addresses

LINES_PER_SIDE = 2
LINE_WIDTH = 200
LEAD_IN = 60
MAX_MARKS = 20


def change_label(texts: Texts, sought: Sequence[InText]) -> Change | None:
    """Whether the first name found in a file became more common, less, or neither."""
    for term in sought:
        if "added" in term.places or "removed" in term.places:
            removed, added = (
                sum(1 for text in texts.at(side) for _ in term.spans(text)) for side in SIDES
            )
            if removed or added:
                return (
                    "rewritten" if added == removed else "added" if added > removed else "removed"
                )
    return None


def code_lines(texts: Texts, sought: Sequence[InText]) -> list[LineView]:
    return [
        line
        for (file, diff), (removed, added) in zip(texts.diffs, texts.sides, strict=True)
        for side, text in (("removed", removed), ("added", added))
        for line in _side_lines(file, diff, side, text, [t for t in sought if side in t.places])
    ]


def _side_lines(
    file: FileRow, diff: str, side: str, text: str, sought: Sequence[InText]
) -> Iterator[LineView]:
    # Generated markup holds each line as written and then as seen, and the latter reads better.
    readings = _halves(text)[::-1] if file.is_markup else [text]
    for reading in readings:
        found = list(islice(_marked_lines(reading, _spans(reading, sought)), LINES_PER_SIDE))
        for place, line, marks in found:
            if side == "added":
                yield LineView("added", line_number(diff, "+", place), line, marks)
            else:
                yield LineView("removed", line_number(diff, "-", place), line, marks)
        if found:
            return


def _halves(text: str) -> list[str]:
    lines = text.split("\n")
    return ["\n".join(lines[: len(lines) // 2]), "\n".join(lines[len(lines) // 2 :])]


def message_lines(message: str, sought: Sequence[InText]) -> list[LineView]:
    """From below the first line, which is the subject."""
    sought = [term for term in sought if "message" in term.places]
    if not sought:
        return []
    body = mask_addresses(message.partition("\n")[2])
    found = islice(_marked_lines(body, _spans(body, sought, prose=True)), LINES_PER_SIDE)
    return [LineView("message", None, line, marks) for _, line, marks in found]


def subject_marks(subject: str, sought: Sequence[InText]) -> list[Span]:
    wanted = [term for term in sought if "message" in term.places or "subject" in term.places]
    return _joined(_spans(subject, wanted))


def _spans(text: str, sought: Sequence[InText], *, prose: bool = False) -> Iterable[Span]:
    each = [term.spans(text, prose=prose) for term in sought]
    return each[0] if len(each) == 1 else merge(*each)


def _marked_lines(text: str, spans: Iterable[Span]) -> Iterator[tuple[int, str, list[Span]]]:
    """Each line that holds a match: its place among the lines, its text and its marks."""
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


def _clipped(text: str, start: int, end: int, marks: list[Span]) -> tuple[int, str, list[Span]]:
    first = start
    if end - start > LINE_WIDTH:
        first = max(start, min(marks[0][0] - LEAD_IN, end - LINE_WIDTH))
    last = min(end, first + LINE_WIDTH)
    lead = "…" if first > start else ""
    shift = len(lead) - first
    shown = [(a + shift, min(b, last) + shift) for a, b in _joined(marks) if a < last]
    line = lead + text[first:last] + ("…" if last < end else "")
    return text.count("\n", 0, start), line, shown


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        elif start < end:
            joined.append((start, end))
    return joined
