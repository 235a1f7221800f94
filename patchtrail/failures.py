"""Turn failures that users can act on into a message and an exit status."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.errors import IndexUnusable, PatchtrailError, QueryError
from indexer.store.database import explained, is_damage, is_environmental
from patchtrail.terminal import tell

FAILED = 1
WRONG_USAGE = 2


@contextmanager
def reported_failures() -> Iterator[None]:
    """Print a failure that users can act on, and exit with 1 or 2. Other errors pass through."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when `head` has had enough
    except IndexUnusable as error:
        _fail(f"Cannot search: {error}. `patchtrail reindex` builds the index again.")
    except PatchtrailError as error:
        _fail(str(error), WRONG_USAGE if isinstance(error, QueryError) else FAILED)
    except (OSError, MemoryError, sqlite3.Error) as error:
        if isinstance(error, sqlite3.Error) and is_damage(error):
            _fail(f"The store is damaged ({error}). Run `patchtrail verify`, or restore a backup.")
        if cause := machine_fault(error):
            _fail(cause)
        raise


def machine_fault(error: Exception) -> str | None:
    """What is wrong with the disk or the memory, or None if the fault is not theirs."""
    if isinstance(error, OSError):
        return f"{error.filename or 'Cannot go on'}: {error.strerror or error}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. What was stored before is safe."
    if isinstance(error, sqlite3.Error) and is_environmental(error):
        return f"Cannot use the data folder: {explained(error)}. What was stored before is safe."
    return None


def _fail(message: str, status: int = FAILED) -> None:
    tell(f"Error: {message}")
    raise SystemExit(status)
