"""Odd commits, made by real git and read back from their mail."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.parse.diffstat import fits
from indexer.parse.hunks import changed_text, read_hunks
from indexer.store.copies import Form
from tests.parse.reading import commit_of, diffs, facts, git_facts, read
from tests.repos import EXECUTABLE, SUBMODULE, SYMLINK, Entry, Repo, page, page_text

DEEP = "a/rather/long/way/down/into/the/tree/of/sources"
PLAIN_PATHS = ["a.py", "src/a.py", "sp ace.txt", "é.md", 'q"uo\\te', "t\tab", "p | 1 +"]
PLAIN_PATHS += [f"{DEEP}/{name}" for name in ("one.cc", "sub/one.cc", "日本語.txt", "n" * 60)]
LOOKALIKES = [
    *("-- ", "--", "---", "-- a/x", "++ b/x", "+", "-", "", " ", "@@ -1 +1 @@", "\\ No newline"),
    *("diff --git a/x b/x", "commit " + "a" * 40, "From me", " x | 2 +-", " 1 file changed"),
    *("... 5 lines suppressed ...", "x = [...]", "a = b [...]", "form\ffeed", "cr\r", "c\rr"),
    *("é\u2028\x85", "-" * 70, "Summary of changes:", "To unsubscribe, e-mail: x"),
]
SHARED_LINES = "".join(f"shared line {number}\n" for number in range(30))

lines = st.lists(st.sampled_from(LOOKALIKES), max_size=9).map("\n".join)
texts = st.builds(
    "{}{}{}".format, st.sampled_from(["", SHARED_LINES]), lines, st.sampled_from("\n.")
)
contents = st.one_of(
    texts,
    texts,
    st.sampled_from(["", b"\0binary", b"\0other", Entry(SUBMODULE, "1" * 40)]),
    st.builds(Entry, st.sampled_from([EXECUTABLE, SYMLINK]), texts),
)


def trees(paths):
    return st.dictionaries(st.sampled_from(paths), contents, max_size=5)


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return Repo(tmp_path_factory.mktemp("odd") / "demo.git")


def change(repo, before, after, message="Change"):
    old = repo.commit("Start", before, parents=[])
    return old, repo.commit(message, dict.fromkeys(before) | after)


def assert_nothing_false(files, truth):
    for got, (path, old_path, *rest) in zip(facts(files), truth, strict=True):
        assert fits(got[0], path)
        assert got[1] is None or fits(got[1], old_path)
        assert all(mine in (None, true) for mine, true in zip(got[2:], rest, strict=True))


ODD_PATHS = [*PLAIN_PATHS, "x b/y", "a => b", "{c}/d", "new\nline", "...dots"]


@settings(max_examples=150)
@given(trees(ODD_PATHS), trees(ODD_PATHS), lines, st.sampled_from([b"", b"\n\n", b"-- \nAda\n"]))
def test_a_whole_mail_says_what_git_says(repo, before, after, body, signature):
    _, sha = change(repo, before, after, f"Title\n\n{body}")
    data = repo.mail(sha) + signature
    text, mail = read(data)
    (commit,) = mail.commits

    assert data.endswith(text.encode())
    assert (commit.id, commit.subject, commit.lines_suppressed) == (sha, "Title", 0)
    assert commit.message.split() == f"Title {body}".split()
    assert facts(commit.files) == git_facts(repo, sha)
    assert not any(file.cut for file in commit.files)
    assert "".join(diffs(text, commit.files)) == repo.git("show", "-C", "--format=", sha)


@given(texts, texts)
def test_hunk_lines_are_the_lines_of_the_two_files(repo, old, new):
    _, sha = change(repo, {"f": "first\n" + old}, {"f": "1st\n" + new})
    text, mail = read(repo.mail(sha))
    (file,) = mail.commits[0].files
    (diff,) = diffs(text, [file])
    shown = [line for hunk in read_hunks(diff) for line in hunk.lines]

    for line in shown:
        assert line.old is None or f"first\n{old}".split("\n")[line.old - 1] == line.text
        assert line.new is None or f"1st\n{new}".split("\n")[line.new - 1] == line.text
    removed, added = ([line.text for line in shown if line.sign == sign] for sign in "-+")
    assert (len(added), len(removed)) == (file.added, file.removed)
    assert changed_text(diff) == ("\n".join(removed), "\n".join(added))


@settings(max_examples=40)
@given(trees(PLAIN_PATHS), trees(PLAIN_PATHS))
def test_a_mail_cut_at_any_line_says_nothing_false(repo, before, after):
    _, sha = change(repo, before, after)
    truth = git_facts(repo, sha)
    data = repo.mail(sha)
    text, mail = read(data)
    whole = dict(enumerate(diffs(text, mail.commits[0].files)))
    head, start, rest = data.partition(b"\ndiff --git ")
    rest = (start + rest).split(b"\n")[:-1]

    for kept in range(1, len(rest)):
        text, mail = read(head + b"\n".join([*rest[:kept], b"... 7 lines suppressed ...\n"]))
        (commit,) = mail.commits
        assert commit.lines_suppressed == 7
        last = len(diffs(text, commit.files)) - 1
        if last >= 0 and "\ndiff --git " in whole[last]:
            continue  # a type change that is cut can look like a whole deletion
        assert_nothing_false(commit.files, truth)
        for at, diff in enumerate(diffs(text, commit.files)):
            lost = whole[at].removeprefix(diff)
            assert commit.files[at].cut or lost in ("", "\\ No newline at end of file\n")


@given(trees(PLAIN_PATHS), trees(PLAIN_PATHS))
def test_a_summary_of_one_commit_says_nothing_false(repo, before, after):
    old, sha = change(repo, before, after)
    assert_nothing_false(commit_of(repo.push(old, sha)).files, git_facts(repo, sha))


@given(trees(PLAIN_PATHS), trees(PLAIN_PATHS))
def test_pages_give_the_files_of_the_mail(repo, before, after):
    mail = repo.mail(change(repo, before, after)[1])
    for data in page([mail]), page_text([mail]):
        assert facts(commit_of(data, Form.PAGE).files) == facts(commit_of(mail).files)


def test_counts_are_right_where_stripped_context_looks_like_changes(repo):
    listing = "- one\n\n+ two\n- three\n"
    before = {"a.md": f"{listing}old\n{listing}", "b.md": "x\n"}
    after = {"a.md": f"{listing}new\nnewer\n{listing}", "b.md": "y\n"}
    _, sha = change(repo, before, after, "Title\n\n---\n 1 file changed\nMore")
    commit = commit_of(page_text([repo.mail(sha)], stripped=True), Form.PAGE)

    assert facts(commit.files) == git_facts(repo, sha)
    assert (commit.subject, commit.message) == ("Title", "Title\n---\n1 file changed\nMore")
    assert not any(file.cut for file in commit.files)


def test_a_type_change_cut_in_half_is_no_deletion(repo):
    _, sha = change(repo, {"f": "text\n"}, {"f": Entry(SYMLINK, "target")})
    half = repo.mail(sha).rpartition(b"diff --git")[0] + b"... 8 lines suppressed ...\n"
    (file,) = commit_of(half).files
    assert (facts([file]), file.cut) == (git_facts(repo, sha), True)


def test_a_shortened_line_marks_only_its_file(repo):
    _, sha = change(repo, {}, {"long": "x" * 600 + "\n", "short": "x = [...]\n"})
    assert [file.cut for file in commit_of(repo.mail(sha)).files] == [True, False]


def test_a_shortened_first_line_still_gives_the_path(repo):
    text, binary = ("/".join([letter * 99] * 3) for letter in "ab")
    _, sha = change(repo, {}, {text: "x\n", binary: b"\0"})
    assert facts(commit_of(repo.mail(sha)).files) == git_facts(repo, sha)


def test_a_mail_that_just_stops_is_cut(repo):
    _, sha = change(repo, {}, {"a": "1\n2\n3\n"})
    (file,) = commit_of(repo.mail(sha).removesuffix(b"+3\n")).files
    assert (file.cut, file.added) == (True, 3)


def test_a_merge_is_read_against_its_first_parent(repo):
    path = f"{DEEP}/conflict.txt"
    base = repo.commit("Base", {path: "base\n"}, parents=[])
    theirs = repo.commit("Theirs", {path: "theirs\n", "a.txt": "a\n"}, branch="side")
    ours = repo.commit("Ours", {path: "ours\n"}, parents=[base])
    merge = repo.commit("Merge", {path: "both\n", "a.txt": "a\n"}, parents=[ours, theirs])
    text, mail = read(repo.mail(merge, part=(2, 2)))
    (commit,) = mail.commits

    assert commit.parents == (ours[:7], theirs[:7])
    assert facts(commit.files) == [(path, None, "modified", 1, 1), ("a.txt", None, None, 1, 0)]
    assert list(map(changed_text, diffs(text, commit.files))) == [("ours", "both")]
