import os
import shutil
import subprocess

import pytest

from indexer.code.mirror import mirrors
from indexer.errors import BadInput
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.mirroring import FillReport, fill_from_clone
from indexer.parse.readers import parse_copy
from indexer.parse.records import MailKind
from indexer.sources import git
from indexer.sources.clone import open_clone
from indexer.status import read_status
from indexer.store.copies import Form
from indexer.store.store import Store
from indexer.verify import store_problems
from tests.indexes import add_mails, everything, found
from tests.parse.reading import diffs, facts, git_facts
from tests.repos import SYMLINK, Entry, Repo

ALL_OBJECTS = ["--batch", "--batch-all-objects"]
TEXT = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "incubator-demo.git")


@pytest.fixture
def history(repo):
    root = repo.commit("Root", {"a.py": TEXT, "é": "x\r\n\r\n", "link": "to\n", "pic": b"\0"})
    files = {"a.py": None, "b.py": TEXT + "y" * 900 + " [...]\n", "link": Entry(SYMLINK, "to\n")}
    odd = repo.commit("Odd\n\nEND\ndiff --git a/x b/x", files | {"é": "END\r\n\r\n"})
    side = repo.commit("Side", {"s": "s"}, branch="side", parents=[root])
    merge = repo.commit("Merge", {"s": "s"}, parents=[odd, side])
    return [root, odd, side, merge, repo.commit("Nothing")]


def readings(folder):
    with Store(folder) as store:
        copies = [copy for copy in map(store.read, store.numbers()) if copy.form is Form.GIT]
    return [parse_copy(copy.form, copy.data) for copy in copies]


def results(folder):
    return everything(Snapshot.open(folder))


def listed(folder, repo, shas):
    """Mail that names all but the first of the commits, and has none of their diffs."""
    add_mails(folder, [repo.push(shas[0], shas[-1], verb="add")])


def clone(repo, path, *options):
    subprocess.run(["git", "clone", "--quiet", *options, repo.path.as_uri(), path], check=True)
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_commits_are_gits_own(folder, repo, history):
    assert fill_from_clone(folder, repo.path) == FillReport("demo", 5)
    assert fill_from_clone(folder, repo.path) == FillReport("demo", 0)

    commits = {}
    for parsed in readings(folder):
        (mail,) = parsed.mails
        (commit,) = mail.commits
        commits[commit.id] = commit
        assert (mail.kind, mail.repo, mail.sent, mail.branch) == (
            MailKind.COMMIT,
            "demo",
            None,
            None,
        )
        assert facts(commit.files) == git_facts(repo, commit.id)
        assert commit.authored == repo.dates[commit.id].timestamp()
        assert all(file.diff and not file.cut for file in commit.files)

        repo.git("read-tree", *(commit.parents[:1] or ["--empty"]))
        patch = "".join(diffs(parsed.text, commit.files)).encode()
        repo.git("apply", "--cached", "--allow-empty", stdin=patch)
        assert repo.git("write-tree") == repo.git("rev-parse", f"{commit.id}^{{tree}}")
    assert commits[history[1]].message == "Odd\n\nEND\ndiff --git a/x b/x"
    assert commits[history[3]].parents == (history[1], history[2])


def test_bytes_that_are_not_utf8_leave_the_text_a_suffix(folder, repo):
    repo.commit("Old", {"a": b"caf\xe9\n"})
    fill_from_clone(folder, repo.path)
    with Store(folder) as store:
        assert store.read(store.numbers()[-1]).data.endswith(readings(folder)[0].text.encode())


def test_an_unmailed_commit_is_a_result_until_its_mail_comes(folder, repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {"f": f"{n}\n"}, date="2020-01-01") for n in range(6)]
    mails = [repo.mail(sha, date=f"2020-02-0{day}") for day, sha in enumerate(shas, 1)]
    fill_from_clone(folder, repo.path)
    assert [(r.id, r.date, r.branches, r.mailed) for r in results(folder)] == [
        (sha, "2020-01-01T00:00:00Z", ("main",), False) for sha in reversed(shas)
    ]
    assert read_status(Snapshot.open(folder)).mails == 0

    mail_first = DataFolder(tmp_path / "mail first")
    add_mails(mail_first, mails)
    fill_from_clone(mail_first, repo.path)
    assert everything(add_mails(folder, mails)) == results(mail_first)
    assert (results(folder)[0].date, results(folder)[0].mailed) == ("2020-02-06T00:00:00Z", True)


def test_other_branches_are_read_only_as_far_as_they_were_mailed(folder, repo, tmp_path):
    base = repo.commit("Base", {"a": "a\n"})
    topic = repo.commit("Topic", {"b": "needle\n"}, branch="topic")
    repo.commit("Draft", {"c": "needle\n"}, branch="draft")
    add_mails(folder, [repo.push(base, topic, branch="topic", verb="add")])
    work = clone(repo, tmp_path / "work")
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    for command in ("commit --quiet --allow-empty -m Private", "tag backup"):
        subprocess.run(["git", "-C", work, *identity, *command.split()], check=True)
    fill_from_clone(folder, work)
    shutil.rmtree(work)

    assert found(Snapshot.open(folder), "") == ["Topic", "Base"]
    assert found(Snapshot.open(folder), "needle") == ["Topic"]
    assert b"Private" not in mirrors(folder)["demo"].run(["cat-file", *ALL_OBJECTS])


def test_a_damaged_copy_is_read_again(folder, repo, history):
    repo.tag("v1.0", history[1])
    fill_from_clone(folder, repo.path)
    before = results(folder)
    with Store(folder) as store:
        store.db.execute("UPDATE copies SET data = x'00', key = iif(id % 2, key, randomblob(32))")
    assert len(list(store_problems(folder))) == 7

    fill_from_clone(folder, repo.path)
    assert (list(store_problems(folder)), results(folder)) == ([], before)


def test_settings_change_nothing_and_nothing_is_changed(
    folder, repo, history, tmp_path, monkeypatch
):
    repo.tag("v1.0", history[1])
    plain = DataFolder(tmp_path / "plain")
    fill_from_clone(plain, repo.path)
    work = clone(repo, tmp_path / "work")
    settings = "[diff]\nnoprefix\nsuppressBlankEmpty\nexternal=false\n[core]\nquotePath=false\n"
    settings += '[diff "x"]\ntextconv=false\n[color]\nui=always\n[i18n]\nlogOutputEncoding=utf-16\n'
    (tmp_path / ".gitconfig").write_text(settings)
    with (work / ".git/config").open("a") as config:
        config.write(settings)
    (work / ".gitattributes").write_text("* diff=x\n*.py -diff\n")
    for name, value in {"HOME": tmp_path, "GIT_DIFF_OPTS": "-u9", "GIT_DIR": "nowhere"}.items():
        monkeypatch.setenv(name, str(value))
    before = snapshot(work)

    assert fill_from_clone(folder, work) == FillReport("demo", 5, 0, 1)
    assert readings(folder) == readings(plain)
    assert snapshot(work) == before


def test_a_shallow_clone_gives_no_false_diffs_or_releases(folder, repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {f"f{n}": f"{n}\n"}) for n in range(4)]
    repo.tag("v1.0", shas[3])
    listed(folder, repo, shas)
    report = fill_from_clone(folder, clone(repo, tmp_path / "shallow", "--depth=2"))

    assert (report.completed, report.missing, report.releases) == (1, 1, 0)
    assert ["shallow clone" in problem for problem in report.problems] == [True, True]
    assert readings(folder)[0].mails[0].commits[0].id == shas[3]
    assert mirrors(folder) == {}


def test_a_partial_clone_fetches_nothing(folder, repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {"f": f"{n}\n"}) for n in range(13)]
    repo.tag("v1.0", shas[-1])
    listed(folder, repo, shas)
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = clone(repo, tmp_path / "partial", "--bare", "--filter=blob:none")
    before = snapshot(partial)
    report = fill_from_clone(folder, partial)

    assert (report.completed, mirrors(folder)) == (0, {})
    assert report.problems[-1].startswith("2 more commits were not tried")
    assert {result.release for result in results(folder)} == {"v1.0"}
    assert snapshot(partial) == before


def test_a_commit_past_the_limit_is_named_and_the_rest_kept(folder, repo, monkeypatch):
    monkeypatch.setattr(git, "MAX_GIT_COMMIT_BYTES", 100_000)
    shas = [repo.commit("Step", {f"f{n}": "x\n" * size}) for n, size in enumerate([1, 400_000, 2])]
    report = fill_from_clone(folder, repo.path)
    (problem,) = report.problems
    assert report.completed == 2 and shas[1] in problem


def test_telling_which_repository_a_clone_is(folder, repo, history, tmp_path):
    def name(path):
        with open_clone(path) as opened:
            return opened.repo

    work = clone(repo, tmp_path / "renamed")
    assert name(repo.path) == name(work) == "demo"
    subprocess.run(["git", "-C", work, "remote", "remove", "origin"], check=True)
    assert name(work) == name(work / ".git") == "renamed"

    add_mails(folder, [repo.mail(history[0])])
    with pytest.raises(BadInput, match="holds commits of demo, and none of dmeo"):
        fill_from_clone(folder, work, "dmeo")
    assert fill_from_clone(folder, work).repo == "demo"
    other = Repo(tmp_path / "other.git")
    other.commit("Stranger")
    with pytest.raises(BadInput, match="holds none of the indexed commits"):
        fill_from_clone(folder, other.path)
    assert fill_from_clone(folder, other.path, "other").completed == 1


@pytest.mark.parametrize("name", ["missing", "work/plain"])
def test_no_repository(folder, repo, history, tmp_path, name):
    (clone(repo, tmp_path / "work") / "plain").mkdir()
    with pytest.raises(BadInput, match=r"(missing|plain) cannot be read as a git clone"):
        fill_from_clone(folder, tmp_path / name)


def test_no_git(folder, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="git is not installed"):
        fill_from_clone(folder, repo.path)


def test_an_old_git_is_not_taken_for_a_damaged_clone(folder, repo, history, tmp_path, monkeypatch):
    old = tmp_path / "git"
    old.write_text(
        '#!/bin/sh\ncase "$*" in\nversion) echo git version 2.30.2;;\n'
        f'*--diff-merges=*) exit 129;;\n*) exec {shutil.which("git")} "$@";;\nesac\n'
    )
    old.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(BadInput, match=r"^git 2\.30 is too old\. Install git 2\.31 or later\.$"):
        fill_from_clone(folder, repo.path)
