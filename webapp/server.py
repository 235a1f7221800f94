"""Run the app on waitress."""

import errno
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from indexer.errors import PatchtrailError
from indexer.folder import DataFolder
from webapp.app import create_app

THREADS = 8
# The request line and headers: room for the longest query, with every character escaped.
MAX_REQUEST_HEAD_BYTES = 64 * 1024
# The app is read-only, so no request needs a body.
MAX_REQUEST_BODY_BYTES = 1024


@contextmanager
def serving(
    folder: DataFolder,
    host: str = "127.0.0.1",
    port: int = 0,
    public_url: str | None = None,
    *,
    demo: bool = False,
) -> Iterator[str]:
    """Serve from a background thread. Yields the local URL, which ends in a slash."""
    app = create_app(folder, host=host, public_url=public_url, demo=demo)
    # A short queue is normal under load, and waitress would warn of each one.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    with _listen(host, port) as listener:
        server: Any = create_server(
            app,
            map=channels,
            sockets=[listener],
            threads=THREADS,
            ident="Patchtrail",
            max_request_header_size=MAX_REQUEST_HEAD_BYTES,
            max_request_body_size=MAX_REQUEST_BODY_BYTES,
        )
        thread = Thread(target=server.run, name="web", daemon=True)
        thread.start()
        try:
            yield _local_url(host, listener.getsockname()[1], app.config["APPLICATION_ROOT"])
        finally:
            server.task_dispatcher.shutdown(timeout=1)
            # Only the server's own thread may close its sockets.
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
            thread.join(timeout=5)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"Port {port} of {host} is already in use. Choose another with --port."
        else:
            message = f"Cannot listen on {host}, port {port}: {error}. Check --host and --port."
        raise PatchtrailError(message) from error


def _local_url(host: str, port: int, root: str) -> str:
    name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{name}]' if ':' in name else name}:{port}{root}"
