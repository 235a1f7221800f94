"""What a check answers. These are the JSON objects of docs/upgrading.md."""

from typing import Literal

from msgspec import Struct

from indexer.history.views import Evidence

FindingState = Literal["renamed", "removed", "signature", "deprecated"]


class Finding(Struct, kw_only=True):
    path: str
    line: int
    column: int  # in characters, from 1
    name: str  # whole, as the code reaches it: `tvm.nd.array`
    state: FindingState
    current: str | None  # what to write
    commit: str | None
    pr: int | None
    release: str | None
    subject: str | None  # of the commit
    note: str | None
    keyword: str | None  # the argument that is no longer taken
    fixable: bool  # `--fix` rewrites it
    caller: Evidence | None  # how the project's own code followed, if a person must

    @property
    def breaks(self) -> bool:
        return self.state != "deprecated"


class Undecided(Struct, frozen=True):
    path: str
    line: int
    column: int
    name: str
    reason: str


class Skipped(Struct, frozen=True):
    """A file or folder that could not be read, parsed or written."""

    path: str
    reason: str
    harmless: bool = False  # it was read, and never mentions the project


class CheckReport(Struct, kw_only=True):
    repo: str
    at: str  # the commit that the code was checked against
    files: int = 0
    checked: int = 0  # uses of the project
    unknown: int = 0  # those of them that could not be decided
    fixed: int = 0  # findings that were rewritten, and are no longer listed
    findings: list[Finding] = []
    undecided: list[Undecided] = []
    skipped: list[Skipped] = []

    @property
    def is_complete(self) -> bool:
        """Whether no file that may use the project was skipped."""
        return all(each.harmless for each in self.skipped)

    @property
    def has_failed(self) -> bool:
        """Whether something breaks, or may do so in a file that was skipped."""
        return not self.is_complete or any(finding.breaks for finding in self.findings)
