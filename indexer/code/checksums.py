"""Check a mirror against its checksums."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from indexer.code.git import GitFailed, GitUnusable
from indexer.code.mirror import BRANCHES, Mirror
from indexer.limits import MEGABYTE
from indexer.progress import Progress


def find_damage(mirror: Mirror) -> str | None:
    """What is wrong with a mirror and how to cure it, or None. Raises `GitUnusable`.

    `git fsck` would unpack every object, and objects to oddities that old histories have.
    """
    cause = _cause(mirror)
    return cause and (
        f"The mirror of {mirror.repo} is damaged: {cause}. Delete {mirror.path}, then crawl,"
        " `fill` or import a backup to make it again."
    )


def mirror_faults(mirrors: Iterable[Mirror], progress: Progress) -> dict[str, str]:
    """By repository, a sentence on each mirror that is damaged or cannot be checked."""
    faults = {}
    for mirror in mirrors:
        progress(f"Checking the mirror of {mirror.repo}", 0, None)
        try:
            if damage := find_damage(mirror):
                faults[mirror.repo] = damage
        except GitUnusable as error:
            faults[mirror.repo] = f"The mirror of {mirror.repo} cannot be read: {error}"
    return faults


def _cause(mirror: Mirror) -> str | None:
    for index in sorted(mirror.path.glob("objects/pack/pack-*.idx")):
        for file in (index, index.with_suffix(".pack")):
            if file.exists() and not _ends_with_its_hash(file, mirror.object_format):
                return f"{file.name} fails its checksum"
    try:
        mirror.run(["rev-list", "--objects", "--all", "--quiet"])
        return None if BRANCHES + mirror.default_branch in mirror.refs() else "its branch is lost"
    except GitFailed as error:
        return str(error)


def _ends_with_its_hash(path: Path, algorithm: str) -> bool:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with path.open("rb") as file:
        left = path.stat().st_size - digest.digest_size
        while left > 0 and (chunk := file.read(min(left, MEGABYTE))):
            digest.update(chunk)
            left -= len(chunk)
        return file.read() == digest.digest()
