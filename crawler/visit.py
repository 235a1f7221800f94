"""One visit to one month: store what arrives, and account for what does not."""

import time
from collections.abc import Awaitable, Callable, Iterable

from crawler.faults import ReplyTooLarge, RequestFailed
from crawler.journal import Journal
from crawler.periods import Month
from crawler.replies import Entry
from indexer.errors import OverLimit
from indexer.store.copies import Copy, Form, Origin
from indexer.store.coverage import MonthState, Via, count_stored

# After this many failures in a row the fault is the archive's, not one mail's.
FAILURES_IN_A_ROW = 3
WITHDRAWN = "the archive lists it but does not serve it"


class Visit:
    def __init__(
        self, journal: Journal, month: Month, via: Via, before: MonthState, recheck: bool
    ) -> None:
        self.month = month
        self.via = via
        self.before = before
        self.recheck = recheck  # trust nothing that an earlier visit settled
        self.hidden = before.hidden
        self.error: str | None = None
        self.missing: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._journal = journal
        self._store = journal.store

    def held(self, entry: Entry, *forms: Form) -> list[int]:
        """The numbers of the copies of a mail that the store has for this list."""
        return [
            number
            for number, form in self._store.with_permalink(entry.id)
            if form in forms
            and any(origin.list == self.month.list for origin in self._store.origins(number))
        ]

    def unsettled(self, entries: Iterable[Entry]) -> list[Entry]:
        """Leave out what an earlier visit gave up on, so that it is not fetched every hour."""
        settled = {} if self.recheck or self.before.via != self.via else self.before.skipped
        wanted = []
        for entry in entries:
            if entry.id in settled:
                self.skipped[entry.id] = settled[entry.id]
            else:
                wanted.append(entry)
        return wanted

    def origin(self, permalink: str | None, epoch: int | None) -> Origin:
        return Origin(self.month.list, self._journal.state.archive, permalink, epoch)

    def keep(self, copies: Iterable[tuple[Copy, Origin]]) -> int:
        """Commit copies together, and return how many mails are new."""
        new = 0
        with self._store.transaction():
            for copy, origin in copies:
                seen = origin.permalink and self._store.with_permalink(origin.permalink)
                new += self._store.add(copy, origin) and not seen
            self._journal.save()
        self._journal.state.new_mails += new
        return new

    async def one_by_one(
        self, entries: list[Entry], fetch: Callable[["Visit", Entry], Awaitable[bool]]
    ) -> None:
        """Fetch mails by id. `fetch` returns False for one that is withdrawn."""
        # Ids that failed last time go last, so that a few broken ones cannot starve the rest.
        turn = {permalink: place for place, permalink in enumerate(self.before.missing, 1)}
        failed: dict[str, str] = {}
        failures = 0
        for entry in sorted(entries, key=lambda entry: turn.get(entry.id, 0)):
            if failures == FAILURES_IN_A_ROW:
                self.missing[entry.id] = "not tried, after other failures"
                continue
            try:
                if not await fetch(self, entry):
                    self.skipped[entry.id] = WITHDRAWN
                failures = 0
            except (ReplyTooLarge, OverLimit) as fault:
                self.skipped[entry.id] = str(fault)
            except RequestFailed as fault:
                failed[entry.id] = str(fault)
                failures += 1
        self.missing |= failed

    def stored(self) -> int:
        return count_stored(self._store, self.month.list, self.month.name, self.via)

    def conclude(self) -> MonthState:
        state = MonthState(
            list=self.month.list,
            month=self.month.name,
            count=self.month.count,
            stored=self.stored(),
            complete=not (self.missing or self.error),
            via=self.via,
            missing=self.missing,
            skipped=self.skipped,
            hidden=self.hidden,
            error=self.error,
            checked=int(time.time()),
            sightings=1,
        )
        # Mail over the limit fails one crawl, not every crawl from then on.
        newly_refused = {
            permalink: cause
            for permalink, cause in self.skipped.items()
            if cause != WITHDRAWN and permalink not in self.before.skipped
        }
        self._journal.name_mails(state, newly_refused, "skipped")
        self._journal.end_month(state)
        return state
