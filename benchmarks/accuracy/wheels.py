"""Python names, judged by importing two installed versions of a package."""

import json
import subprocess
from collections.abc import Collection
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import click

from benchmarks.accuracy import judging

SCRIPT = Path(__file__).with_name("importing.py")


@click.command()
@judging.data_argument
@click.argument("package")
@click.argument("old", type=judging.FOLDER)
@click.argument("new", type=judging.FOLDER)
@click.option("--count", default=500, show_default=True, help="How many names to draw.")
@judging.at_option
@judging.repo_option
@judging.seed_option
@judging.cache_option
def wheels(
    data: Path,
    package: str,
    old: Path,
    new: Path,
    count: int,
    at: str | None,
    repo: str | None,
    seed: int,
    cache: Path,
) -> None:
    """Draw public names of PACKAGE in the virtual environment OLD, and import them in NEW.

    Give the release that NEW holds as --at.
    """
    exists = survey(package, old, new, cache)
    print(f"{len(exists):,} public names, of which {sum(not e for e in exists.values()):,} went.")
    drawn = judging.draw(exists, count, seed)
    judging.score_states(drawn, judging.ask(data, list(drawn), at, repo), partial(importing, new))


def survey(package: str, old: Path, new: Path, cache: Path) -> dict[str, bool]:
    """Return whether each public name that a package has in `old` still imports in `new`."""

    def compute() -> dict[str, bool]:
        listed = importing(old, (), package)
        return importing(new, [name for name in listed if listed[name]])

    return judging.cached(cache, (package, old, new, SCRIPT.read_text()), compute)


def importing(venv: Path, names: Collection[str], *arguments: str) -> dict[str, bool]:
    with NamedTemporaryFile() as out:
        subprocess.run(
            [venv / "bin" / "python", "-I", SCRIPT, out.name, *arguments],
            input="\n".join(names),
            stdout=subprocess.DEVNULL,
            text=True,
            check=True,
        )
        return dict(json.load(out))
