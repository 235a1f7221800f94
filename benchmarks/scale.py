"""Time every command and page on a small and a large list, and print how much each grows.

Both get a mirror of the whole CLONE. PROJECT is code for `check` to read.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from urllib.parse import quote

import click

from benchmarks.measuring import (
    FOLDER,
    MB,
    Client,
    Command,
    Usage,
    compile_product,
    disk_used,
    measured,
    patchtrail,
    patchtrail_server,
    print_head,
    print_row,
)
from benchmarks.upgrading import first_and_again

EXPORTS = {"export": ("bundle", "jsonl", "csv", "mbox"), "site": ("site",)}
STEPS = ("import", "fill", "commands", "pages", "reindex", "crawl", *EXPORTS)
# The lists are made from TVM's mail, so these are TVM's.
OLD, NEW = "v0.25.0", "v0.26.0"
FUNCTION = "tvm.relax.BlockBuilder.emit"
RENAMED = "tvm.nd.array"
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
@click.argument("small", type=FOLDER)
@click.argument("large", type=FOLDER)
@click.argument("clone", type=FOLDER)
@click.argument("project", type=FOLDER)
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(STEPS), help="Reuse what WORK holds.")
def main(
    small: Path, large: Path, clone: Path, project: Path, work: Path, only: tuple[str, ...]
) -> None:
    folders, steps = {work / "small": small, work / "large": large}, only or STEPS
    compile_product()
    if {*steps} != {"pages"}:
        print_head("Wall (CPU, peak memory)", "Small", "Large", "Growth")
    if "import" in steps:
        for data in folders:
            shutil.rmtree(data, ignore_errors=True)
        _compare("`import`", {data: ["import", str(mail)] for data, mail in folders.items()})
        _compare_sizes("Data folder", list(folders))
    if "fill" in steps:
        _compare("`fill`", {data: ["fill", str(clone)] for data in folders})
        _compare_sizes("Data folder, with the mirror", list(folders))
    if "commands" in steps:
        _compare_commands(list(folders), project)
    if "reindex" in steps:
        _compare("`reindex`", {data: ["reindex"] for data in folders})
    if "crawl" in steps:
        _compare_crawls(small, large, work)
    for step in steps:
        for name in EXPORTS.get(step, ()):
            _compare_export(list(folders), name)
    if "pages" in steps:
        with (
            patchtrail_server(work / "small", workers=1) as one,
            patchtrail_server(work / "large", workers=1) as other,
        ):
            _compare_pages(one, other)


def _compare(title: str, arguments: dict[Path, list[str]]) -> None:
    _print_usages(title, *(measured(patchtrail(data, *given)) for data, given in arguments.items()))


def _print_usages(title: str, small: Usage, large: Usage) -> None:
    print_row(title, small, large, f"{large.wall / small.wall:.1f}x")


def _compare_crawls(small: Path, large: Path, work: Path) -> None:
    first, again = zip(_crawled(small, work), _crawled(large, work), strict=True)
    _print_usages("`crawl`, without git", *first)
    _print_usages("`crawl` with nothing new", *again)


def _crawled(mail: Path, work: Path) -> tuple[Usage, Usage]:
    """Crawl the tests' stand-in archive into an empty folder, and then once more."""
    work.mkdir(parents=True, exist_ok=True)
    serving: Command = [sys.executable, "-m", "tests.archive", mail]
    with (
        TemporaryDirectory(dir=work) as data,
        Popen(serving, cwd=Path(__file__).parents[1], stdout=PIPE, text=True) as archive,
    ):
        try:
            assert archive.stdout
            # It says "URL serves 12 mails of LIST, LIST" once it is ready.
            url, _, _, _, _, *lists = archive.stdout.readline().replace(",", "").split()
            options = [f"--archive={url}", *(f"--list={address}" for address in lists)]
            crawl = patchtrail(Path(data), "crawl", "--no-git", "--delay=0", *options)
            return measured(crawl), measured(crawl)
        finally:
            archive.terminate()


def _compare_export(folders: list[Path], name: str) -> None:
    with TemporaryDirectory(dir=folders[0].parent) as scratch:
        outs = {data: Path(scratch, data.name) for data in folders}
        for out in outs.values():
            out.mkdir()
        arguments = {data: ["export", f"{out}/x", "--format", name] for data, out in outs.items()}
        _compare(f"`export`, {name}", arguments)
        _compare_sizes("Its size", list(outs.values()))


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


def _compare_commands(folders: list[Path], project: Path) -> None:
    rare, largest = {}, {}
    for data in folders:
        with patchtrail_server(data, workers=1) as client:
            rare[data] = ["search", f"symbol:{_rare_symbol(client)}"]
            largest[data] = ["show", _largest_commit(client)]
    _compare("`search`, a rare symbol", rare)
    _compare("`show`, the largest commit", largest)
    histories = (["history", name] for name in ("Array", FUNCTION, RENAMED, "USE_LLVM", "src/ir"))
    for arguments in (["search", "path:src/ir"], *histories, ["status"], ["verify"]):
        _compare(f"`{' '.join(arguments)}`", dict.fromkeys(folders, arguments))
    for arguments in (["changes", f"{OLD}..{NEW}"], ["check", str(project), "--to", NEW]):
        first, again = zip(*(first_and_again(data, arguments) for data in folders), strict=True)
        _print_usages(f"`{arguments[0]}`, the first time", *first)
        _print_usages(f"`{arguments[0]}` again", *again)


def _pages(client: Client) -> Iterator[tuple[str, str]]:
    rare, largest = _rare_symbol(client), _largest_commit(client)
    total = json.loads(client.get("/api/search?limit=1")[1])["total"]
    thread = json.loads(client.get("/api/search?q=is:discussion")[1])["results"][0]["id"]
    source = json.loads(client.get("/api/search?q=path:src/ir+is:commit")[1])["results"][0]["id"]
    yield "Home", "/"
    yield "API, a rare symbol", f"/api/search?q=symbol:{rare}"
    yield "Results, a rare symbol", f"/search?q=symbol:{rare}"
    yield from ((f"Results, {name}", f"/search?q={quote(q)}") for name, q in QUERIES.items())
    yield "API, the last page", f"/api/search?page={(total + 19) // 20}"
    yield "The largest commit", f"/commit/{largest}"
    yield "Its files, filtered", f"/commit/{largest}/files?q=path:*.svg"
    yield "Its first diff", f"/commit/{largest}/diff?file=0"
    yield "Its mail", f"/commit/{largest}/raw"
    yield "Its JSON", f"/api/commit/{largest}"
    yield "A commit of source code", f"/commit/{source}"
    yield "Its patch", f"/commit/{source}.patch"
    yield "A thread", f"/thread?id={quote(thread)}"
    yield "History of `Array`", "/history?symbol=Array"
    yield "History of a function", f"/history?symbol={FUNCTION}"
    yield "API, history of a renamed function", f"/api/history?name={RENAMED}"
    yield "Its answer above results", f"/answer?q={RENAMED}"
    yield "Releases", "/releases"
    for title, path in [("", "/changes"), (", Markdown", "/changes.md"), (", API", "/api/changes")]:
        yield f"Changes{title}", f"{path}?from={OLD}&to={NEW}"
    yield "History of a directory", "/history?path=src/ir"
    yield "Completion of `a`", "/api/complete?kind=symbol&prefix=a"
    yield "A feed", "/feed.atom?q=path:src"
    yield "Status", "/status"
    yield "Notices", "/notices"
    yield "Help", "/help"


def _compare_pages(small: Client, large: Client) -> None:
    print_head("Median of 5 (and the first time)", "Small", "Large", "Growth")
    for (title, one), (_, other) in zip(_pages(small), _pages(large), strict=True):
        times = [(c.get(path)[0], c.seconds(path)) for c, path in [(small, one), (large, other)]]
        cells = [f"{usual * 1000:.1f} ms ({first * 1000:.0f})" for first, usual in times]
        print_row(title, *cells, f"{times[1][1] / times[0][1]:.1f}x")
    sizes = small.largest_process(), large.largest_process()
    cells = [f"{size / MB:.0f} MB" for size in sizes]
    print_row("The worker's memory after these", *cells, f"{sizes[1] / sizes[0]:.1f}x")


if __name__ == "__main__":
    main()
