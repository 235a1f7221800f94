"""kill -9 at any moment of import, crawl, fill, fetch, merge or reindex loses and doubles nothing.

Set PATCHTRAIL_KILLS=200 for the long run.
"""

import os
import random
import shutil
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil
import pytest

from indexer.errors import PatchtrailError
from indexer.folder import DataFolder
from indexer.index import batches, update
from indexer.store import store
from indexer.workers import worker_pool
from patchtrail.cli import main
from tests.archive import LIST, Mail, StandIn
from tests.commands import eventually, run, run_json
from tests.crawler.harness import PROCESSES
from tests.gitserver import GitServer
from tests.repos import Repo, mbox, notice

KILLS = int(os.environ.get("PATCHTRAIL_KILLS", "8"))
QUERIES = ["", "shared", '"value = 7" path:src/', "is:partial", "-symbol:last"]
RELEASES = ["release:v1.0.0", "is:unreleased"]


def patchtrail(started, arguments, parallel):
    # Tiny batches, so that a little mail makes many commits and merges.
    batches.BATCH_BYTES, batches.PIECE_BYTES = 4000, 1500
    store._BATCH_COPIES = 10
    update.PARALLEL_BYTES = 0
    os.cpu_count = lambda: 2 if parallel else 1
    started.set()
    main(arguments)


def start(folder, step, parallel=False):
    started = PROCESSES.Event()
    arguments = ["--data", str(folder.root), *map(str, step)]
    process = PROCESSES.Process(target=patchtrail, args=(started, arguments, parallel))
    process.start()
    assert started.wait(60)
    return process


def finish(folder, step):
    """Returns how long the step took."""
    process, began = start(folder, step), time.monotonic()
    process.join(120)
    assert process.exitcode == 0
    return time.monotonic() - began


def outcome(folder, *more):
    run(folder, "verify")
    results = [run_json(folder, "search", query, "--limit", "0") for query in (*QUERIES, *more)]
    return results, run_json(folder, "status")["mails"]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    repo, mails = Repo(root / "demo.git"), []
    for n in range(36):
        date = f"2024-{n // 9 + 1:02}-{n % 9 + 1:02}"
        files = {f"src/{n % 5}.py": f"shared value = {n}\n" * n + f"last {n}\n"}
        sha = repo.commit(f"Change {n} (#{n + 1})", files, date=date)
        mails += repo.mail(sha, max_lines=50), notice(n % 7 + 1, "Talk", f"shared {n}", date=date)
        if n == 20:
            repo.tag("v1.0.0", sha)
            shutil.copytree(repo.path, root / "old")
    (root / "some.mbox").write_bytes(mbox(mails[::3]))
    with StandIn(map(Mail, mails)) as archive, GitServer(root) as git:
        crawl = ["crawl", "--archive", archive.url, "--list", LIST, "--delay", "0"]
        mirror = [*crawl, "--git", git.template, "--repo", "demo"]
        fill = ["fill", root / "old"]
        yield [["import", root / "some.mbox"], crawl, fill, mirror, ["reindex"]]


def test_random_kills_end_in_the_results_of_a_clean_run(steps, tmp_path):
    clean = DataFolder(tmp_path / "clean")
    seconds = [finish(clean, step) for step in steps]
    expected = outcome(clean, *RELEASES)
    assert expected[1] == 72

    chance, kills = random.Random(1), 0
    while kills < KILLS:
        folder = DataFolder(tmp_path / f"{kills}-{chance.random()}")
        for step, longest in zip(steps, seconds, strict=True):
            for _ in range(2):
                process = start(folder, step)
                process.join(chance.uniform(0, longest))
                process.kill()
                process.join()
                kills += process.exitcode < 0
                assert process.exitcode <= 0
            if chance.random() < 0.5:
                run(folder, "search", "shared")
            finish(folder, step)
        assert outcome(folder, *RELEASES) == expected


def workers(process):
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def test_workers_give_the_same_index_and_one_that_dies_fails_the_run(steps, tmp_path):
    serial, parallel, broken = (DataFolder(tmp_path / name) for name in "abc")
    finish(serial, steps[0])
    process = start(parallel, steps[0], parallel=True)
    process.join(120)
    assert process.exitcode == 0

    shutil.copytree(serial.root, broken.root, ignore=shutil.ignore_patterns("derived"))
    process = start(broken, ["reindex"], parallel=True)
    eventually(lambda: workers(process))[0].kill()
    process.join(120)
    assert process.exitcode == 1
    assert outcome(parallel) == outcome(broken) == outcome(serial)


def die_in_mid_result():
    def send_half(connection, data):
        os.write(connection.fileno(), data[: len(data) // 2])
        os._exit(1)

    Connection._send = send_half


def test_a_worker_that_dies_while_it_sends_a_result_fails_the_run():
    with pytest.raises(PatchtrailError, match="process died"), worker_pool(1) as pool:
        pool.submit(die_in_mid_result).result(60)


def test_workers_end_with_a_killed_parent(steps, folder):
    process = start(folder, steps[0], parallel=True)
    orphans = eventually(lambda: workers(process))
    process.kill()
    eventually(lambda: not any(w.is_running() and w.status() != "zombie" for w in orphans))
