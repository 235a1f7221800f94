"""One commit or thread is one result, whatever copies of it arrive and in whichever order."""

import json
from itertools import permutations

import pytest

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.mirroring import fill_from_clone
from indexer.search.search import search
from indexer.sources.mail import raw_mail
from indexer.status import read_status
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail, everything, found, found_paths, listing_mail
from tests.repos import Repo, letter, notice, page

LONG = "some/deeply/nested/directory/with/a/very/long/name/that/gets/shortened/file.py"


def add_copy(folder, copy, **origin):
    with Store(folder) as store:
        store.add(copy, Origin(**origin))
    update_index(folder)
    return Snapshot.open(folder)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def test_a_summary_a_page_and_a_mail_make_one_commit_in_any_order(repo, tmp_path):
    base = repo.commit("Start", {"a.py": "x\n"})
    sha = repo.commit("Call it (#2)", {"a.py": "call<fn@main>\n"}, date="2024-02-01")
    mail = repo.mail(sha)
    copies = [
        raw_mail(mail).copy,
        raw_mail(repo.push(base, sha, branch="nightly", verb="add", date="2024-02-02")).copy,
        Copy.of(Form.PAGE, page([mail.replace(b"fn@main", b"fn...@main")])),
    ]
    for number, order in enumerate(permutations(copies)):
        for copy in order:
            snapshot = add_copy(DataFolder(tmp_path / str(number)), copy)
        [result] = search(snapshot, 'added:"fn@main"').results
        assert (result.id, result.branches) == (sha, ("main", "nightly"))
        assert (result.date, result.partial) == ("2024-02-01T00:00:00Z", False)
        assert len(everything(snapshot)) == 1


def test_a_listed_commit_is_a_result_without_a_diff(folder):
    mail = listing_mail("abcdef1234", "Only listed", date="2024-01-01", branch="main")
    [result] = search(add_mails(folder, [mail]), "is:partial hash:abcdef1234567").results
    assert (result.id, result.subject, result.partial) == ("abcdef1234", "Only listed", True)


def test_a_short_id_that_fits_two_commits_joins_neither(folder):
    ids = ["abcdef1" + digit * 33 for digit in "01"]
    mails = [listing_mail("abcdef1", "Short", date="2024-01-01", branch="other")]
    for sha in ids:
        snapshot = add_mails(folder, [*mails, commit_mail(sha, {}, sha=sha)])
    assert {r.id: r.branches for r in everything(snapshot)} == {
        "abcdef1": ("other",),
        ids[0]: ("main",),
        ids[1]: ("main",),
    }


def test_an_incubating_repository_is_the_same_one(folder):
    mails = [commit_mail("Fix", {}, repo=name) for name in ("incubator-tvm", "tvm")]
    assert found(add_mails(folder, mails), "repo:incubator-tvm") == ["Fix"]


def test_a_new_branch_replaces_one_document(folder):
    files = {f"{n}.py": ([], ["x"]) for n in range(9)}
    [result] = everything(add_mails(folder, [commit_mail("Fix", files)]))
    listed = listing_mail(result.id[:10], "Fix", date="2024-02-01", branch="nightly")
    snapshot = add_mails(folder, [listed])
    segments = [file.segment for file in snapshot.postings.files]
    assert [(s.doc_count_all(), s.deleted_count()) for s in segments] == [(10, 1), (1, 0)]
    assert len(found_paths(snapshot, "branch:nightly added:x")) == 9


def test_the_same_mail_again_changes_nothing(folder):
    mail = commit_mail("Fix", {"a.py": ([], ["x"])})
    before = add_mails(folder, [mail])
    after = add_mails(folder, [mail, b"Received: by another host\n" + mail.replace(b"\n", b"\r\n")])
    assert (after.position, after.postings.generation) == (1, before.postings.generation)


def test_a_shortened_path_is_completed_only_while_one_path_fits(repo, folder):
    first = repo.commit("First", {LONG: "a\n"})
    cut = repo.commit("Cut", {LONG: "b\n"})
    snapshot = add_mails(folder, [repo.mail(cut, max_lines=16)])
    [shortened] = found_paths(snapshot, "path:shortened/file.py")
    assert shortened.startswith(".../")
    assert found(snapshot, f"path:{LONG}") == []

    snapshot = add_mails(folder, [repo.mail(first)])
    for query in (f"path:{LONG}", "path:/some/deeply", "path:some/**/*.py"):
        files = [r.files[0] for r in search(snapshot, query).results]
        assert [(file.path, file.path_inferred) for file in files] == [(LONG, True), (LONG, False)]

    snapshot = add_mails(folder, [repo.mail(repo.commit("Twin", {f"other/{LONG}": "c\n"}))])
    assert found(snapshot, "path:/some/deeply") == ["First"]


def test_fill_completes_cut_and_missing_diffs_and_gives_releases(repo, folder):
    base = repo.commit("Start", {"a.py": "x\n"})
    cut = repo.commit("Cut", {"a.py": "y\n" * 50, LONG: "needle\n"})
    repo.tag("v1.0.0", cut)
    listed = repo.commit("Listed", {"b.py": "needle\n"})
    mails = [repo.mail(base), repo.mail(cut, max_lines=30), repo.push(cut, listed, verb="add")]
    snapshot = add_mails(folder, mails)
    assert (found(snapshot, "needle"), found(snapshot, "is:partial")) == ([], ["Listed", "Cut"])

    report = fill_from_clone(folder, repo.path)
    snapshot = add_mails(folder, [])
    assert (report.repo, report.completed, found(snapshot, "is:partial")) == ("demo", 3, [])
    assert found_paths(snapshot, "needle") == ["b.py", LONG]
    assert [(r.id, r.release, r.lines_suppressed) for r in everything(snapshot)] == [
        (listed, None, 0),
        (cut, "v1.0.0", 0),
        (base, "v1.0.0", 0),
    ]
    assert read_status(snapshot).mails == 3


def test_a_thread_spans_lists_and_forms_without_repeats(folder):
    mails = [
        notice(7, "Tune", "First words", date="2025-11-01"),
        notice(
            7, "Tune", "Later", action="commented", date="2025-12-01", list_address="talk@x.org"
        ),
    ]
    add_copy(folder, Copy.of(Form.PAGE, page(mails)))
    snapshot = add_mails(folder, mails)
    [thread] = everything(snapshot)
    assert (thread.id, thread.mail_count, thread.date[:10]) == ("demo#7", 2, "2025-11-01")
    assert [mail.index for mail in search(snapshot, "list:talk").results[0].mails] == [1]
    assert read_status(snapshot).mails == 2


def test_the_archives_json_mends_a_garbled_mail(folder):
    garbled = raw_mail(letter("Menu", "caf\ufffd\n", headers={"Message-ID": "<m@example.org>"}))
    reply = {"subject": "Menu", "message-id": "<m@example.org>", "body": "café\n", "epoch": 9}
    add_copy(folder, garbled.copy, permalink="p")
    snapshot = add_copy(folder, Copy.of(Form.JSON, json.dumps(reply).encode()), permalink="p")
    assert [result.mail_count for result in everything(snapshot)] == [1]
    assert (found(snapshot, "café"), read_status(snapshot).mails) == (["Menu"], 1)


def test_a_mail_without_a_date_takes_the_archives_time(folder):
    undated = raw_mail(letter("Undated", "text\n", headers={"Date": None})).copy
    assert everything(add_copy(folder, undated))[0].date is None
    assert everything(add_copy(folder, undated, envelope=60))[0].date == "1970-01-01T00:01:00Z"
    assert everything(add_copy(folder, undated, epoch=120))[0].date == "1970-01-01T00:02:00Z"


def test_text_past_the_limit_is_left_out_and_marked(folder, monkeypatch):
    monkeypatch.setattr("indexer.index.parsed_copies.MAX_ROW_TEXT", 500)
    lines = ["first", *["filler"] * 100, "last"]
    files = {"long.txt": ([], lines), "short.txt": ([], ["last"])}
    snapshot = add_mails(folder, [commit_mail("Data", files), letter("Log", "\n".join(lines))])
    assert found(snapshot, "first") == found(snapshot, "is:partial") == ["Data", "Log"]
    assert (found(snapshot, "last"), found_paths(snapshot, "last")) == (["Data"], ["short.txt"])
    assert found_paths(snapshot, "is:partial") == ["long.txt"]


def test_totals_are_counted_where_no_diffstat_gives_them(folder):
    heading = "Author: ada\nDate: Sat Jun  4 08:12:13 2016\nNew Revision: 7\n\nLog:\nAdd a\n\n"
    diff = f"Added: dir/a\n{'=' * 78}\n--- dir/a (added)\n+++ dir/a\n@@ -0,0 +1,2 @@\n+x\n+y\n"
    mail = letter("svn commit: r7 - /dir/", f"{heading}Added:\n    dir/\n    dir/a\n\n{diff}")
    [result] = everything(add_mails(folder, [mail]))
    assert (result.id, result.file_count, result.added, result.removed) == ("r7", 2, 2, 0)


def test_a_thread_takes_its_latest_title_that_was_not_cut(folder):
    titles = ["A first try...", "A better title", "A better ti..."]
    mails = [notice(1, title, date=f"2024-01-0{day}") for day, title in enumerate(titles, 1)]
    assert found(add_mails(folder, mails[:1]), "#1") == titles[:1]
    assert found(add_mails(folder, mails), "#1") == ["A better title"]


def test_notices_of_one_second_run_from_opening_to_merge(folder):
    actions = ["opened", "commented", "merged"]
    for number in range(1, 5):
        add_mails(folder, [notice(number, "Quick", action=action) for action in actions])
    for thread in everything(Snapshot.open(folder)):
        assert [mail.action for mail in thread.mails] == actions


def test_trailing_spaces_do_not_hide_a_reviews_path(folder):
    head, body = notice(1, "Tune", "Why?", review=("a.py", "@@ -1 +1 @@\n+x")).split(b"\n\n", 1)
    snapshot = add_mails(folder, [head + b"\n\n" + body.replace(b"\n", b"  \n")])
    assert found(snapshot, "path:a.py added:x") == ["Tune"]
