"""List a month's ids, past the archive's silent cap on the length of a list."""

from msgspec import Struct

from crawler.archive import Archive
from crawler.faults import NoSuchRequest, RequestFailed
from crawler.periods import Days, Month
from crawler.replies import Entry


class Listing(Struct, frozen=True):
    entries: list[Entry]
    certain: bool  # whether all that it lacks of the archive's count is known to be hidden mail
    may_improve: bool = False  # a request failed, which the next crawl can make again


async def list_month(archive: Archive, month: Month, known_hidden: int) -> Listing:
    """A list shorter than the count is either capped, or lacks mail that an admin has hidden.

    If it is capped, its length is the cap. So any day range with a shorter list is whole, and
    only one that is as long needs splitting.
    """
    entries = {entry.id: entry for entry in await archive.manifest(month.list, month)}
    count, cap = month.count or 0, len(entries)
    if not entries or count - cap in (known_hidden, 0) or count < cap:
        return Listing(list(entries.values()), certain=True)

    epochs = month.epochs
    ranges = Days.around([epochs[0], epochs[-1]]).split()
    certain = True
    while ranges and len(entries) < count:
        days = ranges.pop()
        try:
            found = await archive.manifest(month.list, days)
        except RequestFailed as fault:
            may_improve = not isinstance(fault, NoSuchRequest)
            return Listing(list(entries.values()), certain=False, may_improve=may_improve)
        entries |= {entry.id: entry for entry in found if entry.epoch in epochs}
        if len(found) >= cap:
            ranges += days.split()
            # Ranges shorter than two days cannot hold the two seconds around a midnight.
            certain &= days.last - days.first > 1
    return Listing(list(entries.values()), certain or len(entries) >= count)
