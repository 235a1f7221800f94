"""Time the history of a name beside `git log -S`, and of a function beside `git log -L`."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from statistics import median
from subprocess import check_output
from typing import NamedTuple
from urllib.parse import quote

from benchmarks.bench import Bench, Row, time_row
from benchmarks.measuring import Usage, measured, patchtrail, patchtrail_server, typical
from indexer.code.languages import language_of, outline
from indexer.code.outline import Language, SymbolKind
from indexer.code.symbols import is_outlined

NAMES = 7
FUNCTIONS = 21


class Function(NamedTuple):
    name: str
    lines: str  # as `git log -L` takes them


def names(bench: Bench) -> Iterator[Row]:
    """Compare whole commands, on random names from the diffs."""
    drawn = [bench.sample.rare() for _ in range(NAMES)]
    ours = typical(measured(patchtrail(bench.filled, "history", name)) for name in drawn)
    git = typical(_log(bench, "--oneline", f"-S{name}") for name in drawn)
    yield time_row(f"`history` of {NAMES} random names, against `git log -S`", ours, git)


def functions(bench: Bench) -> Iterator[Row]:
    """Compare the medians for random functions' whole histories. The server gets each once."""
    warm_up, *drawn = _draw_functions(bench, FUNCTIONS + 1)
    git = typical(_log(bench, f"-L{each.lines}") for each in drawn)
    ours = typical(
        measured(patchtrail(bench.filled, "history", each.name, "--limit", "0")) for each in drawn
    )
    with patchtrail_server(bench.filled) as server:
        _, *replies = (
            server.get(f"/api/history?limit=0&name={quote(each.name)}")
            for each in (warm_up, *drawn)
        )
    found = sum(json.loads(body)["state"] == "present" for _, body in replies)
    served = median(seconds for seconds, _ in replies)
    yield Row("Random functions that `history` finds present", f"{found} of {len(drawn)}", "", "")
    title = "A function's history, whole command, against `git log -L`"
    yield Row(title, str(ours), str(git), f"{git.wall / ours.wall:.1f}x", "1.5x")
    times = f"{served * 1000:.1f} ms", f"{git.wall * 1000:.0f} ms"
    yield Row("The same through the server", *times, f"{git.wall / served:.1f}x", "20x")


def _log(bench: Bench, *options: str) -> Usage:
    return measured(["git", "-C", bench.clone, "log", *options])


def _draw_functions(bench: Bench, count: int) -> list[Function]:
    """Draw one function with a body from each of some random source files at the clone's head."""
    git = ["git", "-C", str(bench.clone)]
    paths = set(
        check_output([*git, "ls-tree", "-rz", "--name-only", "HEAD"], text=True).split("\0")
    )
    sources = sorted(filter(is_outlined, paths))
    bench.chance.shuffle(sources)
    drawn: list[Function] = []
    for path in sources:
        language = language_of(path)
        assert language is not None
        defined = outline(language, check_output([*git, "show", f"HEAD:{path}"])).definitions
        kinds = SymbolKind.FUNCTION, SymbolKind.METHOD
        if found := [each for each in defined if each.kind in kinds and each.body]:
            one = bench.chance.choice(found)
            module = _module(PurePosixPath(path), paths) if language is Language.PYTHON else []
            drawn.append(Function(".".join([*module, one.name]), f"{one.line},{one.last}:{path}"))
        if len(drawn) == count:
            break
    return drawn


def _module(file: PurePosixPath, paths: set[str]) -> list[str]:
    """Return the parts of a Python file's module name, from the outermost package."""
    packages = [folder for folder in file.parents if str(folder / "__init__.py") in paths]
    parts = file.with_suffix("").relative_to((packages or [file])[-1].parent).parts
    return [part for part in parts if part != "__init__"]
