"""Names are looked up as their language does. Python itself and a compiler are the judges."""

import json
import shutil
import subprocess
import sys
from itertools import product
from textwrap import dedent
from unittest.mock import Mock

import pytest

from indexer.code.resolve import import_line, names_of, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Reason, Symbol
from indexer.folder import DataFolder
from tests.projects import Project, outlined
from tests.repos import SUBMODULE, Entry

PYTHON = {
    "src/kiln/__init__.py": """
        from .ovens import *
        from .glaze import Glaze as Coat
        from .fire import fire
        from . import ovens as stoves
    """,
    "src/kiln/ovens.py": """
        from .base import *
        __all__ = ["Oven", "Stove"]
        class Oven(Base):
            def heat(self): ...
            warm = heat
        class Pit: ...
        Stove = Oven
    """,
    "src/kiln/base.py": """
        from kiln.glaze import *
        class Base:
            limit = 3
            def cool(self): ...
        def _hidden(): ...
    """,
    "src/kiln/glaze.py": "class Glaze: ...\ndef _hidden(): ...\nlimit = 1\ndel limit\n",
    "src/kiln/fire.py": """
        from collections import namedtuple
        def fire(): ...
        def heat(): ...
        Pit = namedtuple("Base", ["warm", "limit"])
    """,
    "src/kiln/shelf/rack.py": "from ..ovens import Pit\n",
}
DYNAMIC = {
    "src/kiln/lazy/__init__.py": "def register(name, module): ...\ndef __getattr__(name): ...\n",
    "src/kiln/plugin.py": 'import kiln.lazy\nkiln.lazy.register("coat", "kiln.glaze")\n',
    "src/kiln/bound.py": """
        import io, numpy
        class Tray(io.RawIOBase): ...
        from clay import register_object
        @register_object("kiln.Brick")
        class Brick: ...
        class Grid(numpy.ndarray): ...
    """,
    "src/kiln/odd/__init__.py": """
        from .tools import *
        from numpy import *
        try:
            from .tools import brush, absent
        except ImportError:
            brush = None
        from ..glaze import unseen
        from collections import namedtuple
        ring = loop
        loop = ring
        class Point(namedtuple("Point", "x y")): ...
        class Ouro(Boros): ...
        class Boros(Ouro): ...
        class Proxy:
            def __getattr__(self, name): ...
        class Failure(ValueError): ...
        class Native(_core.Object): ...
        from . import _core
        class Lid:
            @property
            def size(self): ...
            @size.setter
            def size(self, value): ...
            class Knob:
                def turn(self): ...
            class Grip(Knob): ...
    """,
    "src/kiln/odd/tools.py": "def brush(): ...\n",
    "src/kiln/odd/_core.pyx": "",
    "src/kiln/plain/__init__.py": "try:\n    from ..glaze import absent\nexcept Exception: ...\n",
    "src/__init__.py": "",
    "scripts/json.py": "",
    "src/kiln/sizes.py": "from .glaze import Glaze\nsmall = 1\n__all__ = [*sizes()]\n",
    "src/kiln/units.py": "from .sizes import *\n",
    "src/kiln/broken.py": "def whole(): ...\ndef torn(:\n    ???\n",
    "include/kiln/brick.h": """
        struct BrickNode {
          int weight;
          int secret;
          static constexpr const char* key = "kiln.Brick";
          template <typename V> void Visit(V* v) { v->Visit("weight", &weight); }
        };
    """,
}
CPP = {
    "include/kiln/oven.h": """
        namespace clay { struct Lump { int weight; }; int Knead(); }
        namespace kiln {
        using clay::Knead;
        namespace detail { struct Base { void Cool(); }; }
        struct Oven : detail::Base { void Heat(); };
        using Stove = Oven;
        enum Stage { kCold };
        enum class Mode { kFast };
        namespace all { using namespace clay; }
        }
    """,
}
JAVA = {
    "src/main/java/org/kiln/Base.java": "package org.kiln; public class Base { void cool() {} }",
    "src/main/java/org/kiln/gas/Oven.java": """
        package org.kiln.gas;
        import org.kiln.Base;
        public class Oven extends Base { void heat(int a) {} void heat(java.util.Date d) {} }
    """,
}
IMPORTER = """
import json, pkgutil, sys
def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True
print(json.dumps([name for name in json.load(sys.stdin) if exists(name)]))
"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("resolve")
    clay = Project(root / "clay", "clay")
    pinned = clay.commit("Begin", {"python/clay/__init__.py": "def register_object(key): ...\n"})
    clay.commit("Grow", {"python/clay/later.py": ""})
    repo = Project(root / "kiln", "kiln")
    modules = {".gitmodules": "path = deps/clay\n", "deps/clay": Entry(SUBMODULE, pinned)}
    repo.commit("Begin", PYTHON | DYNAMIC | CPP | JAVA | modules)
    return outlined(DataFolder(root / "data"), repo, clay).head


def find(tree, text, namespace=Namespace.PYTHON, overload=""):
    return resolve(tree, Name(text, namespace, overload))


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(dedent(text))


def test_a_python_name_resolves_if_and_only_if_it_imports(tree, tmp_path):
    write(tmp_path, PYTHON)
    words = "ovens stoves base glaze fire shelf rack Oven Stove Pit Base Glaze Coat"
    words = [*words.split(), "heat", "warm", "cool", "limit", "_hidden"]
    names = [".".join(["kiln", *parts]) for n in (1, 2, 3) for parts in product(words, repeat=n)]
    command = [sys.executable, "-B", "-c", IMPORTER]
    said = subprocess.check_output(
        command, input=json.dumps(names), text=True, cwd=tmp_path / "src"
    )
    ours = {name for name in names if isinstance(find(tree, name), Symbol)}
    assert len(ours) > 50
    assert ours == set(json.loads(said))


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_a_cpp_name_resolves_if_and_only_if_it_compiles(tree, tmp_path):
    write(tmp_path, CPP)
    scopes = ["", "Oven::", "Stove::", "Mode::", "all::", "all::Lump::"]
    leaves = ["Knead", "Cool", "Heat", "weight", "kCold", "kFast"]
    names = [f"kiln::{scope}{leaf}" for scope in scopes for leaf in leaves]
    uses = [f"auto x{at} = {'&' * (n[-5:-4] != 'k')}{n};" for at, n in enumerate(names)]
    source = "\n".join(["#include <kiln/oven.h>", "#line 1", *uses])
    command = ["g++", "-fsyntax-only", "-Iinclude", "-xc++", "-"]
    said = subprocess.run(command, input=source, text=True, capture_output=True, cwd=tmp_path)
    failed = {line.split(":")[1] for line in said.stderr.splitlines() if " error: " in line}
    compiling = {name for at, name in enumerate(names, 1) if str(at) not in failed}
    assert len(compiling) > 5
    assert {n for n in names if isinstance(find(tree, n, Namespace.CPP), Symbol)} == compiling


def test_a_java_name_is_inherited_through_imports_and_picked_by_its_parameters(tree):
    assert find(tree, "org.kiln.gas.Oven.cool", Namespace.JAVA).path.endswith("Base.java")
    heat = find(tree, "org.kiln.gas.Oven.heat", Namespace.JAVA, "(java.util.Date)")
    assert heat.definition.overload == "(Date)"
    assert find(tree, "org.kiln.gas.Oven.heat", Namespace.JAVA, "(long)").reason is Reason.MISSING


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kiln.ovens.Kettle", Reason.MISSING),
        ("kiln.Oven.boil", Reason.MISSING),
        ("kiln.lazy.anything", Reason.RUN_TIME),
        ("kiln.units.Glaze", Reason.RUN_TIME),  # a computed `__all__` seldom has what is imported
        ("kiln.bound.Brick.secret", Reason.RUN_TIME),
        ("kiln.bound.Grid.shape", Reason.OUTSIDE),
        ("kiln.bound.Tray.shape", Reason.MISSING),
        ("kiln.bound.numpy.zeros", Reason.OUTSIDE),
        ("kiln.broken.torn", Reason.UNPARSED),
        ("kiln.broken.other", Reason.MISSING),
        ("clay.later", Reason.MISSING),
        ("kiln.plain.absent", Reason.MISSING),  # an import that may fail shows nothing
        ("kiln.odd.zeros", Reason.OUTSIDE),
        ("kiln.odd.ring.x", Reason.RUN_TIME),
        ("kiln.odd.Ouro.x", Reason.MISSING),
        ("kiln.odd.Point.z", Reason.OUTSIDE),
        ("kiln.odd.Proxy.x", Reason.RUN_TIME),
        ("kiln.odd.Failure.x", Reason.MISSING),
        ("kiln.odd.Native.x", Reason.RUN_TIME),
        ("kiln.odd.Lid.__repr__", Reason.OUTSIDE),
        ("kiln.glaze.Glaze.x", Reason.MISSING),
        ("json", Reason.OUTSIDE),
        ("glaze", Reason.OUTSIDE),
    ],
)
def test_absence_is_proof_only_where_every_name_can_be_seen(tree, name, reason):
    assert find(tree, name).reason is reason


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("brush", "def brush()"),  # not what stands in for it
        ("unseen", "from ..glaze import unseen"),
        ("Point.x", "x"),
        ("Failure.args", "ValueError.args"),
        ("Lid.size", "def size(self)"),
        ("Lid.Grip.turn", "def turn(self)"),
    ],
)
def test_of_several_bindings_the_telling_one_is_found(tree, name, signature):
    assert find(tree, f"kiln.odd.{name}").definition.signature == signature


def test_names_made_at_run_time_are_found_through_their_registration(tree):
    assert find(tree, "kiln.lazy.coat.Glaze").path == "src/kiln/glaze.py"
    assert find(tree, "kiln.bound.Brick.weight").path == "include/kiln/brick.h"


def test_a_member_is_inherited_from_the_standard_library(tree):
    assert find(tree, "kiln.bound.Tray.readline").definition.target == "io.RawIOBase.readline"


def test_a_file_that_does_not_parse_keeps_its_other_symbols(tree):
    assert find(tree, "kiln.broken.whole").definition.line == 1


def test_a_name_is_not_proved_missing_while_a_hidden_submodule_may_make_it(tmp_path):
    repo = Project(tmp_path / "kiln", "kiln")
    files = {
        "kiln/__init__.py": "from . import plain as lazy",
        "kiln/plain.py": "",
        "kiln/lazy.py": "def __getattr__(name): ...",
    }
    repo.commit("Begin", files)
    head = outlined(DataFolder(tmp_path / "data"), repo).head
    assert find(head, "kiln.lazy.any").reason is Reason.RUN_TIME


def test_work_does_not_multiply_with_nested_namespaces_and_their_directives(tmp_path, monkeypatch):
    repo = Project(tmp_path / "kiln", "kiln")
    directives = "".join(f"using namespace n{n};\n" for n in range(3))
    nested = f"namespace kiln {{\n{directives}namespace gas {{\n{directives}int Heat();\n}}\n}}\n"
    repo.commit("Begin", {"include/kiln/gas.h": nested})
    head = outlined(DataFolder(tmp_path / "data"), repo).head
    monkeypatch.setattr(scoped, "declarations", Mock(wraps=scoped.declarations))
    assert find(head, "kiln::gas::Cool", Namespace.CPP).reason is Reason.MISSING
    assert scoped.declarations.call_count < 200


def test_a_submodule_is_read_at_its_pinned_commit(tree):
    assert find(tree, "kiln.bound.register_object").tree.repo == "clay"


@pytest.mark.parametrize(
    ("text", "namespace", "shortest", "line"),
    [
        ("kiln.ovens.Oven.heat", "python", "kiln.Oven.heat", "from kiln import Oven"),
        ("kiln.shelf.rack.Pit", "python", "kiln.ovens.Pit", "from kiln.ovens import Pit"),
        ("kiln::Stove::Heat", "cpp", "kiln::Oven::Heat", "#include <kiln/oven.h>"),
        ("kiln/oven.h", "include", "kiln/oven.h", "#include <kiln/oven.h>"),
        ("org.kiln.gas.Oven.heat", "java", "org.kiln.gas.Oven.heat", "import org.kiln.gas.Oven;"),
    ],
)
def test_a_symbol_has_a_shortest_name_and_a_way_to_import_it(tree, text, namespace, shortest, line):
    symbol = find(tree, text, Namespace(namespace))
    name = next(names_of(symbol))
    assert (name.text, import_line(symbol.tree, name, symbol)) == (shortest, line)
