"""The append-only store of copies, in SQLite, compressed one by one."""

import sqlite3
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Self

import zstandard
from msgspec.structs import astuple

from indexer.errors import DamagedCopy, StoreError
from indexer.folder import DataFolder
from indexer.limits import MEGABYTE
from indexer.store.copies import Copy, Form, Origin
from indexer.store.database import connect, enable_wal, is_damage, transaction

FORMAT_VERSION = 1

SCHEMA = """
CREATE TABLE copies (
    id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, form TEXT NOT NULL,
    size INTEGER NOT NULL, data BLOB NOT NULL
);
CREATE TABLE origins (
    position INTEGER PRIMARY KEY, copy INTEGER NOT NULL REFERENCES copies,
    list TEXT, archive TEXT, permalink TEXT, epoch INTEGER, envelope INTEGER
);
CREATE INDEX origins_by_copy ON origins (copy);
CREATE INDEX origins_by_permalink ON origins (permalink) WHERE permalink IS NOT NULL;
CREATE TABLE notes (
    topic TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (topic, key)
) WITHOUT ROWID
"""

Arrival = tuple[Copy, Origin]

_BATCH_BYTES = 8 * MEGABYTE
_BATCH_COPIES = 2000


class Store:
    """The stored copies and their origins. Use it from one thread at a time.

    Origins are numbered as they arrive. That number, the *position*, tells the index what it
    has yet to read.
    """

    def __init__(self, folder: DataFolder, *, create: bool = True) -> None:
        """Raises `StoreError` if the store is unreadable, or is missing and not to be created."""
        self.path = folder.store
        if create:
            folder.root.mkdir(parents=True, exist_ok=True)
        elif not self.path.exists():
            raise self._missing()
        self.db = connect(self.path, create=create)
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True)
        self._decompressor = zstandard.ZstdDecompressor()
        self._remembered: dict[int, Copy] = {}
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _missing(self) -> StoreError:
        return StoreError(
            f"There is no mail in {self.path.parent} yet. Check --data, or run"
            " `patchtrail crawl` or `import`."
        )

    def _prepare(self, create: bool) -> None:
        try:
            version = self._version()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self.path} is damaged ({error}). Restore a backup.") from error
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format {version}, and this Patchtrail reads up to format"
                f" {FORMAT_VERSION}. Upgrade Patchtrail; the store was left untouched."
            )
        if version == 0:
            if not create:
                raise self._missing()
            # Each copy leaves part of a page empty, so small pages save a fourteenth of the file.
            self.db.execute("PRAGMA page_size = 1024")
            enable_wal(self.db)
            with self.transaction():
                if self._version() == 0:  # unless another process was quicker
                    for statement in SCHEMA.split(";"):
                        self.db.execute(statement)
                    self.db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _version(self) -> int:
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def transaction(self) -> AbstractContextManager[None]:
        """Group writes so that all or none are stored. It can be nested."""
        return transaction(self.db)

    def add(self, copy: Copy, origin: Origin) -> bool:
        """Store a copy, and return whether it is new.

        What is known already changes nothing, unless the stored bytes are damaged: it mends those.
        """
        with self.transaction():
            known = self.db.execute("SELECT id FROM copies WHERE key = ?", [copy.key]).fetchone()
            if known is None:
                number = self.db.execute(
                    "INSERT INTO copies (key, form, size, data) VALUES (?, ?, ?, ?)",
                    [copy.key, copy.form, len(copy.data), self._compressor.compress(copy.data)],
                ).lastrowid
            else:
                number = known[0]
                if self._is_damaged(number):
                    self.db.execute(
                        "UPDATE copies SET form = ?, size = ?, data = ? WHERE id = ?",
                        [copy.form, len(copy.data), self._compressor.compress(copy.data), number],
                    )
                    self.db.execute(
                        "DELETE FROM notes WHERE topic = 'damaged' AND key = ?", [str(number)]
                    )
                elif any(_says_no_more(origin, other) for other in self.origins(number)):
                    return False
            self.db.execute(
                "INSERT INTO origins VALUES (NULL, ?, ?, ?, ?, ?, ?)", [number, *astuple(origin)]
            )
        return known is None

    def read(self, number: int) -> Copy:
        """Return a copy. Raises `DamagedCopy` if it fails its checksum, and notes it as damaged."""
        try:
            return self._remembered.get(number) or self._unpack(number)
        except DamagedCopy:
            if str(number) not in dict(self.notes("damaged")):
                with suppress(sqlite3.OperationalError):  # a full disk must not hide the cause
                    self.set_note("damaged", str(number), "")
            raise

    @contextmanager
    def remembering(self, copies: dict[int, Copy]) -> Iterator[None]:
        """Within the block, `read` gives these copies, just stored, without unpacking them."""
        self._remembered = copies
        try:
            yield
        finally:
            self._remembered = {}

    def damaged(self) -> list[int]:
        """The copies that any process has found damaged, and that `add` has not mended since."""
        return sorted(filter(self._is_damaged, (int(key) for key, _ in self.notes("damaged"))))

    def find_damaged(self, numbers: Iterable[int]) -> list[int]:
        """Read some copies, and return those that are damaged."""
        found = []
        for number in numbers:
            try:
                self.read(number)
            except DamagedCopy:
                found.append(number)
        return found

    def overwrite(self, number: int, copy: Copy) -> None:
        """Put another copy in the place of a damaged one that nothing needs any more."""
        self.db.execute(
            "UPDATE copies SET key = ?, form = ?, size = ?, data = ? WHERE id = ?",
            [copy.key, copy.form, len(copy.data), self._compressor.compress(copy.data), number],
        )

    def _is_damaged(self, number: int) -> bool:
        try:
            self._unpack(number)
        except DamagedCopy:
            return True
        return False

    def _unpack(self, number: int) -> Copy:
        try:
            form, key, size, packed = self.db.execute(
                "SELECT form, key, size, CAST(data AS BLOB) FROM copies WHERE id = ?", [number]
            ).fetchone()
            # Checked first, because zstd sets aside as much memory as the frame claims.
            if zstandard.frame_content_size(packed) != size:
                raise ValueError("it is not of the size recorded")
            return Copy(Form(form), key, self._decompressor.decompress(packed))
        except (zstandard.ZstdError, ValueError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.Error) and not is_damage(error):
                raise
            raise DamagedCopy(f"Copy {number} in {self.path} is damaged ({error}).") from error

    def origins(self, number: int) -> list[Origin]:
        rows = self.db.execute(
            "SELECT list, archive, permalink, epoch, envelope FROM origins WHERE copy = ?", [number]
        )
        return [Origin(*row) for row in rows]

    def origins_until(self, position: int) -> Iterator[tuple[int, Form, Origin]]:
        """Number, form and origin of everything that had arrived by a position, in order."""
        rows = self.db.execute(
            "SELECT id, form, list, archive, permalink, epoch, envelope"
            " FROM origins JOIN copies ON copy = id WHERE position <= ? ORDER BY position",
            [position],
        )
        return ((number, Form(form), Origin(*origin)) for number, form, *origin in rows)

    def numbers(self) -> list[int]:
        """The number of every copy, in order of arrival."""
        return [number for (number,) in self.db.execute("SELECT id FROM copies ORDER BY id")]

    def last_number(self) -> int:
        """The number of the newest copy, or 0 in an empty store."""
        return int(self.db.execute("SELECT max(id) FROM copies").fetchone()[0] or 0)

    def with_permalink(self, permalink: str) -> list[tuple[int, Form]]:
        """The number and form of each copy that has this permalink."""
        rows = self.db.execute(
            "SELECT DISTINCT id, form FROM origins JOIN copies ON copy = id WHERE permalink = ?",
            [permalink],
        )
        return [(number, Form(form)) for number, form in rows]

    def crawled(self, address: str, epochs: range) -> list[tuple[int, Form, str | None]]:
        """Number, form and permalink of the copies that an archive served for a list and time."""
        rows = self.db.execute(
            "SELECT DISTINCT id, form, permalink FROM origins JOIN copies ON copy = id"
            " WHERE list = ? AND archive IS NOT NULL AND epoch >= ? AND epoch < ?",
            [address, epochs.start, epochs.stop],
        )
        return [(number, Form(form), permalink) for number, form, permalink in rows]

    def position(self) -> int:
        """The position of the newest origin, or 0 in an empty store."""
        return int(self.db.execute("SELECT max(position) FROM origins").fetchone()[0] or 0)

    def count_after(self, position: int) -> int:
        """How many copies have arrived, or gained an origin, after a position."""
        query = "SELECT count(DISTINCT +copy) FROM origins WHERE position > ?"
        return int(self.db.execute(query, [position]).fetchone()[0])

    def key_at(self, position: int) -> bytes | None:
        """Return the key of the copy stored at a position, by which an index knows its store."""
        row = self.db.execute(
            "SELECT key FROM origins JOIN copies ON copy = id WHERE position = ?", [position]
        ).fetchone()
        return row[0] if row else None

    def arrivals(self, after: int, limit: int) -> list[tuple[int, int, int]]:
        """Position, copy number and size of what arrived after a position."""
        return self.db.execute(
            "SELECT position, copy, size FROM origins JOIN copies ON copy = id"
            " WHERE position > ? ORDER BY position LIMIT ?",
            [after, limit],
        ).fetchall()

    def notes(self, topic: str) -> Iterator[tuple[str, str]]:
        """Yield the keys and values under a topic, such as the crawl's state for each month."""
        yield from self.db.execute(
            "SELECT key, value FROM notes WHERE topic = ? ORDER BY key", [topic]
        ).fetchall()

    def set_note(self, topic: str, key: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", [topic, key, value])


def _says_no_more(origin: Origin, other: Origin) -> bool:
    pairs = zip(astuple(origin), astuple(other), strict=True)
    return all(mine is None or mine == theirs for mine, theirs in pairs)


def store_all(
    store: Store,
    arrivals: Iterable[Arrival],
    uncounted: Container[Form] = (),
    between: Callable[[], None] = lambda: None,
) -> tuple[int, int]:
    """Store copies in batches, and call `between` after each but the last.

    Return how many came, and how many of them were new.
    """
    batch: list[Arrival] = []
    size = read = new = 0
    for copy, origin in arrivals:
        batch.append((copy, origin))
        size += len(copy.data)
        read += copy.form not in uncounted
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_COPIES:
            stored = _write(store, batch)
            new += sum(copy.form not in uncounted for copy in stored.values())
            batch, size = [], 0
            with store.remembering(stored):
                between()
    return read, new + sum(copy.form not in uncounted for copy in _write(store, batch).values())


def _write(store: Store, batch: list[Arrival]) -> dict[int, Copy]:
    """Store a batch, and return its new copies by number."""
    with store.transaction():
        first = store.last_number() + 1
        return dict(enumerate((copy for copy, origin in batch if store.add(copy, origin)), first))
