"""What `changes` answers. These are the JSON objects of docs/changes.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

ChangeKind = Literal["removed", "renamed", "signature", "deprecated", "added"]

TITLES: dict[ChangeKind, str] = {
    "removed": "Removed",
    "renamed": "Renamed",
    "signature": "New signature",
    "deprecated": "Deprecated",
    "added": "Added",
}


class Change(Struct, kw_only=True, gc=False):
    """What happened to one definition."""

    name: str  # the shortest of the names that the change is true of
    kind: str
    change: ChangeKind
    to: str | None = None  # what to write
    before: str | None = None  # the signature
    after: str | None = None
    commit: str | None = None
    pr: int | None = None
    breaking: bool = False
    module: str  # the module, header or Java package through which it is reached
    path: str  # of its definition, in the older revision unless it was added
    also: tuple[str, ...] = ()  # its other names that went, or came
    within: str | None = None  # the package, class or header that it went or came with
    likely: bool = False  # `to` is inferred, and need not be the same definition
    note: str | None = None


class Undetermined(Struct, frozen=True):
    """A name that has lost its definition and may exist all the same."""

    name: str
    path: str
    reason: str


class Revision(Struct, frozen=True):
    name: str
    commit: str


class Entry(NamedTuple):
    change: Change
    members: list[Change]


class Section(NamedTuple):
    title: str
    modules: dict[str, list[Entry]]

    @property
    def size(self) -> int:
        return sum(map(len, self.modules.values()))

    def counts(self, module: str) -> dict[ChangeKind, int]:
        return _counts(self.modules[module])


class Changes(Struct, kw_only=True):
    repo: str
    from_: Revision = field(name="from")
    to: Revision
    changes: list[Change]  # breaking ones first, then by module
    unknown: list[Undetermined]

    def under(self, path: str | None) -> "Changes":
        """Those in a file, directory or glob of the repository, or in a module or header."""
        wanted = (path or "").strip().removeprefix("./").strip("/")
        if wanted in ("", "."):
            return self

        def is_wanted(*places: str) -> bool:
            patterns = (wanted, f"{wanted}/*", f"{wanted}.*", f"{wanted}::*")
            return any(fnmatchcase(place, pattern) for place in places for pattern in patterns)

        return replace(
            self,
            changes=[c for c in self.changes if is_wanted(c.path, c.module, c.name, *c.also)],
            unknown=[each for each in self.unknown if is_wanted(each.path, each.name)],
        )

    def entries(self) -> Iterator[Entry]:
        """The changes, with each that is `within` another folded into that."""
        heads = {(each.name, each.change) for each in self.changes if not each.within}
        members = defaultdict(list)
        for each in self.changes:
            members[each.within, each.change].append(each)
        for each in self.changes:
            if (each.within, each.change) not in heads:
                yield Entry(each, members.pop((each.name, each.change), []))

    def sections(self, start: int = 0, stop: int | None = None) -> list[Section]:
        """Some or all entries, by how much they matter, then by module. No section is empty."""
        titles = ("Breaking changes", "Deprecated", "Compatible signatures", "Added")
        sections = [Section(title, {}) for title in titles]
        for entry in islice(self.entries(), start, stop):
            sections[rank(entry.change)].modules.setdefault(entry.change.module, []).append(entry)
        return [section for section in sections if section.modules]

    def counts(self) -> dict[ChangeKind, int]:
        """How many entries there are of each kind of change that has any."""
        return _counts(self.entries())

    @property
    def summary(self) -> str:
        said = (
            f"{count:,} {'with a new signature' if kind == 'signature' else kind}"
            for kind, count in self.counts().items()
        )
        return f"{', '.join(said) or 'No public name has changed'}."


def _counts(entries: Iterable[Entry]) -> dict[ChangeKind, int]:
    kinds = [entry.change.change for entry in entries]
    return {kind: kinds.count(kind) for kind in TITLES if kind in kinds}


def rank(change: Change) -> int:
    return 0 if change.breaking else 1 + ("deprecated", "signature", "added").index(change.change)


class Release(Struct, frozen=True):
    """A release, or the default branch, with the release before it."""

    repo: str
    name: str
    previous: str | None
    date: str | None
    commits: int  # that the previous one lacks
    is_released: bool
