import pytest

from indexer.history.history import history
from indexer.history.related import related
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_RELATED
from indexer.mirroring import fill_from_clone
from indexer.search.lookup import find_result
from tests.indexes import add_mails, commit_mail, made_up_id
from tests.repos import Repo, notice


def told(found):
    return [(event.event, event.commit) for event in found.events]


def test_a_cherry_pick_has_the_same_patch_and_not_just_the_number(repo, index):
    base = repo.commit("Add", {"a.py": "size = 1\n"})
    landed = repo.commit("Fix (#9)", {"a.py": "size = 2\n"})
    pick = repo.commit("Backport (#12)", {"a.py": "size = 2\n"}, branch="v1", parents=[base])
    other = repo.commit("Other (#9)", {"a.py": "size = 3\n"}, branch="v0", parents=[base])
    snapshot = index(
        [repo.mail(landed), repo.mail(pick, branch="v1"), repo.mail(other, branch="v0")]
    )

    found = history(snapshot, "#9")

    assert told(found) == [("landed", landed), ("cherry-picked", pick), ("landed", other)]
    assert found.summary.startswith("2 different changes bear the number #9.")
    assert [c.id for c in related(snapshot, find_result(snapshot, pick)).same_patch] == [landed]


def test_reverts_are_linked_both_ways_and_a_mention_is_none(repo, index):
    repo.commit("Add", {"a.py": "size = 1\n"})
    fix = repo.commit("Fix (#9)", {"a.py": "size = 2\n"})
    repo.commit("Follow up on #9 (#10)", {"b.py": "more = 1\n"})
    revert = repo.commit('Revert "Fix (#9)" (#11)', {"a.py": "size = 1\n"})
    again = repo.commit('Revert "Revert "Fix (#9)" (#11)" (#12)', {"a.py": "size = 2\n"})
    snapshot = index()

    found = history(snapshot, "9")

    assert told(found) == [("landed", fix), ("reverted", revert), ("landed", again)]
    assert "was reverted by #11" in found.summary
    links = related(snapshot, find_result(snapshot, revert))
    assert ([c.id for c in links.reverts], [c.id for c in links.reverted_by]) == ([fix], [again])


def test_a_thread_belongs_to_the_commits_of_its_own_repository(repo, index, tmp_path):
    other = Repo(tmp_path / "other", name="demo-ffi")
    mine, theirs = repo.commit("Fix (#9)", {"a.py": "1\n"}), other.commit("X (#9)", {"b.py": "2\n"})
    snapshot = index([repo.mail(mine), other.mail(theirs), notice(9, "Fix"), notice(10, "Open")])

    thread = related(snapshot, find_result(snapshot, mine)).discussion

    assert history(snapshot, "#9").discussion == thread.id
    assert [c.id for c in related(snapshot, find_result(snapshot, thread.id)).landed] == [mine]
    assert related(snapshot, find_result(snapshot, theirs)).discussion is None
    assert "no commit in the index landed it" in history(snapshot, "#10").summary


def test_a_deployment_and_its_source_are_linked(repo, index, tmp_path):
    site = Repo(tmp_path / "site", name="demo-site")
    source = repo.commit("Document", {"a.py": "1\n"})
    deployed = site.commit(f"deploying docs (example/demo@{source})", {"a.html": "<p>1</p>\n"})
    snapshot = index([repo.mail(source), site.mail(deployed, branch="asf-site")])

    assert related(snapshot, find_result(snapshot, deployed)).source.id == source
    assert [c.id for c in related(snapshot, find_result(snapshot, source)).deployments] == [
        deployed
    ]


@pytest.mark.parametrize("same_patch", [True, False])
@pytest.mark.parametrize("count", [MAX_RELATED, MAX_RELATED + 5])
def test_a_pull_request_with_many_commits_says_when_it_lists_only_some(folder, count, same_patch):
    mails = [
        commit_mail(
            "Fix (#9)",
            {"a.py": ([], ["fix" if same_patch else f"fix_{n}"])},
            date=f"2024-01-10T10:{n:02}",
            branch=f"v{n}",
            sha=made_up_id(str(n)),
        )
        for n in range(count)
    ]
    found = history(add_mails(folder, [notice(9, "Fix", date="2024-01-01"), *mails]), "#9")

    assert told(found)[0] == ("landed", made_up_id("0"))
    assert (len(found.events), found.discussion) == (MAX_RELATED, "demo#9")
    assert found.stopped == found.summary.startswith("More than") == (count > MAX_RELATED)
    assert found.stopped != ("no revert was seen" in found.summary)


@pytest.mark.parametrize("backported", ["size = 2\n", "size = 2  # adapted\n"])
def test_a_backport_that_came_first_is_still_the_cherry_pick(repo, folder, backported):
    base = repo.commit("Add", {"a.py": "size = 1\n"})
    pick = repo.commit("Fix (#9)", {"a.py": backported}, branch="v1", parents=[base])
    landed = repo.commit("Fix (#9)", {"a.py": "size = 2\n"})
    repo.tag("v1.0.0", pick)
    fill_from_clone(folder, repo.path, repo.name)

    found = history(Snapshot.open(folder), "#9")

    assert told(found) == [("cherry-picked", pick), ("landed", landed)]
    assert found.summary.startswith(f"#9 landed on main as {landed[:10]}")


def test_a_repository_keeps_a_number_to_its_own_pull_request(folder):
    mails = [commit_mail(f"Fix {name} (#9)", {}, repo=name) for name in ("demo", "fork")]
    snapshot = add_mails(folder, mails)

    assert len(history(snapshot, "#9").events) == 2
    assert [event.repo for event in history(snapshot, "#9", repo="fork").events] == ["fork"]


def test_a_pull_request_that_a_force_push_dropped_says_so_first(repo, folder, index):
    kept = repo.commit("Keep (#1)", {"a.py": "size = 1\n"})
    dropped = repo.commit("Drop (#2)", {"a.py": "size = 2\n"})
    index()
    fill_from_clone(folder, repo.path, repo.name)
    repo.commit("Instead", {"a.py": "size = 3\n"}, parents=[kept])
    fill_from_clone(folder, repo.path, repo.name)
    snapshot = index([repo.mail(repo.commit("Not fetched yet (#3)", {"b.py": "size = 4\n"}))])

    assert history(snapshot, "#2").summary.startswith(
        f"No release or default branch has {dropped[:10]} any more. #2 landed on main"
    )
    assert [history(snapshot, number).caution for number in ("#1", "#3")] == [None, None]
