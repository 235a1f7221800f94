"""Time every command and page on a small and a large list, and print how much each grows."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import click

from benchmarks.measuring import (
    MB,
    Client,
    disk_used,
    measured,
    patchtrail,
    patchtrail_server,
    print_head,
    print_row,
)

FORMATS = ("bundle", "jsonl", "csv", "mbox", "site")
STEPS = ("import", "reindex", "export", "commands", "pages")
QUERIES = {
    "a word in nearly every file": "docs",
    "a one-letter prefix": "a*",
    "a glob with a leading `*`": "path:*.svg",
    "a directory": "path:docs/reference",
    "a pattern with no literal": r"regex:^\s+\w+\(\d\)$",
    "a pattern with no literal and no match": r"regex:\d{30}\W{9}",
    "quoted text": '"return false"',
    "a month": "date:2024-03",
    "a negation": "tvm -path:docs",
    "the best first": "Array sort:best",
    "no match, with suggestions": "symbol:ObjcetRef",
}


@click.command(help=__doc__)
@click.argument("small", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("large", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(STEPS), help="Reuse what WORK holds.")
def main(small: Path, large: Path, work: Path, only: tuple[str, ...]) -> None:
    folders, steps = {work / "small": small, work / "large": large}, only or STEPS
    print_head("Wall (CPU, peak memory)", "Small", "Large", "Growth")
    if "import" in steps:
        for data in folders:
            shutil.rmtree(data, ignore_errors=True)
        _compare("`import`", {data: ["import", str(mail)] for data, mail in folders.items()})
        _compare_sizes("Data folder", list(folders))
    if "reindex" in steps:
        _compare("`reindex`", {data: ["reindex"] for data in folders})
    for name in FORMATS if "export" in steps else ():
        outs = {data: data.with_name(f"{data.name}-{name}") for data in folders}
        for out in outs.values():
            out.mkdir()
        _compare(
            f"`export`, {name}",
            {d: ["export", f"{o}/x", "--format", name] for d, o in outs.items()},
        )
        _compare_sizes("Its size", list(outs.values()))
        for out in outs.values():
            shutil.rmtree(out)
    with patchtrail_server(work / "small") as one, patchtrail_server(work / "large") as other:
        if "commands" in steps:
            _compare_commands({work / "small": one, work / "large": other})
        if "pages" in steps:
            _compare_pages(one, other)


def _compare(title: str, arguments: dict[Path, list[str]]) -> None:
    small, large = (measured(patchtrail(data, *given)) for data, given in arguments.items())
    print_row(title, small, large, f"{large.wall / small.wall:.1f}x")


def _compare_sizes(title: str, folders: list[Path]) -> None:
    small, large = map(disk_used, folders)
    print_row(title, f"{small / MB:.0f} MB", f"{large / MB:.0f} MB", f"{large / small:.1f}x")


def _largest_commit(client: Client) -> str:
    found = json.loads(client.get("/api/search?q=is:generated&limit=1000&excerpts=0")[1])
    return str(max(found["results"], key=lambda result: result["file_count"] or 0)["id"])


def _rare_symbol(client: Client) -> str:
    """A name that one to three files change."""
    for prefix in "qzxjyk":
        for letter in "abcdefghijklmnopqrstuvwxyz":
            reply = client.get(f"/api/complete?kind=symbol&prefix={prefix}{letter}")[1]
            for each in json.loads(reply)["completions"]:
                if each["count"] <= 3 and len(each["value"]) > 6:
                    return str(each["value"])
    raise SystemExit("No rare symbol was found.")


def _compare_commands(servers: dict[Path, Client]) -> None:
    rare = {data: ["search", f"symbol:{_rare_symbol(c)}"] for data, c in servers.items()}
    _compare("`search`, a rare symbol", rare)
    _compare(
        "`show`, the largest commit", {d: ["show", _largest_commit(c)] for d, c in servers.items()}
    )
    for arguments in (["search", "path:src/ir"], ["history", "Array"], ["status"], ["verify"]):
        _compare(f"`{' '.join(arguments)}`", dict.fromkeys(servers, arguments))


def _pages(client: Client) -> Iterator[tuple[str, str]]:
    rare, largest = _rare_symbol(client), _largest_commit(client)
    total = json.loads(client.get("/api/search?limit=1")[1])["total"]
    thread = json.loads(client.get("/api/search?q=is:discussion")[1])["results"][0]["id"]
    yield "Home", "/"
    yield "API, a rare symbol", f"/api/search?q=symbol:{rare}"
    yield "Results, a rare symbol", f"/search?q=symbol:{rare}"
    yield from ((f"Results, {name}", f"/search?q={quote(q)}") for name, q in QUERIES.items())
    yield "API, the last page", f"/api/search?page={(total + 19) // 20}"
    yield "The largest commit", f"/commit/{largest}"
    yield "A thread", f"/thread?id={quote(thread)}"
    yield "History of `Array`", "/history?symbol=Array"
    yield "History of a directory", "/history?path=src/ir"
    yield "Completion of `a`", "/api/complete?kind=symbol&prefix=a"
    yield "A feed", "/feed.atom?q=path:src"
    yield "Status", "/status"
    yield "Help", "/help"


def _compare_pages(small: Client, large: Client) -> None:
    print_head("Median of 5 (and the first time)", "Small", "Large", "Growth")
    for (title, one), (_, other) in zip(_pages(small), _pages(large), strict=True):
        times = [(c.get(path)[0], c.seconds(path)) for c, path in [(small, one), (large, other)]]
        cells = [f"{usual * 1000:.1f} ms ({first * 1000:.0f})" for first, usual in times]
        print_row(title, *cells, f"{times[1][1] / times[0][1]:.1f}x")


if __name__ == "__main__":
    main()
