"""One consistent state of the index, and the stored text that its rows point to."""

import weakref
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from operator import attrgetter
from sys import getsizeof
from threading import Lock
from typing import cast

from cachetools import LRUCache, cached
from msgspec.structs import replace
from pyroaring import BitMap

from indexer.errors import DamagedCopy, IndexUnusable
from indexer.folder import DataFolder, IndexFolder
from indexer.formatting import iso_time
from indexer.index.catalog import Catalog
from indexer.index.known_paths import KnownPaths
from indexer.index.layout import Labels, Layout
from indexer.index.postings.merged import whole
from indexer.index.postings.reader import PostingsReader
from indexer.index.rows import NO_TIME, Category, FileRow, Result, Row, TextRef
from indexer.limits import MEGABYTE
from indexer.parse.records import SHORTENED
from indexer.progress import checkpoint
from indexer.store.copies import Copy
from indexer.store.store import Store
from indexer.terms.names import name_key

KEPT_TEXT = 32 * MEGABYTE
KEPT_BITMAPS = 256


class StoredText:
    """Keeps the copies that were read lately decoded.

    A commit's files are read one after another, and most searches read the newest commits.
    """

    def __init__(self, read_copy: Callable[[int], Copy], room: int = KEPT_TEXT) -> None:
        # A copy that is larger than all the room is kept too, alone.
        kept = LRUCache[Hashable, str](room, lambda text: min(getsizeof(text), room))
        self._whole = cached(kept, key=attrgetter("copy"), lock=Lock())(
            lambda ref: _decoded(read_copy(ref.copy), ref.offset)
        )

    def read(self, ref: TextRef) -> str:
        checkpoint()
        return self._whole(ref)[ref.start : ref.end]


def _decoded(copy: Copy, offset: int | None) -> str:
    if offset is not None:
        return str(memoryview(copy.data)[offset:], "utf-8")
    # Imported late: most searches meet no encoded mail, and the parsers are slow to load.
    from indexer.parse.readers import copy_text

    return copy_text(copy.form, copy.data)


def indexed_position(catalog: Catalog, postings: PostingsReader, store: Store) -> int:
    """Return the store position that is indexed. Raises `IndexUnusable` for another store."""
    watermark = catalog.watermark(postings.generation)
    if store.key_at(watermark.position) != watermark.key:
        raise IndexUnusable("the index was made from another store")
    return watermark.position


class Snapshot:
    """The index as of one commit. It needs no lock on the folder, and threads may share it."""

    kept_text = KEPT_TEXT

    def __init__(self, folder: DataFolder, derived: IndexFolder) -> None:
        self.folder = folder
        self.derived = derived
        self._store = Store(folder, create=False)
        weakref.finalize(self, self._store.close)
        self.postings = PostingsReader(derived.whoosh)
        self._catalog = Catalog(derived.catalog)
        self.position = indexed_position(self._catalog, self.postings, self._store)
        self._lock = Lock()
        # Refers to the store and not to us, so that a snapshot is closed as soon as it is dropped.
        self.copy = partial(_read_copy, self._store, self._lock)
        # The copies that `text` found damaged, and gave as empty so that the rest is still served.
        self.unread: set[int] = set()
        self.text = partial(_read_text, StoredText(self.copy, self.kept_text), self.unread)
        self._flagged: dict[str, BitMap] = {}
        self._remembered = LRUCache[Hashable, BitMap](KEPT_BITMAPS)

    @classmethod
    def open(cls, folder: DataFolder) -> "Snapshot":
        """Open the folder's index. Raises `IndexUnusable` if it is missing, damaged or outdated."""
        while True:
            derived = IndexFolder.current(folder)
            try:
                return cls(folder, derived)
            except IndexUnusable:
                if (
                    IndexFolder.current(folder).root == derived.root
                ):  # else a reindex just swapped it
                    raise

    def is_latest(self) -> bool:
        """Whether the index has had no commit since this snapshot was opened."""
        # This also notices a reindex, which removes the folder that it swaps out.
        return self.postings.is_latest()

    @contextmanager
    def store(self) -> Iterator[Store]:
        """The store as it is now, which may be ahead of this state. Hold it only briefly."""
        with self._lock:
            yield self._store

    def backlog(self) -> int:
        """How many stored copies are new or have changed since this state of the index."""
        with self._lock:
            return self._store.count_after(self.position)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.postings.column("covers"))

    @cached_property
    def commit_months(self) -> dict[str, int]:
        """How many commits each month has, oldest first. All commands ask, so it needs no NumPy."""
        covers = self.postings.values("covers", "category", "time")
        talk = Category.DISCUSSION
        times = sorted(time for _, category, time in covers if category != talk and time != NO_TIME)
        months, start = {}, 0
        while start < len(times):
            month = iso_time(times[start])[:7]
            end = bisect_left(times, f"{month}-32", start, key=iso_time)
            months[month], start = end - start, end
        return months

    @property
    def is_empty(self) -> bool:
        return not (self.flagged("commit") or self.flagged("discussion"))

    def is_partial(self) -> bool:
        """Whether answers may lack stored mail: some is not indexed yet, or is damaged."""
        with self._lock:
            return self._store.position() > self.position or bool(self._store.damaged())

    def results(self, ordinals: Sequence[int]) -> list[Result]:
        return cast("list[Result]", self.records(list(map(self.layout.cover.item, ordinals))))

    def result(self, ordinal: int) -> Result:
        return self.results([ordinal])[0]

    def rows(self, numbers: Sequence[int]) -> list[Row]:
        return cast("list[Row]", self.records(numbers))

    def records(self, numbers: Sequence[int]) -> list[Result | Row]:
        """The records with these row numbers. Raises `IndexUnusable` if one is missing."""
        checkpoint()
        with self._lock:
            return self._catalog.records(numbers)

    def record(self, number: int) -> Result | Row:
        return self.records([number])[0]

    def linked_copies(self, key: str) -> list[int]:
        """The copies that bear on a group of results. Some may be newer than this state."""
        with self._lock:
            return self._catalog.linked_copies(key)

    @cached_property
    def paths(self) -> KnownPaths:
        with self._lock:
            catalogued = self._catalog.paths()
        return KnownPaths(catalogued, self.postings.column("paths"), self.layout)

    def completed(self, commit: Result, file: FileRow) -> FileRow:
        """Return a file's row with shortened paths made whole, where they can be."""
        if not any(path.startswith(SHORTENED) for path in file.paths):
            return file
        repo, old_path = commit.repo or "", file.old_path or ""
        path, old = self.paths.completed(repo, file.path), self.paths.completed(repo, old_path)
        if old and not path and file.path.startswith(SHORTENED):
            # A rename's two paths lost the same beginning.
            beginning = old.removesuffix(old_path.removeprefix(SHORTENED))
            path = beginning + file.path.removeprefix(SHORTENED)
        return replace(file, path=path or file.path, old_path=old or file.old_path)

    def flagged(self, flag: str) -> BitMap:
        """The covers and rows of an `is` term. Callers share the bitmap, so none may change it."""
        if flag not in self._flagged:
            self._flagged[flag] = self.postings.rows("is", flag)
        return self._flagged[flag]

    def remembered(self, key: Hashable, find_rows: Callable[[], BitMap]) -> BitMap:
        """Return what `find_rows` gives. It is not called if the same key was asked for lately."""
        with self._lock:
            rows = self._remembered.get(key)
        if rows is None:
            rows = find_rows()
            with self._lock:
                self._remembered[key] = rows
        return rows.copy()

    @cached_property
    def tests_and_generated(self) -> BitMap:
        return self.flagged("test") | self.flagged("generated")

    @cached_property
    def messages(self) -> BitMap:
        """The covers and rows that have a message: all but the files."""
        return self.layout.covers | self.layout.expanded(self.flagged("discussion"))

    @cached_property
    def partial_commits(self) -> int:
        """How many commits have a diff that is cut or missing."""
        return len(self.layout.ordinals(self.flagged("partial") - self.flagged("discussion")))

    @cached_property
    def mail_counts(self) -> tuple[int, int]:
        """Distinct mails, and how many of them could not be parsed."""
        with self._lock:
            return self._catalog.count_mails()

    def count_unreadable(self, after: int) -> int:
        """How many mails could not be parsed, in the copies numbered above `after`."""
        with self._lock:
            return self._catalog.count_unreadable(after)

    def problems(self) -> list[str]:
        """Damage that only reading every byte of the index shows."""
        damaged = [f"the index file {name} is damaged" for name in self.postings.damaged_files()]
        with self._lock:
            return [*damaged, *(f"the catalog is damaged: {p}" for p in self._catalog.problems())]

    @cached_property
    def repos(self) -> Labels:
        """The repository of each result."""
        return self._labels("repo")

    @cached_property
    def authors(self) -> Labels:
        """Each name in its commonest spelling, with the commits that `author:` finds for it."""
        by_use = sorted((commits, name) for name, commits in self._labels("byline").counts())
        return self._labels("author", {name_key(name): name for _, name in by_use})

    def _labels(self, field: str, names: dict[str, str] | None = None) -> Labels:
        return Labels(self.layout, whole(self.postings.lexicons(field)), names)


def _read_copy(store: Store, lock: Lock, number: int) -> Copy:
    with lock:
        return store.read(number)


def _read_text(texts: StoredText, unread: set[int], ref: TextRef) -> str:
    try:
        return texts.read(ref)
    except DamagedCopy:
        unread.add(ref.copy)
        return ""


class LatestSnapshot:
    """Gives a long-running reader the newest state, and opens each state once."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self._newest: Snapshot | None = None
        self._served: Snapshot | None = None
        self._lock = Lock()

    def get(self) -> Snapshot:
        """Return the newest snapshot that opens. Raises `IndexUnusable` only if none ever has."""
        with self._lock:
            if self._served and self._newest and self._newest.is_latest():
                return self._served
            try:
                self._newest = newest = Snapshot.open(self.folder)
            except IndexUnusable:
                if self._served is None:
                    raise
                return self._served
            # While a lost index is built again, the state that is still open knows more.
            if not (self._served and newest.position < self._served.position and newest.backlog()):
                self._served = newest
            return self._served
