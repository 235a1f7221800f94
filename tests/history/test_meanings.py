"""Made-up namesakes: which of them a typed name means, and what is said of it."""

import pytest

from indexer.answers import history
from tests.history.test_successors import LAZY, calls, function, header, py, registered
from tests.history.test_symbols import opened
from tests.projects import Project, filled
from tests.repos import SUBMODULE, Entry


def owner(name, *members):
    """A class, big enough to be known under another name."""
    own = "".join(f"    def {each}(s): ...\n" for each in members)
    return f"class {name}:\n{own}" + "".join(f"    def m{n}(s): return s.a{n}\n" for n in range(9))


def field(module, old, new):
    """A field that is renamed, with many lines that use it."""
    texts = tuple(f"class {module.title()}:\n    {name}: int\n" for name in (old, new))
    return py(**{module: texts}) | calls(f"print(it.{old})", *[f"print(it.{new})"] * 12)


def flue(scope, width):
    return f"namespace {scope} {{ struct Flue {{ int width = {width}; }}; }}\n"


DIARY = "class Diary:\n    def firing(s):\n        return {}\n"
COMMITS = {
    "Drop a member": py(tray=(owner("Tray", "tilt", "lean"), owner("Tray"))),
    "Rename its class": py(tray=(None, owner("Salver"))),
    "Drop a member for a while": py(cask=(owner("Keg", "tap"), owner("Keg"))),
    "Rename that class": py(cask=(None, owner("Cask"))),
    "Bring the member back": py(cask=(None, owner("Cask", "tap"))),
    "Register what was a function": py(vent=("def draw(): ...\n", ""))
    | {"vent.cc": ("", registered("kiln.vent.draw"))},
    "Drop one of two": {"clay/mix.py": ("class Blend: ...\n", "")},
    "Retype a parameter": header("pour", "void Pour(int a);", "void Pour(long a);"),
    "Hide a header": header("inner", "struct Inner { int depth; };", None)
    | {"native/inner.h": (None, "namespace kiln {\nstruct Inner { int depth; };\n}\n")},
    "Rename a public header": header("was", "struct Shown { int a; };", None)
    | header("now", None, "struct Shown { int a; };"),
    "Rename a private header": {
        "native/one.h": ("struct Own { int b; };\n", None),
        "native/two.h": (None, "struct Own { int b; };\n"),
    },
    "Rename a field": field("log", "soak_time", "hold_time"),
    "Drop a function and a constant": py(few=("def wedge_it(): ...\nMAX_CONE = 1\n", "")),
    "Move a function, and rename a field": field("dial", "ramp_rate", "slope")
    | py(src=(function("ramp_rate", "a"), ""), dst=("", function("ramp_rate", "a"))),
    "Drop a function, and rename a field": field("fuel", "gas_flow", "feed")
    | py(valve=(function("gas_flow", "e"), "")),
    "Rename a function beside a field": py(
        peak=(function("top_heat", "b"), function("max_heat", "b")),
        gauge=("class Gauge:\n    top_heat: int\n",) * 2,
    ),
    "Rename a function and a field alike": field("fan", "air_flow", "draught")
    | py(blow=(function("air_flow", "c"), function("draught", "c"))),
    "Rename a function": py(dry=(function("dry_out", "d"), function("parch", "d"))),
    "Rename a keyword like it": calls("go(dry_out=1)", *["go(crisp=1)"] * 12),
    "Edit a member": py(
        busy=tuple(f"class Busy:\n    def spin(s): return {n}\n" for n in (1, 2)),
    ),
    "Call a function": calls("pass", *["spin()"] * 3, suffix="cc"),
    "Drop a function beside a busy member": py(idle=("def firing(): ...\n", "")),
    **{
        f"Edit the busy member {n}": py(diary=(DIARY.format(0), DIARY.format(n)))
        for n in range(1, 5)
    },
    "Edit the flue that was always there": {
        "include/kiln/aged.h": (flue("aged", 1), flue("aged", 2))
    },
    "Edit it again": {"include/kiln/aged.h": (None, flue("aged", 3))},
    "Define what may have been made at run time": py(
        lazy=(LAZY, LAZY + "def dial(): ...\n"),
        marked=tuple(f"@mark\nclass Marked:\n    a = 1\n{new}" for new in ("", "    b = 2\n")),
    ),
    "Tidy\n\nAll of `kiln` is leaner. Less is in big_pot now.\n- `pytest t/plain`": py(
        big_pot=("def brim(): ...\n", ""), plain=("def dull(): ...\n", "")
    ),
    "Drop the public one of a pair": py(
        pair=("def sift(): ...\ndef _sift(a): return a\n", "def _sift(a): return a\n")
    ),
    "Hide a C++ name": header("raw", "int Raw(int a);", "struct _Raw {};"),
    "Edit the old flue": {"include/kiln/old.h": (flue("old", 1), flue("old", 2))},
    "Drop the old flue": {"include/kiln/old.h": (None, "")},
    "Edit a third flue": {"include/kiln/third.h": (flue("third", 1), flue("third", 2))},
    "Drop the third flue": {"include/kiln/third.h": (None, "")},
    "Drop the later flue": {"include/kiln/mid.h": (flue("mid", 1), "")},
    "Edit the flue that stays": {"include/kiln/new.h": (flue("now", 1), flue("now", 2))},
}
UNCHANGED = {
    "kiln/__init__.py": "from .pond import ripple\n",
    "kiln/pond.py": "def ripple(): ...\n",
    "clay/__init__.py": "from kiln import level\n",
    "kiln/level.py": "def gauge(): ...\nspare_part = 1\n",
    "kiln/mix.py": "class Blend: ...\n",
    "kiln/deep/__init__.py": "",
    "kiln/deep/kiln.py": "def nested(): ...\n",
    "kiln/bus.py": "def whirl(): ...\nclass Busy:\n    def whirl(s): ...\n    def hum(s): ...\n",
    "kiln/other.py": "class Salver:\n    def lean(s): ...\nclass Rest:\n    def nap(s): ...\n",
    "kiln/stir.py": "def Stir(x): ...\nclass Mug:\n    def sip(s): ...\n    handle: int\n"
    "    def hold(s): ...\n",
    "kiln/user.py": "from kiln import level as doo\n",
    "kiln/heir.py": "class Grip:\n    def hold(s): ...\nclass Mug(Grip): ...\n",
    "kiln/door.py": "from .level import gauge\n",
    "kiln/porch.py": "class Door:\n    def gauge(s): ...\n",
    "tests/mug.py": "print(Mug.handle)\n",
    "java/Mug.java": "package org.kiln;\npublic class Mug { void sip() {} }\n",
    "include/kiln/stir.h": """
        namespace clay { int Knead(); }
        namespace kiln { void Stir(int a); namespace all { using namespace clay; } }
        namespace kiln { struct Peg { Peg(); }; struct Top { operator kiln::Peg(); void spin(); }; }
        namespace kiln { struct Rim { void Curl(); }; struct Top::Lip : Rim {}; }
    """,
    "native/own.cc": registered("duct.open"),
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    dates = {
        "Drop the third flue": "2024-03-01",
        "Drop the later flue": "2025-02-01",  # 13 months after the old one, and 11 after the third
        "Edit the flue that stays": "2027-01-01",
    }
    tags = {"Hide a C++ name": "v2.0.0"}
    return filled(tmp_path_factory.mktemp("meanings"), COMMITS, UNCHANGED, tags=tags, dates=dates)


@pytest.mark.parametrize(
    ("typed", "meant", "others"),
    [
        ("Salver.lean", "kiln.other.Salver.lean", []),  # not what another class once had
        ("bus.whirl", "kiln.bus.whirl", []),  # a module before a variable
        ("door.gauge", "kiln.door.gauge", []),
        ("level.gauge", "kiln.level.gauge", []),  # in the package that holds the module
        ("Mug.sip", "kiln.stir.Mug.sip", ["org.kiln.Mug.sip"]),
        ("Stir(x)", "kiln.stir.Stir", []),
        ("Pour(int)", "kiln::Pour(int)", []),
        ("kiln::all::Knead", "kiln::all::Knead", []),
        ("Flue", "aged::Flue", ["now::Flue", "third::Flue", "mid::Flue", "old::Flue"]),
        ("Peg", "kiln::Peg", []),  # not what converts to it
        ("spin", "kiln.busy.Busy.spin", ["kiln::Top::spin"]),  # a member is ranked by its changes
        ("firing", "kiln.idle.firing", ["kiln.diary.Diary.firing"]),
        ("Peg::Peg", "kiln::Peg::Peg", []),
        ("doo.gauge", "kiln.level.gauge", []),  # a module's alias before a variable
        ("Mug.hold", "kiln.stir.Mug.hold", []),  # not what a class of that name inherits
        ("Top::Lip::Curl", "kiln::Top::Lip::Curl", []),  # inherited, in a nested class
        ("pond.ripple", "kiln.pond.ripple", []),  # by its module, though its package has it too
        ("Cask.tap", "kiln.cask.Cask.tap", []),
    ],
)
def test_a_name_means_no_more_than_it_must(snapshot, typed, meant, others):
    found = history(snapshot, typed)
    assert (found.name, [each.name for each in found.others]) == (meant, others)
    assert found.definition or found.quote


@pytest.mark.parametrize(
    "typed", ["kiln.nested", "Salver.nap", "duct::open", "\"duct.open'", "Bus.hum", "stir.h"]
)
def test_a_near_miss_is_not_taken_for_a_symbol(snapshot, typed):
    assert history(snapshot, typed).definition is None


def test_a_name_that_exists_comes_before_one_that_existed(snapshot):
    found = history(snapshot, "kiln.vent.draw")
    assert (found.state, found.definition.path) == ("present", "vent.cc")


def test_a_namesake_is_shown_as_what_it_last_was(snapshot):
    [other] = history(snapshot, "mix.Blend").others
    assert (other.name, other.kind, other.path) == ("clay.mix.Blend", "class", "clay/mix.py")


@pytest.mark.parametrize(
    ("typed", "kind", "current"),
    [
        ("include/kiln/inner.h", "symbol", None),  # users cannot include what git took for it
        ("include/kiln/was.h", "path", "include/kiln/now.h"),
        ("include/kiln/now.h", "path", None),
        ("native/one.h", "path", "native/two.h"),
    ],
)
def test_a_header_given_by_its_path_is_a_path_unless_it_was_hidden(snapshot, typed, kind, current):
    found = history(snapshot, typed)
    assert (found.kind, found.current) == (kind, current)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("handle", "handle"),
        ("soak_time", "soak_time"),
        ("Log.soak_time", "kiln.log.Log.soak_time"),
        ("Mug.handle", "kiln.stir.Mug.handle"),
        ("spare_part", "kiln.level.spare_part"),  # a variable that is still there
        ("wedge_it", "kiln.few.wedge_it"),
        ("MAX_CONE", "kiln.few.MAX_CONE"),
        ("ramp_rate", "kiln.dst.ramp_rate"),  # the function kept its name
        ("top_heat", "kiln.peak.top_heat"),  # the field did
        ("air_flow", "kiln.blow.air_flow"),  # both took the same
        ("gas_flow", "kiln.valve.gas_flow"),
        ("dry_out", "kiln.dry.dry_out"),  # no field had it
    ],
)
def test_only_the_bare_name_of_a_field_is_followed_as_text(snapshot, typed, meant):
    assert history(snapshot, typed).name == meant


@pytest.mark.parametrize(
    ("name", "since"), [("kiln.lazy.dial", None), ("kiln.marked.Marked.b", "v2.0.0")]
)
def test_no_first_release_is_given_if_a_module_may_have_made_the_name(snapshot, name, since):
    found = history(snapshot, name)
    assert (found.since, "No release has it" in found.summary) == (since, False)


@pytest.mark.parametrize(
    ("name", "quote"),
    [("kiln.big_pot.brim", "Less is in big_pot now."), ("kiln.plain.dull", "Tidy")],
)
def test_a_quote_names_more_than_the_project(snapshot, name, quote):
    assert history(snapshot, name).quote == quote


@pytest.mark.parametrize("name", ["kiln.pair.sift", "kiln.plain.dull", "kiln::Raw"])
def test_only_a_python_name_that_gained_an_underscore_is_called_private(snapshot, name):
    found = history(snapshot, name)
    assert (found.state, "private" in found.summary) == ("removed", False)


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """`kiln` pins `clay`, which then drops one name and renames another, and also `ash`."""
    root = tmp_path_factory.mktemp("nested")
    clay, ash, kiln = (Project(root / name, name) for name in ("clay", "ash", "kiln"))
    shelf = "namespace kiln {{\nstruct {} {{ int width; int depth; int load; }};\n{}\n}}\n".format
    lump = {"clay/__init__.py": "def wedge(): ...\n"}
    old = clay.commit("Begin", lump | {"include/clay/a.h": shelf("Shelf", "void Slake();")})
    new = clay.commit("Rename", {"include/clay/a.h": shelf("Rack", "")})
    other = ash.commit("Begin", {"ash/__init__.py": "def sift(): ...\n"})
    pins = {".gitmodules": "path = ash\npath = clay\n", "ash": Entry(SUBMODULE, other)}
    own = {"kiln/__init__.py": "def sift(): ...\n", "clay": Entry(SUBMODULE, old)}
    kiln.commit("Begin", pins | own)
    kiln.commit("Bump", {"clay": Entry(SUBMODULE, new)})
    return opened(root, clay, ash, kiln)


def test_a_submodules_symbol_is_answered_for_the_repository_that_is_asked(nested):
    assert [history(nested, "wedge", repo=repo).repo for repo in (None, "kiln")] == ["clay", "kiln"]
    found = history(nested, "sift", repo="kiln")
    assert {found.name, *(each.name for each in found.others)} == {"kiln.sift", "ash.sift"}


@pytest.mark.parametrize(("name", "current"), [("Shelf", "kiln::Rack"), ("Slake", None)])
def test_a_new_pin_brings_what_its_own_submodule_did(nested, name, current):
    found = history(nested, f"kiln::{name}", repo="kiln")
    assert (found.state, found.current) == ("renamed" if current else "removed", current)


@pytest.mark.parametrize("repo", ["clay", "ash"])
def test_a_name_that_was_never_defined_is_sought_where_its_package_is(nested, repo):
    found = history(nested, f"{repo}.unheard")
    assert (found.state, found.repo) == ("unknown", repo)
