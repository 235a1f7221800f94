"""Bring the results that some copies bear on up to date, in the catalog and in Whoosh."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

import msgspec
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.index.catalog import Catalog
from indexer.index.commits import compose_commits
from indexer.index.documents import head_document, row_document
from indexer.index.postings.invert import Document
from indexer.index.readings import Reading
from indexer.index.rows import Result, Row, TextRef
from indexer.index.threads import compose_thread
from indexer.limits import MEGABYTE
from indexer.parse.records import Kind
from indexer.store.copies import Form
from indexer.store.store import Store

KEPT_READINGS_BYTES = 96 * MEGABYTE


class Batch:
    """A result is a function of all its copies, so it is composed anew whenever one arrives.
    Only what then differs is written: a new branch replaces the head and leaves the files.
    """

    def __init__(self, store: Store, catalog: Catalog, live_heads: BitMap) -> None:
        self.store = store
        self.catalog = catalog
        self.live_heads = live_heads
        self.dead_rows: list[int] = []
        self._next_row = catalog.next_row()
        self._readings: dict[int, Reading] = {}
        self._kept_bytes = 0
        self._path_numbers: dict[tuple[str, str], int] = {}

    def _reading(self, number: int) -> Reading:
        reading = self._readings.pop(number, None)
        if reading is None:
            reading = Reading(self.store, number)
            self._kept_bytes += reading.size
            while self._kept_bytes > KEPT_READINGS_BYTES and self._readings:
                self._kept_bytes -= self._readings.pop(next(iter(self._readings))).size
        self._readings[number] = reading
        return reading

    def link(self, copy: int) -> Iterator[str]:
        """Record what a copy bears on, and yield the keys of those groups."""
        for number in [copy, *self._reading(copy).twins]:
            reading = self._reading(number)
            self.catalog.link(number, [*reading.by_key, *reading.released])
            if reading.form is not Form.GIT:
                self.catalog.set_mails(number, _mail_facts(reading))
            yield from reading.keys()

    def rewrite(self, key: str) -> Iterator[Document]:
        """Write the records of one group that have changed, and yield their documents."""
        readings = [self._reading(number) for number in self.catalog.linked_copies(key)]
        texts = {reading.number: reading.parsed.text for reading in readings}
        standing = self._standing(key)
        compose = compose_commits if key.startswith("commit ") else compose_thread
        for composed, rows in compose(key, readings):
            digest = blake2b(msgspec.msgpack.encode([composed.id, rows]), digest_size=12).digest()
            old_head, old = standing.pop(digest, (None, None))
            first_row = old.first_row if old else self._next_row + 1
            result = replace(composed, first_row=first_row, row_count=len(rows), digest=digest)
            if result == old:
                continue
            yield self._write_head(key, result, rows)
            if old_head is None:
                yield from self._write_rows(result, rows, texts)
            else:
                self.dead_rows.append(old_head)
        for head, result in standing.values():
            self.dead_rows += head, *result.rows

    def _standing(self, key: str) -> dict[bytes, tuple[int, Result]]:
        heads = [head for head in self.catalog.heads(key) if head in self.live_heads]
        records = zip(heads, self.catalog.records(heads) if heads else [], strict=True)
        return {each.digest: (head, each) for head, each in records if isinstance(each, Result)}

    def _write_head(self, key: str, result: Result, rows: Sequence[Row]) -> Document:
        head = self._next_row
        self._next_row += 1
        self.catalog.add_records([(head, result)])
        self.catalog.add_head(key, head)
        return head_document(head, result, rows)

    def _write_rows(
        self, result: Result, rows: Sequence[Row], texts: dict[int, str]
    ) -> Iterator[Document]:
        def read(ref: TextRef) -> str:
            return texts[ref.copy][ref.start : ref.end]

        self._next_row += len(rows)
        self.catalog.add_records(enumerate(rows, result.first_row))
        for number, row in enumerate(rows, result.first_row):
            paths = [self._path_number(result.repo or "", path) for path in row.paths]
            yield row_document(number, result, row, read, paths)

    def _path_number(self, repo: str, path: str) -> int:
        if (repo, path) not in self._path_numbers:
            self._path_numbers[repo, path] = self.catalog.path_number(repo, path)
        return self._path_numbers[repo, path]


def _mail_facts(reading: Reading) -> Iterable[tuple[int, bool, bool]]:
    raw = reading.form is not Form.PAGE
    return [(reading.gist(mail), raw, mail.kind is Kind.UNREADABLE) for mail in reading.mails]
