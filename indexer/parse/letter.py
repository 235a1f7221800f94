"""One mail between its two readings: taken out of its form, and not yet read as its kind."""

import re

from msgspec import Struct
from msgspec.structs import replace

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


class Letter(Struct, frozen=True):
    text: str  # of the whole copy
    mail: Mail  # what the headers tell, and where the body is
    git_headers: dict[str, str] = {}  # `X-Git-Rev` is under `rev`; only raw mail has them
    patch_id: str = ""  # of the commit, if `git format-patch` wrote the mail


def below_banner(letter: Letter, *openings: re.Pattern[str]) -> Letter:
    """The letter from the first line near its top at which one of a mailer's openings matches.

    Gateways put warnings above a body. If no opening is found, the letter stays as it is.
    """
    text, (start, end) = letter.text, letter.mail.body
    if not any(opening.match(text, start, end) for opening in openings):
        for line in _LINE.finditer(text, start, min(end, start + _LONGEST_BANNER)):
            limit = min(end, line.start() + _LONGEST_BANNER)
            if any(opening.match(text, line.start(), limit) for opening in openings):
                return replace(letter, mail=replace(letter.mail, body=(line.start(), end)))
    return letter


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


def without_padding(text: str) -> str:
    """Undo a space added to the end of every line. A diff's own trailing spaces stay."""
    return text if _UNPADDED_LINE.search(text) else text.replace(" \n", "\n")


def thread_ids(references: str, in_reply_to: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_MESSAGE_ID.findall(f"{references} {in_reply_to}")))
