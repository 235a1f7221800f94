from email import message_from_bytes, policy

import pytest

from indexer.index.update import update_index
from indexer.sources.files import import_paths
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail, made_up_id
from tests.repos import EXECUTABLE, SYMLINK, Entry, Repo, page
from tests.web.reading import link, read
from webapp.app import create_app

TEXT = "".join(f"line {n}\n" for n in range(30))


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "demo")
    files = {"old.txt": TEXT, "gone": "x\n", "dos.bat": "a\r\nb\r\n", "run": "go\n", "link": "l\n"}
    repo.commit("Start", files)
    return repo


def test_git_applies_the_patch_and_gets_the_commit(repo, folder):
    message = "Change much\n\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-no\n+yes"
    sha = repo.commit(
        message,
        {
            **{"old.txt": None, "new é name.txt": TEXT + "From a@example.org", "gone": None},
            **{"dos.bat": "a\r\nc\r\n", "empty": "", "logo.png": b"\x89PNG\0\1"},
            **{"run": Entry(EXECUTABLE, "go\n"), "link": Entry(SYMLINK, "run")},
        },
    )
    mail = repo.mail(sha)
    add_mails(folder, [mail])
    client = create_app(folder).test_client()
    shown = read(client, f"/commit/{sha}")
    patch = client.get(link(shown, "Patch (without its binary files)")).data
    repo.git("read-tree", f"{sha}^")
    repo.git("apply", "--cached", "--whitespace=nowarn", "-", stdin=patch)
    assert repo.git("diff-index", "--cached", "--name-only", sha) == "logo.png\n"
    assert b"Binary file left out: logo.png" in patch
    raw = client.get(link(shown, "Raw mail"))
    assert raw.data == mail
    assert raw.headers["Content-Disposition"] == f'attachment; filename="{sha[:10]}.eml"'


@pytest.mark.parametrize(
    ("author", "message", "kept"),
    [
        ("Ada Quill", "Plain", None),
        ("Zoë Ågren", "Größe " + "很长" * 40 + "\n\nÜber alles.\n\n* one\n    * two", None),
        ("Quill, Ada", "Decode =?utf-8?q?x?= later", None),
        ("Ada Quill", "Thank\n\nBy: Bo <bo.m@example.org>", "Thank\n\nBy: Bo <bo...@example.org>"),
        ("Ada Quill", "Quote\n\nFrom: Eve\nis no header", "Quote\n\n From: Eve\nis no header"),
        (
            "Ada Quill",
            "Rule\n\none\n---\nIndex: x\nFrom a Mon Sep 17 00:00:00 2001\ndiff -u a b\nend",
            "Rule\n\none\n ---\n Index: x\n From a Mon Sep 17 00:00:00 2001\n diff -u a b\nend",
        ),
    ],
    ids=["plain", "not ascii", "encoded word", "address", "header", "patch marks"],
)
def test_git_am_makes_the_commit_again(repo, folder, tmp_path, author, message, kept):
    sha = repo.commit(message, {"old.txt": TEXT + "more\n", "gone": None}, author=author)
    add_mails(folder, [repo.mail(sha)])
    patch = create_app(folder).test_client().get(f"/commit/{sha}.patch").data
    repo.git("worktree", "add", "--detach", str(tmp_path / "work"), f"{sha}^")
    work = ["-C", str(tmp_path / "work"), "--git-dir=.git"]
    repo.git(*work, "am", stdin=patch)
    made = repo.git(*work, "log", "-1", "--format=%T %at %an%n%B")
    assert made == repo.git("log", "-1", "--format=%T %at %an", sha) + f"{kept or message}\n\n"


def test_a_patch_masks_an_author_who_is_known_by_address(folder):
    add_mails(folder, [commit_mail("Bare", {"a": ([], ["x"])}, author="bo.marsh@example.org")])
    patch = create_app(folder).test_client().get(f"/commit/{made_up_id('Bare')}.patch").data
    assert b"marsh" not in patch and b"<bo...@example.org>" in patch
    assert message_from_bytes(patch, policy=policy.default)["Subject"] == "[PATCH] Bare"


@pytest.mark.parametrize(
    ("content", "copy", "reason"),
    [
        (TEXT * 3, lambda repo, sha: repo.mail(sha, max_lines=40), "cut or missing"),
        ("x" * 900 + "\n", Repo.mail, "cut or missing"),
        (TEXT, lambda repo, sha: page([repo.mail(sha)]), "archive page"),
        (b"caf\xe9\n", Repo.mail, "not UTF-8"),
        (b"\0\1", Repo.mail, "no text file"),
    ],
    ids=["cut", "shortened", "page", "latin-1", "binary"],
)
def test_no_patch_is_offered_that_would_not_apply(repo, folder, tmp_path, content, copy, reason):
    sha = repo.commit("Add a file", {"file": content})
    (tmp_path / "copy").write_bytes(copy(repo, sha))
    with Store(folder) as store:
        import_paths(store, [tmp_path / "copy"])
    update_index(folder)
    client = create_app(folder).test_client()
    shown = read(client, f"/commit/{sha}")
    assert reason in shown.get() and not shown.css("a[href$='.patch']")
    assert reason in read(client, f"/commit/{sha}.patch", 404).get()
