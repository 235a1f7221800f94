"""Read a mirror's commits, trees and blobs in this process, and outline the blobs."""

from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pygit2
from cachetools import LRUCache

from indexer.code.languages import language_of, outline
from indexer.code.outline import Outline
from indexer.errors import StoreError
from indexer.limits import MEGABYTE

# libgit2's limits are for the whole process. Its defaults let it keep 256 MB and map 8 GB.
pygit2.settings.cache_max_size(16 * MEGABYTE)
pygit2.settings.mwindow_size = 8 * MEGABYTE
pygit2.settings.mwindow_mapped_limit = 64 * MEGABYTE
pygit2.settings.cache_object_limit(pygit2.enums.ObjectType.TREE, MEGABYTE // 16)
# Hashing each object again would double the time to read it. Fetching and `verify` check them.
pygit2.settings.enable_strict_hash_verification(False)

# Room for all the code of a tree like TVM's, which `Tree.uses` may search again and again.
KEPT_BLOBS = 48 * MEGABYTE

# Stands for a file whose blob is not in the mirror.
UNREADABLE = Outline(dynamic=True, broken=((1, 1),))


class TreeEntry(NamedTuple):
    name: str
    mode: int
    id: str


class Objects:
    """Opens only the object files, so no setting of the repository is read.

    Raises `StoreError` on meeting a damaged object.
    """

    def __init__(self, mirror: Path) -> None:
        self._mirror = mirror
        self._git = pygit2.Repository()
        self._git.set_odb(pygit2.Odb(str(mirror / "objects")))
        self._blobs = LRUCache[str, bytes](KEPT_BLOBS, len)
        self._lock = Lock()

    def commit(self, id: str) -> pygit2.Commit | None:
        found = self._get(id)
        return found if isinstance(found, pygit2.Commit) else None

    def blob(self, id: str) -> bytes | None:
        found = self._get(id)
        return found.data if isinstance(found, pygit2.Blob) else None

    def kept_blob(self, id: str) -> bytes | None:
        """`blob`, for one that is likely to be read again."""
        with self._lock:
            data = self._blobs.get(id)
        if data is None and (data := self.blob(id)) is not None and len(data) <= KEPT_BLOBS:
            with self._lock:
                self._blobs[id] = data
        return data

    def forget(self) -> None:
        with self._lock:
            self._blobs.clear()

    def entries(self, tree: str) -> list[TreeEntry]:
        found = self._get(tree)
        return list(map(_entry, found)) if isinstance(found, pygit2.Tree) else []

    def tree(self, id: str) -> pygit2.Tree:
        found = self._get(id)
        if not isinstance(found, pygit2.Tree):
            raise self.damaged(f"it lacks the tree {id}")
        return found

    def entry(self, tree: pygit2.Tree, path: str) -> TreeEntry | None:
        """What a tree has at a path, at any depth."""
        try:
            return _entry(tree[path])
        except (KeyError, ValueError):
            return None
        except (pygit2.GitError, OSError) as error:
            raise self.damaged(error) from error

    def damaged(self, cause: object) -> StoreError:
        return StoreError(
            f"The mirror of {self._mirror.stem} is damaged: {cause}. Run `patchtrail verify`."
        )

    def _get(self, id: str) -> pygit2.Object | None:
        try:
            return self._git.get(id)
        except (pygit2.GitError, OSError) as error:
            raise self.damaged(error) from error


def map_sparingly() -> None:
    """Map less of the packs from now on, in a process that must be small."""
    pygit2.settings.mwindow_size = 2 * MEGABYTE
    pygit2.settings.mwindow_mapped_limit = 16 * MEGABYTE


def _entry(found: pygit2.Object) -> TreeEntry:
    return TreeEntry(
        (found.raw_name or b"").decode(errors="replace"), found.filemode or 0, str(found.id)
    )


def outline_of(path: str, data: bytes | None) -> Outline:
    """The outline of a blob's bytes, in the language that `path` has."""
    language = language_of(path)
    return UNREADABLE if language is None or data is None else outline(language, data)


def outline_name(path: str, blob: str) -> bytes:
    """What an outline is cached under. The same bytes may be read in two languages."""
    return bytes.fromhex(blob) + str(language_of(path)).encode()
