"""Serve the web app, and schedule crawls and index updates, until told to stop."""

import signal
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from indexer.code.mirror import mirrors
from indexer.folder import DataFolder
from indexer.formatting import iso_time
from indexer.index.update import backlog, ensure_index
from indexer.settings import load_settings
from indexer.store import coverage
from indexer.store.fetches import keep_fetch_states
from indexer.store.store import Store
from patchtrail.failures import machine_fault
from patchtrail.running.jobs import CrawlOrder, FetchOrder, Job
from patchtrail.terminal import tell
from webapp.serving.server import serving

LONGEST_BACKOFF = 24 * 3600
INDEX_RETRY_SECONDS = 5
CRAWL_RETRY_SECONDS = 60

TICK_SECONDS = 0.5


def backed_off(interval: float, failures: int) -> float:
    """The interval, doubled for each failure in a row, up to a day."""
    return max(interval, min(interval * 2.0 ** min(failures, 30), LONGEST_BACKOFF))


class Schedule(ABC):
    """Runs one job at a time, so two of a kind never overlap."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self.failures = 0
        self._due = 0.0
        self._job: Job | None = None

    def tick(self) -> None:
        """Start the job if it is due, or note its outcome if it has ended. This never waits."""
        try:
            if self._job is None:
                self._job = self.start() if time.time() >= self._due else None
            elif (ok := self._job.outcome()) is not None:
                self._job = None
                self.failures = 0 if ok else self.failures + 1
                self._due = time.time() + self.pause()
                self.ended(self._due)
        except (OSError, sqlite3.Error) as error:
            # A full disk must not take the server down.
            if not (cause := machine_fault(error)):
                raise
            tell(cause)
            self.failures += 1
            self._due = time.time() + self.pause()

    def stop(self) -> None:
        if self._job:
            self._job.stop()

    @abstractmethod
    def start(self) -> Job | None:
        """Start the job, or return None if there is nothing to do."""

    @abstractmethod
    def pause(self) -> float:
        """Seconds from the end of a job to the next start."""

    def ended(self, next_due: float) -> None:  # noqa: B027 - only some have anything to add
        """Called after each job, with the time at which the next one is due."""


class Indexing(Schedule):
    def start(self) -> Job | None:
        return None if backlog(self.folder) == 0 else Job(self.folder)

    def pause(self) -> float:
        return min(backed_off(INDEX_RETRY_SECONDS, self.failures), 600) if self.failures else 0


class Mirroring(Schedule):
    """Runs at the start, beside the first crawl, then when woken, and again after a failure."""

    def __init__(self, folder: DataFolder, order: FetchOrder) -> None:
        super().__init__(folder)
        self._order = order
        self._is_wanted = True

    def wake(self) -> None:
        """Fetch as soon as no fetch is running."""
        self._is_wanted, self._due = True, 0

    def start(self) -> Job | None:
        if not (self._is_wanted or self.failures):
            return None
        self._is_wanted = False
        if self._order.urls is not None:
            with Store(self.folder) as store:
                keep_fetch_states(store, self._order.urls)
        return Job(self.folder, self._order) if self._order.urls or mirrors(self.folder) else None

    def pause(self) -> float:
        if self._is_wanted or not self.failures:
            return 0
        return backed_off(CRAWL_RETRY_SECONDS, self.failures - 1)


class Crawling(Schedule):
    def __init__(
        self, folder: DataFolder, order: CrawlOrder, then: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(folder)
        self._then = then
        self.order = order
        self._has_succeeded = False

    def start(self) -> Job:
        with Store(self.folder) as store:
            last = coverage.last_crawl(store)
        self._has_succeeded = bool(last and last.last_success)
        return Job(self.folder, self.order)

    def stop(self) -> None:
        super().stop()
        # A full disk must not spoil the stop; the time that it leaves behind soon passes.
        with suppress(sqlite3.OperationalError), Store(self.folder) as store:
            coverage.set_next_crawl(store, None)

    def pause(self) -> float:
        every = self.order.settings.every
        if not self.failures:
            return every
        # Until one crawl has gone well there is little to serve, so the interval is too long.
        first = every if self._has_succeeded else min(every, CRAWL_RETRY_SECONDS)
        return backed_off(first, self.failures - 1)

    def ended(self, next_due: float) -> None:
        self._then()
        if not self.failures:
            self.order = replace(self.order, recheck=False)
        with Store(self.folder) as store:
            last = coverage.last_crawl(store)
            self._due = max(next_due, last.retry_at or 0 if last else 0)
            coverage.set_next_crawl(store, self._due)
        if self.failures and last and last.unreachable:
            tell(
                "The archive cannot be reached; what is stored is still served. Without it, try"
                " `patchtrail demo`, or `patchtrail import` on mail that you have."
            )
        if self.failures:
            tell(f"The next crawl is at {iso_time(int(self._due))}.")


def run_service(
    folder: DataFolder,
    host: str,
    port: int,
    public_url: str | None,
    workers: int,
    *,
    order: CrawlOrder | None = None,
    demo: bool = False,
) -> None:
    """Serve and keep the index current until SIGINT or SIGTERM. With an `order`, crawl too."""
    # Not an Event: its lock would deadlock a handler that interrupts another, and make sends two.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: received.append(number))
    # Refuse a newer store or a bad settings file now, and not on the first request.
    Store(folder).close()
    load_settings(folder)
    ensure_index(folder)
    mirroring = Mirroring(folder, FetchOrder(order.settings.mirror_urls() if order else None))
    schedules: list[Schedule] = [Indexing(folder), mirroring]
    if order:
        schedules.append(Crawling(folder, order, then=mirroring.wake))
    with ExitStack() as running:
        server = running.enter_context(
            serving(folder, host, port, public_url, demo=demo, workers=workers)
        )
        tell(f"Patchtrail is at {server.url} (Ctrl-C stops it)")
        for schedule in schedules:
            running.callback(schedule.stop)
        while not received:
            server.check()
            for schedule in schedules:
                schedule.tick()
            time.sleep(TICK_SECONDS)
