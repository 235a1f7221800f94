"""Create the Whoosh index and commit to it."""

from pathlib import Path
from threading import Lock

from whoosh.index import TOC, clean_files
from whoosh.writing import SegmentWriter

from indexer.errors import IndexUnusable
from indexer.index.postings.bitmaps import Numbers
from indexer.index.postings.codec import BitmapCodec
from indexer.index.postings.merge import due_for_merge, merged_sections
from indexer.index.postings.schema import whoosh_schema
from indexer.index.postings.segment import BitmapSegment, Sections, SegmentFile
from indexer.index.postings.storage import CheckedStorage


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
        committed = TOC.read(self.storage, self.indexname)
        clean_files(self.storage, self.indexname, committed.generation, committed.segments)
