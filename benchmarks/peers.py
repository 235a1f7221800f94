"""Run Patchtrail beside notmuch and public-inbox on a folder of mboxes, and print the ratios."""

import compileall
import json
import os
import random
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from urllib.parse import quote

import click

from benchmarks.measuring import (
    MB,
    Client,
    Usage,
    disk_used,
    measured,
    patchtrail,
    patchtrail_server,
    print_head,
    print_row,
    typical,
)
from benchmarks.queries import Pair, Sample
from benchmarks.rivals import build_notmuch, build_public_inbox, public_inbox_server

QUERIES_PER_KIND = 40
HISTORY_NAMES = 11
STEPS = ("import", "search", "commands", "history")


@click.command(help=__doc__)
@click.argument("mbox_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--git", "git_dir", type=Path, help="The clone, to time `history` and `git log -S`.")
@click.option("--name", "names", multiple=True, help="A much-changed name, for `history`.")
@click.option("--only", multiple=True, type=click.Choice(STEPS), help="Reuse what WORK holds.")
@click.option("--seed", type=int, default=lambda: random.randrange(10**6), help="Default: fresh.")
def main(
    mbox_dir: Path,
    work: Path,
    git_dir: Path | None,
    names: tuple[str, ...],
    only: tuple[str, ...],
    seed: int,
) -> None:
    mboxes, work, steps = sorted(mbox_dir.glob("*.mbox")), work.absolute(), only or STEPS
    size = sum(path.stat().st_size for path in mboxes)
    print(f"{size / MB:.0f} MB of mail, {os.cpu_count()} cores, seed {seed}")
    # An installed package is compiled, which a checkout may not be.
    for package in ("indexer", "patchtrail", "webapp"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    if "import" in steps:
        compare_import(mboxes, work)
    sample = Sample(mboxes, random.Random(seed))
    if "search" in steps:
        with patchtrail_server(work / "ours") as ours, public_inbox_server(work / "pi") as theirs:
            compare_search(sample, ours, theirs)
    if "commands" in steps:
        compare_commands(sample, work)
    if "history" in steps and git_dir:
        compare_history(sample, work, git_dir, names)


def compare_import(mboxes: list[Path], work: Path) -> None:
    shutil.rmtree(work / "ours", ignore_errors=True)
    ours = measured(patchtrail(work / "ours", "import", *mboxes))
    our_disk = disk_used(work / "ours")
    print_head("Import", "Wall (CPU, peak memory)", "Disk", "Our time", "Our disk")
    print_row("Patchtrail", ours, f"{our_disk / MB:.0f} MB", "", "")
    rivals = [("notmuch", build_notmuch, "notmuch"), ("public-inbox", build_public_inbox, "pi")]
    for name, build, folder in rivals:
        usage, disk = build(mboxes, work / folder), disk_used(work / folder)
        ratios = f"1/{usage.wall / ours.wall:.1f}", f"1/{disk / our_disk:.1f}"
        print_row(name, usage, f"{disk / MB:.0f} MB", *ratios)


def compare_search(sample: Sample, ours: Client, theirs: Client) -> None:
    def timed(pairs: list[Pair], our_path: str, their_path: str) -> list[list[float]]:
        """Each query's time and the server's CPU time a query, ours and then theirs."""
        before = ours.cpu(), theirs.cpu()
        times = [
            (ours.seconds(our_path + quote(a)), theirs.seconds(their_path + quote(b)))
            for a, b in pairs
        ]
        used = [
            (now - then) / len(pairs) / 5
            for now, then in zip((ours.cpu(), theirs.cpu()), before, strict=True)
        ]
        return [*map(list, zip(*times, strict=True)), used]

    print_head("Search over HTTP", "Patchtrail (CPU)", "public-inbox (CPU)", "Ratio")
    drawn: list[Pair] = []
    for title, kinds in [("exact", sample.exact_kinds()), ("checked", sample.checked_kinds())]:
        every: list[list[float]] = [[], [], []]
        for kind, draw in kinds.items():
            pairs = [draw() for _ in range(QUERIES_PER_KIND)]
            drawn += pairs
            if title == "exact":
                _require_exact_totals(ours, pairs)
            found = timed(pairs, "/api/search?excerpts=0&q=", "/list/?l=20&q=")
            _print_times(f"API, {kind}", geometric_mean, *found)
            every = [so_far + more for so_far, more in zip(every, found, strict=True)]
        cpu = [sum(every[2][side::2]) / len(kinds) for side in (0, 1)]
        _print_times(f"**API, all {title} kinds**", geometric_mean, every[0], every[1], cpu)
    pages = timed(drawn, "/search?q=", "/list/?q=")
    _print_times("**Results page, median**", median, *pages)
    _print_times("**Results page, 95th percentile**", lambda t: quantiles(t, n=20)[-1], *pages)


def _require_exact_totals(ours: Client, pairs: list[Pair]) -> None:
    for query, _ in pairs:
        if not json.loads(ours.get(f"/api/search?excerpts=0&q={quote(query)}")[1])["total_exact"]:
            raise SystemExit(f"The total for {query} is not exact.")


def _print_times(
    title: str,
    average: Callable[[list[float]], float],
    ours: list[float],
    theirs: list[float],
    cpu: list[float],
) -> None:
    a, b = average(ours), average(theirs)
    cells = [
        f"{wall * 1000:.2f} ms ({used * 1000:.1f})" for wall, used in zip((a, b), cpu, strict=True)
    ]
    print_row(title, *cells, f"{a / b:.2f}")


def compare_commands(sample: Sample, work: Path) -> None:
    searches, imports, into_full, into_empty = [], [], [], []
    full = shutil.copytree(work / "ours", work / "growing", dirs_exist_ok=False)
    try:
        for number in range(15):
            query = f"symbol:{sample.name()} OR symbol:{sample.name()}"  # two names: no answer
            searches.append(measured(patchtrail(work / "ours", "search", query)))
            imports.append(measured([sys.executable, "-c", "import click, whoosh.index"]))
            mail = full / "new.eml"
            mail.write_text(
                f"Subject: Mail {number}\nFrom: a@example.org\n\n{sample.diffs[number].added}"
            )
            into_full.append(measured(patchtrail(full, "import", mail)))
            into_empty.append(measured(patchtrail(full / f"empty-{number}", "import", mail)))
    finally:
        shutil.rmtree(full)
    print_head("Whole command, median", "Patchtrail (CPU)", "Yardstick (CPU)", "Ratio")
    _print_usage("`search` against importing click and Whoosh", typical(searches), typical(imports))
    _print_usage(
        "One mail into the full index, and an empty one", typical(into_full), typical(into_empty)
    )


def compare_history(sample: Sample, work: Path, git_dir: Path, names: tuple[str, ...]) -> None:
    filled = work / "filled"
    shutil.rmtree(filled, ignore_errors=True)
    shutil.copytree(work / "ours", filled)
    print(f"\nfill: {measured(patchtrail(filled, 'fill', git_dir))}")
    print_head("History, whole command", "Patchtrail (CPU)", "`git log -S` (CPU)", "Ratio")
    groups = {"Random names, median": [sample.rare() for _ in range(HISTORY_NAMES)]}
    for title, some in (groups | {f"`{name}`": [name] for name in names}).items():
        ours = typical(measured(patchtrail(filled, "history", name)) for name in some)
        git = typical(measured(["git", "-C", git_dir, "log", "--oneline", f"-S{n}"]) for n in some)
        _print_usage(title, ours, git)


def _print_usage(title: str, ours: Usage, theirs: Usage) -> None:
    cells = [f"{each.wall * 1000:.0f} ms ({each.cpu * 1000:.0f})" for each in (ours, theirs)]
    print_row(title, *cells, f"{ours.wall / theirs.wall:.3g}")


if __name__ == "__main__":
    main()
