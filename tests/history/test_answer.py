from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.history.history import answer, history
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone
from indexer.search.query.parser import parse_query
from tests.commands import run, run_json
from tests.history.sources import callers, function
from tests.indexes import add_mails
from tests.repos import Repo

PLAIN = ["aslist", "fix", "stays"]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    root = tmp_path_factory.mktemp("answer")
    repo = Repo(root / "demo")
    for number in range(1, 9):
        name = f"make_pool{number}" if number > 1 else "make_pool"
        repo.commit(f"Step (#{number})", {"pkg/lib.py": function(name), "app.py": callers(name)})
    return add_mails(DataFolder(root / "data"), map(repo.mail, repo.dates))


@pytest.mark.parametrize(
    ("query", "subject"),
    [
        ("make_pool", "make_pool"),
        ("why make_pool fails", "make_pool"),
        ("symbol:make_pool path:pkg date:1999 pr:2", "make_pool"),
        ('removed:"def make_pool" -symbol:other', "make_pool"),
        ("pr:2 path:pkg", "#2"),
        ("#2", "#2"),
        ("path:pkg/lib.py status:added", "pkg/lib.py"),
        ("ModuleNotFoundError: No module named 'pkg.lib'", "pkg.lib"),
        ("ImportError: cannot import name 'make_pool' from 'pkg.lib'", "pkg.lib.make_pool"),
        ("error: ‘make_pool’ is not a member of ‘pkg’", "pkg::make_pool"),
        ("is make_pool a function", "make_pool"),
        ("fatal error: pkg/lib.py: No such file or directory", "pkg/lib.py"),
        ("https://github.com/example/demo/pull/2/files", "#2"),
        ("symbol:make_pool2 make_pool(size)", "make_pool2"),
        ("symbol:make_pool symbol:make_pool2", None),
        ("two words", None),
        ("symbol:make_*", None),
        ("path:*.py", None),
        ("path:/", None),
        ("author:ada", None),
        ("never_seen", None),
    ],
)
def test_a_query_about_one_thing_has_an_answer(snapshot, query, subject):
    found = answer(snapshot, parse_query(query))

    assert (found and found.name) == subject


def test_a_plain_word_has_an_answer_only_if_it_is_code_that_has_gone(repo, index):
    repo.commit("Begin", {f"{name}.py": function(name) + callers(name) for name in PLAIN})
    repo.commit(
        "Rename what we fix", {f"{n}.py": function(f"{n}2") + callers(f"{n}2") for n in PLAIN[:2]}
    )
    snapshot = index()

    assert [name for name in PLAIN if answer(snapshot, parse_query(name))] == ["aslist"]
    assert answer(snapshot, parse_query("symbol:fix")).has_ended


def test_an_acronym_among_words_is_prose_if_messages_use_it(repo, index):
    repo.commit("Begin", {f"{n}.py": function(n) + callers(n) for n in ("GPU", "CHECK")})
    repo.commit("Drop the GPU", {"GPU.py": None, "CHECK.py": None})
    snapshot = index()

    queries = ["GPU fails", "GPU", "CHECK fails"]
    assert [each for each in queries if answer(snapshot, parse_query(each))] == queries[1:]


def test_a_word_that_was_a_main_package_has_its_answer(repo, folder):
    packages = ["kit", "kit/relay", "kit/runtime", "kit/relay/frontend"]
    packages += ["relay_kit", "relay_kit/runtime"]
    repo.commit("Begin", {f"{each}/__init__.py": f"# {each}\n" for each in packages})
    gone = {f"{each}/__init__.py": None for each in packages if "relay" in each}
    repo.commit("Drop relay and its frontend, but not the runtime", gone)
    fill_from_clone(folder, repo.path, repo.name)
    snapshot = Snapshot.open(folder)

    found = [answer(snapshot, parse_query(word)) for word in ("relay", "runtime", "frontend")]
    assert [each and (each.name, each.state) for each in found] == [
        ("kit.relay", "removed"),
        None,
        None,
    ]


def test_an_answer_keeps_five_events_with_the_first_rename_and_the_last(snapshot):
    found = answer(snapshot, parse_query("make_pool"))

    assert [event.pr for event in found.events] == [2, 5, 6, 7, 8]
    assert (found.current, found.omitted) == ("make_pool8", 3)


@given(st.text(max_size=12) | st.text("pkglib./:#*_1\\", max_size=12))
def test_any_name_has_a_summary_or_a_clear_error(snapshot, name):
    with suppress(QueryError):
        assert history(snapshot, name).summary.endswith(".")


def test_a_history_takes_a_link_and_refuses_what_has_none(snapshot):
    found = history(snapshot, "https://github.com/example/demo/pull/2")

    assert found.name == "#2"
    with pytest.raises(QueryError, match="is a commit"):
        history(snapshot, found.events[0].commit)
    with pytest.raises(QueryError, match="wildcard"):
        history(snapshot, "pkg/*.py")


def test_the_command_prints_text_and_json(snapshot):
    text = run(snapshot.folder, "history", "make_pool7").stdout
    event = run_json(snapshot.folder, "history", "make_pool7")["events"][-1]

    assert "renamed make_pool7 → make_pool8  likely · 4 lines" in text
    assert "1 + def make_pool8(size):" in text
    assert event | {"event": "renamed", "to": "make_pool8", "pr": 8, "release": None} == event
    assert (
        "not a pull request" in run(snapshot.folder, "history", "x", "--kind=pr", status=2).stderr
    )
