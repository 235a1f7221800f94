"""A mirrored repository with its symbol table: its revisions, their trees and their ancestry."""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from posixpath import basename, dirname
from threading import Lock

from pyroaring import BitMap, FrozenBitMap

from indexer.code.compare import SymbolChange
from indexer.code.mirror import BRANCHES, TAGS, Mirror, mirrors
from indexer.code.objects import Objects
from indexer.code.symbol_table import NumberedCommit, SymbolTable, Tips, table_path
from indexer.code.symbols import Key
from indexer.code.tree import OutlineCache, Tree
from indexer.code.versions import releases_named
from indexer.errors import IndexUnusable
from indexer.folder import DataFolder


class Codebase:
    """One state of a repository. Any number of threads may share it."""

    def __init__(
        self, mirror: Mirror, table: SymbolTable, tips: Tips, family: dict[str, "Codebase"]
    ) -> None:
        self.repo = mirror.repo
        self.mirror = mirror
        self.table = table
        self.tips = tips
        self.family = family  # the folder's codebases, among which submodules are sought
        self.objects = Objects(mirror.path)
        self.outlines = OutlineCache(self.objects, table)
        self.tree = lru_cache(maxsize=256)(self._tree)
        self.ancestors = lru_cache(maxsize=128)(self._ancestors)
        self.mainline = lru_cache(maxsize=16)(self._mainline)
        self.places = lru_cache(maxsize=8)(self._places)
        self.symbols = lru_cache(maxsize=2_048)(table.symbols)
        self.changes_of = lru_cache(maxsize=512)(table.changes_of)
        self.endings = lru_cache(maxsize=512)(table.endings)

    def forget(self) -> None:
        """Empty the caches, before work on quite other files. The head keeps its index of words."""
        histories = self.ancestors, self.mainline, self.places, self.changes_of
        for cache in self.tree, self.outlines.file, self.symbols, self.endings, *histories:
            cache.cache_clear()
        self.objects.forget()
        for tree in self.head.with_submodules:
            tree.forget()

    @cached_property
    def head(self) -> Tree:
        """The default branch, as far as its symbols have been read."""
        return Tree(self, self.tips.head)

    @cached_property
    def commits(self) -> list[NumberedCommit]:
        """The commits of the default branch and the releases, by number."""
        return self.table.commits()

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {commit.id: commit.number for commit in self.commits}

    @cached_property
    def packages(self) -> set[str]:
        """The top-level Python packages that the repository has had."""
        inits = (path for path in self.table.files() if path.endswith("/__init__.py"))
        found = {dirname(path) for path in inits if basename(dirname(path)) != "src"}
        above = {each: accumulate(each.split("/")[:-1], "{}/{}".format) for each in found}
        return {basename(each) for each in found if found.isdisjoint(above[each])}

    def revision(self, name: str) -> Tree | None:
        """The tree of a release, tag, branch or commit id, or None if this repository lacks it."""
        if releases := releases_named(name, self.tips.releases):
            return self.tree(self.tips.releases[releases[0]])
        if name in (self.mirror.default_branch, "HEAD"):
            return self.head
        refs = self.mirror.refs()
        commit = refs.get(TAGS + name) or refs.get(BRANCHES + name)
        commit = commit or self.mirror.resolve([name.lower()]).get(name.lower())
        return self.tree(commit) if commit else None

    def before(self, time: int) -> Tree | None:
        """The default branch as it stood just before a time, in seconds since 1970."""
        older = (id for id in self.mainline(self.tips.head) if self.time_of(id) < time)
        return next(map(self.tree, older), None)

    def time_of(self, commit: str) -> int:
        return self.commits[self.numbers[commit]].time

    def parents(self, commit: str) -> list[str]:
        """Without any that a shallow clone cut off."""
        if (number := self.numbers.get(commit)) is not None:
            return [self.commits[parent].id for parent in self.commits[number].parents]
        found = self.objects.commit(commit)
        ids = map(str, found.parent_ids) if found else ()
        return [id for id in ids if self.objects.commit(id)]

    def changes_in(self, commit: str) -> list[SymbolChange]:
        """What a commit did to symbols. One on a side branch is compared when asked."""
        if (number := self.numbers.get(commit)) is not None:
            return self.table.changes_in(number)
        from indexer.code.update import Comparer, changed_files

        if not self.objects.commit(commit):
            return []
        return Comparer(self.objects).changes(changed_files(self.mirror, [commit]).get(commit, []))

    def changes_to(self, key: Key, commit: str) -> list[SymbolChange]:
        """What one commit did to one symbol."""
        if (number := self.numbers.get(commit)) is not None:
            return [change for at, change in self.changes_of(key) if at == number]
        return [change for change in self.changes_in(commit) if key in (change.old, change.new)]

    def releases_until(self, tree: Tree) -> Iterator[tuple[str, Tree]]:
        """The releases and their trees, newest first, without those that are later than `tree`.

        A release is later if it comes after that release in version order, or was branched off
        after that commit.
        """
        tags = list(self.tips.releases)
        own = [at for at, tag in enumerate(tags) if self.tips.releases[tag] == tree.commit]
        for tag in reversed(tags[: own[-1] + 1] if own else tags):
            if own or tree.contains(self.forks[tag]):
                yield tag, self.tree(self.tips.releases[tag])

    @cached_property
    def forks(self) -> dict[str, str]:
        """For each release, the commit at which it left the default branch."""
        main = self.ancestors(self.tips.head)
        forks = {}
        for tag, id in self.tips.releases.items():
            commit = self.commits[self.numbers[id]]
            while commit.number not in main and commit.parents:
                commit = self.commits[commit.parents[0]]
            forks[tag] = commit.id
        return forks

    def _tree(self, commit: str) -> Tree:
        return self.head if commit == self.tips.head else Tree(self, commit)

    def _mainline(self, commit: str) -> list[str]:
        """A commit and its first parents, newest first."""
        line = [commit]
        while line[-1] not in self.numbers and (parents := self.parents(line[-1])):
            line.append(parents[0])
        if line[-1] in self.numbers:
            known = self.commits[self.numbers[line[-1]]]
            while known.parents:
                known = self.commits[known.parents[0]]
                line.append(known.id)
        return line

    def _places(self, commit: str) -> dict[str, int]:
        """How far back each commit of a mainline is."""
        return {id: place for place, id in enumerate(self.mainline(commit))}

    def _ancestors(self, commit: str) -> FrozenBitMap:
        """The numbers of a commit and of all that it descends from."""
        start = commit if commit in self.numbers else None
        start = start or next((id for id in self.mainline(commit) if id in self.numbers), None)
        seen, waiting = BitMap(), [self.numbers[start]] if start else []
        (arrivals, counts), reached = self._arrivals, 0
        for number in waiting:
            if number in counts:
                reached = max(reached, counts[number])
            elif number not in seen:
                seen.add(number)
                waiting += self.commits[number].parents
        seen.update(arrivals[:reached])
        return FrozenBitMap(seen)

    def delivery(self, commit: str) -> str:
        """The merge that brought a commit to the default branch's mainline, or else that commit."""
        return self._deliveries.get(commit, commit)

    @cached_property
    def _deliveries(self) -> dict[str, str]:
        (arrivals, counts), commits = self._arrivals, self.commits
        return {
            commits[number].id: commits[arrivals[start]].id
            for start, end in pairwise([0, *counts.values()])
            for number in arrivals[start + 1 : end]
        }

    @cached_property
    def _arrivals(self) -> tuple["array[int]", dict[int, int]]:
        """The commits in the order in which the default branch got them.

        For each commit of its mainline, the second value says how many it had by then.
        """
        order: dict[int, None] = {}
        counts = {}
        for id in reversed(self.mainline(self.tips.head)):
            waiting = [self.numbers[id]]
            for number in waiting:
                if number not in order:
                    order[number] = None
                    waiting += self.commits[number].parents
            counts[waiting[0]] = len(order)
        return array("I", order), counts


_opened: dict[Path, tuple[object, dict[str, Codebase]]] = {}
_opening = Lock()


def codebases(folder: DataFolder) -> dict[str, Codebase]:
    """The mirrors whose symbols have been read, by name. Each state is opened once."""
    with _opening:
        files = sorted(folder.derived.glob(table_path(folder, "*").name))
        stamp, found = _opened.get(folder.root, (None, {}))
        identity = [(file, file.stat().st_ino) for file in files]
        is_same = stamp == identity and len(found) == len(files)
        if is_same and all(each.table.tips() == each.tips for each in found.values()):
            return found
        opened: dict[str, Codebase] = {}
        for repo, mirror in mirrors(folder).items():
            if (path := table_path(folder, repo)) in files:
                with suppress(IndexUnusable):  # the next update makes it again
                    table = SymbolTable(path)
                    if tips := table.tips():
                        opened[repo] = Codebase(mirror, table, tips, opened)
        _opened.clear()
        _opened[folder.root] = identity, opened
        return opened
