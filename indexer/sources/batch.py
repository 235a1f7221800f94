"""Write a stream of copies to the store, some megabytes at a time."""

from collections.abc import Iterable

from indexer.limits import MEGABYTE
from indexer.store.copies import Copy, Origin
from indexer.store.store import Store

Arrival = tuple[Copy, Origin]

_BATCH_BYTES = 8 * MEGABYTE
_BATCH_COPIES = 2000


def store_all(store: Store, arrivals: Iterable[Arrival]) -> tuple[int, int]:
    """How many copies came, and how many were new. No lock is held while waiting for one."""
    batch: list[Arrival] = []
    size = read = new = 0
    for copy, origin in arrivals:
        batch.append((copy, origin))
        size += len(copy.data)
        read += 1
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_COPIES:
            new += _write(store, batch)
            batch, size = [], 0
    return read, new + _write(store, batch)


def _write(store: Store, batch: list[Arrival]) -> int:
    with store.transaction():
        return sum(store.add(copy, origin) for copy, origin in batch)
