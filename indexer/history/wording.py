"""Phrases that the summaries share."""

from indexer.history.views import Event
from indexer.index.rows import NO_TIME
from indexer.index.snapshot import Snapshot
from indexer.times import iso_time


def day(date: str | None) -> str:
    return date[:10] if date else "an unknown day"


def reference(pr: int | None, commit: str) -> str:
    return f"#{pr}" if pr else commit[:10]


def cited(event: Event) -> str:
    """`by #12 on 2026-07-04 (v1.2)`"""
    release = f" ({event.release})" if event.release else ""
    return f"by {reference(event.pr, event.commit)} on {day(event.date)}{release}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def coverage(snapshot: Snapshot) -> str:
    """` between A and B`, or nothing if the index has no dates."""
    times = snapshot.layout.time[snapshot.layout.time != NO_TIME]
    if not len(times):
        return ""
    return f" between {day(iso_time(int(times.min())))} and {day(iso_time(int(times.max())))}"


def gap_caution(commits: int, which: str) -> str | None:
    if not commits:
        return None
    return (
        f"A step may be hidden: the diff is cut or missing in {counted(commits, 'commit')} {which}"
        " (`patchtrail fill` completes them)."
    )
