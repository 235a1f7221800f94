"""How a commit's page lists the symbols of made-up changes, and where each one opens."""

from posixpath import basename

import pytest

from indexer.answers import search, show
from indexer.search.lookup import with_id
from tests.history.test_successors import function, header, py
from tests.projects import filled

POT = "class {}:\n" + "".join(f"    def m{at}(s): return s.seal{at}\n" for at in range(9))
FIRE = "void Fire(int a) { Load(a); Light(gas); Wait(hours); }"
COMMITS = {
    "Turn a directory into a package": {
        "loose/a.py": ("def early(): ...\n", None),
        "loose/__init__.py": (None, ""),
        "loose/b.py": (None, "class Late: ...\n"),
    },
    "Move a function, and cut its end": py(
        here=(function("roam", "a") + "    done()\n", ""),
        there=("N = 1\n", "N = 1\n" + function("roam", "a")),
    ),
    "Move a file, and drop a function": py(
        old=(function("stay", "b") + "def go(): ...\n", None), new=(None, function("stay", "b"))
    ),
    "Rename a class and a method, and re-sign another": py(
        pot=(
            POT.format("Pot") + "    def a(s): return s.tip(over)\n    def b(s): ...\n",
            POT.format("Jar") + "    def z(s): return s.tip(over)\n    def b(s, n): ...\n",
        )
    ),
    "Add two headers": header("x", None, "struct X {};") | header("y", None, "struct Y {};"),
    "Register in Python": py(
        reg=("import kiln\n", '@register_func("kiln.made")\ndef _made(): ...\n')
    ),
    "Re-sign two, and swap them": py(
        swap=("def a(): ...\ndef b(): ...\n", "def b(n): ...\ndef a(n): ...\n")
    ),
    "Re-sign a definition, and drop its declaration": header("fire", "void Fire(int a);", "")
    | {"fire.cc": tuple(f"namespace kiln {{\n{t}\n}}\n" for t in (FIRE, "static " + FIRE))},
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("changed"), COMMITS, {})


def listed(snapshot, subject):
    """Each symbol as its change, its names, how many members went along, and the file it opens."""
    [hit] = [each for each in search(snapshot, f'"{subject}"').results if each.subject == subject]
    shown = show(snapshot, with_id(snapshot, hit.id)[0])
    paths = {file["index"]: basename(file["path"]) for file in shown["files"]}
    return [
        f"{group['change']} {each['old_name'] or ''}>{each['name']}"
        f" +{each['members']} {paths[each['file']]}"
        for group in shown["symbols"]
        for each in group["symbols"]
    ]


LISTS = {
    "Turn a directory into a package": [
        "removed >a +0 a.py",
        "removed >a.early +0 a.py",
        "added >loose +0 __init__.py",
        "added >loose.b +0 b.py",
        "added >loose.b.Late +0 b.py",
    ],
    "Move a function, and cut its end": ["moved kiln.here.roam>kiln.there.roam +0 here.py"],
    "Move a file, and drop a function": [
        "removed >kiln.old.go +0 new.py",
        "renamed kiln.old>kiln.new +1 new.py",
    ],
    "Rename a class and a method, and re-sign another": [
        "renamed kiln.pot.Pot>kiln.pot.Jar +9 pot.py",
        "renamed kiln.pot.Pot.a>kiln.pot.Jar.z +0 pot.py",
        "signature kiln.pot.Pot.b>kiln.pot.Jar.b +0 pot.py",
    ],
    "Add two headers": [
        "added >kiln/x.h +0 x.h",
        "added >kiln::X +0 x.h",
        "added >kiln/y.h +0 y.h",
        "added >kiln::Y +0 y.h",
    ],
    "Register in Python": ["added >kiln.made +0 reg.py", "added >kiln.reg._made +0 reg.py"],
    "Re-sign two, and swap them": [
        "signature >kiln.swap.b +0 swap.py",
        "signature >kiln.swap.a +0 swap.py",
    ],
    "Re-sign a definition, and drop its declaration": ["signature >kiln::Fire +0 fire.cc"],
}


@pytest.mark.parametrize("subject", LISTS)
def test_each_symbol_is_listed_once_and_opens_where_it_changed(snapshot, subject):
    assert listed(snapshot, subject) == LISTS[subject]
