"""Write a bundle. `indexer.sources.bundle` defines the format and reads it."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain

import msgspec
import zstandard

from indexer.code.git_bundle import pack_mirror
from indexer.code.mirror import Mirror
from indexer.export.selection import Holding
from indexer.folder import DataFolder
from indexer.progress import Progress, tracked
from indexer.sources.bundle import (
    CHECKSUM_FRAME,
    FORMAT_VERSION,
    MAGIC,
    WINDOW_LOG,
    BundleRecord,
    Contents,
    CopyRecord,
    MirrorRecord,
    MonthRecord,
)
from indexer.store.copies import Copy, Form
from indexer.store.coverage import months
from indexer.store.store import Store

_LEVEL = 6


def bundle(
    folder: DataFolder,
    holdings: Sequence[Holding],
    mirrors: Sequence[Mirror],
    query: str,
    progress: Progress,
) -> Iterator[bytes]:
    """The bytes of a bundle of these copies and mirrors.

    Raises `DamagedCopy` or `GitFailed` if one of them cannot be read.
    """
    records = chain(_records(folder, holdings, query, progress), _mirrored(mirrors, progress))
    checksum = sha256()
    for chunk in _packed(records):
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
    folder: DataFolder, holdings: Sequence[Holding], query: str, progress: Progress
) -> Iterator[bytes]:
    yield _line(Contents(len(holdings), query))
    with Store(folder, create=False) as store:
        if not query:
            # A running crawl may be ahead of these copies. The import believes what it can count.
            yield from (_line(MonthRecord(state)) for state in months(store) if state.complete)
        for holding in tracked(holdings, progress, "Exporting"):
            copy = store.read(holding.number)
            crawled = copy.form is Form.PAGE and copy == Copy.of(copy.form, copy.data)
            yield _line(CopyRecord(copy.form, len(copy.data), holding.origins, crawled))
            yield copy.data
            yield b"\n"


def _mirrored(mirrors: Sequence[Mirror], progress: Progress) -> Iterator[bytes]:
    for mirror in mirrors:
        progress(f"Exporting the mirror of {mirror.repo}", 0, None)
        for piece in pack_mirror(mirror):
            yield _line(MirrorRecord(mirror.repo, mirror.default_branch, len(piece)))
            yield piece + b"\n"


def _line(record: BundleRecord) -> bytes:
    return msgspec.json.encode(record) + b"\n"
