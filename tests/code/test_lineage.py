"""Which commits a definition's history has, where branches part and meet."""

import pytest

from indexer.code.compare import Effect
from indexer.code.lineage import lineage
from indexer.folder import DataFolder
from tests.projects import Project, outlined


def function(name, first=0, second=0):
    return f"def {name}():\n    {name}_one({first})\n    {name}_two({second})\n"


def spring(flow):
    return f"def source():\n    rises.through(chalk, {flow})\n    runs.down(to, the, river)\n"


def pot(lid=0, rim=0):
    return "class Pot:\n" + f"    lid = {lid}\n    rim = {rim}\n"


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """Gives the effect that each commit had on a definition, by the commit's message."""
    root = tmp_path_factory.mktemp("lineage")
    repo = Project(root / "demo")
    shelf = function("stay") + function("tidy")
    first = {
        "clash.py": function("clash"),
        "apart.py": function("apart") + pot() + function("lost"),
        "old/shelf.py": shelf,
        "intake.py": function("sink") + spring(0),
        "reuse.py": function("early"),
    }
    repo.commit("Begin", first)
    twice = {"twice.py": function("twice")}
    repo.commit("Add", twice | {"intake.py": function("sink", 1) + spring(0)})
    edits = {"twice.py": function("twice", 1), "intake.py": function("sink", 1) + spring(1)}
    edited = repo.commit("Edit", edits)
    main = {
        "clash.py": function("clash", 1),
        "apart.py": function("apart", 1) + pot(lid=1) + function("lost"),
        "old/shelf.py": None,
        "new/shelf.py": shelf,
        "intake.py": spring(1).replace("source(", "sink("),
        "reuse.py": function("early").replace("early(", "late("),
    }
    ours = repo.commit("Main", main)
    grown = function("stay", 1) + function("tidy") + function("extra")
    side = {
        "clash.py": function("clash", 2),
        "apart.py": function("apart", 0, 2) + pot(rim=2) + function("lost"),
        "old/shelf.py": grown,
        "reuse.py": function("early", 2),
    }
    fork = repo.git("rev-parse", f"{edited}~2").strip()
    theirs = repo.commit("Side", side | twice, branch="side", parents=[fork])
    merged = {
        "clash.py": function("clash", 3) + function("novel"),
        "apart.py": function("apart", 1, 2) + pot(1, 2),
        "new/shelf.py": grown,
    }
    repo.commit("Merge", merged, parents=[ours, theirs])
    repo.commit("Reuse", {"reuse.py": main["reuse.py"] + "def early(): ...\n"})
    repo.commit("Rework", {"reuse.py": main["reuse.py"] + "def early(): pass\n"})
    codebase = outlined(DataFolder(root / "data"), repo)

    def message(number):
        return codebase.objects.commit(codebase.commits[number].id).message.strip()

    def past(leaf, name=None):
        key = next(key for key in codebase.symbols(leaf, name) if not key.path.startswith("old/"))
        found = lineage(codebase.head, [key])
        return {message(number): changes[0].effect for number, changes in found.items()}

    return past


@pytest.mark.parametrize(
    ("name", "commits"),
    [
        ("clash", "Begin Main Side Merge"),  # the merge wrote a line of its own
        ("apart", "Begin Main Side"),  # it only joined two edits
        ("Pot", "Begin Main Side"),
        ("stay", "Begin Main Side"),  # one edited what the other moved
        ("extra", "Side Merge"),  # one added to the file that the other moved
        ("novel", "Merge"),
        ("lost", "Begin Merge"),
        ("twice", "Add Edit Side"),  # each branch brought it
        ("late", "Begin Main Side"),  # not what took its old name later
        ("early", "Reuse Rework"),
    ],
)
def test_a_history_has_every_branch_and_what_a_merge_itself_did(past, name, commits):
    assert list(past(name, name)) == commits.split()


def test_a_function_that_took_in_a_sibling_has_the_past_of_both(past):
    assert list(past("sink", "sink")) == ["Begin", "Add", "Edit", "Main"]


def test_a_merge_moves_what_one_branch_added_to_a_moved_file(past):
    assert past("extra") == {"Side": Effect.ADDED, "Merge": Effect.MOVED}


def test_a_file_changes_in_a_merge_only_with_a_line_that_no_branch_had(past):
    assert "Merge" in past("clash", "")
    assert "Merge" not in past("shelf", "")
