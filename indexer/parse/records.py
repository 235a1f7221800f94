"""What one stored copy says. Times are seconds since 1970, UTC; what is unknown is None."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

FileStatus = Literal["added", "deleted", "renamed", "copied", "modified"]
Topic = Literal["pull", "issue", "discussion"]
Action = Literal["opened", "commented", "reviewed", "closed", "merged"]
# Start and end in the copy's text. Diff text is stored once, so records point into it.
Span = tuple[int, int]

# Begins a path that a diffstat shortened, such as `.../dir/f.py` or `...irx.Op.rst`.
SHORTENED = "..."


class MailKind(StrEnum):
    COMMIT = "commit"  # describes a commit: gitbox, git-wip, svn, or read from a clone
    PUSH = "push"  # a ref was created, moved or deleted
    NOTICE = "notice"  # a GitHub pull request, issue, review or discussion
    OTHER = "other"  # replies, CI, JIRA and the rest
    UNREADABLE = "unreadable"  # claims a kind but cannot be read as one; searched as text


class FileChange(Struct, frozen=True, gc=False):
    path: str
    old_path: str | None = None  # for a rename or a copy
    status: FileStatus | None = None  # a diffstat row often does not tell
    added: int | None = None
    removed: int | None = None
    changed: int | None = None  # a diffstat's own number: added plus removed
    diff: Span | None = None  # from the file's first header line to its last hunk line
    binary: bool = False
    cut: bool = False  # the diff stops early, or some of its lines were shortened


class Commit(Struct, frozen=True):
    """A commit as one copy shows it: described in full, or only listed in a push summary."""

    repo: str  # without `incubator-`
    id: str  # lower-case hex, whole or short; `r123` for svn
    subject: str
    message: str | None = None  # unindented, subject included; None if only listed
    author: str | None = None  # the name alone
    authored: int | None = None
    parents: tuple[str, ...] = ()
    position: int = 0  # orders the commits of one push, oldest first; there may be gaps
    files: tuple[FileChange, ...] = ()
    file_count: int | None = None  # these three are the diffstat's totals where there is one
    added: int | None = None
    removed: int | None = None
    lines_suppressed: int = 0
    committed: int | None = None  # only git tells


class Notice(Struct, frozen=True):
    """One event in a GitHub thread."""

    repo: str
    number: int
    topic: Topic
    title: str
    actor: str | None
    action: Action
    url: str | None = None


class Mail(Struct, frozen=True):
    kind: MailKind
    subject: str
    body: Span  # what a reader wants of it: no list footer
    sender: str | None = None  # as in From: name, address or both
    sent: int | None = None
    message_id: str | None = None
    references: tuple[str, ...] = ()  # Message-IDs, the thread's root first
    list: str | None = None
    repo: str | None = None
    branch: str | None = None  # None for tags and other refs
    pusher: str | None = None
    commits: tuple[Commit, ...] = ()
    notice: Notice | None = None
    reviewed: tuple[FileChange, ...] = ()  # code that a notice shows; never a commit's


class Placement(Struct, frozen=True, omit_defaults=True):
    """Where git has some commits. Tags and branches move, so a later placement overrules this."""

    repo: str
    tag: str | None  # their first release, backports counted
    tagged: int
    commits: tuple[str, ...]  # full ids
    branch: str | None = None  # the default branch, if it has them
    backports: dict[str, str] = {}  # for a commit that the release has only as a copy, that copy
    serial: int = 0  # higher is later

    @property
    def precedence(self) -> tuple[int, int, str]:
        """A sort key. Of one commit's placements, the one that sorts first is used."""
        return -self.serial, self.tagged, self.tag or ""


class CopyContent(Struct, frozen=True):
    text: str  # decoded, with `\n` line ends; every span points into it
    mails: tuple[Mail, ...] = ()  # several for a page that shows a thread
    placement: Placement | None = None
