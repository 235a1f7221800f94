"""The crawl from the top: which months are due, then each in turn."""

import sqlite3
import time
from collections.abc import AsyncIterator, Mapping
from functools import cached_property
from typing import Any

from msgspec.structs import asdict
from scrapy import Spider
from scrapy.exceptions import CloseSpider

from crawler.archive import Archive
from crawler.errors import CrawlStopped, RequestFailed
from crawler.journal import Journal
from crawler.periods import Month
from crawler.plan import RECHECK_PAUSE, Known, Scope, due_months, stale_months
from crawler.visit import FAILURES_IN_A_ROW, Visit
from indexer.store import coverage
from indexer.store.coverage import MonthState, Via


class ArchiveSpider(Spider):
    """Awaits one reply at a time and stores it before asking for the next.

    So nothing slow runs during a download: the archive drops mail for a reader that pauses.
    """

    via: Via

    def __init__(self, lists: tuple[str, ...], scope: Scope, journal: Journal) -> None:
        super().__init__()
        self.lists = lists
        self.scope = scope
        self.journal = journal
        self.reached_the_end = False

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.crawler, self.journal.state.archive)

    async def month_counts(self, address: str) -> Mapping[str, int | None]:
        return await self.archive.counts(address)

    async def fetch_month(self, visit: Visit) -> None:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[dict[str, Any]]:
        """Yield each month's record. The mail itself goes straight to the store."""
        try:
            fruitless = 0
            for visit in self.plan(await self.list_months()):
                self.journal.begin_month(visit.month)
                if fruitless == FAILURES_IN_A_ROW:
                    raise CrawlStopped(f"Stopped, as {fruitless} months in a row have failed.")
                state = await self.visit(visit)
                failed = (state.error or state.missing) and state.stored <= visit.before.stored
                fruitless = fruitless + 1 if failed else 0
                yield asdict(state)
        except CrawlStopped as stop:
            self.journal.stop(stop)
        except sqlite3.OperationalError as error:
            self.journal.cannot_write(error)
        self.reached_the_end = True
        raise CloseSpider("finished")  # or Scrapy idles until its next heartbeat, up to 5 s

    async def list_months(self) -> list[Month]:
        months = []
        for address in self.lists:
            try:
                counts = await self.month_counts(address)
            except RequestFailed as fault:
                self.journal.error(f"{address}: cannot get its months: {fault}.")
                continue
            if not counts:
                self.journal.error(f"{self.archive.url} has no public list {address}.")
            months += [Month(address, name, count) for name, count in counts.items()]
        if {month.list for month in months} == set(self.lists):
            coverage.set_quiet_months(self.journal.store, (month.name for month in months))
        return [month for month in months if month in self.scope]

    def plan(self, months: list[Month]) -> list[Visit]:
        """Return a visit for each month that needs one, then for a few that are due a recheck."""
        known: Known = {(s.list, s.month): s for s in coverage.months(self.journal.store)}
        damaged = coverage.damaged_by_month(self.journal.store)
        due = due_months(months, known, damaged, self.via, recheck=self.scope.recheck)
        stale, now = [], int(time.time())
        if abs(now - (self.journal.state.last_recheck or 0)) > RECHECK_PAUSE:
            stale = stale_months([m for m in months if m not in due], known, self.via, now)
        if stale:
            self.journal.state.last_recheck = now
        self.journal.plan(due + stale, unmet=[m for m in due if (m.list, m.name) not in known])
        return [
            Visit(
                self.journal,
                month,
                self.via,
                before=known.get((month.list, month.name)) or MonthState(month.list, month.name),
                recheck=self.scope.recheck or month in stale,
            )
            for month in due + stale
        ]

    async def visit(self, visit: Visit) -> MonthState:
        try:
            await self.fetch_month(visit)
        except RequestFailed as fault:
            visit.error = f"cannot list its mail: {fault}"
        state = visit.conclude()
        self.logger.info("%s: %d stored, %d missing", visit.month, state.stored, len(state.missing))
        return state
