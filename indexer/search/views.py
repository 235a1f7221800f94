"""What a search answers. These are the JSON objects of docs/api.md; unknown values are null."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from indexer.parse.records import FileStatus, Span

NameChange = Literal["added", "removed", "rewritten"]


class LineView(Struct, gc=False):
    side: Literal["added", "removed", "message"]
    number: int | None  # in the new file for an added line, in the old one for a removed line
    text: str
    marks: list[Span]


class FileView(Struct, gc=False):
    index: int  # among the commit's files
    path: str
    old_path: str | None
    status: FileStatus | None
    added: int | None
    removed: int | None
    has_diff: bool
    cut: bool
    binary: bool
    generated: bool
    path_inferred: bool
    change: NameChange | UnsetType | None = UNSET  # what the diff did to the name sought
    lines: list[LineView] | UnsetType = UNSET
    diff: str | UnsetType | None = UNSET


class MailView(Struct, gc=False):
    index: int  # among the thread's mails
    author: str | None
    date: str | None
    action: str | None
    url: str | None
    paths: tuple[str, ...]
    lines: list[LineView] | UnsetType = UNSET
    body: str | UnsetType = UNSET


class ResultView(Struct, gc=False):
    kind: Literal["commit", "discussion"]
    id: str
    repo: str | None
    branches: tuple[str, ...]
    subject: str
    author: str | None
    pusher: str | None
    date: str | None
    pr: int | None
    release: str | None
    generated: bool  # a deployment of built documentation
    deploys: str | None
    partial: bool
    added: int | None
    removed: int | None
    lines_suppressed: int
    file_count: int | None
    matched_files: int
    files: list[FileView]
    mailed: bool = True  # false for a commit known from git alone; its date is then its own
    backport: str | None = None  # the commit as which its release has it, if that is another
    # Threads only.
    topic: str | UnsetType | None = UNSET
    mail_count: int | UnsetType = UNSET
    matched_mails: int | UnsetType = UNSET
    mails: list[MailView] | UnsetType = UNSET
    # With excerpts.
    subject_marks: list[Span] | UnsetType = UNSET
    lines: list[LineView] | UnsetType = UNSET
    # Only where one result is shown whole.
    message: str | UnsetType | None = UNSET
    authored: str | UnsetType | None = UNSET
    parents: tuple[str, ...] | UnsetType = UNSET
    lists: tuple[str, ...] | UnsetType = UNSET
    archive_url: str | UnsetType | None = UNSET


class QueryView(Struct):
    """How a query was understood."""

    text: str
    sort: str
    dates: list[str]
    pasted: str | None = None  # the line of an error or a log that was understood


class Suggestion(Struct):
    query: str
    reason: str
    total: int
    total_exact: bool  # otherwise `total` is a lower bound


class Count(Struct, gc=False):
    value: str
    count: int


class Completion(Count, gc=False):
    gone: bool = False  # it was defined once, and the default branch no longer has it


class Facets(Struct):
    exact: bool
    months: list[Count]
    repos: list[Count]
    authors: list[Count]
    directories: list[Count]
    days: list[Count]  # empty unless the results are all of one month
    at_most: int  # the indexed results that match or have yet to be checked


class CollapsedRun(Struct):
    """A run of results left out of a page."""

    kind: Literal["generated", "discussion"]
    count: int
    exact: bool
    before: int  # the place on the page that it stands before
    newest: str | None
    oldest: str | None


class SearchResponse(Struct):
    total: int
    total_exact: bool
    stopped: bool  # by the limit on work: there may be matches that were not looked at
    query: QueryView
    page: int
    has_more: bool
    suggestions: list[Suggestion]
    results: list[ResultView]
    facets: Facets | UnsetType = UNSET
    collapsed: list[CollapsedRun] | UnsetType = UNSET
    notes: list[str] | UnsetType = UNSET  # from the server: what the data lacks
