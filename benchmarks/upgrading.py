"""Time `changes` beside griffe, and `check` beside basedpyright and ty.

Both commands keep what they work out about a pair of releases, so each is timed without that too.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, Row, time_row
from benchmarks.measuring import Command, Usage, measured, patchtrail, typical

REPEATS = 5
# The exit status of a checker that has found something.
FINDINGS = (0, 1)


def changes(bench: Bench) -> Iterator[Row]:
    """Compare with `griffe check`, which reads the Python alone."""
    assert bench.package is not None
    old, new = bench.releases
    # griffe adds work trees and branches to the repository that it runs in.
    clone = bench.kept("clone", lambda to: measured(["git", "clone", "--shared", bench.clone, to]))
    command = ["griffe", "check", bench.package.name, "-s", str(bench.package.parent)]
    griffe = measured([*command, "-a", old, "-b", new], cwd=clone, statuses=FINDINGS)
    first, again = first_and_again(bench.filled, ["changes", f"{old}..{new}"])
    yield time_row("`changes`, the first time for its releases", first, griffe)
    yield time_row("`changes` between two releases, against griffe", again, griffe, "1/20")


def check(bench: Bench) -> Iterator[Row]:
    """Compare with two type checkers, which are given an environment with the newer release."""
    assert bench.project is not None and bench.venv is not None
    first, again = first_and_again(
        bench.filled, ["check", bench.project, "--to", bench.releases[1]]
    )
    python = bench.venv / "bin" / "python"
    peers: list[tuple[Command, int, str]] = [
        (["basedpyright", ".", "--pythonpath", python], 1, "1/10"),
        (["ty", "check", ".", "--python", python], REPEATS, "1"),
    ]
    for command, times, target in peers:
        peer = typical(
            measured(command, cwd=bench.project, statuses=FINDINGS) for _ in range(times)
        )
        yield time_row(f"`check`, the first time, against {command[0]}", first, peer)
        yield time_row(f"`check` again, against {command[0]}", again, peer, target)


def first_and_again(data: Path, arguments: Command) -> tuple[Usage, Usage]:
    """Time a command with no changes or verdicts kept in a data folder, and then with its own."""
    for pattern in ("*.releases", "*.changes", "verdicts-*"):
        for kept in (data / "derived").glob(pattern):
            kept.unlink()
    statuses = FINDINGS if arguments[0] == "check" else (0,)
    first, *again = (
        measured(patchtrail(data, *arguments), statuses=statuses) for _ in range(1 + REPEATS)
    )
    return first, typical(again)
