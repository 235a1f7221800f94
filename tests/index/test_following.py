"""An import indexes while it stores, in pieces, and that changes no result and stops no mail."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.folder import DataFolder
from indexer.index import batches, update
from indexer.index.snapshot import Snapshot
from indexer.sources.files import import_paths
from indexer.sources.mail import raw_mail
from indexer.store import store as storing
from indexer.store.copies import Origin
from indexer.store.store import Store
from tests.commands import eventually, run
from tests.indexes import add_mails, commit_mail, everything, found, listing_mail, made_up_id
from tests.repos import mbox, notice

MAILS = [
    mail
    for n in range(12)
    for mail in (
        listing_mail(made_up_id(f"Commit {n}"), f"Commit {n}", date="2024-01-09", branch="dev"),
        notice(n % 2 + 1, "Talk", f"word{n}", date=f"2024-01-{n + 10}"),
        commit_mail(f"Commit {n}", {f"{n}.py": (["a"], [f"b{n}"])}),
    )
]


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(storing, "_BATCH_COPIES", 5)
    monkeypatch.setattr(batches, "PIECE_COPIES", 2)
    monkeypatch.setattr(batches, "BATCH_COPIES", 14)


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "in.mbox").write_bytes(mbox(MAILS))
    return tmp_path / "in.mbox"


def imported(folder, *paths):
    with Store(folder) as store, update.following(folder, store) as follow:
        return import_paths(store, paths, follow=follow)


def test_results_are_those_of_indexing_afterwards(folder, path, tmp_path, monkeypatch):
    imported(folder, path)
    monkeypatch.undo()
    snapshot, expected = Snapshot.open(folder), add_mails(DataFolder(tmp_path / "other"), MAILS)
    assert snapshot.backlog() == 0
    assert everything(snapshot) == everything(expected)
    assert found(snapshot, "added:b7") == ["Commit 7"]
    run(folder, "verify")


@pytest.mark.usefixtures("one_core")
def test_a_copy_that_gains_an_origin_within_a_batch_is_read_again(folder):
    copies = [raw_mail(mail).copy for mail in MAILS[2::3]]
    with Store(folder) as store, update.following(folder, store) as follow:
        for copy in copies[:3]:
            store.add(copy, Origin())
        follow(True)
        store.add(copies[0], Origin("other@example.org"))
    assert found(Snapshot.open(folder), "list:other@example.org") == ["Commit 0"]


@pytest.mark.usefixtures("one_core")
def test_all_is_stored_although_indexing_fails(folder, path, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(update, "_commit", fail)
        assert "No space" in run(folder, "import", path, status=1).stderr
    assert Snapshot.open(folder).backlog() == len(MAILS)
    assert "agrees with it: 36 mails." in run(folder, "verify").stderr


def test_storing_does_not_wait_for_another_indexer(folder, path):
    with folder.lock("indexer"):
        assert imported(folder, path).new == len(MAILS)


@pytest.mark.usefixtures("one_core")
def test_a_fetch_can_index_while_a_bundle_waits_for_it(folder, path, sample, tmp_path):
    run(sample.folder, "export", tmp_path / "x.bundle")
    with ThreadPoolExecutor() as pool, folder.lock("fetch"):
        importing = pool.submit(imported, folder, path, tmp_path / "x.bundle")
        eventually(lambda: update.backlog(folder) is not None)
        eventually(lambda: folder.is_abandoned("indexer"))
        assert not importing.done()
    assert importing.result().problems == []
