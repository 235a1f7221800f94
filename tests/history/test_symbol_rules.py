"""Made-up commits on each side of the thresholds, orders and guards behind a symbol's answer."""

import pytest

from indexer.answers import history, open_snapshot
from indexer.code.codebase import codebases
from indexer.folder import DataFolder
from indexer.history.symbols.changed import symbol_groups
from indexer.mirroring import fill_from_clone
from tests.history.test_successors import (
    LAZY,
    calls,
    cpp_calls,
    dropped,
    function,
    header,
    py,
    registered,
)
from tests.projects import Project


def turned(name, **votes):
    """Drop `kiln.NAME.NAME`, and turn so many files to each sibling."""
    news = [f"kiln.{name}.{new}(1)" for new, count in votes.items() for _ in range(count)]
    return dropped(name, *votes) | calls(f"kiln.{name}.{name}(1)", *news)


def lines(path, old, *news):
    """One file, in which several uses change."""
    texts = (
        "".join(f"v{at} = {use}\n" for at, use in enumerate(uses))
        for uses in ([old] * len(news), news)
    )
    return {f"tests/{path}.py": tuple(f"import kiln\n{text}" for text in texts)}


def deleted(name, count):
    return {
        f"tests/{name}_gone{at}.py": (f"import kiln\nkiln.{name}.run({at})\n", None)
        for at in range(count)
    }


def crowded(name, callers):
    """Some callers turn to a sibling, among more lines that lose the last part of the name."""
    files = py(**{name: (f"def {name}_it(): ...\ndef next(): ...\n", "def next(): ...\n")})
    files |= calls(f"kiln.{name}.{name}_it(1)", *[f"kiln.{name}.next(1)"] * callers)
    return files | calls(f"x.{name}_it(1)", *["x.y(1)"] * 24)


def forwarder(name, *passed, includes="arm"):
    """Drop a header that passes names on, and turn its users to `arm.h`."""
    usings = "".join(f"using kiln::{each};\n" for each in passed)
    text = f"#include <kiln/{includes}.h>\nnamespace {name} {{\n{usings}}}\n"
    users = cpp_calls(f"#include <kiln/{name}.h>", *["#include <kiln/arm.h>"] * 2)
    return {f"include/kiln/{name}.h": (text, None)} | users


def module_left(name, deleting):
    """Drop a module, of whose users two turn to another and some are deleted."""
    files = py(**{name: ("def start(): ...\n", None)}) | deleted(name, deleting)
    return files | calls(f"use(kiln.{name})", *["use(kiln.stay)"] * 2)


STIR = "void Stir(int a) { Mix(a); Fold(slip, ash); Rest(hours); Skim(foam); }"
VIA = "from kiln import via as v\n" + function("test", "via") + "v.{}(1)\n"
JAR = "class {}:\n" + "".join(f"    def m{at}(s): return s.seal{at}\n" for at in range(9))
TAKEN = function("ladle", "t")
DISH = "def cup(): ...\ndef mug(): ...\ndef _jig(): ...\n"
DISH += "class Urn:\n    def a(s): ...\n    def b(s): ...\n"
SAID = "Sieve the glaze " + "and stir " * 50
COMMITS = {
    # Votes
    "Split by a quarter": turned("quarter", most=8, some=2),
    "Split by less": turned("fifth", most=9, some=2),
    "Stray once": turned("once", most=2, some=1),
    "Outvote one file": dropped("duel", "next")
    | calls("kiln.duel.duel(1)", "one(1)")
    | lines("duel", "kiln.duel.duel(1)", *["kiln.duel.next(1)"] * 2),
    "Agree in two of three files": dropped("trio", "next")
    | calls("kiln.trio.trio(1)", "kiln.trio.next(1, 2)", "kiln.trio.next(1)", "one(1)"),
    "Rewrite a long file": dropped("long", "next")
    | lines("long", "kiln.long.long(1)", *["kiln.long.next(1)"] * 5),
    "Change fifteen files": turned("all", next=14),
    "Change sixteen": turned("spread", next=15),
    "Rewrite a wide line": dropped("wide", "next")
    | calls(f"kiln.wide.wide({'1, ' * 90})", f"kiln.wide.next({'1, ' * 90})"),
    "Keep half a module's users": module_left("kept", 2),
    "Keep fewer": module_left("lost", 3),
    "Delete most users of a function": turned("run", next=2)
    | {f"tests/ran{at}.py": ("import kiln\nkiln.run.run(1)\n", None) for at in range(3)},
    "Rewrite another scope's callers": header("ours", "void Mine();\nvoid Next();", "void Next();")
    | cpp_calls("other::Mine(1);", *["kiln::Next(1);"] * 2),
    "Rewrite another class's callers": header(
        "pug", "struct Pug { int Mill(); void Grind(); };", "struct Pug { void Grind(); };"
    )
    | cpp_calls("Other::Mill(1);", *["Pug::Grind(1);"] * 2),
    "Rewrite a function named as a method": py(
        wheel=(
            "class Wheel:\n    def kick(s): ...\n    def spin(s, a): return a\n",
            "class Wheel:\n    def spin(s, a): return a\n",
        )
    )
    | calls("kick(1)", *["spin(1)"] * 2),
    "Keep a chained call": header("get", "int Get(int a);\nvoid Fetch();", "void Fetch();")
    | cpp_calls("Get(1)->Run();", *["Fetch(1)->Run();"] * 2),
    "Turn to the same name in two headers": header("twin", "struct Twin {};", None)
    | cpp_calls(
        "#include <kiln/twin.h>", *(f"#include <kiln/{n}.h>" for n in ("get", "pug", "ours"))
    ),
    "Turn to a private one from a private one": py(
        shy=(function("_coy", "u") + "def _meek(): ...\n", "def _meek(): ...\n")
    )
    | calls("kiln.shy._coy(1)", *["kiln.shy._meek(1)"] * 2),
    "Turn to a variable with a capital": dropped("caps")
    | calls("kiln.caps.caps(1)", *["Big(1)"] * 3),
    "Turn to an ambiguous name": {
        "include/kiln/tap.h": tuple(
            f"{macro}namespace hot {{ void Tap(); }}\nnamespace cold {{ void Tap(); }}\n"
            for macro in ("#define KILN_TAP 1\n", "")
        )
    }
    | cpp_calls("KILN_TAP(1);", *["Tap(1);"] * 2),
    "Move one caller first": calls("kiln.soon.first(1)", "kiln.soon.then(1)"),
    "Drop what it left": py(soon=("def first(): ...\ndef then(): ...\n", "def then(): ...\n")),
    "Move a module's users first": calls("use(kiln.shed)", *["use(kiln.stay)"] * 2),
    "Drop the module": py(shed=("def rake(): ...\n", None)),
    "Move a few callers early": calls("kiln.few.tardy(1)", *["kiln.few.timely(1)"] * 2)
    | calls("kiln.few.slack(1)", *["kiln.few.timely(1)"] * 2),
    "Drop the rest unreplaced": py(
        few=("def tardy(): ...\ndef slack(): ...\ndef timely(): ...\n", "def timely(): ...\n")
    )
    | {f"tests/tardy{at}.py": ("import kiln\nkiln.few.tardy(1)\n", None) for at in range(3)}
    | {f"tests/slack{at}.py": ("import kiln\nkiln.few.slack(1)\n", None) for at in range(4)},
    "Outvote a guess": py(
        guess=(
            function("dry_up", "v") + "def fan(): ...\n",
            function("dry_out", "v", 3) + "def fan(): ...\n",
        )
    )
    | calls("kiln.guess.dry_up(1)", *["kiln.guess.fan(1)"] * 2),
    "Fail to outvote one": py(
        hunch=(
            function("wet_up", "w") + "def mop(): ...\n",
            function("wet_out", "w", 3) + "def mop(): ...\n",
        )
    )
    | calls("kiln.hunch.wet_up(1)", "kiln.hunch.mop(1)"),
    "Turn to a private C++ name": header("bare", "int Bare(int a);\nvoid _Raw();", "void _Raw();")
    | cpp_calls("Bare(1);", *["_Raw(1);"] * 2),
    "Turn to our own name elsewhere": header("far", "struct Afar {};", "")
    | cpp_calls("Afar one;", *["Tap one;"] * 3),
    "Turn to a member of a variable": header("dot", "struct Dot {};", "")
    | cpp_calls("Put(Dot);", *["Put(Some.thing);"] * 3),
    "Turn to a sibling that the caller cannot see": dropped("blind", "next")
    | calls("kiln.blind.blind(1)", *["mine.next(1)"] * 2),
    "Turn to a namesake of a sibling": dropped("sake", "run")
    | calls("kiln.sake.sake(1)", *["kiln.stay.run(1)"] * 2),
    "Turn to another class": header(
        "arm", "struct Arm { int Reach(); void Bend(); };", "struct Arm { void Bend(); };"
    )
    | {"include/kiln/leg.h": ("namespace kiln { struct Leg { void Bend(); }; }",) * 2}
    | cpp_calls("Arm::Reach(1);", *["Leg::Bend(1);"] * 2),
    "Turn to a method of no known class": header("free", "int Free(int a);", "")
    | cpp_calls("Put(first, Free(lump), last);", *["Put(first, lump.Bend(), last);"] * 2),
    "Turn in a moved file": dropped("via", "next")
    | {
        "tests/via_old.py": (VIA.format("via"), None),
        "tests/via_new.py": (None, VIA.format("next")),
    },
    "Turn an object's method": dropped("obj", "next")
    | calls("made.obj(1)", *["kiln.obj.next(1)"] * 2),
    "Turn from a name that was not yet ours": cpp_calls("Later(1);", *["Cone(1);"] * 2),
    "Define it": header("age", None, "void Later(int a);"),
    "Drop it": header("age", None, ""),
    "Split a class of which one heir lacks a member": py(
        tub=("class Tub:\n    def fill(s): ...\n", ""),
        bath=("class Bath:\n    def fill(s, a): return a\n",) * 2,
        pail=("class Pail: ...\n",) * 2,
    )
    | calls("kiln.tub.Tub(1)", *["kiln.bath.Bath(1)"] * 3, *["kiln.pail.Pail(1)"] * 2),
    "Turn from a macro to a nested name": {
        "include/kiln/nest.h": tuple(
            f"{macro}namespace a::In {{ void Nest(); }}\nnamespace b {{ void Nest(); }}\n"
            for macro in ("#define KILN_NEST 1\n", "")
        )
    }
    | cpp_calls("KILN_NEST(1);", *["In::Nest(1);"] * 2),
    "Split in two, and rename one heir later": turned("heirs", left_hand=2, right=2),
    "Rename that heir": {"kiln/heirs.py": (None, "def leftHand(): ...\ndef right(): ...\n")},
    "Split in two, and drop one heir later": turned("sole", left=3, brief=2),
    "Drop that heir": {"kiln/sole.py": (None, "def left(): ...\n")},
    "Drop a function that is a string elsewhere": dropped("strung")
    | {"kiln/lore.py": ("", 'add("strung")\n')},
    "Drop a scoped name that a header spells whole": header(
        "whole", "void Spelt();", "int n = kiln::Spelt();"
    ),
    "Drop a method beside setattr": header(
        "set", "struct Set { int Fix(); };", 'struct Set {};\nint n = setattr(a, "Fix");'
    ),
    "Turn callers third most": calls("kiln.rank.third(1)", *["kiln.stay.run(1)"] * 2)
    | calls("kiln.rank.fourth(1)", *["kiln.stay.run(1)"] * 2),
    **{
        f"Delete callers {turn}": {
            f"tests/rank{turn}{at}.py": (f"import kiln\n{uses}\n", None) for at in range(3)
        }
        for turn, uses in enumerate(["f(third, fourth)", "g(third, fourth)", "h(fourth)"])
    },
    "Drop both": py(rank=("def third(): ...\ndef fourth(): ...\n", "")),
    "Forward half": forwarder("half", "Stilt", "Leg"),
    "Forward what is not included": forwarder("side", "Stilt", includes="leg"),
    "Forward some of the chosen": forwarder("both", "Stilt", "Prop", "Arm"),
    "Drown four callers in namesakes": crowded("sunk", 4),
    "Drown three": crowded("lost_at_sea", 3),
    # Definitions
    "Drop a function and keep a field": py(
        fld=("def firing(): ...\n", ""),
        obj2=tuple(f"class Log:\n    def firing(s): return {n}\n" for n in (1, 2)),
    ),
    "Edit the field again": {"kiln/obj2.py": (None, "class Log:\n    def firing(s): return 3\n")},
    "Rename a field": py(
        rec=tuple(f"class Rec:\n    {name}: int\n" for name in ("soak_time", "hold_time"))
    )
    | calls("print(rec.soak_time)", *["print(rec.hold_time)"] * 12),
    "Drop a class for an alias's sake": py(
        real=("class Saggar: ...\n", ""), nick=("from .stay import run\nSaggar = run\n",) * 2
    ),
    "Leave an alias": py(ali=(function("trail", "al"), "def other(): ...\ntrail = other\n")),
    "Drop the alias": {"kiln/ali.py": (None, "def other(): ...\n")},
    "Drop for a while": py(back=(function("bisque", "bi"), "")),
    "Revert that": {"kiln/back.py": (None, function("bisque", "bi"))},
    "Re-sign one overload and edit another": header(
        "two", "void Dip() { A(); }\nvoid Dip(int a);", "void Dip() { B(); }\nint Dip(int a);"
    ),
    "Rename a class": py(jar=(JAR.format("Jar"), JAR.format("Crock"))),
    "Stop exporting a member's class": {
        "kiln/vat/__init__.py": ("from .a import *\n", "from .b import *\n")
    }
    | {
        "kiln/vat/a.py": (function("steep", "va"), None),
        "kiln/vat/b.py": (None, function("steep", "va")),
    },
    "Drop what a constant shares": py(
        fn=("def gloss(): return shine\n", ""), const=("gloss = shine\n",) * 2
    ),
    "Rename a module": py(
        slurry=(function("thin", "sl"), None), wash=(None, function("thin", "sl"))
    ),
    "Hide a class": header("hid", "struct Hid { int depth; };", None)
    | {"native/hid.h": (None, "namespace kiln {\nstruct Hid { int depth; };\n}\n")},
    "Delete it": {"native/hid.h": (None, None)},
    "Rename it, and make the new name at run time": py(
        mid=(function("step_a", "mi"), function("step_b", "mi"))
    ),
    "Serve it": {"kiln/mid.py": (None, 'def __getattr__(n): return n == "step_b"\n')},
    "Move and edit": py(here=(function("roam", "x"), ""), there=("", function("roam", "x", 2))),
    "Drop what has an internal copy": header("copy", "int Dup(int a) { return a + 1; }", "")
    | {"native/copy.cc": ("namespace kiln::own {\nint Dup(int a) { return a + 1; }\n}\n",) * 2},
    "Retype an overload": header("over", STIR, STIR.replace("Stir(int", "StirUp(long")),
    "Export half a module": {
        "kiln/part/__init__.py": ("", "def cup(n): return n\n"),
        "kiln/part/ware.py": ("def cup(): ...\ndef mug(): ...\n", None),
    },
    "Export most of its public names": {
        "kiln/most/__init__.py": ("", "from ..stay import run as cup, run as mug\n"),
        "kiln/most/dish.py": (DISH, None),
    },
    "Drop a string": {"s.cc": (registered("vent.sss"), "")},
    # Doubts
    "Serve by a string": py(serve=("def bell(): ...\n", 'def __getattr__(n): return n == "bell"\n'))
    | calls("kiln.serve.bell(1)", *["kiln.stay.run(1)"] * 2),
    "Register it": py(reg=("def hook(): ...\n", LAZY)) | {"r.cc": ("", registered("hook"))},
    "Take a class from elsewhere": py(
        ext=("class Jug:\n    def lip(s): ...\n", "from numpy import Jug\n")
    ),
    "Drop a function beside setattr": py(
        setter=("def glaze(): ...\n", "setattr(Other, 'glaze', 1)\n")
    ),
    "Drop a scoped name that headers still spell": header(
        "word", "void Spell();", "// x\nint n = other::Spell();"
    ),
    "Drop a name that is a string too": dropped("echo")
    | {"kiln/echoes.py": ("", 'add("kiln.echo.echo")\n')},
    # What is said
    f"Tidy\n\nThe `quiet` module shrinks. {SAID}": py(quiet=("def Sieve(): ...\n", "")),
    "Deprecate silently": py(mute=("def hush(): ...\n", "@deprecated\ndef hush(): ...\n")),
    "Re-sign": py(sign=("def mark(): ...\n", "def mark(at): ...\n")),
    "Give a name anew elsewhere": py(
        anew=(TAKEN, function("dipper", "t") + "def ladle(x): return x\n")
    ),
    "Drop what it became": {"kiln/anew.py": (None, "def ladle(x): return x\n")},
    "Take in a sibling": py(
        sink=(function("basin", "y") + function("drain", "z"), function("basin", "z"))
    ),
    "Mend a file": py(torn=("def mended(:\n    ???\n", "def mended(): ...\n")),
    "Add an overload": header(
        "more", "void Pour(int a);", "void Pour(int a);\nvoid Pour(Jug b, Cup c);"
    ),
    "Edit one overload": {
        "include/kiln/more.h": (
            None,
            "namespace kiln {\nvoid Pour(int a) { Tip(); }\nvoid Pour(Jug b, Cup c);\n}\n",
        )
    },
    "Edit a member": py(
        busy=tuple(f"class Busy:\n    def whirl(s): return {n}\n" for n in (1, 2)),
        idle=("class Idle:\n    def whirl(s): ...\n    def solo(s): ...\n",) * 2,
    ),
    "Drop a namesake": py(ex=("def lasting(): ...\n", ""), on=("def lasting(): return 1\n",) * 2),
    "Add a namesake": py(young=("", "def lasting(a): return a\n")),
    "Move a package's module": {
        "kiln/gas/flue.py": (function("draw", "q"), None),
        "kiln/air/flue.py": (None, function("draw", "q")),
    },
    "Change everything": py(
        show=(
            "def _a(): ...\n" + function("gone", "ga") + "class Big:\n    def size(s): ...\n",
            "def _b(x): return [x]\ndef __c__(): pass\nclass Big:\n    def size(s, n): ...\n",
        ),
        show2=("\n\n# Empty\n", "def _b(x): return [x]\n"),
    )
    | header("show", "void Show(int a);", "void Show(int a, int b);")
    | {
        "a_show.cc": (
            "namespace kiln {\nvoid Show(int a) {}\n}\n",
            "namespace kiln {\nvoid Show(int a, int b) {}\nvoid Help() {}\n}\n"
            + registered("show.all"),
        )
    },
}
UNCHANGED = {
    "kiln/__init__.py": "",
    "kiln/gas/__init__.py": "",
    "kiln/air/__init__.py": "",
    "kiln/stay.py": "def run(): ...\nwalk = run\nfrom numpy import zeros\n",
    "kiln/solo.py": "def solo(): ...\ndef Trivet(): ...\n",
    "kiln/crowd.py": "".join(f"class C{at}:\n    def common(s): ...\n" for at in range(14)),
    "include/kiln/meant.h": """
        namespace kiln {
        struct Stilt { Stilt(); operator Peg(); void Lean(int a); };
        struct Peg { Peg(); };
        struct Prop {};
        namespace deep { namespace kiln { struct Prop {}; } }
        void Cone();
        }
        namespace stray { int x; }
        namespace kiln {
        struct Post { void Lean(long a); };
        }
    """,
    "native/meant.cc": "void Cone() {}\n" + registered("kiln.prop.stack") + registered("Trivet"),
    "tests/uses.py": "kiln.lonely.use(1)\nother.dotted(Trivet)\n",
}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    root = tmp_path_factory.mktemp("symbol-rules")
    repo = Project(root / "kiln", "kiln")
    first = {path: old for files in COMMITS.values() for path, (old, _) in files.items() if old}
    repo.tag("v1.0.0", repo.commit("Begin", first | UNCHANGED))
    ids = {
        message: repo.commit(message, {path: new for path, (_, new) in files.items()})
        for message, files in COMMITS.items()
    }
    repo.tag("v2.0.0", ids["Mend a file"])
    for at, author in enumerate(["Bruno Slate", "Cleo Marl", "Dara Flint"]):
        repo.commit("Share", {"kiln/shared.py": f"LIMIT = {at}\n"}, author=author)
    repo.commit("Backdate", {"kiln/shared.py": "LIMIT = 9\n"}, date="2024-01-11")
    for at in range(14):
        repo.commit("Hop", {"kiln/hop.py": function(f"hop{at}", "hop")})
    folder = DataFolder(root / "data")
    fill_from_clone(folder, repo.path, "kiln")
    return open_snapshot(folder.root), ids


@pytest.fixture
def ask(story):
    return lambda name, **options: history(story[0], name, **options)


@pytest.mark.parametrize(
    ("name", "current"),
    [
        ("kiln.fifth.fifth", "kiln.fifth.most"),
        ("kiln.once.once", "kiln.once.most"),
        ("kiln.duel.duel", "kiln.duel.next"),
        ("kiln.trio.trio", "kiln.trio.next"),
        ("kiln.kept", "kiln.stay"),
        ("kiln.lost", None),
        ("kiln.run.run", "kiln.run.next"),
        ("kiln::Mine", None),
        ("kiln::Pug::Mill", None),
        ("kiln.wheel.Wheel.kick", None),
        ("kiln::Get", "kiln::Fetch"),
        ("kiln/twin.h", None),
        ("kiln.shy._coy", "kiln.shy._meek"),
        ("kiln.caps.caps", None),
        ("KILN_TAP", None),
        ("kiln.soon.first", None),
        ("kiln.shed", None),
        ("kiln.few.tardy", "kiln.few.timely"),  # half as many files as lost it in the end
        ("kiln.few.slack", None),
        ("kiln.guess.dry_up", "kiln.guess.fan"),
        ("kiln.hunch.wet_up", "kiln.hunch.wet_out"),
        ("kiln::Dup", None),
        ("kiln::Stir(int)", "kiln::StirUp(long)"),
        ("kiln.part.ware", None),
        ("kiln.most.dish", "kiln.most"),
        ("kiln.setter.glaze", None),
        ("kiln::Spell", None),
        ("kiln.echo.echo", None),
        ("kiln.sink.drain", "kiln.sink.basin"),
        ("kiln.hop.hop1", "kiln.hop.hop13"),
        ("kiln::Bare", "kiln::_Raw"),
        ("kiln::Afar", None),
        ("kiln::Dot", None),
        ("kiln.blind.blind", None),
        ("kiln.sake.sake", "kiln.stay.run"),
        ("kiln::Arm::Reach", "kiln::Leg::Bend"),
        ("kiln::Free", None),
        ("kiln.via.via", "kiln.via.next"),
        ("kiln.obj.obj", None),
        ("kiln::Later", None),
        ("kiln.tub.Tub.fill", "kiln.bath.Bath.fill"),
        ("KILN_NEST", "a::In::Nest"),
        ("kiln.sole.sole", "kiln.sole.left"),
        ("kiln.strung.strung", None),
        ("kiln::Spelt", None),
        ("kiln::Set::Fix", None),
        ("kiln.rank.third", "kiln.stay.run"),  # of the earlier commits, three are asked
        ("kiln.rank.fourth", None),
        ("kiln/half.h", "kiln/arm.h"),
        ("kiln/side.h", "kiln/arm.h"),
        ("kiln/both.h", "kiln/arm.h"),
        ("kiln.jar.Jar.m0", "kiln.jar.Crock.m0"),
        ("kiln.vat.a.steep", "kiln.vat.b.steep"),  # beside it, though a shorter name exists
        ("kiln.fn.gloss", None),
        ("kiln.mid.step_a", None),
    ],
)
def test_a_successor_needs_just_so_much(ask, name, current):
    found = ask(name)
    assert (found.state, found.current) == ("renamed" if current else "removed", current)
    assert not (found.caution or found.choices)


def test_a_quarter_of_the_votes_makes_a_second_choice(ask):
    assert ask("kiln.quarter.quarter").choices == ["kiln.quarter.most", "kiln.quarter.some"]


def test_choices_have_the_names_of_today(ask):
    assert ask("kiln.heirs.heirs").choices == ["kiln.heirs.leftHand", "kiln.heirs.right"]


@pytest.mark.parametrize(("name", "support"), [("long", 3), ("all", 14), ("spread", 7)])
def test_callers_are_sampled(ask, name, support):
    assert ask(f"kiln.{name}.{name}").events[-1].support == support


def test_among_many_files_those_that_spell_the_scope_are_read_if_they_are_enough(ask):
    assert ask("kiln.sunk.sunk_it").events[-1].support == 4
    assert ask("kiln.lost_at_sea.lost_at_sea_it").events[-1].support != 3


def test_the_bare_name_of_a_field_is_followed_as_text(ask):
    assert ask("soak_time").current == "hold_time"


def test_the_caller_shown_is_an_exact_one_and_is_cut(ask):
    assert ask("kiln.trio.trio").caller.evidence.after.text == "kiln.trio.next(1)"
    assert len(ask("kiln.wide.wide").caller.evidence.after.text) == 200


def test_a_cpp_name_ends_when_users_lose_it(ask):
    assert ask("kiln::Hid").events[-1].subject == "Hide a class"


def test_a_move_is_no_guess_however_the_code_changed(ask):
    event = ask("kiln.here.roam").events[-1]
    assert (event.event, event.likely, event.evidence.path) == ("moved", False, "kiln/there.py")


@pytest.mark.parametrize(
    "name", ["kiln.serve.bell", "kiln.reg.hook", "kiln.ext.Jug.lip", "kiln.hop.hop0"]
)
def test_what_may_still_exist_is_unknown(ask, name):
    assert ask(name).state == "unknown"


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("kiln.quiet.Sieve", f"“{SAID[:400]}”"),
        ("kiln.mute.hush", "It is deprecated."),
        (
            "kiln.serve.bell",
            "whether kiln.serve.bell exists in kiln: its scope makes names at run time.",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_summary_ends_with_what_is_particular(ask, name, ending):
    assert ask(name).summary.endswith(ending)


@pytest.mark.parametrize(
    ("name", "words", "is_said"),
    [
        ("kiln.sign.mark", "Its signature last changed", False),  # that is its last change
        ("kiln.stay.zeros", "is taken from numpy.zeros", True),
        ('"kiln.prop.stack"', "is a registered function", True),
        ("kiln.soon.first", "Its successor", False),
        ("kiln.hop.hop1", "The last release", False),
        ("kiln/hid.h", "internal", False),
        ("kiln.mid.step_a", "whether kiln.mid.step_b exists", True),
        ("kiln.slurry", "likely", False),
        ("kiln::Stilt::Lean", "No release has it yet", False),
        ("kiln::stray", "is a namespace", False),
        ("kiln.shared.LIMIT", "No release has it yet.", True),
        ("kiln.anew.ladle", "What had this name before became dipper", True),
        ("kiln.anew.ladle", "In code that is older", False),
        ("kiln.torn.mended", "Every release since", False),  # an earlier one cannot be read
        ("kiln.stay.a.b.c.d.e.f.g.h", "kiln.stay is there", True),
        ("kiln.stay.a.b.c.d.e.f.g.h.i", "kiln.stay is there", False),
        ("kiln.lonely.use", "made at run time", False),
        ("other.dotted", "No definition", False),
        ("kiln::" + "Prop::" * 23 + "Prop", "No definition", False),
    ],
    ids=lambda value: str(value)[:28],
)
def test_a_sentence_is_said_only_where_it_is_true(ask, name, words, is_said):
    found = ask(name)
    assert (words in f"{found.summary} {found.caution}") == is_said, found.summary


@pytest.mark.parametrize(
    ("typed", "meant", "others"),
    [
        ("whirl", "kiln.busy.Busy.whirl", ["kiln.idle.Idle.whirl"]),  # the most changed member
        ("solo", "kiln.solo.solo", ["kiln.solo", "kiln.idle.Idle.solo"]),  # members come last
        ("Idle.whirl", "kiln.idle.Idle.whirl", []),
        ("bus.whirl", "kiln.busy.Busy.whirl", []),  # a variable named after its class
        ("Cone", "kiln::Cone", []),  # the installed one
        ("Peg()", "kiln::Peg", []),
        ("firing", "kiln.fld.firing", ["kiln.obj2.Log.firing"]),  # even before a busy member
        ("Saggar", "kiln.real.Saggar", ["kiln.nick.Saggar"]),
        ("vent.sss", "vent.sss", []),
        ("deep::kiln::Prop", "kiln::deep::kiln::Prop", []),
        ("Post::Lean", "kiln::Post::Lean", []),
        ("on.lasting", "kiln.on.lasting", []),
        ("Peg", "kiln::Peg", []),  # not its constructor
        ("Peg::Peg", "kiln::Peg::Peg", []),
        ("kiln::Prop", "kiln::Prop", []),  # a whole name means only itself
        ("Lean(long)", "kiln::Post::Lean(long)", []),
        ("Trivet", "kiln.solo.Trivet", ['"Trivet"']),
        ("kiln.prop.stack", "kiln.prop.stack", []),
        ("draw", "kiln.air.flue.draw", []),  # under its last name only
        ("flue.draw", "kiln.air.flue.draw", []),
    ],
)
def test_namesakes_are_ranked(ask, typed, meant, others):
    found = ask(typed)
    assert (found.name, [each.name for each in found.others]) == (meant, others)


@pytest.mark.parametrize(
    "typed",
    [
        "prop.stack",
        "Stilt.Lean",
        "idle::Idle",
        "Bus.whirl",
        "bus::whirl",
        "kiln::Trivet",
        "kiln.whirl",
        "a + b",
        "clay/meant.h",
    ],
)
def test_an_ending_must_be_written_as_its_language_has_it(ask, typed):
    assert ask(typed).definition is None


def test_namesakes_are_those_of_the_revision_and_at_most_twelve(ask):
    found = ask("lasting", at="2.0")
    assert {found.name, *(each.name for each in found.others)} == {
        "kiln.on.lasting",
        "kiln.ex.lasting",
    }
    assert ask("lasting").state == "present"
    assert len(ask("common").others) == 11


def told(found):
    return [(event.event, event.to, event.note) for event in found.events]


def test_an_event_says_which_part_changed(ask):
    assert told(ask("kiln::Pour")) == [
        ("added", None, None),
        ("changed", None, "added in include/kiln/more.h"),
        ("changed", None, "body"),
    ]
    assert told(ask("kiln.air.flue"))[1:] == [("moved", "kiln/air/flue.py", None)]
    assert told(ask("kiln.air.flue.draw"))[1:] == [("moved", None, "from kiln/gas/flue.py")]
    assert [each.event for each in ask("kiln.back.bisque").events] == [
        "added",
        "removed",
        "changed",
    ]
    assert ask("kiln::Dip").events[-1].evidence.after.text == "int Dip(int a)"
    renamed = ask("kiln.hop.hop13").events[-1]
    assert (renamed.event, renamed.name, renamed.to) == ("renamed", "hop12", "hop13")


def test_a_timeline_is_by_date_ends_at_the_revision_and_names_three_authors(ask):
    found = ask("kiln.shared.LIMIT")
    assert (found.events[0].subject, len(found.authors)) == ("Backdate", 3)
    assert found.events[0].event == "changed"
    assert ask("kiln.shared.LIMIT", limit=1).events[-1].evidence.after.text == "LIMIT = 2"
    assert len(ask("kiln.sign.mark", at="1.0").events) == 1


def test_an_alias_has_the_past_of_what_it_stands_for(ask):
    assert ask("kiln.stay.walk").events[0].name == "run"
    assert ask("kiln.ali.trail").events[0].name == "trail"  # but not once it has gone


def test_a_commit_lists_public_symbols_first_and_each_once(story):
    snapshot, ids = story
    tree = codebases(snapshot.folder)["kiln"].tree(ids["Change everything"])
    groups = symbol_groups(tree, [], 10)
    assert {
        g.change: [(s.name, s.overload, s.side, s.line) for s in g.symbols] for g in groups
    } == {
        "removed": [("kiln.show.gone", None, "removed", 2), ("kiln.show._a", None, "removed", 1)],
        "signature": [
            ("kiln::Show", "(int, int)", "added", 2),
            ("kiln.show.Big.size", None, "added", 4),
        ],
        "added": [
            ("show.all", None, "added", 5),
            ("kiln.show.__c__", None, "added", 2),
            ("kiln::Help", "()", "added", 3),
            ("kiln.show._b", None, "added", 1),
            ("kiln.show2._b", None, "added", 1),
        ],
    }
    assert not any(each.old_path or each.old_name for g in groups for each in g.symbols)


def listed(story, message):
    snapshot, ids = story
    groups = symbol_groups(codebases(snapshot.folder)["kiln"].tree(ids[message]), [], 10)
    return [(g.change, s.old_name, s.name, s.side, s.members) for g in groups for s in g.symbols]


def test_what_goes_with_its_file_or_class_is_counted_and_not_listed(story):
    assert listed(story, "Move a package's module") == [
        ("moved", "kiln.gas.flue", "kiln.air.flue", None, 1)
    ]
    assert listed(story, "Drop the module") == [
        ("removed", None, "kiln.shed", None, 0),
        ("removed", None, "kiln.shed.rake", "removed", 0),
    ]
    assert listed(story, "Rename a class") == [
        ("renamed", "kiln.jar.Jar", "kiln.jar.Crock", "added", 9)
    ]
    assert listed(story, "Move and edit")[0] == (
        "moved",
        "kiln.here.roam",
        "kiln.there.roam",
        "added",
        0,
    )


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """Two functions go, one after the other, and both are back in the seventh release."""
    root = tmp_path_factory.mktemp("releases")
    repo = Project(root / "kiln", "kiln")
    every = ["ancient", "recent"]
    for number, names in enumerate([every, every[1:], [], [], [], [], every], 1):
        text = "".join(f"def {name}(): ...\n" for name in names)
        repo.tag(f"v{number}.0.0", repo.commit("Edit", {"kiln/__init__.py": f"{text}N = {number}"}))
    folder = DataFolder(root / "data")
    fill_from_clone(folder, repo.path, "kiln")
    return open_snapshot(folder.root)


def test_a_name_that_came_back_is_remembered_after_four_releases_without_it(releases):
    assert history(releases, "kiln.recent").caution.endswith("so v6.0.0 lacks it.")
    assert history(releases, "kiln.ancient").caution is None
