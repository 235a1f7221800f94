"""The bare git repositories that a data folder keeps, one for each repository on the list."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from indexer.code.git import Repository
from indexer.code.versions import find_release, in_version_order, is_release
from indexer.errors import BadInput, StoreError
from indexer.folder import DataFolder

BRANCHES = "refs/heads/"
TAGS = "refs/tags/"
LIST_REFS = ["for-each-ref", "--format=%(objectname) %(refname)", BRANCHES, TAGS]

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_CONFIGS = {
    "sha1": b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n",
    "sha256": b"[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
    b"[extensions]\n\tobjectformat = sha256\n",
}
# Besides `config`, what git and libgit2 take settings, commands or other folders' data from.
_OBEYED = ("commondir", "hooks", "info", "remotes", "branches", "shallow", "objects/info")


class Mirror(Repository):
    """One repository's branches and tags, with all their history. It reads the refs once, so
    open it anew to see a later fetch.

    The folder may have been copied from a stranger, so opening it removes every setting, hook
    and link that is not ours. After that `path` is safe to give to git or libgit2.
    """

    def __init__(self, repo: str, path: Path) -> None:
        super().__init__(path)
        self.repo = repo
        self.object_format = _make_ours(path)

    @property
    def has_symbols(self) -> bool:
        """False for SHA-256, which libgit2 cannot read. Such a mirror's names are only text."""
        return self.object_format == "sha1"

    @cached_property
    def default_branch(self) -> str:
        """The branch that the source's `HEAD` named, such as `main`."""
        head = (self.path / "HEAD").read_bytes().decode(errors="replace")
        return head.strip().removeprefix(f"ref: {BRANCHES}")

    @property
    def head(self) -> str:
        """The id of the default branch's last commit. Raises `StoreError` if that is lost."""
        if commit := self._refs.get(BRANCHES + self.default_branch):
            return commit
        raise StoreError(f"The mirror {self.path} is damaged. Run `patchtrail verify`.")

    def refs(self) -> Mapping[str, str]:
        """The commit id of each branch and tag, by its full name: `refs/tags/v0.26.0`."""
        return self._refs

    def releases(self) -> dict[str, str]:
        """The commit id of each release tag, from the lowest version to the highest."""
        tags = [ref.removeprefix(TAGS) for ref in self._refs if ref.startswith(TAGS)]
        ordered = in_version_order(list(filter(is_release, tags)))
        return {tag: self._refs[TAGS + tag] for tag in ordered}

    def release(self, name: str) -> str:
        """The tag that a user means by `0.26`. Raises `QueryError`, which lists the known ones."""
        return find_release(name, self.releases())

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self.peel(parse_refs(self.lines(LIST_REFS)))


def mirrors(folder: DataFolder) -> dict[str, Mirror]:
    """The folder's mirrors, by the repository's name in the mail. Runs no git."""
    paths = [] if folder.mirrors.is_symlink() else sorted(folder.mirrors.glob("*.git"))
    return {
        path.stem: Mirror(path.stem, path)
        for path in paths
        # A link leads to somebody's own repository, which is not ours to read or tidy.
        if _NAME.fullmatch(path.stem) and not path.is_symlink() and (path / "HEAD").is_file()
    }


def mirror_path(folder: DataFolder, repo: str) -> Path:
    """Where a repository's mirror belongs. Raises `BadInput` for a bad name."""
    return folder.mirrors / f"{check_repo_name(repo)}.git"


def check_repo_name(repo: str) -> str:
    """Return the name, or raise `BadInput` if it could not safely be a folder's."""
    if not _NAME.fullmatch(repo):
        raise BadInput(f"{repo!r} is not a repository's name, like tvm or tvm-ffi.")
    return repo


def parse_refs(lines: list[str]) -> dict[str, str]:
    """Object ids by ref name, from what `LIST_REFS` prints."""
    return {name: id for id, _, name in (line.partition(" ") for line in lines)}


def create_repository(path: Path, object_format: str) -> None:
    """Make an empty bare repository with our settings. `object_format` is `sha1` or `sha256`."""
    for part in ("objects/pack", "refs"):
        (path / part).mkdir(parents=True, exist_ok=True)
    (path / "config").write_bytes(_CONFIGS[object_format])
    write_head(path, "main")


def borrow_objects(path: Path, objects: Path) -> None:
    """Let the scratch repository at `path` read another's `objects` folder."""
    (path / "objects/info").mkdir(exist_ok=True)
    (path / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")


def write_refs(path: Path, refs: Mapping[str, str]) -> None:
    """Replace all the refs of a repository at once, given their object ids by name."""
    listing = "".join(f"{refs[name]} {name}\n" for name in sorted(refs))
    replace_file(path / "packed-refs", listing.encode())
    for loose in (path / "refs").iterdir():  # only a repository that git itself wrote has any
        _remove(loose)


def write_head(path: Path, branch: str) -> None:
    """Make `branch` the default branch of a repository."""
    replace_file(path / "HEAD", f"ref: {BRANCHES}{branch}\n".encode())


def replace_file(path: Path, data: bytes) -> None:
    """Write a file so that a reader, or a kill, finds either the old one or the new one."""
    partial = path.with_name(f"tmp_{os.urandom(8).hex()}")
    with partial.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _make_ours(path: Path) -> str:
    """Remove what git would obey, and return the object format. Our own mirrors need no write."""
    for inside in (path, path / "objects"):
        for link in filter(Path.is_symlink, inside.glob("*")):
            link.unlink(missing_ok=True)
    for name in _OBEYED:
        _remove(path / name)
    for part in ("objects", "refs"):  # some ways of copying drop empty folders
        (path / part).mkdir(exist_ok=True)
    config = path / "config"
    found = config.read_bytes() if config.is_file() else b""
    object_format = "sha256" if b"objectformat = sha256" in found else "sha1"
    if found != _CONFIGS[object_format]:
        replace_file(config, _CONFIGS[object_format])
    return object_format


def _remove(path: Path) -> None:
    while os.path.lexists(path):
        with suppress(FileNotFoundError):  # another process is removing it too
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
