"""Find and read the user's source files."""

import os
import re
import tokenize
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from indexer.code.languages import MAX_BYTES, language_of
from indexer.code.outline import Language
from indexer.errors import QueryError
from indexer.upgrade.check.views import Skipped

_LANGUAGES = (Language.PYTHON, Language.CPP)
_NEWLINE = re.compile(r"\r\n?|\n")
# A folder that has one of these is another project: a submodule, or an environment.
_FOREIGN = {".git", "pyvenv.cfg", "conda-meta"}

_Rules = list[tuple[Path, GitIgnoreSpec]]  # each with the folder that it is relative to


class TextEdit(NamedTuple):
    """Put `text` in the place of some characters of a source."""

    start: int
    end: int
    text: str


class UserFile:
    """One file as text, with its line endings as they are. Offsets count characters."""

    def __init__(self, file: Path, root: Path, data: bytes) -> None:
        """`root` is the top of its project. Raises `SyntaxError` or `ValueError` if not text."""
        self.file = file
        self.root = root
        self.data = data
        self.path = _shown(file)
        self.language = language_of(file.name)
        if b"\0" in data:
            raise ValueError("it is binary, or UTF-16")
        if self.language is Language.PYTHON:
            self.encoding = tokenize.detect_encoding(BytesIO(data).readline)[0]
            self.text = data.decode(self.encoding)
        else:
            self.encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"
            self.text = data.decode(self.encoding, "surrogateescape")

    @classmethod
    def read(cls, file: Path, root: Path) -> "UserFile":
        """Raises `OSError` too."""
        if not file.is_file():
            raise ValueError("it is no regular file")
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
        return cls(file, root, file.read_bytes())

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(found.end() for found in _NEWLINE.finditer(self.text))]

    @cached_property
    def newline(self) -> str:
        found = _NEWLINE.search(self.text)
        return found[0] if found else "\n"

    @cached_property
    def is_editable(self) -> bool:
        """Whether its encoding gives the same bytes back, which a few do not."""
        return self.edited([]) == self.data

    def offset(self, line: int, byte: int) -> int:
        """The offset of a place as `ast` gives it: a line, and bytes of UTF-8 into it."""
        start = self._starts[line - 1]
        return start + len(self.text[start : start + byte].encode()[:byte].decode())

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both from 1."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def line_around(self, offset: int) -> tuple[int, int]:
        """Where the line that holds an offset starts, and where its line ending does."""
        ending = _NEWLINE.search(self.text, offset)
        start = self._starts[bisect_right(self._starts, offset) - 1]
        return start, ending.start() if ending else len(self.text)

    def edited(self, edits: Iterable[TextEdit]) -> bytes:
        """The file's bytes after some edits, which must not overlap."""
        pieces, done = [], 0
        for start, end, text in sorted(set(edits)):
            assert start >= done, f"edits overlap in {self.path}"
            pieces += [self.text[done:start], text]
            done = end
        return "".join([*pieces, self.text[done:]]).encode(self.encoding, "surrogateescape")


def read_sources(paths: Iterable[str | Path], skipped: list[Skipped]) -> list[UserFile]:
    """The Python and C++ at or under some paths, each file once. Failures go to `skipped`.

    A file that is named is read even if git ignores it. Links in a folder are not followed.
    Raises `QueryError` if a path does not exist, or if there is no such code at all.
    """
    files: dict[Path, Path] = {}
    for given in paths:
        if not (path := Path(os.path.realpath(given))).exists():
            raise QueryError(f"There is no file or folder {given}.")
        folder = path if path.is_dir() else path.parent
        above = [folder, *folder.parents]
        root = next((each for each in above if (each / ".git").exists()), folder)
        rules = _rules(root, root / ".git/info/exclude")
        for each in reversed(above[1 : above.index(root) + 1]):
            rules += _rules(each, each / ".gitignore")
        for file in _walk(path, rules, skipped) if path.is_dir() else [path]:
            if language_of(file.name) in _LANGUAGES:
                files.setdefault(file, root)
    if not files and not skipped:
        raise QueryError("There is no Python or C++ file to check there, or git ignores them all.")
    sources = []
    for file, root in files.items():
        try:
            sources.append(UserFile.read(file, root))
        except (OSError, SyntaxError, ValueError, LookupError) as error:
            skipped.append(skip(file, error))
    return sources


def skip(file: Path, error: Exception, harmless: bool = False) -> Skipped:
    if isinstance(error, SyntaxError) and error.lineno:
        return Skipped(_shown(file), f"line {error.lineno}: {error.msg}", harmless)
    reason = error.strerror if isinstance(error, OSError) else None
    return Skipped(_shown(file), reason or str(error) or "it is nested too deeply", harmless)


def _walk(folder: Path, rules: _Rules, skipped: list[Skipped], top: bool = True) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        skipped.append(skip(folder, error))
        return
    if not top and any(entry.name in _FOREIGN for entry in entries):
        return
    rules = rules + _rules(folder, folder / ".gitignore")
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name != ".git" and not _is_ignored(f"{entry.path}/", rules):
                yield from _walk(Path(entry), rules, skipped, top=False)
        elif language_of(entry.name) and not (entry.is_symlink() or _is_ignored(entry.path, rules)):
            yield Path(entry)


def _rules(folder: Path, file: Path) -> _Rules:
    try:
        lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    except OSError:
        return []
    patterns: list[GitIgnoreSpecPattern] = []
    for line in lines:
        with suppress(ValueError):  # git passes over a malformed pattern too
            patterns.append(GitIgnoreSpecPattern(line))
    # The other backends refuse a file name that is not UTF-8.
    return [(folder, GitIgnoreSpec(patterns, backend="simple"))]


def _is_ignored(path: str, rules: _Rules) -> bool:
    """The innermost `.gitignore` that has a say decides."""
    for folder, spec in reversed(rules):
        if (verdict := spec.check_file(path.removeprefix(str(folder))).include) is not None:
            return verdict
    return False


def _shown(file: Path) -> str:
    """A path as reports give it: from the working directory, if it is in there."""
    path = str(file).removeprefix(os.path.join(Path.cwd(), ""))  # noqa: PTH118
    return os.fsencode(path).decode(errors="replace").replace(os.sep, "/")
