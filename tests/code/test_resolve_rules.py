"""One made-up file for each rule that chooses between definitions, or between reasons for none."""

import pytest

from indexer.code.lineage import parts_of
from indexer.code.resolve import followed, import_line, python, resolve, scoped
from indexer.code.resolve.names import Name, Namespace, Reason, Symbol
from indexer.folder import DataFolder
from tests.projects import Project, outlined

GONE = {"kiln.py": "", "moved/__init__.py": "", "include/kiln/gone.h": ""}
PYTHON = {
    "python/kiln/__init__.py": "from .tune import tune\nfrom . import pots as jars",
    "tools/deep/kiln/__init__.py": "",
    "python/kiln/tune.py": "class tune:\n    def fine(): ...\ndef coarse(): ...",
    "python/kiln/jars.py": "def lid(): ...",
    "python/kiln/pots.py": "def rim(): ...\nsize = 1\ndef size(): ...\nkind = 1\nkind = 2",
    "python/kiln/fast.pyx": "",
    "python/kiln/mold/__init__.py": "from numpy import cast\nfrom .. import lazy as form",
    "python/kiln/mold/cast.py": "",
    "python/kiln/mold/form.py": "",
    "python/kiln/ring.py": "from .via import far\nfrom kiln.via.far import *",
    "python/kiln/unbound.py": """
        from kiln.unborn import Core
        from collections import OrderedDict
        @dataclass("kiln.Brick")
        class Brick: ...
        class Heir(Core): ...
        class Ledger(OrderedDict): ...
    """,
    "python/kiln/typed.pyi": "def stub(): ...",
    "python/kiln/late.py": "from .pots import rim\ndef rim(a=None): ...\nfrom .pots import size",
    "python/kiln/last.py": "from .pots import rim\ndef rim(a=None\n): ...",
    "python/kiln/via.py": "from kiln.jars.rim import x\nfar = numpy.far",
    "python/kiln/named.py": '@register_func("clay")\ndef make(): ...',
    "python/kiln/star/__init__.py": "from .inner import *",
    "python/kiln/star/inner/__init__.py": """
        from .used import x
        from .tool import tool
        from kiln.star.inner.whole import *
        from kiln.unused import y
    """,
    "python/kiln/star/inner/whole.py": "",
    "python/kiln/star/inner/used.py": "x = 1",
    "python/kiln/star/inner/tool.py": "def tool(): ...",
    "python/kiln/star/inner/unused.py": "",
    "python/kiln/sizes.py": "small = 1\n__all__ = [*sizes()]",
    "python/kiln/units.py": "from .sizes import *",
    "python/kiln/lazy/__init__.py": "def register(name, module): ...\ndef __getattr__(name): ...",
    "python/kiln/lazy/hinted.pyi": "",
    "python/kiln/plugin.py": """
        import kiln.lazy, atlas
        def register(name, module): ...
        register("own", "kiln.pots")
        atlas.register("foreign", "kiln.pots")
        kiln.lazy.register("lost", "kiln.nowhere")
        kiln.lazy.register("plain", make())
        kiln.lazy.register("ring", "kiln.lazy.ring")
        kiln.lazy.register("hinted", "kiln.pots")
    """,
    "python/kiln/hints.py": """
        from kiln.lazy.hinted import rim
        try:
            from kiln.lazy import maybe
        except ImportError: ...
    """,
    "python/kiln/classes.py": """
        import io, numpy, kiln.fast
        from .pots import rim as Maker
        class Base:
            def read(self): ...
            def shut(self): ...
            def shut(self, hard): ...
        class Stream(io.RawIOBase): ...
        Plain = Base
        class Mixed(Stream, Plain): ...
        class Twice(io.RawIOBase, io.TextIOBase): ...
        class Diamond(Mixed, Base, numpy.ndarray, Unseen): ...
        class Native(kiln.fast.Core): ...
        class Made(Maker): ...
        class Scoped:
            Base = Base
            class Inner(Plain): ...
        class Torn:
            def mend(self:
                ???
    """,
    "python/kiln/bound.py": """
        @register_object("kiln.Brick")
        class Brick: ...
    """,
    "tests/test_it.py": "from kiln import pots as ware",
}
CPP = {
    "include/kiln/brick.h": """
        struct BrickNode { int weight; void Fire() { Visit("kiln.Brick", "Fire", "weight"); } };
        struct BrickStack { int height; void Stack() { Visit("kiln.Stack", "height"); } };
        struct Wall { int width; void Lay() { Visit("kiln.Brick", "width"); } };
    """,
    "include/kiln/oven.h": """
        namespace clay { int Knead(); int Wedge(); struct Far { void Cool(); }; }
        namespace kiln {
        int Heat();
        int Heat(int to);
        using clay::Wedge;
        struct Base { void Open(); int size; };
        namespace all { using namespace clay; }
        namespace deep { struct Base : Base {}; struct Near : clay::Far {}; }
        using Ping = Pong;
        using Pong = Ping;
        template <typename T> struct Box;
        template <typename T> struct Box { void Fill(); };
        template <typename T> struct Box<T*> : Base {};
        template <typename T> struct Lone {};
        void Lone::Late() {}
        template <typename T> struct Bag { void Tie(); };
        }
    """,
    "include/kiln/ware.h": """
        namespace kiln {
        int Wedge();
        template <typename T> struct Bag<T*> {
    """
    + "\n" * 20
    + "}; }",
    "include/kiln/torn.h": "int Whole();\n\nint Torn();\n",
    "common/inner.h": """
        namespace kiln { int Heat(); int Inner(); namespace own { using namespace clay; } }
    """,
    "core/a.cc": """
        namespace kiln {
        int Heat() { return 1; }
        int Inner() { return 1; }
        int Local() {}
        struct Sub : Base { void Open(); int size; };
        namespace all { int Knead() {} }
        }
        KILN_REGISTER_GLOBAL("Vent").set_body(Open);
    """,
    "core/b.cc": """
        namespace kiln {
        int Local() {}
        struct Sub { int other; };
        struct Own { int n; };
        struct Heir : Own { int n; };
        }
    """,
}
JAVA = {
    "java/Base.java": "package org.base; public class Base { void cool() {} }",
    "java/Decoy.java": "package org.decoy; public class Base { void fake() {} }",
    "java/Oven.java": """
        package org.kiln;
        import org.decoy.Other;
        import org.base.*;
        public class Oven extends Base { void heat() {} void heat(int to) {} }
    """,
}


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    root = tmp_path_factory.mktemp("resolve-rules")
    repo = Project(root / "kiln", "kiln")
    repo.commit("Begin", GONE | PYTHON | CPP | JAVA)
    repo.commit(
        "Break", dict.fromkeys(GONE) | {"include/kiln/torn.h": "int Whole();\n\nint Torn(???"}
    )
    tree = outlined(DataFolder(root / "data"), repo).head

    def find(text, namespace=None):
        guess = "cpp" if "::" in text else "java" if text.startswith("org.") else "python"
        return resolve(tree, Name(text.removeprefix("::"), Namespace(namespace or guess)))

    return find


@pytest.mark.parametrize(
    ("name", "file", "signature"),
    [
        ("kiln", "python/kiln/__init__.py", ""),  # the package nearest the root
        ("kiln.tune.coarse", "tune.py", "def coarse()"),  # in the module that a class hides
        ("kiln.tune.fine", "tune.py", "def fine()"),
        ("kiln.jars.rim", "pots.py", "def rim()"),
        ("kiln.fast", "fast.pyx", ""),
        ("kiln.typed.stub", "typed.pyi", "def stub()"),
        ("kiln.pots.size", "pots.py", "def size()"),  # the last binding wins
        ("kiln.late.rim", "late.py", "def rim(a=None)"),
        ("kiln.last.rim", "last.py", "def rim(a=None)"),
        ("kiln.via.x", "via.py", "from kiln.jars.rim import x"),
        ("kiln.classes.numpy", "classes.py", "import numpy"),
        ("kiln.star.used", "used.py", ""),  # importing from a submodule binds its name
        ("kiln.star.whole", "whole.py", ""),
        ("kiln.star.tool", "tool.py", "def tool()"),
        ("kiln.units.small", "sizes.py", "small"),
        ("kiln.lazy.hinted", "pots.py", ""),  # what is registered comes before its stub
        ("kiln.hints.rim", "pots.py", "def rim()"),
        ("kiln.hints.maybe", "hints.py", "from kiln.lazy import maybe"),
        ("kiln.classes.Base.shut", "classes.py", "def shut(self, hard)"),
        ("kiln.classes.Mixed.read", "classes.py", "def read(self)"),  # ours before the library's
        ("kiln.classes.Twice.close", "classes.py", "io.RawIOBase.close"),
        ("kiln.classes.Scoped.Base.read", "classes.py", "def read(self)"),
        ("kiln.classes.Scoped.Inner.read", "classes.py", "def read(self)"),
        ("kiln.bound.Brick.weight", "brick.h", "int weight"),
        ("kiln.unbound.Ledger.popitem", "unbound.py", "collections.OrderedDict.popitem"),
        ("kiln::Heat", "oven.h", "int Heat()"),  # the most public declaration
        ("kiln::Inner", "inner.h", "int Inner()"),
        ("kiln::Wedge", "ware.h", "int Wedge()"),  # and no alias
        ("kiln::Local", "a.cc", "int Local()"),
        ("kiln::Sub::Open", "a.cc", "void Open()"),  # an override is itself
        ("kiln::all::Knead", "oven.h", "int Knead()"),  # users see past what is local
        ("kiln::deep::Base::Open", "oven.h", "void Open()"),
        ("kiln::deep::Near::Cool", "oven.h", "void Cool()"),
        ("org.kiln.Oven.cool", "Base.java", "void cool()"),
    ],
)
def test_the_right_definition_is_chosen(find, name, file, signature):
    found = find(name)
    assert found.path.endswith(file)
    assert found.definition.signature == signature


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("moved", Reason.OUTSIDE),
        ("kiln.tune.none", Reason.MISSING),
        ("kiln.fast.any", Reason.UNPARSED),
        ("kiln.pots.jars", Reason.MISSING),  # only a package has submodules
        ("kiln.named.clay", Reason.MISSING),  # a registered string is no global
        ("kiln.star.unused", Reason.MISSING),
        ("kiln.via.far.x", Reason.OUTSIDE),
        *((f"kiln.lazy.{n}", Reason.RUN_TIME) for n in ("own", "foreign", "lost", "plain", "ring")),
        ("kiln.classes.Stream.__repr__", Reason.OUTSIDE),
        ("kiln.classes.Native.x", Reason.RUN_TIME),
        ("kiln.classes.Torn.mend", Reason.UNPARSED),
        ("kiln.bound.Brick.Fire", Reason.RUN_TIME),  # a method is no field
        ("kiln.bound.Brick.height", Reason.RUN_TIME),  # of a class with another string
        ("kiln.bound.Brick.width", Reason.RUN_TIME),  # or another name
        ("kiln.unbound.Brick.weight", Reason.MISSING),  # a plain decorator binds nothing
        ("kiln.unbound.Heir.x", Reason.RUN_TIME),  # its base is ours, and may be compiled
        ("kiln.mold.cast.x", Reason.MISSING),  # only a module bound over it casts doubt
        ("kiln.mold.form.x", Reason.RUN_TIME),
        ("kiln.ring.x", Reason.OUTSIDE),
        ("::Torn", Reason.UNPARSED),
        ("::Vent", Reason.MISSING),
        ("kiln::own::Knead", Reason.MISSING),  # users do not get that `using namespace`
        ("org.kiln.Oven.fake", Reason.MISSING),
    ],
)
def test_the_right_reason_is_given_for_none(find, name, reason):
    assert find(name).reason is reason


def test_a_header_is_found_only_by_its_whole_name_and_while_it_is_there(find):
    names = ["kiln/oven.h", "clay/oven.h", "kiln/gone.h"]
    assert [isinstance(find(each, "include"), Symbol) for each in names] == [True, False, False]


def test_an_own_field_comes_before_an_inherited_one_of_the_same_reach(find):
    assert find("kiln::Heir::n").definition.name == "kiln::Heir::n"


def test_an_alias_that_leads_outside_or_in_a_circle_stops_there(find):
    assert followed(find("kiln.via.far")).definition.name == "far"
    assert followed(find("kiln::Ping")).definition.name == "kiln::Pong"


def test_ancestors_are_listed_once_and_through_aliases(find):
    names = [each.definition.name for each in python.bases(find("kiln.classes.Diamond"))]
    assert names == ["Diamond", "Mixed", "Base", "Stream"]


def test_a_name_in_a_test_is_read_by_its_imports_or_else_as_a_whole_name(find):
    rim = find("kiln.pots.rim")
    for written in "ware.rim", "kiln.pots.rim":
        assert rim.is_same(python.resolve_in(rim.tree, "tests/test_it.py", written))
    assert not rim.is_same(find("kiln.pots.size"))


@pytest.mark.parametrize(
    ("name", "is_partial"),
    [
        ("kiln::Box::Fill", False),
        ("kiln::Lone::Late", False),
        ("kiln::Sub::Open", False),
        ("kiln::Bag::Tie", True),
    ],
)
def test_only_a_specialisation_with_no_base_can_lack_a_member(find, name, is_partial):
    assert scoped.is_only_in_some_forms(find(name).tree, Name(name, Namespace.CPP)) == is_partial


def test_an_internal_header_is_included_by_its_path(find):
    name = Name("kiln::Inner", Namespace.CPP)
    symbol = find(name.text)
    assert import_line(symbol.tree, name, symbol) == '#include "common/inner.h"'


def test_a_name_covers_every_overload_and_declaration(find):
    assert len(parts_of(find("kiln::Heat"))) == 4
    assert len(parts_of(find("kiln::Inner"))) == 2
    assert len(parts_of(find("kiln::Local"))) == 1
