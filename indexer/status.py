"""What the data folder holds, what it lacks, and whether it is fresh."""

import time
from collections.abc import Callable
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

from indexer.code.mirror import mirrors
from indexer.folder import DataFolder
from indexer.formatting import counted, iso_time
from indexer.index.rows import NO_TIME, Category
from indexer.index.snapshot import Snapshot
from indexer.lazy import np
from indexer.store import coverage
from indexer.store.fetches import FetchState, fetch_states
from indexer.store.store import Store

if TYPE_CHECKING:
    from indexer.settings import Settings

# Data is stale once this many scheduled crawls have passed without a good one.
MISSED_CRAWLS = 3
SHORTEST_GRACE = 60
INDEXING_GRACE = 600
RUNS_NAMED = 6


class MonthStatus(Struct):
    month: str
    commits: int  # in the index
    complete: bool | None  # None if it was imported and never crawled
    crawled: list[coverage.MonthState]  # one for each list
    shortfall: int = 0  # mails that the archive counts, and that a crawl tried and did not get
    waiting: bool = False  # a crawl has yet to reach it

    @property
    def lacks_mail(self) -> bool:
        """Whether a crawl has been through it and left mail out."""
        return any(s.checked is not None and (s.shortfall or not s.complete) for s in self.crawled)


class CrawlStatus(Struct):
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


class MirrorStatus(Struct):
    repo: str
    present: bool  # false until a first fetch has gone well
    url: str | None  # None if it is not fetched from a server
    step: str | None = None  # what a fetch that is running now is doing
    error: str | None = None  # why the last one failed
    problems: list[str] = []  # commits that could not be read after it
    last_success: str | None = None


class FolderStatus(Struct):
    mails: int
    unreadable: int  # mails kept and searched as text, because they could not be parsed
    commits: int
    partial_commits: int  # with a diff that is cut or missing
    files: int
    discussions: int
    newest: str | None  # the latest commit's push
    unindexed: int  # stored, and not yet searchable
    stale: bool
    last_crawl: CrawlStatus | None
    next_crawl: str | None
    months: list[MonthStatus]
    mirrors: list[MirrorStatus]


def read_status(snapshot: Snapshot, settings: "Settings | None" = None) -> FolderStatus:
    """Return the folder's counts, its coverage by month, and how the last crawl went.

    Without `settings` it reads the folder's own, and raises `BadInput` if they are bad.
    """
    # Imported late: every command asks this module for its `shortfall`, which needs no settings.
    from indexer.settings import load_settings

    settings = settings or load_settings(snapshot.folder)
    layout = snapshot.layout
    is_commit = layout.category != Category.DISCUSSION
    dated = is_commit & (layout.time != NO_TIME)
    with snapshot.store() as store:
        crawl, running = _last_crawl(snapshot.folder, store)
        next_crawl = coverage.next_crawl(store)
        fetches = fetch_states(store)
    mails, unreadable = snapshot.mail_counts
    return FolderStatus(
        mails,
        unreadable,
        commits=int(np.count_nonzero(is_commit)),
        partial_commits=snapshot.partial_commits,
        files=int(layout.count[is_commit].sum()),
        discussions=int(np.count_nonzero(~is_commit)),
        newest=iso_time(int(layout.time[dated].max())) if dated.any() else None,
        unindexed=snapshot.backlog(),
        stale=_is_stale(crawl, running, settings.every) or _is_stuck(snapshot, crawl),
        last_crawl=_crawl(crawl, running) if crawl else None,
        next_crawl=iso_time(next_crawl) if next_crawl and next_crawl > time.time() else None,
        months=read_months(snapshot),
        mirrors=_mirrors(snapshot.folder, fetches),
    )


def read_months(snapshot: Snapshot) -> list[MonthStatus]:
    """Every month that has a commit, or that a crawl or a mirror covers, oldest first."""
    with snapshot.store() as store:
        states, quiet = coverage.months(store), coverage.quiet_months(store)
    commits = snapshot.commit_months
    if commits:
        between = range(*map(coverage.month_number, (min(commits), max(commits))))
        # Git's history has no gaps, so with a mirror any month without a commit was a quiet one.
        known = between if mirrors(snapshot.folder) else [n for n in quiet if n in between]
        commits = {_month_name(number): 0 for number in known} | commits
    return _months(commits, states)


def coverage_notes(months: list[MonthStatus]) -> list[str]:
    """Sentences that name the months that are absent, short of mail or not yet fetched.

    They are plain text, for any place that hands out results. Whole data gives an empty list.
    """
    numbers = [coverage.month_number(month.month) for month in months]
    absent = [n for before, after in pairwise(numbers) for n in range(before + 1, after)]

    def named(is_meant: Callable[[MonthStatus], bool]) -> str:
        return _named([n for n, month in zip(numbers, months, strict=True) if is_meant(month)])

    notes = []
    if absent:
        notes.append(f"The index has no commit for {_named(absent)}.")
    if short := named(lambda month: month.lacks_mail):
        shortfall = sum(month.shortfall for month in months)
        amount = f": {counted(shortfall, 'mail')} that the archive counts" if shortfall else ""
        notes.append(f"Mail is missing from {short}{amount}.")
    if waiting := named(lambda month: month.waiting):
        notes.append(f"The crawl has not yet reached {waiting}.")
    if uncounted := named(lambda month: any(s.complete and s.count is None for s in month.crawled)):
        notes.append(f"The archive gave no count to check {uncounted} against.")
    return notes


def _month_name(number: int) -> str:
    return f"{number // 12:04}-{number % 12 + 1:02}"


def _named(numbers: list[int]) -> str:
    """Ascending month numbers as "3 months (2024-05, 2024-01 to 2024-02)", or "" for none."""
    runs = []
    for _, run in groupby(enumerate(numbers), key=lambda each: each[1] - each[0]):
        first, *later = (_month_name(number) for _, number in run)
        runs.append(f"{first} to {later[-1]}" if later else first)
    shown = runs[::-1][:RUNS_NAMED] + ["and earlier"] * (len(runs) > RUNS_NAMED)
    return f"{counted(len(numbers), 'month')} ({', '.join(shown)})" if numbers else ""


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


def _crawl(state: coverage.CrawlState, running: bool) -> CrawlStatus:
    return CrawlStatus(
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


def _mirrors(folder: DataFolder, fetches: dict[str, FetchState]) -> list[MirrorStatus]:
    present = mirrors(folder)
    found = {repo: MirrorStatus(repo, True, None) for repo in present}
    for repo, state in fetches.items():
        step, error = state.step, state.error
        if step and folder.is_abandoned("fetch"):
            step, error = None, error or f"The last fetch of {repo} was interrupted."
        success = iso_time(state.last_success)
        found[repo] = MirrorStatus(
            repo, repo in present, state.url, step, error, state.problems, success
        )
    return [found[repo] for repo in sorted(found)]


def _months(commits: dict[str, int], states: list[coverage.MonthState]) -> list[MonthStatus]:
    months = {month: MonthStatus(month, count, None, []) for month, count in commits.items()}
    for state in states:
        month = months.setdefault(state.month, MonthStatus(state.month, 0, None, []))
        month.crawled.append(state)
        month.complete = all(each.complete for each in month.crawled)
        if state.checked is None:
            month.waiting = True
        else:
            month.shortfall += state.shortfall
    return [months[month] for month in sorted(months)]


class Shortfall(Struct, frozen=True):
    unindexed: int  # stored copies that the index has yet to read
    damaged: int  # stored copies that are known to be unreadable
    months: list[str]  # sentences on the months that are absent or short of mail

    def notes(self) -> list[str]:
        """One sentence for each thing that is lacking; none if nothing is."""
        notes = []
        if self.unindexed:
            notes.append(
                f"The index is behind: {counted(self.unindexed, 'mail')} not yet searched."
            )
        if self.damaged:
            notes.append(
                f"The store has {counted(self.damaged, 'damaged mail')}, whose text is left out."
                " `patchtrail verify` says which."
            )
        return notes + self.months


def shortfall(snapshot: Snapshot) -> Shortfall:
    """What a snapshot lacks now. Ask after a search, which may itself come upon damage."""
    with snapshot.store() as store:
        damaged = store.damaged()
    return Shortfall(snapshot.backlog(), len(damaged), coverage_notes(read_months(snapshot)))
