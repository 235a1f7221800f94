"""Search during a full import, and after many small updates."""

import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from statistics import geometric_mean
from urllib.parse import quote

import click
import psutil

from benchmarks.measuring import MB, Client, measured, patchtrail, patchtrail_server
from benchmarks.queries import Sample
from indexer.folder import DataFolder
from indexer.index.update import update_index
from indexer.sources.mail import raw_mail, split_mbox
from indexer.store.store import Store

CLIENTS, SECONDS, UPDATES = 16, 120, 2000


@click.command(help=__doc__)
@click.argument("mbox_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(["load", "updates"]))
def main(mbox_dir: Path, work: Path, only: str | None) -> None:
    mboxes = sorted(mbox_dir.glob("*.mbox"))
    sample = Sample(mboxes, random.Random())
    kinds = sample.exact_kinds() | sample.checked_kinds()
    queries = [quote(draw().ours) for _ in range(20) for draw in kinds.values()]
    for name in ("loaded", "trickled", "fresh"):
        shutil.rmtree(work / name, ignore_errors=True)
    if only != "updates":
        search_during_import(mboxes, queries, work / "loaded")
    if only != "load":
        search_after_updates(mboxes, queries, work / "trickled", work / "fresh")


def search_during_import(mboxes: list[Path], queries: list[str], data: Path) -> None:
    """Any reply but 200 ends the run."""
    paths = [f"{page}?q={query}" for query in queries for page in ("/api/search", "/search")]
    with patchtrail_server(data) as server, ThreadPoolExecutor(CLIENTS) as pool:
        deadline = time.monotonic() + SECONDS

        def keep_asking(seed: int) -> int:
            client = Client(server.port, server.pid)
            for asked, path in enumerate(cycle(random.Random(seed).sample(paths, len(paths)))):
                if time.monotonic() > deadline:
                    return asked
                client.get(path)
            return 0

        importer = subprocess.Popen(patchtrail(data, "import", *mboxes))
        clients = pool.map(keep_asking, range(CLIENTS))
        memory = []
        while time.monotonic() < deadline:
            time.sleep(SECONDS / 12)
            used = [p.memory_info() for p in psutil.Process(server.pid).children(recursive=True)]
            mark = "*" if importer.poll() is None else ""
            memory.append(f"{max(each.rss - each.shared for each in used) / MB:.0f}{mark}")
        print(f"{CLIENTS} clients made {sum(clients):,} requests in {SECONDS} s, with no error.")
        print(f"The largest worker's MB, less mapped files (* in the import): {' '.join(memory)}")
        if importer.wait():
            raise SystemExit("The import failed.")


def search_after_updates(mboxes: list[Path], queries: list[str], data: Path, fresh: Path) -> None:
    mboxes, newest = list(mboxes), list[bytes]()
    while mboxes and len(newest) < UPDATES:
        with mboxes.pop().open("rb") as stream:
            newest[:0] = split_mbox(stream)
    if mboxes:
        measured(patchtrail(data, "import", *mboxes))
    folder = DataFolder(data)
    start = time.perf_counter()
    for mail in map(raw_mail, newest):
        with Store(folder) as store:
            store.add(mail.copy, mail.origin)
        update_index(folder)
    print(f"{len(newest):,} one-mail updates took {time.perf_counter() - start:.0f} s.")
    shutil.copytree(data, fresh)
    measured(patchtrail(fresh, "reindex"))
    with patchtrail_server(data) as updated, patchtrail_server(fresh) as rebuilt:
        paths = [f"/api/search?excerpts=0&q={query}" for query in queries]
        if any(updated.get(path)[1] != rebuilt.get(path)[1] for path in paths):
            raise SystemExit("The updated index answers otherwise than a fresh one.")
        ratio = geometric_mean(updated.seconds(path) / rebuilt.seconds(path) for path in paths)
    print(f"Search then takes {ratio:.2f} times as long as on a fresh build, with equal answers.")


if __name__ == "__main__":
    main()
