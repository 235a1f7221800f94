"""Bring the catalog up to date with what has arrived, and say what Whoosh must do to follow."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.errors import StoreError
from indexer.index.catalog import Catalog, Reach
from indexer.index.commits import compose_commits
from indexer.index.documents import Entry, shape
from indexer.index.readings import Reading, Readings
from indexer.index.rows import FileRow, Result, Row
from indexer.index.threads import compose_thread
from indexer.limits import MEGABYTE
from indexer.parse.records import Kind
from indexer.store.copies import Form
from indexer.store.database import transaction
from indexer.store.store import Store

# One commit of the index covers about this much mail.
BATCH_BYTES = 48 * MEGABYTE
BATCH_COPIES = 10_000


class Change(Struct):
    """One commit of the index. Its records are in the catalog already, but not yet live."""

    reach: Reach
    entries: list[Entry] = []
    dead_rows: list[int] = []
    weight: int = 0  # the characters that its rows point to


class Composer:
    """A result is a function of all its copies, so it is composed anew whenever one arrives.
    Only what then differs is written: a new branch replaces the head and leaves the files.
    """

    def __init__(self, store: Store, catalog: Catalog, live_heads: BitMap) -> None:
        self._store = store
        self._catalog = catalog
        self._live_heads = live_heads
        self._readings = Readings(store)
        self._next_row = catalog.next_row()
        self._path_numbers: dict[tuple[str, str], int] = {}

    def changes(self, position: int) -> Iterator[Change]:
        """Until the store has nothing more."""
        while True:
            copies, end = _next_arrivals(self._store, position)
            if not copies:
                return
            self._readings.clear()  # a copy that was read before may have gained an origin
            with transaction(self._catalog.db):
                keys = list(dict.fromkeys(key for copy in copies for key in self._link(copy)))
            keys.reverse()
            # A small copy, such as a release, can bear on more results than one change holds.
            while True:
                change = Change(Reach(position, self._store.key_at(position)))
                with transaction(self._catalog.db):
                    while keys and change.weight < BATCH_BYTES * 1.25:
                        self._rewrite(keys.pop(), change)
                if not keys:
                    break
                yield change
            position = end
            yield replace(change, reach=Reach(position, self._store.key_at(position)))

    def _read(self, numbers: Iterable[int]) -> Iterator[Reading]:
        for number in numbers:
            try:
                yield self._readings.get(number)
            except StoreError:
                # A damaged copy must not stop the rest. `status` counts it and `verify` names it.
                self._catalog.set_mails(number, [(0, True, True)])

    def _link(self, copy: int) -> Iterator[str]:
        """Record what a copy bears on, and yield the keys of those groups."""
        for arrived in self._read([copy]):
            for reading in [arrived, *self._read(arrived.twins)]:
                self._catalog.link(reading.number, [*reading.by_key, *reading.placed])
                if reading.form is not Form.GIT:
                    self._catalog.set_mails(reading.number, _mail_facts(reading))
                yield from reading.keys()
            if arrived.form in (Form.MAIL, Form.JSON):
                # A page has no ids for its replies, so it may show this mail in another thread.
                for gist in map(arrived.gist, arrived.mails):
                    for page in self._read(self._catalog.copies_with_gist(gist, raw=False)):
                        yield from page.by_key

    def _has_raw(self, gist: int) -> bool:
        return bool(self._catalog.copies_with_gist(gist, raw=True))

    def _rewrite(self, key: str, change: Change) -> None:
        readings = list(self._read(self._catalog.linked_copies(key)))
        standing = self._standing(key)
        is_commit = key.startswith("commit ")
        compose = compose_commits if is_commit else partial(compose_thread, has_raw=self._has_raw)
        for composed, rows in compose(key, readings):
            digest = blake2b(msgspec.msgpack.encode([composed.id, rows]), digest_size=12).digest()
            old_head, old = standing.pop(digest, (None, None))
            first_row = old.first_row if old else self._next_row + 1
            result = replace(composed, first_row=first_row, row_count=len(rows), digest=digest)
            if result != old:
                self._write(key, result, rows, change, with_rows=old is None)
                self._retire(change, [] if old_head is None else [old_head])
        for head, result in standing.values():
            self._retire(change, [head, *result.rows])

    def _standing(self, key: str) -> dict[bytes, tuple[int, Result]]:
        heads = [head for head in self._catalog.heads(key) if head in self._live_heads]
        records = zip(heads, self._catalog.records(heads) if heads else [], strict=True)
        return {each.digest: (head, each) for head, each in records if isinstance(each, Result)}

    def _retire(self, change: Change, rows: list[int]) -> None:
        change.dead_rows += rows
        for head in rows[:1]:
            self._live_heads.remove(head)

    def _write(
        self, key: str, result: Result, rows: Sequence[Row], change: Change, *, with_rows: bool
    ) -> None:
        head = self._next_row
        written = list(rows) if with_rows else []
        self._next_row += 1 + len(written)
        self._catalog.add_records(enumerate([result, *written], head))
        self._catalog.add_head(key, head)
        self._live_heads.add(head)
        paths = [[self._path_number(result.repo or "", p) for p in row.paths] for row in written]
        has_partial_file = any(isinstance(row, FileRow) and row.partial for row in rows)
        change.entries.append(Entry(head, result, shape(rows), has_partial_file, written, paths))
        change.weight += result.size + sum(row.size + 100 for row in written)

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


def _mail_facts(reading: Reading) -> Iterable[tuple[int, bool, bool]]:
    raw = reading.form is not Form.PAGE
    return [(reading.gist(mail), raw, mail.kind is Kind.UNREADABLE) for mail in reading.mails]
