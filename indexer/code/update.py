"""Bring each symbol table up to its mirror."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from indexer.code.checksums import find_damage
from indexer.code.compare import SymbolChange, Version, compare, compare_merge
from indexer.code.mirror import Mirror, mirrors
from indexer.code.objects import UNREADABLE, Objects, map_sparingly, outline_name, outline_of
from indexer.code.outline import Outline
from indexer.code.symbol_table import Compared, NumberedCommit, SymbolTable, Tips, pack, table_path
from indexer.code.symbols import is_outlined
from indexer.errors import IndexUnusable, StoreError
from indexer.folder import DataFolder
from indexer.progress import Progress, no_progress
from indexer.workers import Pool, give_back_memory, worker_pool

STEP = "Reading symbols"
# Counted in changed files.
BATCH = 400
WORTH_WORKERS = 2_000

_REGULAR_FILE = "100"


class Blob(NamedTuple):
    path: str
    id: str


class ChangedFile(NamedTuple):
    olds: tuple[Blob | None, ...]  # one for each parent
    new: Blob | None


FilesByCommit = dict[int, list[ChangedFile]]


def update_symbols(
    folder: DataFolder, progress: Progress = no_progress, *, afresh: bool = False
) -> None:
    """Outline what is new on each mirror's default branch and in its releases.

    Readers keep the previous state until this ends, and a killed run is taken up where it
    stopped. `afresh` drops what was read before. Waits while another process does the same.
    """
    readable = [mirror for mirror in mirrors(folder).values() if mirror.has_symbols]
    if not readable:
        return
    # A sound table is not given up for a mirror that cannot replace it.
    if afresh and (damage := next(filter(None, map(find_damage, readable)), None)):
        raise StoreError(damage)
    with folder.lock("outliner", wait=True):
        folder.derived.mkdir(exist_ok=True)
        paths = [table_path(folder, mirror.repo) for mirror in readable]
        for file in folder.derived.glob("symbols-*"):
            if afresh or not any(file.name.startswith(path.name) for path in paths):
                file.unlink()
        for mirror, path in zip(readable, paths, strict=True):
            try:
                _update(mirror, path, progress)
            except IndexUnusable:
                for file in path.parent.glob(f"{path.name}*"):
                    file.unlink()
                _update(mirror, path, progress)


def _update(mirror: Mirror, path: Path, progress: Progress) -> None:
    tips = Tips(mirror.head, mirror.releases())
    with closing(SymbolTable(path, create=True)) as table:
        if table.tips() == tips:
            return
        _number_commits(mirror, table, tips)
        files = changed_files(mirror, [id for _, id in table.uncompared()])
        work = {number: files.get(id, []) for number, id in table.uncompared()}
        done, total = 0, sum(map(len, work.values()))
        for compared in _compared(mirror.path, work):
            table.add(compared)
            done += sum(len(work[number]) for number in compared.changes)
            progress(f"{STEP} of {mirror.repo}", done, total)
        table.set_tips(tips)


def _number_commits(mirror: Mirror, table: SymbolTable, tips: Tips) -> None:
    numbers = {commit.id: commit.number for commit in table.commits()}
    listing = ["rev-list", "--reverse", "--date-order", "--parents", "--timestamp", "--stdin"]
    commits = []
    for line in mirror.lines(listing, [tips.head, *tips.releases.values()]):
        time, id, *parents = line.split()
        if id not in numbers:
            numbers[id] = len(numbers)
            commits.append(
                NumberedCommit(numbers[id], id, tuple(map(numbers.__getitem__, parents)), int(time))
            )
    table.add_commits(commits)


def changed_files(mirror: Mirror, commits: Sequence[str]) -> dict[str, list[ChangedFile]]:
    """The outlined files that each commit changes: for a merge, those unlike every parent's."""
    found = _diffs(mirror, commits, "--root", "--no-renames")
    merges = [id for id in commits if id not in found]
    return found | _diffs(mirror, merges, "-c", "--find-renames", "--combined-all-paths")


def _diffs(mirror: Mirror, commits: Sequence[str], *options: str) -> dict[str, list[ChangedFile]]:
    command = ["diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", *options]
    fields = iter(mirror.run(command, commits).decode(errors="replace").split("\0")[:-1])
    found: dict[str, list[ChangedFile]] = {}
    files: list[ChangedFile] = []
    for field in fields:
        if not field.startswith(":"):
            files = found[field] = []
            continue
        # A colon for each parent, then each side's mode, then each side's id.
        sides, words = field.count(":") + 1, field.lstrip(":").split()
        paths = list(islice(fields, sides)) if sides > 2 else [next(fields)] * 2
        *olds, new = (
            Blob(path, id) if mode.startswith(_REGULAR_FILE) and is_outlined(path) else None
            for path, mode, id in zip(paths, words, words[sides:], strict=False)
        )
        if new not in olds:
            files.append(ChangedFile(tuple(olds), new))
    return found


def _compared(mirror: Path, work: FilesByCommit) -> Iterator[Compared]:
    batches = list(_batches(work))
    if (os.cpu_count() or 1) == 1 or sum(map(len, work.values())) < WORTH_WORKERS:
        yield from map(Comparer(Objects(mirror)).compare, batches)
        return
    give_back_memory()
    # A file is mostly like its last version, so each worker keeps to neighbouring commits: they
    # start at the two ends of history and meet. A third would take the memory past 1 GB.
    with worker_pool(1) as forwards, worker_pool(1) as backwards:
        idle = [(forwards, 0), (backwards, -1)] * 2  # one batch at work and one waiting
        busy: dict[Future[bytes], tuple[Pool, int]] = {}
        while idle or busy:
            for pool, end in idle:
                if batches:
                    busy[pool.submit(_work, mirror, batches.pop(end))] = pool, end
            finished = wait(busy, return_when=FIRST_COMPLETED).done
            idle = [busy.pop(each) for each in finished]
            for each in finished:
                yield msgspec.msgpack.decode(each.result(), type=Compared)


def _batches(work: FilesByCommit) -> Iterator[FilesByCommit]:
    batch: FilesByCommit = {}
    size = 0
    for number, files in work.items():
        batch[number] = files
        size += len(files)
        if size >= BATCH:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


class Comparer:
    """Compares commits, and remembers the versions of files that it saw last."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._version = lru_cache(maxsize=1_000)(self._read)

    def changes(self, files: list[ChangedFile]) -> list[SymbolChange]:
        if not files:
            return []
        sides = zip(*((*file.olds, file.new) for file in files), strict=True)
        *parents, after = ([self._version(blob) for blob in side if blob] for side in sides)
        return compare_merge(parents, after) if parents[1:] else compare(parents[0], after)

    def compare(self, batch: FilesByCommit) -> Compared:
        compared = Compared()
        for number, files in batch.items():
            compared.changes[number] = self.changes(files)
            for _, blob in files:
                if blob and (outline := self._version(blob).outline) is not UNREADABLE:
                    compared.outlines.append((outline_name(*blob), pack(outline)))
                    compared.aliases += _aliases(outline) if blob.path.endswith(".py") else []
        return compared

    def _read(self, blob: Blob) -> Version:
        data = self._objects.blob(blob.id)
        return Version(blob.path, outline_of(blob.path, data), data or b"")


def _aliases(outline: Outline) -> list[tuple[str, str]]:
    absolute = [each for each in outline.imports if not each.source.startswith(".")]
    named = [(each.name, f"{each.source}.{each.member}".rstrip(".")) for each in absolute]
    return [(name, target) for name, target in named if name not in ("*", target.split(".")[-1])]


@lru_cache(maxsize=1)
def _comparer(mirror: Path) -> Comparer:
    map_sparingly()
    return Comparer(Objects(mirror))


def _work(mirror: Path, batch: FilesByCommit) -> bytes:
    return msgspec.msgpack.encode(_comparer(mirror).compare(batch))
