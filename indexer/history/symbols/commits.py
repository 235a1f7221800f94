"""What the search index knows of the commits in a symbol table."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from functools import lru_cache, partial, reduce
from itertools import tee
from operator import and_
from posixpath import basename
from typing import Any, TypeVar, cast

from cachetools import LRUCache
from pyroaring import BitMap

from indexer.code.tree import Tree
from indexer.history.texts.pairing import Pair, pairs
from indexer.index.bitmaps import to_array
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.terms.names import NAME, fold

T = TypeVar("T")


class Commits:
    """Remembers what it has looked up, so make one for each question or batch of questions."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._results: dict[tuple[str, str], Result] = {}
        self._places: dict[tuple[range, str], int | None] = {}
        self._remembered = LRUCache[Hashable, Any](256)
        # The names of one class or file share their words, and the diffs of their callers.
        self._term = lru_cache(maxsize=512)(snapshot.postings.rows)
        self._diff = lru_cache(maxsize=2_048)(snapshot.text)
        self._pairs = lru_cache(maxsize=256)(lambda *both: tee(pairs(*both), 1)[0])

    def remember(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out once for the names that are asked one after another."""
        if key not in self._remembered:
            self._remembered[key] = work_out()
        return cast("T", self._remembered[key])

    def result(self, tree: Tree, commit: str | None = None) -> Result:
        """The tree's commit, or another of its repository. One not yet indexed has no files."""
        key = tree.repo, commit or tree.commit
        if key not in self._results:
            snapshot = self.snapshot
            found = snapshot.records(list(snapshot.postings.rows("id", key[1])))
            own = (r for r in found if isinstance(r, Result) and r.repo == tree.repo)
            self._results[key] = next(own, None) or _from_git(tree, key[1])
        return self._results[key]

    def place(self, commit: Result, path: str) -> int | None:
        """Which of a commit's files has or had a path."""
        if (key := (commit.rows, path)) not in self._places:
            rows = list(self._term("path", fold(basename(path))) & BitMap(commit.rows))
            files = zip(rows, self.snapshot.rows(rows), strict=True)
            own = (row - commit.first_row for row, file in files if path in file.paths)
            self._places[key] = next(own, None)
        return self._places[key]

    def usage(self, text: str, path: str) -> int:
        """How many file diffs in the language of `path` add all the parts of a name."""
        rows, of_type = self._rows("added", text), partial(self._term, "ext")
        python, java = of_type("py"), of_type("java")
        if path.endswith((".py", ".pyi")):
            return len(rows & python)
        return len(rows & java if path.endswith(".java") else rows - python - java)

    def losing(self, text: str, until: Tree, most: int) -> list[Result]:
        """The commits before a tree that took a name out of the most files, most first.

        One that took it out of fewer than half as many as the tree's own commit does not count.
        """
        return self.remember((text, until, most), lambda: self._losing(text, until, most))

    def _losing(self, text: str, until: Tree, most: int) -> list[Result]:
        rows = self._rows("removed", text) - self._rows("added", text)
        own = len(rows & BitMap(self.result(until).rows))
        counts = Counter(self.snapshot.layout.ordinal_of.take(to_array(rows)).tolist())
        largest = [at for at, count in counts.most_common(4 * most) if 2 * count >= own]
        return [each for each in self.snapshot.results(largest) if until.contains(each.id)][:most]

    def adds(self, commit: Result, text: str) -> bool:
        """Whether a commit adds a line with a name, in any case."""
        return self._rows("added", text).intersect(BitMap(commit.rows))

    def surviving_share(self, commit: Result, text: str) -> float:
        """The share of a commit's files that lost a name and were not deleted."""
        rows = self._rows("removed", text) & BitMap(commit.rows)
        return len(rows - self._term("status", "deleted")) / (len(rows) or 1)

    def diffs(
        self, commit: Result, parts: list[str], most: int, is_wanted: Callable[[FileRow], bool]
    ) -> Iterator[tuple[int, FileRow, str]]:
        """The place, record and diff of a commit's edited files that may have lost a name.

        Of more than `most`, an even spread is given of those that have the most of its parts.
        Of these, only the wanted are read, since one diff may mean unpacking megabytes.
        """
        rows = self._rows("removed", parts[-1]) & BitMap(commit.rows)
        if not (rows := rows - self._term("status", "deleted")):
            return
        for part in reversed(parts[:-1]) if len(rows) > most else ():
            narrower = rows & self._rows("removed", part)
            rows = narrower if len(rows) > most and len(narrower) >= most // 4 else rows
        chosen = list(rows)[:: len(rows) // most + 1]
        for row, file in zip(chosen, self.snapshot.rows(chosen), strict=True):
            if isinstance(file, FileRow) and file.diff and is_wanted(file):
                yield row - commit.first_row, file, self._diff(file.diff)

    def pairs(self, text: str, diff: str) -> Iterator[Pair]:
        """`pairing.pairs`, read only as far as needed, and once for all spellings of a name."""
        return copy(self._pairs(text, diff))

    def _rows(self, side: str, text: str) -> BitMap:
        parts = (self._term(side, fold(part)) for part in NAME.findall(text) or [text])
        return reduce(and_, parts) - self.snapshot.flagged("generated")


def _from_git(tree: Tree, id: str) -> Result:
    commit = tree.codebase.objects.commit(id)
    if commit is None:
        return Result(Category.SOURCE, id, tree.repo, "", None, None)
    message = commit.raw_message.decode(errors="replace")
    author = commit.author.raw_name.decode(errors="replace")
    subject = message.partition("\n")[0]
    return Result(
        Category.SOURCE, id, tree.repo, subject, author, commit.commit_time, message=message
    )
