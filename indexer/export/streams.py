"""The formats that are one stream of bytes, for a file, a pipe or a download."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from indexer.code.damage import mirror_faults
from indexer.code.mirror import mirrors
from indexer.errors import BadInput
from indexer.export.bundle import bundle
from indexer.export.mbox import mbox_entry
from indexer.export.selection import Holding, Selection, holdings_until
from indexer.export.tables import csv_rows, jsonl
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.plurals import counted
from indexer.progress import Progress, no_progress, tracked
from indexer.search.search import views
from indexer.store.copies import Form
from indexer.store.store import Store

# Of the formats that the results page offers as downloads.
MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "mbox": "application/mbox",
}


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
    """Runs the query at once, so that a `QueryError` comes before the first byte."""
    if format == "bundle" and not query.strip():
        return backup_stream(snapshot.folder, progress)
    selection = Selection(snapshot, query)
    results = len(selection.ranks)
    if format == "bundle":
        holdings = selection.holdings()
        return _bundle_stream(snapshot.folder, holdings, selection.query, results, progress)
    if format == "mbox":
        return _mbox_stream(selection, progress)
    ranks = tracked(selection.ranks, progress, "Exporting")
    found = views(selection.matches, ranks, excerpts=format == "jsonl", every_row=True)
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
    return Stream(entries(), len(selection.ranks), len(sound), left_out, without_mail, damaged)


def _sound_and_damaged(
    folder: DataFolder, holdings: Sequence[Holding], progress: Progress
) -> tuple[list[Holding], list[int]]:
    """Found first: a bundle opens with its count, and a download tells its lacks before it runs."""
    with Store(folder, create=False) as store:
        damaged = store.find_damaged(h.number for h in tracked(holdings, progress, "Checking"))
    return [holding for holding in holdings if holding.number not in damaged], damaged
