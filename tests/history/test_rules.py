"""Each rule of a text's history, on both sides of its threshold, from mail and from a tree.

One made-up repository holds every case, each in files of its own.
"""

from itertools import zip_longest
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.code.codebase import codebases
from indexer.folder import DataFolder
from indexer.history.names import name_history
from indexer.history.texts.pairing import pairs
from indexer.history.texts.votes import announced
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone
from indexer.parse.line_pairs import partners
from tests.history.sources import callers, function
from tests.indexes import add_mails
from tests.repos import Repo

PRESENT, UNKNOWN = ("present", None, None), ("unknown", None, None)


class Case(NamedTuple):
    steps: list[dict[str, str]]  # the files that commits #1, #2 and so on write
    tree: tuple  # the state, `current`, and the commit that ended the name
    mail: tuple | None = None  # if the answer differs without a tree


def keywords(name, count, first=0):
    return "".join(f"call{n}(x, {name}={n})\n" for n in range(first, first + count))


def reworked(name, count):
    return "".join(f"result{n} = {name}({n}, 'call', True)\n" for n in range(count))


CASES = {
    # The commit that did the rename wins over a stray line that went later.
    "out_info": Case(
        [
            {"a": keywords("out_info", 12), "b": keywords("out_info", 1, 50)},
            {"a": keywords("out_ty", 12)},
            {"b": keywords("unrelated", 1, 50)},
        ],
        ("renamed", "out_ty", 2),
    ),
    "in_two_goes": Case(
        [
            {"a": keywords("in_two_goes", 4), "b": keywords("in_two_goes", 2, 50)},
            {"a": keywords("in_one_go", 4)},
            {"b": keywords("in_one_go", 2, 50)},
        ],
        ("renamed", "in_one_go", 2),
    ),
    "cleared_up": Case(
        [
            {"a": keywords("cleared_up", 10), "b": keywords("cleared_up", 1, 50)},
            {"a": keywords("cleared_all", 10)},
            {"b": keywords("cleared_up2", 1, 50)},
        ],
        ("renamed", "cleared_all", 2),
    ),
    # Unless that line was written later, and became something else.
    "came_back": Case(
        [
            {"a": keywords("came_back", 10)},
            {"a": keywords("went_away", 10)},
            {"b": keywords("came_back", 1, 50)},
            {"b": keywords("came_back2", 1, 50)},
        ],
        ("renamed", "came_back2", 4),
    ),
    # A few callers that turned away earlier did not rename it.
    "early_few": Case(
        [
            {"a": keywords("early_few", 2), "b": keywords("early_few", 3, 50)},
            {"a": keywords("early_two", 2)},
            {"b": "pass\n"},
        ],
        ("removed", None, 3),
    ),
    "one_stray": Case(
        [
            {"a": keywords("one_stray", 10), "b": keywords("one_stray", 1, 50)},
            {"a": keywords("one_fresh", 10)},
        ],
        ("renamed", "one_fresh", 2),
    ),
    "two_strays": Case(
        [
            {"a": keywords("two_strays", 10), "b": keywords("two_strays", 2, 50)},
            {"a": keywords("two_fresh", 10)},
        ],
        PRESENT,
        ("renamed", "two_fresh", 2),
    ),
    # Without a tree, nine replaced lines beside one that stays are no rename.
    "nine_lines": Case(
        [
            {"a": keywords("nine_lines", 9), "b": keywords("nine_lines", 1, 50)},
            {"a": keywords("nine_fresh", 9)},
        ],
        PRESENT,
        UNKNOWN,
    ),
    "half_stays": Case(
        [
            {"a": keywords("half_stays", 10), "b": keywords("half_stays", 11, 50)},
            {"a": keywords("half_fresh", 10)},
        ],
        PRESENT,
        UNKNOWN,
    ),
    "late_three": Case(
        [
            {"a": keywords("late_three", 12)},
            {"a": keywords("late_fresh", 12)},
            {"b": keywords("late_three", 3, 50)},
        ],
        PRESENT,
        ("renamed", "late_fresh", 2),
    ),
    "late_four": Case(
        [
            {"a": keywords("late_four", 12)},
            {"a": keywords("late_newer", 12)},
            {"b": keywords("late_four", 4, 50)},
        ],
        PRESENT,
        UNKNOWN,
    ),
    "in_comment": Case(
        [{"a": keywords("in_comment", 2)}, {"a": "# in_comment\nx = 1  # in_comment\n"}],
        ("removed", None, 2),
    ),
    "still_defined": Case(
        [
            {"a": callers("still_defined", 12), "b": function("still_defined")},
            {"a": callers("still_fresh", 12)},
        ],
        PRESENT,
    ),
    # Chains are followed, and a successor that has gone is not offered.
    "ns.first": Case(
        [{"a": callers(f'attr("ns.{name}")')} for name in ("first", "second", "third")],
        ("renamed", "ns.third", 2),
    ),
    "dead_end": Case(
        [{"a": keywords("dead_end", 4)}, {"a": keywords("dead_ends", 4)}, {"a": "pass\n"}],
        ("removed", None, 2),
    ),
    # Code that stops spelling a dotted name has not ended it, unless a definition goes too.
    "obj.unused": Case(
        [{"a": callers("obj.unused"), "b": function("unused")}, {"a": "pass\n"}], UNKNOWN
    ),
    "obj.deleted": Case(
        [{"a": callers("obj.deleted"), "b": function("deleted")}, {"a": "pass\n", "b": "pass\n"}],
        ("removed", None, 2),
    ),
    "old.rescoped": Case(
        [{"a": callers("old.rescoped", 10)}, {"a": callers("new.rescoped", 10)}],
        ("renamed", "new.rescoped", 2),
    ),
    "old.exported": Case(
        [
            {"a": callers("old.exported", 10)},
            {"a": callers("new.exported", 10)},
            {"b": callers("old.exported", 1, 50)},
        ],
        PRESENT,
        UNKNOWN,
    ),
    # One paired line needs three signs, and the lines must mostly agree.
    "lone_alike": Case(
        [{"a": keywords("lone_alike", 1)}, {"a": keywords("lone_alike2", 1)}],
        ("renamed", "lone_alike2", 2),
    ),
    "lone_unlike": Case(
        [{"a": keywords("lone_unlike", 1)}, {"a": keywords("zzz", 1)}], ("removed", None, 2)
    ),
    "split_vote": Case(
        [
            {"a": keywords("split_vote", 4), "b": keywords("split_vote", 4, 50)},
            {"a": keywords("split_left", 4), "b": keywords("split_right", 4, 50)},
        ],
        ("removed", None, 2),
    ),
    # Callers that were reworked to use an older function show a replacement, not a rename.
    "swapped_out": Case(
        [{"a": callers("swapped_out", 4), "b": function("kin")}, {"a": reworked("kin", 4)}],
        ("removed", "kin", 2),
    ),
    "swapped_few": Case(
        [{"a": callers("swapped_few", 3), "b": function("kit")}, {"a": reworked("kit", 3)}],
        ("removed", None, 2),
    ),
    # A name ends with its definition, though its callers left before.
    "migrated": Case(
        [
            {"a": callers("migrated", 5), "b": function("migrated")},
            {"a": callers("arrival", 5)},
            {"b": "pass\n"},
        ],
        ("removed", "arrival", 3),
    ),
    # A name that is defined again starts a new life.
    "reborn": Case(
        [
            {"a": function("reborn") + callers("reborn", 12)},
            {"a": function("reborn2") + callers("reborn2", 12)},
            {"b": "reborn = 1\n"},
            {"b": "pass\n"},
        ],
        ("removed", None, 4),
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("rules")
    repo = Repo(root / "demo")
    repo.commit("Start", {"README": "A made-up project.\n"})
    for number, steps in enumerate(zip_longest(*(case.steps for case in CASES.values())), 1):
        files = {
            f"case{place}/{name}.py": f"CASE_{place}_{name} = 0\n\n{text}"
            for place, step in enumerate(steps)
            for name, text in (step or {}).items()
        }
        repo.commit(f"Step (#{number})", files)
    folder = DataFolder(root / "data")
    add_mails(folder, map(repo.mail, repo.dates))
    fill_from_clone(folder, repo.path)
    return Snapshot.open(folder), codebases(folder)["demo"], list(repo.dates)


def outcome(history):
    ends = (event.pr for event in history.events if event.event in ("renamed", "removed"))
    return history.state, history.current, next(ends, None)


@pytest.mark.parametrize("name", CASES)
def test_a_tree_decides_and_mail_alone_infers(project, name):
    snapshot, codebase, _ = project
    case = CASES[name]

    verified = name_history(snapshot, name, None, codebase.head)
    inferred = name_history(snapshot, name, None, None)

    assert (outcome(verified), outcome(inferred)) == (case.tree, case.mail or case.tree)
    assert (verified.verified, inferred.verified) == (case.tree != UNKNOWN, False)
    assert (verified.repo, verified.at) == ("demo", codebase.head.commit)


def test_a_text_is_told_as_of_a_commit(project):
    snapshot, codebase, commits = project

    found = [name_history(snapshot, "ns.first", None, codebase.tree(at)) for at in commits[:4]]

    assert [(each.state, each.current) for each in found] == [
        ("unknown", None),
        ("present", None),
        ("renamed", "ns.second"),
        ("renamed", "ns.third"),
    ]


@pytest.mark.parametrize(
    ("message", "successors"),
    [
        ("Rename `ns::old_name` to `ns::fresh`", ["ns::fresh"]),
        ("old_name() -> NewName", ["NewName"]),
        ("Drop old_name in favour of new_name", ["new_name"]),
        ("Replace old_name with something better", []),
        ("my_old_name -> NewName", []),
    ],
)
def test_a_message_names_a_successor_only_in_code(message, successors):
    assert announced("old_name", message) == successors


def test_a_line_is_paired_across_an_inserted_one():
    diff = "@@ -1,2 +1,3 @@\n-a = old(1)\n-b = keep(2, 3)\n+import os\n+a = ns::new(1)\n+b = 0\n"

    assert [(p.replacement, p.written, p.new.new) for p in pairs("old", diff)] == [
        ("new", "ns::new", 2)
    ]


@given(st.lists(st.text("abc(), ", min_size=1), max_size=8))
def test_unchanged_lines_are_their_own_partners(lines):
    places = range(len(lines))

    assert list(partners(lines, lines, places, 3)) == [(place, place) for place in places]
