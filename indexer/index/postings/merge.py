"""Choose segments to merge, and merge them without reading any mail again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log

import numpy as np

from indexer.index.postings.bitmaps import Numbers
from indexer.index.postings.invert import Numbering
from indexer.index.postings.lexicon import pack_field
from indexer.index.postings.segment import (
    COLUMNS,
    BitmapSegment,
    SegmentFile,
    field_sections,
    pack_stored,
)
from indexer.limits import MEGABYTE

FAN_IN = 4
# Larger segments stay apart, which bounds the time and memory of any one merge.
MAX_MERGED_INPUT = 8 * MEGABYTE


def due_for_merge(segments: Sequence[BitmapSegment]) -> list[BitmapSegment]:
    """Four small segments of like size, or one that is a third dead. Empty if none is due."""
    tiers = defaultdict(list)
    for segment in segments:
        if segment.deleted_count() * 3 > segment.doc_count_all():
            return [segment]
        if segment.size < MAX_MERGED_INPUT:
            tiers[int(log(segment.size, FAN_IN))].append(segment)
    return next((tier[:FAN_IN] for tier in tiers.values() if len(tier) >= FAN_IN), [])


def merged_sections(files: Sequence[SegmentFile]) -> Iterator[tuple[str, bytes]]:
    """Postings hold row numbers, which outlast segments, so a merge only drops the dead ones."""
    dead = np.concatenate([file.dead_rows() for file in files])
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
