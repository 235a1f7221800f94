"""One made-up commit for each rule that proposes a successor, refuses one, or doubts an end."""

import pytest

from indexer.answers import history, open_snapshot
from indexer.folder import DataFolder
from indexer.history.report import Report
from indexer.mirroring import fill_from_clone
from tests.projects import Project
from tests.repos import SUBMODULE, Entry

STEPS = ["cool", "rake", "sieve", "weigh", "stack", "wedge", "trim", "sponge", "burnish", "wax"]


def function(name, topic, changed=0):
    """Ten lines about a topic, of which the first `changed` are other ones."""
    steps = [f"other{step}" if at < changed else step for at, step in enumerate(STEPS)]
    return f"def {name}(pot):\n" + "".join(f"    {topic}{s}({s}{topic})\n" for s in steps)


def py(**modules):
    """Python modules of the package, each given before and after."""
    return {f"kiln/{name}.py": texts for name, texts in modules.items()}


def header(name, old, new):
    wrapped = [text and f"namespace kiln {{\n{text}\n}}\n" for text in (old, new)]
    return {f"include/kiln/{name}.h": tuple(wrapped)}


def calls(old, *news, suffix="py"):
    """A file for each new line, in which that replaces the old one."""
    head = "import kiln\n" if suffix == "py" else ""
    stem = "".join(filter(str.isalnum, old))
    return {
        f"tests/{stem}{at}.{suffix}": (f"{head}{old}\n", f"{head}{new}\n")
        for at, new in enumerate(news)
    }


def cpp_calls(old, *news):
    return calls(old, *news, suffix="cc")


def dropped(name, *kept):
    """A module, named as the function that it loses."""
    rest = "".join(f"def {each}(): ...\n" for each in kept)
    return py(**{name: (function(name, name) + rest, rest)})


def registered(name):
    return f'KILN_REGISTER_GLOBAL("{name}").set_body([]() {{ return {name[-3:]}(); }});\n'


LAZY = "def __getattr__(name): ...\n"
URN = "from .vase import Vase\nclass Urn(Vase): ...\n"
FLUE = "namespace {} {{ struct Flue {{ int width = {}; }}; }}\n"
SLOTS = """template <typename T> class Slot {{ public: bool Has(); }};
template <typename T> class Slot<T*> {{ public: bool Has(); {} }};"""
RACKS = "struct Bench { int Hold(int a); };\nstruct Rack { int Hold(int a); };"
THRICE = "a = kiln.loud.{0}(1)\nb = kiln.loud.{0}(2)\nc = kiln.loud.{0}(3)\n"
BOWL = "def dish(): ...\ndef plate(): ...\ndef saucer(): ...\n"
CONE = '''
cdef class Cone(Base):
    """Not code:
    fake = 1
    """
    cdef int hidden
    cdef readonly int size
    @property
    def {}(self):
        local = 1
    cpdef int slump(self,
                    int by):
        pass
    {} = 1
{}    SOFT = 22
cdef int helper(int a):
    inner = 1
'''
OLD_CONE = "class Cone:\n    def tilt(s): ...\n    def chip(s): ...\n    TABLE = 1\n    SOFT = 22\n"
HOOKS = "struct Hook { void Hang(); };\nstruct Nail { void Hang(); };"
PIN = Entry(SUBMODULE, "1" * 40)
LUMP = 'struct LumpNode {{ int mass; void Tell() {{ Add("kiln.Lump", {}); }} }};'
TRAY = "class {}:\n" + "".join(f"    def {step}(self): return self.{step}_of\n" for step in STEPS)

# By its message, the files that each commit changes, before and after.
COMMITS = {
    "Drop an alias": py(alias=("def full(): ...\nshort = full\n", "def full(): ...\n")),
    "Drop an import": py(borrow=("from numpy import zeros\n", "")),
    "Rename told to `said`": py(told=(function("told", "a"), "def said(): ...\n")),
    "Make a copy": py(keep=("", function("twin", "b", 2))),
    "Drop a copy": py(copy=(function("twin", "b"), "")),
    "Drop a namesake": py(one=(function("sake", "c"), ""), two=(function("sake", "c", 8),) * 2),
    "Drop one of three": py(
        x1=(function("tri", "d"), ""),
        x2=(function("tri", "d"),) * 2,
        x3=(function("tri", "d"),) * 2,
    ),
    "Share a word": py(word=(function("dry_slow", "e"), function("dry_fast", "e", 3))),
    "Share none": py(none=(function("damp", "f"), function("moist", "f", 3))),
    "Change little": py(near=(function("chip", "g"), function("flake", "g", 1))),
    "Change the name alone": py(same=(function("slip", "h"), function("engobe", "h"))),
    "Change its style": py(style=(function("saltGlaze", "i"), function("salt_glaze", "i", 3))),
    "Rename bat to `board`": py(said=(function("bat", "j"), function("board", "j", 3))),
    "Have callers agree": py(agree=(function("rib", "k"), function("scraper", "k", 3)))
    | calls("kiln.agree.rib(1)", "kiln.agree.scraper(1)"),
    "Hide it": py(hide=(function("shown", "l"), function("_shown", "l"))),
    "Split evenly": dropped("even", "left", "right")
    | calls("kiln.even.even(1)", *["kiln.even.left(1)", "kiln.even.right(1)"] * 2),
    "Split unevenly": dropped("odd", "most", "some")
    | calls("kiln.odd.odd(1)", *["kiln.odd.most(1)"] * 7, *["kiln.odd.some(1, 2)"] * 2),
    "Split in two": dropped("fork", "most", "some")
    | calls("kiln.fork.fork(1)", *["kiln.fork.most(1)"] * 7, *["kiln.fork.some(1)"] * 2),
    "Split with a variable": dropped("half", "left")
    | calls("kiln.half.half(1)", *["kiln.half.left(1)", "mine(1)"] * 2),
    "Split a class": py(
        ladle=("class Ladle:\n    def dip(self): ...\n    def hang(self): ...\n", ""),
        spoon=("class Spoon:\n    def dip(s, a): return a\n    def hang(s, b): return b\n",) * 2,
        scoop=("class Scoop:\n    def dip(s, c): return c\n",) * 2,
    )
    | calls("kiln.ladle.Ladle(1)", *["kiln.spoon.Spoon(1)"] * 3, *["kiln.scoop.Scoop(1)"] * 2),
    "Drop a line among its like": dropped("row", "near")
    | calls("f(kiln.row.near(2),\n  kiln.row.row(1))", *["f(\n  kiln.row.near(1))"] * 2),
    "Merge a special form": dropped("big_jug", "jug")
    | calls(
        "f(kiln.big_jug.jug(2),\n  kiln.big_jug.big_jug(1))", *["f(\n  kiln.big_jug.jug(1))"] * 2
    ),
    "Make it a method": header(
        "turn",
        "struct Ash { void Spin(); };\nstruct Clay { void Spin(); };\nint Turn(Clay lump);",
        "struct Ash { void Spin(); };\nstruct Clay { void Spin(); };",
    )
    | cpp_calls("Put(first, Turn(lump), last);", *["Put(first, lump.Spin(), last);"] * 2),
    "Rename a module and a field": {
        "kiln/heat_info.py": (function("probe", "n") + function("gauge", "o"), None),
        "kiln/warmth.py": (None, function("probe", "n") + function("gauge", "o")),
    }
    | py(oven=("class Oven:\n    heat_info: int\n", "class Oven:\n    heat: int\n"))
    | calls("print(oven.heat_info)", *["print(oven.heat)"] * 12),
    "Split hardly": dropped("bare", "most", "few")
    | calls("kiln.bare.bare(1)", *["kiln.bare.most(1)"] * 10, *["kiln.bare.few(1)"] * 2),
    "Rewrite one caller": dropped("lone", "next") | calls("kiln.lone.lone(1)", "kiln.lone.next(1)"),
    "Rework one caller": dropped("loose", "next")
    | calls("kiln.loose.loose(pot, 1)", "kiln.loose.next(pot, 2)"),
    "Edit comments": dropped("note", "next")
    | calls("# kiln.note.note(1)", *["# kiln.note.next(1)"] * 2),
    "Edit a namesake's callers": dropped("alien", "next")
    | calls("numpy.alien(1)", *["kiln.alien.next(1)"] * 2),
    "Move callers first": calls("kiln.time.early(1)", *["kiln.time.late(1)"] * 2),
    "Drop what they left": py(time=("def early(): ...\ndef late(): ...\n", "def late(): ...\n")),
    "Replace a method": py(
        pot=(
            "class Pot:\n    def tip(self): ...\n    def pour(self): ...\n",
            "class Pot:\n    def pour(self): ...\n",
        )
    )
    | calls("made.tip(1)", *["made.pour(1)"] * 2),
    "Stop inheriting": py(
        heir=(
            "class Base:\n    def lid(self): ...\nclass Jar(Base): ...\n",
            "class Base:\n    def lid(self): ...\nclass Jar: ...\n",
        )
    ),
    "Drop a member": py(tray=(TRAY.format("Tray") + "    def tilt(s): ...\n", TRAY.format("Tray"))),
    "Rename its class": {"kiln/tray.py": (None, TRAY.format("Salver"))},
    "Patch it in": py(
        patch=(
            "class Mug:\n    def sip(self): ...\n    def gulp(self): ...\n",
            "class Mug: ...\nfor each in ['sip']:\n    setattr(Mug, each, print)\n",
        )
    ),
    "Make it a value": py(value=("class Cup:\n    def rim(self): ...\n", "Cup = make()\n")),
    "Make it by a string": py(lazy=("def dial(): ...\ndef knob(): ...\n", LAZY))
    | {"kiln/setup.py": ("", 'add("dial")\n')},
    "Drop a module beside a string": {
        "kiln/open/__init__.py": (LAZY, LAZY + 'KINDS = ["spout"]\n'),
        "kiln/open/spout.py": ("def drip(): ...\n", None),
    },
    "Patch in what was inherited": py(
        vase=("class Vase:\n    def neck(self): ...\n", "class Vase: ...\n"),
        urn=(URN, URN + "setattr(Urn, 'neck', print)\n"),
    ),
    "Mention it as a string": dropped("plain") | {"kiln/words.py": ("", 'add("plain")\n')},
    "Register it otherwise": {"a.cc": (registered("vent.aaa"), 'Add(names, "vent.aaa");\n')},
    "Unregister it": {"b.cc": (registered("vent.bbb"), "")},
    "Rename a string": {"c.cc": (registered("vent.ccc"), registered("flue.ccc"))},
    "Take it from elsewhere": {
        "include/kiln/types.h": ("typedef long wide_t;\nstruct Spare {};\n", "wide_t Size();\n")
    },
    "Use the standard library": header("null", "struct Nothing {};", "")
    | cpp_calls("Put(Nothing);", *["Put(std::nullopt);"] * 3),
    "Use it twice": header("pair", "struct Couple {};", "")
    | cpp_calls("Couple two;", *["std::pair two;"] * 2),
    "Use a plain integer": header("whole", "struct Whole {};", "")
    | cpp_calls("Whole count;", *["int64_t count;"] * 3),
    "Use another library": header("kind", "struct Kind {};", "")
    | cpp_calls("Kind kind;", *["DLKind kind;"] * 3),
    "Use a variable": header("zero", "struct Zero {};", "")
    | cpp_calls("Put(Zero);", *["Put(start);"] * 3),
    "Call through an object": header(
        "sync", "void Sync(int a);\nstruct Api { void Wait(); };", "struct Api { void Wait(); };"
    )
    | cpp_calls("Sync(device);", *["Api::Get(device)->Wait();"] * 2),
    "Replace a macro": {
        "include/kiln/macro.h": (
            "#define KILN_HEAT 1\nnamespace kiln::gas { struct Burner { void Light(); }; }\n",
            "namespace kiln::gas { struct Burner { void Light(); }; }\n",
        )
    }
    | cpp_calls("KILN_HEAT(1);", *["Burner::Light(1);"] * 2),
    "Hide a header": header("inner", "struct Inner { int depth; };", None)
    | {"native/inner.h": (None, "namespace kiln {\nstruct Inner { int depth; };\n}\n")},
    "Change two includes": header("both", "struct Both {};", None)
    | cpp_calls("#include <kiln/both.h>\n#include <map>", *["#include <kiln/sync.h>"] * 2),
    "Edit an old namesake": {"include/kiln/old.h": (FLUE.format("old", 1), FLUE.format("old", 2))},
    "Edit it again": {"include/kiln/old.h": (None, FLUE.format("old", 3))},
    "Drop the old namesake": {"include/kiln/old.h": (None, "")},
    "Edit the old one's rival": {
        "include/kiln/mid.h": (FLUE.format("mid", 1), FLUE.format("mid", 2))
    },
    "Drop a later namesake": {"include/kiln/mid.h": (None, "")},
    "Drop the last namesake": {"include/kiln/last.h": (FLUE.format("last", 1), "")},
    "Move a scope by its callers": py(
        crate=("class Crate:\n    def lift(self): ...\n", ""),
        box=("class Box:\n    def lift(self, height): return height\n",) * 2,
    )
    | calls("kiln.crate.Crate(1)", *["kiln.box.Box(1)"] * 2),
    "Replace a string": {
        "d.cc": (registered("vent.ddd"), ""),
        "e.cc": (registered("duct.eee"),) * 2,
    }
    | calls('call("vent.ddd")', *['call("duct.eee")'] * 2),
    "Replace a C++ method": header(
        "lid", "struct Lid { int Up(); void Lift(); };", "struct Lid { void Lift(); };"
    )
    | cpp_calls("lid->Up();", *["lid->Lift();"] * 2),
    "Drop an instance of a template": header("many", "using Many = Maybe<int>;", ""),
    "Drop an alias template": header("any", "template <class T> using Perhaps = Maybe<T>;", ""),
    "Use a private one": dropped("open_up", "_inner")
    | calls("kiln.open_up.open_up(1)", *["kiln.open_up._inner(1)"] * 2),
    "Edit another language's callers": header(
        "tongs", "void Tongs();\nvoid Grab();", "void Grab();"
    )
    | calls("Tongs(1)", *["Grab(1)"] * 2),
    "Gain two includes": header("lone", "struct Alone {};", None)
    | cpp_calls("#include <kiln/lone.h>", *["#include <kiln/lid.h>\n#include <kiln/ops.h>"] * 2),
    "Edit one of two local functions": {"f.cc": ("void Local() {}\n",) * 2}
    | {"g.cc": ("void Local() {}\n", "void Local() { Go(); }\n")},
    "Deprecate": py(aged=("def ash(): ...\n", '@deprecated("Too dusty.")\ndef ash(): ...\n')),
    "Deprecate a successor": py(
        worn=(function("soot", "q"), '@deprecated("smut", "ash")\n' + function("smut", "q"))
    ),
    "Give a name anew": py(
        anew=(function("fill", "m"), function("load", "m") + "def fill(x): return x + 1\n")
    ),
    "Drop a quoted name\n\nThe base is firm. All of `base` goes.": py(
        base=("def crack(): ...\n", "")
    ),
    "Drop a shim": py(shim=("def real(): ...\nback = real\n", "def real(): ...\n")),
    "Drop another shim": py(other=("def real(): ...\nagain = real\n", "def real(): ...\n")),
    "Drop a check": header("slot", SLOTS.format("bool Full();"), SLOTS.format(""))
    | cpp_calls("slot.Full();", *["slot.Has();"] * 2),
    "Outvote two files": dropped("loud", "next")
    | calls("kiln.loud.loud(1)", "one(1)", "two(1)")
    | {"tests/loud.py": tuple(f"import kiln\n{THRICE.format(n)}" for n in ("loud", "next"))},
    "Drop a class and its method": header("shelf", "struct Shelf { void Put(); };\n" + RACKS, RACKS)
    | cpp_calls("made->Put(pot, 1);", *["Rack().Hold(pot, 1);"] * 2),
    "Drop a header that forwards": {
        "include/kiln/fwd.h": (
            "#include <kiln/lid.h>\n#include <kiln/ops.h>\nnamespace fwd { using kiln::Heap; }\n",
            None,
        )
    }
    | cpp_calls("#include <kiln/fwd.h>", *["#include <kiln/lid.h>"] * 2),
    "Replace a header that forwards": {
        "include/kiln/via.h": ("#include <kiln/ops.h>\nnamespace via { using kiln::Pile; }\n", None)
    }
    | cpp_calls("#include <kiln/via.h>", *["#include <kiln/lid.h>"] * 2),
    "Name no class": header("prop", "struct Prop { void Set(); };", "")
    | cpp_calls("made->Set(pot, 1);", *["made->Hold(pot, 1);"] * 2),
    "Hide a module": {
        "kiln/ware/__init__.py": ("from .bowl import *\n", "from ._bowl import dish, plate\n"),
        "kiln/ware/bowl.py": (BOWL, None),
        "kiln/ware/_bowl.py": (None, BOWL),
    },
    "Hide most of a module": {
        "kiln/shop/__init__.py": ("from .till import *\n", "from ._till import dish\n"),
        "kiln/shop/plate.py": ("# No function.\n",) * 2,
        "kiln/shop/till.py": (BOWL + "# till\n", None),
        "kiln/shop/_till.py": (None, BOWL + "# till\n"),
    },
    "Rename a stray": py(stray=(function("old_pug", "p"), function("new_pug", "p"))),
    "Drop what Java has too": header("grog", "struct Grog {};", "")
    | cpp_calls("Grog grog;", *["Grog grog(1);"] * 3)
    | {"java/Grog.java": ("package org.kiln;\npublic class Grog {}\n",) * 2},
    "Make it an attribute": py(
        tub=(
            "class Tub:\n    @property\n    def depth(self): ...\n",
            "class Tub:\n    def __init__(self):\n        self.deep = 0\n",
        )
    )
    | calls("made.depth", *["made.deep"] * 2),
    "Compile a class": py(cone=(OLD_CONE, "from .core import Cone\n"))
    | {"kiln/cython/core.pyx": (None, 'include "cone.pxi"\n')}
    | {"kiln/cython/cone.pxi": (None, CONE.format("tilt", "TABLE", ""))},
    "Rename its members": {
        "kiln/cython/cone.pxi": (None, CONE.format("lean", "_TABLE", "class Grade:\n"))
    }
    | calls("cone.tilt", *["cone.lean"] * 2),
    "Give it a stub": {"kiln/core.pyi": (None, "class Cone:\n    size: int\n")},
    "Rework one file": dropped("noisy", "most", "some")
    | calls("f(kiln.noisy.noisy(1), 2)", *["f(kiln.noisy.most(1), 3)"] * 4)
    | {
        "tests/noisy.py": tuple(
            f"import kiln\nf(kiln.noisy.{name}(1), {n})\npass\ng(kiln.noisy.{name}(2), {n})\n"
            for name, n in [("noisy", 2), ("some", 3)]
        )
    },
    "Name the class elsewhere": header("peg", "struct Peg { void Fix(); };\n" + HOOKS, HOOKS)
    | cpp_calls("Hook made;\nmade.Fix(pot, 1);", *["Hook made;\nmade.Hang(pot, 1);"] * 2),
    "Name both classes": header("pin", "struct Pin { void Stick(); };", "")
    | cpp_calls("Hook a; Nail b;\nb.Stick(1);", *["Hook a; Nail b;\nb.Hang(1);"] * 2),
    "Rename and drop keywords": py(
        fire=(
            "def fire(cone_no, soak=0, vent_at=0): ...\ndef _bake(ramp): ...\n",
            "def fire(cone, hold=None, **more): ...\ndef _bake(): ...\n",
        ),
        burn=(
            "def burn(cone_no, soak=0, ramp=1): ...\ndef keep(cone_no, soak, vent_at): ...\n",
            "def burn(number, hold=None, ramp=1): ...\ndef keep(cone_no, soak, vent_at): ...\n",
        ),
    ),
    "Rename a keyword again": py(
        burn=(None, "def burn(no, hold=None, ramp=1): ...\ndef keep(cone_no, soak, vent_at): ...\n")
    ),
    "Drop a script's variable": py(script=("vent_at = 1\n", "")),
    "Drop what is passed on": py(back=(function("sized", "r") + BOWL, BOWL))
    | py(front=("from .back import *\nfrom . import back as rear\n",) * 2)
    | calls("kiln.back.sized(1)", *["kiln.back.dish(1)"] * 2),
    "Bind a field": py(bound=('@register("kiln.Lump")\nclass Lump: ...\n',) * 2)
    | header("lump", *(LUMP.format(key) for key in ("", '"mass"'))),
    "Add a submodule": py(out=("def lug(): ...\n", None), user=("lug(foot())\n",) * 2)
    | {".gitmodules": (None, "path = clay\n"), "clay": (None, PIN)},
    "Move the submodule": py(off=("def foot(): ...\n", None))
    | {".gitmodules": (None, "path = lib/clay\n"), "clay": (None, None), "lib/clay": (None, PIN)},
    "Change a signature": py(sign=("def mark(): ...\n", "def mark(at): ...\n")),
    "Change its body": {"kiln/sign.py": (None, "def mark(at): return at\n")},
    "Release without it": {},
    "Bring it back": {
        "kiln/shim.py": (None, "def real(): ...\nback = real\n"),
        "kiln/other.py": (None, "def real(): ...\ndef fresh(): ...\nagain = fresh\n"),
    }
    | header("slot", None, SLOTS.format("bool Full();")),
    "Merge a stray": {"kiln/stray.py": (None, function("new_pug", "p") + "old_pug = 1\n")},
    "Drop it again": {"kiln/stray.py": (None, function("new_pug", "p"))},
}
FORMS = """
template <typename T> class Maybe { public: bool Has(); bool Defined(); };
template <typename T> class Maybe<T*> { public: bool Has(); };
"""
UNCHANGED = {
    "kiln/__init__.py": "",
    "include/kiln/maybe.h": f"namespace kiln {{{FORMS}}}\n",
    "include/kiln/ops.h": """
        namespace kiln {
        struct Heap { Heap(); ~Heap(); int operator[](int at); int operator*(); void Sink(); };
        struct Pile : Heap {};
        }
        int Level();
    """,
    "kiln/pail.py": "class Pail:\n    def __init__(self):\n        self.level = 0\n",
    "kiln/level.py": "def Level(): ...\n",
    "kiln/codes.py": "class Codes: ...\nsetattr(Codes, 'ok'.lower(), 1)\n",
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    root = tmp_path_factory.mktemp("successors")
    repo = Project(root / "kiln", "kiln")
    first = {path: old for files in COMMITS.values() for path, (old, _) in files.items() if old}
    repo.tag("v1.0.0", repo.commit("Begin", first | UNCHANGED))
    tags = {"Release without it": "v2.0.0", "Bring it back": "v3.0.0"}
    dates = {"Drop a later namesake": "2025-06-01", "Drop the last namesake": "2026-03-01"}
    for message, files in COMMITS.items():
        after = {path: new for path, (_, new) in files.items()}
        commit = repo.commit(message, after, date=dates.get(message))
        if message in tags:
            repo.tag(tags[message], commit)
    folder = DataFolder(root / "data")
    fill_from_clone(folder, repo.path, "kiln")
    snapshot = open_snapshot(folder.root)
    return lambda name, **options: history(snapshot, name, **options)


CALLERS, ALIKE = "its callers turned to this", "its code is much the same"


@pytest.mark.parametrize(
    ("name", "current", "event", "note"),
    [
        ("kiln.alias.short", "kiln.alias.full", "removed", "it was an alias of this"),
        ("kiln.told.told", "kiln.told.said", "removed", "the commit message names this"),
        ("kiln.copy.twin", "kiln.keep.twin", "moved", ALIKE),
        ("kiln.word.dry_slow", "kiln.word.dry_fast", "renamed", ALIKE),
        ("kiln.near.chip", "kiln.near.flake", "renamed", ALIKE),
        ("kiln.same.slip", "kiln.same.engobe", "renamed", None),
        ("kiln.style.saltGlaze", "kiln.style.salt_glaze", "renamed", None),
        ("kiln.said.bat", "kiln.said.board", "renamed", None),
        ("kiln.agree.rib", "kiln.agree.scraper", "renamed", None),
        ("kiln.odd.odd", "kiln.odd.most", "removed", CALLERS),
        ("kiln.lone.lone", "kiln.lone.next", "removed", CALLERS),
        ("kiln.time.early", "kiln.time.late", "removed", CALLERS),
        ("kiln.pot.Pot.tip", "kiln.pot.Pot.pour", "removed", CALLERS),
        ('"vent.ccc"', "flue.ccc", "renamed", None),
        ("kiln.crate.Crate.lift", "kiln.box.Box.lift", "removed", CALLERS),
        ('"vent.ddd"', "duct.eee", "removed", CALLERS),
        ("kiln::Lid::Up", "kiln::Lid::Lift", "removed", CALLERS),
        ("kiln::Perhaps", "kiln::Maybe", "removed", "it was an alias of this"),
        ("kiln::Nothing", "std::nullopt", "renamed", CALLERS),
        ("kiln::Whole", "int64_t", "renamed", CALLERS),
        ("kiln::Kind", "DLKind", "renamed", CALLERS),
        ("kiln::Sync", "kiln::Api::Wait", "removed", CALLERS),
        ("kiln::Turn", "kiln::Clay::Spin", "removed", CALLERS),
        ("kiln.big_jug.big_jug", "kiln.big_jug.jug", "removed", CALLERS),
        ("kiln.ladle.Ladle.hang", "kiln.spoon.Spoon.hang", "removed", CALLERS),
        ("kiln::Shelf::Put", "kiln::Rack::Hold", "removed", CALLERS),
        ("kiln/fwd.h", "kiln/ops.h", "removed", "it was an alias of this"),
        ("kiln.ware.bowl", "kiln.ware", "removed", "this package exports most of what it had"),
        ("kiln.stray.old_pug", "kiln.stray.new_pug", "renamed", None),
        ("kiln/via.h", "kiln/lid.h", "removed", CALLERS),
        ("kiln.cone.Cone.tilt", "kiln.cone.Cone.lean", "renamed", CALLERS),
        ("kiln.noisy.noisy", "kiln.noisy.most", "removed", CALLERS),
        ("kiln::Peg::Fix", "kiln::Hook::Hang", "removed", CALLERS),
        ("kiln.cone.Cone.SOFT", "kiln.core.Grade.SOFT", "moved", None),
        ("kiln.front.sized", "kiln.front.dish", "removed", CALLERS),
        ("KILN_HEAT", "kiln::gas::Burner::Light", "removed", CALLERS),
    ],
)
def test_a_successor_is_found_and_its_basis_given(ask, name, current, event, note):
    found = ask(name)
    assert (found.current, found.events[-1].event, found.events[-1].note) == (current, event, note)
    assert found.summary.startswith(f"Write {current}. ")
    assert "The last release that has it is v1.0.0." in found.summary
    assert (f"Its successor is {current}" in found.summary) == (event == "removed")


@pytest.mark.parametrize(
    "name",
    [
        "kiln.borrow.zeros",  # what it stood for cannot be verified
        "kiln.one.sake",  # its namesake is unlike it
        "kiln.x1.tri",  # two copies are as like it
        "kiln.none.damp",  # only somewhat alike, under an unrelated name
        "kiln.hide.shown",
        "kiln.half.half",  # half its callers are no majority
        "kiln.row.row",  # its lines were paired with a name that the files had already
        "kiln.loose.loose",  # one caller, on whose line more changed
        "kiln.loud.loud",  # one file against two
        "kiln.shop.till",
        "kiln.note.note",
        "kiln.alien.alien",
        "kiln.heir.Jar.lid",
        "kiln.patch.Mug.gulp",
        "kiln.lazy.knob",
        "kiln.open.spout.drip",
        "kiln.plain.plain",  # only in a dynamic module can a string make a name
        '"vent.bbb"',
        "Spare",
        "kiln::Couple",  # too few callers for a name that cannot be resolved
        "kiln::Zero",
        "kiln/both.h",
        "kiln/lone.h",
        "kiln::Many",  # the template alone would not do
        "kiln.open_up.open_up",
        "kiln::Tongs",
        "kiln.off.foot",  # the submodule was there before, under another path
        "kiln::Pin::Stick",
        "kiln.cone.Cone.chip",
        "kiln::Prop::Set",  # nothing tells whose method its callers turned to
    ],
)
def test_weak_signs_give_no_successor(ask, name):
    found = ask(name)
    assert (found.state, found.current) == ("removed", None), found.summary
    assert "internal" not in found.summary
    assert found.choices == []


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("kiln.even.even", ["kiln.even.left", "kiln.even.right"]),
        ("kiln.fork.fork", ["kiln.fork.most", "kiln.fork.some"]),
        ("kiln.ladle.Ladle.dip", ["kiln.spoon.Spoon.dip", "kiln.scoop.Scoop.dip"]),
    ],
)
def test_two_successors_are_both_named_and_neither_is_current(ask, name, choices):
    found = ask(name)
    assert (found.state, found.current, found.choices) == ("removed", None, choices)
    assert f"Callers turned to {choices[0]} or {choices[1]}." in found.summary
    assert Report(found).advice == [("Either", choices[0]), ("Or", choices[1])]


@pytest.mark.parametrize(
    ("name", "current"),
    [
        ("kiln.shim.back", "kiln.shim.real"),
        ("kiln::Slot::Full", "kiln::Slot::Has"),
        ("kiln.other.again", None),  # it is back as something else
        ("kiln::Maybe::Defined", None),  # it never went
    ],
)
def test_a_name_that_is_back_only_in_part_keeps_its_successor(ask, name, current):
    found = ask(name)
    assert (found.state, found.current) == ("present", current)
    assert found.summary.startswith(f"Write {current}. ") == bool(current)
    assert not current or current.rpartition(".")[2].split("::")[-1] in found.definition.signature


def test_an_attribute_of_instances_is_not_offered_for_pasting(ask):
    found = ask("kiln.tub.Tub.depth")
    assert (found.state, found.current, found.choices) == ("renamed", None, ["kiln.tub.Tub.deep"])
    assert found.summary.startswith("Write .deep on an instance. ")


def test_a_bare_name_is_the_field_that_most_lines_meant(ask):
    found = ask("heat_info")
    assert found.current == "heat"
    assert "kiln.heat_info" in [other.name for other in found.others]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kiln.patch.Mug.sip", "at run time"),
        ("kiln.urn.Urn.neck", "at run time"),
        ("kiln.value.Cup.rim", "not mirrored"),
        ("kiln.out.lug", "moved to a submodule"),
        ("kiln.lazy.dial", "at run time"),
        ("kiln.codes.Codes.ok", "at run time"),
        ('"vent.aaa"', "still has the string"),
        ("wide_t", "headers still use it"),
        ("kiln.level.nothing", "kiln.level is there, but no nothing was found in it"),
        ("kiln.tray.Tray.nothing", "kiln.tray.Tray was likely renamed to kiln.tray.Salver"),
        ("kiln::Heap.Nothing", "No definition of kiln::Heap::Nothing"),
        ("kiln." + "tilt." * 150 + "tilt", "No line of code"),
        ("kiln::" + "Sink::" * 22 + "Sink", "No definition"),
    ],
    ids=lambda value: value[:24],
)
def test_an_unknown_answer_says_why(ask, name, reason):
    found = ask(name)
    assert (found.state, found.verified) == ("unknown", False)
    assert reason in found.summary


@pytest.mark.parametrize(
    ("name", "caution"),
    [
        ("kiln.odd.odd", "Some callers of kiln.odd.odd turned to kiln.odd.some instead."),
        ("kiln.bare.bare", None),
        ("kiln::Maybe::Defined", "Not every specialisation of Maybe has Defined."),
        ("kiln::Maybe::Has", None),
        ("kiln::Pile::Sink", None),
        ("kiln.anew.fill", "What had this name before became load"),
        ("kiln.anew.fill", "In code that is older, write kiln.anew.load."),
        ("kiln.shim.back", "so v2.0.0 lacks it. There, write kiln.shim.real."),
        ("kiln.same.engobe", None),
        ("kiln.pail.Pail.level", "Each instance sets level"),
    ],
)
def test_what_may_surprise_is_a_caution(ask, name, caution):
    found = ask(name)
    assert caution in found.caution if caution else found.caution is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("kiln/inner.h", "It is now internal, in native/inner.h. No successor"),
        ("kiln::Inner", "It is now internal, in native/inner.h. No successor"),
        ("kiln.cone.Cone.TABLE", "It is now private, as kiln.cone.Cone._TABLE."),
        ("kiln.cone.Cone.lean", "is a property in kiln: kiln/cython/cone.pxi, line 8."),
        ("kiln.cone.Cone.slump", "is a method in kiln: kiln/cython/cone.pxi, line 10."),
        ("kiln.core.Cone.size", "kiln/core.pyi"),
        ("vent_at", "vent_at is on 1 line of kiln"),
        ("kiln.worn.soot", 'kiln.worn.smut is deprecated: “"smut", "ash"”'),
        ("kiln.base.crack", "“All of `base` goes.”"),
        ("kiln.aged.ash", "It is deprecated: “Too dusty.”"),
        ("kiln.aged", "is a module in kiln: kiln/aged.py. Every release since v1.0.0 has it. It"),
        ("kiln.shim.back", "is an alias of real in kiln: kiln/shim.py, line 2."),
        ("kiln.sign.mark", "Its signature last changed by"),
        ("flue.ccc", "is a registered function"),
        ("kiln", "kiln is a module"),
        ("kiln::gas", "is a namespace in kiln"),
    ],
)
def test_the_summary_tells_what_is_particular(ask, name, words):
    assert words in ask(name).summary
    assert ask(name, limit=1).summary == ask(name).summary


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("::Level", "Level"),
        ("level.Level", "kiln.level.Level"),
        ("Maybe<Heap<int>>", "kiln::Maybe"),
        ("Maybe<int>::Has", "kiln::Maybe::Has"),
        ("Flue", "mid::Flue"),  # the most changed of those that went lately
        ("Grog", "kiln::Grog"),  # the uses in C++ are not those of the Java class
        ("Heap", "kiln::Heap"),
        ("Heap::Heap", "kiln::Heap::Heap"),
        ("Heap::~Heap", "kiln::Heap::~Heap"),
        ("Heap::operator[]", "kiln::Heap::operator[]"),
        ("Heap::operator*", "kiln::Heap::operator*"),
        ("Pile::Sink", "kiln::Pile::Sink"),
        ("Sink(long)", "kiln::Heap::Sink"),
        ("Salver.tilt", "kiln.tray.Tray.tilt"),  # it went while the class had another name
        ("kiln.tray.Salver.tilt", "kiln.tray.Tray.tilt"),
        ('"kiln/ops.h"', "kiln/ops.h"),
    ],
)
def test_a_name_is_understood_as_people_write_it(ask, typed, meant):
    found = ask(typed)
    assert (found.name, found.verified) == (meant, True)
    assert typed not in [other.name for other in found.others]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("::Level", "#include <kiln/ops.h>"),
        ("Local", None),
        ("flue.ccc", None),
        ("kiln", "import kiln"),
        ("kiln.front.rear.dish", "from kiln.front import rear"),
    ],
)
def test_only_what_users_can_reach_has_an_import(ask, name, line):
    assert ask(name).definition.import_ == line


def test_a_local_function_has_none_of_a_namesakes_changes(ask):
    found = ask("Local")
    assert {event.evidence.path for event in found.events} == {found.definition.path}


def test_what_callers_turned_to_brings_no_past_of_its_own(ask):
    found = ask("kiln.odd.odd")
    assert [(event.event, event.name) for event in found.events] == [
        ("added", "odd"),
        ("removed", "kiln.odd.odd"),
    ]
    assert (found.events[-1].likely, found.events[-1].support) == (True, 7)


@pytest.mark.parametrize("name", ["Cone.fake", "Cone.hidden", "Cone.local", "Cone.inner", "helper"])
def test_what_cython_hides_from_python_is_not_found(ask, name):
    assert ask(f"kiln.core.{name}").state == "unknown"


@pytest.mark.parametrize(
    ("function", "keyword", "state", "current"),
    [
        ("burn", "cone_no", "renamed", "no"),
        ("burn", "soak", "removed", None),  # what has its place has another default
        ("keep", "soak", "present", None),
        ("fire", "soak", "present", None),  # it takes any keyword
    ],
)
def test_a_refused_keyword_is_followed_in_its_function(ask, function, keyword, state, current):
    found = ask(f"TypeError: {function}() got an unexpected keyword argument '{keyword}'")
    assert (found.name, found.state, found.current) == (keyword, state, current)
    assert ("is now burn(no, hold=None, ramp=1)." in found.summary) == (function == "burn")


def test_a_bare_keyword_names_the_public_functions_that_lost_it(ask):
    found = ask("soak")
    assert (found.state, found.current) == ("unknown", None)
    assert "it depends on the function. kiln.burn.burn lost soak by" in found.caution
    assert found.summary.count("kiln.burn.burn") == 1
    assert ask("ramp").caution is None


def test_a_bound_field_has_no_first_release_where_its_class_was_open_before(ask):
    found = ask("kiln.bound.Lump.mass")
    assert (found.state, found.since) == ("present", None)
