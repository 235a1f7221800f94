"""What the index lacks, for the note beside a search's results."""

from msgspec import Struct

from indexer.status import Status
from webapp.chart import month_number


class Gaps(Struct, frozen=True):
    first: str
    last: str
    absent: int  # months between those two of which nothing is known
    incomplete: list[str]  # crawled months with mail missing, newest first
    partial_commits: int


def find_gaps(status: Status) -> Gaps | None:
    if not status.months:
        return None
    first, last = status.months[0].month, status.months[-1].month
    absent = month_number(last) - month_number(first) + 1 - len(status.months)
    incomplete = [month.month for month in reversed(status.months) if month.complete is False]
    return Gaps(first, last, absent, incomplete, status.partial_commits)
