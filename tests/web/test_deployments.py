"""A docs deployment shows only what its mail proves, with API changes first."""

import pytest

from indexer.index.rows import FileRow
from indexer.parse.hunks import read_hunks
from tests.indexes import add_mails, commit_mail
from webapp.diffs.generated import judge, visible_hunks
from webapp.diffs.parts import diff_part
from webapp.pages.commit import group_files

LINK = f'<a title="{"x" * 300}">'
PAGE = FileRow("a.html", None, "modified", 1, 1, None, False, True, lossy=False, generated=True)


def diff(*lines):
    return "@@ -1,9 +1,9 @@\n" + "".join(f"{line}\n" for line in lines)


def shown(*lines):
    hunks = visible_hunks(read_hunks(diff(*lines)))
    return [line.sign + line.text for hunk in hunks for line in hunk.lines]


@pytest.mark.parametrize("end", ['<span class="', "</sp", "<", "&l", "relax.Virt"])
def test_a_line_is_compared_only_as_far_as_the_mailer_left_it(end):
    lines = "-vm = relax.VirtualMachine(ex)", f"+{LINK}vm = {end} [...]"
    assert shown(*lines) == []
    assert judge(diff(*lines), PAGE) == "unknown"


def test_a_shortened_line_keeps_its_mark_among_real_changes():
    lines = shown("-gone", f"-{LINK}vm = f(<b [...]", f"+{LINK}vm = <a href [...]")
    assert lines == ["-gone", " vm = [...]"]


def test_the_rest_of_a_whole_line_is_no_change():
    lines = shown(f"-{LINK}f(Integer a, int<i [...]", "+f(long a, int b, int c)")
    assert lines == ["-f(Integer a, int [...]", "+f(long a, int [...]"]


def test_lines_that_agree_up_to_their_cuts_are_not_called_the_same():
    change = diff(f"-{LINK}Gather [...]", f"+{LINK}Gather [...]")
    row = FileRow("a.html", None, "modified", 1, 1, object(), False, True, False, True)
    assert "The rest is unknown" in diff_part(change, row).html


def test_api_changes_lead(folder):
    files = {
        "docs/a.html": (["Python 3.8"], ["Python 3.10"]),
        "docs/api/b.html": (["<a id=1>f</a>"], ["<a id=2>f</a>"]),
        "docs/api/c.html": ([f"{LINK}f [...]"], [f"{LINK}f( [...]"]),
        "docs/api/d.html": (["f(Integer)"], ["f(long)"]),
    }
    snapshot = add_mails(folder, [commit_mail("Build", files, branch="asf-site")])
    (head,) = snapshot.layout.covers
    groups = group_files(snapshot, list(map(snapshot.record, snapshot.record(head).rows)))
    filled = [(name, places) for name, places in groups.items() if places]
    assert filled == [("api", [3]), ("changed", [0]), ("unknown", [2]), ("noise", [1])]
