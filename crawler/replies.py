"""Check the shape of the archive's replies, and read them. A status of 200 proves nothing."""

import calendar
import html
import json
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from crawler.errors import RequestFailed
from indexer.parse.mail import split_mail
from indexer.sources.mail import split_mbox
from indexer.store.coverage import MONTH_PATTERN

Shape = TypeVar("Shape")

_NO_DATA = b"No data"
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<")
_MBOX = re.compile(rb"\s*From ")
_MONTH_LINK = re.compile(r"date=([0-9]{4}-[0-9]{2})\"")
_THREAD_LINK = re.compile(r'<a href="\?thread=([^"]+)">')
_THREAD_FACTS = re.compile(
    r" on (\d{4})/(0[1-9]|1[0-2])/(\d\d) (\d\d):(\d\d):(\d\d) UTC, (\d{1,9}) replies\.$"
)


class ListedMail(Struct, frozen=True):
    """One mail that the archive lists."""

    id: Annotated[str, Meta(pattern=r"^[ -~]{1,999}\Z")]  # its permalink
    epoch: int
    message_id: str | None = msgspec.field(name="message-id", default="")
    in_reply_to: str | None = msgspec.field(name="in-reply-to", default="")
    replies: int = 0


class _Counts(Struct):
    active_months: dict[Annotated[str, Meta(pattern=MONTH_PATTERN)], Annotated[int, Meta(ge=0)]]


class _Manifest(Struct):
    hits: int
    emails: list[ListedMail]
    active_months: object = None


class _MaskedMail(Struct):
    body: str | None
    epoch: int


def is_html(body: bytes) -> bool:
    return _HTML.match(body) is not None


def is_mbox(body: bytes) -> bool:
    return _MBOX.match(body) is not None


def is_withdrawn(status: int, body: bytes) -> bool:
    """Return whether the reply is the archive's own "no such mail", and not a proxy's."""
    return status in (200, 404) and body.strip() in (b"Email not found", _NO_DATA)


def is_unknown_request(status: int, body: bytes) -> bool:
    """Whether the archive, and not a proxy before it, does not know this kind of request."""
    return status == 400 or (status == 404 and body.startswith(b"API Endpoint"))


def read_counts(body: bytes) -> dict[str, int]:
    """Return the number of mails by month. Raises `RequestFailed` for any other reply."""
    return _decode(body, _Counts, "the month counts").active_months


def read_manifest(body: bytes, epochs: range) -> list[ListedMail]:
    """Return the mails in a list of ids.

    Raises `RequestFailed` if it is malformed, is cut short, or has mail outside `epochs`.
    """
    manifest = _decode(body, _Manifest, "a list of ids")
    if manifest.hits != len(manifest.emails):
        raise RequestFailed(f"the list of ids holds {len(manifest.emails)} of {manifest.hits}")
    # The archive sends the list's counts with every list of ids, unless it has lost the list.
    if not (manifest.emails or manifest.active_months):
        raise RequestFailed("the list of ids is empty, and has no month counts")
    # A period that the archive does not understand gives the last 30 days instead.
    if any(entry.epoch not in epochs for entry in manifest.emails):
        raise RequestFailed("the list of ids is for another period than was asked for")
    return manifest.emails


def whole_mails(mbox: bytes, *, cut: bool) -> Iterator[bytes]:
    """The mails of an mbox. If it was cut, the last one cannot be trusted."""
    if not is_mbox(mbox):
        return
    mails = split_mbox(BytesIO(mbox))
    last = next(mails)
    for mail in mails:
        yield last
        last = mail
    if not cut:
        yield last


def check_source(body: bytes) -> bytes:
    """Return `body` if it is a raw mail, or raise `RequestFailed`."""
    headers, _ = split_mail(body)
    if not any(name in headers for name in ("message-id", "from", "subject")):
        raise _unexpected(body, "a mail")
    return body


def check_masked_mail(body: bytes) -> bytes:
    """Return `body` if it is the archive's JSON for a mail, or raise `RequestFailed`."""
    _decode(body, _MaskedMail, "a mail")
    return body


def read_month_links(body: bytes) -> list[str]:
    """Return the months that a list's page links to. Raises `RequestFailed` for another page."""
    if body.startswith(_NO_DATA):
        return []
    months = _MONTH_LINK.findall(_page_text(body, b"/list.html?"))
    return [month for month in months if re.match(MONTH_PATTERN, month)]


def read_thread_links(body: bytes) -> list[ListedMail]:
    """Return a page's thread links. Subjects are not escaped, so it is not parsed as HTML."""
    if body.startswith(_NO_DATA):
        return []
    entries = []
    for line in _page_text(body, b"/list.html?").split("<br/>\n"):
        if link := _THREAD_LINK.search(line):
            if not (facts := _THREAD_FACTS.search(line)):
                raise RequestFailed("a line of the month's page has no date")
            *moment, replies = map(int, facts.groups())
            epoch = calendar.timegm((max(moment[0], 1), *moment[1:]))
            entries.append(ListedMail(html.unescape(link[1]), epoch, replies=replies))
    return entries


def count_replies(thread_page: bytes) -> int:
    return thread_page.count(b"</h2>\n<b>Posted by ")


def check_thread_page(body: bytes) -> bytes:
    """Return `body` if it is a thread's page, or raise `RequestFailed`."""
    _page_text(body, b"/thread")
    return body


def _page_text(body: bytes, canonical: bytes) -> str:
    if b'rel="canonical" href="' + canonical not in body or b"</html>" not in body[-200:]:
        raise _unexpected(body, "a whole archive page")
    return body.decode(errors="replace")


def _decode(body: bytes, shape: type[Shape], expected: str) -> Shape:
    try:
        # Unlike msgspec's reader, this one lets a lone surrogate in somebody's header pass.
        return msgspec.convert(json.loads(body), shape)
    except msgspec.ValidationError as error:
        raise RequestFailed(f"the reply is not {expected} ({error})") from None
    except (ValueError, RecursionError):
        raise _unexpected(body, expected) from None


def _unexpected(body: bytes, expected: str) -> RequestFailed:
    came = "an HTML page" if is_html(body) else repr(body[:40].decode(errors="replace"))
    return RequestFailed(f"{came} came instead of {expected}")
