"""One damaged copy: the rest is served and exported, and the mail is named."""

import json
import shutil

import pytest

from indexer.errors import DamagedCopy
from indexer.folder import DataFolder
from indexer.sources.mail import raw_mail
from indexer.store.copies import Origin
from indexer.store.store import Store
from tests.commands import run, run_json
from tests.indexes import add_mails, commit_mail, made_up_id
from tests.repos import LIST, START, mbox
from webapp.app import create_app

MAILS = [commit_mail(f"Commit {n}", {f"{n}.py": ([], [f"value = {n}"])}) for n in range(3)]
NAME = f'commit {made_up_id("Commit 1")[:10]} of demo, "Commit 1"'
SCAN = 'regex:"value = \\d"'


def packed(store, number):
    return store.db.execute("SELECT data FROM copies WHERE id = ?", [number]).fetchone()[0]


def flip(store, number, at=100, bits=0xFF):
    data = bytearray(packed(store, number))
    data[at] ^= bits
    store.db.execute("UPDATE copies SET data = ? WHERE id = ?", [data, number])


@pytest.fixture
def damaged(folder):
    add_mails(folder, MAILS)
    with Store(folder) as store:
        flip(store, 2)
    return folder


def test_no_flipped_bit_gives_other_bytes_or_another_error(folder):
    copy = raw_mail(MAILS[0]).copy
    with Store(folder) as store, store.transaction():
        store.add(copy, Origin())
        for at in range(len(packed(store, 1))):
            for bit in range(8):
                flip(store, 1, at, 1 << bit)
                try:
                    assert store.read(1) == copy
                except DamagedCopy:
                    assert store.damaged() == [1]
                flip(store, 1, at, 1 << bit)


def test_a_search_gives_the_rest_and_fails(damaged):
    done = run(damaged, "search", SCAN, "--json", status=1)
    found = json.loads(done.stdout)
    assert (found["total"], found["total_exact"]) == (2, False)
    assert NAME in done.stderr
    assert "1 damaged mail" in run(damaged, "search", "path:0.py").stderr


def test_the_pages_are_served(damaged):
    client = create_app(damaged).test_client()
    for page in ("/", f"/commit/{made_up_id('Commit 1')}", "/export.mbox"):
        assert client.get(page).status_code == 200
    assert client.get("/api/search", query_string={"q": SCAN}).json["total"] == 2
    assert client.get("/healthz").json["damaged"] == 1
    assert "1 damaged mail" in client.get("/export.mbox").text


@pytest.mark.parametrize("format", ["bundle", "mbox"])
@pytest.mark.parametrize("query", ["", "value"])
def test_the_other_copies_are_exported(damaged, tmp_path, format, query):
    out, other = tmp_path / "out", DataFolder(tmp_path / "other")
    done = run(damaged, "export", out, "--format", format, "--query", query, status=1)
    assert done.stderr.count(NAME) == 1
    run(other, "import", out)
    subjects = {result["subject"] for result in run_json(other, "search", "value")["results"]}
    assert subjects == {"Commit 0", "Commit 2"}


@pytest.mark.parametrize("format", ["jsonl", "site"])
def test_the_results_are_exported(damaged, tmp_path, format):
    done = run(
        damaged, "export", tmp_path / "out", "--format", format, "--query", "value", status=1
    )
    assert "Exported 3 results" in done.stderr
    assert NAME in done.stderr


def test_a_backup_that_has_the_mail_is_kept_and_mends_it(folder, tmp_path):
    add_mails(folder, MAILS)
    run(folder, "export", backup := tmp_path / "backup.bundle")
    with Store(folder) as store:
        flip(store, 2)
    assert "is kept" in run(folder, "export", backup, "--force", status=1).stderr
    assert (tmp_path / "backup.incomplete.bundle").exists()
    run(folder, "import", backup)
    found = run_json(folder, "search", SCAN)
    assert (found["total"], found["total_exact"]) == (3, True)


def test_verify_names_it_and_notes_it_until_it_is_mended(damaged, tmp_path):
    assert NAME in run(damaged, "verify", status=1).stderr
    assert NAME in run(damaged, "status").stderr
    with Store(damaged) as store:
        assert store.damaged() == [2]
        (tmp_path / "again.mbox").write_bytes(mbox(MAILS))
        run(damaged, "import", tmp_path / "again.mbox")
        assert store.damaged() == []
    run(damaged, "verify")


def test_with_no_index_its_origin_or_its_neighbour_names_it(damaged):
    shutil.rmtree(damaged.derived)
    assert "updated: Commit 0" in run(damaged, "verify", status=1).stderr
    with Store(damaged) as store:
        origin = Origin(LIST, "https://archive.example.org", "link", int(START.timestamp()))
        store.add(raw_mail(MAILS[1]).copy, origin)
        flip(store, 2)
    said = run(damaged, "verify", status=1).stderr
    assert "2024-01-10T12:00:00Z, https://archive.example.org/thread/link. The next crawl" in said
