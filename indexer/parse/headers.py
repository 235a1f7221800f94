"""Read a raw mail's headers without touching its body."""

import re
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import HeaderParser
from email.utils import parsedate_to_datetime

_BLANK_LINE = re.compile(rb"\n\r?\n")
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_LIST_POST = re.compile(r"<mailto:([^\s<>?]+@[^\s<>?]+)")
_LIST_ID = re.compile(r"([\w+-]+)\.([\w.-]+)>?\s*$")


def split_mail(data: bytes) -> tuple[Message, int]:
    """The headers, and where the body starts."""
    blank = _BLANK_LINE.search(data)
    body_start = blank.end() if blank else len(data)
    # compat32, the parser's default, is the only policy that survives every broken header.
    return HeaderParser().parsestr(data[:body_start].decode(errors="replace")), body_start


def header_text(headers: Message, name: str) -> str:
    """A header unfolded and decoded, or the empty string."""
    value = _FOLD.sub("", headers.get(name, "")).strip()
    if "=?" not in value:
        return value
    try:
        return str(make_header(decode_header(value)))
    except (HeaderParseError, LookupError, ValueError):
        return value


def mail_time(date: str) -> int | None:
    """The time in a Date header or an mbox envelope. Without a zone it is UTC."""
    try:
        moment = parsedate_to_datetime(date)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp())
    except (ValueError, OverflowError):
        return None


def list_address(headers: Message) -> str | None:
    if named := _LIST_ID.search(header_text(headers, "List-Id")[-200:]):
        return f"{named[1]}@{named[2]}".lower()
    posted = _LIST_POST.search(header_text(headers, "List-Post")[:200])
    return posted[1].lower() if posted else None
