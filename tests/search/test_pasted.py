"""What pasted errors, code and links are taken to be about."""

import pytest

from indexer.search.query.parser import parse_query
from indexer.search.query.pasted import pasted_term


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("AttributeError: module 'loom' has no attribute 'nd'", "symbol:loom.nd"),
        ("AttributeError: 'Tensor' object has no attribute 'asnumpy'", "symbol:asnumpy"),
        ("NameError: name 'SizeVar' is not defined", "symbol:SizeVar"),
        ("from loom import nd as arrays", "symbol:loom.nd"),
        ("a.cc:1:2: error: ‘ICHECK’ was not declared in this scope", "symbol:ICHECK"),
        ("error: ‘Pool’ in namespace ‘loom::vm’ does not name a type", "symbol:Pool"),
        ("error: no member named 'Pool' in namespace 'loom'", "symbol:Pool"),
        ("error: use of undeclared identifier 'ICHECK'", "symbol:ICHECK"),
        ("error: unknown type name 'Pool'", "symbol:Pool"),
        ("a.cc(3): error C2065: 'Pool': undeclared identifier", "symbol:Pool"),
        ("undefined reference to `loom::Pool::Empty(int, long)'", "symbol:loom::Pool::Empty"),
        ("undefined reference to `vtable for loom::Pool'", "symbol:loom::Pool"),
        ("lib.so: undefined symbol: _ZN4loom4Pool5EmptyEil", "symbol:loom::Pool::Empty"),
        ("undefined symbol: _Z0", "symbol:_Z0"),
        ("fatal error: loom/pool.h: No such file or directory", "path:loom/pool.h"),
        ("fatal error: 'loom/pool.h' file not found", "path:loom/pool.h"),
        ('#include "loom/pool.h"', "path:loom/pool.h"),
        ("src/pool.cc:42:7", "path:src/pool.cc"),
        ("https://github.com/example/loom/pull/12#issuecomment-1", "pr:12"),
        ("https://github.com/example/loom/commit/b2e03b6", "hash:b2e03b6"),
        ("https://github.com/example/loom/blob/main/src/pool.cc#L20", "path:src/pool.cc"),
        ("example/loom#12", "pr:12"),
        ("loom.nd.array(data, device)", "symbol:loom.nd.array"),
        ("`ICHECK`", "symbol:ICHECK"),
        ("first(a) + second(b)", None),
        ("https://example.org/docs/index.html", None),
    ],
)
def test_the_one_thing_that_text_is_about(text, meant):
    term = pasted_term(parse_query(text).terms())
    assert (term and str(term)) == meant
