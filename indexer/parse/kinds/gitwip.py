"""Read the commit mail of git-wip, which served Apache's repositories until about 2019."""

import re

from msgspec.structs import replace

from indexer.parse.diffstat import with_changes
from indexer.parse.gitlog import with_identity
from indexer.parse.mail import DecodedMail, below_banner
from indexer.parse.names import branch_from, repo_from, title_from
from indexer.parse.records import Commit, Mail, MailKind

_SUBJECT = re.compile(
    r"(?:\[(?P<part>[0-9]{1,6})/[0-9]{1,6}\] )?(?:\[[^\]]{1,100}\] ){0,3}"
    r"(?:(?:[\w.-]+ )?(?P<verb>git commit: ?|Git Push Summary))?"
)
_OPENING = re.compile(r"\s*(?:Repository: \S+\s+)?Updated (?:Branches|Tags):")
_UPDATED_REFS = re.compile(
    r"\s*(?:Repository: (?P<repo>\S+)\s+)?"
    r"(?:Updated (?:Branches|Tags):\s+(?P<ref>refs/\S+).*\n(?: *refs/.*\n)*\n*){0,2}"
)
_HEADER = re.compile(
    r"^Project: (?P<repo>\S+)/repo\n(?:(?:Commit|Tree|Diff): http.*\n){0,3}\n?"
    r"(?:Branch: (?P<ref>.*)\n)?Commit: (?P<id>[0-9a-f]{40})\n"
    r"(?:Parents:(?P<parents>.*)\n)?Author:(?P<author>.*)\nAuthored:(?P<date>.*)\n"
    r"(?:Committe[rd]:.*\n){0,2}",
    re.M,
)
# A commit too large for one mail goes on in others, which begin at a file's link.
_LATER_PART = re.compile(r"\s*https?://\S+?/(?P<repo>[\w.-]+)/blob/(?P<id>[0-9a-f]{7,40})/")


def claims(decoded: DecodedMail) -> bool:
    """Whether a mail presents itself as a git-wip commit, a part of one, or a push summary."""
    prefix = _SUBJECT.match(decoded.mail.subject)
    assert prefix is not None
    if prefix["verb"] or not prefix["part"]:
        return bool(prefix["verb"])
    text, body = decoded.text, decoded.mail.body
    return bool(_LATER_PART.match(text, *body) or _HEADER.search(text, *body))


def read(decoded: DecodedMail) -> Mail | None:
    """Return the mail with its commit or push, or None if the body names neither."""
    decoded = below_banner(decoded, _OPENING)
    text, mail = decoded.text, decoded.mail
    start, end = mail.body
    prefix = _SUBJECT.match(mail.subject)
    refs = _UPDATED_REFS.match(text, start, end)
    assert prefix is not None and refs is not None
    position = int(prefix["part"] or 0)
    if link := _LATER_PART.match(text, refs.end(), end):
        title = mail.subject[prefix.end() :]
        commit = Commit(repo_from(link["repo"]), link["id"], title, position=position)
        ref = refs["ref"]
    elif header := _HEADER.search(text, start, end):
        message = text[refs.end() : header.start()].strip()
        title = title_from(message) if "\n\n" in header[0] else message.partition("\n")[0]
        commit = Commit(repo_from(header["repo"]), header["id"], title, message, position=position)
        commit, ref, start = with_identity(commit, header), header["ref"], header.end()
    elif refs["ref"] and prefix["verb"] == "Git Push Summary":
        repo = repo_from(refs["repo"] or "") or None
        return replace(mail, kind=MailKind.PUSH, repo=repo, branch=branch_from(refs["ref"]))
    else:
        return None
    commits = (with_changes(commit, text, start, end),)
    branch = branch_from(ref or "")
    return replace(mail, kind=MailKind.COMMIT, repo=commit.repo, branch=branch, commits=commits)
