"""The parsers against the model-labelled mails and the real pages beside the checkout."""

import json
from datetime import datetime

import pytest

from indexer.parse.readers import parse_copy
from indexer.parse.records import MailKind
from indexer.sources.mail import raw_mail
from indexer.store.copies import Form
from tests.shared_data import SHARED, needs_shared

pytestmark = needs_shared

LABELS = [
    pytest.param(labels.parent, label, id=label["file"])
    for labels in sorted(SHARED.glob("data/mail/*/expected.jsonl"))
    for label in map(json.loads, labels.read_text(encoding="utf-8").splitlines())
]
ACTIONS = {
    "github_pr_opened": "opened",
    "github_issue_opened": "opened",
    "github_comment": "commented",
    "github_review_comment": "reviewed",
    "github_pr_closed": "closed",
    "github_pr_merged": "merged",
}


def seconds(iso):
    return iso and int(datetime.fromisoformat(iso).timestamp())


def kind_of(label):
    if label["kind"] in ACTIONS:
        return MailKind.NOTICE
    if label["kind"].startswith("git_ref_"):
        return MailKind.PUSH
    return MailKind.COMMIT if label["commits"] else MailKind.OTHER


def facts(file):
    return file.path, file.old_path, file.status, file.added, file.removed, file.binary


def labelled_facts(file):
    names = "path", "old_path", "status", "added", "removed"
    return *map(file.get, names), file.get("binary", False)


def test_every_mail_has_a_label():
    assert len(LABELS) == len(list(SHARED.glob("data/mail/*/*.eml"))) == 80


@pytest.mark.parametrize(("folder", "label"), LABELS)
def test_mail_matches_its_label(folder, label):
    raw = raw_mail((folder / label["file"]).read_bytes())
    (mail,) = parse_copy(Form.MAIL, raw.copy.data).mails

    assert mail.kind == kind_of(label)
    assert mail.subject == label["subject"]
    assert (mail.branch, mail.pusher) == (label["branch"], label.get("pusher"))
    repo = "svn" if label["kind"] == "svn_commit" else label["repo"]
    assert mail.repo == (repo and repo.removeprefix("incubator-"))
    if label["mail_date_utc"]:
        assert (mail.sent or raw.origin.envelope) == seconds(label["mail_date_utc"])
    if mail.kind == MailKind.COMMIT:
        check_commit(mail, label)
    elif mail.kind == MailKind.PUSH:
        check_push(mail, label)
    else:
        assert mail.commits == ()
    if mail.kind == MailKind.NOTICE:
        check_notice(mail, label)


def check_commit(mail, label):
    (commit,), (expected,) = mail.commits, label["commits"]
    assert (commit.id, commit.author) == (expected["id"], expected["author"])
    assert commit.authored == seconds(expected["author_date_utc"])
    assert list(commit.parents) == expected.get("parents", [])
    assert commit.lines_suppressed == label.get("lines_suppressed", 0)
    assert bool(commit.lines_suppressed) == label["truncated"]
    assert any(file.diff for file in commit.files) == label["has_diff"]
    check_diffstat(commit, label)
    if "stat_files" in label:
        assert [f.path for f in commit.files if f.diff] == [f["path"] for f in label["files"]]
    elif not label["truncated"]:
        assert list(map(facts, commit.files)) == list(map(labelled_facts, label["files"]))
        assert not any(file.cut for file in commit.files)


def check_diffstat(commit, label):
    totals = label.get("stat_total") or {}
    assert (commit.file_count, commit.added, commit.removed) == (
        tuple(map(totals.get, ("files", "added", "removed")))
    )
    if rows := label.get("stat_files"):
        assert sorted(f.changed for f in commit.files) == sorted(row["changed"] for row in rows)
        plain = {row["shown"] for row in rows if not set(row["shown"]) & set('{"')}
        assert plain <= {file.path for file in commit.files}


def check_push(mail, label):
    rows = label.get("listed_revisions", [])
    listed = [row["id"] for row in rows if row["action"] in ("new", "add")]
    if label["file"] == "gen-branch-created-0.eml":  # the labels leave out `at` rows
        listed = [label["new_rev"]]
    assert len(mail.commits) == len(listed)
    assert all(c.id.startswith(short) for c, short in zip(mail.commits, listed, strict=True))
    assert all(commit.message is None for commit in mail.commits)
    if len(rows) == 2 and rows[0]["action"] == "from":
        check_diffstat(mail.commits[0], label)
    else:
        assert not any(commit.files for commit in mail.commits)


def check_notice(mail, label):
    notice = mail.notice
    assert (notice.number, notice.actor) == (label["number"], label["actor"])
    assert notice.action == ACTIONS[label["kind"]]
    assert (notice.topic == "pull") == label["is_pull_request"]
    assert notice.title and notice.title in mail.subject
    if "pr_files" in label:
        assert list(map(facts, mail.reviewed)) == list(map(labelled_facts, label["pr_files"]))
    else:
        assert [file.path for file in mail.reviewed] == label.get("review_paths", [])
    assert all(file.diff for file in mail.reviewed)


@pytest.mark.parametrize(
    ("short", "posted", "files", "diffs", "added", "removed", "suppressed"),
    [
        ("733f284649", "2025-06-07T00:00:34Z", 484, 90, 16292, 16270, 46275),
        ("c761b9a59f", "2026-03-28T18:23:36Z", 318, 60, 16645, 14944, 33763),
        ("31aa8b965a", "2026-04-28T01:25:31Z", 535, 106, 17559, 24444, 47100),
        ("bdfd65ccbd", "2026-05-27T00:03:08Z", 270, 270, 1226, 1690, 0),
        ("12af0989a2", "2026-10-17T03:14:44Z", 1884, 418, 2137, 18444, 46995),
    ],
)
def test_saved_page(short, posted, files, diffs, added, removed, suppressed):
    (path,) = SHARED.glob(f"data/pages/*-{short}.txt")
    (mail,) = parse_copy(Form.PAGE, path.read_bytes()).mails
    (commit,) = mail.commits

    assert (mail.repo, mail.branch, mail.pusher) == ("tvm-site", "asf-site", "tqchen")
    assert (mail.list, mail.sent) == ("commits@tvm.apache.org", seconds(posted))
    assert commit.id.startswith(short)
    assert commit.message == commit.subject == mail.subject.partition("updated: ")[2]
    assert len(commit.files) == commit.file_count == files
    assert sum(file.diff is not None for file in commit.files) == diffs
    assert (commit.added, commit.removed, commit.lines_suppressed) == (added, removed, suppressed)
    if suppressed:
        assert commit.files[diffs - 1].cut
    else:
        assert sum(file.added or 0 for file in commit.files) == added
        assert sum(file.removed or 0 for file in commit.files) == removed


def test_recorded_pages_and_json_agree_with_the_raw_mail():
    recorded = SHARED / "data/archive/recorded"
    replies = json.loads((recorded / "index.json").read_text(encoding="utf-8"))

    def reading(form, url):
        data = (recorded / replies[url]["body"]).read_bytes()
        mail = parse_copy(form, raw_mail(data).copy.data if form == Form.MAIL else data).mails[0]
        commits = [(c.id[:7], c.subject, list(map(facts, c.files))) for c in mail.commits]
        return mail.kind, mail.subject, mail.list, mail.notice, commits

    compared = []
    for form, prefix in (Form.PAGE, "/api/plain?thread="), (Form.JSON, "/api/email.lua?id="):
        for url in replies:
            source = url.replace(prefix, "/api/source.lua?id=")
            if url.startswith(prefix) and replies.get(source, {}).get("status") == 200:
                assert reading(form, url) == reading(Form.MAIL, source), url
                compared.append(form)
    assert set(compared) == {Form.PAGE, Form.JSON}
