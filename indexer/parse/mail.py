"""What all kinds of mail share: headers, charsets, line ends and the list's footer."""

import codecs
import re
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime

from msgspec import Struct
from msgspec.structs import replace
from w3lib.encoding import resolve_encoding

from indexer.limits import MAX_HEADER_BYTES
from indexer.parse.records import Mail, Span

_FOOTER = re.compile(
    r"\n(?:-- ?|-{3,80})\n(?:\n|(?=\S))(?:-{60,80}\n)?(?:"
    r"This is an automated message from the|This is an automatically sent email for"
    r"|To stop receiving notification emails|To unsubscribe, e-mail:|If your project is set up)"
)
_LONGEST_FOOTER = 1500
_SUPPRESSED = re.compile(r"\n\.\.\. ([0-9]{1,9}) lines suppressed \.\.\.\s*\Z")
_LONGEST_SUPPRESSION = 100
_LONGEST_BANNER = 2000
_LINE = re.compile(r"^(?=.)", re.M)
_UNPADDED_LINE = re.compile(r"[^ \n]\n")
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")

# Our own header, which keeps the commit id from the envelope of a `git format-patch` mail.
PATCH_ID = "X-Patchtrail-Commit"

_BLANK_LINE = re.compile(rb"\n\r?\n")
# A header's name and folded value. As in the `email` package, which takes five times as long,
# a stray envelope or continuation has no name, and any other line ends the headers.
_HEADER = re.compile(
    r"(?:([!-9;-~]*+):[ \t]*+|From |[ \t])((?:[^\r\n]*+(?:\r\n?|\n)(?=[ \t]))*+[^\r\n]*+)\r?\n?"
    r"|(?s:.+)"
)
_FOLD = re.compile(r"\r?\n(?=[ \t])")
_LIST_POST = re.compile(r"<mailto:([^\s<>?]+@[^\s<>?]+)")
_LIST_ID = re.compile(r"([\w+-]+)\.([\w.-]+)>?")
_ENCODED_WORD = r"=\?[\w*.:-]+\?[BbQq]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*", re.ASCII)
# Python knows these names, but they are no charsets of mail, and some take quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape"}
# Longer values are cut, because `decode_header` takes quadratic time.
_LONGEST_HEADER = 8000

# The first value of each header, by its name in lower case.
Headers = dict[str, str]


class DecodedMail(Struct, frozen=True):
    """A mail with its headers read and its body decoded, before its kind is known."""

    text: str  # of the whole copy
    mail: Mail  # what the headers tell, and where the body is
    git_headers: dict[str, str] = {}  # `X-Git-Rev` is under `rev`; only raw mail has them
    patch_id: str = ""  # of the commit, if `git format-patch` wrote the mail


def below_banner(decoded: DecodedMail, *openings: re.Pattern[str]) -> DecodedMail:
    """Return the mail without the warning that a gateway put above a mailer's opening line.

    If none of the openings is found near its top, the mail is returned as it is.
    """
    text, (start, end) = decoded.text, decoded.mail.body
    if not any(opening.match(text, start, end) for opening in openings):
        for line in _LINE.finditer(text, start, min(end, start + _LONGEST_BANNER)):
            limit = min(end, line.start() + _LONGEST_BANNER)
            if any(opening.match(text, line.start(), limit) for opening in openings):
                return replace(decoded, mail=replace(decoded.mail, body=(line.start(), end)))
    return decoded


def without_footer(text: str, start: int, end: int) -> Span:
    """Return the span of a body without the footer that the list adds."""
    footer = _FOOTER.search(text, max(start, end - _LONGEST_FOOTER), end)
    return start, footer.start() + 1 if footer else end


def before_cut(text: str, start: int, end: int) -> tuple[int, int]:
    """Where the mailer stopped, and how many lines it says it left out."""
    cut = _SUPPRESSED.search(text, max(start, end - _LONGEST_SUPPRESSION), end)
    return (cut.start() + 1, int(cut[1])) if cut else (end, 0)


def with_line_feeds(text: str) -> str:
    """Undo CRLF line ends. The first line decides, since a diff of a CRLF file keeps its CRs."""
    return text.replace("\r\n", "\n") if text.endswith("\r", 0, max(text.find("\n"), 0)) else text


def without_padding(text: str) -> str:
    """Undo a space added to the end of every line. A diff's own trailing spaces stay."""
    return text if _UNPADDED_LINE.search(text) else text.replace(" \n", "\n")


def thread_ids(references: str, in_reply_to: str) -> tuple[str, ...]:
    """The distinct Message-IDs in these two headers, in order."""
    return tuple(dict.fromkeys(_MESSAGE_ID.findall(f"{references} {in_reply_to}")))


def split_mail(data: bytes) -> tuple[Headers, int]:
    """The headers, and where the body starts."""
    if data.startswith((b"\n", b"\r\n")):
        return {}, data.index(b"\n") + 1
    blank = _BLANK_LINE.search(data, 0, MAX_HEADER_BYTES)
    body_start = blank.end() if blank else min(len(data), MAX_HEADER_BYTES)
    found = _HEADER.findall(data[:body_start].decode(errors="replace"))
    headers = {name.lower(): value for name, value in reversed(found) if name}
    return headers, body_start if headers else 0


def header_text(headers: Headers, name: str) -> str:
    """A header unfolded and decoded, or the empty string."""
    value = headers.get(name.lower(), "")[:_LONGEST_HEADER]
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


def list_address(headers: Headers) -> str | None:
    """Return the list's address from List-Id or List-Post, or None."""
    if address := list_from_id(header_text(headers, "List-Id")):
        return address
    posted = _LIST_POST.search(header_text(headers, "List-Post")[:200])
    return posted[1].lower() if posted else None
