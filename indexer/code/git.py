"""Run git with none of the system's or the user's settings, attributes or hooks."""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NoReturn

from indexer.errors import BadInput
from indexer.limits import MEGABYTE

OLDEST_GIT = (2, 31)  # the first with `--diff-merges`

# Lines of text, or chunks of bytes that are passed on as they are.
Input = Iterable[str] | Iterable[bytes]

_ID = re.compile(r"[0-9a-f]{4,64}")


class GitFailed(BadInput):
    """Git ended with an error, which is the message."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class GitUnusable(BadInput):
    """Git is not installed, or is too old."""


class Repository:
    """A bare repository whose own `config` is trusted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = plain_environment() | {
            "GIT_DIR": str(path),
            "HOME": os.devnull,
            "XDG_CONFIG_HOME": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
        }

    def stream(self, arguments: Sequence[str], stdin: Input = ()) -> Iterator[bytes]:
        """What git prints, in chunks.

        Raises `GitFailed` after the last chunk if git fails, and `GitUnusable`.
        """
        return stream_git(arguments, stdin, self.env)

    def run(self, arguments: Sequence[str], stdin: Input = ()) -> bytes:
        """All that git prints. Takes and raises the same as `stream`."""
        return b"".join(self.stream(arguments, stdin))

    def lines(self, arguments: Sequence[str], stdin: Input = ()) -> list[str]:
        """The lines that git prints, with any bytes that are not UTF-8 replaced."""
        return self.run(arguments, stdin).decode(errors="replace").split("\n")[:-1]

    def resolve(self, ids: Iterable[str]) -> dict[str, str]:
        """The full id for each whole or short id that names exactly one commit here."""
        asked = sorted(filter(_ID.fullmatch, set(ids)))
        found = self.peel({each: each for each in asked})
        return {short: full for short, full in found.items() if full.startswith(short)}

    def peel(self, objects: Mapping[str, str]) -> dict[str, str]:
        """Replace each object id by the commit that it is or tags, and drop the others."""
        command = ["cat-file", "--buffer", "--batch-check=%(objectname)"]
        answers = self.lines(command, (f"{each}^{{commit}}" for each in objects.values()))
        return {name: id for name, id in zip(objects, answers, strict=True) if _ID.fullmatch(id)}


def plain_environment() -> dict[str, str]:
    """Our environment without git's variables, and with no way to reach another repository."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return kept | {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}


def start_git(arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    """Start git with `subprocess.Popen`'s options. Raises `GitUnusable` if there is none."""
    try:
        return subprocess.Popen(["git", *arguments], **options)
    except FileNotFoundError as error:
        raise GitUnusable("git is not installed, or is not on the PATH.") from error


def stream_git(arguments: Sequence[str], stdin: Input, env: dict[str, str]) -> Iterator[bytes]:
    """`Repository.stream`, in the environment given."""
    # With files for its input and its errors, git can block only on the pipe that we read.
    with TemporaryFile() as given, TemporaryFile() as stderr:
        given.writelines(bit if isinstance(bit, bytes) else f"{bit}\n".encode() for bit in stdin)
        given.seek(0)
        git = start_git(arguments, stdin=given, stdout=subprocess.PIPE, stderr=stderr, env=env)
        with git:  # if we stop reading, the closed pipe ends git
            assert git.stdout is not None
            while chunk := git.stdout.read(MEGABYTE // 4):
                yield chunk
        if git.returncode:
            stderr.seek(0)
            raise_failure(git.returncode, stderr.read())


def raise_failure(status: int, stderr: bytes) -> NoReturn:
    """Raise `GitFailed` in git's words, or `GitUnusable` if its age is the likely cause."""
    said = start_git(["version"], stdout=subprocess.PIPE).communicate()[0].decode(errors="replace")
    version = re.search(r"(\d+)\.(\d+)", said)
    if version and (int(version[1]), int(version[2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise GitUnusable(f"git {version[0]} is too old. Install git {needed} or later.")
    lines = stderr.decode(errors="replace").strip().splitlines() or [f"git exited with {status}"]
    fatal = next((line for line in lines if line.startswith("fatal: ")), lines[0])
    # A server's own words can be among them.
    raise GitFailed("".join(filter(str.isprintable, fatal.removeprefix("fatal: "))), status)
