"""Local faults. After each, the next command puts things right and no stored mail is lost."""

import os
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from indexer.folder import IndexFolder
from indexer.index.snapshot import LatestSnapshot, Snapshot
from indexer.index.update import rebuild_index
from indexer.search.search import search
from indexer.sources.mail import raw_mail
from indexer.status import read_status
from indexer.store.copies import Origin
from indexer.store.coverage import CrawlState, save_crawl
from indexer.store.store import Store
from tests.commands import command, run, run_json
from tests.indexes import add_mails, commit_mail, found
from tests.repos import mbox


def mails(numbers):
    return [commit_mail(f"Commit {n}", {f"{n}.py": (["a"], [f"b{n} both"])}) for n in numbers]


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip_a_byte(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 0xFF
    path.write_bytes(data)


def one(derived, pattern):
    return next(derived.whoosh.glob(pattern))


DAMAGE = {
    "no derived folder": lambda d: shutil.rmtree(d.root.parent),
    "no whoosh folder": lambda d: shutil.rmtree(d.whoosh),
    "no segment": lambda d: one(d, "*.bitmaps").unlink(),
    "cut segment": lambda d: cut_in_half(one(d, "*.bitmaps")),
    "no table of contents": lambda d: one(d, "*.toc").unlink(),
    "cut table of contents": lambda d: cut_in_half(one(d, "*.toc")),
    "empty table of contents": lambda d: one(d, "*.toc").write_bytes(b""),
    "zeroed table of contents": lambda d: one(d, "*.toc").write_bytes(bytes(5000)),
    "no catalog": lambda d: d.catalog.unlink(),
    "cut catalog": lambda d: cut_in_half(d.catalog),
    "empty catalog": lambda d: d.catalog.write_bytes(b""),
    "another version": lambda d: sql(d.catalog, "PRAGMA user_version = 99"),
    "empty pointer": lambda d: (d.root.parent / "current").write_bytes(b""),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_by_the_next_search(folder, damage):
    add_mails(folder, mails(range(3)))
    DAMAGE[damage](IndexFolder.current(folder))
    assert run_json(folder, "search", "both")["total"] == 3
    run(folder, "verify")
    assert len([path for path in folder.derived.iterdir() if path.is_dir()]) == 1


def test_an_index_that_is_ahead_of_a_restored_store_is_rebuilt(folder, tmp_path):
    add_mails(folder, mails([1]))
    shutil.copy(folder.store, tmp_path / "backup")
    add_mails(folder, mails([2]))
    shutil.copy(tmp_path / "backup", folder.store)
    assert found(add_mails(folder, mails([3])), "both sort:oldest") in (
        ["Commit 1", "Commit 3"],
        ["Commit 3", "Commit 1"],
    )


def test_verify_finds_a_flipped_byte_in_the_index_and_reindex_cures_it(folder):
    add_mails(folder, mails(range(3)))
    flip_a_byte(one(IndexFolder.current(folder), "*.bitmaps"), -20)
    assert "reindex" in run(folder, "verify", status=1).stderr
    run(folder, "reindex")
    run(folder, "verify")


def test_verify_finds_a_damaged_copy(folder):
    add_mails(folder, mails(range(3)))
    sql(folder.store, "UPDATE copies SET data = substr(data, 1, length(data) - 1) WHERE id = 2")
    assert "Copy 2" in run(folder, "verify", status=1).stderr


def test_one_damaged_copy_does_not_stop_the_rest_from_being_indexed(folder, tmp_path):
    add_mails(folder, mails(range(3)))
    sql(folder.store, "UPDATE copies SET data = x'00' WHERE id = 2")
    run(folder, "reindex")
    assert run_json(folder, "search", "both")["total"] == 2
    assert run_json(folder, "status")["unreadable"] == 1

    (tmp_path / "again.mbox").write_bytes(mbox(mails(range(3))))
    run(folder, "import", tmp_path / "again.mbox")
    assert run_json(folder, "search", "both")["total"] == 3
    run(folder, "verify")


def test_verify_finds_a_copy_that_the_index_passed_over(folder):
    add_mails(folder, mails(range(2)))
    sql(folder.store, "INSERT INTO copies SELECT 9, x'09', form, size, data FROM copies LIMIT 1")
    sql(folder.store, "UPDATE origins SET copy = 9 WHERE position = 1")
    assert "copy 9 is stored but not indexed" in run(folder, "verify", status=1).stderr


def test_a_newer_store_is_refused_untouched(folder):
    add_mails(folder, mails([1]))
    sql(folder.store, "PRAGMA user_version = 99")
    before = folder.store.read_bytes()
    for arguments in (["search", "x"], ["import", "."], ["reindex"], ["verify"], ["serve"]):
        assert "has format 99" in run(folder, *arguments, status=1).stderr
    assert folder.store.read_bytes() == before


@pytest.mark.parametrize("room", [40_000, 90_000, 200_000])
def test_a_full_disk_is_a_clear_failure_and_loses_nothing(folder, tmp_path, room):
    resource = pytest.importorskip("resource")
    add_mails(folder, mails([0]))
    wide = {"wide.py": ([], [f"some_long_name_{n}_x both" for n in range(6000)])}
    (tmp_path / "more.mbox").write_bytes(mbox([*mails(range(1, 150)), commit_mail("Wide", wide)]))
    full = subprocess.run(
        command(folder, "import", tmp_path / "more.mbox"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False), full.stderr
    assert full.stderr.splitlines()[-1].startswith("Error: Cannot")
    snapshot = Snapshot.open(folder)
    assert len(list(snapshot.derived.whoosh.glob("*.bitmaps"))) == len(snapshot.postings.files)
    assert "Commit 0" in run(folder, "search", "b0").stdout
    run(folder, "import", tmp_path / "more.mbox")
    assert run_json(folder, "search", "both")["total"] == 151
    run(folder, "verify")


def test_mail_that_stays_unindexed_makes_the_data_stale(folder):
    snapshot, long_ago = add_mails(folder, mails([1])), int(time.time()) - 900
    ended = {"finished": long_ago, "last_success": long_ago, "ok": True}
    with Store(folder) as store:
        save_crawl(store, CrawlState(long_ago, long_ago, **ended))
        store.add(raw_mail(mails([2])[0]).copy, Origin())
    assert not read_status(snapshot).stale
    os.utime(one(snapshot.derived, "*.toc"), (long_ago, long_ago))
    assert read_status(Snapshot.open(folder)).stale
    assert not read_status(add_mails(folder, [])).stale


def test_a_second_indexer_is_told_so_and_a_search_goes_on(folder):
    add_mails(folder, mails([1]))
    with folder.lock("indexer"):
        assert "Another indexer is at work" in run(folder, "reindex", status=1).stderr
        assert run_json(folder, "search", "both")["total"] == 1


def test_searches_see_whole_states_while_mail_arrives_and_the_index_is_swapped(folder):
    add_mails(folder, [])
    latest, done = LatestSnapshot(folder), Event()

    def keep_searching():
        totals = []
        while not done.wait(0.002):
            response = search(latest.get(), '"both" added:both', limit=0)
            assert all(result.files[0].lines for result in response.results)
            totals.append(response.total)
        return totals

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(keep_searching) for _ in range(3)]
        try:
            for n in range(12):
                add_mails(folder, mails([2 * n, 2 * n + 1]))
                if n % 4 == 2:
                    rebuild_index(folder)
        finally:
            done.set()
    for totals in (reader.result() for reader in readers):
        assert totals == sorted(totals)
        assert {total % 2 for total in totals} == {0}
    assert search(latest.get(), "both").total == 24
