"""Searching and reading a tree's files."""

from random import Random

import pytest

from indexer.code.resolve.python import resolve, resolve_in
from tests.projects import Project, outlined

CALLER = """\
import kiln
from kiln import fire as burn, glaze
text = '''
def fake():
from kiln import fire as ghost
'''
@decorated(
    1)
def glaze(a,
b):
    from kiln import fire as inner
class Oven(kiln.Oven):
    import kiln as member
if text:
    def burn(): ...
light = kiln.fire
"""
KILN = "def fire(): ...\ndef glaze(): ...\nclass Oven:\n    def heat(self): ...\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_name_means_in_a_test_what_it_means_in_the_library(tmp_path, folder, newline):
    repo = Project(tmp_path / "kiln", "kiln")
    paths = "kiln/caller.py", "tests/caller.py"
    callers = dict.fromkeys(paths, CALLER.replace("\n", newline))
    repo.commit("Start", {"kiln/__init__.py": KILN, **callers})
    tree = outlined(folder, repo).head
    names = ["kiln.fire", "burn", "glaze", "Oven.heat", "light", "ghost", "inner", "member", "fake"]
    whole, partial = (
        [getattr(resolve_in(tree, path, name), "definition", None) for name in names]
        for path in paths
    )
    assert partial == whole
    assert [each and each.line for each in whole] == [1, 15, 9, 4, 16, None, None, None, None]


@pytest.mark.parametrize("unindexed", [0, 40])
def test_uses_are_the_lines_of_code_that_have_a_whole_word(
    tmp_path, folder, monkeypatch, unindexed
):
    monkeypatch.setattr("indexer.code.tree.SEARCHES_BEFORE_INDEX", unindexed)
    repo = Project(tmp_path / "kiln", "kiln")
    files = {
        "a.py": "fire(fire)\nmisfire, fire_\n  # fire\n\nx.fire",
        "b.md": "fire\n",
        "c.bin": "\0\nfire\n",
        "include/d.h": "fired; fire;\n",
    }
    repo.commit("Start", files)
    tree = outlined(folder, repo).head
    in_header = [("include/d.h", 1, "fired; fire;")]
    assert tree.uses("fire") == [("a.py", 1, "fire(fire)"), ("a.py", 5, "x.fire"), *in_header]
    assert tree.uses("fire", "*.h") == in_header
    assert tree.uses("x.fire") == [("a.py", 5, "x.fire")]
    assert tree.uses("fired; fire") == in_header and tree.uses("fir") == tree.uses("=") == []


def test_a_quoted_name_is_found_wherever_it_stands_on_a_line(tmp_path, folder):
    repo = Project(tmp_path / "kiln", "kiln")
    repo.commit("Start", {"a.py": 'call("", "vent.open","vent.shut")\n# "vent.old"\n'})
    tree = outlined(folder, repo).head
    names = ("vent.open", "vent.shut", "vent.old", "vent")
    assert [bool(tree.uses(f'"{name}"')) for name in names] == [True, True, False, False]


def test_ancestry_agrees_with_git_on_a_random_graph(tmp_path, folder):
    repo, random, commits = Project(tmp_path / "kiln", "kiln"), Random(3), []
    for n in range(24):
        parents = random.sample(commits[-6:], min(len(commits), random.choice([1, 1, 2, 3])))
        commits.append(repo.commit(f"Step {n}", {"a.txt": str(n)}, parents=parents))
        repo.tag(f"v1.{n}.0", commits[-1])
    codebase = outlined(folder, repo)
    for commit in commits:
        found = {codebase.commits[number].id for number in codebase.ancestors(commit)}
        assert found == set(repo.git("rev-list", commit).split())


def test_a_circle_of_bases_ends_and_hides_no_member(tmp_path, folder):
    source = """
        class Knot(Knot.Inner): ...
        class Hen(Egg):
            def lay(self): ...
        class Egg(Hen):
            def hatch(self): ...
        Nest = Egg.Straw
        class Coop(Nest, Egg): ...
    """
    repo = Project(tmp_path / "kiln", "kiln")
    repo.commit("Start", {"kiln/__init__.py": source})
    tree = outlined(folder, repo).head
    names = ["Knot.x", "Knot.Inner", "Hen.hatch", "Egg.lay", "Egg.x", "Coop.lay"]
    found = [getattr(resolve(tree, f"kiln.{name}"), "definition", None) for name in names]
    assert [each and each.line for each in found] == [None, None, 5, 3, None, 3]
