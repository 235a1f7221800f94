"""What became of files that git's renames lose sight of. All the code is made up."""

import re

import pytest

from indexer.answers import Historian, open_snapshot
from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from tests.history.sources import steps
from tests.repos import SUBMODULE, Entry, Repo

LICENCE = "".join(f"// Line {n} of the licence that every file here carries.\n" for n in range(30))


def code(seed, count=12):
    """Lines that are no definitions, and that no other seed has."""
    return "".join(f"run_{seed}_step({n}, {seed * 3});\n" for n in range(count))


def functions(seed, value):
    """The same definitions for any value, with no line in common."""
    body = "int {0}{1}(int size) {{ return size * {0}_factor + {0}_offset + {0}_rest - {2}; }}\n"
    return "".join(body.format(seed, name, value) for name in ("Open", "Read", "Close"))


def includes(*paths):
    return "".join(f'#include "{path}"\n' for path in paths)


def went(old, text, homes, users=None):
    """The files before and after a commit that deletes one. `homes` and `users` give both."""
    return {old: (text, None)} | homes | (users or {})


def grown(seed, gained):
    return code(seed, 60), code(seed, 60) + gained


def new(seed, taken):
    return None, code(seed, 60) + taken


def turning(user, old, *news):
    return {user: (includes(old) + code("use"), includes(*news) + code("use"))}


COMMITS = [
    went("a/merged.sh", code("merged"), {"a/all.sh": grown("all", code("merged"))}),
    went("a/edited.cc", functions("pot", 1), {"a/pots.cc": grown("pots", functions("pot", 2))}),
    went(
        "a/split.cc",
        code("left", 30) + code("right", 20),
        {"a/left.cc": new("l", code("left", 30)), "a/right.cc": new("r", code("right", 20))},
    ),
    {"a/left.cc": (None, None), "b/left.cc": new("l", code("left", 30))},
    went("a/dropped.cc", code("drop", 20), {"a/rescue.cc": new("rescue", code("drop", 4))}),
    went(
        "a/cut.cc",
        code("cut", 20),
        {"a/timer.cc": new("timer", code("cut", 4))},
        turning("web/all.cc", "../a/cut.cc", "../a/timer.cc"),
    ),
    went(
        "a/listed.cu",
        code("listed", 20),
        {"a/kernel.cu": new("kernel", code("listed", 4))},
        {"CMakeLists.txt": ("add(${ROOT}/a/listed.cu)\n", "add(${ROOT}/a/kernel.cu)\n")},
    ),
    went(
        "a/types.h",
        code("types", 20),
        {"a/expr.h": new("expr", code("types", 4)), "a/dtype.h": (code("dtype"),) * 2},
        turning("a/t1.cc", "types.h", "expr.h")
        | turning("a/t2.cc", "types.h", "dtype.h")
        | turning("a/t3.cc", "types.h", "dtype.h"),
    ),
    went("a/same.cc", code("same", 20), {"b/same.cc": new("other", code("same", 7))}),
    went("a/kin.cc", code("kin", 20), {"b/kin.cc": grown("sibling", code("kin", 7))}),
    went("old/pool.h", code("poolh"), {"new/pool.h": (code("poolh"),) * 2})
    | went("old/pool.cc", code("pool"), {"new/pool.cc": (code("pool"),) * 2})
    | turning("a/pooled.cc", "old/pool.h", "new/pool.h"),
    went("a/copy.cc", code("copy"), {"b/copy.cc": (code("copy"),) * 2}),
    went("a/shim.h", includes("b/real.h"), {"b/real.h": (code("real"),) * 2})
    | turning("a/shimmed.cc", "a/shim.h", "b/real.h"),
    went("a/json.h", code("json"), {"b/parser.h": (code("parser"),) * 2})
    | turning("a/one.cc", "a/json.h", "b/parser.h")
    | turning("a/two.cc", "a/json.h", "b/parser.h"),
    went("a/text.h", code("text", 20), {"b/string.h": (code("s") + code("text", 4),) * 2})
    | turning("a/three.cc", "a/text.h", "b/string.h")
    | turning("a/four.cc", "a/text.h", "b/string.h"),
    {
        "a/stub.h": (code("stub", 40), includes("b/whole.h")),
        "b/whole.h": (None, code("stub", 40)),
    },
    {"a/stub.h": (None, None)},
    went("a/twice.h", code("twice", 20), {"b/twice.h": (code("t") + code("twice", 7),) * 2})
    | turning("a/five.cc", "a/twice.h", "b/twice.h"),
    *(
        went(
            f"{top}/wide.h",
            code(f"{top}main", 20) + code(f"{top}side", 8),
            {
                f"{top}/main.h": new(f"{top}m", code(f"{top}main", 20)),
                f"{top}/side.h": new(f"{top}s", code(f"{top}side", 8)),
            },
            turning(f"{top}/user.cc", "wide.h", *chosen),
        )
        for top, chosen in [("one", ["main.h"]), ("both", ["main.h", "side.h"])]
    ),
    went("a/cast.h", includes("b/any.h") + code("cast"), {"b/any.h": (code("any"),) * 2})
    | turning("a/six.cc", "a/cast.h", "b/any.h"),
    went("a/spare.h", code("spare"), {"b/fresh.h": (code("fresh"),) * 2})
    | {f"a/mixed{n}.cc": (includes("a/spare.h", "b/any.h"), includes("b/fresh.h")) for n in "12"},
    went("a/brief.sh", code("brief", 3), {"a/long.sh": grown("long", code("brief", 2))}),
    went("a/tiny.cc", code("tiny"), {"a/big.cc": grown("big", code("tiny"))}),
    went("a/big.cc", None, {"a/core.cc": (code("core", 99), code("core", 99) + code("big", 60))}),
    went("a/first.cc", code("first"), {"a/taken.cc": (None, code("first"))}),
    went("a/second.cc", code("second"), {"a/back.cc": (None, code("second"))}),
    {"a/taken.cc": (None, None), "a/back.cc": (None, None)},
    {"a/taken.cc": (None, code("stranger")), "a/back.cc": (None, code("second"))},
    went(
        "a/short.cc",
        f"{LICENCE}namespace kiln {{\n{code('short', 1)}",
        {"a/unrelated.cc": (None, f"{LICENCE}namespace kiln {{\n{code('un', 1)}")},
    ),
    went(
        "a/uses.py",
        "".join(f"import package_{n}\n" for n in range(5)) + code("uses", 2),
        {"a/too.py": grown("too", "".join(f"import package_{n}\n" for n in range(5)))},
    ),
]


@pytest.fixture(scope="module")
def tell(tmp_path_factory):
    root = tmp_path_factory.mktemp("files")
    repo = Repo(root / "kiln", "kiln")
    repo.commit("Begin", {path: old for each in COMMITS for path, (old, _) in each.items() if old})
    for files in COMMITS:
        repo.commit("Rework", {path: after for path, (_, after) in files.items()})
    fill_from_clone(DataFolder(root / "data"), repo.path, "kiln")
    return Historian(open_snapshot(root / "data")).history


@pytest.mark.parametrize(
    ("path", "current"),
    [
        ("a/merged.sh", "a/all.sh"),  # most of its lines
        ("a/edited.cc", "a/pots.cc"),  # its definitions, with no line as it was
        ("a/cut.cc", "a/timer.cc"),  # a part, which its includer turned to
        ("a/listed.cu", "a/kernel.cu"),  # or a build list
        ("a/same.cc", "b/same.cc"),  # a part, in a new namesake
        ("a/text.h", "b/string.h"),  # a part, in the old file that all its users chose
        ("old/pool.h", "new/pool.h"),  # an earlier copy, which its includer turned to
        ("old/pool.cc", "new/pool.cc"),  # with its header
        ("a/twice.h", "b/twice.h"),  # a part, in an old namesake that its includer turned to
        ("one/wide.h", "one/main.h"),  # the larger of two parts, which its includer chose
        ("a/shim.h", "b/real.h"),
        ("a/stub.h", "b/whole.h"),
        ("a/big.cc", "a/core.cc"),
        ("a/second.cc", "a/back.cc"),  # which was deleted and restored
    ],
)
def test_a_file_is_followed_to_the_one_that_has_its_code(tell, path, current):
    found = tell(path, "path")
    assert (found.state, found.current, found.verified) == ("renamed", current, True)


@pytest.mark.parametrize(
    ("path", "ending"),
    [
        ("a/split.cc", "Parts of it went to a/left.cc (now b/left.cc), a/right.cc."),
        ("a/dropped.cc", "Part of it went to a/rescue.cc."),
        ("a/kin.cc", "Part of it went to b/kin.cc."),
        ("a/types.h", ": its users turned to a/dtype.h. Part of it went to a/expr.h."),
        ("a/json.h", ": its users turned to b/parser.h."),
        ("a/copy.cc", ""),  # nothing shows that its twin took its place
        ("both/wide.h", "Parts of it went to both/main.h, both/side.h."),
        ("a/cast.h", ""),  # its includer only spelled out what it had got through it
        ("a/spare.h", ""),  # its includers changed two headers at once
        ("a/brief.sh", ""),  # two lines may be alike by chance
        ("a/first.cc", ""),  # another file has its new path now
        ("a/short.cc", ""),  # git pairs it by its licence and namespace
        ("a/uses.py", ""),  # imports are not its code
    ],
)
def test_a_file_with_no_one_successor_was_removed(tell, path, ending):
    found = tell(path, "path")
    assert (found.state, found.current) == ("removed", None)
    assert re.split(r"\d{4}-\d\d-\d\d\.? ?", found.summary)[-1] == ending


def test_a_small_part_need_not_go_where_most_of_a_file_does(tell):
    found = tell("a/tiny.cc")
    assert [to for _, _, to in steps(found)] == [None, "a/big.cc", "a/core.cc"]
    assert found.current is None
    assert found.summary.endswith("Whether its own code went along is not known.")


def split_project(root):
    """`kiln` gives its `ffi` folder to a submodule, which renames one file before v2.0.0 pins it
    and another afterwards. Then the submodule itself moves.
    """
    files = {f"src/{name}.cc": code(name) for name in ("trace", "error", "dtype")}
    ffi, kiln = Repo(root / "kiln-ffi", "kiln-ffi"), Repo(root / "kiln", "kiln")

    def pin(path, commit):
        return {".gitmodules": f"[submodule]\n\tpath = {path}\n", path: Entry(SUBMODULE, commit)}

    def rename(old, new):
        return ffi.commit("Rename", {f"src/{old}.cc": None, f"src/{new}.cc": code(old)})

    own = {"lint.sh": code("lint"), "setup.sh": code("mine"), "docs/README": "Made up.\n"}
    files["demo/dtype.cc"] = code("demo")
    first = ffi.commit("Begin", files | {"lint.sh": code("lint"), "setup.sh": code("theirs")})
    second, _ = rename("trace", "backtrace"), rename("error", "fault")
    inside = {f"ffi/{path}": text for path, text in files.items()}
    kiln.commit("Begin", inside | own | {"tools/make.sh": code("make")}, date="2023-01-01")
    split = dict.fromkeys([*inside, "setup.sh"]) | pin("deps/ffi", first)
    kiln.tag("v1.0.0", kiln.commit("Split", split, date="2024-02-01"))
    kiln.tag("v2.0.0", kiln.commit("Bump", pin("deps/ffi", second) | {"lint.sh": None}))
    kiln.commit("Tidy", {"deps/ffi": None} | pin("vendor/ffi", second))
    for repo in kiln, ffi:
        fill_from_clone(DataFolder(root / "data"), repo.path, repo.name)
    return open_snapshot(root / "data")


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    return split_project(tmp_path_factory.mktemp("split"))


@pytest.mark.parametrize(
    ("path", "at", "current"),
    [
        ("ffi/src/trace.cc", "v1.0.0", "deps/ffi/src/trace.cc"),
        ("ffi/src/trace.cc", "v2.0.0", "deps/ffi/src/backtrace.cc"),
        ("ffi/src/trace.cc", None, "vendor/ffi/src/backtrace.cc"),
        ("ffi/src/error.cc", None, "vendor/ffi/src/error.cc"),  # renamed after the pin
        ("vendor/ffi/src/trace.cc", None, "vendor/ffi/src/backtrace.cc"),
        ("ffi/src/dtype.cc", None, "vendor/ffi/src/dtype.cc"),  # and not its namesake in `demo`
        ("ffi/src", None, "vendor/ffi/src"),
        ("ffi", "v2.0.0", "deps/ffi"),
        ("ffi", None, "vendor/ffi"),
        ("setup.sh", None, None),  # the submodule's namesake has other code
        ("lint.sh", None, None),  # it had its own copy all along
    ],
)
def test_a_path_is_followed_into_a_submodule_up_to_its_pin(split, path, at, current):
    found = Historian(split, at).history(path, "path")
    assert (found.repo, found.current) == ("kiln", current)
    assert ("the submodule kiln-ffi" in found.summary) == bool(current)


def test_a_submodules_steps_come_last_and_have_paths_from_the_root(split):
    found = Historian(split).history("ffi/src/trace.cc")
    assert steps(found)[1:] == [
        ("moved", "ffi/src/trace.cc", "deps/ffi/src/trace.cc"),
        ("renamed", "vendor/ffi/src/trace.cc", "vendor/ffi/src/backtrace.cc"),
    ]
    assert [event.repo for event in found.events] == ["kiln", "kiln", "kiln-ffi"]
    assert " in kiln-ffi. That is in the submodule kiln-ffi, as src/backtrace.cc," in found.summary


def test_an_ending_is_sought_in_the_submodules_of_the_repository_asked(split):
    found = Historian(split, "v2.0.0").history("backtrace.cc")
    assert (found.name, found.state) == ("deps/ffi/src/backtrace.cc", "present")
    assert Historian(split).history("vendor/ffi/src/fault.cc").state == "unknown"


WRITTEN = [
    "../../ffi/src/trace.cc",
    "${KILN_HOME}/ffi/src/trace.cc",
    "3rdparty/kiln/ffi/src/trace.cc",
    "/srv/checkout/ffi/src/trace.cc",
    "3rdparty/kiln/vendor/ffi/src/trace.cc",
    '#include "../ffi/src/trace.cc"',
    "all.cc:3:10: fatal error: ../kiln/ffi/src/trace.cc: No such file or directory",
]
# A file's name alone may be anybody's, and `docs` is the project's own directory.
NOT_OURS = ["mine/setup.sh", "docs/tools/make.sh"]


@pytest.mark.parametrize("typed", WRITTEN)
def test_a_path_is_read_as_its_user_writes_it(split, typed):
    assert Historian(split).history(typed).current == "vendor/ffi/src/backtrace.cc"


def test_a_prefix_is_dropped_only_where_the_root_may_follow_it(split):
    tell = Historian(split).history
    assert [tell(typed).state for typed in NOT_OURS] == ["unknown", "unknown"]
    assert tell("3rdparty/kiln/setup.sh").state == "removed"
    assert tell("../make.sh", "path").name == "tools/make.sh"
