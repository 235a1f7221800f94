from itertools import combinations

import pytest

from indexer.terms.generated import documented_symbols, is_layout, may_be_in_layout, visible_text


@pytest.mark.parametrize(
    ("path", "longest"),
    [
        ("doxygen/classtvm_1_1runtime_1_1vm_1_1VMClosure.html", "tvm.runtime.vm.vmclosure"),
        ("classtvm_1_1relax__vm_1_1Box-members.html", "tvm.relax_vm.box"),
        ("structtvm_1_1Traits_3_01T_01_4__coll__graph.svg", "tvm.traits"),
        ("namespacetvm.html", "tvm"),
        ("_sources/tvm_tirx.backend.Config.rst.txt", "tvm_tirx.backend.config"),
        ("...ime_1_1vm_1_1VMClosure.html", "vm.vmclosure"),
        ("..._1vm_1_1VMClosure__inherit__graph.svg", "vmclosure"),
        ("...irx.backend.Config.rst", "backend.config"),
        ("classes.html", None),
        ("namespacemembers_func.html", None),
        ("attrs_8h_source.html", None),
        ("docs/index.html", None),
        ("_static/jquery.min.js", None),
    ],
)
def test_the_symbol_that_a_file_name_spells(path, longest):
    assert next(iter(documented_symbols(path)), None) == longest


@pytest.mark.parametrize(
    ("markup", "seen"),
    [
        ('<span class="n">relax</span><span>.</span><span>VM</span>', "relax.VM"),
        ("<td>a</td><td>b</td>", "a b"),
        ("GetAttr&lt;int64_t&gt; &amp;amp;", "GetAttr<int64_t> &amp;"),
        ("<b>GetAttr<Integer></b> a < b", "GetAttr<Integer> a < b"),
        ('x <a href="cut [...]', "x"),
        ("one&#10;line", "one line"),
    ],
)
def test_visible_text(markup, seen):
    assert visible_text(markup).split() == seen.split()
    assert "\n" not in visible_text(markup)


HASH = "0123456789abcdef" * 2


@pytest.mark.parametrize(
    "name", ["m120c45", "l3l", "a_node12", "a_edge7m3", "204", f"dir_{HASH}", f"r_gga{HASH}a{HASH}"]
)
def test_every_part_of_a_coordinate_or_hash_is_known_as_one(name):
    assert is_layout(name)
    assert all(may_be_in_layout(name[a:b]) for a, b in combinations(range(len(name) + 1), 2))


@pytest.mark.parametrize("word", ["load", "model", "error", "alloc", "random"])
def test_a_word_is_no_part_of_a_coordinate_or_hash(word):
    assert not may_be_in_layout(word)
