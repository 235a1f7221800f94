"""Number one changed line without reading every line of its diff."""

import re
from itertools import islice

from indexer.parse.hunks import HUNK_HEADER, _plain_hunks

_SIGNED = {"+": re.compile(r"\n\+"), "-": re.compile(r"\n-")}


def line_number(diff: str, sign: str, place: int) -> int | None:
    """The number in its file of the line that has a place among one side's `changed_text`."""
    hunks = _plain_hunks(diff)
    line = next(islice(_SIGNED[sign].finditer(hunks), place, None), None)
    if line is None:
        return None
    at = hunks.rfind("\n@@", 0, line.start())
    while (header := HUNK_HEADER.match(hunks, at)) is None:
        at = hunks.rfind("\n@@", 0, at)
    before = hunks[header.end() : line.start()]
    not_in_file = before.count("\n-" if sign == "+" else "\n+") + before.count("\n\\ ")
    return int(header[4 if sign == "+" else 2]) + before.count("\n") - not_in_file
