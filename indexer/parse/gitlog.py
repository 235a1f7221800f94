"""Read one commit as `git log --stat --patch` prints it, in a mail or in a copy from a clone."""

import re

from msgspec.structs import replace

from indexer.parse.diffstat import find_diffstat, with_changes
from indexer.parse.mail import mail_time
from indexer.parse.names import author_from, title_from
from indexer.parse.records import Commit

# Any of these lines may have been shortened by the mailer, so none is required to be whole.
COMMIT_HEADER = re.compile(
    r"^commit (?:(?P<id>[0-9a-f]{40,64})\b.*|[0-9a-f]* \[\.\.\.\])\n"
    r"(?:(?:Merge|Parents):(?P<parents>.*)\n)?"
    r"(?:Author:(?P<author>.*)\n)?"
    r"(?:(?:AuthorDate|Date):(?P<date>.*)\n|\w+ \[\.\.\.\]\n)?"
    r"(?:Commit:.*\nCommitDate:.*\n)?\n*",
    re.M,
)
_UNINDENTED = re.compile(r"\n(?!    |\n)")
_ID = re.compile(r"\b[0-9a-f]{7,64}\b")


def describe(commit: Commit, header: re.Match[str], end: int, *, mailed: bool = True) -> Commit:
    """Complete a commit from its header and all that follows, up to `end`."""
    text, start = header.string, header.end()
    if text.startswith("    ", start, end):
        # The indent is all that keeps a message from passing for a diffstat or a diff.
        below = _UNINDENTED.search(text, start, end)
        message_end = below.end() if below else end
        message = text[start + 4 : message_end].replace("\n    ", "\n").strip()
        title = title_from(message)
    else:
        message_end = find_diffstat(text, start, end)
        message = text[start:message_end].strip()
        title = message.partition("\n")[0]  # blank lines are lost along with the indent
    commit = replace(
        with_identity(commit, header),
        subject=title or commit.subject,
        message=None if commit.lines_suppressed and not message else message,
    )
    return with_changes(commit, text, message_end, end, mailed=mailed)


def with_identity(commit: Commit, header: re.Match[str]) -> Commit:
    """Add what a header's `author`, `date` and `parents` groups hold."""
    return replace(
        commit,
        author=author_from(header["author"] or ""),
        authored=mail_time(header["date"] or ""),
        parents=tuple(_ID.findall(header["parents"] or "")),
    )
