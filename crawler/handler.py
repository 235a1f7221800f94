"""Download over HTTP, never passing part of a reply as the whole of it."""

import asyncio
import os
import sys
import zlib
from io import BytesIO

import certifi
from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    ResponseDataLossError,
)
from scrapy.http import Headers, Response
from twisted.internet.error import ConnectError

from crawler.errors import BrokenReply, ReplyTooLarge, ReplyTooSlow, RequestFailed
from indexer.limits import MEGABYTE


class WatchfulDownloadHandler(HTTP11DownloadHandler):
    """Notices a stalled stream, and hands over what a broken one did bring: see `BrokenReply`.

    It follows one download at a time, which is all that the spiders ever ask for.
    """

    def __init__(self, crawler: Crawler) -> None:
        if sys.platform != "linux":  # elsewhere Twisted does not find the system's certificates
            os.environ.setdefault("SSL_CERT_FILE", certifi.where())
        super().__init__(crawler)
        self._first_stall_seconds = crawler.settings.getfloat("DOWNLOAD_STALL_TIMEOUT")
        self._stall_seconds = self._first_stall_seconds
        self._size_limit = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._stall: asyncio.Timeout | None = None
        self._received = BytesIO()
        self._gzipped = False
        crawler.signals.connect(self._on_headers, signals.headers_received)
        crawler.signals.connect(self._on_bytes, signals.bytes_received)

    async def download_request(self, request: Request) -> Response:
        limit = request.meta.get("download_maxsize", self._size_limit)
        self._received, self._gzipped = BytesIO(), False
        # A reply that is merely slow would fail every retry that waited no longer.
        self._stall_seconds = self._first_stall_seconds * 2 ** request.meta.get("retry_times", 0)
        try:
            async with asyncio.timeout(self._stall_seconds) as self._stall:
                response = await super().download_request(request)
        except TimeoutError:
            cause = f"nothing came for {self._stall_seconds:g} s"
            raise ReplyTooSlow(cause, self._salvage(limit)) from None
        except DownloadTimeoutError:
            raise ReplyTooSlow("the reply took too long", self._salvage(limit)) from None
        except ResponseDataLossError:
            raise self._broken("the reply was cut short", limit) from None
        except DownloadCancelledError:
            raise _too_large(limit, self._salvage(limit)) from None
        except CannotResolveHostError:
            raise BrokenReply("the host name does not resolve") from None
        except DownloadConnectionRefusedError:
            raise BrokenReply("the connection was refused") from None
        except (DownloadFailedError, ConnectError, OSError) as error:
            raise self._broken(_connection_fault(error), limit) from None
        finally:
            self._stall, self._received = None, BytesIO()
        return response.replace(body=_gunzip(response.body, limit)) if self._gzipped else response

    def _on_headers(self, headers: Headers) -> None:
        if self._stall:
            self._gzipped = (headers.get("Content-Encoding") or b"").lower().endswith(b"gzip")

    def _on_bytes(self, data: bytes) -> None:
        if self._stall and not self._stall.expired():
            self._stall.reschedule(asyncio.get_running_loop().time() + self._stall_seconds)
            self._received.write(data)

    def _broken(self, cause: str, limit: int) -> BrokenReply:
        return BrokenReply(cause, self._salvage(limit))

    def _salvage(self, limit: int) -> bytes:
        received = self._received.getvalue()
        try:
            return _gunzip(received, limit) if self._gzipped else received
        except BrokenReply as error:
            return error.received


def _gunzip(packed: bytes, limit: int) -> bytes:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        body = stream.decompress(packed, limit + 1)
    except zlib.error as error:
        raise BrokenReply(f"the compressed reply is damaged ({error})") from None
    if len(body) > limit:
        raise _too_large(limit, body)
    if packed and (not stream.eof or stream.unused_data):
        raise BrokenReply("the compressed reply was cut short", body)
    return body


def _too_large(limit: int, received: bytes) -> RequestFailed:
    return ReplyTooLarge(f"it is larger than the limit of {limit / MEGABYTE:.3g} MB", received)


def _connection_fault(error: Exception) -> str:
    # Twisted wraps the cause, such as a bad certificate, in a list of failures.
    failures = getattr(error.__cause__, "reasons", None)
    return f"the connection failed ({failures[0].getErrorMessage() if failures else error})"
