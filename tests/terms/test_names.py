import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.search.plan.occurrences import Word
from indexer.terms.mentions import landed_pull_request, mask_addresses
from indexer.terms.names import fold, names, part_runs, parts
from indexer.terms.writing_systems import respell


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PagedKVCache", "Paged KV Cache"),
        ("TVM_FFI_ICHECK", "TVM FFI ICHECK"),
        ("__init__", "init"),
        ("int64_t", "int64 t"),
        ("Conv2DAttrs", "Conv2 D Attrs"),
    ],
)
def test_parts(name, expected):
    assert parts(name) == expected.split()


def test_a_word_is_a_run_of_whole_parts():
    assert "conv2d" in part_runs("Conv2DAttrs")
    assert set(part_runs("a_bb_c")) == {"a", "bb", "c", "abb", "bbc", "abbc"}


def test_base64_gives_no_more_terms_than_it_has_parts():
    blob = "iVBORw0KGgoAAAANSUhEUgAAAfQAAAGQ"
    assert len(part_runs(blob)) == len(parts(blob)) + 1


@given(st.text())
def test_names_and_folding_hold_for_any_text(text):
    assert names(text) == set(re.findall(r"\w+", respell(text)))
    assert len(fold(text)) == len(text)
    assert fold(f"É {text}") == f"e {fold(text)}"


@given(st.text("abAB_1éÉİς", min_size=1, max_size=9))
def test_every_indexed_run_can_be_found_again_in_the_text(name):
    assert all(Word(run).occurs(f"x.{name}()") for run in part_runs(name))


def test_masking_is_stable_and_spares_what_is_no_address():
    masked = mask_addresses("<ada.q@example.org> apache/tvm@61e7c8f pkg@1.2.3 @T.prim_func")
    assert masked == "<ad...@example.org> apache/tvm@61e7c8f pkg@1.2.3 @T.prim_func"
    assert mask_addresses(masked) == masked


def test_a_pull_request_is_the_number_that_ends_the_title():
    titles = ['Revert "Fix (#1)" (#2)', "Merge pull request #3 from a/b", "Fix #4 at last"]
    assert list(map(landed_pull_request, titles)) == [2, 3, None]
