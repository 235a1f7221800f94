import pytest

from indexer.parse.hunks import changed_text
from indexer.parse.records import MailKind, Notice
from indexer.store.copies import Form
from tests.parse.reading import diffs, facts, read
from tests.repos import NOTICE_FOOTER, letter, notice, page_text

PULL = "https://github.com/example/incubator-demo/pull/7"
TITLE = "[IR] Fix #3: a -> b [wip]"
HUNK = "@@ -1,9 +1,9 @@ def f():\n     x\n-    old\n+    new\n"
RULE = "#" * 10


def indented(text, width):
    return "".join(" " * width + line for line in text.splitlines(keepends=True))


REVIEWS = {
    f"[GitHub] demo pull request #7: {TITLE}": (
        f"Github user bo commented on a diff in the pull request:\n\n    {PULL}\n  \n"
        + indented(f"--- Diff: a.py ---\n{HUNK}--- End diff --\n\nWhy?\n", 4)
    ),
    f"[GitHub] bo commented on a change in pull request #7: {TITLE}": (
        f"bo commented on a change in pull request #7: {TITLE}\nURL: {PULL}\n\n"
        + indented(f"{RULE}\nFile path: a.py\n{RULE}\n{HUNK}\nReview comment:\n  Why?\n", 1)
    ),
    f"[GitHub] [incubator-demo] bo commented on a change in pull request #7: {TITLE}": (
        f"\nbo commented on a change in pull request #7:\nURL: {PULL}\n\n"
        f"{RULE}\nFile path: a.py\n{RULE}\n{HUNK}\nReview comment:\n    Why?\n"
    ),
    f"Re: [PR] {TITLE} [incubator-demo]": (
        f"bo commented on code in PR #7:\nURL: {PULL}\n\n"
        f"{RULE}\na.py:\n{RULE}\n{HUNK}\nReview Comment:\n   Why?\n"
    ),
}


@pytest.mark.parametrize("subject", REVIEWS)
def test_a_review_of_each_era(subject):
    data = letter(subject, f"{REVIEWS[subject]}\n{NOTICE_FOOTER}")
    text, mail = read(data)

    assert mail.notice == Notice("demo", 7, "pull", TITLE, "bo", "reviewed", PULL)
    assert ([file.path for file in mail.reviewed], mail.commits) == (["a.py"], ())
    (diff,) = diffs(text, mail.reviewed)
    assert changed_text(diff) == ("    old", "    new")
    assert diff.endswith("new\n")
    assert text[slice(*mail.body)].rstrip().endswith("Why?")

    text, mail = read(page_text([data], stripped=True), Form.PAGE)
    assert list(map(changed_text, diffs(text, mail.reviewed))) == [(" old", " new")]


@pytest.mark.parametrize("topic", ["pull", "issue"])
@pytest.mark.parametrize("action", ["opened", "commented", "closed", "merged"])
def test_actions(topic, action):
    text, mail = read(notice(7, TITLE, "Hello", action=action, topic=topic, actor="ci[bot]"))
    seen = mail.notice
    assert (seen.topic, seen.action, seen.actor, seen.title) == (topic, action, "ci[bot]", TITLE)
    assert text[slice(*mail.body)].strip() == "Hello"


@pytest.mark.parametrize(
    ("deed", "action"),
    [("created a discussion", "opened"), ("added a comment to the discussion", "commented")],
)
def test_a_discussion(deed, action):
    url = "https://github.com/example/demo/discussions/9"
    body = f"GitHub user bo {deed}: Plans\n\n{PULL} first.\n\nGitHub link: {url}\n"
    text, mail = read(letter("[D] Plans [demo]", body))
    assert mail.notice == Notice("demo", 9, "discussion", "Plans", "bo", action, url)
    assert text[slice(*mail.body)].strip() == f"{PULL} first."


def test_the_diff_of_a_closed_pull_request_is_no_commit():
    diff = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n"
    body = f"bo closed pull request #7: Fix\nURL: {PULL}\n\n{diff}\n\n \n\n{NOTICE_FOOTER}"
    text, mail = read(letter("[GitHub] bo closed pull request #7: Fix", body))
    assert (mail.commits, facts(mail.reviewed)) == ((), [("a", None, "modified", 1, 1)])
    assert diffs(text, mail.reviewed) == [diff]


def test_a_person_answering_a_notice_is_no_notice():
    body = f"Agreed.\n\n> bo merged PR #7:\n> URL: {PULL}\n"
    assert read(letter("Re: [PR] Fix [demo]", body))[1].kind == MailKind.OTHER
