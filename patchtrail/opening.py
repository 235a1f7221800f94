"""Open the index for a command, catching it up first if need be."""

import time

from indexer.errors import Busy, IndexUnusable
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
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
        if _catch_up(folder):
            return Snapshot.open(folder)
        if snapshot:
            tell(f"Indexing is under way: {counted(snapshot.backlog(), 'mail')} not yet searched.")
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
