"""Worker processes that leave Ctrl-C to their parent and end with it."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import active_children, get_context, parent_process
from threading import Thread
from typing import ParamSpec, TypeVar

from indexer.errors import PatchtrailError

P = ParamSpec("P")
T = TypeVar("T")


class Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        with _interrupt_held():
            future = super().submit(fn, *args, **kwargs)
            if len(self._processes) == self._max_workers:  # type: ignore[attr-defined]
                self.start_no_more()
        return future

    def start_no_more(self) -> None:
        """Give up the workers' end of the pipe, or half a dead worker's result would hang us."""
        self._result_queue._writer.close()  # type: ignore[attr-defined]


@contextmanager
def worker_pool(size: int) -> Iterator[Pool]:
    """A pool whose workers are killed if the block fails.

    Raises `PatchtrailError` if a worker dies.
    """
    others = set(active_children())
    pool = Pool(size, get_context("spawn"), initializer=_serve_parent)
    try:
        yield pool
    except BrokenExecutor as error:
        raise PatchtrailError(
            "An indexing process died, perhaps for want of memory. The mail is stored, and the"
            " next command indexes it."
        ) from error
    except BaseException:
        for worker in set(active_children()) - others:
            worker.kill()
        pool.start_no_more()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def give_back_memory() -> None:
    """Return freed memory to the system. Unless told, glibc keeps 100 MB or so after indexing."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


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
    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.disable()  # millions of small objects and no cycles: collecting only costs time
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
