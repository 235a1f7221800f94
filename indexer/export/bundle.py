"""Write a bundle. `indexer.sources.bundle` defines the format and reads it."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

import msgspec
import zstandard

from indexer.export.selection import Holding, Selection
from indexer.progress import Progress
from indexer.sources.bundle import (
    CHECKSUM_FRAME,
    FORMAT_VERSION,
    MAGIC,
    WINDOW_LOG,
    Contents,
    CopyRecord,
    MonthRecord,
    Record,
)
from indexer.store.copies import Copy, Form
from indexer.store.coverage import months

_LEVEL = 6


def bundle(
    selection: Selection, holdings: Sequence[Holding], progress: Progress
) -> Iterator[bytes]:
    checksum = sha256()
    for chunk in _packed(_records(selection, holdings, progress)):
        checksum.update(chunk)
        yield chunk
    yield CHECKSUM_FRAME + checksum.digest()


def _packed(records: Iterator[bytes]) -> Iterator[bytes]:
    yield b"%b%d\n" % (MAGIC, FORMAT_VERSION)
    # The long window finds the same diff again when it is pushed to another branch.
    settings = zstandard.ZstdCompressionParameters.from_level(
        _LEVEL, window_log=WINDOW_LOG, enable_ldm=True, write_checksum=True
    )
    packer = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    yield from filter(None, map(packer.compress, records))
    yield packer.flush()


def _records(
    selection: Selection, holdings: Sequence[Holding], progress: Progress
) -> Iterator[bytes]:
    yield _line(Contents(len(holdings), selection.query))
    if not selection.query:
        # A running crawl may be ahead of these copies. The import believes only what it can count.
        with selection.snapshot.store() as store:
            states = months(store)
        yield from (_line(MonthRecord(state)) for state in states if state.complete)
    for copy, origins in selection.copies(holdings, progress):
        crawled = copy.form is Form.PAGE and copy == Copy.of(copy.form, copy.data)
        yield _line(CopyRecord(copy.form, len(copy.data), origins, crawled))
        yield copy.data
        yield b"\n"


def _line(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"
