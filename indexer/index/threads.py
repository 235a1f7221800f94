"""Make one result of all the mails of a discussion."""

import re
from collections.abc import Callable, Iterator, Sequence
from email.utils import parseaddr

from indexer.index.readings import FORM_ORDER, Reading, is_too_long
from indexer.index.rows import Category, MailRow, Result
from indexer.parse.records import Mail
from indexer.store.copies import Form

_STAGES = {"opened": -1, "merged": 1, "closed": 1}
_REPLY_MARKS = re.compile(r"^(?:(?:re|fwd?):\s*)+", re.IGNORECASE)


def compose_thread(
    key: str, readings: Sequence[Reading], has_raw: Callable[[int], bool]
) -> Iterator[tuple[Result, Sequence[MailRow]]]:
    """The thread of a key, unless no mail is left in it.

    `has_raw` says whether a mail with some gist is stored other than on a page, in any thread.
    """
    mails = _distinct_mails(key, readings, has_raw)
    if not mails:
        return
    rows = [_row(reading, mail) for reading, mail in mails]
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
    key: str, readings: Sequence[Reading], has_raw: Callable[[int], bool]
) -> list[tuple[Reading, Mail]]:
    """Oldest first, without the pages' repeats of mails that we have in a better form."""
    mails = [(reading, mail) for reading in readings for mail, _ in reading.by_key.get(key, ())]
    mails.sort(key=lambda m: (FORM_ORDER.index(m[0].form), m[1].sent is None, m[0].key))
    seen: set[int] = set()
    distinct = []
    for reading, mail in mails:
        if reading.form is Form.PAGE:
            gist = reading.gist(mail)
            if gist in seen or has_raw(gist):
                continue
            seen.add(gist)
        distinct.append((reading, mail))
    return sorted(distinct, key=lambda each: _place_in_thread(*each))


def _place_in_thread(reading: Reading, mail: Mail) -> tuple[bool, int, int]:
    """Notices often share a second, and then the action tells their order."""
    time = reading.time(mail)
    return time is None, time or 0, _STAGES.get(mail.notice.action, 0) if mail.notice else 0


def _row(reading: Reading, mail: Mail) -> MailRow:
    notice = mail.notice
    body = reading.text_ref(mail.body)
    reviewed = [file for file in mail.reviewed if not file.diff or file.diff[0] < body.end]
    return MailRow(
        mail.subject,
        author=notice.actor if notice and notice.actor else _sender_name(mail.sender),
        time=reading.time(mail),
        action=notice.action if notice else None,
        url=notice.url if notice else None,
        body=body,
        files=tuple(reading.file_row(file) for file in reviewed),
        lists=tuple(sorted(reading.lists(mail))),
        source=reading.source(mail),
    )


def _sender_name(sender: str | None) -> str | None:
    # The address parser recurses on nested comments, so it gets no more than a real header has.
    name, address = parseaddr((sender or "")[:250])
    return name or address or sender or None
