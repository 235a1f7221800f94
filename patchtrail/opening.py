"""Open the index for a command, catching it up first if need be."""

import sqlite3
import time

from indexer.errors import Busy, IndexUnusable
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from patchtrail.failures import machine_fault
from patchtrail.terminal import counted, progress_bars, tell

# How long another indexer may take to put a usable index in place.
PATIENCE_SECONDS = 10


def open_index(folder: DataFolder) -> Snapshot:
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
            state = "Indexing is under way"
        except (OSError, MemoryError, sqlite3.Error) as error:
            # An index that is behind is better than none.
            if not (snapshot and (cause := machine_fault(error))):
                raise
            state = f"{cause} The index is behind"
        if snapshot:
            tell(f"{state}: {counted(snapshot.backlog(), 'mail')} not yet searched.")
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
