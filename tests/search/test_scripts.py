"""Words are found, and marked, whatever their script, accents or digits."""

from unicodedata import normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.folder import DataFolder
from indexer.search.plan.occurrences import Phrase, Word
from indexer.terms.names import fold, names, part_runs
from indexer.terms.writing_systems import respell
from tests.indexes import add_mails, commit_mail, found

CJK, COMPOSED, APART, DIGITS = (
    "修复内存泄漏问题",
    "Naïve façade",
    normalize("NFD", "Naïve バグ 한글"),
    "Types",
)


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    code = "float16x4 Conv2D v1.2.3 1.2.30 0a1bad2c3d"
    mails = [
        commit_mail(
            f"{CJK}\n\nメモリリークを修正",
            {"a.py": ([], ["调用ParseConfig之前检查缓存"])},
            author="张三",
        ),
        commit_mail(COMPOSED, {}, author="Zoë Märchen-Søby"),
        commit_mail(APART, {}, author=normalize("NFD", "Zoë Other")),
        commit_mail(DIGITS, {"b.py": ([], [code, "存内"])}),
    ]
    return add_mails(DataFolder(tmp_path_factory.mktemp("data")), mails)


@pytest.mark.parametrize(
    ("queries", "subjects"),
    [
        (
            '内存泄漏 内存 "泄漏" 内存* 漏* リーク added:缓存 subject:内存 message:修正 author:张',
            [CJK],
        ),
        ("symbol:ParseConfig config 调用ParseConfig author:张三 author:张三*", [CJK]),
        ('naive naïve nai\u0308ve "naive" subject:naive author:zoe author:Zoë', [COMPOSED, APART]),
        ("author:Marchen author:soby facade fac\u0327*", [COMPOSED]),
        ("バグ 한글", [APART]),
        ("float16 float conv conv2d 1.2.3", [DIGITS]),
        ("内泄 ハグ float1 symbol:float16 16 0a 1.2.4", []),
    ],
)
def test_found(snapshot, queries, subjects):
    for query in queries.split():
        assert sorted(found(snapshot, query)) == sorted(subjects), query


@pytest.mark.parametrize(
    ("pattern", "marked"),
    [
        (Word("naive"), "nai\u0308ve"),
        (Word("cafe"), "cafe\u0301"),
        (Word("float16"), "float16"),
        (Phrase("ParseConfig"), "ParseConfig"),
        (Phrase("之前"), "之前"),
        (Phrase("バグ"), "ハ\u3099ク\u3099"),
    ],
)
def test_marks_cover_the_text_as_written(pattern, marked):
    text = "调用ParseConfig之前 nai\u0308ve ハ\u3099ク\u3099cafe\u0301的float16x4"
    assert [text[start:end] for start, end in pattern.spans(text)] == [marked]


@settings(derandomize=True)
@given(st.text("aB_1é\u0301内ハ\u3099\u1112\u1161 .", max_size=12))
def test_whatever_is_indexed_is_marked_where_it_stands(text):
    for name in names(text):
        spans = list(Phrase(name).spans(text))
        assert {fold(respell(text[a:b])).strip() for a, b in spans} == {fold(name)}
        assert all(Word(run).occurs(text) for run in part_runs(name))
