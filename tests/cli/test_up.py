"""`up` and `crawl` as whole processes, against the stand-in archive."""

import signal
import subprocess
from urllib.error import HTTPError
from urllib.request import urlopen

import psutil
import pytest

from indexer.folder import IndexFolder
from indexer.settings import Settings, load_settings
from indexer.store import coverage
from indexer.store.store import Store
from patchtrail.running.jobs import CrawlOrder
from patchtrail.running.service import Crawling, backed_off
from tests.archive import LIST, Mail, StandIn, faults
from tests.commands import command, eventually, get_json, run, served
from tests.indexes import add_mails, commit_mail


def mail(title, date):
    return Mail(commit_mail(title, {"a.py": ([], ["needle"])}, date=date))


def up(folder, archive, *more):
    return command(folder, "up", "--archive", archive, "--list", LIST, "--delay", "0", *more)


def subjects(url):
    return [result["subject"] for result in get_json(f"{url}/api/search?q=needle")["results"]]


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_newest_month_is_served_during_the_crawl_and_a_stop_leaves_no_child(
    folder, tmp_path, stop
):
    with StandIn([mail("Old", "2024-01-10"), mail("New", "2024-02-10")]) as archive:
        archive.stage("mbox.*2024-01", faults.stall(after=0))
        with served(up(folder, archive.url), tmp_path / "log") as (process, url):
            assert eventually(lambda: subjects(url)) == ["New"]
            crawl = get_json(f"{url}/api/status")["last_crawl"]
            assert (crawl["running"], crawl["months_done"], crawl["months_total"]) == (True, 1, 2)
            children = psutil.Process(process.pid).children(recursive=True)
            assert children
            process.send_signal(stop)
            assert process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
            eventually(lambda: all(map(has_ended, children)))
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_new_mail_appears_without_a_restart_and_cron_remembers_the_options(
    folder, tmp_path, monkeypatch
):
    monkeypatch.delenv("PATCHTRAIL_ARCHIVE")
    with StandIn([mail("First", "2024-01-10")]) as archive:
        with served(up(folder, archive.url, "--every", "0.2s"), tmp_path / "log") as (_, url):
            eventually(lambda: subjects(url) == ["First"])
            archive.add(mail("Second", "2024-01-11"))
            eventually(lambda: subjects(url) == ["Second", "First"])
            assert get_json(f"{url}/healthz")["ok"]

        assert load_settings(folder).archive == archive.url
        archive.add(mail("Third", "2024-01-12"))
        done = subprocess.run(command(folder, "crawl"), capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (0, "", 1)
        assert "Crawl complete: 1 new mail" in done.stderr
        with folder.lock("crawl"):
            done = subprocess.run(command(folder, "crawl"), capture_output=True, text=True)
        assert (done.returncode, "Another crawl is at work" in done.stderr) == (1, True)


def test_an_unreachable_archive_is_explained_and_the_server_goes_on(folder, tmp_path):
    with StandIn([]) as gone:
        pass
    log = tmp_path / "log"
    with served(up(folder, gone.url), log) as (_, url):
        eventually(lambda: "The next crawl is at" in log.read_text())
        with urlopen(url) as reply:
            page = reply.read().decode()
        for text in (page, log.read_text()):
            assert "patchtrail demo" in text
            assert "patchtrail import" in text
        with pytest.raises(HTTPError, match="503"):
            urlopen(f"{url}/healthz")
        assert "Next crawl" in run(folder, "status").stdout
    stopped = run(folder, "status", "--check", status=1).stdout
    assert "Stale" in stopped
    assert "Next crawl" not in stopped


def test_a_server_mends_an_index_that_is_removed_under_it(folder, tmp_path):
    add_mails(folder, [commit_mail("Kept", {"a.py": ([], ["needle"])})])
    before = IndexFolder.current(folder)
    with served(command(folder, "serve"), tmp_path / "log") as (_, url):
        assert subjects(url) == ["Kept"]
        next(before.whoosh.glob("*.bitmaps")).unlink()
        eventually(lambda: subjects(url) == ["Kept"] and not before.root.exists())
        assert subjects(url) == ["Kept"]


def test_a_burst_of_signals_still_stops_the_server(folder, tmp_path):
    with served(command(folder, "serve"), tmp_path / "log") as (process, _):
        for _ in range(3000):
            process.send_signal(signal.SIGTERM)
        try:
            assert process.wait(20) in (0, -signal.SIGTERM)
        finally:
            process.kill()


@pytest.mark.parametrize(("last_success", "pauses"), [(None, [60, 120]), (1, [3600, 7200])])
def test_a_folder_that_never_had_a_good_crawl_retries_soon(folder, last_success, pauses):
    with StandIn([]) as gone, Store(folder) as store:
        coverage.save_crawl(store, coverage.CrawlState(1, 1, last_success=last_success))
    crawling = Crawling(folder, CrawlOrder(Settings(archive=gone.url)))
    eventually(lambda: crawling.tick() or crawling.failures)
    first = crawling.pause()
    crawling.failures += 1
    assert [first, crawling.pause()] == pauses


def test_failures_double_the_pause_up_to_a_day():
    assert [backed_off(3600, failures) / 3600 for failures in (0, 1, 2, 5, 999)] == [
        1,
        2,
        4,
        24,
        24,
    ]
