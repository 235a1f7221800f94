"""The text of a row, read from the store only when something asks for it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from indexer.index.rows import FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import headings_of, plain_hunks, sides_of
from indexer.search.plan.occurrences import Pattern
from indexer.search.views import NameChange
from indexer.terms.definitions import defines
from indexer.terms.generated import visible_text

Place = Literal["message", "subject", "path", "removed", "added", "heading"]
SIDES: tuple[Place, ...] = ("removed", "added")
Side = Literal["removed", "added"]

# A pattern such as `.` hits every character. Past this many in one file, there is no label.
MAX_HITS = 5000

_SIGN = re.compile(r"\n[+-]")
_SIDE_OF: dict[str, Side] = {"-": "removed", "+": "added"}


class Hit(Struct, gc=False):
    """A match on a changed line. Offsets are into `hunks`; `line` is that of the line's sign."""

    side: Side
    hunks: str
    line: int
    line_end: int
    start: int
    end: int

    def is_definition(self) -> bool:
        """Whether the line defines the name that was found."""
        first = self.line + 1
        return defines(self.hunks[first : self.line_end], self.start - first, self.end - first)


def change_label(hits: Iterable[Hit]) -> NameChange | None:
    """Whether a name became more common in a file, less common, or neither."""
    sides = [hit.side for hit in hits]
    balance = sides.count("added") - sides.count("removed")
    return None if not sides else "added" if balance > 0 else "removed" if balance else "rewritten"


class RowText:
    """The message, paths and diffs of one row, or the message of a cover, read on first use."""

    def __init__(self, snapshot: Snapshot, record: Result | Row) -> None:
        self.snapshot = snapshot
        self.record = record
        # Not `cached_property`, which before Python 3.12 has all threads wait on one lock.
        self._diffs: list[tuple[FileRow, str]] | None = None
        self._hunks: list[str] | None = None

    @property
    def diffs(self) -> list[tuple[FileRow, str]]:
        """Each file that has a diff, with the diff's text."""
        if isinstance(record := self.record, Result):
            return []
        if self._diffs is None:
            files = record.files if isinstance(record, MailRow) else [record]
            self._diffs = [(file, self.snapshot.text(file.diff)) for file in files if file.diff]
        return self._diffs

    @property
    def message(self) -> str:
        """A commit's message, or a mail's subject and body. A file has none."""
        if isinstance(self.record, MailRow):
            return f"{self.record.subject}\n{self.snapshot.text(self.record.body)}"
        return self.record.text if isinstance(self.record, Result) else ""

    def _readings(self) -> list[str]:
        """The hunks. Generated markup is there twice: as a visitor sees it, and as written."""
        if self._hunks is None:
            readings = []
            for file, diff in self.diffs:
                hunks = plain_hunks(diff)
                readings += [visible_text(hunks), hunks] if file.is_markup else [hunks]
            self._hunks = readings
        return self._hunks

    def hits(self, pattern: Pattern) -> Iterator[Hit]:
        """Occurrences on changed lines, found in one pass over the diff."""
        if not any(pattern.may_occur(diff) or file.is_markup for file, diff in self.diffs):
            return
        for hunks in self._readings():
            text = _SIGN.sub("\n\n", hunks) if pattern.minds_signs else hunks
            line = line_end = 0
            for start, end in pattern.spans(text):
                if start > line_end:
                    line = hunks.rfind("\n", 0, start) + 1
                    line_end = found if (found := hunks.find("\n", start)) >= 0 else len(hunks)
                if line < start and (side := _SIDE_OF.get(hunks[line])):
                    yield Hit(side, hunks, line, line_end, start, end)

    def at(self, place: Place) -> Iterator[str]:
        """The texts to search in one place, such as the removed side of each diff."""
        record = self.record
        if place == "message":
            yield from () if isinstance(record, FileRow) else [self.message]
        elif place == "subject":
            yield from () if isinstance(record, FileRow) else [record.subject]
        elif place == "path":
            yield from () if isinstance(record, Result) else record.paths
        elif place == "heading":
            yield from ("\n".join(headings_of(plain_hunks(diff))) for _, diff in self.diffs)
        else:
            yield from (sides_of(hunks)[place == "added"] for hunks in self._readings())
