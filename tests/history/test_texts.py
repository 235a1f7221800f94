import pytest

from indexer.history.history import history
from indexer.history.texts import trail
from tests.history.sources import callers, function, kinds, module, steps
from tests.repos import SUBMODULE, Entry, Repo, notice


def project(name):
    return {"lib.py": function(name), "app.py": callers(name)}


def test_a_chain_of_renames_is_followed_with_its_evidence(repo, index):
    repo.commit("Add it (#1)", project("make_pool"))
    rename = repo.commit("Tidy, says ada@example.org (#2)", project("build_pool"))
    repo.commit("Tidy again (#3)", project("open_arena"))
    snapshot = index()

    found = history(snapshot, "make_pool")

    assert steps(found) == [
        ("added", "make_pool", None),
        ("renamed", "make_pool", "build_pool"),
        ("renamed", "build_pool", "open_arena"),
    ]
    assert found.current == "open_arena"
    assert found.summary.endswith("Write open_arena now.")
    event = found.events[1]
    assert (event.commit, event.pr, event.likely, event.support) == (rename, 2, True, 4)
    assert event.subject == "Tidy, says ad...@example.org (#2)"
    assert (event.evidence.path, event.evidence.index) == ("lib.py", 1)
    assert (event.evidence.before.number, event.evidence.before.text) == (1, "def make_pool(size):")
    assert event.evidence.after.text == "def build_pool(size):"
    assert (found.state, found.verified, found.repo) == ("renamed", False, "demo")
    assert history(snapshot, "MAKE_POOL").name == "make_pool"
    assert history(snapshot, "Make_Pool").events == []


def test_dropping_every_use_is_not_a_removal(repo, index):
    repo.commit("Add it", project("make_pool"), date="2024-02-01")
    repo.commit("Drop the app", {"app.py": None}, date="2024-03-01")

    found = history(index(), "make_pool")

    assert kinds(found) == ["added"]
    assert found.state == "present"
    assert found.summary == "make_pool was last seen defined in demo, in lib.py."


def test_an_unrelated_function_in_its_place_is_no_successor(repo, index):
    repo.commit("Add it", {"lib.py": function("make_pool")})
    repo.commit("Swap", {"lib.py": "def log_error(size):\n    print('no')\n    raise Stop\n"})

    assert steps(history(index(), "make_pool"))[-1] == ("removed", "make_pool", None)


def test_strays_neither_hide_a_rename_nor_undo_it(repo, index):
    old = {"check.h": "#define CHECK(x) fail(x)\n", "a.cc": callers("CHECK", 12)}
    repo.commit("Add", old | {"stray.cc": callers("CHECK", 1, first=50)})
    repo.commit("Migrate", {path: text.replace("CHECK", "MY_CHECK") for path, text in old.items()})
    repo.commit("A late branch", {"late.cc": callers("CHECK", 1, first=70)})

    assert steps(history(index(), "CHECK"))[-1] == ("renamed", "CHECK", "MY_CHECK")


def test_a_dotted_name_is_renamed_as_a_whole(repo, index):
    repo.commit("Add", {"pkg/nd.py": function("array"), "app.py": callers("pkg.nd.array")})
    repo.commit("Move", {"pkg/nd.py": function("tensor"), "app.py": callers("pkg.rt.tensor")})

    assert history(index(), "pkg.nd.array").current == "pkg.rt.tensor"


def test_callers_that_turn_to_another_function_do_not_rename_the_first(repo, index):
    repo.commit("Add", {"lib.py": function("build"), "app.py": callers("pkg.build", 12)})
    repo.commit("Prefer compile", {"app.py": callers("pkg.compile", 12)})

    found = history(index(), "pkg.build")

    assert kinds(found) == ["added"]
    assert "Most of its uses became pkg.compile" in found.summary
    assert (found.state, found.current) == ("unknown", None)


def test_an_alias_and_a_message_name_the_successors(repo, index):
    repo.commit("Add", {"a.h": "#define OLD_REG(n) reg(n)\n", "a.cc": callers("OLD_REG")})
    repo.commit("Alias", {"a.h": "#define NEW_REG(n) reg(n)\n#define OLD_REG NEW_REG\n"})
    repo.commit("Drop", {"a.h": "#define NEW_REG(n) reg(n)\n", "a.cc": callers("NEW_REG")})
    repo.commit("Drop NEW_REG in favor of Registry", {"a.h": "\n", "a.cc": "Registry().all();\n"})

    assert [(event.event, event.to) for event in history(index(), "OLD_REG").events] == [
        ("added", None),
        ("changed", "NEW_REG"),
        ("renamed", "NEW_REG"),
        ("removed", "Registry"),
    ]


def test_each_spelling_has_its_own_history(repo, index):
    repo.commit("Add", {"a.py": function("Block"), "b.py": module("b") + function("block")})
    repo.commit("Rename", {"a.py": function("SBlock")})
    snapshot = index()

    assert history(snapshot, "Block").current == "SBlock"
    assert kinds(history(snapshot, "block")) == ["added"]


def test_a_definition_survives_in_a_copy_of_its_file(repo, index):
    text = module("lib") + function("make_pool")
    repo.commit("Add", {"lib.py": text})
    repo.commit("Copy", {"lib.py": text + "more = 1\n", "copy.py": text})
    repo.commit("Rename the copy", {"copy.py": None, "final.py": text})
    repo.commit("Delete the original", {"lib.py": None})

    assert history(index(), "make_pool").summary.endswith("defined in demo, in final.py.")


def test_a_reverted_removal_does_not_stand(repo, index):
    repo.commit("Add", project("make_pool"))
    removal = repo.commit("Remove", {"lib.py": None, "app.py": None})
    repo.commit(f'Revert "Remove"\n\nThis reverts commit {removal}.', project("make_pool"))

    found = history(index(), "make_pool")

    assert kinds(found) == ["added", "removed", "reverted"]
    assert not found.has_ended


def test_branches_deployments_and_reviews_make_no_claims(repo, index):
    mails = [repo.mail(repo.commit("Add", project("make_pool")))]
    for branch in "experiment", "asf-site":
        sha = repo.commit(f"Rename on {branch}", project("build_pool"), branch=branch)
        mails.append(repo.mail(sha, branch=branch))
    hunk = "@@ -1 +1 @@\n-def make_pool(size):\n+def new_pool(size):"
    mails.append(notice(7, "Rename", "Why?", review=("lib.py", hunk)))

    assert kinds(history(index(mails), "make_pool")) == ["added"]


def test_a_late_index_does_not_take_a_last_use_for_a_removal(repo, index):
    repo.commit("Add", project("make_pool"))
    late = [
        repo.commit("A commit that only adds", {"new.py": callers("make_pool", 1, first=9)}),
        repo.commit("Drop the uses", {"app.py": "pass\n", "new.py": None}),
    ]

    found = history(index(list(map(repo.mail, late))), "make_pool")

    assert kinds(found) == []
    assert found.summary.startswith("Mail alone does not tell whether demo still has make_pool.")


def test_a_missing_diff_brings_a_caution_and_no_claim(repo, index):
    repo.commit("Add", project("make_pool"))
    mails = list(map(repo.mail, repo.dates))
    cut = repo.commit("Rename", {"aaa.py": module("a") * 5} | project("build_pool"))

    found = history(index([*mails, repo.mail(cut, max_lines=40)]), "make_pool")

    assert kinds(found) == ["added"]
    assert found.state == "unknown"
    assert found.summary.startswith(
        f"{cut[:10]} on 2024-01-10 changes a file that has make_pool, but its diff was cut."
    )


def test_a_definition_is_followed_into_another_repository(repo, index, tmp_path):
    other = Repo(tmp_path / "other", name="demo-ffi")
    repo.commit("Add", project("make_pool"), date="2024-02-01")
    repo.commit("Use it", {"more.py": callers("make_pool", 2, first=7)}, date="2024-02-02")
    repo.commit("Split", {"lib.py": None}, date="2024-03-01")
    other.commit("Import", {"lib.py": function("make_pool")}, date="2024-02-28")
    other.commit("Rename", {"lib.py": function("build_pool")}, date="2024-04-01")

    found = history(index([r.mail(sha) for r in (repo, other) for sha in r.dates]), "make_pool")

    assert [(event.event, event.repo) for event in found.turning_points] == [
        ("added", "demo"),
        ("moved", "demo"),
        ("renamed", "demo-ffi"),
    ]
    assert found.current == "build_pool"


@pytest.mark.parametrize("limit", ["MAX_HISTORY_FILES", "MAX_HISTORY_LINES"])
def test_the_limit_on_work_is_reported(repo, index, monkeypatch, limit):
    for number in range(4):
        repo.commit(f"Use {number}", {f"use{number}.py": callers("common", 2, first=9 * number)})
    snapshot = index()
    assert not history(snapshot, "common").stopped

    monkeypatch.setattr(trail, limit, 2)
    found = history(snapshot, "common")

    assert found.stopped
    assert "only its changes since" in found.summary


@pytest.mark.parametrize(
    ("submodule", "is_named"), [("vendor/demo-ffi", True), ("vendor/z", False)]
)
def test_only_a_like_named_submodule_may_have_removed_code(repo, index, submodule, is_named):
    repo.commit("Add", {"ffi/lib.py": function("make_pool")})
    repo.commit("Split", {"ffi/lib.py": None, submodule: Entry(SUBMODULE, "1" * 40)})

    assert (submodule in history(index(), "make_pool").summary) == is_named


def test_the_word_of_the_removing_commit_wins_over_an_earlier_migration(repo, index):
    repo.commit("Add", {"pkg/lib.py": function("enrol"), "app.py": callers("enrol", 20)})
    repo.commit("Migrate", {"app.py": callers("stopgap", 20)})
    repo.commit("Drop enrol in favour of Registry", {"pkg/lib.py": "Registry().all()\n"})
    snapshot = index()

    assert history(snapshot, "enrol").current == "Registry"
    # Nothing shows that the successor is in the same module.
    assert history(snapshot, "lib.enrol").current == "Registry"
