"""The outline of Python source."""

from textwrap import dedent

import pytest

from indexer.code.languages import outline
from indexer.code.outline import Import, Language


def read(source):
    return outline(Language.PYTHON, dedent(source).lstrip("\n").encode())


def named(source):
    return {each.name: each for each in read(source).definitions}


def kinds(source):
    return [(each.name, each.kind) for each in read(source).definitions]


POOL = '''
    # Holds things.
    @final
    class Pool(base.Store[int], metaclass=Meta):
        """A pool."""

        LIMIT = 4
        size: int = 0

        def __init__(self, size):
            local = self.items = []
            if size:
                self.a, self.b = 1, 2
            self.items = None

        @property
        def empty(self):
            return True

        @empty.setter
        def empty(self, value):
            pass

        class Slot:
            async def take(
                self,
                size = 1,  # at least
                *, sep: str=',',
            ) -> "Item":
                def inner():
                    pass

        get = Slot.take


    def _helper():
        pass
'''


def test_a_class_and_its_members_but_no_locals():
    assert kinds(POOL) == [
        ("Pool", "class"),
        ("Pool.LIMIT", "constant"),
        ("Pool.size", "property"),
        ("Pool.__init__", "method"),
        ("Pool.items", "property"),
        ("Pool.a", "property"),
        ("Pool.b", "property"),
        ("Pool.empty", "property"),
        ("Pool.empty", "property"),
        ("Pool.Slot", "class"),
        ("Pool.Slot.take", "method"),
        ("Pool.get", "alias"),
        ("_helper", "function"),
    ]


def test_the_fields_of_a_definition():
    found = named(POOL)
    pool, take = found["Pool"], found["Pool.Slot.take"]
    assert (pool.first, pool.line, pool.last) == (1, 3, 32)
    assert (pool.bases, pool.decorators) == (("base.Store",), ("final",))
    assert (take.first, take.last, found["Pool.Slot"].last) == (24, 30, 30)
    assert take.signature == 'async def take(self, size=1, *, sep: str = ",") -> "Item"'
    assert found["Pool.get"].target == "Slot.take"
    assert [name for name, each in found.items() if each.private] == ["_helper"]


def test_only_what_an_import_leaves_behind():
    source = """
        import os
        try:
            fast = load()
        except OSError:
            def fast(): pass
        if TYPE_CHECKING:
            from typing import Any
        else:
            Any = object
        with lock:
            a, (b, *c) = pair
        class Gone:
            x = 1
        del Gone, os
        if __name__ == '__main__':
            args = parse()
    """
    assert [name for name, _ in kinds(source)] == ["fast", "fast", "Any", "a", "b", "c"]
    assert named(source)["a"].kind == "constant"
    assert read(source).imports == ()
    assert kinds("a = 1\ndel a\ndef a(): pass") == [("a", "function")]


def test_imports():
    source = """
        import a.b, a.b as c
        from ..a import (b as c,
                         d)
        try:
            from . import *
        except ImportError:
            pass
    """
    assert read(source).imports == (
        Import("a", "a", "", 1),
        Import("c", "a.b", "", 1),
        Import("c", "..a", "b", 2),
        Import("d", "..a", "d", 3),
        Import("*", ".", "", 5, optional=True),
    )


@pytest.mark.parametrize(
    ("source", "exports", "dynamic"),
    [
        ("x = 1", None, False),
        ('__all__ = ["a"] + ["b"]\n\n__all__ += ("c",)', ("a", "b", "c"), False),
        ('__all__ = ["a"]\n__all__.extend(["b"])\n__all__.remove("a")', ("b",), False),
        ('__all__ = ["a"]\n__all__ += other.__all__\n__all__.append("b")', None, True),
        ("__all__ = [name for name in dir()]", None, True),
        ("def __getattr__(name): pass", None, True),
        ("if not t.TYPE_CHECKING:\n    def __getattr__(name): pass", None, True),
        ("class A:\n    def __getattr__(self, name): pass", None, False),
        ("def add(name):\n    globals()[name] = 1", None, True),
        ("def get(name):\n    return globals()[name]  # globals()[name] = 1", None, False),
        ("setattr(sys.modules[__name__], name, 1)", None, True),
        ('ffi.fill("demo", __name__)', None, True),
        ('ffi.fill("demo.pool")', None, True),
        ('register_schedule("demo.pool")', None, False),
        ("log = logging.getLogger(__name__)", None, False),
    ],
)
def test_exports_and_names_made_at_run_time(source, exports, dynamic):
    assert (read(source).exports, read(source).dynamic) == (exports, dynamic)


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ('@deprecated("f", "g")\ndef f(): pass', '"f", "g"'),
        ("@util.deprecated\ndef f(): pass", ""),
        ('@deprecated_argument("x")\ndef f(x): pass', None),
        ('def f():\n """Do.\n\n .. deprecated:: 2\n    Use g.\n\n More."""', "2 Use g."),
        ('def f():\n warnings.warn("Use " "g.", DeprecationWarning)', "Use g."),
        ('def f(x):\n if x:\n  warn("x is deprecated")', None),
        ('def f(x):\n """Do.\n\n Parameters\n ---\n x : int\n  Deprecated.\n """', None),
        ('def f():\n """Drop the deprecated names."""', None),
    ],
)
def test_deprecation_is_about_the_whole_function(source, note):
    assert named(source)["f"].deprecated == note


def test_functions_registered_under_a_string():
    source = """
        @ffi.register_func("demo.add")
        def add(a, b):
            return a + b

        @register_object("demo.Pool")
        class Pool: pass

        register_func("demo.sub", sub)
        get_global_func("demo.mul")
        unregister("demo.div", div)
        register("not a name", f)
    """
    found = [each for each in read(source).definitions if each.kind == "registered"]
    assert [(each.name, each.first, each.last) for each in found] == [
        ("demo.add", 1, 3),
        ("demo.sub", 8, 8),
    ]


FUNCTION = '''
def f(a):
    """Do it."""
    if a:  # why
        a = g(a, 'x y')
        a += 1
    return (a + 1) * 2
'''


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("def f", "def g", ["signature"]),
        ("Do it.", "Do\n    it.\n    ", []),
        ("Do it", "Do that", ["doc"]),
        ("g(a, 'x y')", '(\ng(\n  a,\n  "x y",\n))', []),
        ("x y", "xy", ["body"]),
        ("why", "how", ["body"]),
        ("# why", "# w\n        # hy", []),
        ("return", "# return", ["body"]),
        ("        a += 1", "    a += 1", ["body"]),
        ("(a + 1)", "a + 1", ["body"]),
    ],
)
def test_each_edit_changes_its_own_hash(old, new, changed):
    [before], [after] = read(FUNCTION).definitions, read(FUNCTION.replace(old, new)).definitions
    fields = ["signature", "body", "doc"]
    assert [each for each in fields if getattr(before, each) != getattr(after, each)] == changed


def test_the_body_of_a_class_leaves_out_its_members():
    body = named(POOL)["Pool"].body
    assert named(POOL.replace("return True", "return False"))["Pool"].body == body
    assert named(POOL.replace("LIMIT = 4", "LIMIT = 4; check()"))["Pool"].body != body


def test_a_fault_costs_only_its_own_block():
    found = read("class A:\n  def a(self): pass\n  def b(self:\n    x = (\n  def c(self): pass\n")
    assert {"A", "A.a", "A.c"} <= {each.name for each in found.definitions}
    assert found.broken == ((3, 4),)


def test_a_definition_in_a_string_is_text():
    assert kinds('x = """\n\ndef f():\n    pass\n"""\nprint "Python 2"\ny = [\n1]') == [
        ("x", "constant"),
        ("y", "constant"),
    ]
