"""Run a WSGI app on Granian's own protocol, RSGI.

Granian's WSGI mode cannot tell the app that its client has left, and gives a thread to a reader
that has stalled for as long as that reader likes.
"""

import sys
from collections.abc import Iterable, Iterator
from io import BytesIO
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi import Scope

from indexer.limits import MAX_STALL_SECONDS, MAX_WHOLE_REPLY_BYTES

# The key in the WSGI environment of an `Event` that is set when the client leaves.
DEPARTED = "patchtrail.departed"
PIECE_BYTES = 64 * 1024


class Gateway:
    """An RSGI application. The app is read-only, so a request's body is never read."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app

    def __call__(self, scope: Scope, wrapper: Any) -> None:
        # The wrapper's calls block without a timeout; the protocol inside it takes callbacks.
        protocol = wrapper._inner
        departed = Event()
        stop_watching = protocol.watch(departed.set)
        if stop_watching is None:  # the client left while the request was queued
            return
        try:
            self._reply(protocol, _environ(scope, departed), departed)
        finally:
            stop_watching()

    def _reply(self, protocol: Any, environ: WSGIEnvironment, departed: Event) -> None:
        status, headers = 500, list[tuple[str, str]]()

        def start_response(line: str, given: list[tuple[str, str]], exc_info: Any = None) -> Any:
            nonlocal status, headers
            status, headers = int(line[:3]), given

        body = self._app(environ, start_response)
        try:
            length = dict(headers).get("Content-Length")
            if length is not None and int(length) <= MAX_WHOLE_REPLY_BYTES:
                protocol.write_bytes(status, headers, b"".join(body))
            else:
                self._stream(protocol.writer(status, headers), body, departed)
        finally:
            if hasattr(body, "close"):
                body.close()

    def _stream(self, writer: Any, body: Iterable[bytes], departed: Event) -> None:
        """Cut the connection unless all is sent, so that a part never passes for the whole."""
        is_whole = False
        try:
            is_whole = all(
                not departed.is_set() and self._sent(writer, piece) for piece in _pieces(body)
            )
        finally:
            if not is_whole:
                writer.abort()

    def _sent(self, writer: Any, piece: bytes) -> bool:
        outcome: SimpleQueue[bool] = SimpleQueue()
        cancel = writer.write_bytes(piece, lambda: outcome.put(True), lambda: outcome.put(False))
        if cancel is None and outcome.empty():  # there was room for it at once
            return True
        try:
            return outcome.get(timeout=MAX_STALL_SECONDS)
        except Empty:
            cancel()
            return False


def _pieces(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes in pieces of one size, by which a reader's progress is measured."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        end = len(rest) - len(rest) % PIECE_BYTES
        yield from (rest[start : start + PIECE_BYTES] for start in range(0, end, PIECE_BYTES))
        rest = rest[end:]
    if rest:
        yield rest


def _environ(scope: Scope, departed: Event) -> WSGIEnvironment:
    name, _, port = scope.server.rpartition(":")
    headers = {f"HTTP_{key.upper().replace('-', '_')}": text for key, text in scope.headers.items()}
    return {
        **headers,
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        # WSGI passes bytes as Latin-1 text.
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": name,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
        DEPARTED: departed,
    }
