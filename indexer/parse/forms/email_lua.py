"""Read the JSON in which the archive serves a mail whose source it withholds."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from indexer.parse.mail import (
    DecodedMail,
    list_from_id,
    thread_ids,
    with_line_feeds,
    without_footer,
)
from indexer.parse.records import Mail, MailKind

_YEAR_9999 = 253_402_214_400


class Reply(Struct, frozen=True):
    subject: str | None
    body: str | None
    id: str | None = None  # the permalink
    sender: str | None = field(default=None, name="from")
    epoch: Annotated[float, Meta(ge=0, le=_YEAR_9999)] | None = None
    message_id: str | None = field(default=None, name="message-id")
    in_reply_to: str | None = field(default=None, name="in-reply-to")
    references: str | None = None
    list_id: str | None = field(default=None, name="list")


def decode_reply(data: bytes) -> Reply | None:
    """Decode the archive's JSON for one mail. Other bytes give None."""
    try:
        return msgspec.json.decode(data, type=Reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def read_reply(reply: Reply) -> DecodedMail:
    text = with_line_feeds(reply.body or "")
    if not text.endswith("\n"):
        text += "\n"
    mail = Mail(
        MailKind.OTHER,
        " ".join((reply.subject or "").split()),
        without_footer(text, 0, len(text)),
        sender=reply.sender or None,
        sent=None if reply.epoch is None else int(reply.epoch),
        message_id=reply.message_id or None,
        references=thread_ids(reply.references or "", reply.in_reply_to or ""),
        list=list_from_id(reply.list_id or ""),
    )
    return DecodedMail(text, mail)
