"""List a month's ids, past the archive's silent cap on the length of a list."""

from crawler.archive import Archive
from crawler.errors import NoSuchRequest, RequestFailed
from crawler.periods import Days, Month
from crawler.replies import ListedMail


class Listing:
    """The ids of one month, from the month's own list and then from ranges of days.

    A list shorter than the count is either capped, or lacks mail that an admin has hidden. No
    list passes the cap, so one that is shorter than another is whole. Only the longest are split.
    """

    def __init__(self, archive: Archive, month: Month) -> None:
        self.fault: RequestFailed | None = None  # what ended the listing early
        self._archive = archive
        self._month = month
        self._entries: dict[str, ListedMail] = {}
        self._longest = 0
        self._hidden = 0
        self._pending = Days.around([month.epochs[0], month.epochs[-1]]).split()
        self._lengths: dict[Days, int] = {}

    @property
    def entries(self) -> list[ListedMail]:
        return list(self._entries.values())

    @property
    def certain(self) -> bool:
        """Whether all that it lacks of the archive's count is known to be hidden mail."""
        # Ranges shorter than two days cannot hold the two seconds around a midnight.
        dead_end = any(days.last - days.first <= 1 for days in self._full())
        return self._adds_up or not (self._pending or dead_end)

    @property
    def may_improve(self) -> bool:
        """Whether a request failed that the next crawl can make again."""
        return self.fault is not None and not isinstance(self.fault, NoSuchRequest)

    async def read(self, known_hidden: int = 0) -> None:
        """List the month, and split it for as long as there is a sign of a cap."""
        try:
            await self._ask(self._month)
        except RequestFailed:
            pass  # the ranges may work, and if they fail they tell the cause
        else:
            if len(self._entries) + known_hidden == self._month.count:
                self._hidden = known_hidden
        await self.narrow(capped=False)

    async def narrow(self, *, capped: bool) -> None:
        """Ask for ever shorter ranges. `capped` says that the month is known to hold more mail."""
        while self._pending and not (self._adds_up or self.fault):
            for days in self._pending:
                inside = days.epochs[1:-1]
                known = sum(entry.epoch in inside for entry in self._entries.values())
                if capped and known >= self._longest > 0 and days.last - days.first > 1:
                    self._lengths[days] = self._longest  # its list could only be full
                    continue
                try:
                    self._lengths[days] = await self._ask(days)
                except RequestFailed as fault:
                    self.fault = fault
                    return
                if self._adds_up:
                    return
            parts = dict.fromkeys(part for days in self._full() for part in days.split())
            self._pending = [part for part in parts if part not in self._lengths]
            capped |= len(self._entries) > self._longest
            if not (capped and self._longest):
                return

    @property
    def _adds_up(self) -> bool:
        return len(self._entries) + self._hidden >= (self._month.count or 0)

    def _full(self) -> list[Days]:
        return [days for days, length in self._lengths.items() if length == self._longest]

    async def _ask(self, period: Month | Days) -> int:
        found = await self._archive.manifest(self._month.list, period)
        epochs = self._month.epochs
        self._entries |= {entry.id: entry for entry in found if entry.epoch in epochs}
        self._longest = max(self._longest, len(found))
        return len(found)
