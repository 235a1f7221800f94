"""Read a user's clone: its objects and its public refs, and nothing else of it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from indexer.code.fetch import choose_default_branch
from indexer.code.git import GitFailed, plain_environment, stream_git
from indexer.code.mirror import (
    BRANCHES,
    TAGS,
    Mirror,
    borrow_objects,
    create_repository,
    write_head,
    write_refs,
)
from indexer.code.versions import is_release
from indexer.errors import BadInput
from indexer.parse.names import repo_from

_REMOTE_URL = re.compile(r"^remote\.(.+?)\.url=(.+)$", re.M)


class Clone(Mirror):
    """A scratch repository that borrows a clone's objects, and has none of its settings.

    Its `repo` is the name that the clone's remote or folder suggests. Its branches are the
    remote's where the clone tracks any, so that unpublished work stays out of the data folder.
    """

    def __init__(self, location: Path, scratch: Path) -> None:
        self.location = location
        git_dir = (location / self._ask("rev-parse", "--git-common-dir").rstrip("\n")).resolve()
        hashing = self._ask("rev-parse", "--show-object-format").strip()
        create_repository(scratch, "sha256" if hashing == "sha256" else "sha1")
        urls = dict(_REMOTE_URL.findall(self._ask("config", "--list")))
        # In the clone of a fork, `upstream` is the project.
        remote = next((name for name in ("upstream", "origin", *urls) if name in urls), None)
        url = urls[remote] if remote else str(location.resolve())
        super().__init__(repo_from(re.sub(r"[/\\]\.git[/\\]?$", "", url)), scratch)
        borrow_objects(scratch, git_dir / "objects")
        self._copy_refs([remote, *urls] if remote else [])
        # Commits whose parents a shallow clone lacks.
        self.boundary: set[str] = set()
        if (git_dir / "shallow").is_file():
            self.boundary = set(Path(shutil.copy(git_dir / "shallow", scratch)).read_text().split())

    def _copy_refs(self, remotes: list[str]) -> None:
        listing = self._ask("for-each-ref", "--format=%(refname) %(objectname) %(symref) %(HEAD)")
        rows = [line.split(" ", 3) for line in listing.split("\n")[:-1]]
        refs = {name: id for name, id, symbolic, _ in rows if not symbolic}
        head = next((name for name, _, _, current in rows if current == "*"), "")
        for prefix in (f"refs/remotes/{remote}/" for remote in remotes):
            if tracked := [name for name in refs if name.startswith(prefix)]:
                tags = {n: id for n, id in refs.items() if n.startswith(TAGS) and is_release(n)}
                refs = {name.replace(prefix, BRANCHES, 1): refs[name] for name in tracked} | tags
                head = next((to for name, _, to, _ in rows if name == f"{prefix}HEAD"), "")
                head = head.replace(prefix, BRANCHES, 1)
                break
        write_refs(self.path, refs)
        with suppress(GitFailed):  # one with no branch can still complete commits
            write_head(self.path, choose_default_branch(refs, head.removeprefix(BRANCHES)))

    def _ask(self, *arguments: str) -> str:
        """Put a question to the clone itself, as is needed for its folders, refs and remotes."""
        # A folder that merely lies inside some other repository is no clone.
        env = plain_environment() | {"GIT_CEILING_DIRECTORIES": str(self.location.resolve().parent)}
        try:
            output = b"".join(stream_git(["-C", str(self.location), *arguments], (), env))
        except GitFailed as error:
            raise BadInput(f"{self.location} cannot be read as a git clone: {error}") from error
        is_path = arguments[0] == "rev-parse"
        return os.fsdecode(output) if is_path else output.decode(errors="replace")


@contextmanager
def open_clone(location: Path) -> Iterator[Clone]:
    """Open the clone at `location` for reading. Raises `BadInput` if there is none, or no git."""
    with TemporaryDirectory(prefix="patchtrail-git-") as scratch:
        yield Clone(location, Path(scratch))
