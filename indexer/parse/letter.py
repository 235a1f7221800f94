"""One mail between its two readings: taken out of its form, and not yet read as its kind."""

import re

from msgspec import Struct

from indexer.parse.records import Mail, Span

_FOOTER = re.compile(
    r"\n(?:-- ?|-{3,80})\n(?:\n|(?=\S))(?:-{60,80}\n)?(?:"
    r"This is an automated message from the|This is an automatically sent email for"
    r"|To stop receiving notification emails|To unsubscribe, e-mail:|If your project is set up)"
)
_LONGEST_FOOTER = 1500
_SUPPRESSED = re.compile(r"\n\.\.\. ([0-9]{1,9}) lines suppressed \.\.\.\s*\Z")
_LONGEST_SUPPRESSION = 100
_MESSAGE_ID = re.compile(r"<[^<>\s]+>")


class Letter(Struct, frozen=True):
    text: str  # of the whole copy
    mail: Mail  # what the headers tell, and where the body is
    git_headers: dict[str, str] = {}  # `X-Git-Rev` is under `rev`; only raw mail has them


def without_footer(text: str, start: int, end: int) -> Span:
    footer = _FOOTER.search(text, max(start, end - _LONGEST_FOOTER), end)
    return start, footer.start() + 1 if footer else end


def before_cut(text: str, start: int, end: int) -> tuple[int, int]:
    """Where the mailer stopped, and how many lines it says it left out."""
    cut = _SUPPRESSED.search(text, max(start, end - _LONGEST_SUPPRESSION), end)
    return (cut.start() + 1, int(cut[1])) if cut else (end, 0)


def with_line_feeds(text: str) -> str:
    """Undo CRLF line ends. The first line decides, since a diff of a CRLF file keeps its CRs."""
    return text.replace("\r\n", "\n") if text.endswith("\r", 0, max(text.find("\n"), 0)) else text


def thread_ids(references: str, in_reply_to: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_MESSAGE_ID.findall(f"{references} {in_reply_to}")))
