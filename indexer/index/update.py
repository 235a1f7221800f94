"""Keep the index level with the store."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain

import numpy as np

from indexer.errors import Busy, IndexUnusable, PatchtrailError
from indexer.folder import DataFolder, IndexFolder
from indexer.index.batches import PIECE_BYTES, Batch, Composer
from indexer.index.bitmaps import to_bitmap
from indexer.index.catalog import Catalog, create_catalog
from indexer.index.parallel import inverting, inverting_in_parallel
from indexer.index.postings.reader import PostingsReader
from indexer.index.postings.segment import Sections
from indexer.index.postings.writer import BitmapWriter, create_index
from indexer.index.snapshot import indexed_position
from indexer.progress import Progress, no_progress
from indexer.store.database import is_damage
from indexer.store.store import Store

# Less is indexed before a worker would have started.
PARALLEL_BYTES = PIECE_BYTES


def update_index(
    folder: DataFolder, progress: Progress = no_progress, *, wait: bool = True
) -> None:
    """Index what is new. An index that is missing, damaged or outdated is built again."""
    with folder.lock("indexer", wait=wait), Store(folder) as store:
        try:
            derived = IndexFolder.current(folder)
            _catch_up(folder, store, derived, progress)
            derived.remove_leftovers()
        except (IndexUnusable, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise
            # There is nothing better to search meanwhile, so the new index is in use at once.
            derived = _empty_index(folder)
            derived.make_current()
            _catch_up(folder, store, derived, progress)


@contextmanager
def following(folder: DataFolder, store: Store) -> Iterator[Callable[[bool], None]]:
    """Index while `store` is added to. Call `update_index` afterwards, for what is left.

    Call the function given with True when much has been stored and more is to come, and with
    False to finish and release the indexer's lock, which leaving the block does too. Neither
    waits for the lock or raises: storing must go on, and `update_index` meets the same trouble.
    """

    def steps() -> Generator[None, bool, None]:
        if (yield):
            with suppress(PatchtrailError, OSError, sqlite3.Error):
                ensure_index(folder)
                with (
                    folder.lock("indexer"),
                    _updating(folder, store, IndexFolder.current(folder), growing=True) as advance,
                ):
                    advance()
                    while (yield):
                        advance()
        while True:
            yield

    with closing(steps()) as follower:
        next(follower)
        yield follower.send
        follower.send(False)


def backlog(folder: DataFolder) -> int | None:
    """`Snapshot.backlog` without the cost of a snapshot, or None if the index is unusable."""
    try:
        derived = IndexFolder.current(folder)
        postings = PostingsReader(derived.whoosh)
        with Store(folder) as store, closing(Catalog(derived.catalog)) as catalog:
            return store.count_after(indexed_position(catalog, postings, store))
    except IndexUnusable:
        return None


def ensure_index(folder: DataFolder) -> None:
    """Put an empty index in the place of an unusable one, so that a server can start at once."""
    with suppress(Busy), folder.lock("indexer"):
        if backlog(folder) is None:
            _empty_index(folder).make_current()


def rebuild_index(folder: DataFolder, progress: Progress = no_progress) -> None:
    """Build a new index beside the one in use, then swap them."""
    with Store(folder, create=False) as store, folder.lock("indexer"):
        derived = _empty_index(folder)
        try:
            _catch_up(folder, store, derived, progress)
        except BaseException:
            shutil.rmtree(derived.root, ignore_errors=True)
            raise
        derived.make_current()


def _empty_index(folder: DataFolder) -> IndexFolder:
    derived = IndexFolder.fresh(folder)
    create_catalog(derived.catalog)
    create_index(derived.whoosh)
    return derived


def _catch_up(folder: DataFolder, store: Store, derived: IndexFolder, progress: Progress) -> None:
    with _updating(folder, store, derived, progress):
        pass


@contextmanager
def _updating(
    folder: DataFolder,
    store: Store,
    derived: IndexFolder,
    progress: Progress = no_progress,
    *,
    growing: bool = False,
) -> Iterator[Callable[[], None]]:
    """Give a function that takes in what is stored so far. On exit, all is indexed.

    Catalog first, Whoosh last: until Whoosh commits, nothing new is live.
    """
    with closing(Catalog(derived.catalog)) as catalog:
        postings = PostingsReader(derived.whoosh)
        start = indexed_position(catalog, postings, store)
        if arrivals := store.arrivals(start, -1):
            progress("Indexing", 0, len(arrivals))
        composer = Composer(store, catalog, to_bitmap(postings.column("covers")["row"]), start)
        is_large = growing or sum(size for *_, size in arrivals) > PARALLEL_BYTES
        invert = inverting_in_parallel if is_large and (os.cpu_count() or 1) > 1 else inverting

        def commit(batch: Batch, segments: list[Sections]) -> None:
            _commit(derived, catalog, batch, segments)
            progress("Indexing", batch.watermark.position - start, store.position() - start)

        def advance() -> None:
            for piece in composer.pieces():
                submit(piece)

        with invert(folder, commit) as submit:
            yield advance
            for piece in chain(composer.pieces(), composer.end_batch()):
                submit(piece)


def _commit(derived: IndexFolder, catalog: Catalog, batch: Batch, segments: list[Sections]) -> None:
    writer = BitmapWriter(derived.whoosh)
    try:
        for sections in segments:
            writer.add_segment(sections)
        writer.delete_rows(np.array(batch.dead_rows, np.uint32))  # some may be this batch's own
        catalog.set_watermark(writer.generation, batch.watermark)
        writer.merge_and_commit()
    except (OSError, sqlite3.Error):
        # On a full disk, the room that this gives back is what lets searches open the store.
        writer.remove_uncommitted()
        raise
