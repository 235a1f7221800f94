from indexer.parse.hunks import changed_text
from indexer.parse.records import MailKind
from indexer.store.copies import Form
from tests.parse.reading import commit_of, diffs, facts, read
from tests.repos import letter, page_text

SITE = "https://git.example.org/repos/asf/incubator-demo"
RULE = "-" * 70
SHA = "c0ffee12" * 5
WIP_HEADER = f"""\
Repository: incubator-demo
Updated Branches:
  refs/heads/master aaaaaaaaa -> c0ffee12c


Speed it up

Commit: not a header


Project: {SITE}/repo
Commit: {SITE}/commit/c0ffee12

Branch: refs/heads/master
Commit: {SHA}
Parents: aaaaaaa
Author: Ada Quill <ada@example.org>
Authored: Thu Jan 1 02:00:00 1970 +0100

{RULE}
 a.c | 2 +-
 b.c | 2 +-
 2 files changed, 2 insertions(+), 2 deletions(-)
{RULE}

"""


def git_diff(name):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -1,2 +1,2 @@\n \n-a\n+b\n"


def wip_file(name):
    return f"\n{SITE}/blob/c0ffee12/{name}\n{RULE}\n{git_diff(name)}"


def test_git_wip_commit():
    data = letter("git commit: Speed it up", WIP_HEADER + wip_file("a.c") + wip_file("b.c"))
    text, mail = read(data)
    (commit,) = mail.commits

    assert (mail.repo, mail.branch, commit.id, commit.authored) == ("demo", "master", SHA, 3600)
    assert commit.message == "Speed it up\n\nCommit: not a header"
    assert diffs(text, commit.files) == [git_diff("a.c"), git_diff("b.c")]
    stripped = commit_of(page_text([data], stripped=True), Form.PAGE)
    assert (stripped.subject, facts(stripped.files)) == (commit.subject, facts(commit.files))


def test_git_wip_commit_in_two_parts():
    first = commit_of(letter("[2/2] demo git commit: Speed it up", WIP_HEADER + wip_file("a.c")))
    later = commit_of(letter("[1/2] [partial] demo git commit: Speed it up", wip_file("b.c")))

    assert [(file.path, bool(file.diff)) for file in first.files] == [("a.c", True), ("b.c", False)]
    assert (later.repo, later.id, later.subject) == ("demo", "c0ffee12", "Speed it up")
    assert (later.message, facts(later.files)) == (None, [("b.c", None, "modified", 1, 1)])


def test_git_wip_ref_change():
    body = "Repository: demo\nUpdated Branches:\n  refs/heads/fix [created] c0ffee12c\n"
    _, mail = read(letter("[demo] Git Push Summary", body))
    assert (mail.kind, mail.repo, mail.branch) == (MailKind.PUSH, "demo", "fix")


SVN_HEADER = """\
Author: ada
Date: Thu Jan  1 01:00:00 1970
New Revision: 42

URL: https://svn.example.org/viewvc?rev=42
Log:
Tidy up

Added:
    a list in the message

Added:
    trunk/logo.png   (with props)
    trunk/new.c
      - copied, changed from r41, trunk/old.c
Removed:
    trunk/old.c
Modified:
    trunk/   (props changed)
    trunk/a.c

"""
SVN_DIFFS = f"""\
Propchange: trunk/
{"-" * 78}
--- svn:ignore (original)
+++ svn:ignore Thu Jan  1 01:00:00 1970
@@ -0,0 +1 @@
+build

Modified: trunk/a.c
URL: https://svn.example.org/viewvc/trunk/a.c
{"=" * 78}
--- trunk/a.c (original)
+++ trunk/a.c Thu Jan  1 01:00:00 1970
@@ -1 +1 @@
-a
+b

Added: trunk/logo.png
{"=" * 78}
Binary file - no diff available.

Copied: trunk/new.c (from r41, trunk/old.c)
{"=" * 78}
--- trunk/old.c (original)
+++ trunk/new.c Thu Jan  1 01:00:00 1970
@@ -1,0 +1,900 @@
+c

[... 899 lines stripped ...]
"""


def test_svn_commit():
    text, mail = read(letter("svn commit: r42 - in /trunk: a.c", SVN_HEADER + SVN_DIFFS))
    (commit,) = mail.commits

    assert (commit.repo, commit.id, commit.author, commit.authored) == ("svn", "r42", "ada", 3600)
    assert commit.message == "Tidy up\n\nAdded:\n    a list in the message"
    assert facts(commit.files) == [
        ("trunk/a.c", None, "modified", 1, 1),
        ("trunk/logo.png", None, "added", None, None),
        ("trunk/new.c", "trunk/old.c", "copied", None, None),
        ("trunk/old.c", None, "deleted", None, None),
        ("trunk/", None, "modified", None, None),
    ]
    assert (commit.files[1].binary, commit.files[2].cut, commit.lines_suppressed) == (1, 1, 899)
    assert [diff[-3:] for diff in diffs(text, commit.files)] == ["+b\n", "e.\n", "+c\n"]
    assert changed_text(diffs(text, commit.files)[0]) == ("a", "b")


def test_a_later_svn_part():
    commit = commit_of(letter("svn commit: r42 [2/2] - in /trunk: a.c", SVN_DIFFS))
    assert (commit.id, commit.message, len(commit.files)) == ("r42", None, 3)
