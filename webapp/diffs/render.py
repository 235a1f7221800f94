"""A diff as a table with line numbers, syntax colour, changed words and a search's matches.

The HTML leaves out the quotes and end tags that it does not need. Lines are a(dded), r(emoved),
h(unk header) or plain. The offline site's diff.js draws the same table: change both together.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Literal

from markupsafe import Markup
from msgspec import Struct

from indexer.answers import FileRow
from indexer.parse.hunks import Hunk, Line, changed_blocks
from indexer.parse.records import Span
from webapp.diffs.colour import Colour, Painter, Syntax, language_of
from webapp.diffs.context import Stretch, steps, write_ranges
from webapp.diffs.words import changed_words

# Minified files have lines of megabytes, which would stall a browser.
LONGEST_LINE = 4000

_CLASS = {"+": " class=a", "-": " class=r", " ": ""}
# A change of type is printed as a deletion and then a creation.
_OLD_MODE = re.compile(r"\n(?:old|deleted file) mode ([0-7]{6})\n")
_NEW_MODE = re.compile(r"\nnew (?:file )?mode ([0-7]{6})\b")
_MODES = {"100755": "an executable file", "120000": "a symbolic link", "160000": "a submodule"}


class Look(Struct, frozen=True):
    """How a served page shows a diff."""

    # With `f3`, line 12 has the id `f3L12` in the old file and `f3R12` in the new one.
    anchor: str = ""
    split: bool = False  # side by side
    find: Callable[[str, Literal["added", "removed", "heading"]], Sequence[Span]] | None = None
    opened: Sequence[range] = ()  # unchanged lines to show, by their new numbers
    url: str = ""  # of this diff, to which the links that expand it add their arguments


PLAIN = Look()


def render_file(
    diff: str, file: FileRow, hunks: Sequence[Hunk], look: Look, *, visible: bool
) -> Markup:
    """Return some hunks of a diff, below what else there is to say about the file."""
    note = file_note(diff, file, has_lines=bool(hunks), visible=visible)
    html = f"<p class=no-lines>{escape(note)}</p>" if note else ""
    if hunks:
        # A file that has only one side would leave half of the table empty.
        split = look.split and file.status not in ("added", "deleted")
        html += _table(hunks, None if visible else language_of(file.path), look, split)
    return Markup(html)


def file_note(diff: str, file: FileRow, *, has_lines: bool, visible: bool) -> str:
    """Return what to say above a file's lines, or in their place. Usually that is nothing."""
    note = _mode_change(diff)
    if not has_lines and (not note or file.cut or file.added or file.removed):
        return f"{note} {_why_no_lines(file, visible)}".lstrip()
    return note


def line_id(anchor: str, line: Line) -> str:
    return f"{anchor}L{line.old}" if line.new is None else f"{anchor}R{line.new}"


def _mode_change(diff: str) -> str:
    old = " mode " in diff and _OLD_MODE.search(diff)
    if not old or not (new := _NEW_MODE.search(diff)):
        return ""
    before, after = (_MODES.get(mode[1], "a plain file") for mode in (old, new))
    return f"Changed from {before} to {after} (mode {old[1]} → {new[1]})."


def _why_no_lines(file: FileRow, visible: bool) -> str:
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
    if file.status in ("added", "deleted"):
        return f"An empty file was {file.status}."
    return "The diff shows no changed line."


def _table(hunks: Sequence[Hunk], language: Syntax | None, look: Look, split: bool) -> str:
    rows = ['<table class="diff split"><col>' if split else "<table class=diff>", "<col>" * 3]
    banner = "<tr class=h><td><td colspan=3>" if split else "<tr class=h><td colspan=2><td>"
    for hunk in hunks:
        if heading := _heading(hunk, look):
            rows.append(banner + heading)
        cells = list(zip(hunk.lines, _code(hunk.lines, language, look), strict=True))
        rows.extend(_split_rows(cells, look.anchor) if split else _rows(cells, look))
    return "".join(rows) + "</table>"


def _heading(hunk: Hunk, look: Look) -> str:
    text = hunk.heading[:LONGEST_LINE].rstrip()
    heading = highlighted(text, look.find(text, "heading") if look.find else ())
    if not isinstance(hunk, Stretch):
        return f"{hunk.header} {heading}".strip()
    links = []
    for label, lines in steps(hunk) if hunk.hidden else ():
        line = f"R{lines.start}"
        url = f"{look.url}&open={write_ranges([*look.opened, lines])}&line={line}"
        links.append(f'<a class=expand href="{escape(url)}#{look.anchor}{line}">{label}</a>')
    return "".join(links) + heading


def _rows(cells: Sequence[tuple[Line, str]], look: Look) -> Iterator[str]:
    for line, code in cells:
        if line.sign == "\\":
            yield f"<tr class=h><td colspan=2><td>{code}"
            continue
        named, old, new = _numbers(line, look.anchor)
        yield f"<tr{_CLASS[line.sign]}{named}><td>{old}<td>{new}<td>{code}"


def _split_rows(cells: Sequence[tuple[Line, str]], anchor: str) -> Iterator[str]:
    """Unchanged lines stand on both sides, and each run of removed lines beside what was added."""
    for _, run in groupby(cells, lambda cell: cell[0].sign == " "):
        left: list[str] = []
        right: list[str] = []
        last = right
        for line, code in run:
            if line.sign == "\\":
                last[-1:] = [f"{cell}<small>{code}</small>" for cell in last[-1:]]
                continue
            kind, (named, old, new) = _CLASS[line.sign], _numbers(line, anchor)
            if line.sign != "+":
                left.append(f"<td{kind}>{old}<td{kind}{named if line.sign == '-' else ''}>{code}")
            if line.sign != "-":
                right.append(f"<td{kind}>{new}<td{kind}{named}>{code}")
            last = left if line.sign == "-" else right
        for pair in zip_longest(left, right, fillvalue="<td class=e><td class=e>"):
            yield "<tr>" + "".join(pair)


def _numbers(line: Line, anchor: str) -> tuple[str, str, str]:
    """A line's id attribute, and its old and new numbers, of which the last is a link to it."""
    old, new = str(line.old or ""), str(line.new or "")
    if not anchor:
        return "", old, new
    name = line_id(anchor, line)
    link = f"<a href=#{name} tabindex=-1>{new or old or 0}</a>"
    return (f" id={name}", link, new) if line.new is None else (f" id={name}", old, link)


def _code(lines: Sequence[Line], language: Syntax | None, look: Look) -> Iterator[str]:
    texts = [line.text[:LONGEST_LINE] for line in lines]
    layers = zip(lines, texts, _colours(lines, texts, language), _marks(lines, texts), strict=True)
    for line, text, colours, marks in layers:
        if line.sign == "\\":
            yield _text(text.strip())
            continue
        is_added = line.sign == "+"
        found: Sequence[Span] = ()
        if look.find and line.sign != " ":
            found = look.find(text, "added" if is_added else "removed")
        code = _styled(text, colours, marks, "ins" if is_added else "del", found)
        if len(line.text) > LONGEST_LINE:
            code += f"<small>{len(line.text) - LONGEST_LINE:,} more characters</small>"
        yield code


def _colours(
    lines: Sequence[Line], texts: Sequence[str], language: Syntax | None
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


def _styled(
    text: str, colours: Sequence[Colour], words: Sequence[Span], tag: str, found: Sequence[Span]
) -> str:
    """Changed words take the place of any colour that they overlap. Matches go inside both."""
    if words:
        colours = sorted([*_outside(colours, words), *((start, end, "") for start, end in words)])
    pieces, done = [], 0
    for start, end, kind in colours:
        before, inside = highlighted(text, found, done, start), highlighted(text, found, start, end)
        pieces.append(
            f"{before}<i class={kind}>{inside}</i>" if kind else f"{before}<{tag}>{inside}</{tag}>"
        )
        done = end
    return "".join(pieces) + highlighted(text, found, done)


def highlighted(text: str, marks: Sequence[Span], start: int = 0, end: int | None = None) -> str:
    """Return `text[start:end]` as HTML with its `marks`, which are in order and do not overlap."""
    if not marks or start == end:
        return _text(text[start:end])
    end = len(text) if end is None else end
    first = bisect_right(marks, start, key=itemgetter(1))
    pieces = []
    for opening, closing in marks[first : bisect_left(marks, end, key=itemgetter(0))]:
        opening, closing = max(opening, start), min(closing, end)
        pieces.append(f"{_text(text[start:opening])}<mark>{_text(text[opening:closing])}</mark>")
        start = closing
    return "".join(pieces) + _text(text[start:end])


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
