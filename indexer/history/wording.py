"""Phrases that the summaries share."""

from indexer.formatting import counted, iso_time
from indexer.history.views import Event
from indexer.index.rows import NO_TIME, Result
from indexer.index.snapshot import Snapshot


def day(date: str | None) -> str:
    return date[:10] if date else "an unknown day"


def day_of(time: int | None) -> str:
    return day(iso_time(time))


def reference(pr: int | None, commit: str) -> str:
    return f"#{pr}" if pr else commit[:10]


def by(cause: Result | Event) -> str:
    """`by #12 on 2026-07-04 (v1.2)`"""
    if isinstance(cause, Result):
        phrase = f"by {reference(cause.number, cause.id)} on {day_of(cause.time)}"
    else:
        phrase = f"by {reference(cause.pr, cause.commit)} on {day(cause.date)}"
    return f"{phrase} ({cause.release})" if cause.release else phrase


def coverage(snapshot: Snapshot) -> str:
    """` between A and B`, or nothing if the index has no dates."""
    times = snapshot.layout.time[snapshot.layout.time != NO_TIME].tolist()
    return f" between {day_of(min(times))} and {day_of(max(times))}" if times else ""


def unseen(gaps: list[Result], what: str) -> str | None:
    """`#12 on 2026-07-04 changes WHAT, but its diff was cut.`, naming the first of `gaps`."""
    if not gaps:
        return None
    first = f"{reference(gaps[0].number, gaps[0].id)} on {day_of(gaps[0].time)}"
    more = f", like that of {counted(len(gaps) - 1, 'other commit')}" if gaps[1:] else ""
    return f"{first} changes {what}, but its diff was cut{more}."
