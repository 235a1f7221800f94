"""What is found in C++, what is left alone, and that what `--fix` writes compiles."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.upgrade.check.cpp_scan import Scan
from tests.loom import compiler_errors, needs_compiler

BASE = "#include <kiln/base.h>\n"


def found(done):
    return [(each.name, each.current) for each in done.report.findings]


@pytest.mark.parametrize(
    "code",
    [
        "kiln::Gauge g;",
        "::kiln :: Gauge g;",
        "using namespace kiln;\nvoid f(const Gauge& g);",
        "namespace kiln { namespace mine { std::vector<Gauge> all; } }",
        "namespace k = kiln;\nk::Gauge g;",
        "void f() { using namespace kiln; Gauge g; }\nGauge other;",
        "#define MINE(x) kiln::Gauge x",
        "#ifdef WITH_GAUGE\nkiln::Gauge g;\n#endif",
        "#if 0\n#else\nint n = 1'000; kiln::Gauge g; char c = '\"';\n#endif",
    ],
)
def test_what_breaks_is_found(checked, code):
    assert found(checked({"use.cc": BASE + code})) == [("kiln::Gauge", None)]


@pytest.mark.parametrize(
    "code",
    [
        '// kiln::Gauge\n/* kiln::Gauge */ auto s = "kiln::Gauge", r = R"x(" kiln::Gauge)x";',
        "Gauge g;",
        "other::Gauge g;",
        "using namespace kiln;\nstruct Gauge {};\nGauge g;",
        "using namespace kiln;\nusing other::Gauge;\nGauge g;",
        "using namespace kiln;\ntemplate <typename Gauge> void f(Gauge g);",
        "using namespace kiln;\nenum class P { Dial, Gauge };\nint n = x.Probe(1) + y->Probe(2);",
        "namespace a { using namespace kiln; }\nnamespace b { Gauge g; }",
        "using namespace kiln;\nTEST(Parts, Gauge) {}",
        "#define ENSURE(x) x\nint n = ENSURE(1);",
        "#ifdef ENSURE\nint n = ENSURE(1);\n#endif",
        "#if 0\nkiln::Gauge g;\n#endif",
        "#if KILN_VERSION < 2\nkiln::Gauge g;\n#endif",
        "#if __has_include(<kiln/tools.h>)\n#else\n#include <kiln/gas/shelf.h>\n#endif",
        "#include <clay/wedge.h>\nint n = WEDGE(1);",
        "#include <other/base.h>\nint n = ENSURE(1);",
    ],
)
def test_what_is_the_users_own_or_guarded_is_not(checked, code):
    done = checked({"use.cc": BASE + code})
    assert found(done) == [] and done.patch() == b""


def test_a_macro_is_not_the_projects_in_a_file_that_includes_none_of_it(checked):
    assert found(checked({"use.cc": "int n = ENSURE(1);"})) == []


def test_the_users_headers_count(checked):
    files = {
        "include/app/all.h": BASE + "namespace app { using namespace kiln; int Probe(int); }",
        "src/use.cc": "#include <app/all.h>\nusing namespace app;\nGauge g{Probe(1)};",
    }
    [finding] = checked(files).report.findings
    assert (finding.path, finding.line, finding.name) == ("src/use.cc", 3, "kiln::Gauge")


def test_an_alias_is_not_rewritten_to_a_template_without_its_arguments(checked):
    done = checked({"use.cc": "#include <kiln/rack.h>\nkiln::Rack rack;"})
    assert [each.name for each in done.report.findings] == ["kiln::Rack"] and done.patch() == b""


def test_one_fix_is_enough_although_it_adds_the_first_include(checked):
    done = checked({"use.cc": '#include "made.h"\nint n = ENSURE(kiln::Probe(1));'})
    done.fix()
    assert done.report.fixed == 2 and done.patch() == b""


def test_a_registered_string_is_found(checked):
    code = BASE + 'auto f = Function::GetGlobal("vent.open");\nauto s = Log("vent.open");'
    assert found(checked({"use.cc": code})) == [("vent.open", "flue.open")]


def test_a_string_given_to_the_users_own_function_is_not(checked):
    code = BASE + 'int GetGlobal(const char* key);\nint n = GetGlobal("vent.open");'
    assert found(checked({"use.cc": code})) == []


@needs_compiler
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "#include <kiln/gas/shelf.h>\nvoid f(kiln::gas::Shelf* s) { s->Load(s->Count()); }",
            "#include <kiln/fire/shelf.h>\nvoid f(kiln::fire::Shelf* s) { s->Stack(s->Count()); }",
        ),
        (
            '#include "kiln/gas/shelf.h"\nusing kiln::gas::Shelf;\nShelf s;',
            '#include "kiln/fire/shelf.h"\nusing kiln::fire::Shelf;\nShelf s;',
        ),
        (
            "#include <kiln/gas/shelf.h>\nusing namespace kiln::gas;\nShelf s;",
            "#include <kiln/fire/shelf.h>\nusing namespace kiln::fire;\nkiln::fire::Shelf s;",
        ),
        (
            BASE + "using namespace kiln;\nint n = ENSURE(Probe(1) > 0);",
            BASE + "#include <kiln/tools.h>\nusing namespace kiln;\n"
            "int n = KILN_ENSURE(tools::Probe(1) > 0);",
        ),
    ],
)
def test_fixed_code_compiles(checked, project, installed, before, after):
    done = checked({"use.cc": before})
    done.fix()
    assert (project / "use.cc").read_text() == after
    assert found(done) == [] and done.patch() == b""
    assert compiler_errors(installed, project / "use.cc") == ""


PIECES = "{ } ( ) ; :: . -> = * & \" ' /* // \n #if #else #endif #define #include <a> using"
PIECES += ' namespace enum class A b kiln::Gauge \\ R"( é'


@given(st.lists(st.sampled_from([*PIECES.split(" "), " "]), max_size=40).map("".join))
def test_any_text_is_read_and_each_use_is_where_it_is_said_to_be(text):
    scan = Scan(text)
    for use in [*scan.uses, *scan.namespaces, *(each.use for each in scan.members)]:
        assert text.startswith(use.text, use.start)


@needs_compiler
@pytest.mark.parametrize(
    "code",
    [
        "int n = kiln::Probe(1);\n#include <kiln/rack.h>",
        "#include <kiln/rack.h> /* two\nlines */\nint n = kiln::Probe(1);",
        "namespace app { namespace tools {} using namespace kiln; int n = Probe(1); }",
    ],
)
def test_a_fix_holds_wherever_the_old_name_did(checked, project, installed, code):
    checked({"use.cc": BASE + code}).fix()
    assert compiler_errors(installed, project / "use.cc") == ""


@pytest.mark.parametrize(
    "code",
    [
        f"#ifdef A\n{BASE}#else\n{BASE}#endif\nint n = kiln::Probe(1);",
        "void f(kiln::fire::Shelf s);\nvoid g() { Mine a, s; s.Load(1); }",
        "void f(kiln::fire::Shelf s);\nvoid g() { for (auto& [s, n] : all) s.Load(1); }",
    ],
)
def test_what_cannot_be_rewritten_safely_stays(checked, code):
    assert checked({"use.cc": code}).patch() == b""
