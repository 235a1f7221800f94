"""Write a stream of copies to the store, some megabytes at a time."""

from collections.abc import Container, Iterable

from indexer.limits import MEGABYTE
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store

Arrival = tuple[Copy, Origin]

_BATCH_BYTES = 8 * MEGABYTE
_BATCH_COPIES = 2000


def store_all(
    store: Store, arrivals: Iterable[Arrival], uncounted: Container[Form] = ()
) -> tuple[int, int]:
    """How many copies came, and how many were new. No lock is held while waiting for one."""
    batch: list[Arrival] = []
    size = read = new = 0
    for copy, origin in arrivals:
        batch.append((copy, origin))
        size += len(copy.data)
        read += copy.form not in uncounted
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_COPIES:
            new += _write(store, batch, uncounted)
            batch, size = [], 0
    return read, new + _write(store, batch, uncounted)


def _write(store: Store, batch: list[Arrival], uncounted: Container[Form]) -> int:
    with store.transaction():
        return sum(store.add(copy, origin) and copy.form not in uncounted for copy, origin in batch)
