"""What is said of a symbol, on a made-up library with one example of each way that names go."""

import pytest

from indexer.answers import history, open_snapshot
from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from tests.projects import Project
from tests.repos import SUBMODULE, Entry

OVEN = '''
class Oven:
    """A chamber that holds its temperature for as long as a firing lasts."""

    def {heat}(self, degrees{more}):
        """Raise the chamber to a temperature, no faster than the ramp allows."""
        self.target = min(degrees, {limit})
        return self.controller.ramp_to(self.target)
{rest}
'''
READ = """
    def read(self):
        return self.probe.sample()
"""
PEEK = """
    @deprecated("Use read() instead.")
    def peek(self):
        return [each for each in self.history][-1]
"""
CONES = '''
def cone(number):
    """The temperature at which a pyrometric cone bends."""
    return TABLE[number]
'''
GLAZE = "def mix(recipe):\n    return sum(part.weight for part in recipe)\n"
SHELF = """
namespace kiln {{
struct {0} {{
  /*! Put a pot on the highest free level. */
  void Load(int pot);
}};
}}
"""
PROBE = "namespace kiln {\nint Probe(int channel);\n}\n"
REGISTER = (
    'KILN_REGISTER_GLOBAL("{0}").set_body([](int level) {{ return OpenVent(level * 2); }});\n'
)


def oven(heat="heat", more="", limit=1200, rest=READ + PEEK):
    return OVEN.format(heat=heat, more=more, limit=limit, rest=rest)


def callers(line, suffix="py", head="import kiln\n"):
    return {f"tests/test_{n}.{suffix}": f"{head}{line}\n" for n in range(3)}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """The open index, and each commit's id by its pull request."""
    root = tmp_path_factory.mktemp("symbols")
    repo, ids = Project(root / "kiln", "kiln"), {}

    def commit(message, files, **more):
        number = len(ids) + 1
        subject, _, body = message.partition("\n")
        ids[number] = repo.commit(f"{subject} (#{number})\n{body}", files, **more)

    init = "from . import gas\nfrom .glaze import mix\n"
    commit(
        "Begin",
        {
            "src/kiln/__init__.py": init + "from .gas import Oven as Stove\n",
            "src/kiln/gas/__init__.py": "from .oven import *\nfrom .cones import *\n",
            "src/kiln/gas/oven.py": oven(),
            "src/kiln/gas/cones.py": CONES,
            "src/kiln/glaze.py": GLAZE + "def dip(pot):\n    pot.coat += 1\n",
            "src/kiln/paint.py": "def mix(a, b):\n    return a | b\ndef brush(pot): ...\n",
            "src/kiln/net.py": "import torch\nclass Net(torch.Module):\n    def forward(): ...\n",
            "src/kiln/soot.py": "def sweep(): ...\n",
            "src/kiln/lazy.py": "def dial(): ...\ndef knob(): ...\ndef bell(): ...\n",
            "include/kiln/shelf.h": SHELF.format("Shelf"),
            "include/kiln/probe.h": PROBE,
            "include/kiln/sensor.h": "namespace kiln {\nstruct Sensor {};\n}\n",
            "native/vent.cc": REGISTER.format("vent.open"),
        }
        | callers("pot = kiln.glaze.dip(pot)")
        | callers("#include <kiln/probe.h>", "cc", ""),
    )
    commit("Fire hotter", {"src/kiln/gas/oven.py": oven(limit=1300)}, author="Bruno Slate")
    repo.tag("v1.0.0", ids[2])
    commit("Take a ramp", {"src/kiln/gas/oven.py": oven(limit=1300, more=", ramp=5")})
    renamed = oven("fire", ", ramp=5", 1300)
    commit("Call it firing", {"src/kiln/gas/oven.py": renamed})
    repo.tag("v1.1.0", ids[4])
    commit(
        "Split the gas package",
        {
            "src/kiln/__init__.py": "from . import burner\nfrom .glaze import mix\n",
            **dict.fromkeys(f"src/kiln/gas/{n}.py" for n in ("__init__", "oven", "cones")),
            "src/kiln/burner/__init__.py": "from .oven import *\n",
            "src/kiln/burner/oven.py": renamed,
            "src/kiln/gauges/__init__.py": "from .cones import cone\n",
            "src/kiln/gauges/cones.py": CONES,
        },
    )
    commit("Drop peek", {"src/kiln/burner/oven.py": oven("fire", ", ramp=5", 1300, READ)})
    commit(
        "Paint, never dip", {"src/kiln/glaze.py": GLAZE} | callers("pot = kiln.paint.brush(pot)")
    )
    commit(
        "Tidy\n\nIt is spring. Gas leaves no soot, so sweep has no use.", {"src/kiln/soot.py": ""}
    )
    commit(
        "Rename shelves and vents",
        {
            "include/kiln/shelf.h": SHELF.format("Rack"),
            "native/vent.cc": REGISTER.format("flue.open"),
        },
    )
    commit(
        "Hide the probe",
        {"include/kiln/probe.h": None, "native/probe.h": PROBE}
        | callers("#include <kiln/sensor.h>", "cc", ""),
    )
    commit(
        "Make controls on demand",
        {
            "src/kiln/lazy.py": "def __getattr__(name):\n    return name == 'bell'\n",
            "src/kiln/net.py": "import torch\nclass Net(torch.Module): ...\n",
            "tests/test_lazy.py": "from kiln import lazy\nlazy.dial()\nlazy.lever()\n",
        },
    )
    repo.tag("v2.0.0", ids[11])
    commit("Tear a file", {"src/kiln/paint.py": "def mix(a, b:\n    ???\ndef brush(pot): ...\n"})
    folder = DataFolder(root / "data")
    fill_from_clone(folder, repo.path, "kiln")
    return open_snapshot(folder.root), ids


@pytest.fixture
def ask(story):
    return lambda name, **options: history(story[0], name, **options)


def steps(found):
    return [(event.pr, event.event) for event in found.events]


@pytest.mark.parametrize(
    ("name", "state", "current"),
    [
        ("kiln.mix", "present", None),
        ("kiln.gas", "renamed", "kiln.burner"),
        ("kiln.gas.Oven", "renamed", "kiln.burner.Oven"),
        ("kiln.gas.cone", "renamed", "kiln.gauges.cone"),  # not with the rest of its package
        ("kiln.gas.Oven.heat", "renamed", "kiln.burner.Oven.fire"),  # in two steps
        ("kiln.Stove", "renamed", "kiln.burner.Oven"),  # only an export went
        ("kiln.gas.Oven.peek", "renamed", "kiln.burner.Oven.read"),  # by its deprecation note
        ("kiln.glaze.dip", "renamed", "kiln.paint.brush"),  # by its callers
        ("kiln.soot.sweep", "removed", None),
        ("kiln.lazy.knob", "removed", None),  # its module is dynamic, and nothing uses it
        ("kiln.lazy.dial", "unknown", None),  # it lost its definition, and is still in use
        ("kiln.lazy.bell", "unknown", None),  # `__getattr__` knows of it
        ("kiln.net.Net.forward", "unknown", None),  # another library's class may have it
        ("kiln.lazy.lever", "present", None),  # it never had one, and is in use
        ("kiln.lazy.crank", "unknown", None),
        ("kiln.paint.mix", "unknown", None),  # its definition no longer parses
        ("kiln.paint.brush", "present", None),
        ("kiln.glaze.spray", "unknown", None),
        ("kiln::Shelf::Load", "renamed", "kiln::Rack::Load"),
        ("kiln::Probe", "removed", None),  # users cannot include it any more
        ("kiln/probe.h", "renamed", "kiln/sensor.h"),  # by its includers, not by its content
        ("include/kiln/probe.h", "renamed", "kiln/sensor.h"),
        ("kiln::nothing", "unknown", None),
        ("vent.open", "renamed", "flue.open"),
        ("gas.Oven", "renamed", "kiln.burner.Oven"),
        ("Oven.heat", "renamed", "kiln.burner.Oven.fire"),
        ("ov.heat", "renamed", "kiln.burner.Oven.fire"),
        ("class Shelf", "renamed", "kiln::Rack"),
        ("np.mix", "unknown", None),
    ],
)
def test_what_became_of_a_name(ask, name, state, current):
    found = ask(name)
    assert (found.state, found.current) == (state, current), found.summary
    assert found.verified == (state != "unknown")


def test_a_name_that_exists_is_placed_and_dated(ask):
    found = ask("kiln.burner.Oven.fire")
    place = found.definition
    assert (place.repo, place.path, place.line) == ("kiln", "src/kiln/burner/oven.py", 4)
    assert place.signature == "def fire(self, degrees, ramp=5)"
    assert place.import_ == "from kiln.burner import Oven"
    assert found.since == "v2.0.0"
    assert [(each.name, each.commits) for each in found.authors] == [
        ("Ada Quill", 4),
        ("Bruno Slate", 1),
    ]


def test_a_timeline_goes_through_renames_and_moves_and_opens_on_each_change(ask):
    found = ask("kiln.burner.Oven.fire")
    assert steps(found) == [
        (1, "added"),
        (2, "changed"),
        (3, "changed"),
        (4, "renamed"),
        (5, "moved"),
    ]
    body, signature = found.events[1:3]
    assert (body.note, signature.note) == ("body", "signature")
    assert (body.evidence.path, body.evidence.after.number) == ("src/kiln/gas/oven.py", 6)
    assert "1300" in body.evidence.after.text


def test_a_limit_drops_the_oldest_edits_and_no_turning_point(ask):
    found = ask("kiln.burner.Oven.fire", limit=1)
    assert ([pr for pr, _ in steps(found)], found.omitted) == ([1, 3, 4, 5], 1)


def test_a_name_that_has_gone_has_its_last_release_and_a_real_caller(ask):
    found = ask("kiln.glaze.dip")
    assert found.last_release == "v1.1.0"
    assert found.definition.import_ == "from kiln.paint import brush"
    lines = found.caller.evidence.before.text, found.caller.evidence.after.text
    assert lines == ("pot = kiln.glaze.dip(pot)", "pot = kiln.paint.brush(pot)")
    assert steps(found) == [(1, "added"), (7, "removed")]


def test_with_no_successor_the_commit_is_quoted(ask):
    found = ask("kiln.soot.sweep")
    assert found.quote == "Gas leaves no soot, so sweep has no use."
    assert "No successor" in found.summary


def test_the_answer_is_for_the_revision_asked(ask, story):
    ids = story[1]
    assert ask("kiln.gas.Oven.heat", at="1.0").state == "present"
    assert ask("kiln.gas.Oven.heat", at="v1.1.0").current == "kiln.gas.Oven.fire"
    assert ask("kiln.gas.Oven.heat", at=ids[3][:10]).at == ids[3]
    assert ask("kiln.gas.Oven.heat", at="2024-01-10").at == ids[11]
    assert ask("kiln.burner.Oven", at="1.0").state == "unknown"
    with pytest.raises(QueryError, match=r"v2\.0\.0, v1\.1\.0, v1\.0\.0"):
        ask("kiln.mix", at="v9")
    with pytest.raises(QueryError, match="known ones are kiln"):
        ask("kiln.mix", repo="oven")


def test_an_ambiguous_name_lists_namesakes_that_can_be_asked_for(ask):
    found = ask("mix", at="2.0")
    names = {found.name, *(other.name for other in found.others)}
    assert names == {"kiln.mix", "kiln.paint.mix"}
    assert ask(found.others[0].name, at="2.0").definition.path == found.others[0].path


def opened(tmp_path, *repos):
    folder = DataFolder(tmp_path / "data")
    for repo in repos:
        fill_from_clone(folder, repo.path, repo.name)
    return open_snapshot(folder.root)


def test_a_merge_is_not_blamed_for_what_its_branch_did(tmp_path):
    repo = Project(tmp_path / "demo")
    repo.commit("Begin (#1)", {"kiln/__init__.py": oven()})
    renamed = {"kiln/__init__.py": oven("fire")}
    repo.commit("Rename (#2)", renamed, branch="side")
    side = repo.commit("Document (#3)", {"README": "Hot."}, branch="side")
    main = repo.commit("Meanwhile (#4)", {"kiln/__init__.py": oven(limit=9)})
    repo.commit("Merge (#5)", {"kiln/__init__.py": oven("fire", limit=9)}, parents=[main, side])
    snapshot = opened(tmp_path, repo)
    for name in "kiln.Oven.heat", "kiln.Oven.fire":
        assert steps(history(snapshot, name)) == [(1, "added"), (2, "renamed"), (4, "changed")]


def test_a_timeline_goes_back_past_a_revert_but_not_to_an_earlier_namesake(tmp_path):
    repo = Project(tmp_path / "demo")
    texts = [("Begin", GLAZE), ("Drop", ""), ("Anew", GLAZE), ("Drop", ""), ("Revert", GLAZE)]
    for number, (subject, text) in enumerate(texts, 1):
        repo.commit(f"{subject} (#{number})", {"kiln/__init__.py": text})
    assert [pr for pr, _ in steps(history(opened(tmp_path, repo), "kiln.mix"))] == [3, 4, 5]


def test_overloads_share_a_history_unless_one_is_named(tmp_path):
    source = """
        package org.kiln;
        class Oven {{
          void heat(int a) {{ {} }}
          void heat(String s) {{ {} }}
        }}
    """
    repo = Project(tmp_path / "demo")
    for number, bodies in enumerate([("", ""), ("f();", ""), ("f();", "g();")], 1):
        repo.commit(f"Edit (#{number})", {"src/Oven.java": source.format(*bodies)})
    snapshot = opened(tmp_path, repo)
    assert [pr for pr, _ in steps(history(snapshot, "org.kiln.Oven.heat"))] == [1, 2, 3]
    assert [pr for pr, _ in steps(history(snapshot, "Oven.heat(String)"))] == [1, 3]


def test_a_name_is_followed_into_a_submodule_only_if_that_is_mirrored(tmp_path):
    clay = Project(tmp_path / "clay", "clay")
    old = clay.commit("Begin", {"include/kiln/shelf.h": SHELF.format("Shelf")})
    new = clay.commit("Rename", {"include/kiln/shelf.h": SHELF.format("Rack")})
    repo = Project(tmp_path / "kiln", "kiln")
    use = {"native/a.cc": "kiln::Shelf shelf;\n"}
    repo.commit("Begin (#1)", {"include/kiln/shelf.h": SHELF.format("Shelf")} | use)
    pin = {".gitmodules": "path = clay\n", "clay": Entry(SUBMODULE, old)}
    repo.commit("Split (#2)", {"include/kiln/shelf.h": None} | pin)
    assert history(opened(tmp_path, repo), "kiln::Shelf").state == "unknown"
    assert history(opened(tmp_path, clay), "kiln::Shelf", repo="kiln").state == "present"
    repo.commit("Bump (#3)", {"clay": Entry(SUBMODULE, new)})
    found = history(opened(tmp_path, repo), "kiln::Shelf", repo="kiln")
    assert (found.current, found.definition.repo) == ("kiln::Rack", "clay")
    assert (3, "renamed") in steps(found)


def test_a_class_that_ended_as_an_alias_is_still_the_likelier_meaning(tmp_path):
    repo = Project(tmp_path / "demo")
    shelf = "namespace kiln {{\n{}\n}}\n".format
    repo.commit(
        "Begin", {"include/a.h": shelf("struct Args {};"), "include/b.h": "struct Args {};"}
    )
    repo.commit("Alias", {"include/a.h": shelf("using Args = Pack;")})
    repo.commit("Drop", {"include/a.h": None, "include/b.h": None})
    assert history(opened(tmp_path, repo), "Args").name == "kiln::Args"


def test_a_member_from_a_submodule_is_imported_by_its_class(tmp_path):
    clay = Project(tmp_path / "clay", "clay")
    pin = clay.commit("Begin", {"clay/__init__.py": "class Lump:\n    def wedge(self): ...\n"})
    repo = Project(tmp_path / "kiln", "kiln")
    files = {"kiln/__init__.py": "from clay import Lump\n", ".gitmodules": "path = clay\n"}
    repo.commit("Begin", files | {"clay": Entry(SUBMODULE, pin)})
    opened(tmp_path, clay)
    found = history(opened(tmp_path, repo), "kiln.Lump.wedge")
    assert found.definition.import_ == "from kiln import Lump"
