import shutil

import pytest

from indexer.code.mirror import mirror_path, mirrors
from indexer.code.versions import find_release, in_version_order, is_release
from indexer.errors import BadInput, QueryError
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "source.git")


def copied(repo, folder):
    return shutil.copytree(repo.path, mirror_path(folder, "demo"))


def test_branches_and_releases(folder, repo):
    one, two = repo.commit("One"), repo.commit("Two")
    repo.tag("v0.10.0", two, annotated=True)
    repo.tag("v0.9", one)
    repo.tag("v0.10.0.rc0", one)
    repo.tag("v9.9", f"{one}^{{tree}}")
    assert mirrors(folder) == {}
    copied(repo, folder)

    mirror = mirrors(folder)["demo"]
    assert (mirror.repo, mirror.default_branch, mirror.head) == ("demo", "main", two)
    assert list(mirror.releases().items()) == [("v0.9", one), ("v0.10.0", two)]
    assert mirror.refs()["refs/tags/v0.10.0.rc0"] == one
    assert mirror.release("0.10") == "v0.10.0"


def test_a_copied_folder_brings_no_settings(folder, repo, tmp_path):
    one, two = repo.commit("One", {"a": "1\n"}), repo.commit("Two", {"a": "2\n"})
    other = Repo(tmp_path / "other.git")
    private = other.commit("Private")
    repo.git("config", "diff.noprefix", "true")
    repo.git("replace", two, one)
    path = copied(repo, folder)
    for name, text in {
        "info/attributes": "* -diff\n",
        "objects/info/alternates": f"{other.path}/objects\n",
        "hooks/reference-transaction": "exit 1\n",
    }.items():
        (path / name).parent.mkdir(exist_ok=True)
        (path / name).write_text(text)
    (folder.mirrors / "linked.git").symlink_to(other.path)

    (mirror,) = mirrors(folder).values()
    assert b"+++ b/a\n@@ -1 +1 @@\n-1\n+2\n" in mirror.run(["show", two])
    assert mirror.resolve([private, one[:8]]) == {one[:8]: one}
    assert not (path / "hooks").exists()


@pytest.mark.parametrize("name", ["", "../up", "a/b", "-x", ".hidden"])
def test_a_name_cannot_leave_the_folder(folder, name):
    with pytest.raises(BadInput, match="not a repository's name"):
        mirror_path(folder, name)


def test_release_tag_names():
    yes = [
        "r4.12",
        "v5.2.RELEASE",
        "v0.6.1",
        "v0.25.0.post1",
        "v3",
        "1.0.0-incubating",
        "rel/source-io-2.4",
        "CLI_1_0",
    ]
    no = ["v0.8.dev0", "v1.0rc1", "v1.0-RC-1.1", "v2.0.0-beta", "1.0b2", "nightly-2024.01", "old-2"]
    assert list(filter(is_release, yes + no)) == yes


def test_naming_a_release():
    tags = ["v0.5", "v0.9.0", "v0.10.0", "v0.10.0.post1", "v0.10.1", "LANG_2_6", "rel/lang-3.10"]
    assert in_version_order(tags[::-1]) == tags
    names = ["0.5.0", "V0.9", "0.10", "0.10-post1", "v0.10.1", "lang_2_6", "3.10"]
    assert [find_release(name, tags) for name in names] == tags
    with pytest.raises(QueryError, match=r"no release 0\.1\. .* are v0\.9\.0, v0\.5\.$"):
        find_release("0.1", tags[:2])
