"""How counts and times are written, in messages and in JSON."""

from datetime import datetime, timedelta
from typing import overload

_EPOCH = datetime(1970, 1, 1)


def counted(number: int, noun: str) -> str:
    """Return `1 file` or `1,200 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@overload
def iso_time(seconds: int) -> str: ...
@overload
def iso_time(seconds: int | None) -> str | None: ...
def iso_time(seconds: int | None) -> str | None:
    """`2026-07-04T09:30:00Z` for seconds since 1970."""
    return None if seconds is None else (_EPOCH + timedelta(0, seconds)).isoformat() + "Z"
