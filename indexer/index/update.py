"""Keep the index level with the store."""

import shutil
import sqlite3
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain

import numpy as np

from indexer.errors import Busy, IndexUnusable
from indexer.folder import DataFolder
from indexer.index.batch import Batch
from indexer.index.catalog import Catalog, Reach, create_catalog
from indexer.index.derived import Derived
from indexer.index.documents import FIELDS
from indexer.index.postings.bitmaps import to_bitmap
from indexer.index.postings.invert import Document, invert
from indexer.index.postings.reader import PostingsReader
from indexer.index.postings.writer import BitmapWriter, create_index
from indexer.index.snapshot import checked_reach
from indexer.limits import MEGABYTE
from indexer.progress import Progress, no_progress
from indexer.store.database import is_damage, transaction
from indexer.store.store import Store

# One commit of the index covers this much mail, and one segment this many tokens.
BATCH_BYTES = 64 * MEGABYTE
BATCH_COPIES = 10_000
SEGMENT_TOKENS = 6_000_000


def update_index(
    folder: DataFolder, progress: Progress = no_progress, *, wait: bool = True
) -> None:
    """Index what is new. An index that is missing, damaged or outdated is built again."""
    with folder.lock("indexer", wait=wait), Store(folder) as store:
        try:
            derived = Derived.current(folder)
            _catch_up(store, derived, progress)
            derived.remove_leftovers()
        except (IndexUnusable, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise
            # There is nothing better to search meanwhile, so the new index is in use at once.
            derived = _empty_index(folder)
            derived.make_current()
            _catch_up(store, derived, progress)


def backlog(folder: DataFolder) -> int | None:
    """How many arrivals the index is behind, or None if it is unusable."""
    try:
        derived = Derived.current(folder)
        postings = PostingsReader(derived.whoosh)
        with Store(folder) as store, closing(Catalog(derived.catalog)) as catalog:
            return store.position() - checked_reach(catalog, postings, store)
    except IndexUnusable:
        return None


def ensure_index(folder: DataFolder) -> None:
    """Put an empty index in the place of an unusable one, so that a server can start at once."""
    with suppress(Busy), folder.lock("indexer"):
        if backlog(folder) is None:
            _empty_index(folder).make_current()


def rebuild_index(folder: DataFolder, progress: Progress = no_progress) -> None:
    """Build a new index beside the one in use, then swap them."""
    with folder.lock("indexer"), Store(folder) as store:
        derived = _empty_index(folder)
        try:
            _catch_up(store, derived, progress)
        except BaseException:
            shutil.rmtree(derived.root, ignore_errors=True)
            raise
        derived.make_current()


def _empty_index(folder: DataFolder) -> Derived:
    derived = Derived.fresh(folder)
    create_catalog(derived.catalog)
    create_index(derived.whoosh, FIELDS)
    return derived


def _catch_up(store: Store, derived: Derived, progress: Progress) -> None:
    with closing(Catalog(derived.catalog)) as catalog:
        start = None
        while True:
            postings = PostingsReader(derived.whoosh)
            position = checked_reach(catalog, postings, store)
            start = position if start is None else start
            if total := store.position() - start:
                progress("Indexing", position - start, total)
            copies, end = _next_arrivals(store, position)
            if not copies:
                return
            batch = Batch(store, catalog, to_bitmap(postings.column("heads")["row"]))
            _commit(derived, batch, copies, Reach(end, store.key_at(end)))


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


def _commit(derived: Derived, batch: Batch, copies: list[int], reach: Reach) -> None:
    """Catalog first, Whoosh last: until Whoosh commits, nothing new is live."""
    writer = BitmapWriter(derived.whoosh)
    with transaction(batch.catalog.db):
        keys = deque(dict.fromkeys(key for copy in copies for key in batch.link(copy)))
        while keys:
            documents = _one_segment(batch, keys)
            if first := next(documents, None):
                writer.add_segment(invert(chain([first], documents), FIELDS))
        batch.catalog.set_reach(writer.generation, reach)
    writer.delete_rows(np.array(batch.dead_rows, np.uint32))
    writer.merge_and_commit()


def _one_segment(batch: Batch, keys: deque[str]) -> Iterator[Document]:
    room = SEGMENT_TOKENS
    while keys and room > 0:
        for document in batch.rewrite(keys.popleft()):
            room -= sum(map(len, document.tokens.values()))
            yield document
