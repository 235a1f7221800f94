"""Turn newly stored copies into batches of catalog records, each one commit of the index."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from itertools import accumulate

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.errors import StoreError
from indexer.index.catalog import Catalog, Watermark
from indexer.index.compose import compose_commits, compose_thread
from indexer.index.documents import NewResult, shape
from indexer.index.parsed_copies import ParsedCopy, ParsedCopyCache, is_commit_key
from indexer.index.rows import FileRow, Result, Row
from indexer.limits import MEGABYTE
from indexer.parse.records import MailKind
from indexer.store.copies import Form
from indexer.store.database import transaction
from indexer.store.store import Store

# One commit of the index covers about this much mail.
BATCH_BYTES = 48 * MEGABYTE
BATCH_COPIES = 10_000
# A batch is handed on in pieces, so that a worker need not wait for its end.
PIECE_BYTES = 8 * MEGABYTE
PIECE_COPIES = 2000


class Batch(Struct):
    """One commit of the index. Its records are in the catalog already, but not yet live."""

    watermark: Watermark
    dead_rows: list[int] = []
    weight: int = 0  # the characters that its rows point to


class Piece(Struct):
    """Some of a batch's new results. The last piece brings the batch too."""

    new_results: list[NewResult] = []
    completes: Batch | None = None


class Composer:
    """Composes a result again from all its copies whenever one arrives, and writes what differs."""

    def __init__(self, store: Store, catalog: Catalog, live_covers: BitMap, position: int) -> None:
        self._store = store
        self._catalog = catalog
        self._live_covers = live_covers
        self._position = position
        self._parsed_copies = ParsedCopyCache(store)
        self._next_row = catalog.next_row()
        self._path_numbers: dict[tuple[str, str], int] = {}
        self._batch = Batch(self._watermark())
        # What has been read since the watermark last moved.
        self._copies = self._bytes = 0
        self._due_threads: dict[str, None] = {}

    def pieces(self) -> Iterator[Piece]:
        """Yield pieces for what is stored and not yet read, writing their catalog records.

        The last batch stays open for more, until `end_batch`.
        """
        while arrivals := self._next_arrivals():
            self._position = arrivals[-1][0]
            sizes = {copy: size for _, copy, size in arrivals}
            self._copies += len(sizes)
            self._bytes += sum(sizes.values())
            self._parsed_copies.age()  # a copy read before may have gained an origin or a twin
            with transaction(self._catalog.db):
                keys = dict.fromkeys(key for copy in sizes for key in self._link(copy))
            # A thread gains mail for weeks, and each time all its rows are written again.
            self._due_threads |= {key: None for key in keys if not is_commit_key(key)}
            yield from self._compose(filter(is_commit_key, keys))
            if self._bytes >= BATCH_BYTES or self._copies >= BATCH_COPIES:
                yield from self.end_batch()

    def end_batch(self) -> Iterator[Piece]:
        """Yield the last pieces of the open batch, if it has read anything."""
        if self._copies:
            yield from self._compose(self._due_threads)
            self._copies, self._bytes, self._due_threads = 0, 0, {}
            yield self._last_piece(self._watermark())

    def _next_arrivals(self) -> list[tuple[int, int, int]]:
        arrivals = self._store.arrivals(self._position, PIECE_COPIES)
        room = min(PIECE_BYTES, BATCH_BYTES - self._bytes)
        return arrivals[: bisect_left(list(accumulate(size for *_, size in arrivals)), room) + 1]

    def _watermark(self) -> Watermark:
        return Watermark(self._position, self._store.key_at(self._position))

    def _last_piece(self, watermark: Watermark) -> Piece:
        batch, self._batch = self._batch, Batch(watermark)
        return Piece(completes=replace(batch, watermark=watermark))

    def _compose(self, keys: Iterable[str]) -> Iterator[Piece]:
        due = deque(keys)
        while due:
            # A small copy, such as a release, can bear on more results than one batch holds.
            if self._batch.weight >= BATCH_BYTES * 1.25:
                yield self._last_piece(self._batch.watermark)
            piece, full = Piece(), self._batch.weight + min(PIECE_BYTES, BATCH_BYTES) * 1.25
            with transaction(self._catalog.db):
                while due and self._batch.weight < full:
                    piece.new_results += self._rewrite(due.popleft())
            yield piece

    def _read(self, numbers: Iterable[int]) -> Iterator[ParsedCopy]:
        for number in numbers:
            try:
                yield self._parsed_copies.get(number)
            except StoreError:
                # A damaged copy must not stop the rest. `status` counts it and `verify` names it.
                self._catalog.set_mails(number, [(0, True, True)])

    def _link(self, copy: int) -> Iterator[str]:
        """Record what a copy bears on, and yield the keys of those groups."""
        self._parsed_copies.refresh([copy])
        for arrived in self._read([copy]):
            self._parsed_copies.refresh(arrived.twins)
            for parsed in [arrived, *self._read(arrived.twins)]:
                self._catalog.link(parsed.number, [*parsed.by_key, *parsed.placed])
                if parsed.form is not Form.GIT:
                    self._catalog.set_mails(parsed.number, _mail_facts(parsed))
                yield from parsed.keys()
            if arrived.form in (Form.MAIL, Form.JSON):
                # A page has no ids for its replies, so it may show this mail in another thread.
                for fingerprint in arrived.fingerprints:
                    for page in self._read(
                        self._catalog.copies_with_fingerprint(fingerprint, raw=False)
                    ):
                        yield from page.by_key

    def _has_raw(self, fingerprint: int) -> bool:
        return bool(self._catalog.copies_with_fingerprint(fingerprint, raw=True))

    def _rewrite(self, key: str) -> Iterator[NewResult]:
        parsed_copies = list(self._read(self._catalog.linked_copies(key)))
        standing = self._standing(key)
        is_commit = is_commit_key(key)
        compose = compose_commits if is_commit else partial(compose_thread, has_raw=self._has_raw)
        for composed, rows in compose(key, parsed_copies):
            digest = blake2b(msgspec.msgpack.encode([composed.id, rows]), digest_size=12).digest()
            old_cover, old = standing.pop(digest, (None, None))
            first_row = old.first_row if old else self._next_row + 1
            result = replace(composed, first_row=first_row, row_count=len(rows), digest=digest)
            if result != old:
                yield self._write(key, result, rows, with_rows=old is None)
                self._retire([] if old_cover is None else [old_cover])
        for cover, result in standing.values():
            self._retire([cover, *result.rows])

    def _standing(self, key: str) -> dict[bytes, tuple[int, Result]]:
        covers = [cover for cover in self._catalog.covers(key) if cover in self._live_covers]
        records = zip(covers, self._catalog.records(covers) if covers else [], strict=True)
        return {each.digest: (cover, each) for cover, each in records if isinstance(each, Result)}

    def _retire(self, rows: list[int]) -> None:
        self._batch.dead_rows += rows
        for cover in rows[:1]:
            self._live_covers.remove(cover)

    def _write(
        self, key: str, result: Result, rows: Sequence[Row], *, with_rows: bool
    ) -> NewResult:
        cover = self._next_row
        written = list(rows) if with_rows else []
        self._next_row += 1 + len(written)
        self._catalog.add_records(enumerate([result, *written], cover))
        self._catalog.add_cover(key, cover)
        self._live_covers.add(cover)
        paths = [[self._path_number(result.repo or "", p) for p in row.paths] for row in written]
        has_partial_file = any(isinstance(row, FileRow) and row.partial for row in rows)
        self._batch.weight += result.size + sum(row.size + 100 for row in written)
        return NewResult(cover, result, shape(rows), has_partial_file, written, paths)

    def _path_number(self, repo: str, path: str) -> int:
        if (repo, path) not in self._path_numbers:
            self._path_numbers[repo, path] = self._catalog.path_number(repo, path)
        return self._path_numbers[repo, path]


def _mail_facts(parsed: ParsedCopy) -> Iterable[tuple[int, bool, bool]]:
    raw = parsed.form is not Form.PAGE
    return [
        (fingerprint, raw, mail.kind is MailKind.UNREADABLE)
        for fingerprint, mail in zip(parsed.fingerprints, parsed.mails, strict=True)
    ]
