"""Turn catalog records into views. Addresses are masked here, for every interface."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from indexer.formatting import iso_time
from indexer.index.rows import Category, FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.search.plan.candidates import InText
from indexer.search.plan.row_text import RowText
from indexer.search.present.excerpts import code_excerpt, message_lines, subject_marks
from indexer.search.views import FileView, MailView, ResultView
from indexer.terms.mentions import mask_addresses

APACHE_ARCHIVE = "https://lists.apache.org"

# What ends the Message-IDs that Apache's own machines make up. No person has an address there.
_APACHE_MACHINE = re.compile(r"@[\w.-]+\.apache\.org>?\Z")


def result_view(
    snapshot: Snapshot,
    result: Result,
    rows: Sequence[tuple[int, Row]],
    matched: int,
    sought: Sequence[InText] | None = None,
) -> ResultView:
    """Return a result's view with the given numbered rows. `sought` terms get excerpts."""
    is_commit = result.is_commit
    view = ResultView(
        "commit" if is_commit else "discussion",
        result.id,
        result.repo,
        result.branches,
        mask_addresses(result.subject),
        result.author and mask_addresses(result.author),
        result.pusher and mask_addresses(result.pusher),
        iso_time(result.time),
        result.number,
        result.release,
        result.category is Category.DEPLOYMENT,
        result.deploys,
        result.partial,
        result.added,
        result.removed,
        result.lines_suppressed,
        result.file_count,
        matched if is_commit else 0,
        [_file(snapshot, result, n, row, sought) for n, row in rows if isinstance(row, FileRow)],
        mailed=result.mailed,
        backport=result.backport,
    )
    if not is_commit:
        view.topic, view.mail_count, view.matched_mails = result.topic, result.row_count, matched
        view.mails = [
            _mail(snapshot, result, n, row, sought) for n, row in rows if isinstance(row, MailRow)
        ]
    if sought is not None:
        view.subject_marks = subject_marks(view.subject, sought)
        view.lines = message_lines(result.text, sought)
    return view


def whole_view(snapshot: Snapshot, result: Result) -> ResultView:
    """One result with its message and every file or mail."""
    rows = list(zip(result.rows, snapshot.rows(result.rows), strict=True))
    view = result_view(snapshot, result, rows, len(rows))
    view.message = result.message and mask_addresses(result.message)
    view.authored = iso_time(result.authored)
    view.parents = result.parents
    view.lists = result.lists
    view.archive_url = archive_url(result)
    for mail, (_, row) in zip(view.mails or [], rows, strict=False):
        if isinstance(row, MailRow):
            mail.body = "".join(text for text, _ in mail_body(snapshot, row))
    return view


def mail_body(snapshot: Snapshot, mail: MailRow) -> list[tuple[str, FileRow | None]]:
    """A mail's text in stretches: prose, masked, and the diffs of files, unaltered."""
    text = snapshot.text(mail.body)
    pieces: list[tuple[str, FileRow | None]] = []
    done = 0
    for file in mail.files:
        if file.diff and file.diff.start - mail.body.start >= done:
            start, end = file.diff.start - mail.body.start, file.diff.end - mail.body.start
            pieces += (mask_addresses(text[done:start]), None), (text[start:end], file)
            done = end
    return [*pieces, (mask_addresses(text[done:]), None)]


def archive_url(result: Result) -> str | None:
    """A link to the result in its archive, or None if every link would show an address."""
    for source in result.sources:
        if source.permalink and not _may_hold_address(source.permalink):
            return f"{source.archive or APACHE_ARCHIVE}/thread/{quote(source.permalink, safe='')}"
    for source in result.sources:
        address = source.list or ""
        is_apache = address.endswith(".apache.org")
        if is_apache and source.message_id and not _may_hold_address(source.message_id):
            list_id = quote(f"<{address.replace('@', '.')}>", safe="")
            return f"{APACHE_ARCHIVE}/thread/{quote(source.message_id, safe='')}?{list_id}"
    return None


def _may_hold_address(mail_id: str) -> bool:
    """Mail programs put the sender's address in a Message-ID, as `git send-email` does."""
    rest = _APACHE_MACHINE.sub("", unquote(mail_id))
    return mask_addresses(rest) != rest


def _file(
    snapshot: Snapshot, result: Result, number: int, row: FileRow, sought: Sequence[InText] | None
) -> FileView:
    view = FileView(
        number - result.first_row,
        row.path,
        row.old_path,
        row.status,
        row.added,
        row.removed,
        row.diff is not None,
        row.cut,
        row.binary,
        row.generated,
        path_inferred=False,
    )
    if row.diff is None and (whole := snapshot.completed(result, row)) != row:
        view.path, view.old_path, view.path_inferred = whole.path, whole.old_path, True
    if sought is not None:
        view.lines, view.change = code_excerpt(RowText(snapshot, row), sought)
    return view


def _mail(
    snapshot: Snapshot, result: Result, number: int, row: MailRow, sought: Sequence[InText] | None
) -> MailView:
    author = row.author and mask_addresses(row.author)
    place = number - result.first_row
    view = MailView(place, author, iso_time(row.time), row.action, row.url, row.paths)
    if sought is not None:
        texts = RowText(snapshot, row)
        view.lines = code_excerpt(texts, sought)[0] or message_lines(texts.message, sought)
    return view
