"""Read an archive's plain page: one thread, as HTML or as the text that a browser shows."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import unquote

from indexer.parse.mail import DecodedMail, with_line_feeds, without_footer, without_padding
from indexer.parse.records import Mail, MailKind

_POSTED = re.compile(
    r"^[ \t]*Posted to (\S{1,200}) by (.{0,400}) on ([0-9/]{10} [0-9:]{8}) UTC[ \t]*$", re.M
)
_REPLY = re.compile(r"\nPosted by (?=.{0,400}@)(.{1,400})\.[ \t]*\n")
_SUBJECT = re.compile(r"\s*(.*)\n*")
_LONGEST_PREAMBLE = 20_000

_TITLE = re.compile(r"<title>([^<]*)</title>")
_PERMALINK = re.compile(r'<link rel="canonical" href="[^"]{0,200}/thread(?:\.html)?/([^"]+)"')
_HTML_POSTED = re.compile(r"Posted to <a [^<>]*>([^<]*)</a>([^<]*)<br ?/?>\s*<h1>")
_HTML_BODY = re.compile(r"(?:</h1>|</h2>\s*<b>(Posted by [^<]*)</b>\s*<hr ?/?>)\s*<pre>")
_TAG = re.compile(r"<[^<>]*>")
_CLOSING_TAG = re.compile(r"</[^<>]*>")
# All that the archive and a browser write. `&amp;` comes last, so nothing is unescaped twice.
_ENTITIES = {
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
    "&#x27;": "'",
    "&#39;": "'",
    "&nbsp;": "\xa0",
    "&amp;": "&",
}


def page_source(data: bytes) -> str:
    """A page from its first line with text, with every line ended by a line feed."""
    return _ended(with_line_feeds(data.decode("utf-8-sig", errors="replace").lstrip()))


def is_page(data: bytes) -> bool:
    """Whether the bytes begin like an archive's thread page, as HTML or as text."""
    return page_address(page_source(data[:_LONGEST_PREAMBLE]))[0] is not None


def page_address(source: str) -> tuple[str | None, str | None]:
    """The list that a page belongs to, and its permalink. Saved text has lost the latter."""
    posted = (_HTML_POSTED if _is_html(source) else _POSTED).search(source, 0, _LONGEST_PREAMBLE)
    if posted is None:
        return None, None
    link = _PERMALINK.search(source, 0, posted.start())
    return posted[1].lower(), unquote(_unescape(link[1])) if link else None


def read_page(data: bytes) -> tuple[str, list[DecodedMail]]:
    """The text and the mails in it, of which there are none if this is no archive page."""
    page = without_padding(page_source(data))
    text, posted, mails = _read_html(page) if _is_html(page) else _read_text(page)
    if posted is None:
        return page, []
    decoded_mails = []
    for number, (subject, sender, start, end) in enumerate(mails):
        mail = Mail(
            MailKind.OTHER,
            subject,
            without_footer(text, start, end),
            sender=(sender if number else posted[2]) or None,
            sent=None if number else _time(posted[3]),
            list=posted[1].lower(),
        )
        decoded_mails.append(DecodedMail(text, mail))
    return text, decoded_mails


# The text, the `Posted to` line, and each mail's subject, sender, start and end.
_Thread = tuple[str, re.Match[str] | None, list[tuple[str, str, int, int]]]


def _read_text(page: str) -> _Thread:
    posted = _POSTED.search(page, 0, _LONGEST_PREAMBLE)
    if posted is None:
        return page, None, []
    first = _SUBJECT.match(page, posted.end())
    assert first is not None
    subject, sender, start = first[1].strip(), "", first.end()
    mails = []
    for reply in _REPLY.finditer(page, start):
        # A reply is headed by its subject, on the last line with text above `Posted by`.
        above = page[start : reply.start()].rstrip()
        end = start + above.rfind("\n") + 1
        mails.append((subject, sender, start, end))
        subject, sender, start = above[end - start :].strip(), reply[1], reply.end()
    return page, posted, [*mails, (subject, sender, start, len(page))]


def _read_html(page: str) -> _Thread:
    opening = _HTML_POSTED.search(page, 0, _LONGEST_PREAMBLE)
    if opening is None:
        return page, None, []
    title = _TITLE.search(page, 0, opening.start())
    served = "<br/>" in opening[0]
    bodies: list[str] = []
    mails, length = [], 0
    for subject, sender, body in _html_mails(page, opening.end()):
        if title and not bodies:
            subject = _unescape(title[1])
        elif not served:
            # The archive does not escape subjects, so a browser takes `<T>` for a tag to close.
            subject = _unescape(_CLOSING_TAG.sub("", subject))
        bodies.append(body)
        mails.append((" ".join(subject.split()), sender, length, length + len(body)))
        length += len(body)
    posted = _POSTED.match(_unescape(f"Posted to {opening[1]}{opening[2]}")) if mails else None
    return "".join(bodies), posted, mails


def _html_mails(page: str, position: int) -> Iterator[tuple[str, str, str]]:
    """Each mail's subject as it stands, its sender and its body."""
    for heading, following in pairwise([*_HTML_BODY.finditer(page, position), None]):
        assert heading is not None
        limit = following.start() if following else len(page)
        end = page.find("</pre>", heading.end(), limit)
        end = limit if end < 0 else end
        subject = page[position : heading.start()]
        sender = _unescape(heading[1] or "").removeprefix("Posted by ").removesuffix(".")
        body = with_line_feeds(_unescape(_TAG.sub("", page[heading.end() : end])))
        yield subject.partition("<h2>")[2] if heading[1] else subject, sender, _ended(body)
        position = end


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _is_html(page: str) -> bool:
    return page.startswith("<")


def _unescape(html: str) -> str:
    for entity, character in _ENTITIES.items():
        html = html.replace(entity, character)
    return html


def _time(posted: str) -> int | None:
    try:
        moment = datetime.fromisoformat(posted.replace("/", "-"))
    except ValueError:
        return None
    return int(moment.replace(tzinfo=UTC).timestamp())
