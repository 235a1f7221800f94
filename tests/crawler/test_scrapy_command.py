import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from indexer.settings import Settings, save_settings
from tests.archive import LIST, faults

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run(folder, archive):
    def run(*command):
        places = {"PATCHTRAIL_DATA": str(folder.root), "PATCHTRAIL_ARCHIVE": archive.url}
        return subprocess.run(
            [sys.executable, "-m", *command],
            cwd=CHECKOUT,
            env=os.environ | places,
            capture_output=True,
            text=True,
            timeout=90,
        )

    return run


def hits(run):
    return json.loads(run("patchtrail", "search", "filler", "--json").stdout)["total"]


def test_scrapy_crawl_reads_the_settings_file_and_leaves_the_mail_searchable(run, folder, archive):
    save_settings(folder, Settings((LIST,), archive.url, delay=0))
    crawl = run("scrapy", "crawl", "mbox")
    assert crawl.returncode == 0, crawl.stderr
    assert "Crawl complete: 36 new mails" in crawl.stderr
    assert "WARNING" not in crawl.stderr
    assert hits(run) == 36


def test_an_incomplete_crawl_exits_1_and_indexes_what_came(run, archive):
    lost = list(archive.mails)[-1]
    archive.stage(lost, faults.BAN_PAGE)
    crawl = run("scrapy", "crawl", "plain", f"-alist={LIST}", "-adelay=0", "-asince=2024-03")
    assert crawl.returncode == 1
    assert lost in crawl.stderr.splitlines()[-1]
    assert hits(run) == 11


def test_a_busy_folder_exits_1(run, folder):
    with folder.lock("crawl"):
        crawl = run("scrapy", "crawl", "mbox")
    assert crawl.returncode == 1
    assert "Another crawl is at work" in crawl.stderr.splitlines()[-1]


def test_a_wrong_argument_exits_2(run, archive):
    crawl = run("scrapy", "crawl", "mbox", "-a", "snice=2024-03")
    assert (crawl.returncode, archive.log) == (2, [])
    assert "snice" in crawl.stderr
