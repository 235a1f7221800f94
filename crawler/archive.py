"""The requests that a Pony Mail archive answers, as methods to await."""

from collections.abc import Callable
from urllib.parse import urlencode

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawler import replies
from crawler.errors import BrokenReply, CrawlStopped, NoSuchRequest, RequestFailed
from crawler.periods import Days, Month
from crawler.replies import ListedMail


class Archive:
    """Each method gives a checked reply, or raises `RequestFailed` or `CrawlStopped`."""

    def __init__(self, crawler: Crawler, url: str) -> None:
        self.url = url
        self._crawler = crawler

    async def counts(self, address: str) -> dict[str, int]:
        # The counts span the list's whole life whatever the month, so ask for an empty one.
        reply = await self._get("stats.lua", _of(address, "1970-01") | {"quick": "1"})
        return replies.read_counts(_body(reply))

    async def manifest(self, address: str, period: Month | Days) -> list[ListedMail]:
        # A month that is too slow to list can be listed by days instead.
        meta: dict[str, int] = {"has_smaller_parts": isinstance(period, Month)}
        reply = await self._get("stats.lua", _of(address, period.query) | {"emailsOnly": "1"}, meta)
        return replies.read_manifest(_body(reply), period.epochs)

    async def mbox(self, address: str, period: Month | Days) -> tuple[bytes, RequestFailed | None]:
        """As much as arrived, and what kept it from being whole."""
        # An export that fails tends to fail every time, so it is not retried as it stands.
        meta = {"has_fallback": True, "download_maxsize": self._mbox_limit}
        try:
            reply = await self._get("mbox.lua", _of(address, period.query), meta)
            body = _body(reply)
        except BrokenReply as fault:
            received, fault.received = fault.received, b""
            return received, fault.with_traceback(None)
        except RequestFailed as fault:
            return b"", fault
        if body and not (replies.is_mbox(body) or body.isspace()):
            return b"", RequestFailed("the reply is no mbox")
        # A whole export ends in a blank line, and not merely because the connection closed.
        if "partial" in reply.flags or (body and not body.endswith((b"\n\n", b"\n\r\n"))):
            return body, RequestFailed("the mbox may have been cut short")
        return body, None

    async def source(self, permalink: str) -> bytes | None:
        return await self._mail("source.lua", {"id": permalink}, replies.check_source)

    async def masked_mail(self, permalink: str) -> bytes | None:
        return await self._mail("email.lua", {"id": permalink}, replies.check_masked_mail)

    async def month_links(self, address: str) -> list[str]:
        return replies.read_month_links(_body(await self._get("plain", {"list": address})))

    async def thread_links(self, month: Month) -> list[ListedMail]:
        reply = await self._get("plain", {"list": month.list, "date": month.name})
        return replies.read_thread_links(_body(reply))

    async def thread_page(self, permalink: str) -> bytes | None:
        return await self._mail("plain", {"thread": permalink}, replies.check_thread_page)

    @property
    def _mbox_limit(self) -> int:
        return self._crawler.settings.getint("MBOX_MAXSIZE")

    async def _mail(
        self, endpoint: str, query: dict[str, str], check: Callable[[bytes], bytes]
    ) -> bytes | None:
        """None if the archive has withdrawn it."""
        reply = await self._get(endpoint, query)
        return None if replies.is_withdrawn(reply.status, reply.body) else check(_body(reply))

    async def _get(
        self, endpoint: str, query: dict[str, str], meta: dict[str, int] | None = None
    ) -> Response:
        request = Request(f"{self.url}/api/{endpoint}?{urlencode(query, safe='@')}", meta=meta)
        assert self._crawler.engine
        try:
            return await self._crawler.engine.download_async(request)
        except IgnoreRequest as refusal:
            if "robots.txt" in str(refusal):
                raise CrawlStopped(f"The archive's robots.txt forbids {request.url}") from None
            raise RequestFailed(str(refusal)) from None


def _of(address: str, period: str) -> dict[str, str]:
    name, domain = address.split("@")
    # Only `d=` covers a whole month: `date=` drops its first and last second.
    return {"list": name, "domain": domain, "d": period}


def _body(reply: Response) -> bytes:
    if reply.status in (401, 403):
        raise CrawlStopped(f"The archive refuses us (HTTP {reply.status} for {reply.url}).")
    if reply.status != 200:
        is_unknown = replies.is_unknown_request(reply.status, reply.body)
        fault = NoSuchRequest if is_unknown else RequestFailed
        raise fault(f"HTTP {reply.status}")
    return reply.body
