"""One crawl, one fetch of the mirrors or one index update, in a process of its own.

Scrapy can run only once in a process, and indexing would hold up the server's threads.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path
from threading import Thread

import msgspec

from indexer.folder import DataFolder
from indexer.settings import Settings
from patchtrail.failures import FAILED, reported_failures
from patchtrail.terminal import tell

STOP_SECONDS = 5


class CrawlOrder(msgspec.Struct, frozen=True, tag=True):
    settings: Settings
    since: str | None = None
    until: str | None = None
    recheck: bool = False


class FetchOrder(msgspec.Struct, frozen=True, tag=True):
    urls: dict[str, str] | None  # None only fills from the mirrors as they are


Order = CrawlOrder | FetchOrder | None


class Job:
    """Carries out an order, or without one indexes. It ends with us, even if we are killed."""

    def __init__(self, folder: DataFolder, order: Order = None) -> None:
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                __name__,
                folder.root,
                msgspec.json.encode(order).decode(),
            ],
            stdin=subprocess.PIPE,
            # Ctrl-C then reaches only us, and we stop the job in good order.
            start_new_session=True,
        )

    def outcome(self) -> bool | None:
        """Whether it went well, or None while it runs."""
        if self._process.poll() is None:
            return None
        self._process.communicate()
        return self._process.returncode == 0

    def stop(self) -> None:
        """Ask the process to end by closing its input, and kill it after `STOP_SECONDS`."""
        try:
            self._process.communicate(timeout=STOP_SECONDS)  # closes its standard input
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def _stop_with_parent() -> None:
    """End this process when the pipe on its standard input is closed."""
    # On Windows, a worker that inherits a pipe hangs as it starts if a thread is reading from
    # that pipe (CPython issue 78961). So the pipe moves to a descriptor that none inherits.
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    Thread(target=watch, daemon=True).start()


def _crawl(folder: DataFolder, order: CrawlOrder) -> None:
    from crawler.run import crawl

    report = crawl(
        folder, order.settings, since=order.since, until=order.until, recheck=order.recheck
    )
    tell("\n".join([*(e for e in report.errors if e not in report.summary), report.summary]))
    if not report.ok:
        raise SystemExit(FAILED)


def _fetch(folder: DataFolder, order: FetchOrder) -> None:
    from indexer.mirroring import update_mirrors

    # Unwinding ends git too.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(FAILED))
    reports = update_mirrors(folder, order.urls)
    for report in reports:
        for line in report.news:
            tell(line)
    if not all(report.fetched for report in reports):
        raise SystemExit(FAILED)


def _work(root: str, encoded_order: str) -> None:
    from indexer.index.update import update_index

    _stop_with_parent()
    folder = DataFolder(Path(root))
    with reported_failures():
        match msgspec.json.decode(encoded_order, type=Order):
            case CrawlOrder() as crawl:
                _crawl(folder, crawl)
            case FetchOrder() as fetch:
                _fetch(folder, fetch)
            case None:
                update_index(folder)


if __name__ == "__main__":
    _work(*sys.argv[1:])
