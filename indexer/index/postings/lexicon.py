"""One field of one segment: its sorted terms, and the rows that hold each.

A field is six sections of the segment's file:

    terms     every term in order, each between two newlines, in zstd blocks of 128
    blocks    where each block starts in `terms`
    firsts    the first term of each block, to find a block without touching the others
    bloom     a bit set for each term's hash, which rules out most absent terms at once
    ends      where each term's posting list ends in `postings`, in 4-byte words
    postings  short lists as plain row numbers, long ones as Roaring bitmaps
"""

import mmap
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from threading import local
from zlib import crc32

from pyroaring import BitMap
from zstandard import ZstdCompressor, ZstdDecompressor, ZstdError

from indexer.errors import IndexUnusable
from indexer.index.bitmaps import Numbers, ranges, to_array, to_bitmap
from indexer.lazy import np

BLOCK_TERMS = 128
SHORT_LIST = 24
SECTIONS = ("terms", "blocks", "firsts", "bloom", "ends", "postings")


def pack_field(terms: Sequence[str], term_numbers: Numbers, rows: Numbers) -> dict[str, bytes]:
    """The sections for pairs of term and row. `terms` are distinct; the pairs need not be."""
    ordered, places = sorted_terms(terms)
    return pack_sorted(ordered, places.take(term_numbers), rows)


def sorted_terms(terms: Sequence[str]) -> tuple[list[bytes], Numbers]:
    """Return the terms encoded and in order, and the place that each has there."""
    encoded = list(map(str.encode, terms))
    # NumPy sorts by the first eight bytes, which leaves little for Python's slower sort.
    order = np.array(encoded, "S8").view(">u8").argsort().tolist()
    order.sort(key=encoded.__getitem__)
    places = np.empty(len(terms), np.uint32)
    places[order] = np.arange(len(terms))
    return list(map(encoded.__getitem__, order)), places


def pack_sorted(terms: list[bytes], places: Numbers, rows: Numbers) -> dict[str, bytes]:
    """Like `pack_field`, for terms and places as `sorted_terms` gives them."""
    rows, counts = grouped(places, rows, len(terms))
    used = np.flatnonzero(counts)
    return _pack_terms([terms[n] for n in used.tolist()]) | _pack_postings(rows, counts[used])


def grouped(keys: Numbers, rows: Numbers, size: int) -> tuple[Numbers, Numbers]:
    """Return the distinct rows of each key below `size`, all in order, and how many each has."""
    pairs = np.left_shift(keys, 32, dtype=np.int64)
    pairs |= rows
    pairs.sort()
    is_first = np.ones(len(pairs), np.bool_)
    np.not_equal(pairs[1:], pairs[:-1], out=is_first[1:])
    pairs = pairs[is_first]
    rows = pairs.astype(np.uint32)
    pairs >>= 32
    return rows, np.bincount(pairs, minlength=size)


def _pack_terms(terms: list[bytes]) -> dict[str, bytes]:
    compress = ZstdCompressor(level=1).compress
    blocks = [
        compress(b"\n".join([b"", *terms[first : first + BLOCK_TERMS], b""]))
        for first in range(0, len(terms), BLOCK_TERMS)
    ]
    bloom = np.zeros(len(terms) * 8, np.bool_)
    bloom[np.fromiter(map(crc32, terms), np.uint32, len(terms)) % len(bloom)] = True
    return {
        "bloom": np.packbits(bloom, bitorder="little").tobytes(),
        "terms": b"".join(blocks),
        "blocks": array("I", accumulate(map(len, blocks), initial=0)).tobytes(),
        "firsts": b"\n".join(terms[::BLOCK_TERMS]),
    }


def _pack_postings(rows: Numbers, counts: Numbers) -> dict[str, bytes]:
    plain = rows.tobytes()
    ends = np.cumsum(counts) * 4
    long = np.flatnonzero(counts > SHORT_LIST)
    pieces: list[bytes] = []
    done = 0
    for end, count in zip(ends[long].tolist(), counts[long].tolist(), strict=True):
        start = end - count * 4
        packed = BitMap(array("I", plain[start:end])).serialize()
        # Padded past the longest short list, so that a list's size tells its form.
        words = max(SHORT_LIST + 1, (len(packed) + 3) // 4)
        pieces += plain[done:start], packed.ljust(words * 4, b"\0")
        done = end
    sizes = counts.copy()
    sizes[long] = [len(packed) // 4 for packed in pieces[1::2]]
    word_ends = np.append(0, np.cumsum(sizes)).astype(np.uint32)
    return {"ends": word_ends.tobytes(), "postings": b"".join([*pieces, plain[done:]])}


class _PerThread(local):
    def __init__(self) -> None:
        self.decompress = ZstdDecompressor().decompress


_this_thread = _PerThread()


class Lexicon:
    """Reads a packed field in place. Terms are numbered in their order."""

    def __init__(self, sections: Mapping[str, memoryview]) -> None:
        self._terms = sections["terms"]
        self._blocks = sections["blocks"].cast("I")
        self._packed_firsts = sections["firsts"]
        self._bloom = sections["bloom"]
        self._ends = sections["ends"].cast("I")
        self._postings = sections["postings"]

    @cached_property
    def _firsts(self) -> list[bytes]:
        return bytes(self._packed_firsts).split(b"\n")

    def __len__(self) -> int:
        return len(self._ends) - 1

    def _block(self, number: int) -> bytes:
        try:
            start, end = self._blocks[number : number + 2]
            return _this_thread.decompress(self._terms[start:end])
        except ZstdError as error:
            raise IndexUnusable("an index file is damaged") from error

    def _blocks_joined(self, numbers: Iterable[int]) -> bytes:
        return b"".join([*(self._block(number)[:-1] for number in numbers), b"\n"])

    def _may_have(self, term: bytes) -> int:
        hashed = crc32(term)
        return self._bloom[(hashed >> 3) % len(self._bloom)] >> (hashed & 7) & 1

    def find(self, term: bytes) -> int | None:
        """A term's number, or None if it is absent."""
        if not self._may_have(term):
            return None
        block = bisect_right(self._firsts, term) - 1
        text = self._block(block) if block >= 0 else b""
        at = text.find(b"\n%b\n" % term)
        return None if at < 0 else block * BLOCK_TERMS + text.count(b"\n", 0, at)

    def among(self, terms: set[bytes]) -> set[bytes]:
        """Return those of the terms that the field has, reading each block only once."""
        following = {bisect_right(self._firsts, term) for term in terms if self._may_have(term)} - {
            0
        }
        return terms.intersection(self._blocks_joined(n - 1 for n in following).split(b"\n")[1:-1])

    def first_from(self, term: bytes) -> int:
        """The number of the first term that does not sort before `term`."""
        block = max(0, bisect_right(self._firsts, term) - 1)
        return block * BLOCK_TERMS + bisect_left(self._block(block).split(b"\n")[1:-1], term)

    def starting(self, prefix: bytes) -> range:
        """The numbers of the terms with a prefix."""
        return range(self.first_from(prefix), self.first_from(prefix + b"\xff"))

    def containing(self, fragment: bytes) -> Iterator[int]:
        """The numbers of the terms that contain `fragment`. This reads every term."""
        text = self._blocks_joined(range(len(self._firsts)))
        number, counted = -1, 0
        while (at := text.find(fragment, counted)) >= 0:
            number += text.count(b"\n", counted, at)
            yield number
            counted = text.find(b"\n", at)

    def terms(self, numbers: range) -> list[str]:
        first, skip = divmod(numbers.start, BLOCK_TERMS)
        text = self._blocks_joined(range(first, -(-numbers.stop // BLOCK_TERMS))).decode()
        return text.split("\n")[1 + skip : 1 + skip + len(numbers)]

    def sizes(self, numbers: range) -> list[int]:
        """The room that each posting list takes: a cheap measure of how common a term is."""
        sizes: list[int] = np.diff(self._ends[numbers.start : numbers.stop + 1]).tolist()
        return sizes

    def rows(self, number: int) -> BitMap:
        """One term's posting list, dead rows included."""
        packed = bytes(self._postings[self._ends[number] * 4 : self._ends[number + 1] * 4])
        if len(packed) <= SHORT_LIST * 4:
            return BitMap(array("I", packed), optimize=False)
        return BitMap.deserialize(packed)

    def union(self, numbers: Numbers) -> BitMap:
        """The rows of any of these terms, dead ones included."""
        _, short_rows, long = self._short_lists(numbers)
        return BitMap.union(to_bitmap(short_rows), *map(self.rows, long))

    def counts(self) -> Numbers:
        """How many rows each term has, dead ones included."""
        counts = np.diff(self._ends).astype(np.int64)
        long = np.flatnonzero(counts > SHORT_LIST)
        counts[long] = [len(self.rows(number)) for number in long.tolist()]
        return counts

    def pairs(self, numbers: range | None = None) -> tuple[Numbers, Numbers]:
        """Each pair of term number and row, as `pack_field` takes them, of some terms or of all."""
        numbers = range(len(self)) if numbers is None else numbers
        short_terms, short_rows, long = self._short_lists(np.arange(numbers.start, numbers.stop))
        lists = [to_array(self.rows(number)) for number in long]
        long_terms = np.repeat(np.array(long, np.intp), [len(rows) for rows in lists])
        return np.append(short_terms, long_terms), np.concatenate([short_rows, *lists])

    def release(self) -> None:
        """Give back the memory of the pages that were read, if the field is in a mapped file."""
        if sys.platform != "win32" and isinstance(self._postings.obj, mmap.mmap):
            self._postings.obj.madvise(mmap.MADV_DONTNEED)

    def _short_lists(self, numbers: Numbers) -> tuple[Numbers, Numbers, list[int]]:
        """The pairs in all short lists at once, and the numbers of the terms that are left."""
        ends = np.frombuffer(self._ends, np.uint32)
        sizes = ends[numbers + 1] - ends[numbers]
        short = sizes <= SHORT_LIST
        words = ranges(ends[numbers[short]], sizes[short])
        rows = np.frombuffer(self._postings, np.uint32)[words]
        return np.repeat(numbers[short], sizes[short]), rows, numbers[~short].tolist()
