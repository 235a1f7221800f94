"""Read Subversion commit mail: a log message, lists of paths, and diffs."""

import re

from msgspec.structs import replace

from indexer.parse.diff import count_lines, end_of_hunks, keeps_indents
from indexer.parse.mail import DecodedMail, below_banner, mail_time
from indexer.parse.names import title_from
from indexer.parse.records import Commit, FileChange, FileStatus, Mail, MailKind

# The mail does not name its repository.
REPO = "svn"

_SUBJECT = re.compile(r"svn commit: (r[0-9]{1,12})\b(?: \[([0-9]{1,6})/[0-9]+\])?(?: - )?")
_HEADER = re.compile(
    r"\s*Author: (?P<author>.*)\nDate: (?P<date>.*)\nNew Revision: [0-9]+\n\s*"
    r"(?:URL: .*\n\s*)?Log:.*\n?"
)
_LIST = re.compile(r"^(Added|Removed|Modified):\n", re.M)
_LIST_NOTE = re.compile(r" \((?:with props|props changed|contents, props changed)\)$")
_COPIED = re.compile(r"- copied.{0,12} from r[0-9]+, (.+)")
_SECTION = re.compile(
    r"^(Added|Removed|Modified|Copied|Propchange): (.+)\n(?:URL: .*\n)?[=-]{60,}$\n?", re.M
)
_FILE_HEADER = re.compile(r"(?:(?P<binary>Binary files? ).*\n?|(?:--- .*\n?)?(?:\+\+\+ .*\n?)?)")
_COPY_SOURCE = re.compile(r" \(from r[0-9]+, ")
_STRIPPED = re.compile(r"^\[\.\.\. ([0-9]{1,9}) lines stripped \.\.\.\]", re.M)
_STATUSES: dict[str, FileStatus] = {
    "Added": "added",
    "Removed": "deleted",
    "Modified": "modified",
    "Copied": "copied",
}


def claims(decoded: DecodedMail) -> bool:
    """Whether a mail has the subject of a Subversion commit."""
    return _SUBJECT.match(decoded.mail.subject) is not None


def read(decoded: DecodedMail) -> Mail | None:
    """Return the mail with its commit, or None if a first part lacks the commit's header."""
    decoded = below_banner(decoded, _HEADER)
    text, mail = decoded.text, decoded.mail
    start, end = mail.body
    prefix = _SUBJECT.match(mail.subject)
    assert prefix is not None
    commit = Commit(REPO, prefix[1], mail.subject[prefix.end() :])
    sections = list(_SECTION.finditer(text, start, end))
    listed: list[FileChange] = []
    if header := _HEADER.match(text, start, end):
        lists_end = max(sections[0].start(), header.end()) if sections else end
        message, listed = _message_and_paths(text[header.end() : lists_end])
        commit = replace(
            commit,
            subject=title_from(message) or commit.subject,
            message=message,
            author=header["author"].strip() or None,
            authored=mail_time(header["date"]),
        )
    elif int(prefix[2] or 1) == 1:
        return None
    intact = keeps_indents(text, start, end)
    ends = [*(section.start() for section in sections[1:]), end]
    files = {
        file.path: file
        for section, stop in zip(sections, ends, strict=False)
        if section[1] != "Propchange" and (file := _diff(section, stop, intact))
    }
    files |= {file.path: file for file in listed if file.path not in files}
    suppressed = sum(map(int, _STRIPPED.findall(text, start, end)))
    commit = replace(commit, files=tuple(files.values()), lines_suppressed=suppressed)
    return replace(mail, kind=MailKind.COMMIT, repo=REPO, commits=(commit,))


def _message_and_paths(text: str) -> tuple[str, list[FileChange]]:
    """The lists are the last paragraph that looks like them: a message can have such a one too."""
    headings = [heading.start() for heading in _LIST.finditer(text)]
    if not headings:
        return text.strip(), []
    start = max((at for at in headings if text.endswith("\n\n", 0, at)), default=headings[0])
    files: list[FileChange] = []
    status = None
    for line in text[start:].partition("\n\n")[0].split("\n"):
        row = line.strip()
        if heading := _LIST.match(line + "\n"):
            status = _STATUSES[heading[1]]
        elif files and (copied := _COPIED.match(row)):
            files[-1] = replace(files[-1], old_path=copied[1], status="copied")
        elif row:
            files.append(FileChange(_LIST_NOTE.sub("", row).rstrip(), status=status))
    return text[:start].strip(), files


def _diff(section: re.Match[str], end: int, intact: bool) -> FileChange:
    text = section.string
    path, *source = _COPY_SOURCE.split(section[2], maxsplit=1)
    header = _FILE_HEADER.match(text, section.end(), end)
    assert header is not None
    old_path = source[0].removesuffix(")") if source else None
    file = FileChange(path, old_path, _STATUSES[section[1]], diff=(section.start(), header.end()))
    if header["binary"]:
        return replace(file, binary=True)
    if not text.startswith("@@", header.end(), end):
        return replace(file, added=0, removed=0)
    stripped = _STRIPPED.search(text, header.end(), end)
    end, complete = end_of_hunks(text, header.end(), stripped.start() if stripped else end)
    file = replace(file, diff=(section.start(), end))
    if stripped or (intact and not complete):
        return replace(file, cut=True)
    added, removed = count_lines(text, header.end(), end)
    return replace(file, added=added, removed=removed)
