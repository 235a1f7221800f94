"""What can be saved: a query's results, a commit's patch, and mail as it came."""

import re
from collections.abc import Iterable
from itertools import chain

from flask import Blueprint, Response, request
from werkzeug.exceptions import ServiceUnavailable

from indexer.answers import CopyRef, MailRow, Snapshot, files_of, find_commit, find_thread
from indexer.errors import NotFound
from indexer.export.formats import MEDIA_TYPES, export_stream, mbox_entry
from indexer.export.patch import patch_text, why_no_patch
from indexer.formatting import counted
from indexer.progress import checkpoint
from indexer.store.copies import Form
from webapp.context import context, flag_argument, number_argument

downloads = Blueprint("downloads", __name__)


def _attachment(body: bytes | Iterable[bytes], name: str, content_type: str) -> Response:
    safe_name = re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII)[-100:]
    headers = {"Content-Disposition": f'attachment; filename="{safe_name}"'}
    return Response(body, headers=headers, content_type=content_type)


@downloads.get(f"/export.<any({', '.join(MEDIA_TYPES)}):format>")
def export(format: str) -> Response:
    snapshot = context().latest.get()
    if (unindexed := snapshot.backlog()) and not flag_argument("partial"):
        raise ServiceUnavailable(
            f"The index is behind: {counted(unindexed, 'mail')} not yet searched. Try again"
            " shortly, or add partial=1 to download what is indexed so far."
        )
    stream = export_stream(snapshot, format, request.args.get("q", ""), lambda *_: checkpoint())
    if stream.left_out and not stream.copies:
        raise NotFound("These results come from archive pages or a clone: there is no raw mail.")
    notes = context().notes(snapshot) + (stream.notes() if stream.without_mail else [])
    # A browser shows no header, so the name says it too.
    name = f"patchtrail{'-incomplete' if notes else ''}.{format}"
    chunks = stream.chunks
    if format == "mbox" and (stream.without_mail or stream.damaged):
        chunks = chain([_notice_mail(notes)], chunks)
    response = _attachment(chunks, name, MEDIA_TYPES[format])
    if notes:
        response.headers["Patchtrail-Notes"] = " ".join(notes)
    if format == "mbox":
        response.headers["Patchtrail-Left-Out"] = str(stream.left_out)
    return response


def _notice_mail(notes: list[str]) -> bytes:
    head = "From: Patchtrail <patchtrail@localhost>\nSubject: This mbox is incomplete\n"
    return mbox_entry("\n".join([head, *notes, ""]).encode(), origins=())


@downloads.get("/commit/<name>.patch")
def patch(name: str) -> Response:
    snapshot = context().latest.get()
    commit = find_commit(snapshot, name)
    files = files_of(snapshot, commit)
    if reason := why_no_patch(snapshot, commit, files):
        raise NotFound(f"There is no patch for {commit.id[:10]}: {reason}.")
    body = "".join(patch_text(snapshot, commit, files)).encode()
    return _attachment(body, f"{commit.id[:10]}.patch", "text/x-diff; charset=utf-8")


@downloads.get("/commit/<name>/raw")
def raw_commit(name: str) -> Response:
    snapshot = context().latest.get()
    commit = find_commit(snapshot, name)
    place = number_argument("copy", 0)
    if place >= len(commit.sources):
        raise NotFound(f"{commit.id[:10]} has no copy {place}.")
    return _stored_copy(snapshot, commit.sources[place], commit.id[:10])


@downloads.get("/thread/raw")
def raw_mail() -> Response:
    snapshot = context().latest.get()
    thread = find_thread(snapshot, request.args.get("id", ""))
    place = number_argument("mail", 0)
    for mail in snapshot.rows(thread.rows[place : place + 1]):
        if isinstance(mail, MailRow):
            return _stored_copy(snapshot, mail.source, f"{thread.id}-{place}")
    raise NotFound(f"The thread has no mail {place}.")


def _stored_copy(snapshot: Snapshot, source: CopyRef, name: str) -> Response:
    # A saved page gets no .html ending: opened from disk, it would run its scripts.
    ending = {Form.MAIL: "eml", Form.JSON: "json"}.get(source.form, "txt")
    content_type = "message/rfc822" if source.form is Form.MAIL else "application/octet-stream"
    return _attachment(snapshot.copy(source.copy).data, f"{name}.{ending}", content_type)
