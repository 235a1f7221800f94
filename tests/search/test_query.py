import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import QueryError
from indexer.search.query.parser import And, Not, Or, Term, parse_query, term_text


def text(value, quoted=False):
    return Term(None, value, quoted)


A, B, C = map(text, "abc")


@pytest.mark.parametrize(
    ("query", "tree"),
    [
        ("a b OR c", Or((And((A, B)), C))),
        ("a AND (b OR c)", And((A, Or((B, C))))),
        ("a -b", And((A, Not(B)))),
        ("a -(b c)", And((A, Not(And((B, C)))))),
        ("NOT a", Not(A)),
        ("-path:tests/", Not(Term("path", "tests/"))),
        ("dfb:x dfn:y", And((Term("added", "x"), Term("path", "y")))),
        ('(added:"a (b" OR c)', Or((Term("added", "a (b", True), C))),
        ("“a b”", text("a b", True)),
        (r'regex:"\w+\"x"', Term("regex", r'\w+"x', True)),
        ("regex:(a|b)", Term("regex", "(a|b)")),
        ("(f(x) OR b)", Or((text("f(x)"), B))),
    ],
)
def test_syntax(query, tree):
    assert parse_query(query).root == tree


@pytest.mark.parametrize(
    "pasted",
    [
        "ValueError: shape 'a' is not 'b'",
        "path: str",
        "status::ok",
        "a::b<c>(d",
        "https://example.org/a?b=c",
        "f(a, b)",
        "(int)x ()",
        'say "hello',
        "a --force b -> c",
        "name:value or not and",
    ],
)
def test_pasted_text_is_only_text(pasted):
    root = parse_query(pasted).root
    assert getattr(root, "parts", (root,)) == tuple(map(text, pasted.split()))


def test_a_dash_negates_only_beside_a_positive_term():
    assert parse_query("-O3").root == text("-O3", True)


def test_an_operator_with_nothing_to_join_is_a_word():
    assert parse_query("OR a NOT").root == And((text("or"), A, text("not")))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("a" * 4001, "longer than the limit of 4000"),
        ("a " * 301, "limit of 300 terms"),
        ("(" * 30 + "a" + ")" * 30, "deeper than the limit of 20"),
        ("NOT " * 30 + "a", "deeper than the limit of 20"),
        ("sort:size", "Use one of: newest, oldest, best"),
        ("a -case:yes", "cannot be negated"),
    ],
)
def test_refusals_name_the_cause(query, cause):
    with pytest.raises(QueryError, match=cause):
        parse_query(query)


PIECES = ["a", "b", " ", " ", "(", ")", "-", '"', "“", "”", "\\", ":", "OR", "AND", "NOT", "path:"]
TYPED = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=600)
@given(TYPED)
def test_a_query_as_understood_reads_back_the_same(typed):
    understood = str(parse_query(typed))
    assert str(parse_query(understood)) == understood


@settings(max_examples=300)
@given(TYPED.filter(str.strip))
def test_any_value_can_be_given_to_a_qualifier(value):
    first, *others = parse_query(f"({term_text('path', value)}) x").terms()
    assert (first.qualifier, first.value, others) == ("path", value, [text("x")])
