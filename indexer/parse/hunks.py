"""Read the hunks of one file's diff. Searches use this module, so its imports stay light.

A merge's combined diff is read as a diff against its first parent, as its diffstat is. A page
that lost its whitespace has context lines without their leading space.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

_RANGE = r"([0-9]{1,9})(?:,([0-9]{1,9}))?"
_HEADER = rf"(@@@* -{_RANGE}(?: -[0-9,]+)* \+{_RANGE} @@@*)"
# Groups: the header, old start and length, new start and length, the heading.
HUNK_HEADER = re.compile(rf"\n{_HEADER} ?(.*)")

_REMOVED = re.compile(r"\n-(.*)")
_ADDED = re.compile(r"\n\+(.*)")
_RUN_OR_HEADING = re.compile(rf"\n(?:(-.*+(?:\n-.*+)*+)|(\+.*+(?:\n\+.*+)*+)|{_HEADER} ?(.*))")
# A type change is printed as a deletion and then a creation, each with a header.
_SECOND_HEADER = re.compile(r"\ndiff --git .*(?:\n(?!@@).*){0,8}")
_MOST_PARENTS = 100


class Line(Struct, frozen=True, gc=False):
    sign: Literal["+", "-", " ", "\\"]  # a backslash marks git's note on a missing newline
    text: str
    old: int | None
    new: int | None


class Hunk(Struct, frozen=True):
    header: str  # `@@ -1,2 +1,3 @@`
    heading: str  # what follows it: usually the enclosing definition
    lines: list[Line]


def changed_text(diff: str) -> tuple[str, str]:
    """The removed lines and the added lines, without their signs."""
    return sides_of(plain_hunks(diff))


def sides_of(hunks: str) -> tuple[str, str]:
    """Return the removed and the added lines of `plain_hunks` text, without their signs."""
    return "\n".join(_REMOVED.findall(hunks)), "\n".join(_ADDED.findall(hunks))


def headings_of(hunks: str) -> list[str]:
    """Return the text after each hunk's `@@` header, which may be empty."""
    return [groups[-1] for groups in HUNK_HEADER.findall(hunks)]


def changes_and_headings(hunks: str) -> tuple[str, str, str]:
    """Return the removed lines, added lines and headings, in one pass over `plain_hunks` text.

    Lines keep their signs and may have blank lines between them, so this is for finding names.
    """
    if not hunks:
        return "", "", ""
    removed, added, *_, headings = zip(*_RUN_OR_HEADING.findall(hunks), strict=True)
    return "\n".join(removed), "\n".join(added), "\n".join(headings)


def read_hunks(diff: str, having: str = "") -> list[Hunk]:
    """Return the hunks of one file's diff, with numbered lines: all, or those with some text."""
    text = plain_hunks(diff).removesuffix("\n")
    headers = list(HUNK_HEADER.finditer(text))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    return [
        Hunk(header[1], header[6], _lines(text[header.end() : end], int(header[2]), int(header[4])))
        for header, end in zip(headers, ends, strict=False)
        if text.find(having, header.end(), end) >= 0
    ]


def changed_blocks(lines: Sequence[Line]) -> Iterator[list[list[int]]]:
    """Yield the places of the removed lines and of the added lines, for each run of changes."""
    for is_context, run in groupby(range(len(lines)), lambda at: lines[at].sign == " "):
        if not is_context:
            places = list(run)
            yield [[at for at in places if lines[at].sign == sign] for sign in "-+"]


def line_number(hunks: str, start: int) -> int:
    """The number, in its own file, of the changed line that starts here in `plain_hunks`."""
    at = hunks.rfind("\n@@", 0, start)
    while (header := HUNK_HEADER.match(hunks, at)) is None:
        at = hunks.rfind("\n@@", 0, at)
    before = hunks[header.end() : start - 1]
    is_added = hunks[start] == "+"
    not_in_file = before.count("\n-" if is_added else "\n+") + before.count("\n\\ ")
    return int(header[4 if is_added else 2]) + before.count("\n") - not_in_file


def _lines(body: str, old: int, new: int) -> list[Line]:
    lines = []
    for line in body.split("\n")[1:]:
        if line.startswith("+"):
            lines.append(Line("+", line[1:], None, new))
            new += 1
        elif line.startswith("-"):
            lines.append(Line("-", line[1:], old, None))
            old += 1
        elif line.startswith("\\ "):
            lines.append(Line("\\", line[1:], None, None))
        else:
            lines.append(Line(" ", line.removeprefix(" "), old, new))
            old += 1
            new += 1
    return lines


def plain_hunks(diff: str) -> str:
    """The hunks alone, with one sign a line and a newline before every line."""
    text = "\n" + diff
    if diff.startswith(" "):  # older review mail indents its hunk
        text = text.replace(text[: len(text) - len(diff.lstrip(" "))], "\n")
    first = HUNK_HEADER.search(text)
    if first is None:
        return ""
    header, text = text[: first.start()], text[first.start() :]
    if "\ndeleted file mode " in header:
        text = _SECOND_HEADER.sub("", text)
    other_parents = min(first[1].index(" ") - 2, _MOST_PARENTS)
    if other_parents:
        text = re.sub(rf"\n (?= {{0,{other_parents - 1}}}-).*", "", text)
        text = re.sub(rf"(\n[-+ ])[-+ ]{{{other_parents}}}", r"\1", text)
    return text
