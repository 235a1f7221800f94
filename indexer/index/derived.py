"""The folder that holds one catalog and its Whoosh index, and which such folder is in use."""

import os
import re
import shutil
from pathlib import Path

from indexer.errors import IndexUnusable
from indexer.folder import DataFolder

POINTER = "current"
_NAME = re.compile("[0-9a-f]{12}")


class Derived:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.catalog = root / "catalog.sqlite"
        self.whoosh = root / "whoosh"

    @classmethod
    def current(cls, folder: DataFolder) -> "Derived":
        try:
            name = (folder.derived / POINTER).read_bytes()
        except FileNotFoundError:
            name = b""
        if not name.isalnum():
            raise IndexUnusable("there is no index yet")
        return cls(folder.derived / name.decode())

    @classmethod
    def fresh(cls, folder: DataFolder) -> "Derived":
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
