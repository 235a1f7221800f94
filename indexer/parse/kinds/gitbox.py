"""Read today's push mail: one described commit, or a summary that lists a push's commits."""

import re

from msgspec.structs import replace

from indexer.parse.diffstat import with_changes, with_summary
from indexer.parse.gitlog import COMMIT_HEADER, describe
from indexer.parse.mail import DecodedMail, before_cut, below_banner
from indexer.parse.names import branch_from, repo_from
from indexer.parse.records import Commit, Mail, MailKind

_GREETING = re.compile(r"\s*This is an automated email from the .*\bgit\b")
_OPENING = re.compile(
    r"\s*(?:This is an automated email from .*\n\s*)?"
    r"(?P<pusher>\S.{0,200})\spushed\sa\s(?P<what>commit|change)\sto\s"
    r"(?P<type>[a-z ]{1,30})\s(?P<ref>\S+)\s+in\srepository\s(?P<repo>\S+)"
)
_SUBJECT = re.compile(
    r"[(\[*][\w.-]+[)\]*] (?:(?P<part>[0-9]{2,6})/[0-9]{2,6}: "
    r"|(?:branch|tag|annotated tag|reference) \S+ (?:updated: |(?:updated|created|deleted) \())"
)
_ROW = re.compile(
    r"^ {0,8}(from|new|add|at|omit|discard)s? {1,2}([0-9a-f]{7,64})(?: +(.*))?$", re.M
)
_TAG_MESSAGE = re.compile(r"\n- Log -{10}.*?(?:\n-{71}\n|\Z)", re.S)
_SUMMARY = "\nSummary of changes:\n"
_FULL_ID = re.compile(r"[0-9a-f]{40,64}")
# A commit that the repository had before cannot descend from a new one, so new ones come last.
# Their own `01/03` mails do not say how many others the push had: fewer than a mail has lines.
_FIRST_NEW = 10_000


def claims(decoded: DecodedMail) -> bool:
    """Return whether the mail looks like this kind. Every module here has this and `read`."""
    text, mail = decoded.text, decoded.mail
    return bool(
        decoded.git_headers
        or _GREETING.match(text, *mail.body)
        or _OPENING.match(text, *mail.body)
        or _SUBJECT.match(mail.subject)
    )


def read(decoded: DecodedMail) -> Mail | None:
    """Return the mail with its kind and commits, or None if it cannot be read as this kind."""
    decoded = below_banner(decoded, _OPENING)
    text, mail, headers = decoded.text, decoded.mail, decoded.git_headers
    opening = _OPENING.match(text, *mail.body)
    if opening:
        mail = replace(
            mail,
            repo=repo_from(opening["repo"].rstrip(".")),
            branch=opening["ref"] if opening["type"] == "branch" else None,
            pusher=opening["pusher"],
        )
    if headers.get("repo"):
        mail = replace(mail, repo=repo_from(headers["repo"]))
    if headers.get("refname"):
        mail = replace(mail, branch=branch_from(headers["refname"]))
    if not mail.repo:
        return None
    start = opening.end() if opening else mail.body[0]
    if headers.get("rev") or (opening and opening["what"] == "commit"):
        commits = _described(decoded, mail.repo, start)
        return replace(mail, kind=MailKind.COMMIT, commits=commits) if commits else None
    return replace(mail, kind=MailKind.PUSH, commits=_summarised(decoded, mail.repo, start))


def _described(decoded: DecodedMail, repo: str, start: int) -> tuple[Commit, ...]:
    """The commit that a mail describes, among any others that its push added."""
    text, subject = decoded.text, decoded.mail.subject
    end, suppressed = before_cut(text, *decoded.mail.body)
    header = COMMIT_HEADER.search(text, start, end)
    rev = decoded.git_headers.get("rev", "")
    commit_id = rev if _FULL_ID.fullmatch(rev) else header and header["id"]
    if not header or not commit_id:
        return ()
    listed = _listed(decoded, repo, _ROW.findall(text, start, header.start()))
    own = next((commit for commit in listed if commit_id.startswith(commit.id)), None)
    prefix = _SUBJECT.match(subject)
    position = own.position if own else _FIRST_NEW
    if prefix and prefix["part"]:
        position = _FIRST_NEW + int(prefix["part"]) - 1
    title = subject[prefix.end() :] if prefix else subject
    commit = Commit(repo, commit_id, title, position=position, lines_suppressed=suppressed)
    return (describe(commit, header, end), *(other for other in listed if other is not own))


def _summarised(decoded: DecodedMail, repo: str, start: int) -> tuple[Commit, ...]:
    text = decoded.text
    end, suppressed = before_cut(text, *decoded.mail.body)
    stat = text.rfind(_SUMMARY, start, end)
    rows = _ROW.findall(_TAG_MESSAGE.sub("\n", text[start : end if stat < 0 else stat]))
    commits = _listed(decoded, repo, rows)
    # The diffstat compares the ref's old and new tips. That is one commit's own change only if
    # the ref moved forward by one commit, and a merge may have the old tip as its second parent.
    one_step = [row[0] for row in rows] in (["from", "new"], ["from", "add"])
    if stat < 0 or not one_step or not commits or commits[0].subject.startswith("Merge "):
        return commits
    stat += len(_SUMMARY)
    commit = with_changes(replace(commits[0], lines_suppressed=suppressed), text, stat, end)
    files = with_summary(list(commit.files), text, stat, end, complete=not suppressed)
    return (replace(commit, files=tuple(files)),)


def _listed(
    decoded: DecodedMail, repo: str, rows: list[tuple[str, str, str]]
) -> tuple[Commit, ...]:
    """The commits that a push put on its ref, oldest first."""
    new = {short: title for verb, short, title in rows if verb == "new"}
    known = {
        short: title
        for verb, short, title in rows
        if short not in new
        and (verb == "add" or (verb == "at" and title not in ("", "(commit)", "(tag)")))
    }
    tip = decoded.git_headers.get("newrev", "")
    tip = tip if _FULL_ID.fullmatch(tip) else ""
    return tuple(
        Commit(repo, tip if tip.startswith(short) else short, title.strip(), position=position)
        for position, (short, title) in (
            *enumerate(known.items()),
            *enumerate(new.items(), _FIRST_NEW),
        )
    )
