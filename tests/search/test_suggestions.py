"""Queries that are offered in place of a mistyped one, and `follow:yes`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.search.query.parser import parse_query
from indexer.search.search import search
from tests.indexes import add_mails, commit_mail, found
from tests.repos import Repo


def offered(snapshot, query):
    return [each.query for each in search(snapshot, query, excerpts=False).suggestions]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('auther:"Ada Quill"', 'author:"Ada Quill"'),
        ('Author:"Ada Quill"', 'author:"Ada Quill"'),
        ("author: Ada Quill", 'author:"Ada Quill"'),
        ("author:Ada Quill", 'author:"Ada Quill"'),
        ('dat:"March 2025"', 'date:"March 2025"'),
        ("date: March 2025", 'date:"March 2025"'),
        ("path: src/vm", "path:src/vm"),
        ("pth:/src -Ext:h", "path:/src NOT ext:h"),
        ("NDArray Sort:oldest", "NDArray sort:oldest"),
        ("2025-03", "date:2025-03"),
        ("(2025-01..2025-03 OR 2026)", "date:2025-01..2025-03 OR date:2026"),
        ("scr/vm/", "path:src/vm/"),
        ("path:test/", "path:tests/"),
        ("author:Qiull", "author:Quill"),
        ('auther:"Ada Quil"', 'author:"Ada Quill"'),
        ("repo:loom_site", "repo:loom-site"),
        ("branch:mian", "branch:main"),
    ],
)
def test_a_slip_is_corrected(sample, typed, meant):
    assert offered(sample, typed)[0] == meant


@pytest.mark.parametrize(
    "typed", ['"auther:ada" OR loom', "date:2025-03", "loom::vm", "1.2.3 OR a"]
)
def test_what_is_rightly_written_gets_no_correction(sample, typed):
    assert offered(sample, typed) == []


def test_a_path_longer_than_the_indexs_runs_is_corrected(folder):
    path = "src/main/java/org/example/text/time/Dates.java"
    snapshot = add_mails(folder, [commit_mail("Add", {path: ([], ["x"])})])
    assert offered(snapshot, f"path:{path.replace('Dates', 'Dtaes')}")[0] == f"path:{path}"


LEADS = ["", "", "-", "auther:", "Author:", "author:", "dat:", "path:", "path: ", "pth:", "repo:"]
VALUES = ['"Ada Quill"', "Ada Quil", '"March 2025"', "2025-03", "src/vm", "scr/vm/", "ICHEKC"]
VALUES += ["loom_site", "OR", "(", ")", '"', "f(x)", "loom.nd.array", "“a b”", "case:yes"]


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(LEADS), st.sampled_from(VALUES)), min_size=1, max_size=3))
def test_every_suggestion_parses_and_finds_what_it_says(sample, terms):
    typed = " ".join(lead + value for lead, value in terms)
    try:
        suggestions = search(sample, typed, excerpts=False).suggestions
    except QueryError:
        return
    for each in suggestions:
        assert str(parse_query(each.query)) == each.query != str(parse_query(typed))
        assert each.total_exact
        assert len(found(sample, each.query)) == each.total > 0


@pytest.fixture(scope="module")
def renamed(tmp_path_factory):
    """A file that had three names. Its first name is then used again, and elsewhere too."""
    root = tmp_path_factory.mktemp("renamed")
    repo = Repo(root / "demo")
    text = "".join(f"line {n}\n" for n in range(20))
    steps = {
        "Born": {"old/a.c": text},
        "Neighbour": {"old/other.c": "other\n"},
        "Edited": {"old/a.c": text + "more\n"},
        "Renamed": {"old/a.c": None, "old/b.c": text + "more\n"},
        "Name reused": {"old/a.c": "something else\n"},
        "Moved": {"old/b.c": None, "new/c.c": text + "more\n"},
        "Edited again": {"new/c.c": text},
    }
    mails = [
        repo.mail(repo.commit(title, files, date=f"2024-01-1{day}T12:00"))
        for day, (title, files) in enumerate(steps.items())
    ]
    mails.append(commit_mail("Elsewhere", {"old/a.c": ([], ["x"])}, repo="fork", date="2023-01-01"))
    return add_mails(DataFolder(root / "data"), mails)


@pytest.mark.parametrize("path", ["new/c.c", "c.c", "new/", "new/*.c"])
def test_follow_takes_in_earlier_names_only_while_the_file_had_them(renamed, path):
    assert found(renamed, f"path:{path}") == ["Edited again", "Moved"]
    life = ["Edited again", "Moved", "Renamed", "Edited", "Born"]
    assert found(renamed, f"path:{path} follow:yes") == life
    assert set(found(renamed, f"-path:{path} follow:yes")).isdisjoint(life)


def test_follow_is_offered_just_when_it_finds_more(renamed):
    dated = "path:new/c.c date:..2024-01-12"
    assert offered(renamed, dated)[0] == f"{dated} follow:yes"
    assert offered(renamed, "path:new/c.c") == ["path:new/c.c follow:yes"]
    for whole in "path:new/c.c date:2024-01-15..", "path:old/a.c", "path:new/c.c follow:yes":
        assert offered(renamed, whole) == []


def test_results_of_one_month_are_counted_by_day(renamed):
    days = search(renamed, "path:new/", facets=True).facets.days
    assert [(day.value, day.count) for day in days] == [("2024-01-15", 1), ("2024-01-16", 1)]
    assert search(renamed, "", facets=True).facets.days == []
