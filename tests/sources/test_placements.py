import pytest

from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail, everything, found
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "demo.git")


def filled(folder, repo):
    assert fill_from_clone(folder, repo.path, repo.path.stem).problems == []
    return Snapshot.open(folder)


def releases(snapshot):
    return {result.id: result.release for result in everything(snapshot)}


def test_each_commit_goes_to_the_first_release_in_time(folder, repo):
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

    assert releases(filled(folder, repo)) == {
        one: "v0.9",
        two: "v0.10.0",
        three: "v0.10.0",
        wrong_clock: "v0.10.0.post1",
        fix: "v0.9.1",
    }


def test_backports_count(folder, repo):
    def backport(message, files):
        return repo.commit(message, files, branch="old", author="Bo Lund")

    repo.commit("Start", {"a": "0\n"})
    backport("Cut the branch", {})
    patch = repo.commit("Same patch", {"a": "1\n"})
    repo.commit("Take it back", {"a": "0\n"})
    again = repo.commit("Same patch, again", {"a": "1\n"})
    picked = repo.commit("Picked", {"b": "1\n"})
    numbered = repo.commit("[Fix] Numbered (#7)", {"c": "1\n"})
    mentioned = repo.commit("Mentioned (#8)", {"d": "1\n"})
    namesake = repo.commit("Fix lint", {"e": "1\n"})
    undone = repo.commit("Undone", {"f": "1\n"})
    empty = repo.commit("Trigger CI (#9)")
    late = repo.commit("Late", {"g": "1\n"})
    copies = {
        patch: backport("Reworded", {"a": "1\n"}),
        picked: backport(f"Adapted\n\n(cherry picked from commit {picked[:12]})", {"b": "2\n"}),
        numbered: backport("[BACKPORT][Fix] Numbered (#7) (#20)", {"c": "2\n"}),
    }
    backport("Work around (#8) (#21)", {"d": "2\n"})
    backport("Fix lint", {"e": "2\n"})
    backport("Trigger CI (#9)", {})
    regretted = backport("Undone", {"f": "1\n"})
    repo.tag("v1.0", backport(f'Revert "Undone"\n\nThis reverts commit {regretted}.', {"f": None}))
    repo.tag("v2.0", repo.commit("Release"))
    repo.tag("v1.1", too_late := backport("Late", {"g": "1\n"}))

    snapshot = filled(folder, repo)
    assert {r.id: r.backport for r in everything(snapshot) if r.backport} == copies
    expected = dict.fromkeys([*copies, *copies.values()], "v1.0") | {too_late: "v1.1"}
    expected |= dict.fromkeys([again, mentioned, namesake, undone, empty, late], "v2.0")
    assert {r.id: r.release for r in everything(snapshot) if r.id in expected} == expected


def test_a_tag_that_is_moved_or_deleted_leaves_its_commits(folder, repo):
    one, two, three = (repo.commit(title) for title in ("One", "Two", "Three"))
    for tagged, expected in [(two, [one, two]), (one, [one]), (None, []), (two, [one, two])]:
        repo.git(
            "update-ref", *(["refs/tags/v1.0", tagged] if tagged else ["-d", "refs/tags/v1.0"])
        )
        snapshot = filled(folder, repo)
        assert releases(snapshot) == {
            s: "v1.0" if s in expected else None for s in (one, two, three)
        }
        assert len(found(snapshot, "is:unreleased")) == 3 - len(expected)


def test_searching_by_release(folder, repo, tmp_path):
    snapshot = add_mails(folder, [commit_mail("Elsewhere", {}, repo="site")])
    for query in ("release:1.0", "is:unreleased"):
        with pytest.raises(QueryError, match="from a git mirror"):
            found(snapshot, query)
    for tag in ("v0.9.0", "v0.10.0", "v0.10.1", "v0.11.0"):
        repo.tag(tag, last := repo.commit(tag))
    repo.tag("v1.0.0", last)
    repo.commit("Next")
    other = Repo(tmp_path / "other.git")
    other.tag("v0.1", other.commit("Other"))
    filled(folder, other)
    snapshot = filled(folder, repo)

    for query, expected in {
        "release:0.10": ["v0.10.0"],
        "release:V0.10.1": ["v0.10.1"],
        "release:1.0": [],
        "release:v0.9.0..v0.11.0": ["v0.11.0", "v0.10.1", "v0.10.0"],
        "release:..0.10": ["v0.10.0", "v0.9.0"],
        "release:0.10.1..": ["v0.11.0"],
        "is:unreleased": ["Next"],
    }.items():
        assert found(snapshot, query) == expected, query
    known = "The releases of demo are v1.0.0, v0.11.0, v0.10.1, v0.10.0, v0.9.0. The releases of"
    for query, message in {
        "release:0.12": f"There is no release 0.12. {known} other are v0.1.",
        "release:0.9..0.12": "There is no release 0.12.",
        "release:..": "There is no release ...",
        "release:0.11..0.9": "release:0.11..0.9 ends before it starts. Write release:0.9..0.11.",
    }.items():
        with pytest.raises(QueryError) as error:
            found(snapshot, query)
        assert str(error.value).startswith(message)


def test_a_release_that_an_older_version_stored_is_overruled(folder, repo):
    one = repo.commit("One")
    record = f'{{"repo":"demo","tag":"v1.0","tagged":1,"commits":["{one}"]}}'
    with Store(folder) as store:
        store.add(Copy.of(Form.RELEASE, record.encode()), Origin())
    assert releases(add_mails(folder, [repo.mail(one)])) == {one: "v1.0"}
    assert releases(filled(folder, repo)) == {one: None}
