"""A diff as a table with line numbers, syntax colour and marked words.

The HTML is terse, because an export holds one table for every file: it leaves out the quotes
and end tags that HTML does not need. Rows are a(dded), r(emoved), h(unk header) or plain.
"""

from collections.abc import Iterator, Sequence
from html import escape

from markupsafe import Markup
from msgspec import Struct

from indexer.answers import FileRow
from indexer.parse.hunks import Hunk, Line, changed_blocks, read_hunks
from indexer.parse.records import Span
from webapp.diffs.colour import Colour, Language, Painter, language_of
from webapp.diffs.generated import visible_hunks
from webapp.diffs.words import changed_words

# Minified files have lines of megabytes, which would stall a browser.
LONGEST_LINE = 4000

_ROW_CLASS = {"+": " class=a", "-": " class=r", " ": ""}

# In characters, of which each line counts for at least LINE_COST.
PART_SIZE = 150_000
LINE_COST = 100


def render_diff(diff: str, file: FileRow, *, anchor: str = "", raw: bool = False) -> Markup:
    """One file's whole diff. A generated page shows its visible text, unless `raw` is set.

    With `anchor="f3"`, line 12 has the id `f3L12` in the old file and `f3R12` in the new one.
    """
    visible = file.is_markup and not raw
    hunks = visible_hunks(read_hunks(diff)) if visible else read_hunks(diff)
    if not hunks:
        return no_lines(file, visible=visible)
    return render_hunks(hunks, None if visible else language_of(file.path), anchor)


def no_lines(file: FileRow, *, visible: bool = False) -> Markup:
    return Markup("<p class=no-lines>{}</p>").format(why_no_lines(file, visible=visible))


def why_no_lines(file: FileRow, *, visible: bool = False) -> str:
    if file.binary:
        return "Binary file: its content is not shown."
    if file.diff is None:
        return "The mail lists this file without its diff."
    if file.cut and not (file.added or file.removed):
        return "The mail was cut before this file's first line."
    if visible and file.cut:
        return "The visible text is the same as far as the mail goes. The rest is unknown."
    if visible and (file.added or file.removed):
        return "Only markup changed: the visible text is the same."
    if file.status in ("renamed", "copied"):
        return f"The file was {file.status} with no change to its content."
    return "No line changed: the file is empty, or only its mode changed."


def render_hunks(hunks: Sequence[Hunk], language: Language | None, anchor: str = "") -> Markup:
    rows = ["<table class=diff><col><col><col>"]
    for hunk in hunks:
        heading = _text(f"{hunk.header} {hunk.heading}".rstrip()[:LONGEST_LINE])
        rows.append(f"<tr class=h><td colspan=2><td>{heading}")
        rows.extend(_rows(hunk.lines, language, anchor))
    return Markup("".join(rows) + "</table>")


def line_id(anchor: str, line: Line) -> str:
    return f"{anchor}L{line.old}" if line.new is None else f"{anchor}R{line.new}"


def _rows(lines: Sequence[Line], language: Language | None, anchor: str) -> Iterator[str]:
    texts = [line.text[:LONGEST_LINE] for line in lines]
    layers = zip(lines, texts, _colours(lines, texts, language), _marks(lines, texts), strict=True)
    for line, text, colours, marks in layers:
        if line.sign == "\\":
            yield f"<tr class=h><td colspan=2><td>{_text(text.strip())}"
            continue
        code = marked_code(text, colours, marks, "ins" if line.sign == "+" else "del")
        if len(line.text) > LONGEST_LINE:
            code += f"<small>{len(line.text) - LONGEST_LINE:,} more characters</small>"
        old, new, named = str(line.old or ""), str(line.new or ""), ""
        if anchor:
            name = line_id(anchor, line)
            named, link = f" id={name}", f"<a href=#{name} tabindex=-1>{new or old or 0}</a>"
            old, new = (link, new) if line.new is None else (old, link)
        yield f"<tr{_ROW_CLASS[line.sign]}{named}><td>{old}<td>{new}<td>{code}"


def _colours(
    lines: Sequence[Line], texts: Sequence[str], language: Language | None
) -> Iterator[Sequence[Colour]]:
    if language is None:
        yield from (() for _ in lines)
        return
    old, new = Painter(language), Painter(language)
    for line, text in zip(lines, texts, strict=True):
        yield (old if line.sign == "-" else new).colours(text)
        if line.sign == " ":
            old.block = new.block


def _marks(lines: Sequence[Line], texts: Sequence[str]) -> list[Sequence[Span]]:
    marks: list[Sequence[Span]] = [()] * len(lines)
    for removed, added in changed_blocks(lines):
        if removed and added:
            found = changed_words([texts[at] for at in removed], [texts[at] for at in added])
            for place, spans in zip(removed + added, found, strict=True):
                marks[place] = spans
    return marks


def marked_code(text: str, colours: Sequence[Colour], marks: Sequence[Span], tag: str) -> str:
    """Escaped text, in which marks take the place of any colour that they overlap."""
    if marks:
        colours = sorted([*_outside(colours, marks), *((start, end, "") for start, end in marks)])
    pieces, done = [], 0
    for start, end, kind in colours:
        before, inside = _text(text[done:start]), _text(text[start:end])
        pieces.append(
            f"{before}<i class={kind}>{inside}</i>" if kind else f"{before}<{tag}>{inside}</{tag}>"
        )
        done = end
    return "".join(pieces) + _text(text[done:])


def _outside(colours: Sequence[Colour], marks: Sequence[Span]) -> Iterator[Colour]:
    at = 0
    for start, end, kind in colours:
        while at < len(marks) and marks[at][0] < end:
            if start < marks[at][0]:
                yield start, marks[at][0], kind
            start = max(start, marks[at][1])
            if marks[at][1] > end:
                break
            at += 1
        if start < end:
            yield start, end, kind


def _text(text: str) -> str:
    # A browser would read a bare carriage return as a line break.
    return escape(text, quote=False).replace("\r", "&#13;")


class DiffPart(Struct, frozen=True):
    html: Markup
    number: int  # from 1
    count: int
    visible: bool  # a generated page's visible text, and not its markup


def diff_part(
    diff: str,
    file: FileRow,
    *,
    anchor: str = "",
    number: int = 1,
    line: str = "",
    raw: bool = False,
) -> DiffPart:
    """Return one part of a diff as HTML: part `number`, or the one with a `line` like `R12`."""
    hunks = read_hunks(diff)
    visible = file.is_markup and not raw
    if visible:
        seen = visible_hunks(hunks)
        visible = not line or _changes(seen, line) or not _changes(hunks, line)
        hunks = seen if visible else hunks
    parts = _split(hunks)
    if not parts:
        return DiffPart(no_lines(file, visible=visible), 1, 1, visible)
    if line and len(parts) > 1:
        number = next((n for n, part in enumerate(parts, 1) if _holds(part, line)), number)
    number = min(number, len(parts))
    html = render_hunks(parts[number - 1], None if visible else language_of(file.path), anchor)
    return DiffPart(html, number, len(parts), visible)


def _holds(hunks: Sequence[Hunk], wanted: str, signs: str = "+- ") -> bool:
    lines = (line for hunk in hunks for line in hunk.lines if line.sign in signs)
    return any(line_id("", line) == wanted for line in lines)


def _changes(hunks: Sequence[Hunk], wanted: str) -> bool:
    return _holds(hunks, wanted, "+-")


def _split(hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    parts: list[list[Hunk]] = []
    size = PART_SIZE
    for hunk in hunks:
        for place, line in enumerate(hunk.lines):
            if size >= PART_SIZE:
                parts.append([])
                size = 0
            if place == 0 or size == 0:
                parts[-1].append(Hunk(hunk.header, "(continued)" if place else hunk.heading, []))
            parts[-1][-1].lines.append(line)
            size += max(LINE_COST, min(len(line.text), LONGEST_LINE))
    return parts
