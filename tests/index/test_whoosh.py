"""The index is a Whoosh index, and its codec stores what it is given."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from whoosh import index, query
from whoosh.qparser import QueryParser

from indexer.index.postings.lexicon import Lexicon, pack_field
from indexer.search.search import search
from tests.indexes import add_mails, commit_mail, listing_mail, made_up_id


def test_plain_whoosh_calls_give_commit_ids_and_paths(folder):
    for n in range(6):
        files = {f"src/{n}.py": (["old"], [f"name{n} shared"]), "README": ([], ["words"])}
        add_mails(folder, [commit_mail(f"Commit {n}", files)])
    listed = listing_mail(made_up_id("Commit 2"), "Commit 2", date="2024-02-01", branch="b")
    snapshot = add_mails(folder, [listed])

    with index.open_dir(str(snapshot.derived.whoosh)).searcher() as searcher:

        def hits(asked):
            return [hit.fields() for hit in searcher.search(asked, limit=None)]

        second = made_up_id("Commit 2")
        assert hits(query.Term("added", "name2")) == [{"id": second, "path": "src/2.py"}]
        assert hits(query.Term("id", second)) == [{"id": second}]
        assert len(hits(query.Prefix("added", "name") & query.Term("path", "src"))) == 6
        assert len(searcher.search(query.Term("added", "shared"), limit=2)) == 6
        assert hits(query.Term("added", "old")) == []
        assert searcher.doc_count() == 18


@pytest.mark.parametrize(
    "text",
    [
        *("kv_cache", "KVCache", "Dispat*", "removed:ICHECK", "added:NDArray", "added:Paged*"),
        *("path:src/vm/", "path:/include", "path:CMakeLists.txt", "removed:ICHECK path:src"),
        *("ext:PY", "removed:loom_vm OR added:loom_vm"),
    ],
)
def test_the_parser_and_searcher_of_whoosh_find_our_rows(sample, text):
    with index.open_dir(str(sample.derived.whoosh)).searcher() as searcher:
        hits = searcher.search(QueryParser("word", searcher.schema).parse(text), limit=None)
        found = [(hit["id"], hit.get("path")) for hit in hits]
    results = search(sample, text, limit=0).results
    assert {result_id for result_id, _ in found} == {result.id for result in results} != set()
    # A hit without a path is in a message, which holds for every file of its commit.
    by_message = {result_id for result_id, path in found if path is None}
    files = {(result.id, file.path) for result in results for file in result.files}
    assert {f for f in found if f[0] not in by_message} == {
        f for f in files if f[0] not in by_message
    }


@given(st.integers(0, 2**32), st.integers(1, 700), st.text("abé", min_size=1, max_size=3))
def test_a_packed_field_gives_back_its_terms_and_rows(seed, size, probe):
    chance = np.random.default_rng(seed)
    terms = list({"".join(chance.choice([*"abé_"], chance.integers(1, 7))) for _ in range(size)})
    numbers = chance.zipf(1.3, size * 5) % len(terms)
    rows = chance.integers(0, chance.choice([300, 2**32]), size * 5)
    expected = {}
    for number, row in zip(numbers, rows, strict=True):
        expected.setdefault(terms[number], set()).add(row)

    lexicon = Lexicon({k: memoryview(v) for k, v in pack_field(terms, numbers, rows).items()})
    ordered = sorted(expected)
    assert lexicon.terms(range(len(lexicon))) == ordered
    assert {term: set(lexicon.rows(lexicon.find(term.encode()))) for term in ordered} == expected
    assert (lexicon.find(probe.encode()) is not None) == (probe in expected)
    assert lexicon.among({t.encode() for t in [*terms, "zz", "0"]}) == {t.encode() for t in ordered}
    starting = lexicon.starting(probe.encode())
    assert lexicon.terms(starting) == [term for term in ordered if term.startswith(probe)]
    assert set(lexicon.union(np.array(starting, int))) == set().union(
        *(expected[term] for term in lexicon.terms(starting))
    )
    assert [ordered[n] for n in lexicon.containing(probe.encode())] == [
        term for term in ordered if probe in term
    ]
    assert len(set(zip(*lexicon.pairs(), strict=True))) == sum(map(len, expected.values()))
