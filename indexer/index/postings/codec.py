"""The Whoosh codec, through which Whoosh's own readers, queries and writer see our segments."""

from collections.abc import Iterator
from typing import Any

from whoosh.codec import base
from whoosh.matching import ListMatcher
from whoosh.reading import TermInfo, TermNotFound

from indexer.index.bitmaps import to_array
from indexer.index.postings.segment import BitmapSegment, SegmentFile


class BitmapCodec(base.Codec):
    length_stats = False

    def new_segment(self, storage: Any, indexname: str) -> BitmapSegment:
        return BitmapSegment(self, indexname)

    def terms_reader(self, storage: Any, segment: BitmapSegment) -> "TermsReader":
        return TermsReader(SegmentFile(storage, segment))

    def per_document_reader(self, storage: Any, segment: BitmapSegment) -> "DocumentReader":
        return DocumentReader(SegmentFile(storage, segment))

    def per_document_writer(self, storage: Any, segment: BitmapSegment) -> "WholeSegmentsOnly":
        return WholeSegmentsOnly()

    field_writer = per_document_writer


class WholeSegmentsOnly:
    """Takes the place of Whoosh's writers of single postings: a segment is written in one go."""

    is_closed = True


class TermsReader(base.TermsReader):
    def __init__(self, file: SegmentFile) -> None:
        self._file = file

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        lexicon = self._file.lexicon(term[0])
        return lexicon is not None and lexicon.find(term[1]) is not None

    def _documents(self, fieldname: str, text: bytes) -> list[int]:
        lexicon = self._file.lexicon(fieldname)
        if lexicon is None or (number := lexicon.find(text)) is None:
            raise TermNotFound(f"No term {fieldname}:{text!r}")
        return self._file.document_numbers(to_array(lexicon.rows(number)))

    def indexed_field_names(self) -> list[str]:
        return sorted(self._file.fields())

    def terms(self) -> Iterator[tuple[str, bytes]]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[str, bytes]]:
        for field in self.indexed_field_names():
            if field >= fieldname and (lexicon := self._file.lexicon(field)):
                first = lexicon.first_from(prefix if field == fieldname else b"")
                yield from ((field, t.encode()) for t in lexicon.terms(range(first, len(lexicon))))

    def items(self) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return self.items_from("", b"")

    def items_from(
        self, fieldname: str, prefix: bytes
    ) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        found = self._documents(fieldname, text)
        return TermInfo(len(found), len(found), 1, 1, 1, found[0], found[-1])

    def doc_frequency(self, fieldname: str, text: bytes) -> int:
        return len(self._documents(fieldname, text)) if (fieldname, text) in self else 0

    frequency = doc_frequency  # a term counts once in a document

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> ListMatcher:
        return ListMatcher(
            self._documents(fieldname, text),
            format=format_,
            scorer=scorer,
            term=(fieldname, text),
            terminfo=self.term_info(fieldname, text),
        )


class DocumentReader(base.PerDocumentReader):
    def __init__(self, file: SegmentFile) -> None:
        self._file = file
        segment = file.segment
        self.doc_count = segment.doc_count
        self.doc_count_all = segment.doc_count_all
        self.has_deletions = segment.has_deletions
        self.is_deleted = segment.is_deleted
        self.deleted_docs = segment.deleted_docs

    def stored_fields(self, docnum: int) -> dict[str, str]:
        result_id, path = self._file.stored[docnum]
        return {"id": result_id} if path is None else {"id": result_id, "path": path}

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return default

    def field_length(self, fieldname: str) -> int:
        """Return 0: no field is scored by its length."""
        return 0

    min_field_length = max_field_length = field_length
