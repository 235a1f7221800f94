"""Run one crawl to its end, and say how it went."""

import signal
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler, CrawlerProcessBase
from scrapy.settings import Settings as ScrapySettings
from twisted.logger import globalLogBeginner
from twisted.python.failure import Failure

from crawler.journal import CrawlReport, Journal
from crawler.plan import Scope
from crawler.spiders.base import ArchiveSpider
from indexer.folder import DataFolder
from indexer.formatting import iso_time
from indexer.progress import Progress, no_progress
from indexer.settings import Settings
from indexer.store.store import Store

__all__ = ["CrawlReport", "crawl", "crawl_in"]


def crawl(
    folder: DataFolder,
    settings: Settings,
    *,
    since: str | None = None,
    until: str | None = None,
    recheck: bool = False,
    progress: Progress = no_progress,
) -> CrawlReport:
    """Store what is new in the archive, printing nothing.

    Call it once per process, from the main thread. It raises `Busy` if another crawl is at work,
    `BadInput` for a bad month, and whatever opening the store raises. Faults after that, with a
    full disk, Ctrl-C and SIGTERM, are in the report.
    """
    scope = Scope(since, until, recheck)
    quiet = ScrapySettings()
    quiet.setmodule("crawler.settings", priority="project")
    quiet.set("LOG_ENABLED", False)
    # Until it is told where to log, Twisted prints its gravest messages.
    globalLogBeginner.beginLoggingTo([], redirectStandardIO=False)
    return crawl_in(AsyncCrawlerProcess(quiet), folder, settings, scope, progress)


def crawl_in(
    process: CrawlerProcessBase,
    folder: DataFolder,
    settings: Settings,
    scope: Scope,
    progress: Progress = no_progress,
) -> CrawlReport:
    """Do what `crawl` does, in a Scrapy process that the caller has set up."""
    with folder.lock("crawl"), Store(folder) as store:
        journal = Journal(store, settings.archive, progress)
        try:
            journal.save()
            if paused := journal.state.retry_at:
                journal.error(f"The archive asked not to be crawled before {iso_time(paused)}.")
            else:
                _run_spider(process, settings, scope, journal)
            journal.finish()
        except sqlite3.OperationalError as error:
            journal.cannot_write(error)
    return journal.report()


def _run_spider(
    process: CrawlerProcessBase, settings: Settings, scope: Scope, journal: Journal
) -> None:
    crawler = _make_crawler(process, settings)
    bugs: list[Failure] = []

    def count_request() -> None:
        journal.state.requests += 1

    def note_bug(failure: Failure) -> None:
        bugs.append(failure)

    crawler.signals.connect(count_request, signals.request_reached_downloader)
    crawler.signals.connect(note_bug, signals.spider_error)
    running = process.crawl(crawler, lists=settings.lists, scope=scope, journal=journal)
    with _own_signal_handlers():
        process.start()
    # Scrapy only logs an exception, and calls the crawl finished.
    if bugs:
        journal.error(f"The crawler failed: {bugs[0].value!r}")
        journal.finish()
        bugs[0].raiseException()
    if process.bootstrap_failed:
        running.result()  # type: ignore[attr-defined]
    if not (isinstance(crawler.spider, ArchiveSpider) and crawler.spider.reached_the_end):
        journal.state.interrupted = True
        journal.error("The crawl was interrupted.")


def _make_crawler(process: CrawlerProcessBase, settings: Settings) -> Crawler:
    process.settings.set("DOWNLOAD_DELAY", settings.delay, priority="cmdline")
    if settings.contact:
        agent = f"{process.settings['USER_AGENT'].removesuffix(')')}; {settings.contact})"
        process.settings.set("USER_AGENT", agent)
    return process.create_crawler(settings.via)


@contextmanager
def _own_signal_handlers() -> Iterator[None]:
    """Scrapy leaves its handlers in place, where they would swallow a later Ctrl-C."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
