import pytest

from indexer.terms.generated import documented_symbols, visible_text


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
