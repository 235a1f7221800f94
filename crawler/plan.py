"""Choose the months that a crawl fetches, and their order."""

import re
from collections.abc import Mapping

from msgspec import Struct

from crawler.periods import DAY, Month
from indexer.errors import BadInput
from indexer.store.coverage import MONTH_PATTERN, MonthState, Via

# A deletion and an arrival leave a month's count as it was, so old months are read again.
STALE_AFTER = 28 * DAY
RECHECKS_PER_CRAWL = 3
RECHECK_PAUSE = 30 * 60

Known = Mapping[tuple[str, str], MonthState]
Damaged = Mapping[tuple[str, str], set[int]]


class Scope(Struct, frozen=True):
    """What one crawl was asked for, beyond the settings."""

    since: str | None = None
    until: str | None = None
    recheck: bool = False

    def __post_init__(self) -> None:
        for month in (self.since, self.until):
            if month is not None and not re.match(MONTH_PATTERN, month):
                raise BadInput(f"{month!r} is not a month like 2026-07.")
        if self.since and self.until and self.since > self.until:
            raise BadInput(f"No month is both since {self.since} and until {self.until}.")

    def __contains__(self, month: Month) -> bool:
        return (self.since or "0") <= month.name <= (self.until or "a")


def due_months(
    months: list[Month], known: Known, damaged: Damaged, via: Via, *, recheck: bool
) -> list[Month]:
    """Return the months to fetch, newest first. Those that failed before come last, in turn."""

    def is_due(month: Month) -> bool:
        state = known.get((month.list, month.name))
        if recheck or state is None or not state.complete:
            return True
        if damaged.get((month.list, month.name), set()).difference(state.unmended):
            return True
        if via == "mbox" and state.via == "plain":
            return True
        if month.count is None:  # no count to go by: it is settled once read after its end
            return (state.checked or 0) < month.epochs.stop + DAY
        return month.count != state.count

    def failed_at(month: Month) -> int:
        state = known.get((month.list, month.name))
        return (state.checked or 0) if state and not state.complete else 0

    newest_first = sorted(filter(is_due, months), key=lambda month: month.name, reverse=True)
    return sorted(newest_first, key=failed_at)


def stale_months(months: list[Month], known: Known, via: Via, now: int) -> list[Month]:
    """The few complete months that have gone longest unchecked, if that is some weeks."""
    checked = {
        month: state.checked or 0
        for month in months
        if (state := known.get((month.list, month.name))) and state.via == via
    }
    stale = [month for month, when in checked.items() if when < now - STALE_AFTER]
    return sorted(stale, key=checked.__getitem__)[:RECHECKS_PER_CRAWL]
