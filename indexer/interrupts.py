"""Let whoever starts a long piece of reading stop it part-way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None] | None] = ContextVar("check", default=None)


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
