"""Create the Whoosh index, commit to it, and merge its segments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log
from pathlib import Path
from threading import Lock

import numpy as np
from whoosh.index import TOC, clean_files
from whoosh.writing import SegmentWriter

from indexer.errors import IndexUnusable
from indexer.index.bitmaps import Numbers
from indexer.index.postings.codec import BitmapCodec
from indexer.index.postings.invert import Numbering
from indexer.index.postings.lexicon import pack_field
from indexer.index.postings.schema import whoosh_schema
from indexer.index.postings.segment import (
    COLUMNS,
    BitmapSegment,
    Sections,
    SegmentFile,
    field_sections,
    pack_stored,
)
from indexer.index.postings.storage import CheckedStorage
from indexer.limits import MEGABYTE

FAN_IN = 4
# Larger segments stay apart, which bounds the time and memory of any one merge.
MAX_MERGED_INPUT = 8 * MEGABYTE


def create_index(path: Path) -> None:
    path.mkdir()
    CheckedStorage(str(path)).create_index(whoosh_schema())


class _UnlockedStorage(CheckedStorage):
    """The data folder's indexer lock admits one writer. Whoosh's would outlast a failed commit."""

    def lock(self, name: str) -> object:
        return Lock()


class BitmapWriter(SegmentWriter):
    """One commit: deletions, new segments and the merges that they make due, all or nothing."""

    def __init__(self, path: Path) -> None:
        super().__init__(_UnlockedStorage(str(path)).open_index(), codec=BitmapCodec())
        self.segments: list[BitmapSegment]

    def delete_rows(self, rows: Numbers) -> None:
        for segment in self.segments:
            for number in SegmentFile(self.storage, segment).document_numbers(rows):
                segment.delete_document(number)

    def add_segment(self, sections: Sections) -> None:
        segment = self.codec.new_segment(self.storage, self.indexname)
        segment.write(self.storage, sections)
        segment.set_doc_count(len(SegmentFile(self.storage, segment).rows))
        self.segments.append(segment)

    def merge_and_commit(self) -> None:
        """Merge the segments that are due, and commit. Raises `IndexUnusable` if one is damaged."""
        self.segments = [segment for segment in self.segments if segment.doc_count()]
        while due := due_for_merge(self.segments):
            self.segments = [s for s in self.segments if not any(s is other for other in due)]
            files = [SegmentFile(self.storage, segment) for segment in due]
            # Merging would give damaged bytes a fresh checksum.
            if not all(file.is_intact() for file in files):
                raise IndexUnusable("an index file is damaged")
            self.add_segment(merged_sections(files))
        self.commit(merge=False)

    def remove_uncommitted(self) -> None:
        """Delete the files that the last commit does not name."""
        committed = TOC.read(self.storage, self.indexname)
        clean_files(self.storage, self.indexname, committed.generation, committed.segments)


def due_for_merge(segments: Sequence[BitmapSegment]) -> list[BitmapSegment]:
    """Return four small segments of like size, or one that is a third deleted, or none."""
    tiers = defaultdict(list)
    for segment in segments:
        if segment.deleted_count() * 3 > segment.doc_count_all():
            return [segment]
        if segment.size < MAX_MERGED_INPUT:
            tiers[int(log(segment.size, FAN_IN))].append(segment)
    return next((tier[:FAN_IN] for tier in tiers.values() if len(tier) >= FAN_IN), [])


def merged_sections(files: Sequence[SegmentFile]) -> Iterator[tuple[str, bytes]]:
    """Yield the sections of one segment that holds the live rows of several."""
    dead = np.array([row for file in files for row in file.dead_rows()], np.uint32)
    for name in COLUMNS:
        table = np.concatenate([file.column(name) for file in files])
        yield name, table[_live_in_order(table["row"], dead)].tobytes()
    stored = [entry for file in files for entry in file.stored]
    rows = np.concatenate([file.rows for file in files])
    yield pack_stored([stored[number] for number in _live_in_order(rows, dead).tolist()])
    for field in sorted({field for file in files for field in file.fields()}):
        yield from field_sections(field, _merged_field(files, field, dead))


def _live_in_order(rows: Numbers, dead: Numbers) -> Numbers:
    order = np.argsort(rows, kind="stable")
    return order[~np.isin(rows[order], dead)]


def _merged_field(files: Sequence[SegmentFile], field: str, dead: Numbers) -> dict[str, bytes]:
    terms = Numbering()
    term_lists, row_lists = [], []
    for file in files:
        if lexicon := file.lexicon(field):
            term_numbers, rows = lexicon.pairs()
            live = ~np.isin(rows, dead)
            term_lists.append(terms.of(lexicon.terms(range(len(lexicon))))[term_numbers[live]])
            row_lists.append(rows[live])
    rows = np.concatenate(row_lists)
    return pack_field(list(terms), np.concatenate(term_lists), rows) if len(rows) else {}
