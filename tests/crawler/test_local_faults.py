import os
import random
import signal
import socket
import sys
import time

import pytest

from indexer.errors import Busy
from indexer.store import store as store_module
from tests.archive import faults
from tests.commands import run, run_json

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def test_an_unreachable_archive_is_one_clear_error(crawls):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        report = crawls.run(settings={"archive": url}, scrapy={"DOWNLOAD_STALL_TIMEOUT": 5})
    [error] = report.errors
    assert error.startswith(f"Cannot reach {url}: ")
    assert (report.unreachable, crawls.state().unreachable, report.requests) == (True, True, 1)


def test_a_silent_archive_is_unreachable(crawls, archive):
    archive.stage("", faults.SILENCE)
    report = crawls.run(scrapy={"DOWNLOAD_STALL_TIMEOUT": 0.2})
    assert report.errors == (f"Cannot reach {archive.url}: nothing came for 0.2 s.",)


def test_a_second_crawl_is_turned_away(crawls, archive):
    with crawls.folder.lock("crawl"):
        assert isinstance(crawls.run(), Busy)
    assert archive.log == []


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
@pytest.mark.parametrize("fault", [faults.stall(after=3), faults.slow_down(429, 500)])
def test_a_signal_stops_a_download_or_a_wait(crawls, archive, fault, name):
    archive.stage("mbox.*2024-02", fault)
    crawls.start()
    crawls.wait_for_requests(2, "mbox")
    live = crawls.state()
    assert (live.running, live.months_done, live.months_total, live.new_mails) == (True, 1, 3, 12)
    assert len(crawls.copies()) == 12
    time.sleep(0.1)
    os.kill(crawls.process.pid, getattr(signal, name))
    report = crawls.wait()
    assert (report.ok, report.interrupted, crawls.state().running) == (False, True, False)
    assert len(archive.requests("mbox")) == 2
    crawls.assert_recovers()


def test_status_sees_at_once_that_a_crawl_was_killed(crawls, archive):
    archive.stage("mbox", faults.stall(after=3))
    crawls.start()
    crawls.wait_for_requests(1, "mbox")
    live = run_json(crawls.folder, "status")
    assert (live["last_crawl"]["running"], live["stale"]) == (True, False)
    crawls.kill()
    assert ", killed, " in run(crawls.folder, "status", "--check", status=1).stdout


@pytest.mark.parametrize("seed", range(3))
def test_kill_9_at_any_moment_loses_and_doubles_nothing(crawls, archive, seed):
    chance = random.Random(seed)
    archive.stage("mbox", faults.cut(after=3))
    for _ in range(4):
        archive.log.clear()
        crawls.start()
        crawls.wait_for_requests(chance.randint(1, 6))
        time.sleep(chance.uniform(0, 0.01))
        crawls.kill()
    crawls.assert_recovers()


def fill_the_disk():
    """Cap the store's pages, past which SQLite reports a full disk."""
    connect = store_module.connect

    def capped(path, *, create):
        connection = connect(path, create=create)
        connection.execute("PRAGMA max_page_count = 9")
        return connection

    store_module.connect = capped


def test_a_full_disk_is_a_clear_failure(crawls):
    report = crawls.run(prepare=fill_the_disk)
    assert report.errors[0] == f"Cannot write to {crawls.folder.store}: database or disk is full."
    assert report.new_mails == len(crawls.copies()) < 36
    crawls.assert_recovers()


def buggy_progress(step, done, total):
    return 1 / 0


def test_a_programming_error_is_not_swallowed(crawls):
    assert isinstance(crawls.run(progress=buggy_progress), ZeroDivisionError)
    assert not crawls.state().ok
