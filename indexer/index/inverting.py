"""Turn changes into segments: in worker processes where there is enough to be worth it."""

from collections import deque
from collections.abc import Generator, Iterable

import msgspec

from indexer.folder import DataFolder
from indexer.index.changes import Change
from indexer.index.documents import Entry, documents
from indexer.index.postings.invert import invert
from indexer.index.postings.schema import FIELDS
from indexer.index.postings.segment import Sections
from indexer.index.stored_text import StoredText
from indexer.store.store import Store

# Parsing, which stays in the main process, cannot keep more than two busy.
MAX_WORKERS = 2

Inverted = tuple[Change, list[Sections]]


def inverted(folder: DataFolder, changes: Iterable[Change]) -> Generator[Inverted, None, None]:
    return ((change, _segments(folder, change.entries)) for change in changes)


def inverted_in_parallel(
    folder: DataFolder, changes: Iterable[Change]
) -> Generator[Inverted, None, None]:
    """In the same order. A worker that dies fails the run, and nothing of its is committed."""
    from concurrent.futures import Future

    from indexer.workers import worker_pool

    pending: deque[tuple[Change, Future[list[Sections]]]] = deque()
    with worker_pool(MAX_WORKERS) as pool:
        for change in changes:
            work = pool.submit(_work, folder, msgspec.msgpack.encode(change.entries))
            change.entries = []
            pending.append((change, work))
            while pending and (len(pending) > MAX_WORKERS + 1 or pending[0][1].done()):
                change, work = pending.popleft()
                yield change, work.result()
        while pending:
            change, work = pending.popleft()
            yield change, work.result()


def _work(folder: DataFolder, entries: bytes) -> list[Sections]:
    return _segments(folder, msgspec.msgpack.decode(entries, type=list[Entry]))


def _segments(folder: DataFolder, entries: list[Entry]) -> list[Sections]:
    with Store(folder) as store:
        read = StoredText(store.read).read
        return list(invert((each for entry in entries for each in documents(entry, read)), FIELDS))
