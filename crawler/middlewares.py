"""Politeness: where a request may go, and when."""

import asyncio
import time
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from crawler.errors import (
    AskedToWait,
    BrokenReply,
    CrawlStopped,
    ReplyTooLarge,
    ReplyTooSlow,
    RequestFailed,
    Unreachable,
)
from crawler.replies import is_html
from indexer.limits import MEGABYTE
from indexer.parse.mail import mail_time

SLOW_DOWN = {429, 503}


class PermissionMiddleware:
    """Follows no redirect out of the archive, and sends nothing until robots.txt has been read.

    Scrapy's robots middleware applies the rules, but takes a failure to get them as permission.
    """

    def __init__(self) -> None:
        self._refusal: CrawlStopped | None = CrawlStopped("Cannot read the archive's robots.txt.")

    def process_request(self, request: Request) -> None:
        """Raise `CrawlStopped` if robots.txt could not be read."""
        if _is_for_robots(request):
            request.meta["download_maxsize"] = MEGABYTE
        elif self._refusal:
            raise self._refusal

    def process_response(self, request: Request, response: Response) -> Response:
        """Note whether robots.txt was read. Raises `RequestFailed` for a redirect elsewhere."""
        if 300 <= response.status < 400:
            target = (response.headers.get("Location") or b"").decode(errors="replace")
            if not _stays(request.url, target):
                fault = RequestFailed(f"it redirects out of the archive, to {target[:200]!r}")
                self.process_exception(request, fault)
                raise fault
        elif _is_for_robots(request):
            if response.status in (404, 410):
                self._refusal = None
            elif response.status >= 300:
                self._refuse(request, f"HTTP {response.status}")
            elif is_html(response.body):
                self._refuse(request, "an HTML page came instead")
            else:
                self._refusal = None
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        """If it was robots.txt that failed, refuse all later requests."""
        if not _is_for_robots(request):
            return
        if isinstance(exception, CrawlStopped):
            self._refusal = exception
        else:
            self._refuse(request, str(exception))

    def _refuse(self, request: Request, cause: str) -> None:
        self._refusal = CrawlStopped(f"Cannot read {request.url}, so nothing was crawled: {cause}.")


def _is_for_robots(request: Request) -> bool:
    return bool(request.meta.get("is_robotstxt_request"))


def _stays(url: str, target: str) -> bool:
    root = "{}://{}/".format(*urlsplit(url))
    # Strict on purpose: `//host`, `/\host` and their like are read differently by each parser.
    return target.startswith(root) or (target[:1] == "/" and target[1:2].isalnum())


class PatienceMiddleware:
    """Pauses after every reply, and longer before a retry or when the archive asks for it.

    The pause runs from the end of a reply, where Scrapy's DOWNLOAD_DELAY runs from its start.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._backoff = crawler.settings.getfloat("RETRY_BACKOFF")
        self._longest_wait = crawler.settings.getfloat("LONGEST_WAIT")
        self._last_reply: float | None = None
        self._retry_wait = 0.0
        self._stop: CrawlStopped | None = None
        crawler.signals.connect(self._on_robots, signals.robots_parsed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _on_robots(self, robotparser: RobotParser) -> None:
        asked = robotparser.crawl_delay(self._crawler.settings["ROBOTSTXT_USER_AGENT"]) or 0
        self._delay = max(self._delay, asked)

    async def process_request(self, request: Request) -> None:
        if self._stop:
            raise self._stop
        if self._delay > self._longest_wait:
            raise CrawlStopped(f"robots.txt asks for {self._delay:g} s between requests: too long.")
        if self._last_reply is not None:
            pause = max(self._delay, self._retry_wait)
            await asyncio.sleep(self._last_reply + pause - time.monotonic())
        self._retry_wait = 0

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """Retry a 429 or a 5xx after a pause. Stop the crawl if the archive stays too busy."""
        self._last_reply = time.monotonic()
        cause = f"HTTP {response.status}"
        asked = _retry_after(response)
        if response.status == 503 and not asked and request.meta.get("has_fallback"):
            # A proxy answers so for one export that always fails, too. The next request will tell.
            self._retry_wait = 2 * max(self._delay, self._backoff)
        elif response.status in SLOW_DOWN:
            if asked <= self._longest_wait and (retry := self._retry(request, cause, asked)):
                return retry
            wish = f" and asks for a pause of {asked:.0f} s" if asked else ""
            message = f"The archive answers {cause}{wish}. Try again later."
            return self._give_up(request, AskedToWait(message, asked))
        if response.status >= 500 and not request.meta.get("has_fallback"):
            return self._retry(request, cause) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        """Retry a broken reply, unless the spider has another way to the mail.

        If the archive has not answered at all yet, stop the crawl as `Unreachable`.
        """
        if not isinstance(exception, BrokenReply):
            return None
        if self._last_reply is None and not isinstance(exception, ReplyTooLarge):
            root = "{}://{}".format(*urlsplit(request.url))
            return self._give_up(request, Unreachable(f"Cannot reach {root}: {exception}."))
        self._last_reply = time.monotonic()
        if isinstance(exception, ReplyTooLarge) or request.meta.get("has_fallback"):
            return None
        if isinstance(exception, ReplyTooSlow) and request.meta.get("has_smaller_parts"):
            return None
        return self._retry(request, str(exception))

    def _give_up(self, request: Request, stop: CrawlStopped) -> Request:
        """Fail the request on its next pass: only from there do other middlewares see why."""
        self._stop = stop
        return request.copy()

    def _retry(self, request: Request, cause: str, asked: float = 0) -> Request | None:
        assert self._crawler.spider
        retry = get_retry_request(request, spider=self._crawler.spider, reason=cause)
        if retry:
            backoff = max(self._delay, self._backoff) * 2 ** request.meta.get("retry_times", 0)
            self._retry_wait = max(asked, min(backoff, self._longest_wait))
        return retry


def _retry_after(response: Response) -> float:
    """Seconds to wait. The header holds either that or a date, by the server's clock."""
    value, now = (
        (response.headers.get(name) or b"").decode(errors="replace").strip()
        for name in ("Retry-After", "Date")
    )
    if value.isdecimal():
        return min(float(value), 7 * 24 * 3600)
    return max(0, (mail_time(value) or 0) - (mail_time(now) or time.time()))
