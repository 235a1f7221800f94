"""Every path in the index, for patterns, and for completing those that a diffstat shortened."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from pyroaring import BitMap

from indexer.index.bitmaps import Numbers, ranges, to_array, to_bitmap
from indexer.index.layout import Layout, Mask
from indexer.lazy import np
from indexer.parse.records import SHORTENED
from indexer.terms.names import fold
from indexer.terms.paths import known_part

# Given lines of text, yields an offset in each line that it accepts.
LineFinder = Callable[[bytes], Iterable[int]]


class PathList:
    """Paths as lines of one text, so that a pattern runs over all of them in one call."""

    def __init__(self, paths: dict[int, str]) -> None:
        self._numbers = np.fromiter(paths, np.intp)
        self._text = "".join(known_part(path).replace("\n", "\0") + "\n" for path in paths.values())
        self._encoded: dict[bool, tuple[bytes, np.ndarray]] = {}

    def matching(self, find: LineFinder, case: bool) -> np.ndarray:
        """The numbers of the paths that `find` finds. Unless `case`, they are folded first."""
        if case not in self._encoded:
            text = (self._text if case else fold(self._text)).encode()
            self._encoded[case] = text, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        text, line_ends = self._encoded[case]
        return self._numbers[np.searchsorted(line_ends, np.fromiter(find(text), np.intp))]


class KnownPaths:
    """The paths of one snapshot. Shortened ones are completed here, as later mail can matter."""

    def __init__(
        self, catalogued: list[tuple[int, str, str]], uses: np.ndarray, layout: Layout
    ) -> None:
        self._layout = layout
        self._rows = uses["row"].copy()
        self._numbers = uses["path"].copy()
        self.use_counts = np.bincount(self._numbers, minlength=len(catalogued) + 1)
        in_use = self.use_counts.tolist()
        self.entries = {n: (repo, path) for n, repo, path in catalogued if in_use[n]}

    @cached_property
    def _reversed(self) -> dict[str, list[str]]:
        by_repo = defaultdict(list)
        for repo, path in self.entries.values():
            if not path.startswith(SHORTENED):
                by_repo[repo].append(path[::-1])
        return {repo: sorted(paths) for repo, paths in by_repo.items()}

    def completed(self, repo: str, path: str) -> str | None:
        """Return the whole path for one like `.../dir/f.py`, or None unless exactly one fits."""
        if not path.startswith(SHORTENED):
            return None
        ending = path.removeprefix(SHORTENED)[::-1]
        whole = self._reversed.get(repo, [])
        at = bisect_left(whole, ending)
        # What was cut off is never nothing.
        longer = [each for each in whole[at : at + 3] if each != ending]
        fitting = [each for each in longer if each.startswith(ending)]
        return fitting[0][::-1] if len(fitting) == 1 else None

    def shortened(self, names: Iterable[str]) -> BitMap:
        """Return the rows whose shortened path may be that of a file with one of these names."""
        forms = (
            form
            for name in names
            for form in [name, *(SHORTENED + name[cut:] for cut in range(len(name)))]
        )
        return self.rows(np.array([n for form in forms for n in self._shortened.get(form, ())]))

    @cached_property
    def _shortened(self) -> dict[str, list[int]]:
        """The numbers of the shortened paths, by their last segments."""
        by_name = defaultdict(list)
        for number, (_, path) in self.entries.items():
            if path.startswith(SHORTENED):
                by_name[path.rpartition("/")[2]].append(number)
        return by_name

    @cached_property
    def written(self) -> PathList:
        """Every path as the mail or git gave it."""
        return PathList({number: path for number, (_, path) in self.entries.items()})

    @cached_property
    def inferred(self) -> PathList:
        """The whole paths that shortened ones were completed to."""
        return PathList(self._completions)

    @cached_property
    def _completions(self) -> dict[int, str]:
        """By number, the whole path of each shortened one that can be completed."""
        each = ((number, self.completed(*entry)) for number, entry in self.entries.items())
        return {number: path for number, path in each if path}

    def rows(self, path_numbers: np.ndarray) -> BitMap:
        """The rows that have any of these paths."""
        if not len(path_numbers):
            return BitMap()
        return to_bitmap(self._rows[self._uses(np.unique(path_numbers))])

    def _uses(self, path_numbers: Numbers) -> Numbers:
        """The places in `_rows` at which some paths are used."""
        by_path, starts = self._uses_by_path
        return by_path[ranges(starts[path_numbers], self.use_counts[path_numbers])]

    @cached_property
    def _uses_by_path(self) -> tuple[Numbers, Numbers]:
        by_path = np.argsort(self._numbers).astype(np.uint32)
        return by_path, np.cumsum(self.use_counts) - self.use_counts

    def before(self, renames: BitMap) -> BitMap:
        """Return the rows that had the old path of one of these renames, before it was made.

        Another repository's file of that name is left out, and so is one that took the name later.
        """
        layout = self._layout
        old = self._old_uses[np.isin(self._rows[self._old_uses], to_array(renames))]
        until = np.full(len(self.use_counts), len(layout), layout.ordinal_of.dtype)
        np.minimum.at(until, self._whole[self._numbers[old]], layout.ordinal_of[self._rows[old]])
        until = until[self._whole]
        uses = self._uses(np.flatnonzero(until < len(layout)))
        rows, limits = self._rows[uses], until[self._numbers[uses]]
        ordinals = layout.ordinal_of.take(rows)
        # Threads come after every commit, so for them only the time tells.
        is_older = (ordinals > limits) & (layout.time[ordinals] <= layout.time[limits])
        return to_bitmap(rows[is_older])

    @cached_property
    def _old_uses(self) -> Numbers:
        """A row's paths stand side by side in `_rows`, with the old one second."""
        return np.flatnonzero(self._rows[1:] == self._rows[:-1]) + 1

    @cached_property
    def _whole(self) -> np.ndarray:
        """For each path's number, that of its completion, or else its own."""
        numbers = {entry: number for number, entry in self.entries.items()}
        whole = np.arange(len(self.use_counts))
        for number, completed in self._completions.items():
            whole[number] = numbers[self.entries[number][0], completed]
        return whole

    @cached_property
    def top_directories(self) -> list[tuple[str, BitMap, Mask]]:
        """Each top directory, with the rows in it and the results that have such a row."""
        inside = defaultdict(list)
        spellings: dict[str, str] = {}
        for number, (_, path) in self.entries.items():
            top, slash, _ = self._completions.get(number, path).partition("/")
            if slash and not top.startswith(SHORTENED):
                inside[fold(top)].append(number)
                spellings[fold(top)] = max(top, spellings.get(fold(top), top))
        found = ((spellings[key], self.rows(np.array(inside[key]))) for key in sorted(inside))
        return [(name, rows, self._layout.touched(rows)) for name, rows in found]
