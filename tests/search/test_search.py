"""What queries find in the demo's sample, and what the answer says about them."""

import json
import re
from itertools import count
from unittest.mock import Mock

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import NotFound, QueryError
from indexer.index.snapshot import StoredText
from indexer.search.lookup import find_result
from indexer.search.plan.paths import path_rows
from indexer.search.plan.regex import Regex
from indexer.search.search import search
from indexer.search.suggest import complete_authors, complete_paths
from tests.indexes import add_mails, commit_mail, found, found_paths, made_up_id
from tests.repos import letter, notice


def numbers(snapshot, query):
    return [result.pr for result in search(snapshot, query, limit=0).results]


@pytest.mark.parametrize(
    ("query", "pull_requests"),
    [
        ('removed:"class Integer"', [18]),
        ('"class IntegerSet"', [3]),
        ("def:ICHECK", [14, 3]),
        ("def:vm.builtin.run", [11, 4]),
        ("func:PagedKVCache date:2025-04", [9, 8]),
        ("status:renamed ext:h", [25, 11]),
        ("status:deleted repo:example/loom", [24, 19]),
        ("release:0.1.1", [10, 10, 7]),
        ("branch:v0.1", [10]),
        ("symbol:kTable5", [15]),
        ("date:2025-06-06..2025-06-06", [11]),
        ("authored:2025-04-23", [10]),
        ("list:commits is:discussion author:dana", [13]),
        ("author:qui* date:2025-01", [2, 1]),
        ("pr:8", [8, 9]),
        ("#6", [6, 6]),
        ("pr:12", [12, 13]),
        ("symbol:page_size_ path:kv_cache.cc is:discussion", [6]),
        ("added:LOOM_CH*", [14]),
        ("added:loom.runtime.ten*", [12]),
        ("path:src\\vm\\machine.cc date:2026", [17]),
    ],
)
def test_terms(sample, query, pull_requests):
    assert numbers(sample, query) == pull_requests


def test_a_file_whose_diff_was_cut_is_found_by_its_path_alone(sample_mail):
    assert numbers(sample_mail, "path:table_5.cc") == [15]
    assert numbers(sample_mail, "symbol:kTable5") == []
    assert numbers(sample_mail, "path:src/ops/table_5.cc -symbol:kTable5") == [15]


def test_commits_come_before_talk_in_every_order(sample):
    for sort in ("newest", "oldest", "best"):
        kinds = [result.kind for result in search(sample, f"kv_cache sort:{sort}").results]
        assert kinds == sorted(kinds)
        assert set(kinds) == {"commit", "discussion"}


def test_an_id_puts_its_commit_before_those_that_name_it(sample):
    [renaming] = search(sample, "pr:11").results
    for query in (renaming.id[:7], f"hash:{renaming.id.upper()}"):
        commit, deployment = search(sample, query).results
        assert (commit.id, deployment.deploys) == (renaming.id, renaming.id)


def test_generated_pages_are_found_by_what_they_show_and_document(sample):
    page = "docs/doxygen/classloom_1_1vm_1_1Machine.html"
    assert found_paths(sample, 'added:"step.GetAttr<int64_t>" is:generated') == [page]
    assert found_paths(sample, 'added:"GetAttr</a>&lt;int64_t" is:generated') == [page]
    assert found_paths(sample, "symbol:loom::vm::Machine is:generated date:2026") == [page]


def test_coordinates_and_anchors_stay_out_of_the_index_but_in_quoted_text(folder):
    anchor = "a" + "3f" * 16
    svg = f'<a href="#{anchor}"><text x="8103" y="-14">Node 224</text></a>'
    snapshot = add_mails(folder, [commit_mail("Build", {"a.svg": ([], [svg])}, branch="asf-site")])
    assert [found(snapshot, q) for q in ("8103", anchor, "224")] == [[], [], ["Build"]]
    assert found(snapshot, '"x=\\"8103\\""') == found(snapshot, "regex:8103") == ["Build"]


def test_each_file_says_what_became_of_the_name(folder):
    files = {
        "more.py": (["f(x)"], ["f(f(x))"]),
        "fewer.py": (["f(x)", "f(y)"], ["f(x)"]),
        "same.py": (["f(x)"], ["f(y)"]),
    }
    [result] = search(add_mails(folder, [commit_mail("Edit", files)]), "symbol:f").results
    assert [file.change for file in result.files] == ["added", "removed", "rewritten"]


def test_excerpts_are_numbered_marked_and_clipped(folder):
    long = "x " * 150 + "PagedKVCache" + " y" * 80
    files = {"a.py": (["old", "the kv_cache"], ["new", "newer", long])}
    snapshot = add_mails(folder, [commit_mail("A KV_cache\n\nİt holds a KVCache.", files)])
    [result] = search(snapshot, "kv_cache").results
    lines = [*result.lines, *result.files[0].lines]
    assert [(line.side, line.number) for line in lines] == [
        ("message", None),
        ("removed", 3),
        ("added", 4),
    ]
    marked = [line.text[start:end] for line in lines for start, end in line.marks]
    assert marked == ["KVCache", "kv_cache", "KVCache"]
    assert result.subject_marks == [(2, 10)]
    assert len(lines[2].text) < 210


def test_the_best_order_puts_definitions_before_uses_tests_and_pages(folder):
    edits = {
        "Page": ("docs/doxygen/a.html", "def scale(x):"),
        "Test": ("tests/test_a.py", "def scale(x):"),
        "Use": ("a.py", "y = scale(x)"),
        "Definition": ("a.py", "def scale(x):"),
    }
    mails = [
        commit_mail(title, {path: ([], [text])}, date=f"2024-01-0{9 - place}")
        for place, (title, (path, text)) in enumerate(edits.items())
    ]
    assert found(add_mails(folder, mails), "scale sort:best") == list(edits)[::-1]


def test_addresses_are_masked_in_prose_and_left_in_diffs(folder):
    message = "Thank bruno@example.org\n\nCo-authored-by: Chen <chen@example.org>"
    mail = commit_mail(message, {"AUTHORS": ([], ["chen@example.org"])}, author="dana@example.org")
    [result] = search(add_mails(folder, [mail]), "chen").results
    assert (result.subject, result.author) == ("Thank br...@example.org", "da...@example.org")
    assert result.lines[0].text == "Co-authored-by: Chen <ch...@example.org>"
    assert result.files[0].lines[0].text == "chen@example.org"


@pytest.mark.parametrize(
    ("query", "offered"),
    [
        ("warning: ‘ICHECK’ is defined twice", "symbol:ICHECK"),
        ("https://github.com/example/loom/pull/8", "pr:8"),
        ("pth:src/vm", "path:src/vm"),
        ("file:src/vm OR Tensor", "path:src/vm OR Tensor"),
        ("symbol:ICHEKC", "symbol:ICHECK"),
        ("symbol:loom.nd.arary", "symbol:loom.nd.array"),
        ("symbol:icheck case:yes", "symbol:icheck"),
        ("symbol:ICHECK date:2019", "symbol:ICHECK"),
        ("symbol:Paged", "Paged"),
    ],
)
def test_suggestions(sample, query, offered):
    assert search(sample, query).suggestions[0].query == offered


def test_a_negation_that_leaves_nothing_offers_the_text(folder):
    snapshot = add_mails(folder, [commit_mail("Tune", {"Makefile": ([], ["gcc -O3"])})])
    assert search(snapshot, "gcc -O3").suggestions[0].query == 'gcc "-O3"'


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("regex:(a", "not valid .*missing \\)"),
        (r"regex:(a)\1", "not valid"),
        (" OR ".join(f"path:*{n}" for n in range(21)), "limit of 20 patterns and globs"),
        ("hash:abc", "7 or more hex digits"),
        ("pr:abc", "not a pull request's number"),
        ("status:moved", "Use one of: added, deleted"),
        ("path:/", "names no file"),
        ("path:[z-a].py", "not valid"),
    ],
)
def test_bad_values_name_the_cause(sample, query, cause):
    with pytest.raises(QueryError, match=cause):
        search(sample, query)


PREFIXES = ["", "", "-", "symbol:", "path:", "subject:", "def:", "author:", "regex:", "func:"]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(PREFIXES), st.text(max_size=6)), max_size=3))
def test_only_a_qualifier_can_make_a_query_fail(sample, terms):
    query = " ".join(prefix + value for prefix, value in terms)
    try:
        response = search(sample, query, facets=True, collapse=True)
    except QueryError:
        assert "regex:" in query or "path:" in query
    else:
        assert json.loads(msgspec.json.encode(response))["total"] >= len(response.results)


def test_a_search_that_runs_out_of_work_says_so(sample, monkeypatch):
    monkeypatch.setattr("indexer.search.search.MAX_CHECKED_TEXT", 10_000)
    response = search(sample, r"regex:\d{9}x")
    assert (response.stopped, response.total_exact) == (True, False)
    assert not search(sample, r"regex:\d{9}x", limit=0).stopped


def test_a_patterns_time_counts_as_work(sample, monkeypatch):
    monkeypatch.setattr("indexer.search.run.matches.thread_time", count(step=60).__next__)
    assert search(sample, r"regex:\d{9}x").stopped
    assert not search(sample, '"class Integer"').stopped


@pytest.mark.parametrize("pattern", ["poolsX(?i)*", "poolsX+(?i)?", "p[[:^alpha:]owxyz]ols"])
def test_narrowing_by_a_patterns_literals_drops_no_match(folder, pattern):
    snapshot = add_mails(folder, [commit_mail("Add", {"a.py": ([], ["pools = 1"])})])
    assert found(snapshot, f'regex:"{pattern}"') == ["Add"]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        *((each, True) for each in [r"\Aimport", r";\z", r"\Aimport é;\z", "(?-m)^import.*;$"]),
        *((each, True) for each in [r"\Q^\A$\E", r"[$^]\\A", r"\\C", r"p\Bo"]),
        *((each, False) for each in [r"\Aé", r"import\z", r"\Q\z"]),
    ],
)
def test_a_patterns_anchors_are_those_of_the_line(folder, pattern, matches):
    lines = ["first", "import é;", r"x ^\A$ \C", "last"]
    snapshot = add_mails(folder, [commit_mail("Add", {"a.py": ([], lines)})])
    assert found(snapshot, f'regex:"{pattern}"', excerpts=True) == ["Add"] * matches


def test_a_path_that_is_asked_for_again_keeps_its_case_and_its_rows(folder):
    mails = [commit_mail(name, {f"{name}/a.py": ([], ["x"])}) for name in ("Src", "src")]
    snapshot = add_mails(folder, mails)
    path_rows(snapshot, "src", case=False).clear()
    assert sorted(found(snapshot, "path:src")) == ["Src", "src"]
    assert found(snapshot, "path:src case:yes") == ["src"]


def test_a_mail_larger_than_the_room_for_text_is_unpacked_once(folder):
    snapshot = add_mails(folder, [commit_mail("Add", dict.fromkeys("ab", ([], ["x = 1"])))])
    read_copy = Mock(wraps=snapshot.copy)
    texts = StoredText(read_copy, room=10)
    assert all("+x = 1" in texts.read(row.diff) for row in snapshot.rows(snapshot.result(0).rows))
    assert read_copy.call_count == 1


def test_a_pattern_for_one_byte_is_refused(sample):
    with pytest.raises(QueryError, match="one byte"):
        search(sample, r'regex:"a\C+"')


@given(st.text("aé🧵 \n", max_size=12), st.sampled_from([".", "é+", "a.", r"\S+$", "🧵?", r"\B"]))
def test_a_patterns_spans_count_characters(text, pattern):
    spans = list(Regex(pattern, case=True).spans(text))
    expected = [each.span() for each in re.finditer(pattern, text, re.MULTILINE)]
    assert [(a, b) for a, b in spans if a < b] == [(a, b) for a, b in expected if a < b]
    assert all(end <= len(text) for _, end in spans)


def test_the_endings_of_links_and_files_are_not_offered_as_names(sample):
    offered = search(sample, "src/a.cc:12:3: warning: ‘ICHECK’ is defined twice").suggestions
    assert [each.query for each in offered if "symbol:" in each.query] == ["symbol:ICHECK"]


def test_deployments_and_talk_fold_between_the_source_commits(folder):
    kinds = ["deploy", "deploy", "source", "deploy", "source", "deploy"]
    mails = [
        commit_mail(f"needle {day}", {}, date=f"2024-01-{20 - day}", branch=branch)
        for day, branch in enumerate("main" if kind == "source" else "asf-site" for kind in kinds)
    ]
    snapshot = add_mails(folder, [*mails, notice(1, "needle")])
    pages = [search(snapshot, "needle", limit=1, page=page, collapse=True) for page in (1, 2)]
    assert [[result.subject for result in page.results] for page in pages] == [
        ["needle 2"],
        ["needle 4"],
    ]
    assert [[(run.kind, run.count, run.before) for run in page.collapsed] for page in pages] == [
        [("generated", 2, 0), ("discussion", 1, 1)],
        [("generated", 1, 0), ("generated", 1, 1), ("discussion", 1, 1)],
    ]
    assert search(snapshot, "needle is:generated", collapse=True).collapsed == []


def test_other_mail_is_searched_as_text(folder):
    snapshot = add_mails(folder, [letter("Build failed", "The nightly job timed out.\n")])
    assert found(snapshot, '"job timed out"') == ["Build failed"]


def test_an_authors_count_is_what_the_name_finds(folder):
    names = ["Ada", "Ada Quill", "ada quill", "Ada Quill"]
    mails = [commit_mail(f"Commit {n}", {}, author=name) for n, name in enumerate(names)]
    authors = search(add_mails(folder, mails), "", facets=True).facets.authors
    assert [(each.value, each.count) for each in authors] == [("Ada", 4), ("Ada Quill", 3)]


def test_completion(sample):
    assert [each.value for each in complete_paths(sample, "src/v")] == ["src/vm/"]
    assert "src/vm/kv_cache.cc" in [each.value for each in complete_paths(sample, "kv_")]
    assert [each.value for each in complete_authors(sample, "ree")] == ["Bruno Reed (made up)"]


def test_a_result_is_found_by_any_unique_prefix(folder):
    ids = ["abc" + made_up_id("1")[3:], "abd" + made_up_id("2")[3:]]
    mails = [commit_mail(sha, {}, sha=sha) for sha in ids]
    snapshot = add_mails(folder, [*mails, commit_mail("Moved", {}, sha=ids[1], repo="other")])
    assert find_result(snapshot, "ABC").id == ids[0]
    assert find_result(snapshot, "other@abd").subject == "Moved"
    assert find_result(snapshot, "apache/incubator-other@abd").subject == "Moved"
    with pytest.raises(NotFound, match="3 results have an id that begins ab"):
        find_result(snapshot, "ab")
    with pytest.raises(NotFound, match="No commit or thread"):
        find_result(snapshot, "abe")
