"""The export formats that are one stream of bytes: JSON Lines, CSV and mbox."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from io import StringIO

import msgspec
from msgspec import Struct

from indexer.code.checksums import mirror_faults
from indexer.code.mirror import mirrors
from indexer.errors import BadInput
from indexer.export.bundle import bundle
from indexer.export.selection import Holding, Selection, holdings_until
from indexer.folder import DataFolder
from indexer.formatting import counted
from indexer.index.snapshot import Snapshot
from indexer.parse.mail import header_text, mail_time, split_mail
from indexer.progress import Progress, no_progress, tracked
from indexer.search.search import views
from indexer.search.views import ResultView
from indexer.sources.files import UNENDED_ENVELOPE
from indexer.store.copies import Form, Origin
from indexer.store.store import Store

# Of the formats that the results page offers as downloads.
MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "mbox": "application/mbox",
}

Cell = str | int | bool | None

RESULT_COLUMNS = ("kind", "repo", "id", "date", "author", "subject", "pr", "branches", "release")
FILE_COLUMNS = ("path", "old_path", "status", "added", "removed", "has_diff", "cut", "generated")

# Where a formula could begin: some locales also start a cell at a semicolon, quoted or not.
_FORMULA = re.compile(r'(^|;)(?=[ "]*+[-+=@－＋＝＠])')
_BREAKS = re.compile(r"[^\S ]|[\x00-\x1f\x7f]")
# A spreadsheet would round an id such as 12345e6789 or 0012345.
_NUMERIC = re.compile(r"[0-9]+(e[0-9]+)?")

_ENVELOPE = b"From patchtrail@localhost "
_FROM = re.compile(rb"\n(?=>*From[ \t])")
# Readers know an envelope by its four-digit year. Our import takes time zero for "unknown".
_WRITABLE_TIMES = range(-30_000_000_000, 250_000_000_000)


class Stream(Struct, frozen=True):
    chunks: Iterator[bytes]
    results: int | None  # None for a backup, which does not ask the index
    copies: int | None = None  # for the formats that hold stored copies
    left_out: int = 0  # copies that an mbox cannot hold, because they are not raw mail
    without_mail: int = 0  # results that are not in an mbox at all, having no sound raw mail
    damaged: list[int] = []  # copies left out as unreadable
    unsound_mirrors: list[str] = []  # why each was left out

    @property
    def is_whole(self) -> bool:
        """Whether nothing was left out as unreadable."""
        return not (self.damaged or self.unsound_mirrors)

    def notes(self) -> list[str]:
        """What the format could not hold, as sentences."""
        notes = list(self.unsound_mirrors)
        if self.without_mail:
            notes.append(f"The mbox lacks {counted(self.without_mail, 'result')} with no raw mail.")
        if self.left_out:
            notes.append(
                f"Left out {counted(self.left_out, 'stored item')} that an mbox cannot hold"
                " (archive pages, masked mail, what came from git). A bundle holds them."
            )
        return notes


def backup_stream(folder: DataFolder, progress: Progress = no_progress) -> Stream:
    """A bundle of the whole store and the mirrors, whatever the state of the index.

    Raises `StoreError` if there is no store, and `BadInput` if it is empty.
    """
    with Store(folder, create=False) as store:
        holdings = list(holdings_until(store, store.position()).values())
    if not holdings:
        raise BadInput(f"There is no mail in {folder.root} yet, so there is nothing to back up.")
    return _bundle_stream(folder, holdings, "", None, progress)


def export_stream(
    snapshot: Snapshot, format: str, query: str = "", progress: Progress = no_progress
) -> Stream:
    """Return a query's results as bytes in a format. Raises `QueryError` before the first byte."""
    if format == "bundle" and not query.strip():
        return backup_stream(snapshot.folder, progress)
    selection = Selection(snapshot, query)
    results = len(selection.ordinals)
    if format == "bundle":
        holdings = selection.holdings()
        return _bundle_stream(snapshot.folder, holdings, selection.query, results, progress)
    if format == "mbox":
        return _mbox_stream(selection, progress)
    ordinals = tracked(selection.ordinals, progress, "Exporting")
    found = views(selection.matches, ordinals, excerpts=format == "jsonl", every_row=True)
    return Stream({"jsonl": jsonl, "csv": csv_rows}[format](found), results)


def _bundle_stream(
    folder: DataFolder,
    holdings: Sequence[Holding],
    query: str,
    results: int | None,
    progress: Progress,
) -> Stream:
    sound, damaged = _sound_and_damaged(folder, holdings, progress)
    carried = {} if query else mirrors(folder)
    faults = mirror_faults(carried.values(), progress)
    chunks = bundle(
        folder, sound, [m for r, m in carried.items() if r not in faults], query, progress
    )
    return Stream(chunks, results, len(sound), damaged=damaged, unsound_mirrors=[*faults.values()])


def _mbox_stream(selection: Selection, progress: Progress) -> Stream:
    folder, holdings = selection.snapshot.folder, selection.holdings()
    mails = [holding for holding in holdings if holding.form is Form.MAIL]
    sound, damaged = _sound_and_damaged(folder, mails, progress)

    def entries() -> Iterator[bytes]:
        with Store(folder, create=False) as store:
            for mail in tracked(sound, progress, "Exporting"):
                yield mbox_entry(store.read(mail.number).data, mail.origins)

    left_out, without_mail = len(holdings) - len(mails), selection.count_without(sound)
    return Stream(entries(), len(selection.ordinals), len(sound), left_out, without_mail, damaged)


def _sound_and_damaged(
    folder: DataFolder, holdings: Sequence[Holding], progress: Progress
) -> tuple[list[Holding], list[int]]:
    """Found first: a bundle opens with its count, and a download tells its lacks before it runs."""
    with Store(folder, create=False) as store:
        damaged = store.find_damaged(h.number for h in tracked(holdings, progress, "Checking"))
    return [holding for holding in holdings if holding.number not in damaged], damaged


def jsonl(results: Iterable[ResultView]) -> Iterator[bytes]:
    """One line of JSON for each result."""
    return (msgspec.json.encode(result) + b"\n" for result in results)


def csv_rows(results: Iterable[ResultView]) -> Iterator[bytes]:
    """The header with a byte-order mark, then one chunk of CSV rows for each result."""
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


def mbox_entry(mail: bytes, origins: Sequence[Origin]) -> bytes:
    """Return a raw mail as one mboxrd entry, with its envelope line."""
    ended = mail.endswith(b"\n")
    envelope = _ENVELOPE if ended else UNENDED_ENVELOPE
    seconds = _time(mail, origins)
    moment = datetime(1970, 1, 1) + timedelta(0, seconds if seconds in _WRITABLE_TIMES else 0)
    entry = b"%b%b\n%b" % (envelope, moment.ctime().encode(), mail)
    return _FROM.sub(b"\n>", entry) + (b"\n" if ended else b"\n\n")


def _time(mail: bytes, origins: Sequence[Origin]) -> int:
    """Return the envelope's time. For mail without a Date, an import reads its time from there."""
    epochs = [origin.epoch for origin in origins if origin.epoch is not None]
    envelopes = [origin.envelope for origin in origins if origin.envelope is not None]
    sent = mail_time(header_text(split_mail(mail)[0], "Date"))
    return min(epochs or envelopes, default=0) if sent is None else sent
