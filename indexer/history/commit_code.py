"""What a mirror adds to one commit: the whole text of its files, and the symbols that it changed.

A damaged mirror adds nothing, so that the stored diff can still be read.
Every search loads this module, so git and the parsers are imported only when needed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from indexer.errors import IndexUnusable, StoreError
from indexer.history.views import SymbolGroup
from indexer.index.rows import FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_ROW_TEXT
from indexer.search.views import FileView

if TYPE_CHECKING:
    from indexer.code.tree import Tree

_WHOLE_ID = re.compile(r"[0-9a-f]{40}")


class NewFiles:
    """The files of a commit as it left them."""

    def __init__(self, snapshot: Snapshot, commit: Result) -> None:
        self._snapshot = snapshot
        self._commit = commit

    @cached_property
    def _tree(self) -> Tree | None:
        return _mirrored(self._snapshot, self._commit)

    def _read(self, path: str) -> bytes | None:
        with suppress(StoreError):
            return self._tree.read(path) if self._tree else None
        return None

    def lines(self, file: FileRow) -> list[str] | None:
        """Return a file's lines, if a mirror has it and its diff omits only unchanged lines."""
        if not file.diff or file.cut or file.binary or file.status in ("added", "deleted"):
            return None
        # A merge's combined diff leaves out changes too.
        if not self._snapshot.text(file.diff).startswith("diff --git "):
            return None
        data = self._read(file.path)
        if not data or len(data) > MAX_ROW_TEXT or b"\0" in data:
            return None
        return data.decode(errors="replace").removesuffix("\n").split("\n")


def changed_symbols(
    snapshot: Snapshot, commit: Result, files: Sequence[FileView], limit: int
) -> list[SymbolGroup] | None:
    """Return the symbols that a commit changed, at most `limit` for each kind of change.

    `files` are all the commit's files. Returns None if no sound mirror has the commit.
    """
    with suppress(StoreError, IndexUnusable):
        if tree := _mirrored(snapshot, commit):
            from indexer.history.symbols.changed import symbol_groups

            return symbol_groups(tree, files, limit)
    return None


def _mirrored(snapshot: Snapshot, commit: Result) -> Tree | None:
    if not _WHOLE_ID.fullmatch(commit.id) or not snapshot.folder.mirrors.is_dir():
        return None
    from indexer.code.codebase import codebases

    codebase = codebases(snapshot.folder).get(commit.repo or "")
    return codebase.tree(commit.id) if codebase and codebase.objects.commit(commit.id) else None
