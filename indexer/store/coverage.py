"""How far the crawl has come, kept in the store's notes. Times are seconds since 1970, UTC."""

import calendar
import time
from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from indexer.store.copies import Form
from indexer.store.store import Store

MONTH_PATTERN = r"^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])\Z"

# A crawl that has recorded nothing for this long is stuck, or was killed.
LONGEST_SILENCE = 45 * 60

Via = Literal["mbox", "plain"]


class MonthState(Struct, frozen=True):
    """One month of one list."""

    list: str
    month: Annotated[str, Meta(pattern=MONTH_PATTERN)]  # 2026-07
    count: int | None = None  # the archive's own count, hidden mail included
    stored: int = 0  # mails; for the `plain` spider, thread pages
    complete: bool = False  # everything that the spider `via` can reach is accounted for
    via: Via = "mbox"
    missing: dict[str, str] = {}  # id and cause, of mail that the next crawl asks for again
    skipped: dict[str, str] = {}  # the same for mail that is withdrawn or over the size limit
    hidden: int = 0  # counted by the archive, but served nowhere
    error: str | None = None  # what went wrong with the month as a whole
    checked: int | None = None  # None until the first attempt
    replies: int = 0  # mails that are stored only as replies on another mail's page
    sightings: int = 0  # the crawls in a row that found no other mail hidden or withdrawn
    unmended: tuple[int, ...] = ()  # damaged copies that the archive could not replace

    def __post_init__(self) -> None:
        # Records without sightings were written with no evidence for the mail that they lack.
        lacks_mail = self.hidden or self.skipped or self.stored < (self.count or 1)
        if lacks_mail and not self.sightings:
            msgspec.structs.force_setattr(self, "complete", False)

    @property
    def shortfall(self) -> int:
        """How many of the mails that the archive counts are not stored, for whatever cause."""
        named = self.hidden + len(self.skipped) + len(self.missing)
        if self.complete:
            return named
        return max(named, (self.count or 0) - self.stored - self.replies)


class CrawlState(Struct):
    """The latest crawl, updated while it runs."""

    started: int
    updated: int
    archive: str = ""
    finished: int | None = None  # stays None if the crawl is killed
    ok: bool = False
    new_mails: int = 0
    requests: int = 0
    errors: list[str] = []
    unreachable: bool = False
    interrupted: bool = False
    months_done: int = 0
    months_total: int | None = None  # of those that this crawl has to fetch
    current: str | None = None  # "commits@tvm.apache.org 2026-07"
    retry_at: int | None = None  # the archive asked not to be crawled again before this
    last_success: int | None = None  # when this crawl or an earlier one last ended well
    last_recheck: int | None = None  # when old months were last looked at again

    @property
    def running(self) -> bool:
        """Whether the crawl has not finished, and has written its state lately."""
        return self.finished is None and time.time() - self.updated < LONGEST_SILENCE


def months(store: Store) -> list[MonthState]:
    """Every month that a crawl has met, by list and then oldest first."""
    return [msgspec.json.decode(value, type=MonthState) for _, value in store.notes("month")]


def save_month(store: Store, state: MonthState) -> None:
    store.set_note("month", f"{state.list} {state.month}", msgspec.json.encode(state).decode())


def quiet_months(store: Store) -> list[int]:
    """The numbers of the months in which, by the archive's counts, the lists had no mail."""
    return [int(number) for number in dict(store.notes("crawl")).get("quiet", "").split()]


def set_quiet_months(store: Store, listed: Iterable[str]) -> None:
    """Record the months that lie between those that the archive lists."""
    numbers = set(map(month_number, listed))
    between = range(min(numbers, default=0), max(numbers, default=0))
    store.set_note("crawl", "quiet", " ".join(str(n) for n in between if n not in numbers))


def last_crawl(store: Store) -> CrawlState | None:
    value = dict(store.notes("crawl")).get("last")
    return msgspec.json.decode(value, type=CrawlState) if value else None


def save_crawl(store: Store, state: CrawlState) -> None:
    store.set_note("crawl", "last", msgspec.json.encode(state).decode())


def next_crawl(store: Store) -> int | None:
    """When the scheduler means to crawl next, if one is running."""
    value = dict(store.notes("crawl")).get("next")
    return int(value) if value else None


def set_next_crawl(store: Store, when: float | None) -> None:
    """Record when the next crawl is due, in seconds since 1970, or None if none is."""
    store.set_note("crawl", "next", "" if when is None else str(int(when)))


def month_epochs(month: str) -> range:
    """Every second of a month."""
    year, number = map(int, month.split("-"))
    start = calendar.timegm((year, number, 1, 0, 0, 0))
    return range(start, start + calendar.monthrange(year, number)[1] * 24 * 3600)


def month_number(month: str) -> int:
    """A month such as 2026-07 as a number, which is one higher for the next month."""
    return int(month[:4]) * 12 + int(month[5:]) - 1


def count_stored(store: Store, address: str, month: str, via: Via) -> int:
    """How many of a month's mails the store holds. Pages count only for the `plain` spider."""
    rows = [
        (number, permalink)
        for number, form, permalink in store.crawled(address, month_epochs(month))
        if via == "plain" or form != Form.PAGE
    ]
    linked = {number for number, permalink in rows if permalink}
    unlisted = {number for number, _ in rows} - linked
    return len({permalink for _, permalink in rows if permalink}) + len(unlisted)


def damaged_by_month(store: Store) -> dict[tuple[str, str], set[int]]:
    """The numbers of the damaged copies that came from an archive, by list and month."""
    found: dict[tuple[str, str], set[int]] = {}
    for number in store.damaged():
        for origin in store.origins(number):
            if origin.list and origin.archive and origin.epoch is not None:
                month = time.strftime("%Y-%m", time.gmtime(origin.epoch))
                found.setdefault((origin.list, month), set()).add(number)
    return found


def merge_months(store: Store, records: Iterable[MonthState]) -> int:
    """Take over another store's month records, and return how many were taken.

    Call it after adding that store's copies, with their origins. A record is believed only if
    its mail is really here, so a partial bundle cannot mark a month complete.
    """
    taken = 0
    with store.transaction():
        ours = {(state.list, state.month): state for state in months(store)}
        for record in records:
            stored = count_stored(store, record.list, record.month, record.via)
            if not record.complete or stored < record.stored:
                continue
            # A clock that ran ahead must not put off the month's recheck.
            checked = min(record.checked or 0, int(time.time()))
            theirs = msgspec.structs.replace(record, stored=stored, checked=checked, unmended=())
            known = ours.get((record.list, record.month))
            if known is None or _worth(theirs) > _worth(known):
                save_month(store, theirs)
                ours[record.list, record.month] = theirs
                taken += 1
    return taken


def _worth(state: MonthState) -> tuple[bool, int]:
    return state.via == "mbox" and state.checked is not None, state.checked or 0
