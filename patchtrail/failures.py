"""Turn failures that users can act on into a message and an exit status."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.errors import IndexUnusable, PatchtrailError, QueryError
from indexer.store.database import is_damage, is_environmental
from patchtrail.terminal import tell

FAILED = 1
WRONG_USAGE = 2


@contextmanager
def reported_failures() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when `head` has had enough
    except IndexUnusable as error:
        _fail(f"Cannot search: {error}. `patchtrail reindex` builds the index again.")
    except PatchtrailError as error:
        _fail(str(error), WRONG_USAGE if isinstance(error, QueryError) else FAILED)
    except OSError as error:
        _fail(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
    except sqlite3.Error as error:
        if is_damage(error):
            _fail(f"The store is damaged ({error}). Run `patchtrail verify`, or restore a backup.")
        if is_environmental(error):
            _fail(f"Cannot use the data folder: {error}. What was stored before is safe.")
        raise


def _fail(message: str, status: int = FAILED) -> None:
    tell(f"Error: {message}")
    raise SystemExit(status)
