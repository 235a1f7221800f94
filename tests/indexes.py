"""Put made-up mail into a data folder, and ask it things."""

from datetime import UTC, datetime
from hashlib import sha1

from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.search.search import search
from indexer.sources.mail import raw_mail
from indexer.store.store import Store
from tests.repos import GREETING, letter


def add_mails(folder, mails):
    """Store and index the mails as one arrival, and return the index as it then is."""
    with Store(folder) as store, store.transaction():
        for mail in map(raw_mail, mails):
            store.add(mail.copy, mail.origin)
    update_index(folder)
    return Snapshot.open(folder)


def found(snapshot, query, **options):
    """The subject of every result, in order."""
    results = search(snapshot, query, **{"limit": 0, "excerpts": False} | options).results
    return [result.subject for result in results]


def found_paths(snapshot, query):
    results = search(snapshot, query, limit=0, excerpts=False).results
    return [file.path for result in results for file in result.files]


def everything(snapshot):
    return search(snapshot, "", limit=0, excerpts=False).results


def made_up_id(seed):
    return sha1(seed.encode()).hexdigest()


def commit_mail(
    message, files, *, date="2024-01-10", author="Ada Quill", repo="demo", branch="main", sha=None
):
    """A commit's mail without running git. `files` maps a path to (removed, added) lines."""
    sha = sha or made_up_id(message)
    when = datetime.fromisoformat(date).replace(tzinfo=UTC)
    title = message.partition("\n")[0]
    indented = "".join(f"    {line}\n" for line in message.split("\n"))
    body = _opening("commit", repo, branch)
    body += f"commit {sha}\nAuthor: {author} <someone@example.org>\n"
    body += f"AuthorDate: {when:%a %b %d %H:%M:%S %Y} +0000\n\n{indented}"
    body += "---\n" if files else ""
    body += "".join(f" {path} | {len(old + new)} +-\n" for path, (old, new) in files.items())
    removed, added = (sum(len(sides[side]) for sides in files.values()) for side in (0, 1))
    if files:
        body += f" {len(files)} files changed, {added} insertions(+), {removed} deletions(-)\n\n"
    for path, (old, new) in files.items():
        body += f"diff --git a/{path} b/{path}\nindex 1111111..2222222 100644\n"
        body += (
            f"--- a/{path}\n+++ b/{path}\n@@ -1,{len(old) + 1} +1,{len(new) + 1} @@\n unchanged\n"
        )
        body += "".join([*(f"-{line}\n" for line in old), *(f"+{line}\n" for line in new)])
    return letter(f"({repo}) branch {branch} updated: {title}", body, date=when)


def listing_mail(sha, title, *, date, branch, repo="demo"):
    """A push summary that only lists a commit."""
    body = (
        _opening("change", repo, branch) + f"    from 0123456789 Earlier\n     add {sha} {title}\n"
    )
    return letter(f"({repo}) branch {branch} updated (0123456789 -> {sha})", body, date=date)


def _opening(what, repo, branch):
    return (
        f"{GREETING}\n\nada pushed a {what} to branch {branch}\n"
        f"in repository https://git.example.org/repos/{repo}.git\n\n"
    )
