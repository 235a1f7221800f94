"""Turn batches into segments: in worker processes, where there is enough to be worth it."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from indexer.folder import DataFolder
from indexer.index.batches import Batch, Piece
from indexer.index.documents import NewResult, documents
from indexer.index.postings.invert import Inverter
from indexer.index.postings.schema import FIELDS
from indexer.index.postings.segment import Sections
from indexer.index.snapshot import StoredText
from indexer.store.store import Store

if TYPE_CHECKING:
    from concurrent.futures import Future

# Parsing, which stays in the main process, cannot keep more than two busy.
WORKERS = 2

Commit = Callable[[Batch, list[Sections]], None]
Submit = Callable[[Piece], None]


@contextmanager
def inverting(folder: DataFolder, commit: Commit) -> Iterator[Submit]:
    """Give a function that takes pieces, and calls `commit` with each batch and its segments."""
    inverter = Inverter(FIELDS)

    def submit(piece: Piece) -> None:
        _add(folder, inverter, piece.new_results)
        if piece.completes:
            commit(piece.completes, inverter.take_segments())

    yield submit


@contextmanager
def inverting_in_parallel(folder: DataFolder, commit: Commit) -> Iterator[Submit]:
    """Like `inverting`, but workers take the batches in turn, and the last are committed on exit.

    Raises `PatchtrailError` if a worker dies.
    """
    from indexer.workers import worker_pool

    adding: list[Future[None]] = []
    pending: deque[tuple[Batch, list[Future[None]], Future[list[Sections]]]] = deque()

    def commit_oldest() -> None:
        batch, added, segments = pending.popleft()
        for each in added:
            each.result()
        commit(batch, segments.result())

    def submit(piece: Piece) -> None:
        encoded = msgspec.msgpack.encode(piece.new_results)
        adding.append(workers[0].submit(_add_in_worker, folder, encoded))
        if piece.completes:
            pending.append((piece.completes, adding.copy(), workers[0].submit(_take_in_worker)))
            adding.clear()
            workers.rotate()
        while pending and (len(pending) > WORKERS or pending[0][2].done()):
            commit_oldest()

    with ExitStack() as stack:
        workers = deque(stack.enter_context(worker_pool(1)) for _ in range(WORKERS))
        workers[0].submit(_take_in_worker)  # so that it loads while the first piece is composed
        yield submit
        while pending:
            commit_oldest()


def _add(folder: DataFolder, inverter: Inverter, new_results: list[NewResult]) -> None:
    with Store(folder) as store:
        read = StoredText(store.read).read
        inverter.add(each for new in new_results for each in documents(new, read))


@cache
def _workers_inverter() -> Inverter:
    return Inverter(FIELDS)


def _add_in_worker(folder: DataFolder, new_results: bytes) -> None:
    _add(folder, _workers_inverter(), msgspec.msgpack.decode(new_results, type=list[NewResult]))


def _take_in_worker() -> list[Sections]:
    return _workers_inverter().take_segments()
