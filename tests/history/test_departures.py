"""Made-up names that go, come back or stay in doubt: the commit blamed, and the advice."""

import pytest

from indexer.answers import history
from tests.history.test_successors import LAZY, PIN, calls, function, py
from tests.history.test_symbols import opened
from tests.projects import Project, filled

SHIM = "def real(): ...\n"
ANEW = function("load", "m") + "def fill(x): return x + 1\n"
TURN = "    def turn(self): pass\n"
CORE = f"cdef class Base:\n{TURN}cdef class Cone(Base):\n    pass\n"
CORE += "def slump(a):\n    local = 1\n"
DIAL = "cdef class Dial:\n    @property\n    def at(self): pass\n    @at.setter\n"
DIAL += "    def at(self, to): pass\n    LIMIT = 1\n"
COMMITS = {
    "Rename a function": py(chain=(function("nought", "g"), function("one", "g"))),
    "Rename it again": py(chain=(None, function("two", "g"))),
    "Bring its second name back": py(chain=(None, function("two", "g") + "one = two\n")),
    "Drop names": py(
        shim=(SHIM + "back = real\n", SHIM),
        bare=("def lone(): ...\n", ""),
        hop=(function("first", "a") + "def later(): ...\n", function("second", "a")),
        soon=("def early(): ...\ndef late(): ...\n", "def late(): ...\n"),
        round=(function("there", "b") + SHIM, SHIM),
    ),
    "Drop a call of an alias that stays": calls("kiln.stay.walk()", "pass"),
    "Release": {},
    "Move callers after the fact": calls("kiln.soon.early(1)", *["kiln.soon.late(1)"] * 2),
    "Bring names back": py(
        bare=(None, SHIM + "lone = real\n"),
        hop=(None, function("third", "a") + "first = third\ndef later(): ...\n"),
        shim=(None, SHIM + "back = real\n"),
    ),
    "Bring one more back": py(round=(None, function("there", "d"))),
    "Rename it": py(round=(None, function("yonder", "d"))),
    "Stop passing a class on": py(
        front=("from .stay import Pot\n", ""),
        opaque=("from kiln.unborn import thing\n", ""),
    ),
    "Make what was imported in vain": py(unborn=(None, "def thing(): ...\n")),
    "Give a name anew": py(anew=(function("fill", "m"), ANEW)),
    "Move it": py(anew=(None, None), moved=(None, ANEW)),
    "Rename an attribute": py(
        tub=tuple(f"class Tub:\n    def __init__(self):\n        self.{n} = 0\n" for n in "ab")
    )
    | calls("tub.a", *["tub.b"] * 2),
    "Edit two files of one name": {
        "kiln/a/util.py": ("def one(): ...\n", "def one(): return 1\n"),
        "kiln/b/util.py": ("def two(): ...\n", "def two(): return 2\n"),
    },
    "Add a submodule": py(
        unused=("def lug(): ...\n", None), left=("def foot(): ...\n", "size = foot\n")
    )
    | {".gitmodules": (None, "path = clay\n"), "clay": (None, PIN)},
    "Drop what is a string elsewhere": py(
        marked=("@mark\nclass Jug:\n    def lip(s): ...\n", '@mark\nclass Jug:\n    a = "lip"\n')
    ),
    "Stop spelling names that nothing defined": calls("kiln.lazy.made(1)", *["other(1)"] * 12)
    | calls('call("kiln.lazy.strung")', *["other(1)"] * 2)
    | calls('Call("kiln::Pasted");', *["Other(1);"] * 2, suffix="cc"),
    "Move a compiled method": {
        "kiln/_cython/core.pyx": (CORE + DIAL + TURN, f"{CORE}{DIAL}cdef class Knob:\n{TURN}")
    },
}
UNCHANGED = {
    "kiln/a/__init__.py": "",
    "kiln/b/__init__.py": "",
    "kiln/stay.py": "def run(): ...\nwalk = run\nclass Pot:\n    def lid(s): ...\n",
    "kiln/lazy.py": LAZY,
    "kiln/built/__init__.py": "",
    "kiln/_cython/other.pyx": "def apart(a):\n    pass\n",
    "include/kiln/paste.h": "int n = Pasted();\n",
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    tags = {"Release": "v2.0.0", "Move it": "v3.0.0"}
    return filled(tmp_path_factory.mktemp("departures"), COMMITS, UNCHANGED, tags=tags)


@pytest.mark.parametrize(
    ("name", "state", "current"),
    [
        ("kiln.stay.walk", "present", None),  # an alias that never went
        ("kiln.bare.lone", "present", None),  # it had no successor
        ("kiln.hop.first", "present", "kiln.hop.third"),  # its successor has one in turn
        ("kiln.chain.nought", "renamed", "kiln.chain.two"),  # past an alias that came back
        ("kiln.soon.early", "removed", None),  # its callers turned only after it went
        ("kiln.front.Pot.lid", "renamed", "kiln.stay.Pot.lid"),
        ("kiln.opaque.thing", "renamed", "kiln.unborn.thing"),
        ("kiln.core.Dial.turn", "renamed", "kiln.core.Knob.turn"),  # not the one that Base had
        ("kiln.core.local", "unknown", None),
        ("kiln.unused.lug", "removed", None),  # nothing uses it, so no submodule has it
        ("kiln.left.foot", "removed", None),  # its file stayed
        ("kiln.marked.Jug.lip", "removed", None),
        ("kiln.lazy.strung", "unknown", None),
        ("kiln::Pasted", "unknown", None),  # a macro may make it
    ],
)
def test_a_name_has_gone_only_where_the_code_shows_it(snapshot, name, state, current):
    found = history(snapshot, name)
    assert (found.state, found.current) == (state, current), found.summary


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("kiln.tub.Tub.a", "Each instance sets b,"),
        ("kiln.moved.fill", "What had this name before became load"),
    ],
)
def test_a_caution_is_about_the_definition_of_today(snapshot, name, words):
    assert words in history(snapshot, name).caution


def test_a_name_that_came_back_and_was_renamed_is_followed_from_its_last_end(snapshot):
    found = history(snapshot, "kiln.round.there")
    assert (found.current, found.caution) == ("kiln.round.yonder", None)


def test_an_event_opens_its_own_file_of_two_with_one_name(snapshot):
    events = [history(snapshot, f"kiln.{name}").events[-1] for name in ("a.util.one", "b.util.two")]
    assert [event.evidence.index for event in events] == [0, 1]


@pytest.mark.parametrize(
    ("name", "kind", "signature"),
    [
        ("kiln.core.Cone.turn", "method", "def turn(self)"),
        ("kiln.core.slump", "function", "def slump(a)"),
        ("kiln.built.core.slump", "function", "def slump(a)"),  # built into an empty package
        ("kiln.core.Dial.at", "property", "def at(self)"),
        ("kiln.core.Dial.LIMIT", "constant", "LIMIT = 1"),
    ],
)
def test_a_compiled_module_is_read_from_its_cython_source(snapshot, name, kind, signature):
    place = history(snapshot, name).definition
    assert (place.kind, place.signature) == (kind, signature)


def test_a_compiled_module_has_nothing_of_the_one_beside_it(snapshot):
    assert history(snapshot, "kiln.core.apart").state == "unknown"


@pytest.mark.parametrize("branch_has_it", [False, True])
def test_a_merge_is_blamed_for_a_name_that_no_branch_dropped(tmp_path, branch_has_it):
    repo = Project(tmp_path / "kiln", "kiln")
    repo.commit("Begin", {"kiln/__init__.py": SHIM * branch_has_it})
    side = repo.commit("Document", {"README": "Hot."}, branch="side")
    main = repo.commit("Define", {"kiln/__init__.py": f"{SHIM}N = 1\n"})
    repo.commit("Merge", {"kiln/__init__.py": "N = 1\n"}, parents=[main, side])
    last = history(opened(tmp_path, repo), "kiln.real").events[-1]
    assert (last.event, last.subject) == ("removed", "Merge")


def test_a_short_lived_name_is_found_although_a_branch_dropped_it(tmp_path):
    repo = Project(tmp_path / "kiln", "kiln")
    repo.commit("Begin", {"kiln/__init__.py": ""})
    main = repo.commit("Define", {"kiln/__init__.py": "def blip(): ...\n"})
    side = repo.commit("Drop", {"kiln/__init__.py": ""}, branch="side")
    repo.commit("Merge", {"kiln/__init__.py": ""}, parents=[main, side])
    for n in range(6):
        repo.commit("Go on", {"README": str(n)})
    last = history(opened(tmp_path, repo), "kiln.blip").events[-1]
    assert (last.event, last.subject) == ("removed", "Drop")


def test_an_unreleased_name_is_sought_at_the_last_forty_ends_of_its_namesakes(tmp_path):
    both = "def blip(): ...\ndef flash(): ...\n"
    commits = {
        "Add them": py(brief=(None, both)),
        "Drop them": py(brief=(None, "")),
        "Drop a flash": py(one=("def flash(): ...\n", "")),
        **{f"Drop both {at}": py(**{f"n{at}": (both, "")}) for at in range(39)},
    }
    snapshot = filled(tmp_path, commits, {})
    states = [history(snapshot, f"kiln.brief.{name}").state for name in ("blip", "flash")]
    assert states == ["removed", "unknown"]
