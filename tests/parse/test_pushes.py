import pytest

from indexer.parse.records import MailKind
from tests.parse.reading import commit_of, facts, git_facts, read
from tests.repos import GREETING, Repo, letter

LONG = "a/rather/long/way/down/into/the/tree/of/sources/and/further"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "demo.git", name="incubator-demo")


def summary(rows, ref="branch main", **more):
    body = f"{GREETING}\n\nada pushed a change to {ref}\nin repository demo.\n\n{rows}"
    return read(letter(f"[demo] {ref} updated (aaaaaaa -> bbbbbbb)", body, **more))[1]


def test_one_commit(repo):
    sha = repo.commit("Add it (#1)\n\nWhy.", {"a": "1\n"}, author="Zoë Ng", date="2024-05-06")
    _, mail = read(repo.mail(sha, branch="v1/fix", date="2024-05-07"))
    (commit,) = mail.commits

    assert (mail.kind, mail.repo, mail.branch, mail.pusher) == (
        MailKind.COMMIT,
        "demo",
        "v1/fix",
        "ada",
    )
    assert (commit.subject, commit.message) == ("Add it (#1)", "Add it (#1)\n\nWhy.")
    assert (commit.author, commit.authored, mail.sent) == ("Zoë Ng", 1714953600, 1715040000)
    assert (commit.file_count, commit.added, commit.removed) == (1, 1, 0)


def test_a_summary_and_its_parts_agree_on_the_order(repo):
    old, *shas = [repo.commit(f"Step {n}", {"a": f"{n}\n"}) for n in range(4)]
    listed = read(repo.push(old, shas[-1]).replace(b"     new", b"     add", 1))[1].commits
    parts = [commit_of(repo.mail(sha, part=(n, 2))) for n, sha in enumerate(shas[1:], 1)]

    assert [(c.id, c.message, c.files) for c in listed] == [(s[:10], None, ()) for s in shas]
    assert 0 <= listed[0].position < listed[1].position < listed[2].position
    assert [c.position for c in parts] == [c.position for c in listed[1:]]


def test_a_push_of_one_commit_gives_it_the_diffstat_with_whole_paths(repo):
    old = repo.commit("Start", {f"{LONG}/old": "x\n" * 9, f"{LONG}/gone": "y\n", "kept": "1\n"})
    files = {f"{LONG}/old": None, f"{LONG}/new": "x\n" * 9, f"{LONG}/gone": None}
    sha = repo.commit("Move", files | {"kept": "2\n" * 500})
    assert facts(commit_of(repo.push(old, sha, verb="add")).files) == git_facts(repo, sha)


def test_the_diffstat_of_a_force_push_is_nobodys(repo):
    base = repo.commit("Start", {"a": "1\n"})
    old = repo.commit("First try", {"b": "1\n"})
    new = repo.commit("Second try", {"c": "1\n"}, parents=[base])
    commit = commit_of(repo.push(old, new))
    assert (commit.id, commit.files, commit.file_count) == (new[:10], (), None)


def test_a_created_branch_lists_its_tip_once():
    mail = summary("      at bbbbbbb  Two\n\n     new aaaaaaa  One\n     new bbbbbbb  Two\n")
    assert [commit.subject for commit in mail.commits] == ["One", "Two"]


def test_a_tag_and_its_message_are_no_commits():
    log = f"- Log {'-' * 65}\nadd deadbeef support\n{'-' * 71}\n"
    mail = summary(f"      at bbbbbbb  (tag)\n\n{log}", ref="annotated tag v1.0")
    assert (mail.kind, mail.branch, mail.commits) == (MailKind.PUSH, None, ())


def test_git_headers_outrank_the_body():
    headers = {"X-Git-Repo": "other", "X-Git-Refname": "refs/heads/dev", "X-Git-Newrev": "b" * 40}
    mail = summary("     add bbbbbbb  Two\n", headers=headers)
    assert (mail.repo, mail.branch, mail.commits[0].id) == ("other", "dev", "b" * 40)


def test_a_second_row_beside_the_described_commit_is_listed(repo):
    sha = repo.commit("Fix", {"a": "1\n"})
    data = repo.mail(sha).replace(b" Fix\n\ncommit", b" Fix\n     new bbbbbbb Merge it\n\ncommit")
    described, listed = read(data)[1].commits
    assert (described.id, listed.id, listed.files) == (sha, "bbbbbbb", ())
    assert described.position < listed.position


def test_a_reply_that_pastes_a_commit_mail_is_no_commit(repo):
    data = repo.mail(repo.commit("Fix", {"a": "1\n"})).replace(b"Subject: ", b"Subject: Re: ")
    _, mail = read(data)
    assert (mail.kind, mail.commits) == (MailKind.OTHER, ())


@pytest.mark.parametrize(
    "subject",
    ["(demo) branch main updated: x", "demo git commit: x", "svn commit: r1 - /x", "[GitHub] x"],
)
def test_mail_that_only_claims_a_kind_is_unreadable(subject):
    text, mail = read(letter(subject, "garbled\n"))
    assert (mail.kind, text[slice(*mail.body)]) == (MailKind.UNREADABLE, "garbled\n")
