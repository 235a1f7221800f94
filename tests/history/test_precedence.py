"""Made-up commits in which two rules give different successors, or one rule nearly applies."""

from textwrap import indent

import pytest

from indexer.answers import history
from tests.history.test_successors import (
    calls,
    cpp_calls,
    dropped,
    function,
    header,
    py,
    registered,
)
from tests.projects import filled


def noted(advice, name):
    return f'@deprecated("Use `{advice}`")\ndef {name}(): ...\n'


def contested(name, old):
    """A module that loses `old`, and keeps a function for each rule to name."""
    kept = "def first(): ...\ndef second(): ...\n"
    return py(**{name: (kept + old, kept)})


def turned(old, new):
    return calls(f"kiln.{old}(1)", *[f"kiln.{new}(1)"] * 2)


def included(old, new):
    return cpp_calls(f"#include <kiln/{old}.h>", *[f"#include <kiln/{new}.h>"] * 2)


def shrunk(name, gone, kept):
    return header(name, f"{gone}\n{kept}", kept)


REST = function("stays", "rest") + function("remains", "left")
CRATE = 'class Crate:\n    @deprecated("Use `heave`")\n    def lift(self): ...\n'
BOX = "class Box:\n    def lift(s, height): return height\n    def heave(s, a): return a\n"
WARE = "def dish(): ...\ndef plate(): ...\n"
FIELDS = "{ int edge; int face; int foot; int rim; }"
SMALL = "struct {0} {{\n{0}();\nint width;\nint depth;\nint load;\n}};"
SIZES = "    width: int\n    depth: int\n    load: int\n"
TWICE = "import kiln\nkiln.pair.{0}(1)\npass\nkiln.pair.{0}(2)\n"
COMMITS = {
    "Make a copy": py(spare=("", function("dual", "c"))),
    # Each rule against the next
    "Move a function away as its module is renamed": py(
        old=(function("fire", "a") + REST, None),
        new=(None, "def fire(): ...\n" + REST),
        away=("", function("fire", "a")),
    ),
    "Replace a class whose method is deprecated": py(crate=(CRATE, ""), box=(BOX, BOX))
    | turned("crate.Crate", "box.Box"),
    "Ignore a note": contested("note", noted("first", "aged")) | turned("note.aged", "note.second"),
    "Ignore an alias": contested("nick", "short = first\n") | turned("nick.short", "nick.second"),
    "Rename spoken to `second`": contested("told", "def spoken(): ...\n")
    | turned("told.spoken", "told.first"),
    "Rename twin to `first`": contested("copy", function("twin", "b"))
    | py(keep=(function("twin", "b"),) * 2),
    "Rename ware to `kiln.box`": {
        "kiln/shop/__init__.py": ("", "from ..keep import twin as dish, twin as plate\n"),
        "kiln/shop/ware.py": (WARE, None),
    },
    "Move callers early": turned("soon.early", "soon.second") | turned("soon.dual", "soon.second"),
    "Rename early to `first`": contested("soon", "def early(): ...\n" + function("dual", "c")),
    "Move a header, and include another": header("was", "struct Moved { int a; };", None)
    | header("now", None, "struct Moved { int a; };")
    | header("all", *["struct All {};"] * 2)
    | included("was", "all"),
    "Rename a function, and call another": py(
        sure=(function("slip", "d") + WARE, function("engobe", "d") + WARE)
    )
    | turned("sure.slip", "sure.dish"),
    # Scopes
    "Fold a module into its package": {
        "kiln/fold/__init__.py": ("", "from ..keep import twin as dish, twin as plate\n"),
        "kiln/fold/leaf.py": (WARE + "# fold\n", None),
    },
    "Split a class, and move one method out": py(
        urn=(
            "class Urn:\n    def lift(s): ...\n" + indent(function("tip", "e"), "    "),
            function("tip", "e"),
        ),
        jar=(
            "class Jar:\n    def lift(s, b): return b\n    def tip(s, d): return d\n"
            "    def pour(s, e): return e\n",
        )
        * 2,
    )
    | calls("kiln.urn.Urn(1)", *["kiln.box.Box(1)"] * 3, *["kiln.jar.Jar(1)"] * 2),
    "Rename a method": py(
        keg=tuple(f"class Keg:\n    def {n}(s, c): return [c]\n" for n in ("heave", "hoist"))
    ),
    "Split a class, of which the first heir lacks a method": py(
        vat=("class Vat:\n    def heave(s): ...\n", "")
    )
    | calls("kiln.vat.Vat(1)", *["kiln.keg.Keg(1)"] * 3, *["kiln.box.Box(1)"] * 2)
    | turned("vat.Vat.heave", "box.Box.heave"),
    "Split a class, and a method in another way": py(tub=("class Tub:\n    def pour(s): ...\n", ""))
    | calls("kiln.tub.Tub(1)", *["kiln.box.Box(1)"] * 3, *["kiln.jar.Jar(1)"] * 2)
    | calls("made.pour(1)", *["made.lift(1)", "made.heave(1)"] * 2),
    "Split a class with another library": shrunk(
        "type", "struct Type { int Bits(); };", "struct Prim { long Bits(int a, int b); };"
    )
    | cpp_calls("Type one;", *["Prim one;"] * 3, *["DLType one;"] * 3),
    "Split a function, whose callers are elsewhere too": dropped("fork", "most")
    | calls("kiln.fork.fork(1)", *["kiln.fork.most(1)"] * 3, *["kiln.fork.unheard(1)"] * 2),
    "Hide a module, and rename what it had": {
        "kiln/bowl/__init__.py": ("", "from ._inner import dish, scoop\n"),
        "kiln/bowl/inner.py": (WARE + function("ladle", "f"), None),
        "kiln/bowl/_inner.py": (None, WARE + function("scoop", "f")),
    },
    "Keep a module's names as constants": {
        "kiln/cup/__init__.py": ("", "dish = 1\nplate = 2\n"),
        "kiln/cup/inner.py": (WARE + "# cup\n", None),
    },
    # Definitions and their copies
    "Rename small classes": header("small", *(SMALL.format(name) for name in ("Shelf", "Ledge")))
    | py(small=tuple(f"class {name}:\n{SIZES}" for name in ("Bin", "Tub"))),
    "Swap a small class for a like one": py(
        like=(f"class Tin:\n{SIZES}    a: int\n", f"class Can:\n{SIZES}    b: int\n")
    ),
    "Swap a declaration for a like one": header(
        "decl", *(f"int {name}(long rows, long cols);" for name in ("Dig", "Sow"))
    ),
    "Retype a parameter": header("pour", "void Pour(int a);", "void Pour(long a);"),
    "Drop an import under another name": py(
        nickname=("from .both import real as nickname\n", ""), both=(function("real", "g"), "")
    )
    | py(also=(function("real", "g"),) * 2),
    "Drop a class that is a function elsewhere": header("kind", f"struct Kind {FIELDS};", "")
    | {"include/kiln/alt.h": (f"namespace alt {{ void Kind() {FIELDS} }}\n",) * 2},
    "Drop a local class that Java has too": {
        "native/sherd.cc": (f"class Sherd {FIELDS};\n", ""),
        "java/Sherd.java": (f"package org.kiln;\nclass Sherd {FIELDS}\n",) * 2,
    },
    "Copy a struct twice": {
        "native/dup.h": ("", f"namespace own {{ struct Dup {FIELDS}; }}\n"),
        "include/kiln/dup2.h": ("", f"namespace shown {{ struct Dup {FIELDS}; }}\n"),
    },
    "Drop what a private and a public header have too": header("dup", f"struct Dup {FIELDS};", ""),
    "Move and rework a function": py(
        near=(function("roam", "k"), ""), far=("", function("roam", "k", 3))
    )
    | turned("near.roam", "soon.first"),
    "Stop passing on a module's function": py(
        relay=("from .box import *\nfrom . import keep as kept\n", "from .box import *\n")
    ),
    # Notes and messages
    "Drop a C++ method with a note": header(
        "lid",
        'struct Lid { [[deprecated("Use Raise")]] int Up(); void Raise(long a, long b); };',
        "struct Lid { void Raise(long a, long b); };",
    ),
    "Drop a method with a note": py(
        pan=tuple(
            f"class Pan:\n{old}    def tilt(s, a): return a\n"
            for old in ('    @deprecated("Use `kiln.box.Box.heave`")\n    def tip(s): ...\n', "")
        )
    ),
    # Callers
    "Delete most users of a function": dropped("cull", "next")
    | turned("cull.cull", "cull.next")
    | {f"tests/cull{at}.py": ("import kiln\nkiln.cull.cull(1)\n", None) for at in range(4)},
    "Spell a successor in two ways": shrunk("spell", "int Spell(int a);", "void Write();")
    | cpp_calls("Spell(1);", "Write(1);", "kiln::Write(1);"),
    "Make a second choice in one file": dropped("pair", "most", "some")
    | calls("kiln.pair.pair(1)", *["kiln.pair.most(1)"] * 3)
    | {"tests/pair.py": (TWICE.format("pair"), TWICE.format("some"))},
    "Rewrite callers in another language": shrunk("rust", "int Rust(int a);", "void Iron();")
    | calls("Rust(1);", *["Iron(1);"] * 2, suffix="rs"),
    "Rewrite calls of an object's method": shrunk("dust", "int Dust(int a);", "void Wipe();")
    | cpp_calls("rag.Dust(1);", *["rag.Wipe(1);"] * 2)
    | dropped("obj", "next")
    | calls("kiln.box.make.obj(1)", *["kiln.obj.next(1)"] * 2),
    "Turn to a namesake of a sibling": dropped("odd", "heave") | turned("odd.odd", "box.Box.heave"),
    "Rewrite another string with the same ending": {
        "a.cc": (registered("vent.open"), ""),
        "b.cc": (registered("duct.shut"),) * 2,
    }
    | calls('call("open")', *['call("duct.shut")'] * 2),
    "Rename a function, with a caller that has no import": py(
        calm=(function("dab", "j"), function("blot", "j"))
    )
    | calls("c.dab(1)", "c.blot(1)"),
    "Rename a function, and another scope's": header(
        "wax", *(f"void {name}() {FIELDS}" for name in ("Wax", "Seal"))
    )
    | cpp_calls("other::Wax();", "other::Seal();"),
    "Drop what a package passes on": {
        "kiln/pack/__init__.py": ("from .own import *\n",) * 2,
        "kiln/pack/own.py": (function("sized", "h") + WARE, WARE),
    }
    | turned("pack.own.sized", "pack.dish"),
    "Drop a method that a class inherits": py(
        heir=tuple(
            f"class Base:\n{old}    def hum(s, a): return a\nclass Heir(Base): ...\n"
            for old in ("    def sing(s): ...\n", "")
        )
    )
    | turned("heir.Heir.sing", "heir.Base.hum"),
    "Rewrite only the file's own uses": py(
        inner=tuple(
            f"{old}def next(a): return a\nx = {use}(1)\ny = {use}(2)\n"
            for old, use in [(function("own", "i"), "own"), ("", "next")]
        )
    ),
    "Call a function that is named as two methods": shrunk(
        "spin",
        "int Turn(Clay lump);",
        "struct Clay { void Whirl(); };\nstruct Ash { void Whirl(); };",
    )
    | cpp_calls("Turn(lump);", *["Whirl(lump);"] * 2),
    "Call a field": shrunk("mass", "int Weigh(Lump lump);", "struct Lump { int mass; };")
    | cpp_calls("Put(a, Weigh(lump), b);", *["Put(a, lump.mass, b);"] * 2),
    "Call a method of a class that only the files name": shrunk(
        "hang", "int Nail(int a);", "struct Hook { void Hang(); };"
    )
    | cpp_calls("Hook h;\nPut(a, Nail(h), b);", *["Hook h;\nPut(a, h.Hang(), b);"] * 2),
    "Name the class in one file": shrunk(
        "peg", "struct Peg { int Fix(); };", "struct Rail { void Clip(long a, long b); };"
    )
    | cpp_calls("Rail made;\nmade.Fix(1);", "Rail made;\nmade.Clip(1);"),
    "Name the class in only one of two files": shrunk("pin", "struct Pin { int Stick(); };", "")
    | cpp_calls("Rail made;\nmade.Stick(1);", "Rail made;\nmade.Clip(1);")
    | cpp_calls("got.Stick(1);", "got.Clip(1);"),
    "Turn to another library": header("null", "struct Nothing {};", "")
    | cpp_calls("Put(Nothing);", *["Put(std::nullopt);"] * 3),
    "Stop using that": cpp_calls("Put(Nothing);", *["Put();"] * 3),
    "Name another class beside one that stays": shrunk("rack", "", "struct Rack { void Hold(); };")
    | header("bench", "struct Bench { int Put(); };", "struct Bench {};")
    | cpp_calls("made->Put(Rack(), 1);", *["made->Hold(Rack(), 1);"] * 2),
    "Turn to a name whose namesakes have gone or are Java": {
        "include/kiln/tap.h": (
            "#define KILN_TAP 1\nnamespace hot { void Tap(); }\nnamespace cold { int Tap(); }\n",
            "namespace hot { void Tap(); }\n",
        )
    }
    | cpp_calls("KILN_TAP(1);", *["Tap(1);"] * 2),
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("precedence"), COMMITS, {})


@pytest.mark.parametrize(
    ("name", "current"),
    [
        pytest.param("kiln.old.fire", "kiln.away.fire", id="definition, scope"),
        pytest.param("kiln.sure.slip", "kiln.sure.engobe", id="definition, callers"),
        pytest.param("kiln.crate.Crate.lift", "kiln.box.Box.lift", id="scope, note"),
        pytest.param("kiln.note.aged", "kiln.note.first", id="note, callers"),
        pytest.param("kiln.nick.short", "kiln.nick.first", id="alias, callers"),
        pytest.param("kiln.told.spoken", "kiln.told.first", id="callers, message"),
        pytest.param("kiln.copy.twin", "kiln.copy.first", id="message, copy"),
        pytest.param("kiln.shop.ware", "kiln.box", id="message, package"),
        pytest.param("kiln.soon.early", "kiln.soon.first", id="message, earlier callers"),
        pytest.param("kiln.soon.dual", "kiln.spare.dual", id="copy, earlier callers"),
        pytest.param("kiln/was.h", "kiln/all.h", id="a header's users, its definitions"),
    ],
)
def test_of_two_rules_the_earlier_names_the_successor(snapshot, name, current):
    assert history(snapshot, name).current == current


@pytest.mark.parametrize(
    ("name", "successors"),
    [
        ("kiln.urn.Urn.tip", ["kiln.urn.tip"]),
        ("kiln.urn.Urn.lift", ["kiln.box.Box.lift", "kiln.jar.Jar.lift"]),
        ("kiln::Type::Bits", ["kiln::Prim::Bits", "DLType"]),  # whose members are not known
        ("kiln.fork.fork", ["kiln.fork.most"]),  # a second choice must exist
        ("kiln.bowl.inner", ["kiln.bowl"]),
        ("kiln.cup.inner", []),
        ("kiln::Shelf", ["kiln::Ledge"]),  # it has the same members
        ("kiln.small.Bin", ["kiln.small.Tub"]),
        ("kiln.like.Tin", []),
        ("kiln::Dig", []),
        ("kiln::Pour(int)", ["kiln::Pour(long)"]),
        ("kiln::Kind", []),
        ("::Sherd", []),
        ("kiln::Dup", ["shown::Dup"]),
        ("kiln.near.roam", ["kiln.far.roam"]),  # a move is no guess for callers to outvote
        ("kiln.relay.kept.twin", ["kiln.keep.twin"]),
        ("kiln::Lid::Up", ["kiln::Lid::Raise"]),
        ("kiln.vat.Vat.heave", ["kiln.box.Box.heave"]),
        ("kiln.tub.Tub.pour", ["kiln.box.Box.lift", "kiln.box.Box.heave"]),
        ("kiln.cull.cull", ["kiln.cull.next"]),
        ("kiln::Spell", ["kiln::Write"]),
        ("kiln.pair.pair", ["kiln.pair.most", "kiln.pair.some"]),
        ("kiln::Rust", []),
        ("kiln::Dust", []),
        ("kiln.obj.obj", []),
        ("kiln.odd.odd", ["kiln.box.Box.heave"]),
        ('"vent.open"', []),
        ("kiln.nickname.nickname", []),
        ("kiln.pan.Pan.tip", ["kiln.box.Box.heave"]),
        ("kiln.pack.own.sized", ["kiln.pack.dish"]),  # as its callers write it
        ("kiln.heir.Heir.sing", ["kiln.heir.Base.hum"]),
        ("kiln.inner.own", []),
        ("kiln::Turn", []),
        ("kiln::Weigh", []),
        ("kiln::Nail", []),
        ("kiln::Peg::Fix", []),
        ("kiln::Pin::Stick", []),
        ("kiln::Nothing", []),
        ("kiln::Bench::Put", []),
        ("KILN_TAP", ["hot::Tap"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_a_name_that_fits_is_offered(snapshot, name, successors):
    found = history(snapshot, name)
    assert found.state in ("renamed", "removed")
    assert (found.choices or list(filter(None, [found.current]))) == successors
    assert found.caution is None


def test_a_name_moves_with_a_module_that_its_package_took_in(snapshot):
    event = history(snapshot, "kiln.fold.leaf.dish").events[-1]
    assert (event.event, event.to, event.note) == ("moved", "kiln.fold.dish", None)


@pytest.mark.parametrize(
    ("name", "line"),
    [("kiln.sure.slip", None), ("kiln.calm.dab", "c.blot(1)"), ("kiln::Wax", None)],
)
def test_the_caller_shown_turned_from_this_name_to_its_successor(snapshot, name, line):
    caller = history(snapshot, name).caller
    assert (caller and caller.evidence.after.text) == line
