"""What the data folder holds, what it lacks, and whether it is fresh."""

import time

import numpy as np
from msgspec import Struct

from indexer.folder import DataFolder
from indexer.index.rows import NO_TIME, Category
from indexer.index.snapshot import Snapshot
from indexer.settings import load_settings
from indexer.store import coverage
from indexer.store.store import Store
from indexer.times import iso_time

# Data is stale once this many scheduled crawls have passed without a good one.
MISSED_CRAWLS = 3
SHORTEST_GRACE = 60
INDEXING_GRACE = 600


class Month(Struct):
    month: str
    commits: int  # in the index
    complete: bool | None  # None if it was imported and never crawled
    crawled: list[coverage.MonthState]  # one for each list


class Crawl(Struct):
    started: str
    finished: str | None
    running: bool
    ok: bool
    archive: str
    unreachable: bool
    new_mails: int
    months_done: int
    months_total: int | None
    errors: list[str]
    last_success: str | None


class Status(Struct):
    mails: int
    unreadable: int  # mails kept and searched as text, because they could not be parsed
    commits: int
    partial_commits: int  # with a diff that is cut or missing
    files: int
    discussions: int
    newest: str | None  # the latest commit's push
    unindexed: int  # stored, and not yet searchable
    stale: bool
    last_crawl: Crawl | None
    next_crawl: str | None
    months: list[Month]


def read_status(snapshot: Snapshot) -> Status:
    layout = snapshot.layout
    is_commit = layout.category != Category.DISCUSSION
    dated = is_commit & (layout.time != NO_TIME)
    with snapshot.store() as store:
        crawl, running = _last_crawl(snapshot.folder, store)
        next_crawl = coverage.next_crawl(store)
        states = coverage.months(store)
    mails, unreadable = snapshot.mail_counts
    return Status(
        mails,
        unreadable,
        commits=int(np.count_nonzero(is_commit)),
        partial_commits=snapshot.partial_commits,
        files=int(layout.count[is_commit].sum()),
        discussions=int(np.count_nonzero(~is_commit)),
        newest=iso_time(int(layout.time[dated].max())) if dated.any() else None,
        unindexed=snapshot.backlog(),
        stale=_is_stale(crawl, running, load_settings(snapshot.folder).every)
        or _is_stuck(snapshot, crawl),
        last_crawl=_crawl(crawl, running) if crawl else None,
        next_crawl=iso_time(next_crawl) if next_crawl and next_crawl > time.time() else None,
        months=_months(layout.months(np.flatnonzero(dated)), states),
    )


def _last_crawl(folder: DataFolder, store: Store) -> tuple[coverage.CrawlState | None, bool]:
    """The latest crawl, and whether it runs. One that was killed could not record its end."""
    crawl = coverage.last_crawl(store)
    if crawl and crawl.running and folder.is_abandoned("crawl"):
        return coverage.last_crawl(store), False  # it may have ended well a moment ago
    return crawl, bool(crawl and crawl.running)


def _is_stale(crawl: coverage.CrawlState | None, running: bool, every: float) -> bool:
    """A folder that was never crawled promises nothing, so it is not stale."""
    if crawl is None:
        return False
    if crawl.last_success is None:
        return not running
    return time.time() - crawl.last_success > max(MISSED_CRAWLS * every, SHORTEST_GRACE)


def _is_stuck(snapshot: Snapshot, crawl: coverage.CrawlState | None) -> bool:
    """Crawls may go well while indexing keeps failing."""
    if not (crawl and crawl.finished and snapshot.backlog()):
        return False
    return time.time() - max(crawl.finished, snapshot.postings.committed) > INDEXING_GRACE


def _crawl(state: coverage.CrawlState, running: bool) -> Crawl:
    return Crawl(
        iso_time(state.started),
        iso_time(state.finished),
        running,
        state.ok,
        state.archive,
        state.unreachable,
        state.new_mails,
        state.months_done,
        state.months_total,
        state.errors,
        iso_time(state.last_success),
    )


def _months(commits: dict[str, int], states: list[coverage.MonthState]) -> list[Month]:
    months = {month: Month(month, count, None, []) for month, count in commits.items()}
    for state in states:
        month = months.setdefault(state.month, Month(state.month, 0, None, []))
        month.crawled.append(state)
        month.complete = all(each.complete for each in month.crawled)
    return [months[month] for month in sorted(months)]
