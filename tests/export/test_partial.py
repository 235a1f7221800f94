"""A backup is whole or it fails, and any other answer says what it lacks."""

import json
import shutil

import pytest

from indexer.folder import DataFolder
from indexer.index.update import ensure_index
from indexer.store.coverage import MonthState, save_month
from indexer.store.store import Store
from tests.commands import run, run_json
from tests.indexes import add_mails, commit_mail
from tests.repos import LIST

MAILS = [commit_mail(f"Commit {n}", {"a": ([], ["x"])}, date=f"2024-0{n}-10") for n in (1, 3)]
FORMATS = ["jsonl", "csv", "mbox", "site", "bundle"]


@pytest.fixture
def rebuilding(folder):
    """As `serve` leaves a folder that had only its store: an empty index, and an indexer at it."""
    add_mails(folder, MAILS)
    shutil.rmtree(folder.derived)
    ensure_index(folder)
    with folder.lock("indexer"):
        yield folder


def test_a_backup_is_whole_while_the_index_is_rebuilt(rebuilding, tmp_path):
    run(rebuilding, "export", tmp_path / "backup.bundle")
    run(other := DataFolder(tmp_path / "other"), "import", tmp_path / "backup.bundle")
    assert run_json(other, "status")["commits"] == 2


def test_a_folder_without_mail_replaces_no_backup(folder, tmp_path):
    (backup := tmp_path / "backup.bundle").write_text("good")
    run(folder, "export", backup, "--force", status=1)
    Store(folder).close()
    assert "nothing to back up" in run(folder, "export", backup, "--force", status=1).stderr
    assert backup.read_text() == "good"


def test_commands_say_that_the_index_is_behind(rebuilding):
    done = run(rebuilding, "search", "x", "--facets", "--json")
    found = json.loads(done.stdout)
    assert (found["total"], found["total_exact"], found["facets"]["exact"]) == (0, False, False)
    others = run(rebuilding, "history", "x"), run(rebuilding, "show", "abcdef0", status=1)
    for each in (done, *others):
        assert "2 mails not yet searched" in each.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_fails_while_the_index_is_behind(rebuilding, tmp_path, format):
    done = run(rebuilding, "export", tmp_path / "out", "--format", format, "--query", "x", status=1)
    assert "2 mails not yet searched" in done.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_tells_of_missing_months(folder, tmp_path, format):
    add_mails(folder, MAILS)
    with Store(folder) as store:
        save_month(store, MonthState(LIST, "2024-03", count=5, stored=1, checked=1))
    told = [run(folder, "export", tmp_path / "out", "--format", format).stderr]
    if format == "site":
        told.append((tmp_path / "out" / "index.html").read_text(encoding="utf-8"))
    for text in told:
        assert "missing from 1 month (2024-03)" in text
        assert "2024-02" in text


def test_a_whole_answer_has_no_note(folder):
    add_mails(folder, MAILS[:1])
    assert run(folder, "search", "x", "--json").stderr == ""


def test_an_mbox_counts_the_results_that_it_drops(sample, tmp_path):
    said = run(sample.folder, "export", tmp_path / "out.mbox").stderr
    assert f"Exported {len(sample.snapshot.layout) - 1} results in {sample.mails} mails" in said
    assert "lacks 1 result with no raw mail" in said
