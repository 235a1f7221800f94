"""Time Patchtrail beside its peers, and print one table. See docs/performance.md."""

import os
import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks import histories, importing, searching, upgrading
from benchmarks.bench import Bench, Row
from benchmarks.measuring import FOLDER, compile_product, print_head, print_row


class Comparison(NamedTuple):
    rows: Callable[[Bench], Iterator[Row]]
    programs: tuple[str, ...] = ()
    options: tuple[str, ...] = ()  # without which it is left out


COMPARISONS = {
    "import": Comparison(importing.beside_notmuch, ("notmuch",)),
    "public-inbox": Comparison(importing.beside_public_inbox, ("public-inbox-init",)),
    "search": Comparison(searching.search, ("public-inbox-httpd",)),
    "throughput": Comparison(searching.throughput, ("public-inbox-httpd",)),
    "commands": Comparison(importing.start_up),
    "pattern": Comparison(searching.pattern),
    "names": Comparison(histories.names),
    "functions": Comparison(histories.functions),
    "changes": Comparison(upgrading.changes, ("griffe",), ("package",)),
    "check": Comparison(upgrading.check, ("basedpyright", "ty"), ("project", "venv")),
    "memory": Comparison(searching.memory),
}


@click.command(help=__doc__)
@click.argument("mail", type=FOLDER)
@click.argument("clone", type=FOLDER)
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(COMPARISONS), help="Default: all.")
@click.option("--other-mail", multiple=True, type=FOLDER, help="Another list, to time its import.")
@click.option("--submodule", "submodules", multiple=True, type=FOLDER, help="A clone to mirror.")
@click.option("--package", type=Path, help="For `changes`: the Python package's path in CLONE.")
@click.option("--project", type=FOLDER, help="For `check`: Python code that uses the package.")
@click.option("--venv", type=FOLDER, help="For `check`: an environment with the newer release.")
@click.option("--releases", nargs=2, default=("v0.25.0", "v0.26.0"), show_default=True)
@click.option("--seed", type=int, default=lambda: random.randrange(10**6), help="Default: fresh.")
def main(only: tuple[str, ...], seed: int, **given: Any) -> None:
    bench = Bench(chance=random.Random(seed), **given)
    if not bench.mboxes:
        raise click.UsageError(f"{bench.mail} holds no .mbox file.")
    chosen = []
    for name in only or COMPARISONS:
        rows, programs, options = COMPARISONS[name]
        if lacking := [f"--{option}" for option in options if not given[option]]:
            click.echo(f"{name} is left out: it needs {' and '.join(lacking)}.", err=True)
        elif lacking := [program for program in programs if not shutil.which(program)]:
            raise click.UsageError(f"{name} needs {' and '.join(lacking)} on the PATH.")
        else:
            chosen.append(rows)
    bench.work.mkdir(parents=True, exist_ok=True)
    compile_product()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, seed {seed}")
    print_head("Side by side", "Patchtrail", "Other", "Ratio", "Target")
    for rows in chosen:
        for row in rows(bench):
            print_row(f"**{row.title}**" if row.target else row.title, *row[1:])


if __name__ == "__main__":
    main()
