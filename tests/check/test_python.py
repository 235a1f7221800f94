"""What is found in Python, what is left alone, and what `--fix` writes."""

import ast
import inspect
import random
import sys
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.code.calls import Call, misfits, parsed


def found(done):
    return [(each.name, each.state, each.current) for each in done.report.findings]


@pytest.fixture
def run_it(installed, monkeypatch):
    """Run code against a fresh import of the last release."""
    monkeypatch.syspath_prepend(installed / "python")

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "kiln"]:
            del sys.modules[name]

    def run(code):
        forget()
        exec(code, {})

    yield run
    forget()


VENT = ("kiln.gas.vent", "renamed", "kiln.fire.vent")
GAS = ("kiln.gas", "renamed", "kiln.fire")
SOOT = ("kiln.gas.soot", "removed", None)
HEAT = ("kiln.gas.Oven.heat", "renamed", "kiln.fire.Oven.warm")
OVEN = ("kiln.gas.Oven", "renamed", "kiln.fire.Oven")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import kiln\nkiln.gas.vent().upper", [VENT]),
        ("from kiln import gas as G\nG.soot()", [GAS, SOOT]),
        ("import kiln\ng = kiln.gas\ng.soot()", [GAS, SOOT]),
        ("from kiln.gas import *\nsoot()\nlen([])", [GAS, SOOT]),
        ("import kiln\nkiln.gas.Oven().heat(1)", [OVEN, HEAT]),
        ("import kiln\ndef f(o: 'kiln.gas.Oven | None'):\n o.heat(1)", [OVEN, HEAT]),
        ("import kiln\nclass A(kiln.gas.Oven):\n def f(self): self.heat(1)", [OVEN, HEAT]),
        ("import kiln\nclass A(kiln.gas.Oven):\n def heat(self): self.heat()", [OVEN]),
        ("import kiln\nkiln.fire.build().peek()", [("kiln.fire.Oven.peek", "deprecated", None)]),
        ("import kiln\nkiln.mix([])", [("kiln.mix", "signature", None)]),
        ("import kiln\nkiln.fire.Oven(size=2)", [("kiln.fire.Oven", "signature", "litres=")]),
        ("import kiln\nget_global_func('vent.open')", [("vent.open", "renamed", "flue.open")]),
        ("try:\n import kiln\nexcept ImportError:\n kiln = None\nkiln.gas.vent()", [VENT]),
        ("try:\n import kiln.gas\nexcept ImportError:\n raise SystemExit", [GAS]),
        ("import kiln\ndef f(kiln): kiln.gas.soot\ndef g(): kiln.gas.vent", [VENT]),
        ("import kiln\nclass A:\n kiln = 1\n def f(self): kiln.gas.vent", [VENT]),
    ],
)
def test_what_breaks_is_found(checked, code, expected):
    assert found(checked({"use.py": code})) == expected


@pytest.mark.parametrize(
    "code",
    [
        "import kiln\nkiln.fire.vent()  # kiln.gas.vent\n'kiln.gas.vent'\nprint('vent.open')",
        "import kiln\n[kiln.gas for kiln in []]\nlambda kiln: kiln.gas",
        "import kiln\ndef f():\n global kiln\n kiln = 1\nkiln.gas",
        "import kiln\ndef f():\n with open('') as kiln: kiln.gas",
        "from . import kiln\nkiln.gas",
        "from other import kiln\nkiln.gas",
        "try:\n from kiln import fire as f\nexcept ImportError:\n from kiln import gas as f\nf.a",
        "try:\n from kiln import gas\nexcept ImportError:\n gas = None\ngas.vent()",
        "import kiln\nv = kiln.gas.vent if hasattr(kiln, 'gas') else None",
        "import kiln\nif kiln.__version__ < '2':\n kiln.gas.vent()",
        "import kiln\nwith suppress(AttributeError):\n kiln.gas.vent()",
        "import kiln\ntry:\n kiln.mix([])\nexcept TypeError:\n pass",
        "import kiln\nkiln.gas = Fake()\nkiln.gas.vent()",
        "import kiln\nkiln.mix(*both)\nkiln.mix([], water=1)",
        "import kiln\no = kiln.fire.Oven()\no = other()\no.heat(1)",
        "import kiln\nget_global_func('vent.open', allow_missing=True)",
        "import kiln\nsettings.get_global('vent.open')",
        "import kiln\ndef get_global_func(key): ...\nget_global_func('vent.open')",
        "import kiln\nregister_func('vent.open', f)\nget_global_func('vent.open')",
    ],
)
def test_what_is_the_users_own_or_guarded_is_not(checked, code):
    done = checked({"use.py": code})
    assert found(done) == [] and done.patch() == b""


def test_a_package_of_the_users_with_the_same_name_is_not_the_projects(checked):
    assert found(checked({"kiln/__init__.py": "", "use.py": "import kiln\nkiln.gas"})) == []


@pytest.mark.parametrize("module", ["app", ".", ".compat", "app.compat"])
def test_a_package_that_the_users_own_module_hands_on_is_followed(checked, module):
    files = dict.fromkeys(["app/__init__.py", "app/compat.py"], "import kiln")
    files["app/use.py"] = f"from {module} import kiln\nkiln.gas.vent()"
    done = checked(files)
    assert found(done) == [VENT] and b"+kiln.fire.vent()" in done.patch()


def test_a_finding_has_its_place_in_characters_and_its_cause(checked):
    [finding] = checked({"a/use.py": "import kiln\n'é'; kiln.gas.soot()"}).report.findings
    assert (finding.path, finding.line, finding.column) == ("a/use.py", 2, 6)
    assert (finding.pr, finding.release, finding.fixable) == (5, "v2.0", False)


def test_what_cannot_be_decided_is_unknown(checked):
    report = checked({"use.py": "import kiln.lazy\nkiln.lazy.any\nkiln.never"}).report
    assert (report.checked, report.unknown, report.has_failed) == (3, 2, False)
    assert [each.name for each in report.undecided] == ["kiln.lazy.any", "kiln.never"]


def test_the_revisions_decide(checked):
    files = {"use.py": "import kiln\nkiln.gas.vent()\nkiln.mix([])"}
    assert found(checked(files, to="v1.0")) == []
    assert len(found(checked(files, from_="v1.0"))) == 2
    assert found(checked(files, from_="v2.0")) == []
    newer = checked({"use.py": "from kiln import tools"}, from_="v2.0", to="v1.0")
    assert found(newer) == [("kiln.tools", "removed", None)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from kiln import gas, mix\ngas.vent()", "from kiln import fire, mix\nfire.vent()"),
        ("import kiln.gas as g\ng.vent()", "import kiln.fire as g\ng.vent()"),
        ("import kiln\nkiln.gas.cone(1)", "import kiln\nimport kiln.tools\nkiln.tools.cone(1)"),
        (
            "from kiln import gas  # ours\ngas.cone(1)",
            "from kiln import fire  # ours\nfrom kiln import tools\ntools.cone(1)",
        ),
        (
            "from kiln.gas import (\n    Oven,  # hot\n    cone,\n)\n",
            "from kiln.fire import (\n    Oven,  # hot\n)\nfrom kiln.tools import cone\n",
        ),
        (
            "from kiln import gas\nfire = tools = 1\ngas.vent(), gas.cone(1)",
            "from kiln import fire as gas\nimport kiln.tools\nfire = tools = 1\n"
            "gas.vent(), kiln.tools.cone(1)",
        ),
        (
            "from kiln import gas\n__all__ = ['gas']",
            "from kiln import fire as gas\n__all__ = ['gas']",
        ),
        (
            "import kiln\no = kiln.gas.Oven(size=2)\nf'{o.heat(1)}'",
            "import kiln\no = kiln.fire.Oven(litres=2)\nf'{o.warm(1)}'",
        ),
    ],
)
def test_fixed_code_runs(checked, project, run_it, before, after):
    done = checked({"use.py": before})
    done.fix()
    assert (project / "use.py").read_text() == after
    assert found(done) == [] and done.report.fixed and done.patch() == b""
    run_it(after)


def test_a_name_that_another_file_imports_keeps_its_spelling(checked, project):
    checked({"base.py": "from kiln import gas\n", "use.py": "from base import gas\n"}).fix()
    assert (project / "base.py").read_text() == "from kiln import fire as gas\n"


def test_a_use_that_needs_a_person_keeps_its_import_and_is_still_found(checked, project):
    done = checked({"use.py": "from kiln import gas\ngas.vent()\ngas.soot()\n"})
    done.fix()
    expected = "from kiln import gas\nfrom kiln import fire\nfire.vent()\ngas.soot()\n"
    assert (project / "use.py").read_text() == expected
    assert found(done) == [GAS, SOOT] and done.patch() == b""


def test_a_name_is_not_moved_into_a_module_that_lacks_it(checked):
    done = checked({"use.py": "import kiln\nkiln.gas.never()"})
    assert [each.note for each in done.report.findings] == ["kiln.fire has no never."]
    assert done.patch() == b""


def imports_and_uses(chance):
    """A random way to import and use some names, of which one moves apart from the rest."""
    names = chance.sample(["Oven", "cone", "vent", "build"], chance.randint(1, 4))
    local = {name: chance.choice([name, f"my_{name}"]) for name in names}
    aliases = [name if local[name] == name else f"{name} as {local[name]}" for name in names]
    gaps = [", ", " ,", ",\n    ", ",  # note\n    ", "\n    , "]
    listed = "".join(chance.choice(gaps) + each for each in aliases[1:])
    statement = chance.choice(
        [
            "from kiln.gas import " + chance.choice([", ", ", \\\n  "]).join(aliases),
            f"from kiln.gas import ({chance.choice(['', chr(10)])}{aliases[0]}{listed}"
            + chance.choice([")", ",)", ",\n)", "\n)"]),
        ]
    )
    uses = ", ".join(local.values())
    return chance.choice(
        [
            f"{statement}\n{uses}\n",
            f"{statement}; {uses}",
            f"if True: {statement}\n{uses}\n",
            f"def f():\n\t{statement}  # why\n\treturn {uses}\nf()\n",
        ]
    )


def test_any_layout_of_an_import_is_mended(checked, project, run_it):
    chance = random.Random(0)
    files = {f"use{n}.py": imports_and_uses(chance) for n in range(150)}
    done = checked({path: text.encode() for path, text in files.items()})
    done.fix()
    assert found(done) == [] and done.report.skipped == []
    for path, before in files.items():
        run_it(after := (project / path).read_text())
        assert after.count("#") == before.count("#")


@given(
    st.lists(st.sampled_from(["a", "b", "c=1", "/", "*", "*r", "d", "e=1", "**k"]), unique=True),
    st.integers(0, 3),
    st.lists(st.sampled_from("abcdez"), unique=True, max_size=3),
)
def test_a_call_fits_exactly_when_python_takes_it(parameters, positional, keywords):
    order = ["a", "/", "b", "c=1", "*", "*r", "d", "e=1", "**k"]
    signature = f"def f({', '.join(sorted(parameters, key=order.index))})"
    if (function := parsed(signature)) is None:
        return
    exec(f"{signature}: pass", space := {})
    try:
        space["f"](*range(positional), **dict.fromkeys(keywords))
    except TypeError:
        assert misfits(Call(positional, tuple(keywords), False), function.args, 0)
    else:
        assert misfits(Call(positional, tuple(keywords), False), function.args, 0) == []


def test_all_of_pythons_syntax_is_read(checked):
    """The standard library's own modules, as if `sys` were the project."""
    modules = [ast, inspect, random, sys.modules["dataclasses"]]
    files = {f"m{n}.py": inspect.getsource(m).replace("sys", "kiln") for n, m in enumerate(modules)}
    files["match.py"] = dedent("""
        import kiln
        match kiln.fire:
            case [kiln.gas.Oven(), *rest] | {"a": (1 as rest), **others} if (n := 1): pass
    """)
    report = checked({path: text.encode() for path, text in files.items()}).report
    assert [each.path for each in report.findings] == ["match.py"] and report.skipped == []


@pytest.mark.parametrize(
    "code",
    [
        "if not 1:\n import kiln\nelse:\n import kiln\nkiln.gas.cone(1)",
        "if not 1:\n from kiln import gas\nelse:\n from kiln import gas\ngas.cone(1)",
        "import kiln\nif not 1:\n import kiln.tools\nkiln.gas.cone(1)",
        "import kiln\ndef f():\n kiln.mix\n from kiln import gas\n gas.cone(1)\nf()",
        "class A:\n from kiln import gas\nA.gas.vent()",
        "from kiln import gas\nimport typing\ndef f(a: typing.Any): pass\n"
        "f.__annotations__['a'] = list['gas.Oven']\ntyping.get_type_hints(f)",
        "import kiln\nkiln.gas.cone = lambda n: 7\nassert kiln.gas.cone(1) == 7",
    ],
)
def test_a_fix_holds_wherever_the_old_name_did(checked, project, run_it, code):
    done = checked({"use.py": code})
    done.fix()
    assert found(done) == [] and done.patch() == b""
    run_it((project / "use.py").read_text())


@pytest.mark.parametrize(
    "code",
    [
        "import kiln\nclass A(kiln.gas.Oven):\n def heat(self): super().heat(1)",
        "import kiln\nkiln.gas.Oven.heat = print\nkiln.gas.Oven().heat(1)",
        "def f():\n global gas\n from kiln import gas\ngas.cone(1)",
    ],
)
def test_what_cannot_be_rewritten_safely_is_left_for_a_person(checked, code):
    done = checked({"use.py": code})
    done.fix()
    assert [each.fixable for each in done.report.findings] == [False] and done.patch() == b""
