"""`def:`, qualified `symbol:` and completion, which read the symbol table."""

import pytest

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone
from indexer.search.completion import complete_symbols
from indexer.search.search import search
from tests.indexes import add_mails
from tests.projects import Project, filled


def pool(name="take", size=1, capacity=8):
    return f"""
        import os

        class Pool:
            def {name}(self, wanted):
                found = self.free.pop(wanted)
                self.used.append(found)
                self.count += {size}
                return found

            def capacity(self):
                return {capacity}
        """


def header(name, size):
    return f"namespace kit {{\ninline int {name}() {{\n  return {size};\n}}\n}}\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    repo = Project(tmp_path_factory.mktemp("definitions") / "kit")
    repo.commit(
        "Start (#1)",
        {
            "kit/__init__.py": "from .pools import *\nfrom . import old\n",
            "kit/pools.py": pool(),
            "kit/old.py": "from .inner import spare\n",
            "kit/inner.py": "def spare():\n    return 1\n",
            "other/__init__.py": "def take():\n    return 1\n",
            "ops/__init__.py": "from .scale import *\n",
            "ops/scale.py": "def scale(): ...\ndef scale3d(): ...\n",
            "app/__init__.py": "numpy.array(arrange)\n",
            "include/kit/pool.h": header("Size", 1),
        },
    )
    repo.commit("Body (#2)", {"kit/pools.py": pool(size=2), "NOTES": "take\n"})
    repo.commit("Neighbour (#3)", {"kit/pools.py": pool(size=2, capacity=9)})
    repo.commit("Namesake (#4)", {"other/__init__.py": "def take():\n    return 2\n"})
    repo.commit("Spare (#5)", {"kit/inner.py": "def spare():\n    return 2\n"})
    repo.git("tag", "v1.0.0")
    repo.commit("Rename (#6)", {"kit/pools.py": pool("borrow", 2, 9)})
    repo.commit("Later (#7)", {"kit/pools.py": pool("borrow", 3, 9)})
    repo.commit("Test (#8)", {"tests/test_pool.py": "def take():\n    pass\n"})
    repo.commit("Native (#9)", {"include/kit/pool.h": header("Size", 2)})
    repo.commit("Drop (#10)", {"kit/old.py": None, "kit/__init__.py": "from .pools import *\n"})
    return repo


@pytest.fixture(scope="module")
def mirrored(project):
    folder = DataFolder(project.path.parent / "mirrored")
    fill_from_clone(folder, project.path, project.name)
    return Snapshot.open(folder)


@pytest.fixture(scope="module")
def mailed(project):
    return add_mails(DataFolder(project.path.parent / "mailed"), map(project.mail, project.dates))


def found(snapshot, query):
    response = search(snapshot, query, limit=0)
    assert response.total_exact
    assert response.total == len(response.results)
    return sorted(result.pr for result in response.results)


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("def:take", [1, 2, 4, 6, 8]),
        ("def:Pool.take", [1, 2, 6]),
        ("def:pool.TAKE", [1, 2, 6]),
        ("def:pool.TAKE case:yes", []),
        ("def:borrow", [1, 2, 6, 7]),
        ("def:Pool.bor*", [1, 2, 6, 7]),
        ("def:Pool", [1, 2, 3, 6, 7]),
        ("def:kit::Size", [1, 9]),
        ("symbol:kit.Pool.borrow", [1, 2, 6, 7]),
        ("symbol:kit.old.spare", [1, 5]),
        ("symbol:borrow", [6]),
        ("added:kit.Pool.borrow", []),
        ("def:Pool -def:capacity", [2, 6, 7]),
        ("def:Pool def:take", [1, 2, 6]),
        ("def:capacity OR def:Size", [1, 3, 9]),
        ("def:take path:NOTES", []),
        ("path:pools.py -symbol:Pool.take", [3, 7]),
    ],
)
def test_a_definition_is_changed_wherever_inside_it_the_lines_are(mirrored, query, numbers):
    assert found(mirrored, query) == numbers


def test_without_a_mirror_only_the_defining_line_counts(mailed):
    assert found(mailed, "def:take") == [1, 6, 8]


def test_the_excerpt_is_where_the_change_begins(mirrored):
    (file,) = search(mirrored, "def:take pr:2").results[0].files

    assert (file.path, file.change) == ("kit/pools.py", "rewritten")
    assert [(line.side, line.number, line.text.strip()) for line in file.lines] == [
        ("removed", 7, "self.count += 1"),
        ("added", 7, "self.count += 2"),
    ]


def offered(snapshot, prefix):
    return {each.value: each.gone for each in complete_symbols(snapshot, prefix)}


@pytest.mark.parametrize(
    ("prefix", "names"),
    [
        ("kit.p", {"kit.Pool": False, "kit.pools": False}),
        ("kit.pools.", {"kit.pools.Pool": False}),
        ("ops.s", {"ops.scale": False, "ops.scale3d": False}),
        ("kit.ol", {"kit.old": True}),
        ("kit.old.", {"kit.old.spare": True}),
        ("kit.Pool.t", {"kit.Pool.take": True}),
        ("Pool.b", {"Pool.borrow": False}),
        ("kit::s", {"kit::Size": False}),
        ("kit.arr", {}),
        ("numpy.arr", {"numpy.array": False}),
        ("borr", {"borrow": False}),
        ("kit.%", {}),
    ],
)
def test_completion_offers_the_members_that_a_scope_has_or_had(mirrored, prefix, names):
    assert offered(mirrored, prefix) == names


def test_without_a_mirror_completion_offers_only_what_was_written(mailed):
    assert offered(mailed, "numpy.arr") == {"numpy.array": False}
    assert offered(mailed, "self.") == dict.fromkeys(
        ["self.free", "self.used", "self.count"], False
    )
    assert offered(mailed, "kit.Po") == {}


def test_a_bare_name_is_spelled_as_in_the_code_and_marked_if_gone(sample):
    assert offered(sample, "pagedk") == {"PagedKVCache": False}
    assert offered(sample, "enable_trac") == {"enable_tracing": True}
    assert offered(sample, "loom.nd.arr") == {"loom.nd.array": True}


def test_a_member_that_is_written_in_its_scope_comes_before_a_common_word(tmp_path, folder):
    repo = Project(tmp_path / "kit")
    prose = {f"notes{n}.txt": "kit with care\n" for n in range(3)}
    members = {"a.h": header("With", 1), "b.h": header("Size", 1), "c.cc": "int n = kit::Size();\n"}
    repo.commit("Start", prose | members)
    fill_from_clone(folder, repo.path, repo.name)

    assert list(offered(Snapshot.open(folder), "kit::")) == ["kit::Size", "kit::With"]


def test_a_plain_word_is_not_called_gone(tmp_path, folder):
    repo = Project(tmp_path / "kit")
    repo.commit("Start", {"a.py": "temp = 1\ntemp_dir = 2\n"})
    repo.commit("Hide", {"a.py": "def run():\n    temp = 1\n"})
    fill_from_clone(folder, repo.path, repo.name)

    assert offered(Snapshot.open(folder), "tem") == {"temp": False, "temp_dir": True}


def test_the_typed_case_makes_up_no_name(tmp_path):
    source = "class NDArray: ...\nndarray_cache = {}\n"
    snapshot = filled(tmp_path, {"Add arrays": {"kiln/arrays.py": ("", source)}}, {})
    assert offered(snapshot, "NDArr").keys() == {"NDArray", "ndarray_cache"}
