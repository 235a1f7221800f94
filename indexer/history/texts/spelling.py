"""A name as text: the rows and the lines that spell it."""

import re
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import and_

from pyroaring import BitMap

from indexer.index.snapshot import Snapshot
from indexer.terms.definitions import defines, is_comment
from indexer.terms.names import NAME, fold

_PROSE = (".md", ".rst", ".txt", ".html", ".ipynb", ".log", ".svg", ".lock", "-lock.json")
_TRAILING_COMMENT = re.compile(r" (?://| #) ")


class Spelling:
    """A whole identifier, or several joined by `.` or `::`, in one case."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces: list[str] = NAME.findall(text)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        literal = re.escape(self.text)
        # The literal comes before its look-behind so that `re` can scan for it quickly.
        return re.compile(rf"{literal}(?<!\w{literal})(?!\w)")

    @property
    def is_qualified(self) -> bool:
        return len(self.pieces) > 1

    def rows(self, snapshot: Snapshot, side: str | None = None) -> BitMap:
        """Return the source files that may have it on a changed line, in any case.

        `side` is `removed` or `added`, or None for either.
        """
        if side is None:
            return self.rows(snapshot, "removed") | self.rows(snapshot, "added")
        rows = reduce(and_, (snapshot.postings.rows(side, fold(each)) for each in self.pieces))
        return rows - snapshot.flagged("generated")

    def changed_lines(self, path: str, diff: str) -> Iterator[tuple[str, str]]:
        """Yield the sign and text of each removed or added line that has it in code."""
        at = diff.find("\n@@")
        while at >= 0 and (found := self.pattern.search(diff, at)):
            first = diff.rfind("\n", 0, found.start()) + 1
            at = diff.find("\n", found.end())
            sign, line = diff[first], diff[first + 1 : at if at >= 0 else None]
            if sign in "-+" and is_code(path, line, found.start() - first - 1):
                yield sign, line

    def is_used_on(self, path: str, line: str) -> bool:
        found = self.pattern.search(line)
        return found is not None and is_code(path, line, found.start())

    def is_defined_on(self, line: str) -> bool:
        if "." in self.text and not self.is_quoted_on(line):  # only a string is defined with dots
            return False
        return any(defines(line, *found.span()) for found in self.pattern.finditer(line))

    def is_quoted_on(self, line: str) -> bool:
        return f'"{self.text}"' in line or f"'{self.text}'" in line


def is_code(path: str, line: str, column: int) -> bool:
    """Tell whether a place in a file is outside documentation and comments."""
    if path.endswith(_PROSE) and not path.endswith("CMakeLists.txt"):
        return False
    return not is_comment(line) and not _TRAILING_COMMENT.search(line, 0, column)
