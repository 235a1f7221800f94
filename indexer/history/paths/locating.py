"""Find the whole paths that a typed one may mean."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from pyroaring import BitMap

from indexer.history.trunk import CommitFiles, Trunk, trunks
from indexer.index.snapshot import Snapshot
from indexer.search.plan.paths import clean_path, path_rows
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.code.tree import Tree

# File diffs that are read to find the whole paths with one ending.
LOCATING_SAMPLE = 300
# So many directories of the user's own may stand before a repository's root.
DEEPEST_ROOT = 12


class Located(NamedTuple):
    trunk: Trunk
    path: str  # in the trunk's own repository

    def rows(self) -> BitMap:
        return self.trunk.rows_at(self.path)


def locate(snapshot: Snapshot, typed: str, tree: Tree | None, repo: str | None) -> list[Located]:
    """Return the whole paths that a text may mean, in the tree's repository, in `repo` or in any.

    The very path comes first, in the largest repository that has it, and then the most changed of
    those that end as typed. Failing those, it may be in a submodule, or start above the root.
    """
    run = clean_path(typed).strip("/")
    found = ending_in(snapshot, run, [Trunk.of(snapshot, tree)] if tree else None, repo)
    return found or next(filter(None, _further(snapshot, run, tree, repo)), [])


def ending_in(
    snapshot: Snapshot, run: str, among: list[Trunk] | None, repo: str | None = None
) -> list[Located]:
    """Return the whole paths that end in some segments, in some trunks or else in any."""
    exact, rows = (
        path_rows(snapshot, pattern, case=False) - snapshot.flagged("generated")
        for pattern in ("/" + run, run)
    )
    found: Counter[Located] = Counter()
    for trunk in trunks(snapshot, rows) if among is None else among:
        if repo and fold(repo) != fold(trunk.repo):
            continue
        # One row will do for the very path, unless it is written in another case there.
        own, first = trunk.within(rows), list(islice(trunk.changes(exact), 1))
        if run in _reaching(first, run):
            found[Located(trunk, run)] = len(own & exact)
            own, first = own - exact, []
        step = len(own) // LOCATING_SAMPLE + 1
        for path in _reaching(chain(first, trunk.changes(own[::step])), run):
            found[Located(trunk, path)] += step

    def merit(place: Located) -> tuple[int, bool, int]:
        size = len(place.trunk.ordinals) if place.path == run else 0
        return size, place.path.endswith(run), found[place]

    return sorted(found, key=merit, reverse=True)


def _reaching(changes: Iterable[CommitFiles], run: str) -> Iterator[str]:
    """Yield each path of some files as far as the end of `run`."""
    for path in (path for change in changes for _, file in change.files for path in file.paths):
        if (at := f"/{fold(path)}/".find(f"/{fold(run)}/")) >= 0:
            yield path[: at + len(run)]


def _further(
    snapshot: Snapshot, run: str, tree: Tree | None, repo: str | None
) -> Iterator[list[Located]]:
    """Yield what a path may mean that the repository itself never had, likeliest first."""
    top = Trunk.of(snapshot, tree) if tree else None
    parts = run.split("/")
    for cut in range(min(len(parts), DEEPEST_ROOT + 1)):
        before, rest = "/".join(parts[:cut]), "/".join(parts[cut:])
        if top and (inner := Located(*top.entering(rest))).trunk is not top:
            yield [inner] if inner.trunk.ordinals_of(inner.rows()) else []
            return
        places = ending_in(snapshot, rest, [top] if top else None, repo) if cut else []
        # A file's name alone says little, and so does what follows a directory of our own.
        yield [
            place
            for place in places
            if place.path == rest and not place.trunk.rows_at(before)
            if "/" in rest or fold(parts[cut - 1]) == fold(place.trunk.repo)
        ]
    if top:
        yield ending_in(snapshot, run, top.submodules)
