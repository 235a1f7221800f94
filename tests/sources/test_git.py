import subprocess

import pytest

from indexer.errors import BadInput
from indexer.folder import DataFolder
from indexer.parse.copy import parse_copy
from indexer.parse.records import Kind
from indexer.sources import git
from indexer.sources.git import FillReport, commits_present, fill, repo_name
from indexer.sources.releases import is_release
from indexer.store.store import Store
from tests.parse.reading import diffs, facts, git_facts
from tests.repos import SYMLINK, Entry, Repo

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


def readings(store):
    return [parse_copy(copy.form, copy.data) for copy in map(store.read, store.numbers())]


def releases(store):
    return [(p.release.tag, set(p.release.commits)) for p in readings(store) if p.release]


def clone(repo, path, *options):
    subprocess.run(["git", "clone", "--quiet", *options, repo.path.as_uri(), path], check=True)
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_commits_are_gits_own(store, repo, history):
    wanted = [sha[:8] for sha in history] + [history[0], "f" * 40, "r42", "--all"]
    assert fill(store, repo.path, "demo", wanted) == FillReport(5, 3, 0, 5, [])

    commits = {}
    for parsed in readings(store):
        (mail,) = parsed.mails
        (commit,) = mail.commits
        commits[commit.id] = commit
        assert (mail.kind, mail.repo, mail.sent, mail.branch) == (Kind.COMMIT, "demo", None, None)
        assert facts(commit.files) == git_facts(repo, commit.id)
        assert commit.authored == repo.dates[commit.id].timestamp()
        assert all(file.diff and not file.cut for file in commit.files)

        repo.git("read-tree", *(commit.parents[:1] or ["--empty"]))
        patch = "".join(diffs(parsed.text, commit.files)).encode()
        repo.git("apply", "--cached", "--allow-empty", stdin=patch)
        assert repo.git("write-tree") == repo.git("rev-parse", f"{commit.id}^{{tree}}")
    assert commits[history[1]].message == "Odd\n\nEND\ndiff --git a/x b/x"
    assert commits[history[3]].parents == (history[1], history[2])


def test_bytes_that_are_not_utf8_leave_the_text_a_suffix(store, repo):
    fill(store, repo.path, "demo", [repo.commit("Old", {"a": b"caf\xe9\n"})])
    assert store.read(1).data.endswith(readings(store)[0].text.encode())


def test_settings_change_nothing_and_nothing_is_changed(
    store, repo, history, tmp_path, monkeypatch
):
    repo.tag("v1.0", history[1])
    fill(store, repo.path, "demo", history)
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

    assert fill(store, work, "demo", history) == FillReport(5, 0, 1, 0, [])
    assert snapshot(work) == before


def test_each_commit_goes_to_the_first_release_in_time(store, repo):
    one = repo.commit("One", date="2020-01-01")
    two = repo.commit("Two", date="2020-02-01")
    three = repo.commit("Three", date="2020-03-01")
    wrong_clock = repo.commit("Four", date="2001-01-01")
    fix = repo.commit("Late fix", date="2020-04-01", branch="old", parents=[two])
    for tag, sha in {"v0.10.0": three, "v0.10.0.post1": wrong_clock, "v0.9.1": fix}.items():
        repo.tag(tag, sha)
    repo.tag("v0.9", one, annotated=True)
    repo.tag("v0.10.0.rc0", two)
    repo.tag("v9.9", f"{one}^{{tree}}")

    assert fill(store, repo.path, "demo", []).releases == 4
    assert releases(store) == [
        ("v0.9", {one}),
        ("v0.10.0", {two, three}),
        ("v0.10.0.post1", {wrong_clock}),
        ("v0.9.1", {fix}),
    ]


def test_release_tag_names():
    yes = ["v0.6.1", "v0.25.0.post1", "v3", "1.0.0-incubating", "rel/source-io-2.4", "CLI_1_0"]
    no = ["v0.8.dev0", "v1.0rc1", "v1.0-RC-1.1", "v2.0.0-beta", "1.0b2", "nightly-2024.01", "old-2"]
    assert list(filter(is_release, yes + no)) == yes


def test_a_shallow_clone_gives_no_false_diffs_or_releases(store, repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {f"f{n}": f"{n}\n"}) for n in range(3)]
    repo.tag("v1.0", shas[2])
    report = fill(store, clone(repo, tmp_path / "shallow", "--depth=2"), "demo", shas)

    assert (report.completed, report.missing, report.releases) == (1, 1, 0)
    assert ["shallow clone" in problem for problem in report.problems] == [True, True]
    assert readings(store)[0].mails[0].commits[0].id == shas[2]


def test_a_partial_clone_fetches_nothing(store, repo, tmp_path):
    shas = [repo.commit(f"Step {n}", {"f": f"{n}\n"}) for n in range(12)]
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = clone(repo, tmp_path / "partial", "--bare", "--filter=blob:none")
    before = snapshot(partial)
    report = fill(store, partial, "demo", shas)

    assert report.completed == 0
    assert report.problems[-1].startswith("2 more commits were not tried")
    assert snapshot(partial) == before


def test_a_commit_past_the_limit_is_named_and_the_rest_kept(store, repo, monkeypatch):
    monkeypatch.setattr(git, "MAX_GIT_COMMIT_BYTES", 100_000)
    shas = [repo.commit("Step", {f"f{n}": "x\n" * size}) for n, size in enumerate([1, 400_000, 2])]
    report = fill(store, repo.path, "demo", shas)
    (problem,) = report.problems
    assert report.completed == 2 and shas[1] in problem


def test_telling_which_repository_a_clone_is(repo, history, tmp_path):
    work = clone(repo, tmp_path / "renamed")
    assert repo_name(repo.path) == repo_name(work) == "demo"
    subprocess.run(["git", "-C", work, "remote", "remove", "origin"], check=True)
    assert repo_name(work) == repo_name(work / ".git") == "renamed"
    assert commits_present(work, [history[0][:7], history[1], "f" * 40, "HEAD"]) == 2


@pytest.mark.parametrize("name", ["missing", "work/plain"])
def test_no_repository(repo, history, tmp_path, name):
    (clone(repo, tmp_path / "work") / "plain").mkdir()
    with (
        Store(DataFolder(tmp_path / "data")) as store,
        pytest.raises(BadInput, match=r"(missing|plain) cannot be read as a git clone"),
    ):
        fill(store, tmp_path / name, "demo", history)


def test_no_git(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BadInput, match="git is not installed"):
        repo_name(repo.path)
