"""Move sets of numbers between bitmaps and arrays without a Python loop."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING, Any

from pyroaring import AbstractBitMap, BitMap

from indexer.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Numbers = NDArray[np.integer]
else:
    Numbers = Any


def to_array(bitmap: AbstractBitMap) -> NDArray[np.uint32]:
    return np.frombuffer(bitmap.to_array(), np.uint32)


def to_bitmap(numbers: Numbers) -> BitMap:
    # A bitmap takes numbers in ascending order several times faster, sorting included.
    ascending = np.sort(numbers.astype(np.uint32, copy=False))
    return BitMap(array("I", ascending.tobytes()), optimize=False)


def ranges(starts: Numbers, counts: Numbers) -> NDArray[np.int64]:
    """The numbers of several ranges, one range after another."""
    ends = np.cumsum(counts, dtype=np.int64)
    numbers: NDArray[np.int64] = np.repeat(starts - (ends - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers
