"""The text of a row, read from the store only when something asks for it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from indexer.index.rows import FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import headings
from indexer.terms.sides import side_texts

Place = Literal["message", "subject", "path", "removed", "added", "heading"]
SIDES: tuple[Place, ...] = ("removed", "added")


class Texts:
    """Of one row, or of a head, which has only a message."""

    def __init__(self, snapshot: Snapshot, record: Result | Row) -> None:
        self.snapshot = snapshot
        self.record = record

    @cached_property
    def diffs(self) -> list[tuple[FileRow, str]]:
        if isinstance(self.record, Result):
            return []
        files = self.record.files if isinstance(self.record, MailRow) else [self.record]
        return [(file, self.snapshot.text(file.diff)) for file in files if file.diff]

    @cached_property
    def message(self) -> str:
        if isinstance(self.record, MailRow):
            return f"{self.record.subject}\n{self.snapshot.text(self.record.body)}"
        return self.record.text if isinstance(self.record, Result) else ""

    @cached_property
    def sides(self) -> list[tuple[str, str]]:
        return [side_texts(diff, markup=file.is_markup) for file, diff in self.diffs]

    def at(self, place: Place) -> Iterator[str]:
        record = self.record
        if place == "message":
            yield self.message
        elif place == "subject":
            yield from () if isinstance(record, FileRow) else [record.subject]
        elif place == "path":
            yield from () if isinstance(record, Result) else record.paths
        elif place == "heading":
            yield from ("\n".join(headings(diff)) for _, diff in self.diffs)
        else:
            yield from (sides[place == "added"] for sides in self.sides)
