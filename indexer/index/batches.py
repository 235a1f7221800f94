"""Turn newly stored copies into batches of catalog records, each one commit of the index."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.errors import StoreError
from indexer.index.catalog import Catalog, Watermark
from indexer.index.compose import compose_commits, compose_thread
from indexer.index.documents import NewResult, shape
from indexer.index.parsed_copies import ParsedCopy, ParsedCopyCache
from indexer.index.rows import FileRow, Result, Row
from indexer.limits import MEGABYTE
from indexer.parse.records import MailKind
from indexer.store.copies import Form
from indexer.store.database import transaction
from indexer.store.store import Store

# One commit of the index covers about this much mail.
BATCH_BYTES = 48 * MEGABYTE
BATCH_COPIES = 10_000


class Batch(Struct):
    """One commit of the index. Its records are in the catalog already, but not yet live."""

    watermark: Watermark
    new_results: list[NewResult] = []
    dead_rows: list[int] = []
    weight: int = 0  # the characters that its rows point to


class Composer:
    """Composes a result again from all its copies whenever one arrives, and writes what differs."""

    def __init__(self, store: Store, catalog: Catalog, live_covers: BitMap) -> None:
        self._store = store
        self._catalog = catalog
        self._live_covers = live_covers
        self._parsed_copies = ParsedCopyCache(store)
        self._next_row = catalog.next_row()
        self._path_numbers: dict[tuple[str, str], int] = {}

    def batches(self, position: int) -> Iterator[Batch]:
        """Yield batches for all that was stored after `position`, writing their catalog records."""
        while True:
            copies, end = _next_arrivals(self._store, position)
            if not copies:
                return
            self._parsed_copies.clear()  # a copy that was read before may have gained an origin
            with transaction(self._catalog.db):
                keys = list(dict.fromkeys(key for copy in copies for key in self._link(copy)))
            keys.reverse()
            # A small copy, such as a release, can bear on more results than one change holds.
            while True:
                batch = Batch(Watermark(position, self._store.key_at(position)))
                with transaction(self._catalog.db):
                    while keys and batch.weight < BATCH_BYTES * 1.25:
                        self._rewrite(keys.pop(), batch)
                if not keys:
                    break
                yield batch
            position = end
            yield replace(batch, watermark=Watermark(position, self._store.key_at(position)))

    def _read(self, numbers: Iterable[int]) -> Iterator[ParsedCopy]:
        for number in numbers:
            try:
                yield self._parsed_copies.get(number)
            except StoreError:
                # A damaged copy must not stop the rest. `status` counts it and `verify` names it.
                self._catalog.set_mails(number, [(0, True, True)])

    def _link(self, copy: int) -> Iterator[str]:
        """Record what a copy bears on, and yield the keys of those groups."""
        for arrived in self._read([copy]):
            for parsed in [arrived, *self._read(arrived.twins)]:
                self._catalog.link(parsed.number, [*parsed.by_key, *parsed.placed])
                if parsed.form is not Form.GIT:
                    self._catalog.set_mails(parsed.number, _mail_facts(parsed))
                yield from parsed.keys()
            if arrived.form in (Form.MAIL, Form.JSON):
                # A page has no ids for its replies, so it may show this mail in another thread.
                for fingerprint in map(arrived.fingerprint, arrived.mails):
                    for page in self._read(
                        self._catalog.copies_with_fingerprint(fingerprint, raw=False)
                    ):
                        yield from page.by_key

    def _has_raw(self, fingerprint: int) -> bool:
        return bool(self._catalog.copies_with_fingerprint(fingerprint, raw=True))

    def _rewrite(self, key: str, batch: Batch) -> None:
        parsed_copies = list(self._read(self._catalog.linked_copies(key)))
        standing = self._standing(key)
        is_commit = key.startswith("commit ")
        compose = compose_commits if is_commit else partial(compose_thread, has_raw=self._has_raw)
        for composed, rows in compose(key, parsed_copies):
            digest = blake2b(msgspec.msgpack.encode([composed.id, rows]), digest_size=12).digest()
            old_cover, old = standing.pop(digest, (None, None))
            first_row = old.first_row if old else self._next_row + 1
            result = replace(composed, first_row=first_row, row_count=len(rows), digest=digest)
            if result != old:
                self._write(key, result, rows, batch, with_rows=old is None)
                self._retire(batch, [] if old_cover is None else [old_cover])
        for cover, result in standing.values():
            self._retire(batch, [cover, *result.rows])

    def _standing(self, key: str) -> dict[bytes, tuple[int, Result]]:
        covers = [cover for cover in self._catalog.covers(key) if cover in self._live_covers]
        records = zip(covers, self._catalog.records(covers) if covers else [], strict=True)
        return {each.digest: (cover, each) for cover, each in records if isinstance(each, Result)}

    def _retire(self, batch: Batch, rows: list[int]) -> None:
        batch.dead_rows += rows
        for cover in rows[:1]:
            self._live_covers.remove(cover)

    def _write(
        self, key: str, result: Result, rows: Sequence[Row], batch: Batch, *, with_rows: bool
    ) -> None:
        cover = self._next_row
        written = list(rows) if with_rows else []
        self._next_row += 1 + len(written)
        self._catalog.add_records(enumerate([result, *written], cover))
        self._catalog.add_cover(key, cover)
        self._live_covers.add(cover)
        paths = [[self._path_number(result.repo or "", p) for p in row.paths] for row in written]
        has_partial_file = any(isinstance(row, FileRow) and row.partial for row in rows)
        batch.new_results.append(
            NewResult(cover, result, shape(rows), has_partial_file, written, paths)
        )
        batch.weight += result.size + sum(row.size + 100 for row in written)

    def _path_number(self, repo: str, path: str) -> int:
        if (repo, path) not in self._path_numbers:
            self._path_numbers[repo, path] = self._catalog.path_number(repo, path)
        return self._path_numbers[repo, path]


def _next_arrivals(store: Store, position: int) -> tuple[list[int], int]:
    copies: dict[int, int] = {}
    room = BATCH_BYTES
    for arrival, copy, size in store.arrivals(position, BATCH_COPIES):
        if copies and size > room:
            break
        copies[copy] = size
        room -= size
        position = arrival
    return list(copies), position


def _mail_facts(parsed: ParsedCopy) -> Iterable[tuple[int, bool, bool]]:
    raw = parsed.form is not Form.PAGE
    return [
        (parsed.fingerprint(mail), raw, mail.kind is MailKind.UNREADABLE) for mail in parsed.mails
    ]
