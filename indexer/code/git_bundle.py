"""Carry a mirror from one data folder to another, as a file in `git bundle`'s format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.code.fetch import fetching
from indexer.code.git import GitFailed
from indexer.code.mirror import Mirror, mirrors
from indexer.folder import DataFolder
from indexer.progress import Progress

_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")


def pack_mirror(mirror: Mirror) -> Iterator[bytes]:
    """The mirror's branches and tags with their history, in chunks. Raises `GitFailed`."""
    # `--branches --tags` would silently leave out a branch and a tag that share a name.
    return mirror.stream(["bundle", "create", "--quiet", "-", "--all"])


@contextmanager
def unpacking_mirror(
    folder: DataFolder, repo: str, default_branch: str, file: Path, progress: Progress
) -> Iterator[None]:
    """Have git check every object in the file, then run the block, then make it the mirror.

    A mirror that is there already gains the objects, and keeps its refs unless the file's are
    newer. The caller holds the folder's fetch lock. Raises what `fetching` does.
    """
    with file.open("rb") as opened:
        # Git would follow a file that names a repository on this machine.
        if opened.readline(100) not in _SIGNATURES:
            raise GitFailed("it is no git bundle")
    with fetching(folder, repo, file, progress, default_branch=default_branch) as incoming:
        yield
        mirror = mirrors(folder).get(repo)
        if mirror is None or incoming.is_ahead(mirror):
            incoming.publish()
