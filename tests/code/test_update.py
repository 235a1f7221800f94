import sqlite3
from contextlib import closing

import pytest

from indexer.code import update
from indexer.code.codebase import codebases
from indexer.code.symbol_table import table_path
from indexer.errors import StoreError
from indexer.mirroring import fill_from_clone
from tests.commands import run
from tests.projects import Project, outlined


@pytest.fixture
def repo(tmp_path):
    repo = Project(tmp_path / "demo")
    for number in range(6):
        source = f"def step_{number}():\n    return {number}\ndef run():\n    return {number}\n"
        repo.commit(f"Step {number}", {"kiln/__init__.py": source, "tests/test_it.py": source})
    return repo


def everything(codebase):
    return {commit.id: codebase.changes_in(commit.id) for commit in codebase.commits}


def test_tests_are_not_outlined(folder, repo):
    assert [key.path for key in outlined(folder, repo).symbols("run")] == ["kiln/__init__.py"]


def test_a_new_commit_is_added_and_an_open_state_stays_as_it_was(folder, repo):
    before = outlined(folder, repo)
    assert codebases(folder)["demo"] is before
    head = before.head.commit
    new = repo.commit("More", {"kiln/more.py": "LIMIT = 1\n"})
    after = outlined(folder, repo)
    assert (before.head.commit, after.head.commit) == (head, new)
    assert {change.new.name for change in after.changes_in(new)} == {"", "LIMIT"}


def test_workers_give_what_one_process_gives(folder, repo, monkeypatch):
    alone = everything(outlined(folder, repo))
    monkeypatch.setattr(update, "WORTH_WORKERS", 0)
    monkeypatch.setattr(update, "BATCH", 1)
    update.update_symbols(folder, afresh=True)
    assert everything(codebases(folder)["demo"]) == alone


def test_an_interrupted_run_shows_nothing_and_is_taken_up_again(folder, repo, monkeypatch):
    whole = everything(outlined(folder, repo))
    monkeypatch.setattr(update, "BATCH", 1)
    seen = []

    def stop_half_way(step, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        update.update_symbols(folder, stop_half_way, afresh=True)
    assert codebases(folder) == {}
    update.update_symbols(folder, lambda step, done, total: seen.append(total))
    assert set(seen) == {3}
    assert everything(codebases(folder)["demo"]) == whole


def test_a_damaged_table_is_not_used_and_is_made_again(folder, repo):
    whole = everything(outlined(folder, repo))
    table_path(folder, "demo").unlink()
    table_path(folder, "demo").write_bytes(b"not a database" * 100)
    assert codebases(folder) == {}
    assert everything(outlined(folder, repo)) == whole


def test_a_damaged_outline_is_read_again_from_the_mirror(folder, repo):
    codebase = outlined(folder, repo)
    with closing(sqlite3.connect(table_path(folder, "demo"))) as table, table:
        table.execute("UPDATE outlines SET packed = CAST(substr(packed, 1, 20) || packed AS BLOB)")
    assert "run" in codebase.head.source("kiln/__init__.py").by_name


def test_a_damaged_mirror_is_named(folder, repo):
    codebase = outlined(folder, repo)
    blob = repo.git("rev-parse", "main:kiln/__init__.py").strip()
    loose = codebase.mirror.path / "objects" / blob[:2] / blob[2:]
    loose.chmod(0o600)
    loose.write_bytes(loose.read_bytes()[:-6] + b"broken")
    with pytest.raises(StoreError, match="mirror of demo is damaged"):
        codebase.head.read("kiln/__init__.py")


def test_a_commit_on_a_side_branch_is_compared_when_asked(folder, repo):
    side = repo.commit("Try", {"kiln/trial.py": "def attempt(): ...\n"}, branch="trial")
    codebase = outlined(folder, repo)
    assert codebase.revision("trial").commit == side
    assert "attempt" in {change.new.name for change in codebase.changes_in(side)}


def test_a_damaged_mirror_costs_neither_the_symbol_table_nor_a_commits_diff(folder, repo):
    fill_from_clone(folder, repo.path, "demo")
    for pack in folder.mirrors.glob("*/objects/pack/*.pack"):
        pack.chmod(0o600)
        data = pack.read_bytes()
        pack.write_bytes(data[:12] + bytes(len(data) - 32) + data[-20:])
    with pytest.raises(StoreError, match="mirror of demo is damaged"):
        update.update_symbols(folder, afresh=True)
    assert codebases(folder)["demo"].symbols("run")
    shown = run(folder, "show", repo.git("rev-parse", "main").strip())
    assert "kiln/__init__.py" in shown.stdout
