"""Fetch a repository's branches and tags into its mirror.

Git works in a scratch repository that borrows the mirror's objects. Only when it has finished do
the new objects move over, and then all refs change in one rename. So a reader, a failure and a
kill all find the mirror as it was before or after. No object is ever dropped.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Thread
from typing import IO

from indexer import limits
from indexer.code.checksums import find_damage
from indexer.code.git import GitFailed, Repository, raise_failure, start_git
from indexer.code.mirror import (
    BRANCHES,
    LIST_REFS,
    TAGS,
    Mirror,
    borrow_objects,
    create_repository,
    mirror_path,
    mirrors,
    parse_refs,
    write_head,
    write_refs,
)
from indexer.errors import BadInput, StoreError
from indexer.folder import DataFolder
from indexer.progress import Progress, no_progress

USUAL_BRANCHES = ("main", "master", "trunk")
MOST_PACKS = 50

_FETCH = [
    *("-c", "fetch.unpackLimit=1", "-c", "gc.auto=0", "-c", "maintenance.auto=false"),
    *("-c", "core.fsync=all"),
    *("fetch", "--progress", "--prune", "--no-tags", "--no-write-fetch-head", "--stdin"),
]
_REFSPECS = [f"+{kind}*:{kind}*" for kind in (BRANCHES, TAGS)]
_PROGRESS = re.compile(rb"(Receiving objects|Resolving deltas): +\d+% \((\d+)/(\d+)\)")
_SYMBOLIC_HEAD = re.compile(rf"^ref: {BRANCHES}(.+)\tHEAD$", re.M)
_LOOSE = "[0-9a-f][0-9a-f]/*"
_KEPT_ERRORS = 10_000


class Incoming:
    """A finished fetch whose objects are in the mirror. Its refs are not, until `publish`."""

    def __init__(self, repo: str, scratch: Path, target: Path, default_branch: str | None) -> None:
        self._repo, self._scratch, self._target = repo, scratch, target
        self.refs = parse_refs(Repository(scratch).lines(LIST_REFS))
        self.default_branch = choose_default_branch(self.refs, default_branch)
        self.head = self.refs[BRANCHES + self.default_branch]

    def is_behind(self, mirror: Mirror) -> bool:
        """Whether the mirror's default branch has all the commits of ours, and more."""
        return _precedes(mirror, self.head, mirror.head)

    def is_ahead(self, mirror: Mirror) -> bool:
        """Whether our default branch has all the commits of the mirror's, and more."""
        return _precedes(mirror, mirror.head, self.head)

    def publish(self) -> Mirror:
        """Make these the mirror's refs, and return the mirror."""
        if self._target.exists():
            old = Mirror(self._repo, self._target)
            if old.default_branch != self.default_branch:
                # At no moment may HEAD name a branch that is not there.
                write_refs(self._target, {BRANCHES + old.default_branch: self.head} | self.refs)
                write_head(self._target, self.default_branch)
            write_refs(self._target, self.refs)
        else:
            write_refs(self._scratch, self.refs)
            write_head(self._scratch, self.default_branch)
            self._scratch.rename(self._target)
        mirror = Mirror(self._repo, self._target)
        _join_packs(mirror)
        return mirror


@contextmanager
def fetching(
    folder: DataFolder,
    repo: str,
    source: str | Path,
    progress: Progress = no_progress,
    *,
    commits: Collection[str] = (),
    default_branch: str | None = None,
) -> Iterator[Incoming]:
    """Fetch from a URL, or from the path of a git bundle or of a repository that we made.

    `commits` are wanted even if no ref leads to them. The caller holds the folder's fetch lock.
    Raises `GitFailed` if git fails or passes a time limit, `StoreError` if the mirror is to
    blame for that, and `GitUnusable`.
    """
    target = mirror_path(folder, repo)
    mirror = mirrors(folder).get(repo)
    if folder.mirrors.is_symlink() or (mirror is None and os.path.lexists(target)):
        raise BadInput(f"{target} is a link, or is no mirror. Move it away.")
    folder.mirrors.mkdir(parents=True, exist_ok=True)
    for leftover in folder.mirrors.glob(f"{repo}~*.tmp"):
        shutil.rmtree(leftover, ignore_errors=True)
    with TemporaryDirectory(".tmp", f"{repo}~", folder.mirrors, ignore_cleanup_errors=True) as root:
        scratch = Path(root, "git")
        create_repository(scratch, "sha1")
        env = _environment(scratch, source)
        listing = _watched(["ls-remote", "--symref", "--", str(source)], (), env, repo, progress)
        if re.search(r"^[0-9a-f]{64}\t", listing, re.M):
            create_repository(scratch, "sha256")
        try:
            if mirror:
                borrow_objects(scratch, mirror.path / "objects")
                write_refs(scratch, mirror.refs())
            _watched([*_FETCH, "--", str(source)], [*_REFSPECS, *commits], env, repo, progress)
        except GitFailed as error:
            if mirror and (damage := find_damage(mirror)):
                raise StoreError(damage) from error
            raise
        named = _SYMBOLIC_HEAD.search(listing)
        incoming = Incoming(repo, scratch, target, named[1] if named else default_branch)
        if mirror:
            _move_objects(scratch / "objects", mirror.path / "objects")
        yield incoming


def choose_default_branch(refs: Collection[str], named: str | None) -> str:
    """The branch named, else a usual one, else the first. Raises `GitFailed` if there is none."""
    branches = [ref.removeprefix(BRANCHES) for ref in sorted(refs) if ref.startswith(BRANCHES)]
    for branch in (named, *USUAL_BRANCHES, *branches):
        if branch in branches:
            return branch
    raise GitFailed("the repository has no branch")


def _precedes(mirror: Mirror, earlier: str, later: str) -> bool:
    return earlier != later and not mirror.run(["rev-list", "-1", earlier, f"^{later}"])


def _environment(scratch: Path, source: str | Path) -> dict[str, str]:
    certificates = {name: value for name, value in os.environ.items() if "GIT_SSL_CA" in name}
    return {
        **Repository(scratch).env,
        **certificates,
        "GIT_ALLOW_PROTOCOL": "file" if isinstance(source, Path) else "http:https:git:ssh",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GIT_SSH_COMMAND": "ssh -o BatchMode=yes",
        # Ends a stalled git even if we were killed and cannot.
        "GIT_HTTP_LOW_SPEED_LIMIT": "1",
        "GIT_HTTP_LOW_SPEED_TIME": str(2 * int(limits.MAX_FETCH_SILENCE_SECONDS + 1)),
    }


def _watched(
    arguments: Sequence[str],
    lines: Iterable[str],
    env: dict[str, str],
    repo: str,
    progress: Progress,
) -> str:
    """Run git within the time limits, pass on its progress, and return what it prints."""
    progress(f"Fetching {repo}", 0, None)
    with TemporaryFile() as stdin, TemporaryFile() as stdout:
        stdin.write("".join(f"{line}\n" for line in lines).encode())
        stdin.seek(0)
        pipes = {"stdin": stdin, "stdout": stdout, "stderr": subprocess.PIPE}
        # In a session of its own git has no terminal to ask on, and its helpers can be ended too.
        git = start_git(arguments, env=env, bufsize=0, start_new_session=True, **pipes)
        assert git.stderr is not None
        said = b""
        try:
            for chunk in _in_time(git.stderr):
                said = (said + chunk)[-_KEPT_ERRORS:]
                for phase, done, total in _PROGRESS.findall(chunk)[-1:]:
                    verb = "Fetching" if phase.startswith(b"Receiving") else "Unpacking"
                    progress(f"{verb} {repo}", int(done), int(total))
        except BaseException:
            _kill(git)
            raise
        finally:
            git.wait()
        if git.returncode:
            raise_failure(git.returncode, said)
        stdout.seek(0)
        return stdout.read().decode(errors="replace")


def _in_time(pipe: IO[bytes]) -> Iterator[bytes]:
    """What comes through a pipe. Raises `GitFailed` once it is too slow."""
    chunks: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        with pipe:
            while chunk := pipe.read(_KEPT_ERRORS):
                chunks.put(chunk)
        chunks.put(b"")

    Thread(target=read, daemon=True).start()
    deadline = time.monotonic() + limits.MAX_FETCH_SECONDS
    try:
        while chunk := chunks.get(timeout=limits.MAX_FETCH_SILENCE_SECONDS):
            if time.monotonic() > deadline:
                raise GitFailed(f"it took more than {limits.MAX_FETCH_SECONDS:g} seconds")
            yield chunk
    except Empty:
        raise GitFailed(f"nothing came for {limits.MAX_FETCH_SILENCE_SECONDS:g} seconds") from None


def _kill(git: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        git.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(git.pid, signal.SIGKILL)


def _move_objects(source: Path, target: Path) -> None:
    # Git finds a pack by its index, so that goes last. A plain web server gives loose objects.
    for pattern in (_LOOSE, "pack/*.pack", "pack/*.idx"):
        for file in source.glob(pattern):
            moved = target / file.relative_to(source)
            moved.parent.mkdir(exist_ok=True)
            file.replace(moved)


def _join_packs(mirror: Mirror) -> None:
    """Each fetch adds a pack, and every reader opens them all. Only packs have checksums."""
    packs = mirror.path / "objects/pack"
    if len(list(packs.glob("*.pack"))) > MOST_PACKS or any(packs.parent.glob(_LOOSE)):
        for leftover in [*packs.glob("tmp_*"), *packs.glob(".tmp-*")]:
            leftover.unlink()
        mirror.run(["repack", "-adnq", "--keep-unreachable", "--no-write-bitmap-index"])
