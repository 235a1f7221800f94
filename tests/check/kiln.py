"""Kiln, a made-up library, with one example of each way in which a name or a call can break."""

from tests.projects import Project

OVEN = '''
class Oven:
    """A chamber that holds its temperature for as long as a firing lasts."""

    def __init__(self, {size}=1):
        self.shelves = [[] for _ in range(3)]

    def {heat}(self, degrees):
        """Raise the chamber to a temperature, no faster than the ramp allows."""
        self.target = min(degrees, 1200)
        return self.target

    def peek(self):
        """{peek}"""
        return len(self.shelves)


def build() -> Oven:
    return Oven()
'''
CONE = '''
def cone(number):
    """The temperature at which a pyrometric cone bends."""
    return 1000 + 20 * number
'''
VENT = '''
def vent():
    """Open the flue until the smoke has cleared."""
    return "open" + " flue"
'''
SOOT = "\ndef soot():\n    return sorted({3, 1, 2})\n"
MIX = "def mix(recipe{more}):\n    return len(recipe)\n"
SHELF = """
#pragma once
namespace kiln {{
namespace {space} {{
/*! Holds pots on several levels, so that the heat reaches them all. */
struct {shelf} {{
  /*! Put a pot on the highest free level. */
  void {load}(int pot) {{ levels[used++] = pot; }}
  int Count() const {{ return used; }}
  int levels[8] = {{}};
  int used = 0;
}};
}}
}}
"""
PROBE = "inline int Probe(int channel) { return 900 + channel * channel; }\n"
BASE = "#pragma once\n#define {check}(x) ((x) ? 0 : throw 1)\nnamespace kiln {{\n{rest}}}\n"
RACK = "namespace kiln {\ntemplate <typename T> struct Row { T first; };\n"
KEPT = "inline int Version() { return 1; }\n"
REGISTER = (
    'KILN_REGISTER_GLOBAL("{0}").set_body([](int level) {{ return OpenVent(level * 2); }});\n'
)


def made(path):
    """The repository. `v1.0` has the old names, and `v2.0` the new."""
    repo = Project(path, "kiln")
    oven = {"size": "size", "heat": "heat", "peek": "Look inside."}
    shelf = {"space": "gas", "shelf": "Shelf", "load": "Load"}
    init = "from . import {}\nfrom .glaze import mix\n"
    first = repo.commit(
        "Begin (#1)",
        {
            "python/kiln/__init__.py": init.format("gas"),
            "python/kiln/gas/__init__.py": "from .oven import *\n",
            "python/kiln/gas/oven.py": OVEN.format(**oven) + CONE + VENT + SOOT,
            "python/kiln/glaze.py": MIX.format(more=""),
            "python/kiln/lazy.py": "def __getattr__(name):\n    return name\n",
            "include/kiln/gas/shelf.h": SHELF.format(**shelf),
            "include/kiln/base.h": BASE.format(
                check="ENSURE", rest=KEPT + PROBE + "struct Gauge { int bars; };\n"
            ),
            "include/clay/wedge.h": "#define WEDGE(x) x\n",
            "include/kiln/rack.h": RACK + "using Rack = Row<int>;\n}\n",
            "src/vent.cc": REGISTER.format("vent.open"),
            "src/registry.h": "struct Function { static Function GetGlobal(const char* name); };",
            "python/kiln/registry.py": "def get_global_func(name, allow_missing=False): ...\n",
            "tests/test_glaze.py": 'glaze = kiln.mix(["feldspar", "silica", "whiting"])\n',
            "tests/gauge.cc": "int bars = std::max(lowest, kiln::Gauge{reading}.bars);\n",
        },
    )
    repo.tag("v1.0", first)
    repo.commit(
        "Say fire, since not all of them burn gas (#2)",
        {
            "python/kiln/__init__.py": init.format("fire"),
            "python/kiln/gas/__init__.py": None,
            "python/kiln/gas/oven.py": None,
            "python/kiln/fire/__init__.py": "from .oven import *\n",
            "python/kiln/fire/oven.py": OVEN.format(**oven) + CONE + VENT + SOOT,
            "include/kiln/gas/shelf.h": None,
            "include/kiln/fire/shelf.h": SHELF.format(**shelf | {"space": "fire"}),
        },
    )
    oven |= {"size": "litres", "heat": "warm", "peek": ".. deprecated:: 2.0 It lets the heat out."}
    shelf |= {"space": "fire", "load": "Stack"}
    repo.commit(
        "Rename some members (#3)",
        {
            "python/kiln/fire/oven.py": OVEN.format(**oven) + CONE + VENT + SOOT,
            "include/kiln/fire/shelf.h": SHELF.format(**shelf),
            "src/vent.cc": REGISTER.format("flue.open"),
        },
    )
    probe = f"#pragma once\nnamespace kiln {{\nnamespace tools {{\n{PROBE}}}\n}}\n"
    repo.commit(
        "Gather the tools (#4)",
        {
            "python/kiln/fire/oven.py": OVEN.format(**oven) + VENT + SOOT,
            "python/kiln/tools.py": CONE,
            "include/kiln/tools.h": probe,
            "include/kiln/base.h": BASE.format(
                check="KILN_ENSURE", rest=KEPT + "struct Gauge { int bars; };\n"
            ),
        },
    )
    last = repo.commit(
        "Drop what nobody needs, and ask for water (#5)",
        {
            "python/kiln/fire/oven.py": OVEN.format(**oven) + VENT,
            "python/kiln/glaze.py": MIX.format(more=", water"),
            "include/kiln/base.h": BASE.format(check="KILN_ENSURE", rest=KEPT),
            "include/clay/wedge.h": None,
            "include/kiln/rack.h": RACK + "}\n",
            "tests/test_glaze.py": 'glaze = kiln.mix(["feldspar", "silica", "whiting"], 2)\n',
            "tests/gauge.cc": "int bars = std::max(lowest, reading);\n",
        },
    )
    repo.tag("v2.0", last)
    return repo
