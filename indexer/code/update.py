"""Bring each symbol table up to its mirror."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from indexer.code.compare import SymbolChange, Version, compare
from indexer.code.damage import find_damage
from indexer.code.mirror import Mirror, mirrors
from indexer.code.objects import UNREADABLE, Objects, map_sparingly, outline_name, outline_of
from indexer.code.outline import Outline
from indexer.code.symbols import is_outlined
from indexer.code.table import Compared, NumberedCommit, SymbolTable, Tips, pack, table_path
from indexer.errors import IndexUnusable, StoreError
from indexer.folder import DataFolder
from indexer.progress import Progress, no_progress
from indexer.workers import Pool, worker_pool

STEP = "Reading symbols"
# Counted in changed files.
BATCH = 400
WORTH_WORKERS = 2_000

_REGULAR_FILE = b"100"


class ChangedFile(NamedTuple):
    path: str
    old: str | None  # blob ids
    new: str | None


Batch = dict[int, list[ChangedFile]]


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
    """The outlined files that each commit changes. A merge changes none: its branches did."""
    command = ["diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--no-abbrev"]
    fields = iter(mirror.run(command, commits).split(b"\0")[:-1])
    found: dict[str, list[ChangedFile]] = {}
    files: list[ChangedFile] = []
    for field in fields:
        if not field.startswith(b":"):
            files = found[field.decode()] = []
        elif is_outlined(path := next(fields).decode(errors="replace")):
            old_mode, new_mode, old, new, _ = field[1:].split()
            sides = ((old_mode, old), (new_mode, new))
            blobs = [id.decode() if mode.startswith(_REGULAR_FILE) else None for mode, id in sides]
            if blobs[0] != blobs[1]:
                files.append(ChangedFile(path, *blobs))
    return found


def _compared(mirror: Path, work: Batch) -> Iterator[Compared]:
    batches = list(_batches(work))
    if (os.cpu_count() or 1) == 1 or sum(map(len, work.values())) < WORTH_WORKERS:
        yield from map(Comparer(Objects(mirror)).compare, batches)
        return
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


def _batches(work: Batch) -> Iterator[Batch]:
    batch: Batch = {}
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
        before = [self._version(file.path, file.old) for file in files if file.old]
        after = [self._version(file.path, file.new) for file in files if file.new]
        return compare(before, after)

    def compare(self, batch: Batch) -> Compared:
        compared = Compared()
        for number, files in batch.items():
            compared.changes[number] = self.changes(files)
            for path, _, blob in files:
                if blob and (outline := self._version(path, blob).outline) is not UNREADABLE:
                    compared.outlines.append((outline_name(path, blob), pack(outline)))
                    compared.aliases += _aliases(outline) if path.endswith(".py") else []
        return compared

    def _read(self, path: str, blob: str) -> Version:
        data = self._objects.blob(blob)
        return Version(path, outline_of(path, data), data or b"")


def _aliases(outline: Outline) -> list[tuple[str, str]]:
    absolute = [each for each in outline.imports if not each.source.startswith(".")]
    named = [(each.name, f"{each.source}.{each.member}".rstrip(".")) for each in absolute]
    return [(name, target) for name, target in named if name not in ("*", target.split(".")[-1])]


@lru_cache(maxsize=1)
def _comparer(mirror: Path) -> Comparer:
    map_sparingly()
    return Comparer(Objects(mirror))


def _work(mirror: Path, batch: Batch) -> bytes:
    return msgspec.msgpack.encode(_comparer(mirror).compare(batch))
