"""Run git over a clone's objects, and over nothing else of the clone or of the user's."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from indexer.errors import BadInput
from indexer.limits import MEGABYTE

_ID = re.compile(r"[0-9a-f]{4,64}")


class GitFailed(BadInput):
    """Git ended with an error, which is the message."""


class Clone:
    """An empty repository that borrows the clone's objects. It has no settings, attributes,
    replacements or remotes, so its output is the same for everyone and it can fetch nothing.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        common = ask(path, "rev-parse", "--git-common-dir").removesuffix("\n")
        git_dir = (path / common).resolve()
        hashing = ask(path, "rev-parse", "--show-object-format").strip()
        self._env = _environment() | {
            "GIT_DIR": str(scratch),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "HOME": str(scratch),
            "XDG_CONFIG_HOME": str(scratch),
        }
        self.lines(["init", "--quiet", "--bare", "--template=", f"--object-format={hashing}"])
        self._env["GIT_OBJECT_DIRECTORY"] = str(git_dir / "objects")
        # Commits whose parents a shallow clone lacks.
        self.boundary: set[str] = set()
        if (git_dir / "shallow").is_file():
            self.boundary = set(Path(shutil.copy(git_dir / "shallow", scratch)).read_text().split())

    def stream(self, arguments: list[str], lines: Iterable[str] = ()) -> Iterator[bytes]:
        """What git prints, in chunks, given these lines as its input."""
        return _stream(arguments, lines, self._env)

    def lines(self, arguments: list[str], lines: Iterable[str] = ()) -> list[str]:
        return b"".join(self.stream(arguments, lines)).decode().splitlines()

    def resolve(self, ids: Iterable[str]) -> dict[str, str]:
        """The full id for each whole or short id that names exactly one commit here."""
        asked = sorted(filter(_ID.fullmatch, set(ids)))
        found = self.peel(asked)
        return {
            short: full
            for short, full in zip(asked, found, strict=True)
            if full and full.startswith(short)
        }

    def peel(self, ids: list[str]) -> list[str | None]:
        """The commit that each id is or tags."""
        command = ["cat-file", "--buffer", "--batch-check=%(objectname)"]
        answers = self.lines(command, (f"{each}^{{commit}}" for each in ids))
        return [answer if _ID.fullmatch(answer) else None for answer in answers]


@contextmanager
def open_clone(path: Path) -> Iterator[Clone]:
    with TemporaryDirectory(prefix="patchtrail-git-") as scratch:
        yield Clone(path, Path(scratch))


def ask(path: Path, *arguments: str) -> str:
    """Put a question to the clone itself, as is needed for its folders, refs and remotes."""
    env = _environment() | {
        # A folder that merely lies inside some other repository is no clone.
        "GIT_CEILING_DIRECTORIES": str(path.resolve().parent),
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_ALLOW_PROTOCOL": "",
    }
    try:
        output = b"".join(_stream(["-C", str(path), *arguments], (), env))
    except GitFailed as error:
        raise BadInput(f"{path} cannot be read as a git clone: {error}") from error
    return os.fsdecode(output)


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {"LC_ALL": "C"}


def _stream(arguments: list[str], lines: Iterable[str], env: dict[str, str]) -> Iterator[bytes]:
    # With files for its input and its errors, git can block only on the pipe that we read.
    with TemporaryFile() as stdin, TemporaryFile() as stderr:
        stdin.writelines(f"{line}\n".encode() for line in lines)
        stdin.seek(0)
        try:
            git = subprocess.Popen(
                ["git", *arguments], stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, env=env
            )
        except FileNotFoundError as error:
            raise BadInput("git is not installed, or is not on the PATH.") from error
        with git:  # if we stop reading, the closed pipe ends git
            assert git.stdout is not None
            while chunk := git.stdout.read(MEGABYTE // 4):
                yield chunk
        if git.returncode:
            stderr.seek(0)
            said = stderr.read().decode(errors="replace").strip().split("\n")
            fatal = next((line for line in said if line.startswith("fatal: ")), said[0])
            raise GitFailed(fatal.removeprefix("fatal: ") or f"git exited with {git.returncode}")
