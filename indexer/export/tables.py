"""Results as JSON Lines and as CSV."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO

import msgspec

from indexer.search.views import ResultView

Cell = str | int | bool | None

RESULT_COLUMNS = ("kind", "repo", "id", "date", "author", "subject", "pr", "branches", "release")
FILE_COLUMNS = ("path", "old_path", "status", "added", "removed", "has_diff", "cut", "generated")

# Where a formula could begin: some locales also start a cell at a semicolon, quoted or not.
_FORMULA = re.compile(r'(^|;)(?=[ "]*+[-+=@－＋＝＠])')
_BREAKS = re.compile(r"[^\S ]|[\x00-\x1f\x7f]")
# A spreadsheet would round an id such as 12345e6789 or 0012345.
_NUMERIC = re.compile(r"[0-9]+(e[0-9]+)?")


def jsonl(results: Iterable[ResultView]) -> Iterator[bytes]:
    return (msgspec.json.encode(result) + b"\n" for result in results)


def csv_rows(results: Iterable[ResultView]) -> Iterator[bytes]:
    # Without the mark, Excel reads UTF-8 as the system's legacy encoding.
    yield codecs.BOM_UTF8 + _encoded([[*RESULT_COLUMNS, *FILE_COLUMNS]])
    for result in results:
        yield _encoded(_rows(result))


def _rows(result: ResultView) -> Iterator[list[Cell]]:
    """One for each matching file or mail, or a single one for a commit without files."""
    no_file = [None] * len(FILE_COLUMNS)
    if result.mails:
        yield from (_lead(result, mail.date, mail.author) + no_file for mail in result.mails)
        return
    lead = _lead(result, result.date, result.author)
    for file in result.files:
        yield lead + [_inert(getattr(file, column)) for column in FILE_COLUMNS]
    if not result.files:
        yield lead + no_file


def _lead(result: ResultView, date: str | None, author: str | None) -> list[Cell]:
    cells = [
        result.kind,
        result.repo,
        f"'{result.id}" if _NUMERIC.fullmatch(result.id) else result.id,
        date and date.replace("T", " ").removesuffix("Z"),  # the form that spreadsheets know
        author,
        result.subject,
        result.pr,
        " ".join(result.branches),
        result.release,
    ]
    return list(map(_inert, cells))


def _inert(cell: Cell) -> Cell:
    return _FORMULA.sub(r"\1'", _BREAKS.sub(" ", cell)) if isinstance(cell, str) else cell


def _encoded(rows: Iterable[Iterable[Cell]]) -> bytes:
    text = StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
