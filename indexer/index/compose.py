"""Compose a commit or a thread from all the copies that tell of it, in any order of arrival."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from email.utils import parseaddr
from typing import TypeVar

from msgspec import Struct

from indexer.index.parsed_copies import FORM_ORDER, ParsedCopy, is_too_long
from indexer.index.rows import Category, FileRow, MailRow, Result
from indexer.limits import MAX_ROW_TEXT
from indexer.parse.records import SHORTENED, Commit, Mail, MailKind, Placement
from indexer.store.copies import Form
from indexer.terms.generated import deployed_commit, is_deployment
from indexer.terms.mentions import landed_pull_request

T = TypeVar("T")

_STAGES = {"opened": -1, "merged": 1, "closed": 1}
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?):\s*)+", re.IGNORECASE)


class Sighting(Struct):
    """A commit as one mail of one copy describes it."""

    parsed: ParsedCopy
    mail: Mail
    commit: Commit

    def shortcomings(self) -> tuple[bool, int, int, bytes]:
        """Return a sort key that puts the fullest description first."""
        diffs = sum(file.diff is not None for file in self.commit.files)
        form = FORM_ORDER.index(self.parsed.form)
        return self.commit.message is None, form, -diffs, self.parsed.key


def compose_commits(
    key: str, parsed_copies: Sequence[ParsedCopy]
) -> Iterator[tuple[Result, Sequence[FileRow]]]:
    """Yield each commit that the copies describe under a key, with its files."""
    sightings = [
        Sighting(parsed, mail, commit)
        for parsed in parsed_copies
        for mail, commit in parsed.by_key.get(key, ())
        if commit is not None
    ]
    ids = {sighting.commit.id for sighting in sightings}
    by_id = defaultdict(list)
    for sighting in sorted(sightings, key=Sighting.shortcomings):
        by_id[_fullest_id(sighting.commit.id, ids)].append(sighting)
    for commit_id, seen in by_id.items():
        yield _commit(commit_id, seen, _placement(commit_id, key, parsed_copies))


def _fullest_id(short: str, ids: set[str]) -> str:
    """The one longer id that this one begins. If two fit, it stays apart."""
    fitting = [other for other in ids if other.startswith(short)]
    longest = max(fitting, key=len)
    return longest if all(longest.startswith(other) for other in fitting) else short


def _placement(commit_id: str, key: str, parsed_copies: Sequence[ParsedCopy]) -> Placement | None:
    claims = [
        placement
        for parsed in parsed_copies
        if (placement := parsed.content.placement)
        and any(full.startswith(commit_id) for full in parsed.placed.get(key, ()))
    ]
    return min(claims, key=lambda claim: claim.precedence, default=None)


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _first_push(seen: list[Sighting]) -> tuple[int | None, Sighting]:
    """The earliest mail's time. Until a mail comes, the time of committing stands in."""
    timed = [(time, s) for s in seen if (time := s.parsed.time(s.mail)) is not None]
    if not timed:
        return _first(sighting.commit.committed for sighting in seen), seen[0]
    return min(timed, key=lambda each: (each[0], each[1].mail.kind is not MailKind.PUSH))


def _commit(
    commit_id: str, seen: list[Sighting], placement: Placement | None
) -> tuple[Result, Sequence[FileRow]]:
    commits = [sighting.commit for sighting in seen]
    best = commits[0]
    time, push = _first_push(seen)
    release, trunk = (placement.tag, placement.branch) if placement else (None, None)
    branches = sorted(filter(None, {trunk, *(sighting.mail.branch for sighting in seen)}))
    deployed = is_deployment(best.subject, branches)
    files = _best_files(seen, deployed)
    file_count = _first(commit.file_count for commit in commits)
    if file_count is None and (files or (best.message is not None and not best.lines_suppressed)):
        file_count = len(files)
    partial = file_count is None or file_count > len(files) or any(f.partial for f in files)
    counted = _totals(files) if file_count == len(files) else (None, None)
    result = Result(
        Category.DEPLOYMENT if deployed else Category.SOURCE,
        commit_id,
        best.repo,
        best.subject,
        author=_first(commit.author for commit in commits),
        time=time,
        number=landed_pull_request(best.subject),
        message=best.message and best.message[:MAX_ROW_TEXT],
        authored=_first(commit.authored for commit in commits),
        position=push.commit.position,
        pusher=_first(sighting.mail.pusher for sighting in [push, *seen]),
        parents=_first(commit.parents or None for commit in commits) or (),
        branches=tuple(branches),
        lists=tuple(sorted({name for s in seen for name in s.parsed.lists(s.mail)})),
        release=release,
        backport=placement.backports.get(commit_id) if placement else None,
        unreleased=bool(trunk and not release),
        deploys=deployed_commit(best.subject) if deployed else None,
        file_count=file_count,
        added=_first([*(commit.added for commit in commits), counted[0]]),
        removed=_first([*(commit.removed for commit in commits), counted[1]]),
        lines_suppressed=best.lines_suppressed,
        partial=partial or len(best.message or "") > MAX_ROW_TEXT,
        sources=tuple(dict.fromkeys(sighting.parsed.source(sighting.mail) for sighting in seen)),
    )
    return result, files


def _totals(files: list[FileRow]) -> tuple[int | None, int | None]:
    """For mail without a diffstat, such as svn's. Binaries and directories have no lines."""
    texts = [file for file in files if not (file.binary or file.path.endswith("/"))]
    if any(file.partial for file in texts):
        return None, None
    return sum(file.added or 0 for file in texts), sum(file.removed or 0 for file in texts)


def _best_files(seen: list[Sighting], deployed: bool) -> list[FileRow]:
    """Each file once, with its best diff. If git gave a list of files, only those are kept."""
    files: list[FileRow] = []
    for sighting in seen:
        rows = [sighting.parsed.file_row(f, deployed=deployed) for f in sighting.commit.files]
        if sighting.parsed.form is Form.GIT:
            return rows
        files = _completed(files, rows, listed=seen[0].commit.file_count) if files else rows
    return files


def _completed(files: list[FileRow], others: list[FileRow], listed: int | None) -> list[FileRow]:
    """Take from a lesser copy what the better one lacks: a diff, a whole path or a file."""
    places = {file.path: place for place, file in enumerate(files)}
    files = list(files)
    for other in others:
        place = places.get(other.path)
        if place is None:
            place = _place_by_ending(other.path, files, places)
        if place is None:
            # A whole diffstat has named every file already, perhaps in another shortening.
            if listed is None or len(files) < listed:
                files.append(other)
        elif _knows(other) > _knows(files[place]):
            files[place] = other
    return files


def _place_by_ending(path: str, files: list[FileRow], places: dict[str, int]) -> int | None:
    for start in range(len(path)):
        place = places.get(SHORTENED + path[start:])
        if place is not None and files[place].path.startswith(SHORTENED):
            return place
    return None


def _knows(file: FileRow) -> tuple[bool, bool, bool, bool]:
    whole_path = not file.path.startswith(SHORTENED)
    return file.diff is not None, not file.partial, whole_path, file.status is not None


def compose_thread(
    key: str, parsed_copies: Sequence[ParsedCopy], has_raw: Callable[[int], bool]
) -> Iterator[tuple[Result, Sequence[MailRow]]]:
    """The thread of a key, unless no mail is left in it.

    `has_raw` says whether a fingerprint is that of a mail stored in any form but a page.
    """
    mails = _distinct_mails(key, parsed_copies, has_raw)
    if not mails:
        return
    rows = [_row(parsed, mail) for parsed, mail in mails]
    notices = [mail.notice for _, mail in mails if mail.notice]
    topics = {notice.topic for notice in notices}
    # Some mailers cut the title short, and pull requests get renamed.
    titles = sorted((n.title for n in notices if n.title), key=lambda t: not t.endswith("..."))
    result = Result(
        Category.DISCUSSION,
        id=key.removeprefix("thread "),
        repo=notices[0].repo if notices else mails[0][1].repo,
        subject=titles[-1] if titles else _REPLY_MARKS.sub("", rows[0].subject),
        author=rows[0].author,
        time=rows[0].time,
        number=notices[0].number if notices else None,
        # Old mailers call a comment on a pull request an issue comment.
        topic="pull" if "pull" in topics else min(topics, default=None),
        lists=tuple(sorted({name for row in rows for name in row.lists})),
        partial=any(is_too_long(mail.body) for _, mail in mails),
        sources=(rows[0].source,),
    )
    yield result, rows


def _distinct_mails(
    key: str, parsed_copies: Sequence[ParsedCopy], has_raw: Callable[[int], bool]
) -> list[tuple[ParsedCopy, Mail]]:
    """Oldest first, without the pages' repeats of mails that we have in a better form."""
    mails = [(parsed, mail) for parsed in parsed_copies for mail, _ in parsed.by_key.get(key, ())]
    mails.sort(key=lambda m: (FORM_ORDER.index(m[0].form), m[1].sent is None, m[0].key))
    seen: set[int] = set()
    distinct = []
    for parsed, mail in mails:
        if parsed.form is Form.PAGE:
            fingerprint = parsed.fingerprint(mail)
            if fingerprint in seen or has_raw(fingerprint):
                continue
            seen.add(fingerprint)
        distinct.append((parsed, mail))
    return sorted(distinct, key=lambda each: _place_in_thread(*each))


def _place_in_thread(parsed: ParsedCopy, mail: Mail) -> tuple[bool, int, int]:
    """Notices often share a second, and then the action tells their order."""
    time = parsed.time(mail)
    return time is None, time or 0, _STAGES.get(mail.notice.action, 0) if mail.notice else 0


def _row(parsed: ParsedCopy, mail: Mail) -> MailRow:
    notice = mail.notice
    body = parsed.text_ref(mail.body)
    reviewed = [file for file in mail.reviewed if not file.diff or file.diff[0] < body.end]
    return MailRow(
        mail.subject,
        author=notice.actor if notice and notice.actor else _sender_name(mail.sender),
        time=parsed.time(mail),
        action=notice.action if notice else None,
        url=notice.url if notice else None,
        body=body,
        files=tuple(parsed.file_row(file) for file in reviewed),
        lists=tuple(sorted(parsed.lists(mail))),
        source=parsed.source(mail),
    )


def _sender_name(sender: str | None) -> str | None:
    # The address parser recurses on nested comments, so it gets no more than a real header has.
    name, address = parseaddr((sender or "")[:250])
    return name or address or sender or None
