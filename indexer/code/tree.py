"""The files of a repository at one commit."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from fnmatch import translate
from functools import cached_property, lru_cache, partial
from itertools import islice
from operator import attrgetter
from posixpath import basename
from typing import TYPE_CHECKING, Any, TypeVar

import pygit2

from indexer.code.languages import MAX_BYTES
from indexer.code.objects import UNREADABLE, Objects, TreeEntry, outline_name, outline_of
from indexer.code.outline import Definition, Import, Outline
from indexer.code.symbol_table import SymbolTable
from indexer.code.symbols import definitions
from indexer.progress import checkpoint

if TYPE_CHECKING:
    from indexer.code.codebase import Codebase
    from indexer.code.word_filter import WordIndex

T = TypeVar("T")

MAX_USES = 200
MAX_REMEMBERED = 2_000
# Listing the words of a tree takes about as long as searching it so many times.
SEARCHES_BEFORE_INDEX = 40

_UNKNOWN = object()
_DIRECTORY = pygit2.enums.FileMode.TREE
_SUBMODULE = pygit2.enums.FileMode.COMMIT
_NOT_FILES = {int(_DIRECTORY), int(_SUBMODULE)}
_LINK = pygit2.enums.FileMode.LINK
_PROSE = (".md", ".rst", ".html", ".ipynb", ".svg", ".log")
_QUOTED_NAME = re.compile(rb'"[A-Za-z0-9_.]+"')
_DEFINED = re.compile(rb"(?:def|class)[ \t]+([\w\x80-\xff]+)")
_COMMENT_STARTS = ("//", "/*", "* ", "# ")


class SourceFile:
    """One version of a source file, with its definitions by name."""

    def __init__(self, objects: Objects, path: str, blob: str, outline: Outline) -> None:
        self._objects = objects
        self.path = path
        self.blob = blob
        self.outline = outline
        self._texts: dict[tuple[int, int], str] = {}

    @cached_property
    def by_name(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for definition in definitions(self.path, self.outline):
            found[definition.name].append(definition)
        return dict(found)

    @cached_property
    def _imports(self) -> dict[str, list[Import]]:
        found = defaultdict(list)
        for each in self.outline.imports:
            found[each.name].append(each)
        stars = found.pop("*", [])
        ordered = partial(sorted, key=attrgetter("line"), reverse=True)
        return {name: ordered(own + stars) for name, own in [*found.items(), ("*", [])]}

    def imports_of(self, name: str) -> list[Import]:
        """The imports that may bind a name, its own and those of `*`, the last first."""
        return self._imports.get(name) or self._imports["*"]

    @cached_property
    def imported_through(self) -> dict[str, set[str]]:
        """For each module on the way of an import, the packages in which it is written."""
        found = defaultdict(set)
        for parts in (each.source.split(".") for each in self.outline.imports):
            for at in range(1, len(parts)):
                found[parts[at]].add(".".join(parts[:at]))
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
        if (first, last) not in self._texts:
            lines = (self._objects.kept_blob(self.blob) or b"").split(b"\n", last)
            self._texts[first, last] = b"\n".join(lines[first - 1 : last]).decode(errors="replace")
        return self._texts[first, last]

    def may_hide(self, word: str) -> bool:
        """Whether a part that did not parse, or could not be read, may define `word`."""
        if not self.outline.broken:
            return False
        parts = (self.text(first, last) for first, last in self.outline.broken)
        return self.outline is UNREADABLE or any(word in part for part in parts)


class OutlineCache:
    """Source files by blob: from memory, else from the symbol table, else parsed."""

    def __init__(self, objects: Objects, table: SymbolTable) -> None:
        self._objects = objects
        self._table = table
        self.file = lru_cache(maxsize=1_500)(self._file)
        self.statements = lru_cache(maxsize=500)(self._statements)

    def _file(self, path: str, blob: str) -> SourceFile:
        stored = self._table.outline(outline_name(path, blob))
        outline = stored or outline_of(path, self._objects.blob(blob))
        return SourceFile(self._objects, path, blob, outline)

    def _statements(self, path: str, blob: str) -> SourceFile:
        """A Python file without its functions and classes, which are most of the parsing."""
        from indexer.code.languages.python_source import without_definitions

        data = self._objects.kept_blob(blob)
        if data is None or len(data) > MAX_BYTES:
            return self.file(path, blob)
        return SourceFile(self._objects, path, blob, outline_of(path, without_definitions(data)))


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
        root = codebase.objects.tree(self._root)
        self._entry = lru_cache(maxsize=512)(partial(codebase.objects.entry, root))
        self._remembered: dict[Hashable, Any] = {}
        self._searches = 0

    def remember(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out about this tree once. Only so much is kept."""
        found: T = self._remembered.get(key, _UNKNOWN)
        if found is _UNKNOWN:
            if len(self._remembered) >= MAX_REMEMBERED:
                self._remembered = {}
            found = self._remembered[key] = work_out()
        return found

    def forget(self) -> None:
        self._remembered = {}

    def exists(self, path: str) -> bool:
        """Whether there is a file, directory or submodule at `path`."""
        return self._entry(path.strip("/")) is not None

    def is_directory(self, path: str) -> bool:
        entry = self._entry(path.strip("/"))
        return entry is not None and entry.mode == _DIRECTORY

    def blob(self, path: str) -> str | None:
        """The id of the file at `path`."""
        entry = self._entry(path)
        return entry.id if entry and entry.mode not in _NOT_FILES else None

    def read(self, path: str) -> bytes | None:
        blob = self.blob(path)
        return self.codebase.objects.kept_blob(blob) if blob else None

    def source(self, path: str) -> SourceFile | None:
        blob = self.blob(path)
        return self.codebase.outlines.file(path, blob) if blob else None

    def source_binding(self, path: str, name: str) -> SourceFile | None:
        """A Python file, or at least as much of it as may bind a global name.

        This is for a file that the symbol table lacks, such as a test, which must be parsed.
        """
        blob = self.blob(path)
        if blob is None or name.encode() in self._defined(blob):
            return self.source(path)
        return self.codebase.outlines.statements(path, blob)

    def _defined(self, blob: str) -> set[bytes]:
        data = self.codebase.objects.kept_blob(blob) or b""
        return self.remember(("defined", blob), lambda: set(_DEFINED.findall(data)))

    def names(self, directory: str) -> list[str]:
        """What a directory holds."""
        return [entry.name for entry in self._entries(directory)]

    def files(self, under: str = "") -> Iterator[str]:
        """The path of every file in a directory and below it."""
        under = under.strip("/")
        return (path for path, _ in self._walk(self._entries(under), under and f"{under}/"))

    def _entries(self, directory: str) -> list[TreeEntry]:
        entry = self._entry(directory) if directory else TreeEntry("", _DIRECTORY, self._root)
        return self.codebase.objects.entries(entry.id) if entry and entry.mode == _DIRECTORY else []

    def _walk(self, entries: list[TreeEntry], prefix: str) -> Iterator[tuple[str, TreeEntry]]:
        for entry in entries:
            path = prefix + entry.name
            if entry.mode == _DIRECTORY:
                yield from self._walk(self.codebase.objects.entries(entry.id), f"{path}/")
            elif entry.mode != _SUBMODULE:
                yield path, entry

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

    @cached_property
    def with_submodules(self) -> list["Tree"]:
        return [self, *self.submodules.values()]

    def uses(self, text: str, paths: str = "*") -> list[tuple[str, int, str]]:
        """The path, number and text of each line of code that has `text` as a whole word.

        Comments and documentation do not count, and at most `MAX_USES` lines are given. `paths`
        is a pattern whose `*` matches `/` too. The first search reads all those files.
        """
        word = text.encode()
        if _QUOTED_NAME.fullmatch(word) and word not in self._quoted_names:
            return []
        key = "uses", text, paths
        return self.remember(key, lambda: list(islice(self._lines_with(word, paths), MAX_USES)))

    @cached_property
    def _quoted_names(self) -> set[bytes]:
        """One search for all, since a release may drop thousands of registered strings."""
        return {name for _, data in self.code() for name in _QUOTED_NAME.findall(data)}

    def _lines_with(self, word: bytes, paths: str) -> Iterator[tuple[str, int, str]]:
        # The literal comes before its look-behind so that `re` can scan for it quickly.
        rest_of_line = re.compile(rb"%b(?<!\w%b)(?!\w).*" % (re.escape(word), re.escape(word)))
        self._searches += 1
        numbers = self._words.having(word) if self._searches > SEARCHES_BEFORE_INDEX else None
        files = self._code_files if numbers is None else [self._code_files[n] for n in numbers]
        # Without the index, the next search reads the same files.
        for path, data in self._read_code(files, paths, keep=numbers is None):
            number, counted = 1, 0
            for found in rest_of_line.finditer(data) if word in data else ():
                start = data.rfind(b"\n", 0, found.start()) + 1
                number, counted = number + data.count(b"\n", counted, start), start
                code = data[start : found.end()].decode(errors="replace")
                if not code.lstrip().startswith(_COMMENT_STARTS):
                    yield path, number, code[:400]

    def expect_searches(self) -> None:
        """Have `uses` list the words at once, which takes less memory than keeping the files."""
        self._searches += SEARCHES_BEFORE_INDEX

    @cached_property
    def _words(self) -> "WordIndex":
        from indexer.code.word_filter import WordIndex

        return WordIndex(map(self._code_in, (blob for _, blob in self._code_files)))

    def code(self) -> Iterator[tuple[str, bytes]]:
        """The path and bytes of each file that is not prose. A binary one is given as empty."""
        return ((path, self._code_in(blob)) for path, blob in self._code_files)

    def _read_code(
        self, files: list[tuple[str, str]], paths: str, *, keep: bool
    ) -> Iterator[tuple[str, bytes]]:
        fits = re.compile(translate(paths)).match
        return ((path, self._code_in(blob, keep=keep)) for path, blob in files if fits(path))

    def _code_in(self, blob: str, *, keep: bool = False) -> bytes:
        checkpoint()
        objects = self.codebase.objects
        if (data := objects.kept_blob(blob) if keep else objects.blob(blob)) is None:
            raise objects.damaged(f"it lacks {blob}")
        return data if data.find(b"\0", 0, 8000) < 0 else b""  # as git tells

    @cached_property
    def _code_files(self) -> list[tuple[str, str]]:
        return [
            (path, entry.id)
            for path, entry in self._walk(self._entries(""), "")
            if entry.mode != _LINK and not path.endswith(_PROSE)
        ]
