"""Made-up functions that lose a keyword, while other code goes on spelling it."""

import re

import pytest

from indexer.answers import history
from tests.history.test_successors import function, header, py
from tests.projects import filled


def signed(name, *parameters):
    """A function in each of its forms."""
    return tuple(each and f"def {name}({each}): ...\n" for each in parameters)


def passing(directory, keywords, count):
    """Some files that stop passing keywords."""
    return {f"{directory}/p{at}.py": (f"go({keywords})\n", "go()\n") for at in range(count)}


def bodied(name, parameters, topic):
    return function(name, topic).replace("(pot)", f"({parameters})")


OVEN = """
class Oven:
    def bake(self, {0}): ...
    @staticmethod
    def build({0}): ...
"""
COMMITS = {
    "Drop two keywords long ago": py(
        near=signed("near", "a, recent", "a"), far=signed("far", "a, ancient", "a")
    ),
    "Stop passing them": passing("kiln", "recent=1, ancient=1", 23)
    | passing("kiln/more", "ancient=1", 1)
    | passing("tests", "recent=1", 1),
    "Drop a keyword of four functions": py(
        many=tuple("".join(f"def f{at}({each}): ...\n" for at in range(4)) for each in ("ash", ""))
    ),
    "Drop a common word": py(word=signed("word", "a, common", "a")),
    "Drop one of a private function": py(shy=signed("_shy", "a, secret", "a")),
    "Drop one as the file moves": py(
        here=(bodied("roam", "a, moved", "m"), None), there=(None, bodied("roam", "a", "m"))
    ),
    "Change signatures": py(
        alike=signed("alike", "a, heat: int = 1", "a, warmth: int = 1"),
        typed=signed("typed", "a, heat: int = 1", "a, warmth: str = 1"),
        placed=signed("placed", "heat, a", "a, warmth"),
        grown=signed("grown", "heat", "warmth"),
        shrunk=signed("shrunk", "a, heat", "a, warmth"),
        again=signed("again", "a, heat", "a"),
        twice=signed("twice", "a, heat", "a"),
        loose=signed("loose", "a, heat", "a, **more"),
        oven=(OVEN.format("heat, a"), OVEN.format("warmth, a")),
        gone=signed("gone", "a, heat", "a"),
        first=(bodied("early", "a, heat", "e"), bodied("early", "a", "e")),
        one=signed("agreed", "heat", "warmth"),
        two=signed("agreed", "heat", "warmth"),
        three=signed("argued", "heat", "warmth"),
        four=signed("argued", "heat", "glow"),
        five=signed("mixed", "heat", "warmth"),
        six=signed("mixed", "heat", "heat"),
    )
    | header("native", "void native(int heat);", "void native(int warmth);"),
    "Change them again": py(
        grown=signed("grown", None, "warmth, time=1"),
        shrunk=signed("shrunk", None, "a"),
        again=signed("again", None, "a, heat"),
        twice=signed("twice", None, "a, heat=1"),
        gone=(None, ""),
        first=(None, bodied("late", "a", "e")),
    ),
    "Change one a third time": py(twice=signed("twice", None, "a, glow=1")),
}
UNCHANGED = {
    "kiln/use.py": "go(recent=1, ancient=1, ash=1, secret=1, moved=1, heat=1)\n"
    + "go(common=1)\n" * 200
}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return filled(tmp_path_factory.mktemp("keywords"), COMMITS, UNCHANGED)


def refused(snapshot, function):
    return history(snapshot, f"TypeError: {function}() got an unexpected keyword argument 'heat'")


@pytest.mark.parametrize(
    ("function", "state", "current", "now"),
    [
        ("alike", "renamed", "warmth", "alike(a, warmth=1)"),
        ("typed", "removed", None, "typed(a, warmth=1)"),  # another annotation
        ("placed", "removed", None, "placed(a, warmth)"),  # another place
        ("grown", "renamed", "warmth", "grown(warmth, time=1)"),
        ("shrunk", "removed", None, "shrunk(a)"),  # its successor went too
        ("twice", "renamed", "glow", "twice(a, glow=1)"),  # the last loss counts
        ("Oven.bake", "renamed", "warmth", "bake(warmth, a)"),
        ("Oven.build", "renamed", "warmth", "build(warmth, a)"),
        ("kiln.first.early", "removed", None, "late(a)"),
        ("agreed", "renamed", "warmth", "agreed(warmth)"),
        ("mixed", "renamed", "warmth", "mixed(warmth)"),  # its namesake cannot have refused it
    ],
)
def test_an_error_is_answered_with_the_signature_of_today(snapshot, function, state, current, now):
    found = refused(snapshot, function)
    assert (found.state, found.current) == (state, current)
    assert found.summary.endswith(f"and is now {now}.")
    assert found.summary.startswith("Write ") == bool(current)


@pytest.mark.parametrize("function", ["again", "loose", "gone", "native", "unheard_of"])
def test_a_keyword_that_no_such_function_lacks_is_only_text(snapshot, function):
    found = refused(snapshot, function)
    assert (found.state, found.definition) == ("present", None)


def test_namesakes_must_agree_on_what_to_write(snapshot):
    found = refused(snapshot, "argued")
    assert (found.current, len(found.others)) == (None, 1)


@pytest.mark.parametrize(
    ("function", "kind", "line"),
    [("shrunk", "renamed", "def shrunk(a, heat)"), ("placed", "removed", "def placed(heat, a)")],
)
def test_the_event_opens_on_the_old_signature(snapshot, function, kind, line):
    [event] = refused(snapshot, function).events
    assert (event.event, event.evidence.before.text) == (kind, line)


@pytest.mark.parametrize(
    ("keyword", "functions"),
    [
        ("recent", ["kiln.near.near"]),  # 23 later files dropped it, besides tests
        ("ancient", []),  # 24 did
        ("ash", ["kiln.many.f0", "kiln.many.f1", "kiln.many.f2"]),
        ("common", []),
        ("secret", []),
        ("moved", ["kiln.there.roam"]),
    ],
)
def test_a_caution_names_up_to_three_public_functions_that_lately_lost_it(
    snapshot, keyword, functions
):
    found = history(snapshot, keyword)
    assert (found.state, found.verified) == (("unknown", False) if functions else ("present", True))
    assert re.findall(r"(\S+) lost ", found.caution or "") == functions
