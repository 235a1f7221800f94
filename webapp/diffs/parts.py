"""The part of a file's diff that a page shows. A long diff has several, so a page stays small."""

from collections.abc import Sequence

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from indexer.answers import FileRow
from indexer.parse.hunks import Hunk, read_hunks
from webapp.diffs.context import STEP, widened, write_ranges
from webapp.diffs.generated import visible_hunks
from webapp.diffs.render import LONGEST_LINE, PLAIN, Look, line_id, render_file

# In characters, of which each line counts for at least LINE_COST.
PART_SIZE = 150_000
LINE_COST = 100


class DiffPart(Struct, frozen=True):
    html: Markup
    number: int  # from 1
    count: int
    visible: bool  # a generated page's visible text, and not its markup
    opened: str  # the unchanged lines that were added to the diff, as `write_ranges` gives them
    has_lines: bool  # if not, `html` says why


def diff_part(
    diff: str,
    file: FileRow,
    look: Look = PLAIN,
    *,
    number: int = 1,
    line: str = "",
    raw: bool = False,
    text: Sequence[str] | None = None,
) -> DiffPart:
    """Return one part of a diff. With the `text` of the new file, its context can be expanded.

    A `line` such as `R12` is shown in any case: it chooses the part, the raw diff if only that
    has the line, and more context if the line is outside the hunks.
    """
    hunks: Sequence[Hunk] = read_hunks(diff)
    visible = file.is_markup and not raw
    if visible:
        seen = visible_hunks(hunks)
        visible = not line or _holds(seen, line, "+-") or not _holds(hunks, line, "+-")
        hunks = seen if visible else hunks
    if text is not None and not visible:
        hunks, look = _with_context(hunks, text, look, line)
    parts = _split(hunks) or [[]]
    if line and len(parts) > 1:
        number = next((n for n, part in enumerate(parts, 1) if _holds(part, line)), number)
    number = min(number, len(parts))
    html = render_file(diff, file, parts[number - 1], look, visible=visible)
    return DiffPart(html, number, len(parts), visible, write_ranges(look.opened), bool(hunks))


def _with_context(
    hunks: Sequence[Hunk], text: Sequence[str], look: Look, line: str
) -> tuple[Sequence[Hunk], Look]:
    if line.startswith("R") and not _holds(hunks, line):
        number = int(line[1:])
        if not any(number in lines for lines in look.opened):
            around = range(max(1, number - STEP // 2), number + STEP // 2 + 1)
            look = replace(look, opened=[*look.opened, around])
    if not hunks and not look.opened:
        return hunks, look
    return widened(hunks, text, look.opened) or hunks, look


def _holds(hunks: Sequence[Hunk], wanted: str, signs: str = "+- ") -> bool:
    lines = (line for hunk in hunks for line in hunk.lines if line.sign in signs)
    return any(line_id("", line) == wanted for line in lines)


def _split(hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    parts: list[list[Hunk]] = []
    size = PART_SIZE
    for hunk in hunks:
        if parts and not hunk.lines:
            parts[-1].append(hunk)
        for place, line in enumerate(hunk.lines):
            if size >= PART_SIZE:
                parts.append([])
                size = 0
            if place == 0:
                parts[-1].append(replace(hunk, lines=[]))
            elif size == 0:
                parts[-1].append(Hunk(hunk.header, "(continued)", []))
            parts[-1][-1].lines.append(line)
            size += max(LINE_COST, min(len(line.text), LONGEST_LINE))
    return parts
