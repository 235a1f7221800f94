"""Which of many files may have a word, for a tree that is searched again and again."""

import re
from collections.abc import Iterable
from functools import reduce

import numpy as np

_WORD = re.compile(rb"\w+")
_SPACE_OUT = bytes(c if _WORD.match(bytes([c])) else ord(" ") for c in range(256))


class WordIndex:
    """Keeps eight bytes for each word of each file: the word's hash, and the file's number."""

    def __init__(self, files: Iterable[bytes]) -> None:
        pairs = [np.empty(0, np.int64)]
        for number, data in enumerate(files):
            hashes = np.fromiter(map(hash, set(data.translate(_SPACE_OUT).split())), np.int64)
            pairs.append(hashes >> 32 << 32 | number)
        self._pairs = np.concatenate(pairs)
        self._pairs.sort()

    def having(self, text: bytes) -> list[int] | None:
        """Return the numbers of the files that may have all the words of a text, if it has any."""
        found = [self._having(word) for word in _WORD.findall(text)]
        return reduce(np.intersect1d, found).tolist() if found else None

    def _having(self, word: bytes) -> np.ndarray:
        first = hash(word) >> 32 << 32
        start, end = self._pairs.searchsorted([first, first | 0xFFFFFFFF])
        return np.unique(self._pairs[start:end] & 0xFFFFFFFF)
