"""Mirrors that are fetched over HTTP, and what carries and checks them."""

import shutil
from dataclasses import replace

import pytest

from indexer import limits
from indexer.code import fetch
from indexer.code.mirror import mirror_path, mirrors
from indexer.errors import BadInput
from indexer.export import bundle
from indexer.folder import DataFolder
from indexer.history.revisions import unread_mirrors
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone, update_mirrors
from indexer.settings import Settings, load_settings, save_settings
from tests.archive import Reply, faults
from tests.commands import run, run_json
from tests.gitserver import GitServer
from tests.indexes import add_mails, everything
from tests.repos import Repo
from webapp.app import create_app

GITHUB = "https://github.com/apache"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "host/demo.git")
    repo.tag("v1.0", repo.commit("One", {"a.py": "def one(): ...\n"}), annotated=True)
    return repo


@pytest.fixture
def server(repo):
    with GitServer(repo.path.parent) as server:
        yield server


def update(folder, server):
    (report,) = update_mirrors(folder, {"demo": f"{server.url}/demo.git"})
    return report


def places(folder):
    return {r.subject: (r.release, r.branches) for r in everything(Snapshot.open(folder))}


def flip_a_byte(folder, at=-30):
    (pack,) = mirror_path(folder, "demo").glob("objects/pack/*.pack")
    data = bytearray(pack.read_bytes())
    data[at] ^= 1
    pack.unlink()
    pack.write_bytes(data)


@pytest.mark.parametrize(
    ("chosen", "urls"),
    [
        ({}, {"tvm": f"{GITHUB}/tvm.git", "tvm-ffi": f"{GITHUB}/tvm-ffi.git"}),
        ({"git": ""}, {}),
        ({"archive": "http://127.0.0.1:9"}, {}),
        ({"archive": "https://lists.apache.org.example.org"}, {}),
        ({"lists": ("commits@kafka.apache.org",)}, {}),
        ({"repos": ("incubator-x",)}, {"x": f"{GITHUB}/incubator-x.git"}),
        ({"git": "ssh://git@host/x", "repos": ("y",)}, {"y": "ssh://git@host/x"}),
        ({"git": "/é/{repo}"}, {"tvm": "/é/tvm", "tvm-ffi": "/é/tvm-ffi"}),
    ],
)
def test_what_is_mirrored(folder, monkeypatch, chosen, urls):
    monkeypatch.delenv("PATCHTRAIL_ARCHIVE")
    save_settings(folder, Settings(**chosen))
    assert load_settings(folder).mirror_urls() == urls


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        ({"archive": "http://127.0.0.1:9", "repos": ("x",)}, "Say where x is fetched from"),
        ({"lists": ("a@b.org",), "git": "http://host/{repo}"}, "Say what is fetched"),
        ({"git": "http://host/tvm"}, "needs {repo} in it"),
        ({"repos": ("../x",)}, "not a repository's name"),
        ({"git": "ext::true"}, "must be an absolute path"),
        ({"git": "https://ada:secret@host/{repo}"}, "no password"),
    ],
)
def test_bad_settings(chosen, message):
    with pytest.raises(BadInput, match=message):
        Settings(**chosen).mirror_urls()


def test_pushes_force_pushes_and_tags_are_followed_and_nothing_is_lost(
    folder, repo, server, monkeypatch
):
    monkeypatch.setattr(fetch, "MOST_PACKS", 2)
    one = repo.git("rev-parse", "main").strip()
    repo.git("update-ref", "refs/pull/1/head", repo.commit("Proposed", branch="gone"))
    repo.git("branch", "-D", "gone")
    update(folder, server)
    assert set(mirrors(folder)["demo"].refs()) == {"refs/heads/main", "refs/tags/v1.0"}

    repo.tag("v2.0", two := repo.commit("Two", {"b": "2\n"}))
    assert update(folder, server).news == ["demo: read 1 commit and 2 releases."]
    assert places(folder) == {"One": ("v1.0", ("main",)), "Two": ("v2.0", ("main",))}

    repo.commit("Instead", {"c": "3\n"}, parents=[one])
    repo.git("tag", "--delete", "v2.0")
    repo.git("branch", "--move", "main", "trunk")
    update(folder, server)
    trunk = ("trunk",)
    assert places(folder) == {"One": ("v1.0", trunk), "Two": (None, ()), "Instead": (None, trunk)}
    mirror = mirrors(folder)["demo"]
    assert len(list(mirror.path.glob("objects/pack/*.pack"))) == 1
    assert (mirror.default_branch, mirror.run(["show", f"{two}:b"])) == ("trunk", b"2\n")
    assert update(folder, server).news == []
    run(folder, "verify")


def test_a_quiet_month_is_no_gap(folder, repo, server):
    repo.commit("Much later", date="2025-06-01")
    update(folder, server)
    assert run(folder, "search", "later").stderr.count("has no commit") == 0


def test_a_plain_web_server_and_sha256_do_too(folder, tmp_path):
    repo = Repo(tmp_path / "demo.git")
    shutil.rmtree(repo.path)
    repo.git("init", "--bare", "--object-format=sha256", "--initial-branch=main")
    repo.commit("One", {"a": "1\n"})
    with GitServer(tmp_path) as server:
        assert update(folder, server).news == ["demo: read 1 commit and 0 releases."]
    assert unread_mirrors(Snapshot.open(folder), None) == []  # its symbols will never come
    repo = Repo(tmp_path / "plain/demo.git")
    with GitServer(repo.path.parent, plain=True) as server:
        for title in ("One", "Two"):
            repo.commit(title, {"a": title})
            repo.git("update-server-info")
            assert update(DataFolder(tmp_path / "other"), server).completed == 1


def stall_halfway(reply):
    return replace(faults.half_a_body(reply), ending="stall")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (faults.SILENCE, "nothing came for 0.5 seconds"),
        (stall_halfway, "nothing came for 0.5 seconds"),
        (faults.half_a_body, ""),
        (faults.HANG_UP, "unable to access"),
        (Reply(status=401, headers={"WWW-Authenticate": "Basic"}), "terminal prompts disabled"),
    ],
)
def test_a_failed_fetch_is_shown_and_the_next_one_cures_it(
    folder, repo, server, monkeypatch, fault, cause
):
    update(folder, server)
    before = places(folder)
    repo.commit("Two", {"b": "2\n"})
    if isinstance(fault, Reply):
        server.stage("", fault)
    else:
        server.spoil_pack = fault
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_FETCH_SILENCE_SECONDS", 0.5 if "0.5" in cause else 60)
        report = update(folder, server)

    (status,) = run_json(folder, "status")["mirrors"]
    assert (report.fetched, report.problems, places(folder)) == (False, [status["error"]], before)
    assert status["error"].startswith("demo could not be fetched from http://127.0.0.1")
    assert cause in status["error"] and status["error"] in run(folder, "status").stdout
    assert "demo could not be fetched" in create_app(folder).test_client().get("/").text
    assert [path.name for path in folder.mirrors.iterdir()] == ["demo.git"]

    server.heal()
    server.spoil_pack = None
    assert update(folder, server).completed == 1
    assert run_json(folder, "status")["mirrors"][0]["error"] is None


def test_without_git_the_mail_is_still_served_and_imported(
    folder, repo, server, tmp_path, monkeypatch
):
    add_mails(folder, [repo.mail(repo.commit("Two"))])
    update(folder, server)
    run(folder, "export", tmp_path / "all.bundle")
    monkeypatch.setenv("PATH", str(tmp_path))

    assert "git is not installed" in update(folder, server).problems[0]
    assert run_json(folder, "search", "release:1.0")["total"] == 1
    other = DataFolder(tmp_path / "other")
    told = run(other, "import", tmp_path / "all.bundle", status=1).stderr
    assert "its mail is stored, but not its git mirrors: git is not installed" in told
    assert places(other) == places(folder)


def test_an_old_clone_or_bundle_does_not_undo_a_later_fetch(folder, repo, server, tmp_path):
    old = shutil.copytree(repo.path, tmp_path / "old")
    update(folder, server)
    run(folder, "export", tmp_path / "old.bundle")
    repo.tag("v2.0", two := repo.commit("Two"))
    update(folder, server)
    before = places(folder)

    fill_from_clone(folder, old)
    run(folder, "import", tmp_path / "old.bundle")
    assert (mirrors(folder)["demo"].head, places(folder)) == (two, before)


def test_no_hook_or_setting_of_a_copied_folder_or_a_local_source_runs(
    folder, repo, server, tmp_path
):
    update(folder, server)
    script = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    for path in (mirror_path(folder, "demo"), repo.path):
        repo.commit("More")
        (hook := path / "hooks/reference-transaction").parent.mkdir()
        hook.write_text(script)
        hook.chmod(0o755)
        with (path / "config").open("a") as config:
            config.write(f"[core]\nalternateRefsCommand = {hook}\n[transfer]\nhideRefs = refs/\n")

    (report,) = update_mirrors(folder, {"demo": repo.path.as_uri()})
    assert (report.completed, report.problems, (tmp_path / "ran").exists()) == (2, [], False)


def test_a_bundle_carries_the_mirror(folder, repo, server, tmp_path):
    other = DataFolder(tmp_path / "other")
    repo.git("branch", "v1.0", "main")
    repo.git("branch", "main-2", "main")
    repo.git("symbolic-ref", "HEAD", "refs/heads/main-2")
    for title in ("Two", "Three"):
        repo.commit(title, branch="main-2")
        update(folder, server)
        run(folder, "export", tmp_path / "all.bundle", "--force")
        run(other, "import", tmp_path / "all.bundle")
        ours, theirs = (mirrors(each)["demo"] for each in (folder, other))
        assert (theirs.refs(), theirs.default_branch) == (ours.refs(), "main-2")
        assert places(other) == places(folder)
    run(other, "verify")

    run(folder, "export", tmp_path / "some.bundle", "--query", "Two")
    run(third := DataFolder(tmp_path / "third"), "import", tmp_path / "some.bundle")
    assert (mirrors(third), list(places(third))) == ({}, ["Two"])


@pytest.mark.parametrize("spoil", [lambda data: data[:-30] + b"!" + data[-29:], lambda _: b"x\n"])
def test_a_bundle_with_bad_git_data_stores_nothing(
    folder, repo, server, tmp_path, monkeypatch, spoil
):
    update(folder, server)
    packed = b"".join(bundle.pack_mirror(mirrors(folder)["demo"]))
    monkeypatch.setattr(bundle, "pack_mirror", lambda mirror: [spoil(packed)])
    run(folder, "export", tmp_path / "all.bundle")

    other = DataFolder(tmp_path / "other")
    told = run(other, "import", tmp_path / "all.bundle", status=1).stderr
    assert "git cannot unpack its mirror of demo" in told
    assert (mirrors(other), places(other)) == ({}, {})


def test_a_damaged_mirror_is_named_and_left_out_of_a_backup(folder, repo, server, tmp_path):
    update(folder, server)
    before = places(folder)
    flip_a_byte(folder)
    for command in (["verify"], ["export", tmp_path / "all.bundle"]):
        assert "The mirror of demo is damaged" in run(folder, *command, status=1).stderr
    run(other := DataFolder(tmp_path / "other"), "import", tmp_path / "all.bundle")
    assert places(other) == before

    (index,) = mirror_path(folder, "demo").glob("objects/pack/*.idx")
    index.unlink()
    assert update(folder, server).problems == []  # what is simply missing is fetched again
    flip_a_byte(folder, at=20)
    assert f"Delete {folder.mirrors}" in update(folder, server).problems[0]
    assert str(folder.root) not in create_app(folder).test_client().get("/status").text
    assert places(folder) == before

    shutil.rmtree(mirror_path(folder, "demo"))
    assert update(folder, server).problems == []
    run(folder, "verify")
