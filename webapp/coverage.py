"""What the index lacks, for the note beside a search's results."""

from msgspec import Struct

from indexer.status import Status, coverage_notes


class Gaps(Struct, frozen=True):
    first: str
    last: str
    notes: list[str]
    partial_commits: int


def find_gaps(status: Status) -> Gaps | None:
    """The months searched and what they lack, or None for an empty index."""
    if not status.months:
        return None
    first, last = status.months[0].month, status.months[-1].month
    return Gaps(first, last, coverage_notes(status.months), status.partial_commits)
