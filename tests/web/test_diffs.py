import difflib
import re
from html import unescape
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from parsel import Selector

from indexer.index.rows import FileRow, TextRef
from indexer.parse.hunks import read_hunks
from webapp.diffs.context import read_ranges, write_ranges
from webapp.diffs.generated import judge, visible_hunks
from webapp.diffs.parts import diff_part
from webapp.diffs.render import LONGEST_LINE, PLAIN, Look, render_file


def render_diff(change, row, look=PLAIN):
    """A whole diff, however long."""
    hunks = visible_hunks(read_hunks(change)) if row.is_markup else read_hunks(change)
    return render_file(change, row, hunks, look, visible=row.is_markup)


def is_noise(change, row):
    return judge(change, row) == "noise"


def file(path="a.py", *, generated=False):
    ref = TextRef(1, 0, 0, 0)
    return FileRow(path, None, "modified", 1, 1, ref, False, False, False, generated)


def diff(*lines):
    return "@@ -1,9 +1,9 @@\n" + "".join(f"{line}\n" for line in lines)


def marks(html):
    return [unescape(text) for text in re.findall(r"<(?:ins|del)>(.*?)</(?:ins|del)>", html)]


def colours(html):
    return [(kind, unescape(text)) for kind, text in re.findall(r"<i class=(\w)>(.*?)</i>", html)]


PIECES = ['"', "'", '"""', "/*", "*/", "//", "#", "\\", "<", ">", "&", "&lt;", "<!--", "-->", "\r"]
CODE = st.lists(st.sampled_from([*PIECES, " ", "def", "if", "x", "y1", "12", "é", "=", ":", "("]))
LINES = st.lists(st.tuples(st.sampled_from("+- "), CODE.map("".join)), min_size=1, max_size=12)


@given(LINES, st.sampled_from(["a.py", "a.cc", "a.ts", "a.rs", "a.sh", "a.html", "a.txt"]))
def test_every_line_reads_back_as_it_was(lines, path):
    html = str(render_diff(diff(*(sign + text for sign, text in lines)), file(path)))
    cells = [row.split("<td>")[3] for row in html.removesuffix("</table>").split("<tr")[2:]]
    bare = [re.sub(r"<i class=\w>|</?(?:i|ins|del)>", "", cell) for cell in cells]
    assert not any("<" in cell for cell in bare)
    assert [unescape(cell) for cell in bare] == [text for _, text in lines]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["-f(Integer x, y)", "+f(int64_t x, y)"], ["Integer", "int64_t"]),
        (["-call(a, b)", "+call(a, extra, b)"], ["extra, "]),
        (["-total = old(a)", "+# A new comment", "+total = new(a)"], ["old", "new"]),
        (["-import os", "+return [1, 2, 3]"], []),
        (["-x = 1", "\\ No newline at end of file", "+x = 2"], ["1", "2"]),
    ],
)
def test_changed_words_are_marked(lines, expected):
    assert marks(render_diff(diff(*lines), file())) == expected


def test_colour_follows_a_docstring_but_not_from_the_middle_of_one():
    whole = render_diff(diff("+def f():", '+    """Say', "+    if so", '+    """  # 1'), file())
    assert colours(whole) == [
        *[("k", "def"), ("f", "f"), ("s", '"""Say'), ("s", "    if so")],
        *[("s", '    """'), ("c", "# 1")],
    ]
    ending = render_diff(diff("     words", '     """', "+    return 2"), file())
    assert colours(ending) == [("s", '"""'), ("k", "return"), ("n", "2")]


@pytest.mark.parametrize("piece", ['"', "/*", "'\\", "a b ", "<a ", "(", " ", "0.", "0-"])
def test_a_line_of_megabytes_gives_bounded_html_and_says_so(piece):
    line = piece * (1_000_000 // len(piece))
    change = diff(f"-{line}", f"+x{line}y")
    html = render_diff(change, file("a.cc"))
    assert not is_noise(change, file("a.html", generated=True))
    assert len(html) < 40 * LONGEST_LINE
    assert f"{len(line) - LONGEST_LINE:,} more characters" in html


def test_a_generated_page_shows_its_visible_text():
    page = file("x.html", generated=True)
    change = diff(
        '-<div><a href="#1">GetAttr</a>&lt;Integer&gt;</div>',
        '-<a href="#old">Same</a>',
        '+<div><a href="#2">GetAttr</a>&lt;int64_t&gt;</div>',
        '+<a href="#new">Same</a>',
    )
    visible = diff_part(change, page, Look("f0"))
    assert marks(visible.html) == ["Integer", "int64_t"]
    assert "href=&" not in visible.html and "&lt;div" not in visible.html
    assert "&lt;div" in diff_part(change, page, raw=True).html
    assert diff_part(change, page, line="R1").visible
    assert not diff_part(change, page, line="R2").visible


def test_a_generated_page_may_be_cut_right_after_a_hunk_header():
    page = replace(file("x.html", generated=True), cut=True)
    header = "@@ -40,7 +40,7 @@\n"
    change = diff("-<b>old</b> name", "+<b>new</b> name") + header
    assert marks(diff_part(change, page).html) == marks(render_diff(change, page)) == ["old", "new"]
    bare = replace(page, added=0, removed=0)
    for html in diff_part(header, bare).html, render_diff(header, bare):
        assert "cut before this file's first line" in unescape(html)


@pytest.mark.parametrize(
    ("old", "new", "noise"),
    [
        ("<td>00:04.250</td>", "<td>01:07.2</td>", True),
        ('<path d="M1,2"/>', '<path d="M3,4"/>', True),
        ("at 0x7f3a1c built 61e7c8fb63", "at 0x55d2e0 built 0388fd0ce0", True),
        (
            "id 3f2b8c1e-9a4d-4c7e-b1f0-5d6e7a8b9c0d",
            "id 07c1d2e3-aaaa-4b5c-8d9e-0f1a2b3c4d5e",
            True,
        ),
        ("[[-0.25 1.5]] 14%|█▎ | 6.2M", "[[ 0.75 1.25 ]] 20%|██▌| 9.1M", True),
        ("took 12.5ms", "took 9.1ms", True),
        ("<b>int32</b>", "<b>int64</b>", False),
        ("relax_vm", "vm", False),
        ("8.9e-08 secs/op", "1.17e-07 secs/op", True),
        ("Definition: expr.h:197", "Definition: expr.h:201", True),
        ("Python (&gt;= 3.8)", "Python (&gt;= 3.10)", False),
        ("LLVM 15 or later", "LLVM 17 or later", False),
        ("split(axis=0)", "split(axis=1)", False),
    ],
)
def test_noise_is_only_timings_hashes_and_coordinates(old, new, noise):
    change = diff(f"-{old}", f"+{new}")
    assert is_noise(change, file("x.html", generated=True)) is noise
    assert not is_noise(change, file("x.html"))


def test_context_that_a_page_made_look_removed_does_not_hide_noise():
    counted = replace(file("times.txt", generated=True), added=1, removed=1, lossy=True)
    assert is_noise(diff("- Time", "- 00:00.151", "+ 00:00.154"), counted)
    assert not is_noise(diff("- Time", "- slow", "+ fast"), counted)
    assert not is_noise(diff("- Time", "- 00:00.151", "+ 00:00.154"), replace(counted, removed=2))


def test_the_parts_of_a_long_diff_hold_each_line_once():
    long = diff(*(f"+line {n}" for n in range(4000)))
    count = diff_part(long, file()).count
    parts = [diff_part(long, file(), Look("f"), number=n + 1).html for n in range(count)]
    ids = [name for html in parts for name in Selector(str(html)).css("tr::attr(id)").getall()]
    assert count > 1
    assert ids == [f"fR{n + 1}" for n in range(4000)]


def sides(html):
    """The numbered lines that a side-by-side table shows of the old file and of the new one."""
    rows = [row.css("td") for row in Selector(str(html)).css("tr:not(.h)")]
    cells = [[cell.xpath("string()").get() for cell in row] for row in rows]
    return [[(int(row[at]), row[at + 1]) for row in cells if row[at]] for at in (0, 2)]


EDITS = st.dictionaries(
    st.integers(0, 59), st.lists(st.sampled_from("xyz"), max_size=3), min_size=1
)
RANGES = st.lists(st.builds(range, st.integers(1, 70), st.integers(1, 70)), max_size=3)


@given(EDITS, RANGES)
def test_both_sides_show_the_true_lines_however_far_they_are_expanded(edits, opened):
    old = [f"line {n}" for n in range(60)]
    new = [line for n, kept in enumerate(old) for line in edits.get(n, [kept])]
    change = "\n".join(difflib.unified_diff(old, new, lineterm=""))
    html = diff_part(change, file(), Look("f0", split=True, opened=opened), text=new).html
    left, right = sides(html)
    assert left == [(n, old[n - 1]) for n in sorted(dict(left))]
    assert right == [(n, new[n - 1]) for n in sorted(dict(right))]
    assert {n + 1 for n in edits} <= dict(left).keys()
    assert {n for lines in opened for n in lines if n <= len(new)} <= dict(right).keys()
    hidden = sum(map(int, re.findall(r"Show (\d+) line", html)))
    assert (len(left) + hidden, len(right) + hidden) == (len(old), len(new))
    assert {*chain(*read_ranges(write_ranges(opened)))} == {*chain(*opened)}


def test_a_file_that_is_not_the_diffs_own_is_not_expanded():
    change = "@@ -5,2 +5,2 @@\n same\n-old\n+new\n"
    assert "Show 4 lines" in diff_part(change, file(), text=[*"abcd", "same", "new"]).html
    assert "Show" not in diff_part(change, file(), text=[*"abcd", "same", "other"]).html


def test_side_by_side_pairs_lines_and_keeps_the_note_on_a_missing_newline():
    change = diff("-a", "\\ No newline at end of file", "+b", "+c")
    html = diff_part(change, file(), Look("f0", split=True)).html
    assert sides(html) == [[(1, "aNo newline at end of file")], [(1, "b"), (2, "c")]]
    assert Selector(str(html)).css("tr:nth-of-type(2) td::attr(id)").getall() == ["f0L1", "f0R1"]


@pytest.mark.parametrize(
    ("header", "status", "said"),
    [
        ("old mode 100644\nnew mode 100755", "modified", "a plain file to an executable file"),
        ("old mode 100755\nnew mode 100644", "renamed", "an executable file to a plain file"),
        ("deleted file mode 100644\nnew file mode 120000", "modified", "to a symbolic link"),
        ("new file mode 100644", "added", "An empty file was added."),
        ("deleted file mode 100755", "deleted", "An empty file was deleted."),
    ],
)
def test_a_change_of_mode_is_told_from_an_empty_file(header, status, said):
    change = f"diff --git a/run b/run\n{header}\n"
    row = replace(file(), status=status, added=0, removed=0)
    assert said in render_diff(change, row) and said in diff_part(change, row).html
    assert (said in render_diff(change + diff("-a", "+b"), file())) is ("empty" not in said)
