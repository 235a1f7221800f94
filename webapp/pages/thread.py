"""The page of a discussion."""

from math import ceil

from flask import Blueprint, Response, request

from indexer.errors import NotFound
from indexer.history.related import related
from indexer.index.rows import MailRow
from indexer.search.present import archive_url, mail_body, result_view
from webapp.context import context, number_argument, render
from webapp.diffs.parts import diff_part
from webapp.lookup import find_thread

MAILS_PER_PAGE = 50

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
        bodies=[mail_body(snapshot, row) for row in rows if isinstance(row, MailRow)],
        diff_part=diff_part,
        related=related(snapshot, result),
        archive_url=archive_url(result),
        page=page + 1,
        page_count=ceil(result.row_count / MAILS_PER_PAGE),
        page_size=MAILS_PER_PAGE,
    )
