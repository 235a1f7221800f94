import errno
import os
import sqlite3
import subprocess
import sys

import pytest

from indexer.folder import DataFolder
from indexer.store.database import explained
from tests.commands import command, run, run_json
from tests.indexes import add_mails, commit_mail
from tests.repos import Repo, mbox
from tests.shared_data import SHARED, needs_shared


def test_search_prints_the_answer_and_results_and_says_how_it_read_the_query(sample):
    done = run(sample.folder, "search", "removed:ICHECK", "-path:src/", "date:2025")
    assert "LOOM_CHECK" in done.stdout
    assert "4 - #define ICHECK(condition)" in done.stdout
    assert "machine.cc  +" not in done.stdout
    assert "1 result for removed:ICHECK NOT path:src/ date:2025" in done.stderr
    assert "from 2025-01-01 through 2025-12-31 UTC" in done.stderr


def test_search_json_has_the_documented_keys(sample):
    found = run_json(sample.folder, "search", "symbol:loom_vm", "--limit", "1")
    assert (found["total"], found["total_exact"], len(found["results"])) == (6, True, 1)
    assert "vm" in [event["to"] for event in found["answer"]["events"]]
    result = found["results"][0]
    assert result.keys() >= {
        *("kind", "id", "repo", "branches", "subject", "author", "pusher", "date", "added"),
        *("removed", "lines_suppressed", "file_count", "matched_files", "files"),
    }
    assert result["files"][0].keys() >= {
        *("path", "old_path", "status", "added", "removed", "has_diff", "lines")
    }


def test_facets(sample):
    assert "       3  loom-site\n" in run(sample.folder, "search", "is:commit", "--facets").stdout


def test_show_gives_every_file_the_diff_and_what_belongs_with_it(sample):
    sha = run_json(sample.folder, "search", "pr:11")["results"][0]["id"]
    shown = run_json(sample.folder, "show", sha[:5])
    assert (shown["id"], len(shown["files"]), shown["release"]) == (sha, 4, "v0.2.0")
    text = run(sample.folder, "show", sha[:5]).stdout
    assert "+namespace vm {" in text
    assert "Deployed by:" in text
    assert "Why 16?" in run(sample.folder, "show", "loom#6").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["search", "date:03/04/2026"], 2, "ambiguous"),
        (["show", "fffffff"], 1, "No commit or thread has the id fffffff"),
        (["import", "no-such-file"], 1, "no-such-file"),
        (["crawl", "--since", "2026"], 2, "not a month"),
        (["crawl", "--archive", "https://lists.apache.org", "--delay", "1"], 2, "at least 5"),
        (["crawl", "--repo", "demo"], 2, "Say where demo is fetched from"),
        (["up", "--every", "often"], 2, "not a time"),
    ],
)
def test_failures_have_a_cause_and_a_status(folder, arguments, status, cause):
    add_mails(folder, [])
    assert cause in run(folder, *arguments, status=status).stderr


def test_a_file_that_is_no_mail_fails_the_import_but_not_the_others(folder, tmp_path):
    (tmp_path / "good.mbox").write_bytes(mbox([commit_mail("Good", {})]))
    (tmp_path / "notes.txt").write_text("Buy milk.\n")
    done = run(folder, "import", tmp_path / "notes.txt", tmp_path / "good.mbox", status=1)
    assert "notes.txt" in done.stderr
    assert run_json(folder, "status")["commits"] == 1


def test_fill_tells_the_repository_by_its_commits(folder, tmp_path):
    repo, stranger = Repo(tmp_path / "any-name"), Repo(tmp_path / "demo")
    stranger.commit("Unrelated", {"x": "1\n"})
    add_mails(folder, [repo.mail(repo.commit("Cut", {"a": "x\n" * 40 + "end\n"}), max_lines=30)])
    assert (
        "holds none of the indexed commits" in run(folder, "fill", stranger.path, status=1).stderr
    )
    assert "commits of demo" in run(folder, "fill", repo.path, "--repo", "x", status=1).stderr
    assert "demo: read 1 commit" in run(folder, "fill", repo.path).stderr
    assert run_json(folder, "search", "added:end")["total"] == 1
    run(folder, "export", tmp_path / "filled.bundle")
    assert run(DataFolder(tmp_path / "other"), "import", tmp_path / "filled.bundle").stderr == (
        "Read 1 mail, 1 new, and 2 records of git commits and releases.\n"
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (MemoryError(), "not enough memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
    ],
)
def test_when_indexing_fails_the_import_reports_and_searches_go_on(
    folder, tmp_path, monkeypatch, fault, cause
):
    def fail(*arguments, **options):
        raise fault

    add_mails(folder, [commit_mail("Old", {})])
    (tmp_path / "new.mbox").write_bytes(mbox([commit_mail("New", {})]))
    with monkeypatch.context() as patch:
        patch.setattr("indexer.index.update.update_index", fail)
        said = run(folder, "import", tmp_path / "new.mbox", tmp_path / "gone", status=1).stderr
        assert "gone" in said and cause in said
        found = run(folder, "search", "is:commit")
        assert "Old" in found.stdout
        assert cause in found.stderr and "1 mail not yet searched" in found.stderr
        assert "Not indexed  1\n" in run(folder, "status").stdout
    assert "agrees with it: 2 mails." in run(folder, "verify").stderr


def test_a_store_that_cannot_be_opened_or_grown_names_the_usual_cause(folder):
    folder.store.mkdir(parents=True)
    assert "must be writable" in run(folder, "verify", status=1).stderr
    full = sqlite3.OperationalError("disk I/O error")
    full.sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
    assert "the disk is full" in explained(full)


def test_mail_cannot_drive_the_terminal(folder):
    trick = "needle \x1b]0;title\x07\x1b[2J\x9b"
    [result] = add_mails(folder, [commit_mail(f"A\n\n{trick}", {"a": ([], [trick])})]).results([0])
    for arguments in (["search", "needle"], ["show", result.id], ["history", "needle"]):
        text = run(folder, *arguments).stdout
        assert "needle" in text
        assert not set(text) & set("\x1b\x07\x9b")


def test_output_is_utf8_whatever_the_locale(folder):
    add_mails(folder, [commit_mail("Größe 测试", {})])
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command(folder, "search", "is:commit"), env=env, capture_output=True)
    assert "Größe 测试" in done.stdout.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal_only(folder, tmp_path):
    (tmp_path / "a.mbox").write_bytes(mbox([commit_mail("One", {})]))
    ours, theirs = os.openpty()
    importing = command(folder, "import", tmp_path / "a.mbox")
    subprocess.run(importing, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Indexing" in os.read(ours, 65536)
    assert subprocess.run(importing, capture_output=True).stderr == b"Read 1 mail, 0 new.\n"


@needs_shared
def test_the_real_archive_pages(folder):
    run(folder, "import", SHARED / "data" / "pages")
    facts = {
        "733f284649": ("2025-06-07T00:00:34Z", 484, 90, 16292, 16270, 46275, "61e7c8fb63"),
        "c761b9a59f": ("2026-03-28T18:23:36Z", 318, 60, 16645, 14944, 33763, "52b5d55fc4"),
        "31aa8b965a": ("2026-04-28T01:25:31Z", 535, 106, 17559, 24444, 47100, "11ac2ad97c"),
        "bdfd65ccbd": ("2026-05-27T00:03:08Z", 270, 270, 1226, 1690, 0, "0388fd0ce0"),
        "12af0989a2": ("2026-10-17T03:14:44Z", 1884, 418, 2137, 18444, 46995, "ab14ee0e00"),
    }
    for sha, expected in facts.items():
        shown = run_json(folder, "show", sha)
        files = shown["files"]
        counts = len(files), sum(file["has_diff"] for file in files)
        totals = shown["added"], shown["removed"], shown["lines_suppressed"]
        assert (shown["date"], *counts, *totals, shown["deploys"][:10]) == expected
        assert (shown["repo"], shown["branches"], shown["pusher"]) == (
            "tvm-site",
            ["asf-site"],
            "tqchen",
        )
        assert all(file["generated"] for file in files)

    def ids(query):
        return [result["id"][:10] for result in run_json(folder, "search", query)["results"]]

    assert ids("symbol:relax_vm date:2025-06-07") == ["733f284649"]
    assert ids("path:docs/commit_hash sort:oldest") == list(facts)[:4]
    assert ids('added:"GetAttr<int64_t>"') == ["bdfd65ccbd"]
    assert ids("symbol:tvm::runtime::vm::VMClosure") == ["733f284649"]
    assert ids("added:relax.VirtualMachine date:2025") == ["733f284649"]
    assert ids("symbol:tvm_tirx.backend.cuda.lang.MBarrier") == ["12af0989a2"]
