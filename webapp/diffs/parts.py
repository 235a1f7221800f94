"""Show a long diff one part at a time, and find the part that holds a line."""

from collections.abc import Sequence

from markupsafe import Markup
from msgspec import Struct

from indexer.index.rows import FileRow
from indexer.parse.hunks import Hunk, read_hunks
from webapp.diffs.colour import language_of
from webapp.diffs.generated import visible_hunks
from webapp.diffs.render import LONGEST_LINE, line_id, no_lines, render_hunks

# In characters, of which each line counts for at least LINE_COST.
PART_SIZE = 150_000
LINE_COST = 100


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
    """A `line` such as `R12` chooses the part, and the raw diff if only that has the line."""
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
