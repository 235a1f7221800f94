"""Write to the terminal: results to standard output, progress and messages to standard error."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
import msgspec

from indexer.formatting import counted as counted
from indexer.progress import Progress, no_progress

# Mail is written by strangers, and these would let it drive the terminal.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """The same text, character for character, with control characters made harmless."""
    return _CONTROLS.sub("\ufffd", text.replace("\r", " "))


def tell(message: str) -> None:
    """Print a message on standard error, made safe for a terminal."""
    click.echo(plain(message), err=True)


def print_json(value: object, *, one_line: bool = False) -> None:
    """Print JSON: indented on a terminal, unless `one_line`."""
    encoded = msgspec.json.encode(value)
    click.echo(msgspec.json.format(encoded) if sys.stdout.isatty() and not one_line else encoded)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step, on a terminal only: cron and pipes get none."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import console, progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    )
    steps: list[str] = []

    def show(step: str, done: int, total: int | None) -> None:
        if steps[-1:] != [step]:
            steps.append(step)
            for finished in bars.task_ids:
                bars.remove_task(finished)
            bars.add_task(plain(step), total=total)
        bars.update(bars.task_ids[0], completed=done, total=total)

    with bars:
        yield show


def read_input() -> str:
    """Return all of standard input."""
    text: str = click.open_file("-", encoding="utf-8-sig", errors="replace").read()
    return text
