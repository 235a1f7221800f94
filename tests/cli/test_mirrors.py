"""`up`, `crawl` and `scrapy crawl` with a git host beside the archive."""

import os
import subprocess
import sys
from pathlib import Path
from threading import Event

import psutil
import pytest

from indexer.code.mirror import mirrors
from tests.archive import LIST, Mail, StandIn, faults
from tests.commands import command, eventually, get_json, run, run_json, served
from tests.gitserver import GitServer
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "demo.git")


def options(archive, git):
    crawl = ["--archive", archive.url, "--list", LIST, "--delay", "0"]
    return [*crawl, "--git", git.template, "--repo", "demo"]


def test_up_fetches_beside_the_first_crawl_and_after_each_one(folder, repo, tmp_path):
    repo.commit("Before the list", {"a": "needle\n"})
    mail = Mail(repo.mail(repo.commit("Mailed", {"b": "needle\n"})))
    begin = Event()
    with StandIn([mail]) as archive, GitServer(tmp_path) as git:
        archive.stage("", lambda reply: begin.wait(60) and reply, times=1)
        up = command(folder, "up", *options(archive, git), "--every", "0.5s")
        with served(up, tmp_path / "log") as (_, url):

            def results():
                found = get_json(f"{url}/api/search?q=needle")["results"]
                return [(each["subject"], each["mailed"], each["release"]) for each in found]

            first = ("Before the list", False, None)
            eventually(lambda: results() == [("Mailed", False, None), first])
            begin.set()
            eventually(lambda: results() == [("Mailed", True, None), first])
            repo.tag("v1.0", repo.commit("New", {"c": "needle\n"}))
            eventually(lambda: results()[0] == ("New", False, "v1.0"))
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_stopping_up_ends_a_stalled_git(folder, tmp_path):
    with StandIn([]) as archive, GitServer(tmp_path) as git:
        git.stage("", faults.SILENCE)
        with served(command(folder, "up", *options(archive, git)), tmp_path / "log") as (up, url):
            eventually(git.requests)
            assert get_json(f"{url}/api/status")["mirrors"][0]["step"] == "Fetching demo"
            children = psutil.Process(up.pid).children(recursive=True)
        eventually(lambda: not any(c.is_running() and c.status() != "zombie" for c in children))
    assert "was interrupted" in run(folder, "status").stdout


def test_a_crawl_outlives_the_git_host_and_remembers_it(folder, repo, tmp_path, monkeypatch):
    monkeypatch.delenv("PATCHTRAIL_ARCHIVE")
    with StandIn([Mail(repo.mail(repo.commit("One")))]) as archive, GitServer(tmp_path) as git:
        git.stage("", faults.SERVER_ERROR)
        crawl = command(folder, "crawl", *options(archive, git))
        done = subprocess.run(crawl, capture_output=True, text=True)
        assert (done.returncode, "demo could not be fetched" in done.stderr) == (0, True)
        assert (run_json(folder, "status")["mails"], mirrors(folder)) == (1, {})

        git.heal()
        scrapy = [sys.executable, "-m", "scrapy", "crawl", "mbox"]
        env = os.environ | {"PATCHTRAIL_DATA": str(folder.root)}
        subprocess.run(scrapy, env=env, cwd=Path(__file__).parents[2], check=True)
        assert list(mirrors(folder)) == ["demo"]

        git.heal()
        subprocess.run(command(folder, "crawl", "--no-git"), check=True)
        assert (git.requests(), run_json(folder, "status")["mirrors"][0]["url"]) == ([], None)
