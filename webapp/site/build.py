"""Export the site."""

import gc
import os
import re
import shutil
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from indexer.code.codebase import codebases
from indexer.code.objects import map_sparingly
from indexer.code.versions import version_of
from indexer.errors import BadInput
from indexer.export.destination import check_file, new_folder, new_zip
from indexer.export.selection import Selection
from indexer.folder import DataFolder
from indexer.formatting import iso_time
from indexer.index.bitmaps import Numbers, ranges
from indexer.index.rows import NO_TIME
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.progress import Progress, no_progress, tracked
from indexer.search.releases import release_tags
from indexer.status import shortfall
from indexer.workers import give_back_memory, worker_pool
from webapp.site.answers import answer_jobs, write_answers, write_names
from webapp.site.page import ASSETS, MARKER, diff_rules, language, write_page
from webapp.site.pieces import Written, write_pieces
from webapp.site.questions import Question, all_questions, diff_questions, symbol_questions
from webapp.site.releases import write_releases
from webapp.site.rereading import RereadSnapshot
from webapp.site.shards import Extent, Shards, write_index
from webapp.site.terms import ResolvedTerms, resolve_paths, write_field

T = TypeVar("T")
Opener = Callable[[DataFolder], Snapshot]

INDEXED_FIELDS = (
    *("word", "prose", "subject", "added", "removed", "documents", "ext", "status", "author"),
    *("repo", "branch", "list", "release", "is", "id", "mention", "number"),
)
# These have terms that the export works out.
RESOLVED_FIELDS = (
    *("path", "file", "edits", "reached"),
    *("added-dotted", "removed-dotted", "message-dotted", "path-dotted"),
)
WORKERS = 2
# Each worker that answers holds much of the index. With more rows, two would take over 1 GB.
MOST_ROWS_FOR_WORKERS = 300_000
# Answers leave holes in the heap, so their workers are replaced after so many jobs.
SHIFT_JOBS = 30
# The work of one job. A site whose slots make one job is written without workers.
JOB_SLOTS = 2000
MOST_JOBS = 200  # as each leaves terms to be merged

_OURS = re.compile(
    rf"index\.html|{re.escape(MARKER)}|assets/({'|'.join(re.escape(a.name) for a in ASSETS)})"
    r"|data/(site|times|authored|[a-z-]+/(index|[0-9]+))\.js|(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini)"
)


def export_site(
    snapshot: Snapshot,
    out: Path,
    query: str = "",
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write the matching results, each with all its files, and return how many there are.

    `out` is a folder or, if it ends in `.zip`, a file. Raises `BadInput` if it is in the way.
    """
    check = partial(check_file if is_zip(out) else _check_replaceable, out, force=force)
    check()
    selection = Selection(snapshot, query)
    ordinals = np.sort(np.array(selection.ordinals, np.intp))
    stamp = os.urandom(6).hex()
    with (new_zip if is_zip(out) else new_folder)(out, check) as root:
        # A release's changes are about all its commits.
        has_releases = bool(codebases(snapshot.folder)) and not selection.query
        _Export(snapshot, ordinals, root, stamp, progress).write(has_releases)
        write_page(
            root,
            stamp=stamp,
            exported=iso_time(int(time.time())),
            results=len(ordinals),
            query=selection.query,
            has_releases=has_releases,
            notes=shortfall(snapshot).notes(),
        )
    return len(ordinals)


def is_zip(out: Path) -> bool:
    return out.suffix.lower() == ".zip" and not out.is_dir()


def _check_replaceable(out: Path, force: bool) -> None:
    if not out.exists():
        return
    if not out.is_dir():
        raise BadInput(f"{out} is a file, and a site is a folder. Choose another name.")
    if Path.cwd().is_relative_to(out.resolve()):
        raise BadInput(f"{out} is, or holds, the current folder. Name a new folder.")
    if not any(out.iterdir()):
        return
    if not (out / MARKER).is_file():
        raise BadInput(f"{out} is not an earlier site, so not even --force replaces it.")
    for path in out.rglob("*"):
        name = path.relative_to(out).as_posix()
        if (path.is_symlink() or not path.is_dir()) and not _OURS.fullmatch(name):
            raise BadInput(f"{out} holds {name}, which is no part of a site. Move that away first.")
    if not force:
        raise BadInput(f"{out} exists. Use --force to replace it.")


class _Export:
    """Workers list the symbols while this process writes terms. Fresh ones write diffs and answers.

    Each step takes some hundred megabytes, so they take turns.
    """

    def __init__(
        self, snapshot: Snapshot, ordinals: Numbers, root: Path, stamp: str, progress: Progress
    ) -> None:
        self._snapshot = snapshot
        self._ordinals = ordinals
        self._progress = progress
        self._shards = Shards(root / "data", stamp)
        self._scratch = root / "terms"
        self._covers = snapshot.layout.cover[ordinals]
        self._counts = snapshot.layout.count[ordinals].astype(np.int64)
        self._own = np.cumsum(self._counts + 1) - self._counts - 1  # each result's own slot

    def write(self, has_releases: bool) -> None:
        self._scratch.mkdir()
        resolved = ResolvedTerms(self._scratch)
        covers = self._covers.tolist()
        with self._workers(Snapshot.open, 1):
            symbols = self._start("Listing symbols", symbol_questions, [(covers, self._scratch)])
            self._write_terms("Writing terms", INDEXED_FIELDS, resolved)
            [of_symbols] = symbols
        give_back_memory()
        with self._workers(Snapshot.open, WORKERS):
            diffs = self._start("Listing paths and words", diff_questions, [(covers,)])
            written = self._start_pieces()
            [(of_diffs, as_text)] = diffs
            self._index_pieces(written)
        resolve_paths(self._snapshot, resolved)
        self._write_terms("Writing paths and names", RESOLVED_FIELDS, resolved)
        shutil.rmtree(self._scratch)
        self._write_facts()
        asked = all_questions(of_symbols, of_diffs)
        give_back_memory()
        self._write_answers(asked, as_text, has_releases)

    def _write_answers(self, asked: list[Question], as_text: set[str], has_releases: bool) -> None:
        with self._answer_workers():
            named = self._start("Writing names", write_names, [(self._shards, asked)])
            jobs: list[Any] = [(self._shards,)] * has_releases
            list(chain(named, self._start("Writing releases", write_releases, jobs)))
        jobs = list(answer_jobs(self._shards, asked, as_text))
        outcomes = self._in_shifts(write_answers, jobs)
        extents = (next(outcomes) for _ in tracked(jobs, self._progress, "Writing answers"))
        with closing(outcomes):
            write_index(self._shards, "answers", chain.from_iterable(extents))

    def _in_shifts(self, work: Callable[..., T], jobs: Sequence[Any]) -> Generator[T, None, None]:
        """Yield the outcome of each job, with fresh workers now and then."""
        # Or glibc would put a large commit's text in the heap, and keep the room.
        os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(MEGABYTE))
        for first in range(0, len(jobs), SHIFT_JOBS):
            with self._answer_workers():
                yield from self._map(work, jobs[first : first + SHIFT_JOBS])

    def _answer_workers(self) -> AbstractContextManager[None]:
        is_shared = len(self._snapshot.layout.ordinal_of) <= MOST_ROWS_FOR_WORKERS
        return self._workers(RereadSnapshot.open, WORKERS if is_shared else 1)

    @contextmanager
    def _workers(self, reader: Opener, count: int) -> Iterator[None]:
        """Have `_start` use workers that open the index with `reader`, unless the site is small."""
        is_large = self._own.max(initial=0) >= JOB_SLOTS
        self._reader = reader
        with worker_pool(count) if is_large else nullcontext() as self._pool:
            yield

    def _start(self, step: str, work: Callable[..., T], jobs: Sequence[Any]) -> Iterator[T]:
        """Set `work(snapshot, *job)` going for each job, and give the outcomes in order."""
        outcomes = self._map(work, jobs)
        return (next(outcomes) for _ in tracked(jobs, self._progress, step))

    def _map(self, work: Callable[..., T], jobs: Sequence[Any]) -> Iterator[T]:
        if self._pool:
            in_worker = partial(_in_worker, self._reader, self._snapshot.folder.root, work)
            return self._pool.map(in_worker, jobs)
        return (work(self._snapshot, *job) for job in jobs)

    def _start_pieces(self) -> Iterator[Written]:
        length = max(JOB_SLOTS, int(self._own.max(initial=0)) // MOST_JOBS)
        edges = np.flatnonzero(np.diff(self._own // length, prepend=-1))
        stretches = zip(self._own[edges].tolist(), np.split(self._covers, edges)[1:], strict=True)
        jobs = [(self._shards, self._scratch, start, some.tolist()) for start, some in stretches]
        return self._start("Writing diffs", write_pieces, jobs)

    def _index_pieces(self, outcomes: Iterator[Written]) -> None:
        labels: list[Extent] = []
        bodies: list[Extent] = []
        for written in outcomes:
            labels += written.labels
            bodies += written.bodies
        write_index(self._shards, "labels", labels)
        write_index(self._shards, "bodies", bodies)

    def _write_terms(self, step: str, fields: Sequence[str], resolved: ResolvedTerms) -> None:
        layout, postings = self._snapshot.layout, self._snapshot.postings
        slots = np.full(len(layout.ordinal_of) + 1, -1, np.int32)
        slots[self._covers] = self._own
        rows = ranges(layout.first[self._ordinals], self._counts)
        slots[rows] = ranges(self._own + 1, self._counts)
        for field in tracked(fields, self._progress, step):
            lexicons = [*postings.lexicons(field), *resolved.lexicons(field)]
            write_field(self._shards, field, lexicons, slots)

    def _write_facts(self) -> None:
        layout, family = self._snapshot.layout, codebases(self._snapshot.folder)
        facts = {
            "diffs": diff_rules(),
            "counts": self._counts.tolist(),
            "categories": layout.category[self._ordinals].tolist(),
            "packages": sorted({name for each in family.values() for name in each.packages}),
            "knowsUnreleased": bool(family or self._snapshot.flagged("unreleased")),
            "releases": {
                repo: {tag: version_of(tag) for tag in tags}
                for repo, tags in release_tags(self._snapshot).items()
            },
        }
        self._shards.write("site", facts | language())
        for name, times in ("times", layout.time), ("authored", layout.authored):
            held = times[self._ordinals].tolist()
            self._shards.write(name, [None if each == NO_TIME else each for each in held])


@cache
def _opened(reader: Opener, data: Path) -> Snapshot:
    gc.freeze()  # or the collection after each job would go through every module
    map_sparingly()
    # It may be newer than the export's, but jobs name rows, whose records never change.
    return reader(DataFolder(data))


def _in_worker(reader: Opener, data: Path, work: Callable[..., T], job: Sequence[object]) -> T:
    outcome = work(_opened(reader, data), *job)
    give_back_memory()  # a worker does not collect by itself, and a historian leaves cycles
    return outcome
