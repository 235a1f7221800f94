"""Read the stored text that rows point to."""

from collections.abc import Callable

from indexer.index.rows import TextRef
from indexer.interrupts import checkpoint
from indexer.limits import MEGABYTE
from indexer.store.copies import Copy

KEPT_TEXT = 16 * MEGABYTE


class StoredText:
    """Keeps the latest copies decoded, since a commit's files are read one after another."""

    def __init__(self, read_copy: Callable[[int], Copy]) -> None:
        self._read_copy = read_copy
        self._texts: dict[int, str] = {}
        self._kept = 0

    def read(self, ref: TextRef) -> str:
        checkpoint()
        whole = self._texts.get(ref.copy)
        if whole is None:
            whole = _decoded(self._read_copy(ref.copy), ref.offset)
            if self._kept > KEPT_TEXT:
                self._texts, self._kept = {}, 0
            self._texts[ref.copy] = whole
            self._kept += len(whole)
        return whole[ref.start : ref.end]


def _decoded(copy: Copy, offset: int | None) -> str:
    if offset is not None:
        return str(memoryview(copy.data)[offset:], "utf-8")
    # Imported late: most searches meet no encoded mail, and the parsers are slow to load.
    from indexer.parse.copy import copy_text

    return copy_text(copy.form, copy.data)
