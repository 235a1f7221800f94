"""What mail alone says about names and paths when the mailer has cut a commit."""

import pytest

from indexer.folder import DataFolder
from indexer.history.history import history
from tests.history.sources import callers, function, module
from tests.indexes import add_mails
from tests.repos import Repo

DEEP = "a_very_long_directory_name/" * 3


def renaming(old, new, count):
    """A file's text before and after."""
    return callers(old, count), callers(new, count)


# Each file before and after the cut commit. Its mail ends before the diffs of those under `z`.
FILES = {
    "a/swept.py": renaming("swept_old", "swept_new", 10),
    "z/swept.py": renaming("swept_old", "swept_new", 30),
    "a/dotted.py": renaming("T.block", "T.sblock", 10),
    "a/last.py": (function("last") + callers("last", 2), function("last")),
    "z/last.py": (callers("last", 9, first=50), "pass\n"),
    "a/hidden.py": renaming("hidden_def", "hidden_new", 10),
    "z/hidden.py": (function("hidden_def"), function("hidden_new")),
    "a/twice.py": (function("twice"), "pass\n"),
    "y/untouched.py": (function("twice") + callers("few_hidden", 3),) * 2,
    "z/few.py": (callers("few_hidden", 1), "pass\n"),
    "z/used.py": (function("used_later"), function("used_later").replace("block", "part")),
    "y/geometry/shapes.py": (function("area") + function("volume") + callers("area"),) * 2,
    "z/old/moved.py": (module("moved"), None),
    f"z/new/{DEEP}moved.py": (None, module("moved")),
    "m/filler.py": (None, module("filler") * 20),
}
LATER = {
    "a/last.py": "pass\n",
    "late.py": callers("swept_old", 4, first=90) + callers("used_later", 2),
    "y/geometry/shapes.py": function("surface") + function("volume") + callers("surface"),
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    root = tmp_path_factory.mktemp("cut")
    repo = Repo(root / "demo")
    first = repo.commit("Add (#1)", {path: old for path, (old, _) in FILES.items() if old})
    cut = repo.commit("Rework (#2)", {path: new for path, (_, new) in FILES.items()})
    later = repo.commit("Carry on (#3)", LATER)
    mails = [repo.mail(first), repo.mail(cut, max_lines=190), repo.mail(later)]
    return add_mails(DataFolder(root / "data"), mails)


@pytest.mark.parametrize(
    ("name", "state", "current", "is_cautious"),
    [
        ("swept_old", "renamed", "swept_new", False),  # the rest was likely renamed unseen
        ("T.block", "renamed", "T.sblock", False),  # its definition may be in the cut part
        ("last", "removed", None, False),  # its callers went unseen
        ("hidden_def", "renamed", "hidden_new", False),
        ("twice", "unknown", None, False),
        ("few_hidden", "unknown", None, False),  # most of its lines are in other files
        ("used_later", "present", None, False),
        ("z/old", "unknown", None, True),  # the diffstat kept only the new path's end
        ("shapes.area", "renamed", "shapes.surface", False),
        ("numpy.area", "unknown", None, False),
    ],
)
def test_a_cut_commit_is_weighed_by_what_it_may_hide(snapshot, name, state, current, is_cautious):
    found = history(snapshot, name)

    assert (found.state, found.current, bool(found.caution)) == (state, current, is_cautious)
    assert not found.verified


def test_a_name_that_another_repository_keeps_has_not_ended(tmp_path):
    demo, part = Repo(tmp_path / "demo"), Repo(tmp_path / "part", "part")
    demo.commit("Add", {"a.py": function("shared") + function("own"), "b.py": "pass\n"})
    demo.commit("Drop", {"a.py": "pass\n"})
    part.commit("Add", {"c.py": callers("shared", 1)})
    mails = [repo.mail(commit) for repo in (demo, part) for commit in repo.dates]
    snapshot = add_mails(DataFolder(tmp_path / "data"), mails)
    assert [history(snapshot, name).state for name in ("own", "shared")] == ["removed", "unknown"]


@pytest.mark.parametrize(
    ("unseen", "state"),
    [(None, "removed"), (module("new") * 90, "unknown")],
    ids=["adds none", "adds much"],
)
def test_a_cut_commit_that_adds_much_may_have_moved_a_name(tmp_path, unseen, state):
    repo = Repo(tmp_path / "demo")
    first = repo.commit("Add", {"a.py": callers("wanderer", 2), "m.py": module("filler") * 20})
    cut = repo.commit("Rework", {"a.py": "pass\n", "m.py": None, "z.py": unseen})
    mails = [repo.mail(first), repo.mail(cut, max_lines=40)]
    assert history(add_mails(DataFolder(tmp_path / "data"), mails), "wanderer").state == state


def test_a_directory_may_have_lost_its_other_files_in_a_cut_commit(tmp_path):
    repo = Repo(tmp_path / "demo")
    files = {f"z/{name}.py": module(name) for name in ("one", "two", "last")}
    first = repo.commit("Add", files)
    rework = {"a.py": module("filler") * 20, "z/one.py": None, "z/two.py": None}
    cut = repo.commit("Rework (#2)", rework | {"z/last.py": module("other")})
    mails = [repo.mail(first), repo.mail(cut, max_lines=40)]
    mails.append(repo.mail(repo.commit("Drop", {"z/last.py": None})))
    found = history(add_mails(DataFolder(tmp_path / "data"), mails), "z", "path")
    assert (found.state, found.caution[:2]) == ("unknown", "#2")


def test_more_lines_going_than_were_seen_to_come_proves_no_end(tmp_path):
    repo = Repo(tmp_path / "demo")
    hidden = {"m.py": module("filler") * 20, "y.py": callers("quiet", 2), "z.py": function("quiet")}
    first = repo.commit("Start", {"start.py": "pass\n"})
    cut = repo.commit("Add", hidden)
    later = repo.commit("Drop two uses", {"y.py": "pass\n"})
    mails = [repo.mail(first), repo.mail(cut, max_lines=40), repo.mail(later)]
    assert history(add_mails(DataFolder(tmp_path / "data"), mails), "quiet").state == "unknown"


def test_a_header_that_left_the_include_directory_has_no_successor(tmp_path):
    repo = Repo(tmp_path / "demo")
    repo.commit("Add", {"include/demo/part.h": module("part")})
    repo.commit("Hide", {"include/demo/part.h": None, "src/part.h": module("part")})
    snapshot = add_mails(DataFolder(tmp_path / "data"), list(map(repo.mail, repo.dates)))

    included, file = history(snapshot, "demo/part.h"), history(snapshot, "include/demo/part.h")

    assert (included.state, included.current) == ("removed", None)
    assert (file.state, file.current) == ("renamed", "src/part.h")


def test_a_namespace_that_ended_is_left_out_of_the_name_to_write(tmp_path):
    def header(space, name):
        return f"namespace {space} {{\nclass {name} {{\n  int size;\n}};\n}}\n"

    repo = Repo(tmp_path / "demo")
    repo.commit("Add", {"old_space/a.h": header("old_space", "OldCache")})
    repo.commit("Rename the class", {"old_space/a.h": header("old_space", "NewCache")})
    before = add_mails(DataFolder(tmp_path / "before"), list(map(repo.mail, repo.dates)))
    repo.commit("Rename the namespace", {"old_space/a.h": header("new_space", "NewCache")})
    after = add_mails(DataFolder(tmp_path / "after"), list(map(repo.mail, repo.dates)))

    assert history(before, "old_space::OldCache").current == "old_space::NewCache"
    assert history(after, "old_space::OldCache").current == "NewCache"


@pytest.mark.parametrize(("unseen", "current"), [({"z/one.py": None}, None), ({}, "z")])
def test_a_new_path_that_a_cut_commit_may_have_taken_is_not_current(tmp_path, unseen, current):
    repo = Repo(tmp_path / "demo")
    repo.commit("Add", {"y/one.py": module("one")})
    repo.commit("Move", {"y/one.py": None, "z/one.py": module("one")})
    mails = list(map(repo.mail, repo.dates))
    cut = repo.commit("Rework", {"a.py": module("filler") * 20} | unseen)
    mails.append(repo.mail(cut, max_lines=40))
    found = history(add_mails(DataFolder(tmp_path / "data"), mails), "y", "path")
    assert (found.state, found.current, bool(found.caution)) == ("renamed", current, not current)
    assert found.summary.startswith(found.caution or "In demo, y was moved to z")
