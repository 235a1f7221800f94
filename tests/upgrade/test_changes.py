"""`changes`, on a made-up library whose releases are on branches of their own."""

import ast
import inspect
from contextlib import suppress
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer import answers
from indexer.code.outline import Definition, SymbolKind
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.history.symbols.fate import Tracer
from indexer.mirroring import fill_from_clone
from indexer.upgrade.changes import releases
from indexer.upgrade.changes.compare import Comparison
from indexer.upgrade.changes.markdown import markdown
from indexer.upgrade.changes.signatures import compare_signatures
from tests.commands import run, run_json
from tests.projects import Project

OVEN = """
class Oven:
    def __init__(self, size{more}):
        self._size = size

    def {heat}(self, degrees):
        self._target = min(degrees, self._size.limit)
        return self._controller.ramp_to(self._target)

    def cool(self, rate{annotation}):
        return self._controller.ramp_down(rate)

    {note}
    def peek(self):
        return self._history[-1]

    def {hidden}(self): ...
"""
GLAZE = "def mix(recipe):\n    return sum(part.weight for part in recipe)\n"
DIP = "def dip(pot, seconds):\n    pot.coat.thicken(seconds * 0.3)\n"
SHELF = """
namespace kiln {{
class Shelf {{
 public:
  void Load({load});
  {result} Count() const;
  void Stack(int pots{more});
 private:
  void {hidden}();
}};
namespace detail {{ int {hidden}(); }}
}}
"""
FIRST = {
    "kiln/__init__.py": "import os\nfrom .oven import Oven\nfrom .cones import *\n",
    "kiln/oven.py": OVEN.format(more="", heat="heat", annotation="", note="", hidden="_one"),
    "kiln/cones.py": "from os import path\n\ndef cone(n):\n    return TABLE[n]\n",
    "kiln/old/__init__.py": "",
    "kiln/old/glaze.py": GLAZE + DIP,
    "kiln/lazy.py": "def __getattr__(name): ...\ndef vent():\n    return 4\n",
    "kiln/_private.py": "def secret(): ...\n",
    "ci/scripts/bot/__init__.py": "def ping(): ...\n",
    "include/kiln/shelf.h": SHELF.format(load="int pot", result="int", more="", hidden="One"),
    "include/kiln/probe.h": "namespace kiln {\nint Probe(int channel);\n}\n",
}
STEPS = {
    1: {"kiln/oven.py": OVEN.format(more="", heat="fire", annotation="", note="", hidden="_one")},
    2: {"kiln/cones.py": "def bend(): ...\n", "kiln/_private.py": None},
    3: {"kiln/old/glaze.py": GLAZE, "ci/scripts/bot/__init__.py": None},
    4: {"kiln/old/__init__.py": None, "kiln/old/glaze.py": None}
    | {"kiln/new/__init__.py": "", "kiln/new/glaze.py": GLAZE},
    5: {
        "kiln/oven.py": OVEN.format(more=", fuel", heat="fire", annotation="", note="", hidden="_b")
    },
    6: {
        "kiln/oven.py": OVEN.format(
            more=", fuel: str",
            heat="fire",
            annotation=": float",
            note='@deprecated("Use <b>read</b> @you")',
            hidden="_two",
        )
    },
    7: {
        "include/kiln/shelf.h": SHELF.format(
            load="int which", result="bool", more=", int gap = 1", hidden="Two"
        )
    },
    8: {"include/kiln/probe.h": None, "src/probe.h": FIRST["include/kiln/probe.h"]},
    9: {
        "kiln/lazy.py": "def __getattr__(name): ...\n",
        "kiln/_user.py": "from kiln import lazy\nlazy.vent()\n",
    },
}


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    root = tmp_path_factory.mktemp("kiln")
    repo, folder = Project(root / "kiln", "kiln"), DataFolder(root / "data")
    start = repo.commit("Start", FIRST)
    patch = {"kiln/patch.py": "def mend(): ...\n"}
    repo.tag("v1.0", repo.commit("Release", patch, branch="v1", parents=[start]))
    for number, files in STEPS.items():
        last = repo.commit(f"Step (#{number})", files)
    repo.tag("v2.0", repo.commit("Release", {"VERSION": "2"}, branch="v2", parents=[last]))
    repo.commit("Later (#10)", {"kiln/later.py": "class Later:\n    def run(self): ...\n"})
    fill_from_clone(folder, repo.path, repo.name)
    return answers.open_snapshot(folder.root)


def test_each_difference_is_listed_once_with_its_pull_request(kiln):
    found = answers.changes(kiln, "1.0", "2.0")
    assert {(c.change, c.name, c.to, c.pr, c.breaking) for c in found.changes} == {
        ("renamed", "kiln.Oven.heat", "kiln.Oven.fire", 1, True),
        ("removed", "kiln.cone", None, 2, True),
        ("added", "kiln.bend", None, 2, False),
        ("removed", "kiln.old.glaze.dip", None, 3, True),
        ("renamed", "kiln.old", "kiln.new", 4, True),
        ("renamed", "kiln.old.glaze", "kiln.new.glaze", 4, True),
        ("renamed", "kiln.old.glaze.mix", "kiln.new.glaze.mix", 4, True),
        ("signature", "kiln.Oven.__init__", None, 5, True),
        ("deprecated", "kiln.Oven.peek", None, 6, False),
        ("signature", "kiln::Shelf::Count", None, 7, True),
        ("signature", "kiln::Shelf::Stack", None, 7, False),
        ("removed", "kiln/probe.h", None, 8, True),
        ("removed", "kiln::Probe", None, 8, True),
        # These were only on the branch of the first release.
        ("removed", "kiln.patch", None, None, True),
        ("removed", "kiln.patch.mend", None, None, True),
    }
    assert {c.name: c.also for c in found.changes if c.also} == {
        "kiln.cone": ("kiln.cones.cone",),
        "kiln.bend": ("kiln.cones.bend",),
    }
    assert [each.name for each in found.unknown] == ["kiln.lazy.vent"]
    breaking = [c.breaking for c in found.changes]
    assert breaking == sorted(breaking, reverse=True)


def test_a_moved_package_is_one_entry(kiln):
    entries = {e.change.name: e.members for e in answers.changes(kiln, "1.0", "2.0").entries()}
    assert [each.name for each in entries["kiln.old"]] == ["kiln.old.glaze", "kiln.old.glaze.mix"]
    assert "kiln.old.glaze" not in entries
    assert entries["kiln.old.glaze.dip"] == []


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("./kiln/cones.py", {"kiln.cone", "kiln.bend"}),
        ("kiln.cones", {"kiln.cone", "kiln.bend"}),
        ("include/*/pro*.h", {"kiln/probe.h"}),
        ("kiln/old/glaze.py", {"kiln.old.glaze", "kiln.old.glaze.dip", "kiln.old.glaze.mix"}),
        ("kiln/co", set()),
    ],
)
def test_a_path_keeps_to_a_file_glob_or_module(kiln, path, names):
    found = answers.changes(kiln, "1.0", "2.0", path=path)
    assert {entry.change.name for entry in found.entries()} == names
    assert sum(1 + len(entry.members) for entry in found.entries()) == len(found.changes)


def test_history_agrees_on_every_name_that_went(sample):
    tags = [each.name for each in reversed(answers.releases(sample))]
    seen = 0
    for old, new in [*pairwise(tags), (tags[0], tags[-1])]:
        historian = answers.Historian(sample, new)
        for change in answers.changes(sample, old, new).changes:
            if change.change in ("removed", "renamed") and change.kind != "header":
                name = f'"{change.name}"' if change.kind == "registered" else change.name
                life = historian.history(name)
                # An attribute of instances is the one choice, as its whole name cannot be pasted.
                to = life.choices[0] if len(life.choices) == 1 else life.current
                assert (life.state, to) == (change.change, change.to), name
                seen += 1
    assert seen > 50


def test_the_command_prints_markdown_in_which_notes_stay_text(kiln):
    printed = run(kiln.folder, "changes", "v1.0..v2.0").stdout
    assert printed == "\n".join(markdown(answers.changes(kiln, "v1.0", "v2.0"))) + "\n"
    assert "### `kiln`\n" in printed
    assert "- Renamed: `kiln.Oven.heat` → `kiln.Oven.fire` (#1)\n" in printed
    assert r"Use \<b\>read\</b\> \@you" in printed
    later = run_json(kiln.folder, "changes", "2.0..")
    assert (later["from"]["name"], later["to"]["name"]) == ("2.0", "main")
    assert [(c["name"], c["within"], c["pr"]) for c in later["changes"]] == [
        ("kiln.later", None, 10),
        ("kiln.later.Later", "kiln.later", 10),
        ("kiln.later.Later.run", "kiln.later", 10),
    ]
    assert "No public name has changed." in run(kiln.folder, "changes", "2.0..2.0").stdout


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("v1.0", "is no range"),
        ("..v1.0", "is no range"),
        ("v1.0...v2.0", "is no range"),
        ("v2.0..v1.0", "Give the older revision first"),
        ("main..v2.0", "Give the older revision first"),
        ("v1.0..v7", "v2.0, v1.0"),
    ],
)
def test_a_bad_range_is_explained(kiln, asked, said):
    assert said in run(kiln.folder, "changes", asked, status=2).stderr


def test_without_a_mirror_it_says_how_to_get_one(sample_mail):
    assert answers.releases(sample_mail) == []
    with pytest.raises(QueryError, match="patchtrail fill"):
        answers.changes(sample_mail, "0.1")


def test_a_result_is_kept_until_it_is_damaged_or_the_program_changes(kiln, monkeypatch):
    newest = answers.releases(kiln)[1]
    whole = answers.kept_changes(kiln, newest).changes
    (file,) = (f for f in kiln.folder.derived.glob("*.releases") if f.stat().st_size > 500)
    file.write_bytes(file.read_bytes()[:-9] + b"damaged!!")
    assert answers.kept_changes(kiln, newest) is None
    assert answers.changes(kiln, "1.0", "2.0").changes == whole
    assert answers.kept_changes(kiln, newest).changes == whole
    monkeypatch.setattr(releases, "program_stamp", lambda: "another")
    assert answers.kept_changes(kiln, newest) is None


def test_a_comparison_that_was_stopped_does_not_trace_the_same_names_again(kiln, monkeypatch):
    def refuse(*arguments):
        raise TimeoutError

    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setattr(Comparison, "_note_if_new", refuse)
        answers.changes(kiln, "1.0")
    monkeypatch.setattr(Tracer, "fate", refuse)
    assert "kiln.Oven.fire" in [each.to for each in answers.changes(kiln, "1.0").changes]


@st.composite
def signatures(draw):
    parts = st.sampled_from(["a", "b", "c", "a=0", "b=0", "c=0", "/", "*", "*rest", "**more"])
    kept = []
    for part in draw(st.lists(parts, max_size=6)):
        with suppress(SyntaxError):
            if part == "*" or compile(f"def f({', '.join([*kept, part])}): ...", "", "exec"):
                compile(f"def f({', '.join([*kept, part, *['z'] * (part == '*')])}): 0", "", "exec")
                kept.append(part)
    return f"def f({', '.join(kept).removesuffix('*').rstrip(', ')})"


def calls_taken(signature):
    space = {}
    exec(compile(ast.parse(f"{signature}: ..."), "", "exec"), space)
    taken = set()
    names = [each for size in range(4) for each in combinations("abc", size)]
    for count, keywords in ((count, each) for count in range(6) for each in names):
        with suppress(TypeError):
            inspect.signature(space["f"]).bind(*[0] * count, **dict.fromkeys(keywords))
            space["f"](*[0] * count, **dict.fromkeys(keywords))
            taken.add((count, keywords))
    return taken


@given(signatures(), signatures())
def test_a_compatible_signature_takes_every_call_that_python_took_before(old, new):
    sides = (Definition("f", SymbolKind.FUNCTION, 1, 1, 1, each) for each in (old, new))
    found = compare_signatures(Name("f", Namespace.PYTHON), *(Symbol(None, "", d) for d in sides))
    assert (found is None) == (old == new)
    if found and not found.breaking:
        assert calls_taken(old) <= calls_taken(new)
