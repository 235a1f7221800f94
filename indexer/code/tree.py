"""The files of a repository at one commit."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice
from posixpath import basename
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pygit2

from indexer.code.git import GitFailed
from indexer.code.objects import UNREADABLE, Objects, TreeEntry, outline_name, outline_of
from indexer.code.outline import Definition, Outline
from indexer.code.symbols import definitions
from indexer.code.table import SymbolTable

if TYPE_CHECKING:
    from indexer.code.codebase import Codebase

T = TypeVar("T")

MAX_USES = 200
MAX_REMEMBERED = 2_000

_DIRECTORY = pygit2.enums.FileMode.TREE
_SUBMODULE = pygit2.enums.FileMode.COMMIT
_PROSE = [f":(exclude)*.{suffix}" for suffix in ("md", "rst", "html", "ipynb", "svg", "log")]
_QUOTED_NAME = '"[A-Za-z0-9_.]+"'
_COMMENT_STARTS = ("//", "/*", "* ", "# ")


class SourceFile:
    """One version of a source file, with its definitions by name."""

    def __init__(self, objects: Objects, path: str, blob: str, outline: Outline) -> None:
        self._objects = objects
        self.path = path
        self.blob = blob
        self.outline = outline

    @cached_property
    def by_name(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for definition in definitions(self.path, self.outline):
            found[definition.name].append(definition)
        return dict(found)

    @cached_property
    def possible_exports(self) -> set[str] | None:
        """For a module that computes its `__all__`, the words that it defines or has as strings."""
        data = self._objects.blob(self.blob) if self.outline.dynamic else None
        if self.outline.exports is not None or not re.search(rb"(?m)^__all__ = \[", data or b""):
            return None
        return {*self.by_name, *map(bytes.decode, re.findall(rb"[\"'](\w+)[\"']", data or b""))}

    def text(self, first: int, last: int) -> str:
        """Some of its lines, counted from 1."""
        lines = (self._objects.blob(self.blob) or b"").split(b"\n", last)
        return b"\n".join(lines[first - 1 : last]).decode(errors="replace")

    def may_hide(self, word: str) -> bool:
        """Whether a part that did not parse, or could not be read, may define `word`."""
        parts = (self.text(first, last) for first, last in self.outline.broken)
        return self.outline is UNREADABLE or any(word in part for part in parts)


class OutlineCache:
    """Source files by blob: from memory, else from the symbol table, else parsed."""

    def __init__(self, objects: Objects, table: SymbolTable) -> None:
        self._objects = objects
        self._table = table
        self.file = lru_cache(maxsize=1_500)(self._file)

    def _file(self, path: str, blob: str) -> SourceFile:
        stored = self._table.outline(outline_name(path, blob))
        outline = stored or outline_of(path, self._objects.blob(blob))
        return SourceFile(self._objects, path, blob, outline)


class Tree:
    def __init__(self, codebase: "Codebase", commit: str) -> None:
        found = codebase.objects.commit(commit)
        if found is None:
            raise codebase.objects.damaged(f"it lacks {commit}")
        self.codebase = codebase
        self.repo = codebase.repo
        self.commit = commit
        self.time = found.commit_time
        self._root = str(found.tree_id)
        self._entry = lru_cache(maxsize=512)(partial(codebase.objects.entry, self._root))
        self._remembered: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out about this tree once. Only so much is kept."""
        known = self._remembered
        if key not in known:
            if len(known) >= MAX_REMEMBERED:
                known = self._remembered = {}
            known[key] = work_out()
        return cast("T", known[key])

    def exists(self, path: str) -> bool:
        """Whether there is a file, directory or submodule at `path`."""
        return self._entry(path.strip("/")) is not None

    def is_directory(self, path: str) -> bool:
        entry = self._entry(path.strip("/"))
        return entry is not None and entry.mode == _DIRECTORY

    def blob(self, path: str) -> str | None:
        """The id of the file at `path`."""
        entry = self._entry(path)
        return entry.id if entry and entry.mode not in (_DIRECTORY, _SUBMODULE) else None

    def read(self, path: str) -> bytes | None:
        blob = self.blob(path)
        return self.codebase.objects.blob(blob) if blob else None

    def source(self, path: str) -> SourceFile | None:
        blob = self.blob(path)
        return self.codebase.outlines.file(path, blob) if blob else None

    def names(self, directory: str) -> list[str]:
        """What a directory holds."""
        return [entry.name for entry in self._entries(directory)]

    def files(self, under: str = "") -> Iterator[str]:
        """The path of every file in a directory and below it."""
        under = under.strip("/")
        return self._walk(self._entries(under), under and f"{under}/")

    def _entries(self, directory: str) -> list[TreeEntry]:
        entry = self._entry(directory) if directory else TreeEntry("", _DIRECTORY, self._root)
        return self.codebase.objects.entries(entry.id) if entry and entry.mode == _DIRECTORY else []

    def _walk(self, entries: list[TreeEntry], prefix: str) -> Iterator[str]:
        for name, mode, id in entries:
            if mode == _DIRECTORY:
                yield from self._walk(self.codebase.objects.entries(id), f"{prefix}{name}/")
            elif mode != _SUBMODULE:
                yield prefix + name

    def contains(self, commit: str) -> bool:
        """Whether a commit of the default branch or a release is this one or an ancestor."""
        codebase = self.codebase
        main = codebase.places(codebase.tips.head)
        if commit in main and self.commit in main:
            return main[commit] >= main[self.commit]
        number = codebase.numbers.get(commit)
        return commit == self.commit or (
            number is not None and number in codebase.ancestors(self.commit)
        )

    @cached_property
    def _pins(self) -> dict[str, str]:
        lines = (self.read(".gitmodules") or b"").decode(errors="replace").splitlines()
        settings = (line.partition("=") for line in lines)
        paths = [value.strip() for key, _, value in settings if key.strip() == "path"]
        entries = {path: self._entry(path) for path in paths}
        return {
            path: entry.id for path, entry in entries.items() if entry and entry.mode == _SUBMODULE
        }

    @cached_property
    def submodules(self) -> dict[str, "Tree"]:
        """By path, the submodules that are mirrored too, each at its pinned commit."""
        others = [each for each in self.codebase.family.values() if each.repo != self.repo]
        return {
            path: other.tree(pin)
            for path, pin in self._pins.items()
            for other in others
            if pin in other.numbers or (other.repo == basename(path) and other.objects.commit(pin))
        }

    @property
    def unread_submodules(self) -> set[str]:
        return self._pins.keys() - self.submodules.keys()

    @property
    def with_submodules(self) -> list["Tree"]:
        return [self, *self.submodules.values()]

    def uses(self, text: str, *paths: str) -> list[tuple[str, int, str]]:
        """The path, number and text of each line of code that has `text` as a whole word.

        Comments and documentation do not count, and at most `MAX_USES` lines are given. `paths`
        are git's patterns. This runs `git grep`, which takes some tenths of a second.
        """
        if re.fullmatch(_QUOTED_NAME, text) and text not in self._quoted_names:
            return []
        key = "uses", text, paths
        return self.remember(key, lambda: list(islice(self._grep(text, paths), MAX_USES)))

    @cached_property
    def _quoted_names(self) -> set[str]:
        """One search for all, since a release may drop thousands of registered strings."""
        return {code for _, _, code in self._grep(_QUOTED_NAME, (), ("-o", "-E"))}

    def _grep(
        self, text: str, paths: tuple[str, ...], how: tuple[str, ...] = ("-w", "-F")
    ) -> Iterator[tuple[str, int, str]]:
        options = ["-z", "-n", "-I", *how]
        command = ["grep", *options, "-e", text, self.commit, "--", *(paths or ["."]), *_PROSE]
        rest = b""
        try:
            for chunk in self.codebase.mirror.stream(command):
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    place, number, code = line.decode(errors="replace").split("\0", 2)
                    if not code.lstrip().startswith(_COMMENT_STARTS):
                        yield place.removeprefix(f"{self.commit}:"), int(number), code[:400]
        except GitFailed as error:
            if error.status != 1:  # which only says that no line has it
                raise
