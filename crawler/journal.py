"""Keep the record of one crawl, for the store, the progress bar and the final report."""

import sqlite3
import time

from msgspec import Struct

from crawler.errors import AskedToWait, CrawlStopped, Unreachable
from crawler.periods import Month
from indexer.formatting import counted
from indexer.progress import Progress
from indexer.store import coverage
from indexer.store.coverage import CrawlState, MonthState
from indexer.store.database import explained, is_environmental
from indexer.store.store import Store

IDS_NAMED = 5
# A garbled Retry-After must not end all crawling for good.
LONGEST_PAUSE = 7 * 24 * 3600


class CrawlReport(Struct, frozen=True):
    ok: bool
    new_mails: int = 0
    months: int = 0  # fetched or checked again
    requests: int = 0  # robots.txt, retries and redirects included
    errors: tuple[str, ...] = ()
    unreachable: bool = False
    interrupted: bool = False

    @property
    def summary(self) -> str:
        """One line with the crawl's counts and its first error."""
        work = (
            f"{counted(self.new_mails, 'new mail')}, {counted(self.months, 'month')} checked,"
            f" {counted(self.requests, 'request')}"
        )
        if self.ok:
            return f"Crawl complete: {work}."
        others = f" ({counted(len(self.errors) - 1, 'more error')})" if self.errors[1:] else ""
        return f"Crawl incomplete: {work}. {self.errors[0]}{others}"


class Journal:
    def __init__(self, store: Store, archive: str, progress: Progress) -> None:
        self.store = store
        self._progress = progress
        now = int(time.time())
        self.state = CrawlState(started=now, updated=now, archive=archive)
        if before := coverage.last_crawl(store):
            self.state.last_success = before.last_success
            self.state.last_recheck = before.last_recheck
            if before.archive == archive and now < (before.retry_at or 0):
                self.state.retry_at = before.retry_at

    def save(self) -> None:
        """Write the crawl's state to the store, where `status` reads it."""
        self.state.updated = int(time.time())
        coverage.save_crawl(self.store, self.state)

    def plan(self, months: list[Month], unmet: list[Month]) -> None:
        """Record how many `months` will be visited. Those never seen, `unmet`, show as waiting."""
        self.state.months_total = len(months)
        with self.store.transaction():
            for month in unmet:
                coverage.save_month(self.store, MonthState(month.list, month.name, month.count))
            self.save()

    def begin_month(self, month: Month) -> None:
        self.state.current = str(month)
        self.save()
        self._progress("Crawling", self.state.months_done, self.state.months_total)

    def end_month(self, state: MonthState) -> None:
        """Store a month's state, and add its error and its missing mails to the crawl's errors."""
        self.state.months_done += 1
        if state.error:
            self.error(f"{state.list} {state.month}: {state.error}.")
        self.name_mails(state, state.missing, "missing")
        with self.store.transaction():
            coverage.save_month(self.store, state)
            self.save()
        self._progress("Crawling", self.state.months_done, self.state.months_total)

    def name_mails(self, state: MonthState, causes: dict[str, str], fate: str) -> None:
        """Add an error that calls mails `fate`, such as "missing". `causes` is by permalink."""
        if not causes:
            return
        named = [f"{permalink} ({cause})" for permalink, cause in causes.items()]
        others = f" and {len(named) - IDS_NAMED:,} more" if len(named) > IDS_NAMED else ""
        self.error(
            f"{state.list} {state.month}: {counted(len(named), 'mail')} {fate}:"
            f" {', '.join(named[-IDS_NAMED:])}{others}."
        )

    def error(self, message: str) -> None:
        """Add an error, which fails the crawl. Unprintable characters become `?`."""
        # Parts of it come from the archive, and it is shown on terminals.
        self.state.errors.append("".join(c if c.isprintable() else "?" for c in message))

    def cannot_write(self, error: sqlite3.OperationalError) -> None:
        """Add an error for a full, failing or locked disk. Any other `error` is raised again."""
        if not is_environmental(error):
            raise error
        message = f"Cannot write to {self.store.path}: {explained(error)}."
        if message not in self.state.errors:
            self.error(message)

    def stop(self, stop: CrawlStopped) -> None:
        """Record why the crawl ends early, and any pause that the archive asked for."""
        self.error(str(stop))
        self.state.unreachable = isinstance(stop, Unreachable)
        if isinstance(stop, AskedToWait) and stop.seconds:
            self.state.retry_at = int(time.time() + min(stop.seconds, LONGEST_PAUSE)) + 1

    def finish(self) -> None:
        """Store the crawl's outcome. Months that were not reached count as an error."""
        state = self.state
        if left := (state.months_total or 0) - state.months_done:
            self.error(f"{counted(left, 'month')} left for the next crawl, from {state.current}.")
        state.finished, state.current, state.ok = int(time.time()), None, not state.errors
        if state.ok:
            state.last_success = state.finished
        self.save()

    def report(self) -> CrawlReport:
        state = self.state
        return CrawlReport(
            ok=not state.errors,
            new_mails=state.new_mails,
            months=state.months_done,
            requests=state.requests,
            errors=tuple(state.errors),
            unreachable=state.unreachable,
            interrupted=state.interrupted,
        )
