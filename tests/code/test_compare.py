from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.code.compare import Effect, Version, compare, compare_merge
from indexer.code.languages import language_of, outline

TAKE = """
def take(pool, size):
    "Hand out a block of the given size."
    block = pool.free_list.pop(size)
    pool.in_use.add(block)
    pool.record_watermark(size)
    return block
"""
PARSE = """
def parse(text):
    "Read a configuration."
    return dict(line.split("=") for line in text.splitlines())
"""


def changes(before, after):
    """Each change to a definition, as (old, new) names to its effect."""
    found = compare(versions(before), versions(after))
    return {(shown(c.old), shown(c.new)): c.effect for c in found if (c.old or c.new).name}


def versions(files):
    encoded = {path: dedent(text).encode() for path, text in files.items()}
    return [Version(path, outline(language_of(path), data), data) for path, data in encoded.items()]


def shown(key):
    return key and f"{key.path} {key.name}{key.overload}"


def edited(old, new):
    found = changes({"a.py": TAKE}, {"a.py": TAKE.replace(old, new)})
    return found.get(("a.py take", "a.py take"))


def test_an_edit_names_the_part_that_changed():
    assert edited("size):", "size=1):") == Effect.SIGNATURE
    assert edited(".add(", ".append(") == Effect.BODY
    assert edited("pool.in_use", "# pool.in_use") == Effect.BODY
    assert edited("Hand out", "Lend") == Effect.DOC
    assert edited("def take", '@deprecated("Use lend")\ndef take') & Effect.DEPRECATED
    assert edited("pop(size)", "pop( size )") is None


def test_an_edit_points_at_its_first_changed_line():
    new = TAKE.replace(".add(", ".append(")
    [change] = [c for c in compare(versions({"a.py": TAKE}), versions({"a.py": new})) if c.new.name]
    assert (change.before.number, change.before.text) == (5, "pool.in_use.add(block)")
    assert (change.after.number, change.after.text) == (5, "pool.in_use.append(block)")


def test_a_function_that_keeps_most_of_its_text_was_renamed():
    new = TAKE.replace("take", "lend").replace(".add(", ".append(")
    assert changes({"a.py": TAKE}, {"a.py": new}) == {
        ("a.py take", "a.py lend"): Effect.RENAMED | Effect.BODY
    }


def test_a_function_that_shares_half_its_text_is_another_function():
    new = TAKE.replace("take", "drop").replace("Hand out", "Forget about")
    new = new.replace("free_list.pop", "retired.lookup").replace("in_use.add", "spare.discard")
    assert changes({"a.py": TAKE}, {"a.py": new}) == {
        ("a.py take", None): Effect.REMOVED,
        (None, "a.py drop"): Effect.ADDED,
    }


def test_a_function_moves_to_another_file_only_if_it_is_alike():
    reworked = TAKE.replace("free_list.pop", "retired.lookup").replace("Hand out", "Lend")
    assert changes({"a.py": TAKE}, {"b.py": reworked})["a.py take", "b.py take"] & Effect.MOVED
    namesake = PARSE.replace("parse", "take")
    assert ("a.py take", None) in changes({"a.py": TAKE}, {"b.py": namesake})


def test_a_renamed_function_is_not_sought_in_unrelated_files():
    found = changes({"a.py": TAKE}, {"a.py": "", "b.py": TAKE.replace("take", "lend")})
    assert ("a.py take", None) in found


def test_a_name_may_pass_to_a_new_function_but_not_to_a_wrapper():
    renamed = TAKE.replace("take", "lend")
    assert changes({"a.py": TAKE}, {"a.py": renamed + PARSE.replace("parse", "take")}) == {
        ("a.py take", "a.py lend"): Effect.RENAMED,
        (None, "a.py take"): Effect.ADDED,
    }
    wrapper = "def take(pool, size):\n    return lend(pool, size)\n"
    assert ("a.py take", "a.py take") in changes({"a.py": TAKE}, {"a.py": renamed + wrapper})


def test_of_equal_namesakes_each_follows_its_own_file():
    before = {"old/cpu/ops.py": TAKE, "old/gpu/ops.py": TAKE}
    after = {"new/gpu/ops.py": TAKE, "new/cpu/ops.py": TAKE}
    assert set(changes(before, after)) == {
        ("old/cpu/ops.py take", "new/cpu/ops.py take"),
        ("old/gpu/ops.py take", "new/gpu/ops.py take"),
    }


def test_members_follow_a_renamed_class_however_they_changed():
    old = """
        class Pool {
         public:
          Pool(int capacity, int alignment);
          /*! Hand out a block of the given size, or null when the arena is exhausted. */
          void* Take(int size);
          /*! Give a block back to the arena that it came from. */
          void Give(void* block);
          int n;
        };
    """
    new = old.replace("Pool", "Heap").replace("int n;", "unsigned long n;")
    found = changes({"pool.h": old}, {"heap.h": new})
    assert found["pool.h Pool", "heap.h Heap"] & Effect.RENAMED
    assert found["pool.h Pool::Pool(int, int)", "heap.h Heap::Heap(int, int)"] & Effect.RENAMED
    assert found["pool.h Pool::n", "heap.h Heap::n"] == Effect.MOVED | Effect.SIGNATURE


def test_new_parameters_are_a_change_of_signature_of_that_overload():
    old = "class A { int f(int a) { return a; } int f(String s) { return s.length(); } }"
    new = old.replace("int a)", "long a)")
    found = changes({"A.java": old}, {"A.java": new})
    assert found == {
        ("A.java A.f(int)", "A.java A.f(long)"): Effect.SIGNATURE,
        ("A.java A", "A.java A"): Effect.BODY,
    }


def test_the_same_parameter_types_make_up_for_less_likeness():
    old = "class A {{ Label label({0} shelf) {{ return Label.of(owner(), title(shelf)); }} }}"
    new = "class A {{ Label describe({0} child) {{ return Label.of(owner(), nameFor(child)); }} }}"
    before = {"A.java": old.format("Shelf")}
    assert ("A.java A.label(Shelf)", "A.java A.describe(Shelf)") in changes(
        before, {"A.java": new.format("Shelf")}
    )
    assert ("A.java A.label(Shelf)", None) in changes(before, {"A.java": new.format("Shelf[]")})


def test_a_file_moves_with_most_of_its_definitions():
    found = compare(versions({"a.py": TAKE + PARSE}), versions({"b.py": TAKE + PARSE, "c.py": ""}))
    files = {(c.old and c.old.path, c.new.path) for c in found if not c.new.name}
    assert files == {("a.py", "b.py"), (None, "c.py")}


def test_a_file_that_lost_most_of_its_definitions_did_not_move():
    found = compare(versions({"a.py": TAKE + PARSE + "LIMIT = 3"}), versions({"b.py": TAKE}))
    assert [c.effect for c in found if c.old and not c.old.name] == [Effect.REMOVED]


def test_modules_that_only_import_go_with_their_directory_or_their_likeness():
    star = "from .builder.loops.{0} import *\nfrom .parser.loops.{0} import *\n"
    before = {"a/__init__.py": "", "a/deep/ops.py": TAKE, "lang/ir.py": star.format("ir")}
    after = {"b/__init__.py": "", "b/deep/ops.py": TAKE, "lang/mir.py": star.format("mir")}
    after |= {"c/__init__.py": "", "lang/os.py": "import os"}
    found = compare(versions(before), versions(after))
    assert {c.old.path: c.new.path for c in found if c.old} == dict(
        zip(before, after, strict=False)
    )


SOURCES = st.dictionaries(
    st.sampled_from(["a.py", "b.py", "c/a.py"]),
    st.lists(st.sampled_from([TAKE, PARSE, TAKE.replace("take", "lend"), "LIMIT = 3\n"])).map(
        "".join
    ),
)


@given(SOURCES, SOURCES)
def test_the_changes_lead_from_the_old_symbols_to_the_new(before, after):
    def symbols(files):
        return {f"{v.path} {each.name}" for v in versions(files) for each in v.outline.definitions}

    found = changes(before, after)
    olds, news = ([pair[side] for pair in found if pair[side]] for side in (0, 1))
    assert len(set(olds)) == len(olds) and len(set(news)) == len(news)
    assert symbols(before) - set(olds) | set(news) == symbols(after)


def body(topic, changed=0):
    """Ten statements, of which the first `changed` are other ones."""
    words = ["cool", "rake", "sieve", "weigh", "stack", "wedge", "trim", "sponge", "burnish", "wax"]
    words = [f"other{word}" if at < changed else word for at, word in enumerate(words)]
    return "".join(f"{topic}{word}({word}{topic});" for word in words)


@pytest.mark.parametrize(
    ("path", "head", "most_changed"),
    [
        ("b.cc", "void Take(int n)", 5),  # the same name elsewhere
        ("a.cc", "void Lend(long n)", 3),  # another name
        ("a.cc", "void Lend(int n)", 6),  # another name with the same types
    ],
)
def test_how_much_of_a_definition_must_stay(path, head, most_changed):
    def is_followed(changed):
        after = {"a.cc": ""} | {path: f"{head} {{ {body('a', changed)} }}"}
        found = changes({"a.cc": f"void Take(int n) {{ {body('a')} }}"}, after)
        return ("a.cc Take(int)", None) not in found

    assert is_followed(most_changed) and not is_followed(most_changed + 1)


def test_overloads_that_move_with_their_class_keep_their_types_whatever_their_code():
    def pool(first, second):
        return holder("Pool", method("F(int n)", first) + method("F(long n)", second) + KEPT)

    found = changes({"a.cc": pool("a", "b")}, {"b.cc": pool("b", "a")})
    assert ("a.cc Pool::F(int)", "b.cc Pool::F(int)") in found


def test_members_do_not_follow_a_nested_class():
    run, size = f"void run() {{ {body('a')} }}", f"class Part {{ void f() {{ {body('b')} }} }}"
    before = {"Job.java": f"class Job {{ {run} {size} }}", "Call.java": "class Call {}"}
    task = f"class Task {{ {run} void g() {{ {body('c')} {body('d')} }} }}"
    after = f"class Call {{ void run() {{}} {size} {task} }}"
    found = changes(before, {"Call.java": after})
    assert ("Job.java Job.run()", "Call.java Call.Task.run()") in found


def test_a_function_may_become_a_method():
    method = "class Pool:" + TAKE.replace("\n", "\n    ")
    assert ("a.py take", "a.py Pool.take") in changes({"a.py": TAKE}, {"a.py": method})


def test_a_name_passes_only_to_a_sibling():
    after = {"a.py": PARSE.replace("parse", "take"), "b.py": TAKE.replace("take", "lend")}
    assert ("a.py take", "a.py take") in changes({"a.py": TAKE}, after)


def test_a_reworded_deprecation_is_not_a_new_one():
    old, new = (TAKE.replace("def ", f'@deprecated("{note}")\ndef ') for note in "ab")
    assert not any(e & Effect.DEPRECATED for e in changes({"a.py": old}, {"a.py": new}).values())


def test_a_long_signature_is_shown_to_be_cut():
    new = TAKE.replace("size):", f"size, {'x' * 200}):")
    [change] = [c for c in compare(versions({"a.py": TAKE}), versions({"a.py": new})) if c.new.name]
    assert change.before.text == "def take(pool, size)"
    assert change.after.text == f"def take(pool, size, {'x' * 139}…"


def holder(name, *members):
    return f"struct {name} {{ {' '.join(members)} }};\n"


def method(head, topic, changed=0):
    return f"void {head} {{ {body(topic, changed)} }}\n"


KEPT = method("Keep()", "k") + method("Hold()", "h")


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        pytest.param(
            {"a.cc": method("F(int n)", "a")},
            {"a.cc": method("F(long n)", "b"), "b.cc": method("F(int n)", "a")},
            *("a.cc F(int)", "a.cc F(long)"),
            id="an overload in place comes before a copy elsewhere",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT, method("F()", "a"))},
            {"b.cc": holder("Pool", KEPT, method("F()", "b")), "c.cc": method("F()", "a")},
            *("a.cc Pool::F()", "b.cc Pool::F()"),
            id="a member follows its moved class before a copy elsewhere",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT, method("F(int n)", "a"))},
            {"b.cc": holder("Pool", KEPT, method("F(long n)", "b"))},
            *("a.cc Pool::F(int)", "b.cc Pool::F(long)"),
            id="and does so with other parameters",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT, method("F(int n)", "a"), method("F(long n)", "b"))},
            {"b.cc": holder("Pool", KEPT, method("F(int n)", "b"), method("F(long n)", "a"))},
            *("a.cc Pool::F(int)", "b.cc Pool::F(int)"),
            id="overloads follow by their types",
        ),
        pytest.param(
            {"a.cc": KEPT + method("F()", "a")},
            {"b.cc": KEPT + method("F()", "b")},
            *("a.cc F()", "b.cc F()"),
            id="a rewritten function follows its neighbours",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT, "Pool(int n);")},
            {"a.cc": holder("Heap", KEPT, "Heap(const char* label, bool is_shared);")},
            *("a.cc Pool::Pool(int)", "a.cc Heap::Heap(const char*, bool)"),
            id="a constructor follows its renamed class",
        ),
        pytest.param(
            {"a.cc": method("F(int n)", "a") + method("F(long n)", "a", 1)},
            {"b.cc": method("F(int n)", "a")},
            *("a.cc F(long)", None),
            id="a new symbol has one past",
        ),
        pytest.param(
            {"a.cc": method("F()", "a")},
            {"a.cc": holder("F")},
            *("a.cc F()", "a.cc F"),
            id="a name that stays in place may change its kind",
        ),
        pytest.param(
            {"a.cc": KEPT + method("F()", "a"), "b.cc": method("G()", "g")},
            {"b.cc": KEPT + method("F()", "b"), "c.cc": method("G()", "g")},
            *("a.cc F()", "b.cc F()"),
            id="a function follows its neighbours to a file that others leave",
        ),
        pytest.param(
            {"a.cc": KEPT + method("F()", "a")},
            {"b.cc": KEPT + method("F()", "b") + method("G()", "a")},
            *("a.cc F()", "b.cc F()"),
            id="and keeps its name there rather than take a sibling's",
        ),
        pytest.param(
            {"a.cc": holder("Pool", method("F()", "a"))},
            {"b.cc": holder("Pool", method("F()", "b")), "c.cc": method("F()", "a")},
            *("a.cc Pool::F()", "b.cc Pool::F()"),
            id="a rewritten member follows a class that is otherwise unchanged",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT) + method("F()", "a")},
            {"b.cc": holder("Pool", KEPT) + method("F()", "b")},
            *("a.cc F()", "b.cc F()"),
            id="a function follows the class beside it",
        ),
        pytest.param(
            {"a.cc": holder("Pool", method("F()", "a"), KEPT)},
            {"b.cc": holder("Pool", method("F()", "b"), KEPT), "c.cc": method("F()", "a")},
            *("a.cc Pool::F()", "b.cc Pool::F()"),
            id="the first member follows its class too",
        ),
        pytest.param(
            {"a.cc": holder("Pool", method("F()", "a"), KEPT)},
            {
                "b.cc": holder("Pool", "int n; wake();", method("F()", "b"), KEPT),
                "c.cc": method("F()", "a"),
            },
            *("a.cc Pool::F()", "b.cc Pool::F()"),
            id="and follows one that was edited",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT)},
            {"b.cc": holder("Pool", "int n;")},
            *("a.cc Pool", "b.cc Pool"),
            id="a class that only its members tell apart is the same",
        ),
        pytest.param(
            {"a.cc": holder("Pool", KEPT, method("F(int n)", "a"))},
            {
                "a.cc": holder(
                    "Heap", KEPT.replace("Keep", "Own").replace("Hold", "Have"), "int F(int n);"
                )
            },
            *("a.cc Pool::F(int)", "a.cc Heap::F(int)"),
            id="a member follows its renamed class",
        ),
        pytest.param(
            {"a.cc": KEPT + method("F(int n)", "a")},
            {"b.cc": KEPT + method("G(long n)", "a")},
            *("a.cc F(int)", "b.cc G(long)"),
            id="a function is renamed as it moves with its neighbours",
        ),
        pytest.param(
            {"a.cc": KEPT + method("F(int n)", "a")},
            {"b.cc": KEPT + method("G(int n)", "a", 6)},
            *("a.cc F(int)", "b.cc G(int)"),
            id="and needs less likeness with the same types",
        ),
        pytest.param(
            {"a.cc": method("F()", "a")},
            {"b.cc": holder("F", method("Keep()", "a"))},
            *("a.cc F()", None),
            id="a function elsewhere does not become a class",
        ),
    ],
)
def test_the_surest_match_is_made_first(before, after, old, new):
    assert (old, new) in changes(before, after)


def test_a_file_changes_with_its_imports():
    [change] = compare(versions({"a.py": "import a\n"}), versions({"a.py": "import b\n"}))
    assert (change.effect, change.new.name, change.after) == (Effect.BODY, "", None)


def java(**methods):
    """A class whose methods are given by name, each as its statements."""
    members = "".join(f"void {name}() {{\n{code}\n}}\n" for name, code in methods.items())
    return {"A.java": f"class A {{\n{members}}}"}


def paired(before, after):
    """The old and new last names of each function that changed, as `old>new`."""
    found = compare(versions(before), versions(after))
    pairs = [(c.old, c.new) for c in found if (c.old or c.new).kind in ("function", "method")]
    return {">".join(key.leaf if key else "" for key in pair) for pair in pairs}


def test_a_function_is_renamed_in_place_while_its_neighbours_move_away():
    for head, changed in ("Lend(long n)", 3), ("Lend(int n)", 6):
        after = {"a.cc": method(head, "a", changed), "b.cc": KEPT}
        assert "Take>Lend" in paired({"a.cc": KEPT + method("Take(int n)", "a")}, after)


def test_names_may_shift_along_a_chain_of_calls():
    before = java(run=body("a") + "\nwork();", work=body("b"))
    after = java(work=body("a") + "\nfetch();", fetch=body("b"))
    assert paired(before, after) == {"run>work", "work>fetch"}


@pytest.mark.parametrize(("changed", "pairs"), [(4, {"f>f", "g>f"}), (5, {"f>f", "g>"})])
def test_a_function_that_takes_in_a_sibling_has_both_pasts(changed, pairs):
    assert paired(java(f=body("a"), g=body("b")), java(f=body("b", changed))) == pairs


def test_a_sibling_that_was_called_is_only_inlined():
    assert paired(java(f="g();", g=body("b")), java(f=body("b"))) == {"f>f", "g>"}


def test_a_function_that_is_still_itself_takes_in_no_copy():
    assert paired(java(f=body("a"), g=body("a")), java(f=body("a", 5))) == {"f>f", "g>"}


def test_the_likest_sibling_is_taken_in_whatever_the_order():
    before = java(f="", g="", h=body("a"))
    assert paired(before, java(f=body("a", 3), g=body("a"))) == {"f>f", "g>g", "h>g"}


def test_an_overload_that_is_emptied_beside_a_new_one_is_not_renamed():
    assert paired(java(f=body("a")), java(f="fail();", g=body("a"))) == {"f>f", ">g"}


def test_a_name_passes_on_only_between_functions_that_keep_their_place():
    constants = {"a.py": f"A = {body('a')!r}\n"}, {"a.py": f"A = 1\nB = {body('a')!r}\n"}
    assert ("a.py A", "a.py A") in changes(*constants)
    before = {"a.cc": KEPT + method("F()", "a"), "b.cc": method("G()", "b")}
    assert "G>" in paired(before, {"b.cc": KEPT + method("F()", "b")})
    copied = {"a.py": TAKE.replace(".add(", ".append(") + TAKE.replace("take", "lend")}
    assert paired({"a.py": TAKE}, copied) == {"take>take", ">lend"}


def lines_of(before, after, name):
    """The lines that a symbol's change points at."""
    [change] = [
        c for c in compare(versions(before), versions(after)) if (c.new or c.old).name == name
    ]
    return [line and line.text for line in (change.before, change.after)]


def test_a_new_name_or_place_is_shown_by_the_declaration_and_an_edit_by_no_blank_line():
    head = "def take(pool, size)"
    assert lines_of({"a.py": TAKE}, {"b.py": TAKE}, "take") == [head, head]
    resigned = TAKE.replace("size):", "size,\n  n):").replace(".add(", ".append(")
    assert lines_of({"a.py": TAKE}, {"a.py": resigned}, "take") == [head, head[:-1] + ", n)"]
    longer = TAKE.replace("    return", "\n    log()\n    return")
    assert lines_of({"a.py": TAKE}, {"a.py": longer}, "take") == [None, "log()"]
    assert lines_of({}, {"a.py": TAKE}, "") == [None, None]


def test_a_class_that_a_member_leaves_or_joins_shows_only_its_own_side():
    before = {"a.cc": holder("Pool", method("F()", "a")), "b.cc": holder("Heap")}
    after = {"a.cc": holder("Pool"), "b.cc": holder("Heap", method("F()", "a"))}
    assert lines_of(before, after, "Pool") == ["void F()", None]
    assert lines_of(before, after, "Heap") == [None, "void F()"]


def test_a_class_does_not_change_with_what_is_added_beside_it():
    pool = "class Pool: ...\n"
    assert changes({"a.py": pool}, {"a.py": pool + TAKE}) == {(None, "a.py take"): Effect.ADDED}


def registered(name, topic):
    return f'DEMO_REGISTER_GLOBAL("{name}").set_body([]() {{ {body(topic)} }});\n'


def test_a_registered_string_is_renamed_in_its_file_whatever_its_scope():
    before = {"a.cc": KEPT + registered("old.take", "a")}
    for path in "a.cc", "b.cc":
        found = changes(before, {path: KEPT + registered("new.lend", "a")})
        assert ("a.cc old.take", f"{path} new.lend") in found


def test_functions_do_not_follow_a_registered_string():
    before = {"a.cc": registered("take", "a") + method("F()", "f")}
    assert "F>" in paired(before, {"b.cc": registered("take", "a") + method("F()", "g")})


def files_of(before, after):
    found = compare(versions(before), versions(after))
    return {c.old.path: c.new and c.new.path for c in found if c.old and not c.old.name}


def test_half_its_definitions_take_a_file_along():
    assert files_of({"a.py": TAKE + PARSE}, {"b.py": TAKE}) == {"a.py": "b.py"}


def test_a_package_goes_with_its_directory_and_not_with_what_it_defines():
    before = {"a/__init__.py": PARSE, "a/ops.py": TAKE}
    after = {"b/__init__.py": "", "b/ops.py": TAKE, "b/parsing.py": PARSE}
    assert files_of(before, after)["a/__init__.py"] == "b/__init__.py"


def test_a_directory_does_not_move_with_a_definition_that_changes_its_file():
    before = {"a/__init__.py": "", "a/ops.py": TAKE}
    assert files_of(before, {"b/__init__.py": "", "b/misc.py": TAKE})["a/__init__.py"] is None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.py": "# Ours\nimport kiln"}, {"b.py": "# Ours\nimport clay"}),
        ({"a/x.py": "import kiln" + TAKE + PARSE + "N = 1"}, {"b/y.py": "import kiln" + TAKE}),
        ({"a/x.py": TAKE + PARSE + "N = 1"}, {"b/x.py": TAKE}),
        ({"a.py": "import kiln" + TAKE}, {"b.py": "import kiln" + PARSE}),
        ({"a/x.py": "import kiln"}, {"b/x.py": "import kiln"}),
    ],
)
def test_files_with_only_a_name_or_their_imports_in_common_are_not_the_same(before, after):
    assert files_of(before, after) == dict.fromkeys(before)


def test_of_two_like_functions_only_the_likest_is_renamed():
    assert paired(java(f=body("a", 1), g=body("a")), java(h=body("a"))) == {"f>", "g>h"}


def test_the_same_types_alone_do_not_make_a_rename():
    before, after = method("Take(int n)", "a"), method("Lend(int n)", "a", 6)
    assert paired({"a.cc": before}, {"a.cc": after.replace("atrim", "asand")}) == {"Take>", ">Lend"}


def test_too_many_candidates_are_left_unmatched():
    def renamed(count):
        texts = ["".join(f"{n}{at} = {at} + 1000{at}\n" for at in range(count)) for n in "Aa"]
        return sum(None not in pair for pair in changes(*({"a.py": text} for text in texts)))

    assert (renamed(200), renamed(201)) == (200, 0)


def merged(*sides):
    """What a merge did, given the files of each parent and then its own."""
    *parents, after = map(versions, sides)
    return {shown(c.new or c.old): c.effect for c in compare_merge(parents, after)}


def test_a_merge_has_only_the_lines_and_symbols_that_no_parent_has():
    ours, theirs = TAKE.replace(".add(", ".append("), TAKE.replace("Hand out", "Lend")
    both, parents = ours.replace("Hand out", "Lend"), [{"a.py": t + PARSE} for t in (ours, theirs)]
    assert merged(*parents, {"a.py": both + PARSE}) == {}
    assert merged(*parents, {"a.py": ours}) == {"a.py parse": Effect.REMOVED}
    assert merged(*reversed(parents), {"a.py": ours}) == {"a.py parse": Effect.REMOVED}
    imports = {"a.py": both + PARSE + "import os\n"}
    assert merged(*parents, imports) == {"a.py ": Effect.BODY}
    resolved = {"a.py": ours.replace("append", "push") + PARSE}
    assert merged(*parents, resolved) == {"a.py take": Effect.BODY, "a.py ": Effect.BODY}


def test_a_merge_moves_only_what_no_parent_had_in_that_place():
    ours, theirs = {"new/a.py": TAKE}, TAKE.replace("Hand out", "Lend") + PARSE
    for parents in (ours, {"old/a.py": theirs}), ({"old/a.py": theirs}, ours):
        assert merged(*parents, {"new/a.py": theirs}) == {"new/a.py parse": Effect.MOVED}
