import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from indexer.parse.hunks import (
    Hunk,
    Line,
    changed_text,
    changes_and_headings,
    headings_of,
    plain_hunks,
    read_hunks,
)

DIFF = """\
diff --git a/a.sql b/a.sql
--- a/a.sql
+++ b/a.sql
@@ -4,2 +4,2 @@ create table
 keep
--- a comment
+++ another
\\ No newline at end of file
@@ -20 +20,0 @@
-gone
"""


def test_lines_are_numbered_and_headers_are_not_changes():
    first = [
        Line(" ", "keep", 4, 4),
        Line("-", "-- a comment", 5, None),
        Line("+", "++ another", None, 5),
        Line("\\", " No newline at end of file", None, None),
    ]
    assert read_hunks(DIFF) == [
        Hunk("@@ -4,2 +4,2 @@", "create table", first),
        Hunk("@@ -20 +20,0 @@", "", [Line("-", "gone", 20, None)]),
    ]
    assert changed_text(DIFF) == ("-- a comment\ngone", "++ another")
    assert headings_of(plain_hunks(DIFF)) == ["create table", ""]


def test_the_second_header_of_a_type_change_is_no_change():
    diff = (
        "diff --git a/f b/f\ndeleted file mode 100644\n--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"
        "diff --git a/f b/f\nnew file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+b\n"
    )
    assert changed_text(diff) == ("a", "b")


def test_an_indented_review_hunk():
    assert changed_text("    @@ -1,9 +1,9 @@\n     -context\n    -a\n    + b\n") == ("a", " b")


def test_a_combined_diff_drops_what_only_another_parent_had():
    (hunk,) = read_hunks("@@@ -1,2 -7,2 +1,2 @@@ f\n- ours\n -theirs\n +kept\n++both\n")
    assert hunk.lines == [
        Line("-", "ours", 1, None),
        Line(" ", "kept", 2, 1),
        Line("+", "both", None, 2),
    ]


PIECES = ["@@ -1 +1 @@", "@@@ -1 -1 +1 @@@", "diff --git ", "\n", "\n", "\n", *"+- \\x\r\f@"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_the_readings_agree(diff):
    hunks = read_hunks(diff)
    lines = [line for hunk in hunks for line in hunk.lines]
    sides = ("\n".join(line.text for line in lines if line.sign == sign) for sign in "-+")
    assert changed_text(diff) == tuple(sides)
    assert headings_of(plain_hunks(diff)) == [hunk.heading for hunk in hunks]
    expected = [[line.sign + line.text for line in lines if line.sign == sign] for sign in "-+"]
    expected.append([hunk.heading for hunk in hunks if hunk.heading])
    texts = changes_and_headings(plain_hunks(diff))
    assert [list(filter(None, text.split("\n"))) for text in texts] == expected


def test_searching_need_not_import_email():
    check = "import sys, indexer.parse.hunks; sys.exit('email.parser' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
