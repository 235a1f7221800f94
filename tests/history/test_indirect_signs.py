"""Successors that no matched definition and no plain vote shows, and look-alikes that are none."""

import pytest

from indexer.answers import history
from indexer.history.report import Report
from tests.history.test_successors import calls, cpp_calls, function, header, py, registered
from tests.projects import filled


def small(*names):
    """Functions that are too unlike to be matched under another name."""
    return "".join(f"def {name}({name[::-1]}): return {hash_of(name)}\n" for name in names)


def hash_of(name):
    return " + ".join(str(ord(letter) * len(name)) for letter in name)


def renamed(*pairs):
    """A module in which each function keeps its code under a new name."""
    return tuple("".join(function(pair[side], pair[0][:3]) for pair in pairs) for side in (0, 1))


def string(name, code="Pour"):
    return f'KILN_REGISTER_GLOBAL("{name}").set_body_method(&Ladle::{code});\n'


def inside(namespace, text):
    return f"namespace kiln::{namespace} {{\n{text}\n}}\n"


LAZY = "def __getattr__(name): ...\n"
TRAY = "class Tray:\n" + "".join(f"    def {s}(self): return self.{s}_of\n" for s in "abcdef")
HEAT = "enum Heat { kLow, kHigh };"
CONES = "enum Cone {{\nkSoft = kOrtonSoft,\nkHard = kOrtonHard,\n{}\n}};\n"
CODES = "enum Code {{\n{}\nkOne = 1,\nkTwo = 2\n}};"
JAR = "struct JarNode {{ void {}(int a); }};\nstruct Jar {{ JarNode* operator->(); {} }};"
GLAZE = "Pot Glaze(Pot pot, Brush wide)"
SIEVE = "struct Sieve {{ {} }};"

COMMITS = {
    "Respell several": py(
        many=renamed(("dry_info", "dry_kind"), ("wet_info", "wet_kind")),
        last=(
            small("has_info", "get_info"),
            "def has_kind(*a, **b): ...\n" + "class get_kind: ...\n",
        ),
    ),
    "Respell one": py(
        once=renamed(("cut_wire", "cut_cord")),
        lone=(small("has_wire"), "def has_cord(*a, **b): ...\n"),
    ),
    "Respell against a guess": py(
        sure=renamed(("hot_data", "hot_form")),
        near=(function("put_data", "z"), function("put_away", "z", 2) + small("put_form")),
    ),
    "Drop wrappers": py(
        wrap=(
            small("real")
            + 'def thin(a, b=1):\n    """Old."""\n    warn("no")\n    return real(a, b=b)\n'
            + "def swapped(a, b):\n    return real(b, a)\n"
            + "def busy(a):\n    a.dry()\n    return real(a)\n",
            small("real"),
        )
    )
    | header(
        "wrap",
        "int Real(int a);\ninline int Thin(int a = 1) { return Real(a); }\n"
        "inline int Fixed(int a) { return Real(2); }\n#define KILN_OLD(x) KILN_NEW(x)\n"
        "#define KILN_NEW(x) x\n"
        + CONES.format("kMid = kOrtonMid")
        + CODES.format("kNil = kOrtonMid,"),
        "int Real(int a);\n#define KILN_NEW(x) x\n" + CONES.format("") + CODES.format(""),
    ),
    "Drop a stub": {"include/kiln/old/rack.h": ("#include <kiln/rack.h>\n", None)},
    "Drop a handle's method": header(
        "jar", JAR.format("Fill", "void Fill(Clay, Water, Salt);"), JAR.format("Fill", "")
    ),
    "Write callers anew": header(
        "api", "int KilnFuncGet(long, char);\nint KilnFuncPut();\nint KilnLidOpenWide();", ""
    )
    | cpp_calls("Check(KilnFuncGet(a, b));", "auto made = KilnNewFunctionGet({c});")
    | cpp_calls("Check(KilnFuncPut(a, b));", "x = KilnNewFuncPut({c}) + KilnOldFuncPut[d];")
    | cpp_calls("Check(KilnLidOpenWide(a, b));", "auto made = KilnLidOpen({c});"),
    "Drop a special class": header(
        "mould", "struct Mould {};\nstruct SlipMould {};", "struct Mould {};"
    )
    | cpp_calls("Check(SlipMould(a, b));", "auto made = Mould{c};"),
    "Leave the module": py(inner=(TRAY, ""), outer=("", "class Tray(Other): ...\n"))
    | {"kiln/__init__.py": ("from .inner import Tray\n", "from .outer import Tray\n")},
    "Leave the namespace": header(
        "unit", "namespace si { typedef int Unit; }\nusing si::Unit;", "using Unit = long;"
    ),
    "Turn to a using": {"include/kiln/vm.h": (inside("vm::old", "struct Pool { int a; };"), "")}
    | cpp_calls("old::Pool pool;", *["kiln::Pool pool;"] * 2),
    "Turn to the caller's namespace": {"include/kiln/c.h": ("struct Context { int a; };\n", "")}
    | {
        f"src/{file}.cc": tuple(
            inside("run", f"void Go({n} at) {{}}") for n in ("Context", "Place")
        )
        for file in "ab"
    },
    "Rename a namesake's uses": {
        "include/kiln/left.h": (inside("left", "struct Frame { int a; };"), ""),
        "include/kiln/right.h": tuple(
            inside("right", f"struct {n} {{ long b, c; }};") for n in ("Frame", "Border")
        ),
    }
    | {
        f"src/{file}.cc": tuple(
            inside("right", f"void Go({n} at) {{}}") for n in ("Frame", "Border")
        )
        for file in "cd"
    },
    "Rename a variable": header(
        "sieve", SIEVE.format("int mesh(); int size;"), SIEVE.format("int size;")
    )
    | cpp_calls("Put(first, mesh, last);", *["Put(first, size, last);"] * 2),
    "Rework one file": py(noisy=(small("shake", "stir"), small("stir")))
    | {
        "tests/noisy.py": tuple(
            f"import kiln\nf(kiln.noisy.{name}(1), {n})\npass\ng(kiln.noisy.{name}(2), {n})\n"
            for name, n in [("shake", 2), ("stir", 3)]
        )
    },
    "Write a helper": py(
        finder=(small("find"), ""),
        user=("from .finder import find\nx = find(1)\n", small("seek") + "x = seek(1)\n"),
    ),
    "Use another library": py(
        sums=(small("total"), ""),
        adds=("from .sums import total\nx = total(1)\n", "from math import fsum\nx = fsum(1)\n"),
    ),
    "Use Python's error": py(errors=("class Crack(Exception): ...\n", ""))
    | calls("f(a, kiln.errors.Crack, b)", *["f(a, RuntimeError, b)"] * 3),
    "Hide a shared name": py(table=("CONES = [1, 2]\n", "_CONES = [1, 2]\n"))
    | calls("f(kiln.table.CONES)", *["f(kiln.table._CONES)"] * 2),
    "Hide a name of one user": py(chart=("TEMPS = [3, 4]\n", "_TEMPS = [3, 4]\n"))
    | calls("f(kiln.chart.TEMPS)", "f(kiln.chart._TEMPS)"),
    "Drop what a package passed on": {
        "kiln/cmp/__init__.py": ("from .base import equal\n", ""),
        "kiln/cmp/base.py": (small("equal"), ""),
    }
    | calls("f(kiln.cmp.equal(1))", *["f(kiln.core.equal(1))"] * 2),
    "Turn to an import of a neighbour": py(forms=(small("old_form", "form"), small("form")))
    | calls("f(kiln.forms.old_form(1))", *["f(kiln.shop.form(1))"] * 2),
    "Drop an alias that was passed on": py(
        tools=(small("rib") + "Rib = rib\n", small("rib")), kit=("from .tools import *\n",) * 2
    ),
    "Drop a backend": py(gas=(function("light", "w") + "    gas()\n", "")),
    "Copy a string": {"g.cc": ("", string("vm.cache_size", "CacheSize"))},
    "Add siblings": py(fast=("", function("scan", "s", 2)), slow=("", function("stock", "t", 2))),
    "Add a twin": py(same=("", function("shelve", "v"))),
    "Drop the twin": py(same=(None, "")),
    "Drop a sibling": py(fast=(None, "")),
    "Merge a sibling": py(slow=(None, ""), takes=("", "from .plain import stock\n")),
    "Turn a setter into a getter": py(bin=(function("with_clay", "c"), function("clay", "c", 2))),
    "Swap a definition by macro": header("ops", "int wait_gate();", "")
    | {"src/ops.cc": ("DEFINE_OP(wait_gate)\n", "DEFINE_OP(open_gate)\n")},
    "Return another type": header("frame", "struct LetFrame { int a; };", "")
    | cpp_calls("LetFrame Let(Clay one, Water two);", *["Rack Bind(Clay one, Water two);"] * 2),
    "Drop a block's macro": header("decl", "#define DECLARE(a, b) void Visit()", "")
    | cpp_calls('DECLARE(Pot, "pot", Pot::size) {', *['Orton(Pot, "pot", Pot::size,'] * 2),
    "Ask for another string": {"h.cc": (string("vm.cache_warm", "Warm"), "")}
    | calls('get("vm.cache_warm")', 'get("vm.cache_size")'),
    "Delete classes that have namesakes": {
        "include/kiln/cold.h": tuple(
            inside("cold", f"using namespace kiln::hot;\n{own}")
            for own in ("struct Plan { void Go(); };\nstruct Cone { void Melt(); };", "")
        )
    },
    "Move a namesake": {
        "include/kiln/other.h": (
            None,
            inside("warm", "struct Plan { int a; };") + inside("hot", "struct Cone { long c; };"),
        )
    },
    "Rename in a hidden module": {
        "kiln/sort/__init__.py": ("from .rank import *\n",) * 2,
        "kiln/sort/rank.py": tuple(small("rank") + function(n, "r") for n in ("top", "best")),
    },
    "Move a package": {
        "kiln/hand/__init__.py": ("# Made by hand.\n", None),
        "kiln/hand/steps.py": (function("coil", "h"), None),
        "kiln/wheel/__init__.py": (None, "# Made by hand.\n"),
        "kiln/wheel/steps.py": (None, function("coil", "h")),
    }
    | calls("f(kiln.hand.steps.coil(1))", "f(kiln.wheel.steps.coil(1))"),
    "Move a definition, and leave its declaration": {
        "src/pass.cc": tuple(inside(n, GLAZE + " { return dip(pot, 3); }") for n in ("a", "b")),
        "include/kiln/b.h": ("", inside("b", f"{GLAZE};")),
    },
    "Drop the declaration": {"include/kiln/a.h": (inside("a", f"{GLAZE};"), "")},
    "Add a string": {"j.cc": ("", registered("vm.kv_store_remove_row"))},
    "Say what a string removes": {
        "i.cc": (
            string("vm.kv_store_remove", "A"),
            "",
        )
    }
    | calls('get("vm.kv_store_remove")(0)', 'row = kiln.table["vm.kv_store_remove_row"]'),
    "Drop options": {
        "CMakeLists.txt": ('option(USE_GAS "Gas" OFF)\noption(USE_OIL "Oil" OFF)\n', "# None.\n"),
        "config.cmake": ("set(USE_GAS OFF)\nset(USE_OIL OFF)\nif(USE_OIL)\n",) * 2,
    },
    "Drop a string's first word": {"e.cc": (string("vm.paged_cache_size", "CacheSize"), "")},
    "Swap strings of a family": {
        "f.cc": (string("vm.cache_reset"), string("vm.cache_drop", "Drop"))
    },
    "Leave a class behind": py(
        build=(TRAY.replace("Tray", "Load"), "class BisqueLoad(Load): ...\n"),
        base=("", TRAY.replace("Tray", "Load")),
    )
    | calls("f(kiln.build.Load(1))", "f(kiln.build.BisqueLoad(1))"),
    "Leave a neighbour behind": py(
        yard=(TRAY.replace("Tray", "Cart") + "class Van: ...\n", "class Van: ...\n"),
        shed=("", TRAY.replace("Tray", "Cart")),
    )
    | calls("f(kiln.yard.Cart(1))", "f(kiln.yard.Van(1))"),
    "Merge a header that has a using": {
        "include/kiln/info.h": (
            "#include <kiln/rack.h>\nusing kiln::memory::Pool;\nstruct A {};\nstruct B {};\n",
            None,
        )
    }
    | cpp_calls("#include <kiln/info.h>", *["#include <kiln/rack.h>"] * 2),
    "Drop a class's enum": header("oven", f"struct Oven {{ {HEAT} }};", "struct Oven {};"),
    "Rename a file in a string": calls(
        'open(d + "/old-cache.json")', *['open(d + "/new-cache.json")'] * 2
    ),
    "Move into a package": py(first=(function("blend", "p"), ""))
    | {"kiln/lazy/pug.py": (None, function("blend", "p"))},
    "Make the package lazy": {
        "kiln/lazy/__init__.py": ("# Eager.\n", LAZY),
        "kiln/lazy/pug.py": (None, None),
        "kiln/mill.py": (None, function("blend", "p")),
        "kiln/uses.py": (None, "from kiln.lazy import pug\n"),
    },
    "Move a class away": py(
        home=(TRAY.replace("Tray", "Bat"), ""), away=("", TRAY.replace("Tray", "Bat"))
    ),
    "Import it again": py(home=(None, "from .away import Bat\n")),
}
UNCHANGED = {
    "include/kiln/rack.h": "struct Rack {};\nint Orton(int cone = kOrtonMid);\nint open_gate();\n",
    "include/kiln/new.h": "int KilnNewFunctionGet(C c);\nint KilnLidOpen(C c);\n"
    "int KilnNewFuncPut(C c);\nint KilnOldFuncPut(D d);\n",
    "include/kiln/memory.h": inside("memory", "struct Pool { long b, c; void Take(); };")
    + "namespace kiln { using memory::Pool; }\n",
    "include/kiln/run.h": inside("run", "struct Place {};") + inside("walk", "struct Place {};"),
    "kiln/typed.py": "class Bare:\n    a: int\n    b: int = 1\n@mark\nclass Made:\n    a: int\n",
    "kiln/core.py": "def equal(*others): return all(others)\n",
    "kiln/shop.py": "from .forms import form\n",
    "kiln/wood.py": function("light", "w") + "    wood()\n",
    "kiln/plain.py": function("scan", "s") + function("stock", "t") + function("shelve", "v"),
    "include/kiln/other.h": inside("hot", "struct Plan { int a; };\nstruct Cone { long c; };"),
}
TAGS = {"Move a class away": "v2.0.0", "Import it again": "v3.0.0"}

PATTERN, FORWARDED = "the commit renamed others in the same way", "it only forwarded to this"
KINDRED = "the files that lost it gained this like name"
CALLERS, OTHER_NAME = "its callers turned to this", "this was another name for it"


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("indirect"), COMMITS, UNCHANGED, tags=TAGS)


@pytest.mark.parametrize(
    ("name", "current", "note"),
    [
        ("kiln.last.has_info", "kiln.last.has_kind", PATTERN),
        ("kiln.near.put_data", "kiln.near.put_form", PATTERN),
        ("kiln.wrap.thin", "kiln.wrap.real", FORWARDED),
        ("kiln::Thin", "kiln::Real", FORWARDED),
        ("KILN_OLD", "KILN_NEW", FORWARDED),
        ("kiln::Cone::kMid", "kOrtonMid", FORWARDED),
        ("kiln/old/rack.h", "kiln/rack.h", FORWARDED),
        ("kiln::Jar::Fill", "kiln::JarNode::Fill", FORWARDED),
        ("kiln::KilnFuncGet", "KilnNewFunctionGet", KINDRED),
        ("kiln.inner.Tray", "kiln.Tray", OTHER_NAME),
        ("kiln::si::Unit", "kiln::Unit", OTHER_NAME),
        ("kiln::vm::old::Pool", "kiln::memory::Pool", CALLERS),
        ("Context", "kiln::run::Place", CALLERS),
        ("kiln.errors.Crack", "builtins.RuntimeError", CALLERS),
        ("kiln.table.CONES", "kiln.table._CONES", CALLERS),
        ("kiln.cmp.base.equal", "kiln.core.equal", CALLERS),
        ("kiln.forms.old_form", "kiln.forms.form", CALLERS),
        ("kiln.build.Load", "kiln.build.BisqueLoad", CALLERS),
        ("kiln.yard.Cart", "kiln.shed.Cart", None),
        ("kiln/info.h", "kiln/rack.h", CALLERS),
        ("kiln.kit.Rib", "kiln.kit.rib", "it was an alias of this"),
        ('"vm.paged_cache_size"', "vm.cache_size", "its code is much the same"),
        ("kiln.slow.stock", "kiln.plain.stock", "its code is much the same"),
        ("kiln.sort.rank.top", "kiln.sort.best", None),  # `kiln.sort.rank` is a function
        ("kiln::a::Glaze", "kiln::b::Glaze", "its code is much the same"),
        ("kiln.same.shelve", "kiln.plain.shelve", "its code is much the same"),
        ('"vm.kv_store_remove"', "vm.kv_store_remove_row", KINDRED),
        ("kiln.first.blend", "kiln.mill.blend", None),
        ("old-cache.json", "new-cache.json", None),
    ],
)
def test_a_successor_is_found_and_its_basis_given(snapshot, name, current, note):
    found = history(snapshot, name)
    assert (found.current, found.events[-1].note) == (current, note), found.summary


@pytest.mark.parametrize(
    "name",
    [
        "kiln.last.get_info",  # the respelled name is a class
        "kiln.lone.has_wire",  # one rename is no pattern
        "kiln.wrap.swapped",
        "kiln.wrap.busy",
        "kiln::Fixed",
        "kiln::Code::kNil",  # it only borrowed a number
        "kiln::KilnFuncPut",  # two names are as like it
        "kiln::KilnLidOpenWide",  # the like name lacks its last word
        "kiln::SlipMould",  # the shorter name was there already
        "kiln::left::Frame",  # those callers meant their own namespace's
        "kiln::Sieve::mesh",  # those lines had a variable
        "kiln.noisy.shake",  # one file, reworked, turned to an unrelated name
        "kiln.finder.find",  # its one caller wrote a function for itself
        "kiln.sums.total",
        "kiln.chart.TEMPS",
        "kiln.gas.light",  # its namesake is for another fuel
        '"vm.cache_reset"',
        '"vm.cache_warm"',  # one line turned to another of its family
        "kiln::Oven::kLow",
        "kiln.fast.scan",  # its namesake is the older
        "kiln.bin.with_clay",
        "kiln::wait_gate",
        "kiln::LetFrame",  # another function returns that type
        "DECLARE",
        "kiln::cold::Plan",  # what moved later was a namesake
    ],
)
def test_a_look_alike_is_no_successor(snapshot, name):
    found = history(snapshot, name)
    assert (found.state, found.current, found.verified) == ("removed", None, True), found.summary


def test_a_deleted_class_whose_name_finds_another_has_a_caution(snapshot):
    found = history(snapshot, "kiln::cold::Cone")
    assert found.state == "present" and "It now finds kiln::hot::Cone." in found.caution


def test_a_caller_is_shown_if_only_an_early_part_of_the_name_changed(snapshot):
    lines = history(snapshot, "kiln.hand.steps.coil").caller.evidence
    assert lines.after.text == "f(kiln.wheel.steps.coil(1))"


def test_a_deleted_line_alone_is_no_example(snapshot):
    assert Report(history(snapshot, "kiln.same.shelve")).example is None


def test_an_option_that_is_only_set_has_gone(snapshot):
    assert [history(snapshot, n).state for n in ("USE_GAS", "USE_OIL")] == ["removed", "present"]


def test_a_bare_annotation_is_said_to_be_for_instances(snapshot):
    cautions = [
        history(snapshot, f"kiln.typed.{n}").caution for n in ("Bare.a", "Bare.b", "Made.a")
    ]
    assert cautions == ["Each instance sets a, so the class itself may lack it.", None, None]


def test_a_private_successor_has_a_caution(snapshot):
    assert "_CONES is private" in history(snapshot, "kiln.table.CONES").caution


def test_a_name_that_is_back_as_an_import_keeps_its_successor(snapshot):
    found = history(snapshot, "kiln.home.Bat")
    assert (found.state, found.current) == ("present", "kiln.away.Bat")


def test_hyphenated_words_are_a_path_if_that_is_asked(snapshot):
    assert history(snapshot, "old-cache.json", kind="path").kind == "path"
