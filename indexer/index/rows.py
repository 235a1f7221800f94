"""What the catalog holds: results, and the rows that a query is tested on.

Each of these has a *row number* that is never used again, and one Whoosh document. A result's
own document is its *cover*; its rows have consecutive numbers.
"""

from enum import IntEnum

from msgspec import Struct

from indexer.parse.records import FileStatus
from indexer.store.copies import Form
from indexer.terms.generated import is_markup

# Stands for an unknown time among numbers, and sorts before every real one.
NO_TIME = -(2**62)


class Category(IntEnum):
    SOURCE = 0
    DEPLOYMENT = 1
    DISCUSSION = 2


class Record(Struct, frozen=True, array_like=True, gc=False):
    """The base of catalog records. Raise `catalog.PARSER_VERSION` when their fields change."""


class TextRef(Record, frozen=True):
    """A stretch of a stored copy's text."""

    copy: int
    offset: int | None  # where the text starts in the copy's bytes; None if it needs decoding
    start: int
    end: int


class CopyRef(Record, frozen=True):
    """Points to a stored copy that describes a result."""

    copy: int
    form: Form
    list: str | None
    archive: str | None
    permalink: str | None
    message_id: str | None


class FileRow(Record, frozen=True, tag=1):
    path: str
    old_path: str | None
    status: FileStatus | None
    added: int | None
    removed: int | None
    diff: TextRef | None
    binary: bool
    cut: bool
    lossy: bool  # from a page or other masked copy, so possibly not git's exact text
    generated: bool

    @property
    def paths(self) -> tuple[str, ...]:
        """The path, and the old one if the file was renamed or copied."""
        return (self.path,) if self.old_path is None else (self.path, self.old_path)

    @property
    def size(self) -> int:
        """The diff's length in characters."""
        return self.diff.end - self.diff.start if self.diff else 0

    @property
    def partial(self) -> bool:
        """Whether the diff is cut or missing."""
        return self.diff is None or self.cut

    @property
    def is_markup(self) -> bool:
        """Whether it is a generated page, to be read as a visitor would see it too."""
        return self.generated and is_markup(self.path)


class MailRow(Record, frozen=True, tag=2):
    subject: str
    author: str | None
    time: int | None
    action: str | None
    url: str | None
    body: TextRef
    files: tuple[FileRow, ...]  # the code that it comments on
    lists: tuple[str, ...]
    source: CopyRef

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths of the code that the mail quotes."""
        return tuple(dict.fromkeys(path for file in self.files for path in file.paths))

    @property
    def size(self) -> int:
        """The body's length in characters."""
        return self.body.end - self.body.start


class Result(Record, frozen=True, tag=3):
    """A commit or a thread."""

    category: Category
    id: str
    repo: str | None
    subject: str
    author: str | None
    time: int | None  # the first push, else the commit's own time, or a thread's first mail
    number: int | None = None  # the pull request that it lands, or a thread's own number
    topic: str | None = None  # a thread's: pull, issue or discussion
    message: str | None = None
    authored: int | None = None
    position: int = 0
    pusher: str | None = None
    parents: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    release: str | None = None  # the first, backports counted
    backport: str | None = None  # the commit as which that release has it, if that is another
    unreleased: bool = False  # git has it on the default branch, and in no release
    deploys: str | None = None
    file_count: int | None = None
    added: int | None = None
    removed: int | None = None
    lines_suppressed: int = 0
    partial: bool = False  # some diff is cut or missing
    sources: tuple[CopyRef, ...] = ()  # the fullest first
    first_row: int = 0
    row_count: int = 0
    digest: bytes = b""  # of its rows, to tell whether they need writing again

    @property
    def is_commit(self) -> bool:
        return self.category is not Category.DISCUSSION

    @property
    def mailed(self) -> bool:
        """False for a commit that is known from git alone."""
        return not self.is_commit or any(source.form is not Form.GIT for source in self.sources)

    @property
    def rows(self) -> range:
        """The row numbers of its files or mails."""
        return range(self.first_row, self.first_row + self.row_count)

    @property
    def size(self) -> int:
        """The message's length in characters."""
        return len(self.message or "")

    @property
    def text(self) -> str:
        """What a word is sought in: the message, with the subject if that is not its start."""
        message = self.message or ""
        return message if message.startswith(self.subject) else f"{self.subject}\n{message}"


Row = FileRow | MailRow
