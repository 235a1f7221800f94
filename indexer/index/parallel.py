"""Turn batches into segments: in worker processes, where there is enough to be worth it."""

from collections import deque
from collections.abc import Generator, Iterable

import msgspec

from indexer.folder import DataFolder
from indexer.index.batches import Batch
from indexer.index.documents import NewResult, documents
from indexer.index.postings.invert import invert
from indexer.index.postings.schema import FIELDS
from indexer.index.postings.segment import Sections
from indexer.index.snapshot import StoredText
from indexer.store.store import Store

# Parsing, which stays in the main process, cannot keep more than two busy.
MAX_WORKERS = 2

Inverted = tuple[Batch, list[Sections]]


def inverted(folder: DataFolder, batches: Iterable[Batch]) -> Generator[Inverted, None, None]:
    """Yield each batch with its segments, made in this process."""
    return ((batch, _segments(folder, batch.new_results)) for batch in batches)


def inverted_in_parallel(
    folder: DataFolder, batches: Iterable[Batch]
) -> Generator[Inverted, None, None]:
    """Yield each batch with its segments, in order. Raises `PatchtrailError` if a worker dies."""
    from concurrent.futures import Future

    from indexer.workers import worker_pool

    pending: deque[tuple[Batch, Future[list[Sections]]]] = deque()
    with worker_pool(MAX_WORKERS) as pool:
        for batch in batches:
            work = pool.submit(_work, folder, msgspec.msgpack.encode(batch.new_results))
            batch.new_results = []
            pending.append((batch, work))
            while pending and (len(pending) > MAX_WORKERS + 1 or pending[0][1].done()):
                batch, work = pending.popleft()
                yield batch, work.result()
        while pending:
            batch, work = pending.popleft()
            yield batch, work.result()


def _work(folder: DataFolder, new_results: bytes) -> list[Sections]:
    return _segments(folder, msgspec.msgpack.decode(new_results, type=list[NewResult]))


def _segments(folder: DataFolder, new_results: list[NewResult]) -> list[Sections]:
    with Store(folder) as store:
        read = StoredText(store.read).read
        return list(invert((each for new in new_results for each in documents(new, read)), FIELDS))
