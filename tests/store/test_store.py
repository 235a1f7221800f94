"""Opening and creating the store."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath
from threading import Barrier, Timer

import pytest

from indexer.folder import DataFolder
from indexer.sources.mail import raw_mail
from indexer.store.copies import Origin
from indexer.store.database import file_uri
from indexer.store.store import Store
from tests.commands import run
from tests.repos import letter

READING = [
    ["search", "x"],
    ["show", "abcdef0"],
    ["history", "x"],
    ["status"],
    ["verify"],
    ["reindex"],
    *(["export", "out", "--format", format] for format in ("bundle", "site", "csv", "mbox")),
]


@pytest.mark.parametrize("arguments", READING, ids=" ".join)
def test_a_command_that_reads_creates_nothing(folder, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert f"no mail in {folder.root}" in run(folder, *arguments, status=1).stderr
    assert not any(tmp_path.iterdir())


def test_an_empty_file_is_not_called_a_sound_store(folder):
    folder.root.mkdir()
    folder.store.touch()
    run(folder, "verify", status=1)
    assert folder.store.read_bytes() == b""


def test_creating_waits_for_another_that_is_creating(folder):
    folder.root.mkdir()
    with closing(sqlite3.connect(folder.store, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (release := Timer(0.1, other.rollback)).start()
        with Store(folder) as store:
            assert store.db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        release.join()


def test_many_create_one_store_at_once(tmp_path):
    start = Barrier(4, timeout=30)

    def create(folder, number):
        start.wait()
        with Store(folder) as store:
            store.add(raw_mail(letter(f"Mail {number}", "")).copy, Origin())

    with ThreadPoolExecutor(4) as pool:
        for attempt in range(10):
            folder = DataFolder(tmp_path / str(attempt))
            list(pool.map(create, [folder] * 4, range(4)))
            with Store(folder) as store:
                assert len(store.numbers()) == 4


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b\s"), "file:////server/share/a%20b/s"),
        (PureWindowsPath(r"C:\data\s"), "file:///C:/data/s"),
        (PurePosixPath("/what?#/s"), "file:///what%3F%23/s"),
    ],
)
def test_sqlite_is_given_no_host(path, uri):
    assert file_uri(path) == uri
