"""Run the app on Granian: a process that watches over the workers, and the workers that answer."""

import errno
import gc
import multiprocessing
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import TYPE_CHECKING

from granian import Granian
from granian.constants import HTTPModes, Interfaces, PyRuntimes
from granian.http import HTTP1Settings
from granian.log import LogLevels

from indexer.errors import PatchtrailError
from indexer.folder import DataFolder
from indexer.limits import MAX_IDLE_SECONDS, MAX_REQUEST_HEAD_BYTES
from webapp.serving.gateway import Gateway

if TYPE_CHECKING:
    from flask import Flask

# In each worker: well over what slow requests, those waiting and downloads may hold together.
THREADS = 48
# Each connection is an open file, and systems start a process with room for as few as 256.
OPEN_FILES = 10_240


@dataclass(frozen=True)
class Server:
    url: str  # ends in a slash
    process: BaseProcess

    def check(self) -> None:
        """Raise `PatchtrailError` if the server has ended."""
        if not self.process.is_alive():
            raise PatchtrailError(f"The web server ended, with status {self.process.exitcode}.")


@contextmanager
def serving(
    folder: DataFolder,
    host: str = "127.0.0.1",
    port: int = 0,
    public_url: str | None = None,
    *,
    demo: bool = False,
    workers: int = 1,
) -> Iterator[Server]:
    """Serve from other processes, which end with this one. Yields once they answer.

    Raises `PatchtrailError` if the address cannot be used or `public_url` is bad.
    """
    load_app = partial(_load_app, folder, host, public_url, demo)
    root = load_app().config["APPLICATION_ROOT"]
    address, port = _free_address(host, port)
    starting = workers = 1 if sys.platform == "win32" else workers  # all that Granian runs there
    started, announce = multiprocessing.Pipe(duplex=False)
    start_worker = partial(_start_worker, load_app, announce.send_bytes)
    process = multiprocessing.get_context("spawn").Process(
        target=_supervise, args=(start_worker, address, port, workers)
    )
    process.start()
    try:
        name = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        server = Server(f"http://{f'[{name}]' if ':' in name else name}:{port}{root}", process)
        while starting or not _accepts(name, port):
            server.check()
            if started.poll(0.02):
                started.recv_bytes()
                starting -= 1
        yield server
    finally:
        process.terminate()
        process.join()


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Granian takes no host name, and would share a port with another server of its kind."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as trial:
            address, port, *_ = trial.getsockname()
            return address, port
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"Port {port} of {host} is already in use. Choose another with --port."
        else:
            message = f"Cannot listen on {host}, port {port}: {error}. Check --host and --port."
        raise PatchtrailError(message) from error


def _accepts(host: str, port: int) -> bool:
    with suppress(ConnectionRefusedError), socket.create_connection((host, port)):
        return True
    return False


def _supervise(start_worker: Callable[[], Gateway], address: str, port: int, workers: int) -> None:
    # glibc would give each of a worker's threads a heap of its own, and none of them shrinks.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
    server = Granian(
        "patchtrail",
        address,
        port,
        interface=Interfaces.RSGI,
        py_runtime=PyRuntimes.threading,
        http=HTTPModes.http1,
        websockets=False,
        http1_settings=HTTP1Settings(
            header_read_timeout=MAX_IDLE_SECONDS * 1000, max_buffer_size=MAX_REQUEST_HEAD_BYTES
        ),
        workers=workers,
        blocking_threads=THREADS,
        respawn_failed_workers=True,
        workers_kill_timeout=1,
        log_level=LogLevels.error,
    )
    _when_orphaned(server.signal_handler_interrupt)
    server.serve(target_loader=start_worker, wrap_loader=False)


def _start_worker(load_app: Callable[[], "Flask"], announce: Callable[[bytes], None]) -> Gateway:
    _when_orphaned(partial(os._exit, 1))
    # A quick request gives up the interpreter at each read, and must not wait long to get it back.
    sys.setswitchinterval(0.0005)
    # We make many small objects and few cycles, so the collector's default pace only costs time.
    gc.set_threshold(50_000)
    app = load_app()
    # An index that is open goes on serving if its files are lost, so each worker opens it now.
    with suppress(PatchtrailError):
        app.extensions["patchtrail"].latest.get()
    Thread(target=app.extensions["patchtrail"].warm_up, daemon=True).start()
    announce(b"started")
    return Gateway(app)


def _load_app(folder: DataFolder, host: str, public_url: str | None, demo: bool) -> "Flask":
    # Imported late: the process that watches over the workers needs none of it.
    from webapp.app import create_app

    return create_app(folder, host=host, public_url=public_url, demo=demo)


def _when_orphaned(stop: Callable[[], object]) -> None:
    """Call `stop` once the parent process has ended, even if it was killed."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        stop()

    Thread(target=watch, daemon=True).start()
