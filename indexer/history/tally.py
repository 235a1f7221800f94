"""Count one name in one file's diff."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import and_

from msgspec import Struct
from pyroaring import BitMap

from indexer.index.snapshot import Snapshot
from indexer.terms.definitions import defines, is_comment
from indexer.terms.names import NAME, fold

_PROSE = (".md", ".rst", ".txt", ".html", ".ipynb", ".log", ".svg", ".lock", "-lock.json")
_TYPE = re.compile(r"(?:\w+ )?(?:class|struct|enum|using|typedef) ")
_TRAILING_COMMENT = re.compile(r" (?://| #) ")


class Name:
    """A whole identifier, or a dotted or `::` name, in one spelling."""

    def __init__(self, text: str, *, whole: bool = True) -> None:
        self.text = text
        self.pieces: list[str] = NAME.findall(text)
        literal = re.escape(text)
        # The literal comes before its look-behind so that `re` can scan for it quickly.
        self.pattern = re.compile(rf"{literal}(?<!\w{literal})" + r"(?!\w)" * whole)

    @property
    def is_qualified(self) -> bool:
        return len(self.pieces) > 1

    def rows(self, snapshot: Snapshot, side: str | None = None) -> BitMap:
        """The source files that may have it on a changed line, in any case."""
        if side is None:
            return self.rows(snapshot, "removed") | self.rows(snapshot, "added")
        rows = reduce(and_, (snapshot.postings.rows(side, fold(each)) for each in self.pieces))
        return rows - snapshot.flagged("generated")

    def balance(self, diff: str) -> int:
        """How many more added lines have it than removed ones."""
        signs = [sign for sign, _, _, _ in _lines(self, diff)]
        return signs.count("+") - signs.count("-")

    def spellings(self, diff: str) -> Counter[str]:
        pattern = Name(fold(self.text)).pattern
        return Counter(diff[found.start() : found.end()] for found in pattern.finditer(fold(diff)))

    def is_defined_on(self, line: str) -> bool:
        return any(defines(line, *found.span()) for found in self.pattern.finditer(line))


class SideCounts(Struct, gc=False):
    """The lines of one sign that have the name."""

    lines: int = 0
    uses: int = 0  # those outside comments and documentation, definitions included
    definitions: tuple[str, ...] = ()


class Tally(Struct, gc=False):
    removed: SideCounts
    added: SideCounts
    kept: SideCounts


def is_type(definition: str) -> bool:
    return _TYPE.match(definition) is not None


def _is_prose(path: str) -> bool:
    return path.endswith(_PROSE) and not path.endswith("CMakeLists.txt")


def tally(name: Name, path: str, diff: str) -> Tally:
    found = Tally(SideCounts(), SideCounts(), SideCounts())
    sides = {"-": found.removed, "+": found.added, " ": found.kept}
    prose = _is_prose(path)
    for sign, line, start, end in _lines(name, diff):
        if side := sides.get(sign):
            side.lines += 1
            if prose or is_comment(line) or _TRAILING_COMMENT.search(line, 0, start):
                continue
            side.uses += 1
            if defines(line, start, end):
                side.definitions += (line.strip(),)
    return found


def _lines(name: Name, diff: str) -> Iterator[tuple[str, str, int, int]]:
    """The sign and text of each line that has the name, and where it first stands in it."""
    search = name.pattern.search
    at = diff.find("\n@@")
    while at >= 0 and (found := search(diff, at)):
        start, end = found.span()
        first = diff.rfind("\n", 0, start) + 2
        at = diff.find("\n", end)
        line = diff[first:at] if at >= 0 else diff[first:]
        lead = ""
        if diff[start - 1] == '"' or diff[end : end + 1] == '"':
            lead = _opening_call(diff, first, line)
        yield diff[first - 1], lead + line, start - first + len(lead), end - first + len(lead)


def _opening_call(diff: str, first: int, line: str) -> str:
    """The line before a string that a formatter moved to a line of its own."""
    if diff[first - 3] != "(" or not line.lstrip().startswith('"'):
        return ""
    return diff[diff.rfind("\n", 0, first - 2) + 2 : first - 2]
