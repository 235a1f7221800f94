"""Keep slow requests and downloads from taking the threads that quick requests need."""

from collections.abc import Callable
from threading import BoundedSemaphore, Event
from time import monotonic, thread_time
from typing import TypeVar

from flask import Response
from werkzeug.exceptions import BadRequest, ServiceUnavailable, TooManyRequests

from indexer.limits import (
    DOWNLOADS_AT_ONCE,
    MAX_REQUEST_SECONDS,
    MAX_WAIT_SECONDS,
    MAX_WHOLE_REPLY_BYTES,
    QUICK_REQUEST_SECONDS,
    SLOW_REQUESTS_AT_ONCE,
    SLOW_REQUESTS_WAITING,
)
from indexer.progress import interruptible

_LOOK_SECONDS = 0.01

T = TypeVar("T")


class _NoTurn(Exception):
    """A request has proved slow while all the turns are taken."""


class Turns:
    """The places for slow work in one process.

    Nothing tells in advance what a request will cost, so each starts at once, and needs a turn
    only when it has proved slow. If none is free it is unwound, so that it waits with no lock held,
    and then starts again. That is safe because requests only read.
    """

    def __init__(self) -> None:
        self._running = BoundedSemaphore(SLOW_REQUESTS_AT_ONCE)
        self._waiting = BoundedSemaphore(SLOW_REQUESTS_WAITING)
        self._downloads = BoundedSemaphore(DOWNLOADS_AT_ONCE)

    def run(self, view: Callable[[], T], departed: Event) -> T:
        """Give what `view` returns.

        Raises an `HTTPException` if the client departs, no turn comes, or the work is too long.
        """
        meter = _Meter(self._running, departed)
        try:
            with interruptible(meter.check):
                try:
                    return view()
                except _NoTurn:
                    pass
                self._wait(departed)
                meter.has_turn = True
                return view()
        finally:
            if meter.has_turn:
                self._running.release()

    def _wait(self, departed: Event) -> None:
        if self._waiting.acquire(blocking=False):
            try:
                deadline = monotonic() + MAX_WAIT_SECONDS
                while monotonic() < deadline and not departed.is_set():
                    if self._running.acquire(timeout=0.1):
                        return
            finally:
                self._waiting.release()
        raise ServiceUnavailable("The server is busy with other slow requests. Try again shortly.")

    def admit_download(self, response: Response) -> Response:
        """Hold a place while a streamed or large reply is sent, or raise `TooManyRequests`."""
        length = response.content_length
        if response.is_streamed if length is None else length > MAX_WHOLE_REPLY_BYTES:
            if not self._downloads.acquire(blocking=False):
                response.close()
                raise TooManyRequests("Too many downloads are running. Try again shortly.")
            response.call_on_close(self._downloads.release)
        return response


class _Meter:
    """Watches the processor time and the client of the request in this thread."""

    def __init__(self, running: BoundedSemaphore, departed: Event) -> None:
        self.has_turn = False
        self._running = running
        self._departed = departed
        self._started = thread_time()
        self._next_look = monotonic() + _LOOK_SECONDS

    def check(self) -> None:
        if self._departed.is_set():
            raise BadRequest("The client has closed the connection.")
        # Reading the processor's clock takes a system call, and checkpoints are many.
        if monotonic() < self._next_look:
            return
        self._next_look = monotonic() + _LOOK_SECONDS
        spent = thread_time() - self._started
        if spent > MAX_REQUEST_SECONDS:
            raise BadRequest(
                f"This takes over {MAX_REQUEST_SECONDS} seconds of work. Narrow it, or use the"
                " command line, which has no such limit."
            )
        if spent > QUICK_REQUEST_SECONDS and not self.has_turn:
            self.has_turn = self._running.acquire(blocking=False)
            if not self.has_turn:
                raise _NoTurn
