"""Read a raw mail's headers without touching its body."""

import codecs
import re
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import HeaderParser
from email.utils import parsedate_to_datetime

from w3lib.encoding import resolve_encoding

from indexer.limits import MAX_HEADER_BYTES

# Our own header, which keeps the commit id from the envelope of a `git format-patch` mail.
PATCH_ID = "X-Patchtrail-Commit"

_BLANK_LINE = re.compile(rb"\n\r?\n")
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_LIST_POST = re.compile(r"<mailto:([^\s<>?]+@[^\s<>?]+)")
_LIST_ID = re.compile(r"([\w+-]+)\.([\w.-]+)>?")
_ENCODED_WORD = r"=\?[\w*.:-]+\?[BbQq]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*", re.ASCII)
# Python knows these names, but they are no charsets of mail, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}
# Longer values are cut, because `decode_header` takes quadratic time.
_LONGEST_HEADER = 8000


def split_mail(data: bytes) -> tuple[Message, int]:
    """The headers, and where the body starts."""
    if data.startswith((b"\n", b"\r\n")):
        return Message(), data.index(b"\n") + 1
    blank = _BLANK_LINE.search(data, 0, MAX_HEADER_BYTES)
    body_start = blank.end() if blank else min(len(data), MAX_HEADER_BYTES)
    # compat32, the parser's default, is the only policy that survives every broken header.
    headers = HeaderParser().parsestr(data[:body_start].decode(errors="replace"))
    return headers, body_start if headers else 0


def header_text(headers: Message, name: str) -> str:
    """A header unfolded and decoded, or the empty string."""
    value = headers.get(name, "")[:_LONGEST_HEADER]
    value = (_FOLD.sub("", value) if "\n" in value else value).strip()
    return _ENCODED_WORDS.sub(_decode_words, value) if "=?" in value else value


def _decode_words(words: re.Match[str]) -> str:
    try:
        parts = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(
        part if isinstance(part, str) else decode_text(part, charset or "utf-8")
        for part, charset in parts
    )


def decode_text(data: bytes, charset: str) -> str:
    """Text without lone surrogates. An unknown charset, or ASCII, is read as UTF-8."""
    if charset.lower() not in ("utf-8", "us-ascii", "ascii"):
        # Mailers name a subset of what they write, so labels are resolved as browsers do.
        charset = resolve_encoding(charset) or charset
    try:
        if codecs.lookup(charset).name not in ("utf-8", "ascii", *_NOT_CHARSETS):
            data = data.decode(charset, errors="replace").encode(errors="replace")
    except (LookupError, ValueError):
        pass
    return data.decode(errors="replace")


def mail_time(date: str) -> int | None:
    """The time in a Date header or an mbox envelope. Without a zone it is UTC."""
    try:
        moment = parsedate_to_datetime(date)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp())
    except (ValueError, OverflowError):
        return None


def list_from_id(list_id: str) -> str | None:
    """The address of the list `<commits.tvm.apache.org>`."""
    named = _LIST_ID.fullmatch(list_id[-200:].rpartition("<")[2].strip())
    return f"{named[1]}@{named[2]}".lower() if named else None


def list_address(headers: Message) -> str | None:
    if address := list_from_id(header_text(headers, "List-Id")):
        return address
    posted = _LIST_POST.search(header_text(headers, "List-Post")[:200])
    return posted[1].lower() if posted else None
