"""How long work tells its caller where it stands."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

# Called with the name of the step, the work done, and the whole of it where that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(step: str, done: int, total: int | None) -> None:
    """The default for callers that show nothing."""


def tracked(items: Sequence[T], progress: Progress, step: str) -> Iterator[T]:
    """Yield the items, and report each as a part of one step."""
    for done, item in enumerate(items):
        progress(step, done, len(items))
        yield item
    progress(step, len(items), len(items))
