"""What a history answers. These are the JSON objects of docs/history.md."""

from typing import Literal

from msgspec import Struct, field

from indexer.formatting import iso_time
from indexer.index.rows import Result
from indexer.terms.mentions import mask_addresses

HistoryKind = Literal["symbol", "path", "pr"]
State = Literal["present", "renamed", "removed", "unknown"]  # a move counts as a rename
EventKind = Literal[
    "added", "changed", "renamed", "moved", "removed", "landed", "cherry-picked", "reverted"
]


class EvidenceLine(Struct, frozen=True, gc=False):
    number: int | None  # in the old file for `before`, in the new one for `after`
    text: str


class Evidence(Struct, frozen=True, gc=False):
    path: str
    index: int  # among the commit's files
    before: EvidenceLine | None = None
    after: EvidenceLine | None = None


class Event(Struct, kw_only=True):
    event: EventKind
    commit: str
    repo: str | None
    branches: tuple[str, ...]
    date: str | None
    subject: str
    pr: int | None
    release: str | None
    name: str  # the symbol, path or `#number` that the step is about
    to: str | None = None  # the new name or path
    likely: bool = False  # inferred, and not stated by git
    support: int = 0  # how many lines or files show it; a lower bound in a large commit
    unit: Literal["line", "file"] = "line"
    note: str | None = None
    evidence: Evidence | None = None


class Place(Struct, frozen=True):
    """Where a symbol is defined, and how to reach it."""

    repo: str
    path: str
    line: int
    kind: str
    signature: str
    import_: str | None = field(name="import")  # the import or include, as code


class Namesake(Struct, frozen=True):
    """Something else that the name may mean. Asking for `name` in `repo` gives its history."""

    name: str
    kind: str
    repo: str | None
    path: str | None = None


class Contributor(Struct, frozen=True):
    name: str
    commits: int


class History(Struct, kw_only=True):
    name: str
    kind: HistoryKind
    summary: str  # includes `caution`
    events: list[Event]  # oldest first
    current: str | None = None  # where a chain of renames or moves ends, if that still exists
    choices: list[str] = []  # in place of `current`: two successors, or an instance's attribute
    caution: str | None = None
    stopped: bool = False  # by the limit on work: there may be steps that were not seen
    omitted: int = 0  # events that were found but are not listed
    discussion: str | None = None  # the id of a pull request's thread
    repo: str | None = None
    at: str | None = None  # the commit that was read
    state: State = "unknown"
    verified: bool = False  # read from the code at that commit, not inferred from mail
    definition: Place | None = None  # of `current` if there is one
    others: list[Namesake] = []
    since: str | None = None  # the first release that has `current`, or else the name
    last_release: str | None = None  # the last release that has a name which has gone
    deprecated: str | None = None  # the note on the definition, which may be empty
    authors: list[Contributor] = []  # who changed it most
    caller: Event | None = None  # a change that a user of the name had to make
    quote: str | None = None  # what the commit that removed it says about it

    @property
    def turning_points(self) -> list[Event]:
        return [event for event in self.events if event.event != "changed"]

    @property
    def has_ended(self) -> bool:
        """Whether the name has been renamed, moved or removed, and has not come back."""
        own = [e.event for e in self.turning_points if e.name == self.name or self.kind == "path"]
        return self.current is not None or own[-1:] == ["removed"] or own[-1:] == ["renamed"]


class Link(Struct, frozen=True):
    """Another commit or thread."""

    kind: Literal["commit", "discussion"]
    id: str
    repo: str | None
    branches: tuple[str, ...]
    date: str | None
    subject: str
    pr: int | None
    release: str | None


class Related(Struct, kw_only=True):
    discussion: Link | None = None  # the thread of a commit's pull request
    landed: list[Link] = []  # the commits of a thread's pull request
    source: Link | None = None  # the commit that a deployment was built from
    deployments: list[Link] = []
    reverts: list[Link] = []
    reverted_by: list[Link] = []
    same_patch: list[Link] = []  # cherry-picks of it, or what it was picked from


def link(result: Result) -> Link:
    return Link(
        "commit" if result.is_commit else "discussion",
        result.id,
        result.repo,
        result.branches,
        iso_time(result.time),
        mask_addresses(result.subject),
        result.number,
        result.release,
    )


def event_of(kind: EventKind, commit: Result, name: str, to: str | None = None) -> Event:
    return Event(
        event=kind,
        commit=commit.id,
        repo=commit.repo,
        branches=commit.branches,
        date=iso_time(commit.time),
        subject=mask_addresses(commit.subject),
        pr=commit.number,
        release=commit.release,
        name=name,
        to=to,
    )


SymbolFate = Literal["removed", "renamed", "signature", "moved", "added"]


class ChangedSymbol(Struct, kw_only=True, gc=False):
    """A symbol as a commit left it, or as it was if the commit removed it."""

    name: str
    overload: str | None  # the parameter types of a C++ or Java function
    kind: str
    path: str
    old_name: str | None
    old_path: str | None
    members: int  # the symbols inside it that went the same way, and are not listed
    file: int | None  # with `side` and `line`, its place in the commit's diff
    side: Literal["added", "removed"] | None
    line: int | None


class SymbolGroup(Struct):
    change: SymbolFate
    count: int
    symbols: list[ChangedSymbol]  # the first of them
