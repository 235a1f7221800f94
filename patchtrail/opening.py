"""Open the index for a command, catching it up first if need be."""

import sqlite3
import sys
import time
from functools import partial

import click
from msgspec.structs import replace

from indexer.errors import Busy, IndexUnusable, PatchtrailError, QueryError
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.status import shortfall
from indexer.store.store import Store
from patchtrail.failures import FAILED, machine_fault
from patchtrail.terminal import progress_bars, tell

# How long another indexer may take to put a usable index in place.
PATIENCE_SECONDS = 10


def open_index(folder: DataFolder, *, quiet: bool = False) -> Snapshot:
    """The index, as current as it can be made. Raises `StoreError` if there is no store.

    Unless `quiet`, the running command ends by telling what its answer may lack, and fails if
    the answer needed a damaged copy.
    """
    Store(folder, create=False).close()
    snapshot = _current_snapshot(folder)
    if not quiet and (ctx := click.get_current_context(silent=True)):
        ctx.call_on_close(partial(_tell_shortfall, snapshot, snapshot.backlog()))
    return snapshot


def open_code(folder: DataFolder) -> Snapshot:
    """The index, for a command that needs only a mirror. Raises `QueryError` in a new folder."""
    from indexer.history.revisions import NO_MIRROR

    if not folder.store.exists():
        raise QueryError(NO_MIRROR)
    return open_index(folder)


def _tell_shortfall(snapshot: Snapshot, unindexed: int) -> None:
    """`unindexed` is as of the opening: what has been stored since was not asked about."""
    if not isinstance(sys.exception(), PatchtrailError | SystemExit | None):
        return  # interrupted or broken: there is no answer to qualify
    lacking = replace(shortfall(snapshot), unindexed=unindexed)
    for note in lacking.notes():
        tell(note)
    tell_damaged(snapshot)
    if snapshot.unread:
        raise SystemExit(FAILED)


def tell_damaged(snapshot: Snapshot) -> None:
    """Name each copy that is known to be damaged, on standard error."""
    with snapshot.store() as store:
        numbers = store.damaged()
    if numbers:
        from indexer.damaged_copies import describe_damaged

        for line in describe_damaged(snapshot.folder, numbers):
            tell(line)


def _current_snapshot(folder: DataFolder) -> Snapshot:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            snapshot = Snapshot.open(folder)
        except IndexUnusable:
            if time.monotonic() > deadline:
                raise
            snapshot = None
        if snapshot and not snapshot.backlog():
            return snapshot
        try:
            if _catch_up(folder):
                return Snapshot.open(folder)
        except (OSError, MemoryError, sqlite3.Error) as error:
            # An index that is behind is better than none.
            if not (snapshot and (cause := machine_fault(error))):
                raise
            tell(cause)
        if snapshot:
            return snapshot
        time.sleep(0.1)


def _catch_up(folder: DataFolder) -> bool:
    from indexer.index.update import update_index

    try:
        with progress_bars() as progress:
            update_index(folder, progress, wait=False)
    except Busy:
        return False
    return True
