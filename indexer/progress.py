"""How long work tells its caller where it stands, and how the caller stops it part-way."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with the name of the step, the work done, and the whole of it where that is known.
Progress = Callable[[str, int, int | None], None]

_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


def no_progress(step: str, done: int, total: int | None) -> None:
    """The default for callers that show nothing."""


def tracked(items: Sequence[T], progress: Progress, step: str) -> Iterator[T]:
    """Yield the items, and report each as a part of one step."""
    for done, item in enumerate(items):
        progress(step, done, len(items))
        yield item
    progress(step, len(items), len(items))


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` at each checkpoint that this thread passes. It stops the work by raising.

    It must not wait: the work may hold a lock that other threads need.
    """
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def checkpoint() -> None:
    """Mark a place where work may be stopped. Reading a snapshot's records or text is one."""
    if check := _check.get():
        check()
