"""The page of a discussion."""

import re
from collections.abc import Iterator
from functools import partial
from math import ceil
from textwrap import dedent

from flask import Blueprint, Response, request

from indexer.answers import (
    FileRow,
    Highlighter,
    MailRow,
    Snapshot,
    archive_url,
    find_thread,
    mail_body,
    related,
    result_view,
)
from indexer.errors import NotFound
from indexer.terms.mentions import mask_addresses
from webapp.context import context, number_argument, render
from webapp.diffs.parts import diff_part
from webapp.diffs.render import Look

MAILS_PER_PAGE = 50

# What the mailer puts around reviewed code, which the page shows in its own way.
_REVIEW_FRAME = re.compile(
    r"^ ?#{10} *+\n ?(?:File path: (?P<path>.*\S)|(?P<bare>.+):) *+\n ?#{10} *+$"
    r"|^ ?Review [Cc]omment:$",
    re.MULTILINE,
)

pages = Blueprint("thread", __name__)


@pages.get("/thread")
def thread() -> Response:
    snapshot = context().latest.get()
    result = find_thread(snapshot, request.args.get("id", ""))
    page = number_argument("mail", 0) // MAILS_PER_PAGE
    numbers = result.rows[page * MAILS_PER_PAGE :][:MAILS_PER_PAGE]
    if not numbers:
        raise NotFound(f"The thread has only {result.row_count} mails.")
    rows = snapshot.rows(numbers)
    query = request.args.get("q", "")
    highlighter = Highlighter(snapshot, query)
    return render(
        "thread.html",
        thread=result_view(snapshot, result, list(zip(numbers, rows, strict=True)), len(rows)),
        bodies=[_pieces(snapshot, row) for row in rows if isinstance(row, MailRow)],
        diff_part=partial(diff_part, look=Look(find=highlighter.marks)),
        query=query,
        marks=highlighter.marks,
        related=related(snapshot, result),
        archive_url=archive_url(result),
        page=page + 1,
        page_count=ceil(result.row_count / MAILS_PER_PAGE),
        page_size=MAILS_PER_PAGE,
    )


def _pieces(snapshot: Snapshot, mail: MailRow) -> Iterator[tuple[str, FileRow | None]]:
    """Prose and reviewed files, in order. A file that is reviewed as a whole has no text."""
    whole_files = {mask_addresses(file.path): file for file in mail.files if file.diff is None}
    body = mail_body(snapshot, mail)
    for place, (text, file) in enumerate(body, 1):
        if file:
            yield text, file
            continue
        done = 0
        for frame in _REVIEW_FRAME.finditer(text) if mail.files else ():
            yield from _prose(text[done : frame.start()])
            done = frame.end()
            heads_a_diff = place < len(body) and not text[done:].strip()
            if not heads_a_diff and (named := whole_files.get(frame["path"] or frame["bare"])):
                yield "", named
        yield from _prose(text[done:])


def _prose(text: str) -> Iterator[tuple[str, None]]:
    if text := dedent(text).strip("\n").rstrip():
        yield text, None
