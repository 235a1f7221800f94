"""How long work tells its caller where it stands."""

from collections.abc import Callable

# Called with the name of the step, the work done, and the whole of it where that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(step: str, done: int, total: int | None) -> None:
    """The default for callers that show nothing."""
