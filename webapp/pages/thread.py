"""The page of a discussion."""

import re
from math import ceil
from textwrap import dedent

from flask import Blueprint, Response, request

from indexer.answers import (
    FileRow,
    MailRow,
    Snapshot,
    archive_url,
    find_thread,
    mail_body,
    related,
    result_view,
)
from indexer.errors import NotFound
from webapp.context import context, number_argument, render
from webapp.diffs.render import diff_part

MAILS_PER_PAGE = 50

# What the mailer puts around reviewed code, which the page shows in its own way.
_REVIEW_FRAME = re.compile(r"^#{10}\n.*:\n#{10}$|^ ?Review [Cc]omment:$", re.MULTILINE)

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
    return render(
        "thread.html",
        thread=result_view(snapshot, result, list(zip(numbers, rows, strict=True)), len(rows)),
        bodies=[_pieces(snapshot, row) for row in rows if isinstance(row, MailRow)],
        diff_part=diff_part,
        related=related(snapshot, result),
        archive_url=archive_url(result),
        page=page + 1,
        page_count=ceil(result.row_count / MAILS_PER_PAGE),
        page_size=MAILS_PER_PAGE,
    )


def _pieces(snapshot: Snapshot, mail: MailRow) -> list[tuple[str, FileRow | None]]:
    pieces = []
    for text, file in mail_body(snapshot, mail):
        if file is None:
            prose = _REVIEW_FRAME.sub("", text) if mail.files else text
            text = dedent(prose).strip("\n").rstrip()
        if text:
            pieces.append((text, file))
    return pieces
