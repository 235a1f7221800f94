"""Write the index's terms with their slots, in sorted shards, so that a prefix is a range."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from indexer.index.postings.bitmaps import Numbers
from webapp.site.shards import Shards

# A term and some of its rows, as 32-bit numbers.
Entry = tuple[str, bytes]

# A shard holds this many bytes of terms and rows before packing, unless one term has more.
SHARD_BYTES = 400_000


def write_field(shards: Shards, field: str, entries: Iterable[Entry], slots: Numbers) -> None:
    """`entries` are in order, and may repeat a term. `slots` has -1 for a row left out."""
    starts: list[str] = []
    last = None
    for batch in _batches(entries):
        terms, counts, gaps = _postings(batch, slots)
        if terms:
            shards.write(f"{field}/{len(starts)}", {"terms": terms, "counts": counts, "gaps": gaps})
            # Just enough of the first term to tell it from the one before.
            beginnings = (terms[0][:length] for length in range(len(terms[0]) + 1))
            starts.append(next(each for each in beginnings if last is None or each > last))
            last = terms[-1]
    shards.write(f"{field}/index", starts)


def _batches(entries: Iterable[Entry]) -> Iterator[dict[str, bytes]]:
    batch: dict[str, bytes] = {}
    size = 0
    for term, group in groupby(entries, itemgetter(0)):
        rows = b"".join([rows for _, rows in group])
        weight = 4 * len(term) + len(rows)  # terms pack less well than rows do
        if batch and size + weight > SHARD_BYTES:
            yield batch
            batch, size = {}, 0
        batch[term] = rows
        size += weight
    yield batch


def _postings(batch: dict[str, bytes], slots: Numbers) -> tuple[list[str], list[int], list[int]]:
    """The terms that have slots, how many each has, and each slot's distance from the last."""
    found = slots[np.frombuffer(b"".join(batch.values()), np.uint32)].astype(np.int64)
    owners = np.repeat(np.arange(len(batch)), [len(rows) // 4 for rows in batch.values()])
    pairs = np.sort((owners << 32 | found)[found >= 0])
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    owners, found = pairs >> 32, pairs & 0xFFFFFFFF
    gaps = np.where(np.diff(owners, prepend=-1) > 0, found, np.diff(found, prepend=0))
    counts = np.bincount(owners, minlength=len(batch))
    terms = [term for term, count in zip(batch, counts.tolist(), strict=True) if count]
    return terms, counts[counts > 0].tolist(), gaps.tolist()
