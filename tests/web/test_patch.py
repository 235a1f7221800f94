import pytest

from indexer.index.update import update_index
from indexer.sources.files import import_paths
from indexer.store.store import Store
from tests.indexes import add_mails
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
