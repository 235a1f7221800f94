"""The data folder: where each thing lives in it, which index is in use, and who may write."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from indexer.errors import Busy, IndexUnusable

# Longer than `is_abandoned` holds a lock, so that asking never turns a writer away.
LOCK_PATIENCE_SECONDS = 0.25

Writer = Literal["crawl", "fetch", "indexer", "outliner"]

POINTER = "current"
_NAME = re.compile("[0-9a-f]{12}")


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().absolute()
        self.store = self.root / "store.sqlite"
        self.settings = self.root / "settings.toml"
        self.derived = self.root / "derived"
        self.mirrors = self.root / "mirrors"

    @classmethod
    def default(cls) -> "DataFolder":
        """Return the folder that PATCHTRAIL_DATA names, or else the user's own data folder."""
        if chosen := os.environ.get("PATCHTRAIL_DATA"):
            return cls(Path(chosen))
        from platformdirs import user_data_path

        return cls(user_data_path("patchtrail", appauthor=False))

    @contextmanager
    def lock(self, writer: Writer, *, wait: bool = False) -> Iterator[None]:
        """Hold one kind of writer's lock. Raises `Busy` if it is taken, unless `wait`."""
        # Imported late: readers take no lock, and a search should start quickly.
        from filelock import FileLock, Timeout

        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / f"{writer}.lock")
        try:
            lock.acquire(timeout=-1 if wait else LOCK_PATIENCE_SECONDS)
        except Timeout:
            raise Busy(f"Another {writer} is at work in {self.root}. Try again later.") from None
        try:
            yield
        finally:
            lock.release()

    def is_abandoned(self, writer: Writer) -> bool:
        """Whether a writer's lock is there and certainly free."""
        from filelock import FileLock

        path = self.root / f"{writer}.lock"
        if not path.exists():
            return False
        try:
            with FileLock(path, blocking=False):
                return True
        except OSError:  # it is held, or is not ours to open
            return False


class IndexFolder:
    """One catalog and its Whoosh index, in a folder of their own under `derived/`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.catalog = root / "catalog.sqlite"
        self.whoosh = root / "whoosh"

    @classmethod
    def current(cls, folder: DataFolder) -> "IndexFolder":
        """Return the index in use. Raises `IndexUnusable` if there is none."""
        try:
            name = (folder.derived / POINTER).read_bytes()
        except FileNotFoundError:
            name = b""
        if not name.isalnum():
            raise IndexUnusable("there is no index yet")
        return cls(folder.derived / name.decode())

    @classmethod
    def fresh(cls, folder: DataFolder) -> "IndexFolder":
        derived = cls(folder.derived / os.urandom(6).hex())
        derived.root.mkdir(parents=True)
        return derived

    def make_current(self) -> None:
        draft = self.root / POINTER
        draft.write_text(self.root.name)
        draft.replace(self.root.parent / POINTER)
        self.remove_leftovers()

    def remove_leftovers(self) -> None:
        """Drop other indexes and what killed writers left. Only the indexer may call this."""
        for other in self.root.parent.iterdir():
            # In a folder copied from someone else, `derived` could be a link to anywhere.
            if _NAME.fullmatch(other.name) and other != self.root:
                # Windows keeps files that a reader has open; a later call removes them.
                shutil.rmtree(other, ignore_errors=True)
        for draft in self.whoosh.glob("*.toc.*"):
            draft.unlink()
