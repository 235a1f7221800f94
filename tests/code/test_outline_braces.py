"""The outlines of C++ and Java source."""

from textwrap import dedent

import pytest

from indexer.code.languages import outline
from indexer.code.outline import Import, Language


def read(source, language=Language.CPP):
    return outline(language, dedent(source).lstrip("\n").encode())


def listed(found):
    return [f"{each.kind} {each.name}{each.overload}" for each in found.definitions]


def named(found):
    return {each.name: each for each in found.definitions}


HEADER = """
    #ifndef DEMO_POOL_H_
    #define DEMO_POOL_H_
    #include <demo/base.h>
    #ifndef DEMO_DLL
    #define DEMO_DLL
    #endif
    #define LOCAL(x) \\
      struct x {
    #undef LOCAL

    namespace demo::mem {
    class Slot;

    /*! \\brief Holds things. */
    template <typename T = int>
    class DEMO_DLL Pool final : public Base<T, int>, private ::other::Mixin {
      int size_ = 0, spare_;

     public:
      DEMO_DECLARE_INFO(Pool, "}")
      Pool(int size) : size_{size}, spare_(1) {}
      virtual ~Pool() = default;
      /// Take some.
      DEMO_DLL static Array<T>
      Take(const Shape &shape,  // where
           const char* sep = ",") DEMO_THROWS;
      bool operator<(const Pool& other) const { return R"x(})x" < '}'; }
      explicit operator bool() const;
      friend class Slot;
      static constexpr int kLimit = 4;
      enum Mode { kFast, kSafe = 2 };
      void (*on_free)(void*);
    };

    inline void Pool<T>::Free(void) {}
    }  // namespace demo::mem
    #endif
"""


def test_a_header():
    found = read(HEADER)
    assert [each.replace("demo::mem::", "~") for each in listed(found)] == [
        "macro DEMO_DLL",
        "class ~Pool",
        "property ~Pool::size_",
        "property ~Pool::spare_",
        "method ~Pool::Pool(int)",
        "method ~Pool::~Pool()",
        "method ~Pool::Take(const Shape&, const char*)",
        "method ~Pool::operator<(const Pool&)",
        "method ~Pool::operator bool()",
        "constant ~Pool::kLimit",
        "class ~Pool::Mode",
        "constant ~Pool::Mode::kFast",
        "constant ~Pool::Mode::kSafe",
        "property ~Pool::on_free",
        "method ~Pool::Free()",
    ]
    assert (found.includes, found.broken) == (("demo/base.h",), ())
    assert found.imports == (Import("demo::mem::Pool::*", "demo::mem::Pool::Mode", "", 31),)


def test_the_fields_of_a_cpp_definition():
    found = named(read(HEADER))
    pool, take = found["demo::mem::Pool"], found["demo::mem::Pool::Take"]
    assert (pool.first, pool.line, pool.last) == (14, 16, 33)
    assert pool.bases == ("Base", "::other::Mixin")
    assert (take.first, take.line, take.last, take.body) == (23, 25, 26, 0)
    assert take.signature == 'static Array<T> Take(const Shape& shape, const char* sep = ",")'
    assert [each.name[17:] for each in found.values() if each.private] == ["size_", "spare_"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('extern "C" {\nint f(int);\n}\nextern "C" int g();', ["function f(int)", "function g()"]),
        ("namespace a { A::A(B b) {} void a::f() {} }", ["method a::A::A(B)", "function a::f()"]),
        ("A::A() MY_NOEXCEPT : b{1} {}", ["method A::A()"]),
        ("#if A\nint\n#endif\nf(\n#if A\nint a\n#else\nB b\n#endif\n) __wur;", ["function f(int)"]),
        ("struct A {} a = {1}, *b;", ["class A", "constant a", "constant b"]),
        ("typedef struct A {} A, *P;", ["class A", "alias P"]),
        ("inline A::operator b::C<int>() const {}", ["method A::operator b::C<int>()"]),
        ("struct A { F JIT(int a) final {} };", ["class A", "method A::JIT(int)"]),
        ("MY_INT f(MY_INT a); API MY_INT g();", ["function f(MY_INT)", "function g()"]),
        ("template <class R> struct F<R(int)> { R r; };", ["class F", "property F::r"]),
        ("struct A* make() { return 0; } struct A;", ["function make()"]),
        ("typedef struct { union { int a; }; } V;", ["class V", "property V::a"]),
        ("enum { kA }; enum class E : int { kB };", ["constant kA", "class E", "constant E::kB"]),
        ("Table t{1, 2}; auto m = Map<A, B, C>();", ["constant t", "constant m"]),
        ("TEST(A, B) { int x; }\ntemplate int f<int>();", []),
        ("#if 0\nint a;\n#else\nint b;\n#endif", ["constant b"]),
        ("void f() {\n#if A\nif (a) {\n#else\n{\n#endif\n}}int b;", ["function f()", "constant b"]),
        ("#if A\nenum E {\n#else\ntypedef enum {\n#endif\nk\n#if A\n};\n#else\n} E;\n#endif",
         ["class E", "constant E::k"]),
    ],
)  # fmt: skip
def test_cpp_declarations(source, expected):
    assert (listed(read(source)), read(source).broken) == (expected, ())


def test_aliases_and_using():
    found = read("""
        namespace n {
        using a::b;
        using namespace c;
        namespace short_name = d::e;
        template <class T> using List = std::vector<T>;
        typedef Old New, *Pointer;
        inline namespace v1 { int x; }
        namespace { int y; }
        }
    """)
    assert [(each.name, each.target, each.private) for each in found.definitions] == [
        ("n::short_name", "d::e", False),
        ("n::List", "std::vector", False),
        ("n::New", "Old", False),
        ("n::Pointer", "", False),
        ("n::v1::x", "", False),
        ("n::y", "", True),
    ]
    assert found.imports == (
        Import("n::b", "a", "b", 2),
        Import("n::*", "c", "", 3),
        Import("n::*", "n::v1", "", 7),
    )


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ('[[deprecated("Use g")]] void f();', "Use g"),
        ('DEMO_DEPRECATED("Use g")\nvoid f();', "Use g"),
        (
            "/*!\n * \\param a A.\n * \\deprecated Use g.\n * \\return B.\n */\nint f(A a);",
            "Use g.",
        ),
        ("// Drops the deprecated names.\nvoid f();", None),
    ],
)
def test_cpp_deprecation(source, note):
    assert named(read(source))["f"].deprecated == note


def test_functions_registered_under_a_string():
    found = read("""
        X_REGISTER_GLOBAL("a.old")
            .set_body_typed([](int a) { return a; });
        X_INIT_BLOCK() {
          // .def("a.comment", F)
          Def()
              .def("a.new",
                   [](int a) { return a; })
              .def_method("a.method", &A::Method)
              .def_ro("field", &A::field);
          v->Visit("field", &field);
          GetGlobal("a.lookup");
        }
    """).definitions
    assert [(each.kind, each.name, each.first, each.last) for each in found[:2]] == [
        ("registered", "a.old", 1, 2),
        ("registered", "a.new", 6, 7),
    ]
    assert [(each.name, each.last) for each in found[2:]] == [("a.method", 8)]
    assert found[0].body == found[1].body != found[2].body


@pytest.mark.parametrize("language", [Language.CPP, Language.JAVA])
@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("int f", "int g", ["signature"]),
        ("(int a) {", "(\n  int a\n)\n{\n", []),
        ("Do it.", "Do\n * it.\n", []),
        ("Do it", "Do that", ["doc"]),
        ('"x y"', '"x " +\n "y"', []),
        ("x y", "xy", ["body"]),
        (', ""', ", ", ["body"]),
        ("why", "how", ["body"]),
        ("/* why */", "// w\n// hy\n", []),
        ("/* why */", "why", ["body"]),
    ],
)
def test_each_edit_changes_its_own_hash(language, old, new, changed):
    source = 'class A {\n/** Do it. */\nint f(int a) { /* why */ return h("x y", ""); }\n};'
    owner, before = read(source, language).definitions
    same_owner, after = read(source.replace(old, new), language).definitions
    fields = ["signature", "body", "doc"]
    assert [each for each in fields if getattr(before, each) != getattr(after, each)] == changed
    assert owner.body == same_owner.body


def test_a_macro_in_a_class_is_its_body():
    before, after = read(HEADER), read(HEADER.replace("INFO(Pool", "INFO(Pond"))
    changed = set(after.definitions) - set(before.definitions)
    assert [each.name for each in changed] == ["demo::mem::Pool"]


def test_a_fault_costs_only_its_own_declaration():
    found = read("int a;\nvoid f(int {\n}\n\nint b;\nwhat is this ?;\nint c;")
    assert [each.name for each in found.definitions] == ["a", "b", "c"]
    assert found.broken == ((2, 3), (6, 6))


@pytest.mark.parametrize("source", ["namespace a {\nint b;\n", "}\nint b;\n", "/* b\nint b;\n"])
def test_what_does_not_pair_up_leaves_the_file_in_doubt(source):
    assert read(source).broken == ((1, 2),)


JAVA = """
    package org.example;

    import java.util.List;
    import static org.example.Util.*;

    public class Pool<T> extends Base<T> implements Closeable, a.Sized<T> {
        public static final int[] SIZES = {1, 2}, MORE = {};
        private Runnable task = new Runnable() { public void run() {} };
        static { load("}"); }

        Pool() {}

        /**
         * Takes some.
         *
         * @deprecated Use {@link #get}.
         */

        @Deprecated
        @Named(value="a,b")
        public <U> List<U> take(final java.util.Map.Entry<T, U> entry, int sizes[],
                @NonNull String... names) throws IOException {
            return null;
        }

        public enum Mode {
            FAST(1) { int cost() { return 0; } },
            SAFE;
            int cost() { return 1; }
        }

        public interface Sized { int LIMIT = 4; int size(); }
        public record Pair(int left, List<T> right) { Pair {} }
        public @interface Tag { String[] value() default {"a"}; }
    }
"""


def test_a_java_file():
    found = read(JAVA, Language.JAVA)
    assert [each.replace("org.example.Pool", "~") for each in listed(found)] == [
        "class ~",
        "constant ~.SIZES",
        "constant ~.MORE",
        "property ~.task",
        "method ~.Pool()",
        "method ~.take(Entry, int[], String...)",
        "class ~.Mode",
        "constant ~.Mode.FAST",
        "constant ~.Mode.SAFE",
        "method ~.Mode.cost()",
        "class ~.Sized",
        "constant ~.Sized.LIMIT",
        "method ~.Sized.size()",
        "class ~.Pair",
        "property ~.Pair.left",
        "property ~.Pair.right",
        "method ~.Pair.Pair()",
        "class ~.Tag",
        "method ~.Tag.value()",
    ]
    assert found.broken == ()
    assert found.imports == (
        Import("List", "java.util", "List", 3),
        Import("*", "org.example.Util", "", 4),
    )


def test_the_fields_of_a_java_definition():
    found = named(read(JAVA, Language.JAVA))
    take = found["org.example.Pool.take"]
    assert (take.first, take.line, take.last) == (13, 21, 24)
    assert take.signature.startswith('@Deprecated @Named(value = "a,b") public <U> List<U> take(')
    assert (take.decorators, take.deprecated) == (("Deprecated", "Named"), "Use {@link #get}.")
    assert found["org.example.Pool"].bases == ("Base", "Closeable", "a.Sized")
    private = [name.rpartition(".")[2] for name, each in found.items() if each.private]
    assert private == ["task", "Pool", "cost", "Pair"]
