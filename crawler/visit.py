"""One visit to one month: store what arrives, and account for what does not."""

import time
from collections.abc import Awaitable, Callable, Iterable

from crawler.errors import ReplyTooLarge, RequestFailed
from crawler.journal import Journal
from crawler.listing import Listing
from crawler.periods import Month
from crawler.replies import ListedMail
from indexer.errors import OverLimit
from indexer.formatting import counted
from indexer.store.copies import Copy, Form, Origin
from indexer.store.coverage import MonthState, Via, count_stored, damaged_by_month

# After this many failures in a row the fault is the archive's, not one mail's.
FAILURES_IN_A_ROW = 3
# An outage can make the archive itself deny mail that it has, so a later crawl must agree.
SIGHTINGS_NEEDED = 2
WITHDRAWN = "the archive lists it but does not serve it"


class Visit:
    def __init__(
        self, journal: Journal, month: Month, via: Via, before: MonthState, recheck: bool
    ) -> None:
        self.month = month
        self.via = via
        self.before = before
        self.recheck = recheck  # trust nothing that an earlier visit settled
        self.hidden = 0
        self.replies = 0
        self.error: str | None = None
        self.missing: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self._journal = journal
        self._store = journal.store

    @property
    def known_hidden(self) -> int:
        """How many mails are confirmed as hidden, and need not be looked for again."""
        return self.before.hidden if self._trusts_before else 0

    @property
    def _trusts_before(self) -> bool:
        is_confirmed = self.before.sightings >= SIGHTINGS_NEEDED
        return is_confirmed and self.before.via == self.via and not self.recheck

    def held(self, entry: ListedMail, *forms: Form) -> list[int]:
        """The numbers of the sound copies of a mail that the store has for this list."""
        numbers = [
            number
            for number, form in self._store.with_permalink(entry.id)
            if form in forms
            and any(origin.list == self.month.list for origin in self._store.origins(number))
        ]
        damaged = self._store.find_damaged(numbers)
        return [number for number in numbers if number not in damaged]

    def links_to_mend(self) -> set[str | None]:
        """The permalinks of the damaged copies not yet asked for again. None stands for no link."""
        tried = self.before.unmended if self.before.via == self.via and not self.recheck else ()
        return {
            max(origin.permalink or "" for origin in self._store.origins(number)) or None
            for number in self._damaged().difference(tried)
        }

    def _damaged(self) -> set[int]:
        return damaged_by_month(self._store).get((self.month.list, self.month.name), set())

    def unsettled(self, entries: Iterable[ListedMail]) -> list[ListedMail]:
        """Return the mails that this visit has not tried, and no earlier one gave up on."""
        settled = {} if self.recheck or self.before.via != self.via else self.before.skipped
        wanted = []
        for entry in entries:
            if entry.id in settled and (settled[entry.id] != WITHDRAWN or self._trusts_before):
                self.skipped[entry.id] = settled[entry.id]
            elif entry.id not in self.missing and entry.id not in self.skipped:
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
        self, entries: Iterable[ListedMail], fetch: Callable[["Visit", ListedMail], Awaitable[bool]]
    ) -> None:
        """Fetch unsettled mails by id. `fetch` returns False for one that is withdrawn."""
        # Ids that failed last time go last, so that a few broken ones cannot starve the rest.
        turn = {permalink: place for place, permalink in enumerate(self.before.missing, 1)}
        failed: dict[str, str] = {}
        failures = 0
        for entry in sorted(self.unsettled(entries), key=lambda entry: turn.get(entry.id, 0)):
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
        """How many of the month's mails the store has."""
        return count_stored(self._store, self.month.list, self.month.name, self.via)

    def account_for(self, listing: Listing, *, saw_all: bool = False) -> None:
        """Check what was found against the archive's count. The rest is hidden, or an error."""
        held = self.stored() + self.replies + len(self.skipped)
        found = len(listing.entries) if listing.certain else held
        unseen = max(0, (self.month.count or 0) - found)
        if listing.certain or (saw_all and not listing.may_improve) or not unseen:
            self.hidden = unseen
        else:
            why = f" ({listing.fault})" if listing.fault else ""
            self.error = f"{unseen} of {self.month.count} mails are in no list of ids{why}"

    def _sightings(self) -> int:
        """How many crawls in a row have found no other mail hidden or withdrawn than this one."""
        before = self.before
        withdrawn = {permalink for permalink, cause in self.skipped.items() if cause == WITHDRAWN}
        is_same = self.hidden <= before.hidden and withdrawn <= before.skipped.keys()
        return min(before.sightings + 1, SIGHTINGS_NEEDED) if is_same else 1

    def conclude(self) -> MonthState:
        """Record the month. Mail that the archive denies for the first time leaves it open."""
        sightings = self._sightings()
        denied = self.hidden + sum(cause == WITHDRAWN for cause in self.skipped.values())
        in_doubt = denied > 0 and sightings < SIGHTINGS_NEEDED
        complete = not (self.missing or self.error or in_doubt)
        state = MonthState(
            list=self.month.list,
            month=self.month.name,
            count=self.month.count,
            stored=self.stored(),
            complete=complete,
            via=self.via,
            missing=self.missing,
            skipped=self.skipped,
            hidden=self.hidden,
            error=self.error,
            checked=int(time.time()),
            replies=self.replies,
            sightings=sightings,
            unmended=tuple(sorted(self._damaged())) if complete else (),
        )
        # Mail over the limit fails one crawl, not every crawl from then on.
        newly_refused = {
            permalink: cause
            for permalink, cause in self.skipped.items()
            if cause != WITHDRAWN and permalink not in self.before.skipped
        }
        self._journal.name_mails(state, newly_refused, "skipped")
        if in_doubt:
            self._journal.error(
                f"{self.month}: the archive counts {counted(denied, 'mail')} that it does not"
                " serve. The next crawl asks again."
            )
        self._journal.end_month(state)
        return state
