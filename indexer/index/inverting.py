"""Turn changes into segments: in worker processes where there is enough to be worth it."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from threading import Thread

import msgspec

from indexer.errors import PatchtrailError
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
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    pending: deque[tuple[Change, Future[list[Sections]]]] = deque()
    others = set(active_children())
    pool = ProcessPoolExecutor(MAX_WORKERS, get_context("spawn"), initializer=_serve_parent)
    try:
        for change in changes:
            with _interrupt_held():
                work = pool.submit(_work, folder, msgspec.msgpack.encode(change.entries))
            change.entries = []
            pending.append((change, work))
            while pending and (len(pending) > MAX_WORKERS + 1 or pending[0][1].done()):
                change, work = pending.popleft()
                yield change, work.result()
        while pending:
            change, work = pending.popleft()
            yield change, work.result()
    except BrokenExecutor as error:
        raise PatchtrailError(
            "An indexing process died, perhaps for want of memory. The mail is stored, and the"
            " next command indexes it."
        ) from error
    except BaseException:
        for worker in set(active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupt_held() -> Iterator[None]:
    """A worker that starts meanwhile inherits the hold, so Ctrl-C cannot hit it while it loads."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and end at once if the parent is killed."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.disable()  # millions of small objects and no cycles: collecting only costs time
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def _work(folder: DataFolder, entries: bytes) -> list[Sections]:
    return _segments(folder, msgspec.msgpack.decode(entries, type=list[Entry]))


def _segments(folder: DataFolder, entries: list[Entry]) -> list[Sections]:
    with Store(folder) as store:
        read = StoredText(store.read).read
        return list(invert((each for entry in entries for each in documents(entry, read)), FIELDS))
