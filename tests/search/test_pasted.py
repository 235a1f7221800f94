"""What pasted errors, logs, code and links are taken to be about."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.answers import history, search
from indexer.errors import QueryError
from indexer.limits import MAX_LOG_LENGTH
from indexer.search.query.parser import parse_query, pasted_in, shortened
from tests.commands import run
from tests.loom import checked_out, compiler_errors, needs_compiler, python_errors
from webapp.app import create_app

DEEP = "".join(f"def step_{n}():\n    return step_{n + 1}()\n" for n in range(60))
DEEP += "def step_60():\n    return loom.nd.array([1])\nstep_0()"
HANDLED = "try:\n    loom.runtime.enable_tracing()\nexcept AttributeError:\n    loom.nd.NDArray([])"
# A program, the name that its failure is about, what to write now, and the pull request.
PYTHON = [
    (DEEP, "loom.nd.array", "loom.runtime.tensor", 12),
    (HANDLED, "loom.nd.NDArray", "loom.runtime.Tensor", 12),
    ("from loom.contrib import timer", "loom.contrib.timer", "loom.tools.timer", 21),
    ("from loom import contrib", "loom.contrib", "loom.tools", 21),
    ("import loom.runtime as R\nR.enable_tracing()", "loom.runtime.enable_tracing", None, 24),
    ("loom.build([]).save('a')", "Module.save", "loom.runtime.Module.write_to_file", 20),
    ("loom.build([], target_host='cpu')", "target_host", "host", 22),
    (
        "loom.get_global_func('runtime.clear_modules')",
        *("runtime.clear_modules", "runtime.module.clear", 26),
    ),
]
BUFFER = ("loom::runtime::Buffer", "loom::runtime::Storage", 25)
CPP = [
    ("void f() { loom::runtime::Buffer<int> x; x.size(); }", *BUFFER),
    ("loom::runtime::Buffer<int> global;", *BUFFER),
    ("namespace loom::runtime { void f() { Buffer<int> x; } }", *BUFFER),
    ("void f() { loom::loom_vm::Machine m; }", "loom::loom_vm::Machine", "loom::vm::Machine", 11),
    ("void f() { ICHECK(true); }", "ICHECK", "LOOM_CHECK", 14),
    ("#include <loom/runtime/buffer.h>", "loom/runtime/buffer.h", "loom/runtime/storage.h", 25),
]


@pytest.fixture(scope="module")
def loom(sample, tmp_path_factory):
    return checked_out(sample, "v0.4.0", tmp_path_factory.mktemp("loom"))


def traceback_of(loom, program):
    (loom / "old.py").write_text(f"import loom\n{program}\n")
    return python_errors(loom, loom / "old.py")


def assert_answered(sample, log, name, current, number):
    short = shortened(log)
    assert len(short) < 120 and "old." not in short
    # A box of one line turns line ends into spaces.
    for text in (log, log.replace("\n", "\r\n"), log.replace("\n", " "), short):
        found = search(sample, text, with_answer=True)
        assert parse_query(text).pasted.names[0] == name
        assert found.answer.current == history(sample, text).current == current
        assert number in [each.pr for each in found.results]
        assert shortened(text) == short


@pytest.mark.parametrize(
    ("program", "name", "current", "number"), PYTHON, ids=lambda v: str(v)[:30]
)
def test_a_real_traceback_is_answered(sample, loom, program, name, current, number):
    assert_answered(sample, traceback_of(loom, program), name, current, number)


@needs_compiler
@pytest.mark.parametrize(("program", "name", "current", "number"), CPP)
@pytest.mark.parametrize(("locale", "colour"), [("C.UTF-8", "always"), ("C", "never")])
def test_a_real_compiler_log_is_answered(
    sample, loom, program, name, current, number, locale, colour
):
    (loom / "old.cc").write_text(f"#include <loom/loom.h>\n{program}\n")
    options = ["-std=c++17", f"-fdiagnostics-color={colour}"]
    log = compiler_errors(loom, *options, loom / "old.cc", locale=locale)
    assert_answered(sample, log, name, current, number)


def test_a_name_that_never_was_gives_way_to_its_module(sample, loom):
    assert history(sample, traceback_of(loom, "loom.contrib.nothing()")).current == "loom.tools"


def test_another_librarys_error_gets_no_answer_about_ours(sample, loom):
    log = traceback_of(loom, "import json as loom\nloom.nd.array([])")
    assert history(sample, log).state == "unknown"


def test_a_missing_top_level_module_is_not_taken_for_a_method(sample, loom):
    assert history(sample, "save").definition is not None
    assert history(sample, traceback_of(loom, "import save")).definition is None


def test_a_log_that_names_nothing_is_a_search_for_its_message(sample, loom):
    log = traceback_of(loom, "loom.get_global_func('x' * 2 + '!')").replace("find global", "open a")
    assert str(parse_query(log.replace("xx!", "'xx'"))) == '"Cannot open a function"'
    cascade = "a.cc:1:2: error: expected ‘;’\na.cc:2:2: error: ‘x’ was not declared in this scope"
    assert str(parse_query(cascade)) == '"expected ‘;’"'


def test_commands_and_the_api_take_a_whole_log(sample, loom):
    log = traceback_of(loom, DEEP)
    found = json.loads(run(sample.folder, "search", "-", "--json", input=log).stdout)
    assert found["query"]["pasted"] == "AttributeError: module 'loom' has no attribute 'nd'"
    assert "loom.runtime.tensor" in run(sample.folder, "history", "-", input=log).stdout
    client = create_app(sample.folder).test_client()
    assert client.get("/api/history", query_string={"name": log}).json["name"] == "loom.nd.array"
    page = client.get("/search", query_string={"q": log, "from": "2025-09"}, follow_redirects=True)
    assert len(page.request.url) < 160 and page.request.args["from"] == "2025-09"


def test_the_limit_on_a_log():
    error = "\nNameError: name 'Pool' is not defined"
    assert str(parse_query(error.rjust(MAX_LOG_LENGTH, "x"))) == "symbol:Pool"
    with pytest.raises(QueryError, match="limit of 4,000,000 characters"):
        parse_query(error.rjust(MAX_LOG_LENGTH + 1, "x"))


WORDINGS = [
    ("AttributeError: 'Tensor' object has no attribute 'asnumpy'", "symbol:Tensor.asnumpy"),
    ("type object 'Tensor' has no attribute 'empty'", "symbol:Tensor.empty"),
    ("AttributeError: Module has no function 'save'", "symbol:Module.save"),
    ("NameError: name 'SizeVar' is not defined", "symbol:SizeVar"),
    (
        ">   loom.nd.empty(2)\nE   AttributeError: module 'loom' has no attribute 'nd'\n"
        "FAILED test_a.py::test_a - AttributeError: module 'loom' has...",
        "symbol:loom.nd.empty",
    ),
    (
        "a.cc:1:2: error: ‘Pool’ does not name a type\nRuntimeError: The build failed",
        "symbol:Pool",
    ),
    ("error: ‘Pool’ in namespace ‘loom::vm’ does not name a type", "symbol:loom::vm::Pool"),
    ("error: ‘class loom::Pool<int>’ has no member named ‘Get’", "symbol:loom::Pool::Get"),
    ("error: ‘P’ {aka ‘class loom::Pool’} has no member named ‘Get’", "symbol:loom::Pool::Get"),
    ("error: no member named 'Pool' in namespace 'loom'", "symbol:loom::Pool"),
    ("error: no template named 'Pool' in namespace 'loom'; did you mean 'P'?", "symbol:loom::Pool"),
    ("error: no member named 'Get' in 'loom::Pool<int>'", "symbol:loom::Pool::Get"),
    (
        "a.cc:3:9: error: no member named 'vm' in namespace 'loom'\n    3 |   loom::vm::Pool x;\n"
        "a.cc:4:3: error: use of undeclared identifier 'x'\n2 errors generated.",
        "symbol:loom::vm::Pool",
    ),
    ("error: use of undeclared identifier 'ICHECK'", "symbol:ICHECK"),
    ("error: unknown type name 'Pool'", "symbol:Pool"),
    ("a.cc(3): error C2065: 'Pool': undeclared identifier", "symbol:Pool"),
    ("a.cc(3,1): error C2039: 'Pool': is not a member of 'loom'", "symbol:loom::Pool"),
    ("undefined reference to `loom::Pool::Empty(int, long)'", "symbol:loom::Pool::Empty"),
    ("undefined reference to `vtable for loom::Pool'", "symbol:loom::Pool"),
    ("OSError: lib.so: undefined symbol: _ZN4loom4Pool5EmptyEil", "symbol:loom::Pool::Empty"),
    ("undefined symbol: _Z0", "symbol:_Z0"),
    ("fatal error: 'loom/pool.h' file not found", "path:loom/pool.h"),
    ("a.cc:1:10: fatal error: ../../src/pool.cc: No such file or directory", "path:src/pool.cc"),
    ("clang: error: no such file or directory: '/opt/src/pool.cc'", "path:opt/src/pool.cc"),
    (
        "CMake Error at a.txt:3 (add):\n  Cannot find source file:\n\n    ../p.cc",
        "path:p.cc",
    ),
    ("include could not find requested file: cmake/Pool.cmake", "path:cmake/Pool.cmake"),
    ("make: *** No rule to make target '../src/pool.cc', needed by 'a.o'.", "path:src/pool.cc"),
    ("python: can't open file './tools/pool.py': [Errno 2] No such file", "path:tools/pool.py"),
    ("run.sh: line 3: ./tools/pool.sh: No such file or directory", "path:tools/pool.sh"),
    ("repo:a name 'x' is not defined -path:b sort:best", "symbol:x repo:a NOT path:b sort:best"),
    ("\"name 'x' is not defined\"", "\"name 'x' is not defined\""),
    ("message:\"name 'x' is not defined\"", "message:\"name 'x' is not defined\""),
]


@pytest.mark.parametrize(("text", "query"), WORDINGS)
def test_the_query_that_an_error_stands_for(text, query):
    assert str(parse_query(text)) == str(parse_query(shortened(text))) == query


@given(st.lists(st.sampled_from([text for text, _ in WORDINGS]) | st.text(max_size=8)))
def test_any_log_can_be_read(lines):
    log = "\n".join(["log", *lines, "NameError: name 'Pool' is not defined"])
    assert str(parse_query(log)) == "symbol:Pool"


SNIPPETS = [
    ("from loom import nd as arrays", "symbol:loom.nd"),
    ('#include "loom/pool.h"', "path:loom/pool.h"),
    ('#include "../src/pool.cc"', "path:src/pool.cc"),
    ("${LOOM_HOME}/src/pool.cc", "path:src/pool.cc"),
    ("src/pool.cc:42:7", "path:src/pool.cc"),
    ("https://github.com/example/loom/pull/12#issuecomment-1", "pr:12"),
    ("https://github.com/example/loom/commit/b2e03b6", "hash:b2e03b6"),
    ("https://github.com/example/loom/blob/main/src/pool.cc#L20", "path:src/pool.cc"),
    ("example/loom#12", "pr:12"),
    ("loom.nd.array(data, device)", "symbol:loom.nd.array"),
    ("`ICHECK`", "symbol:ICHECK"),
    ("first(a) + second(b)", None),
    ("https://example.org/docs/index.html", None),
]


@pytest.mark.parametrize(("text", "meant"), SNIPPETS)
def test_the_one_thing_that_code_or_a_link_is_about(text, meant):
    pasted = pasted_in(parse_query(text).terms())
    assert (pasted and f"{pasted.qualifier}:{pasted.names[0]}") == meant
