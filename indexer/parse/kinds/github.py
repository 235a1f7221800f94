"""Read GitHub notices of every era: pull requests, issues, reviews and discussions."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from indexer.parse.diff import keeps_indents, read_diffs
from indexer.parse.mail import DecodedMail, below_banner
from indexer.parse.names import repo_from
from indexer.parse.records import Action, FileChange, Mail, MailKind, Notice, Topic

_DEED = r"(?P<actor>\S{1,100}) (?P<deed>[a-z][A-Za-z, ]{1,80})"
# Projects can choose their own subjects, so the body's first lines decide.
_OPENINGS = (
    re.compile(rf"\s*{_DEED} #[0-9]{{1,9}}:?(?P<title>.*)\n(?:.+\n){{0,2}}?URL: (?P<url>\S+).*\n?"),
    re.compile(rf"\s*Git[Hh]ub user {_DEED}:(?P<title>) *\n\s*(?P<url>http\S+).*\n?"),
    re.compile(rf"\s*GitHub user {_DEED}:(?P<title>.*)(?P<url>)\n"),
)
_MAILER = re.compile(r"\(via GitHub\)|\bGitBox\b|\bgit@(?:git\.)?apache\.org")
_DISCUSSION_LINK = "\nGitHub link: "
_URL = re.compile(
    r"https?://[^/\s]+/[^/\s]+/([\w.-]+)/(pull|issues|discussions)/([0-9]{1,9})(?![0-9])\S*"
)
_TOPICS: dict[str, Topic] = {"pull": "pull", "issues": "issue", "discussions": "discussion"}
_ACTIONS: dict[str, Action] = {
    "opened": "opened",
    "reopened": "opened",
    "created": "opened",
    "closed": "closed",
    "merged": "merged",
}
_REVIEW = re.compile(r"commented on (?:a change|a diff|code) in")
_SUBJECT_PREFIX = re.compile(r"(?:Re: )*(?:\[(?:PR|I|D)\] |\[GitHub\] [^#]*(?:#[0-9]+:? ?|: ))?")

_REVIEWED_FILE = re.compile(
    r"^(?P<indent> ?)#{10} *+\n ?(?:File path: (?P<path>.*\S)|(?P<bare>.+):) *+\n ?#{10} *+\n"
    r"|^ {0,4}--- Diff: (?P<oldest>.+) ---\n",
    re.M,
)
_HUNK = re.compile(r" {0,4}@@ ")


def claims(decoded: DecodedMail) -> bool:
    """Whether a mail presents itself as a GitHub notice."""
    return decoded.mail.subject.startswith("[GitHub] ") or _heading(decoded) is not None


def read(decoded: DecodedMail) -> Mail | None:
    """Return the mail with its notice and any reviewed code, or None if it has no heading."""
    heading = _heading(decoded)
    if heading is None:
        return None
    opening, url, end = heading
    text, mail, start = decoded.text, decoded.mail, opening.end()
    action = _ACTIONS.get(opening["deed"].partition(" ")[0], "commented")
    reviewed: list[FileChange] = []
    if _REVIEW.match(opening["deed"]):
        action, reviewed = "reviewed", list(_reviewed(text, start, end))
    elif action in ("closed", "merged"):
        reviewed = read_diffs(text, start, end, intact=keeps_indents(text, start, end))
    title = opening["title"].strip() or _title(mail.subject, url[1])
    repo = repo_from(url[1])
    notice = Notice(repo, int(url[3]), _TOPICS[url[2]], title, opening["actor"], action, url[0])
    return replace(
        mail,
        kind=MailKind.NOTICE,
        body=(start, end),
        repo=repo,
        notice=notice,
        reviewed=(*reviewed,),
    )


def _heading(decoded: DecodedMail) -> tuple[re.Match[str], re.Match[str], int] | None:
    """The lines that say who did what, the link to it, and the end of what they wrote."""
    if _MAILER.search(decoded.mail.sender or ""):  # a person's text above a notice is no banner
        decoded = below_banner(decoded, *_OPENINGS)
    text, (start, end) = decoded.text, decoded.mail.body
    opening = next(filter(None, (each.match(text, start, end) for each in _OPENINGS)), None)
    if opening is None:
        return None
    if opening["url"]:
        url = _URL.match(opening["url"])
    else:
        link = text.rfind(_DISCUSSION_LINK, opening.end() - 1, end)
        url = _URL.match(text, link + len(_DISCUSSION_LINK), end) if link >= 0 else None
        end = link + 1
    return (opening, url, end) if url else None


def _title(subject: str, repo: str) -> str:
    return _SUBJECT_PREFIX.sub("", subject, count=1).removesuffix(f" [{repo}]").strip()


def _reviewed(text: str, start: int, end: int) -> Iterator[FileChange]:
    """Each hunk under review. It stops at the commented line, whatever its header counts."""
    for header, following in pairwise([*_REVIEWED_FILE.finditer(text, start, end), None]):
        assert header is not None
        path = header["path"] or header["bare"] or header["oldest"]
        hunk, limit = header.end(), following.start() if following else end
        if not _HUNK.match(text, hunk, limit):
            yield FileChange(path)
            continue
        indent = header["indent"]
        closing = r" {0,4}--- End diff --" if indent is None else rf"{indent}Review [Cc]omment:"
        below = re.compile(rf"\n(?:{indent or ''}\n)?{closing}").search(text, hunk, limit)
        yield FileChange(path, diff=(hunk, below.start() + 1 if below else limit))
