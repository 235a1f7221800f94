"""Read a commit as `git format-patch` writes it."""

import re
from email.utils import unquote

from msgspec.structs import replace

from indexer.parse.diff import first_diff
from indexer.parse.diffstat import with_changes
from indexer.parse.mail import DecodedMail
from indexer.parse.names import author_from
from indexer.parse.records import Commit, Mail, MailKind

# A patch does not name its repository.
REPO = "patches"

_PREFIX = re.compile(r"\[[^\]]*?(?:(?P<part>[0-9]{1,6})/[0-9]+)?\] ")
# The author stands here when someone else sends the patch.
_AUTHOR = re.compile(r"From: (.{1,400})\n\n")
_END_OF_MESSAGE = re.compile(r"^---\n(?= .* \| |\nNotes)", re.M)


def claims(decoded: DecodedMail) -> bool:
    """Return whether the mail is a patch. A cover letter is not: its id is the last commit's."""
    prefix = _PREFIX.match(decoded.mail.subject)
    is_cover = prefix and prefix["part"] and not int(prefix["part"])
    return bool(decoded.patch_id) and not is_cover


def read(decoded: DecodedMail) -> Mail | None:
    """Return the mail with its commit, or None if it changes no file, as a cover letter does."""
    text, mail = decoded.text, decoded.mail
    start, end = mail.body
    prefix = _PREFIX.match(mail.subject)
    title = mail.subject[prefix.end() :] if prefix else mail.subject
    author = mail.sender or ""
    if named := _AUTHOR.match(text, start, end):
        author, start = named[1], named.end()
    rule = _END_OF_MESSAGE.search(text, start, end)
    message_end = rule.start() if rule else first_diff(text, start, end)
    commit = Commit(
        REPO,
        decoded.patch_id,
        title,
        f"{title}\n\n{text[start:message_end]}".strip(),
        author=unquote(author_from(author) or "") or None,
        authored=mail.sent,
        position=int(prefix["part"] or 0) if prefix else 0,
    )
    commit = with_changes(commit, text, message_end, end, mailed=False)
    return (
        replace(mail, kind=MailKind.COMMIT, repo=REPO, commits=(commit,)) if commit.files else None
    )
