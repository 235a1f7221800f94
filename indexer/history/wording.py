"""Phrases that the summaries share."""

from collections.abc import Sequence

from indexer.history.views import Event


def day(date: str | None) -> str:
    return date[:10] if date else "an unknown day"


def cited(event: Event) -> str:
    """`by #12 on 2026-07-04 (v1.2)`"""
    source = f"#{event.pr}" if event.pr else event.commit[:10]
    return f"by {source} on {day(event.date)}" + (f" ({event.release})" if event.release else "")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
