"""The formats that are one stream of bytes, for a file, a pipe or a download."""

from collections.abc import Iterator

from msgspec import Struct

from indexer.export.bundle import bundle
from indexer.export.mbox import mbox_entry
from indexer.export.selection import Selection, tracked
from indexer.export.tables import csv_rows, jsonl
from indexer.index.snapshot import Snapshot
from indexer.progress import Progress, no_progress
from indexer.search.search import views
from indexer.store.copies import Form

# Of the formats that the results page offers as downloads.
MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "mbox": "application/mbox",
}


class Stream(Struct, frozen=True):
    chunks: Iterator[bytes]
    results: int
    copies: int | None = None  # for the formats that hold stored copies
    left_out: int = 0  # copies that an mbox cannot hold, because they are not raw mail


def export_stream(
    snapshot: Snapshot, format: str, query: str = "", progress: Progress = no_progress
) -> Stream:
    """Runs the query at once, so that a `QueryError` comes before the first byte."""
    selection = Selection(snapshot, query)
    results = len(selection.ranks)
    if format == "bundle":
        holdings = selection.holdings()
        return Stream(bundle(selection, holdings, progress), results, len(holdings))
    if format == "mbox":
        holdings = selection.holdings()
        mails = [holding for holding in holdings if holding.form is Form.MAIL]
        copies = selection.copies(mails, progress)
        entries = (mbox_entry(copy.data, origins) for copy, origins in copies)
        return Stream(entries, results, len(mails), len(holdings) - len(mails))
    ranks = tracked(selection.ranks, progress)
    found = views(selection.matches, ranks, excerpts=format == "jsonl", every_row=True)
    return Stream({"jsonl": jsonl, "csv": csv_rows}[format](found), results)
