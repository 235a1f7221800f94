"""Give a raw mail the key under which it is stored."""

import re
from hashlib import sha256

from msgspec import Struct

from indexer.errors import OverLimit
from indexer.limits import MAX_MAIL_BYTES, MEGABYTE
from indexer.parse.headers import PATCH_ID, header_text, list_address, mail_time, split_mail
from indexer.store.copies import Copy, Form, Origin

# `git format-patch` gives the commit's id only in the envelope, which has a fixed date.
_PATCH_ENVELOPE = re.compile(rb"From (?!0+ )([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001")


class RawMail(Struct, frozen=True):
    copy: Copy
    origin: Origin  # as far as the mail itself tells
    message_id: str


def raw_mail(data: bytes) -> RawMail:
    """Identify one unquoted mail, which may begin with an mbox envelope line.

    Message-IDs can be absent or shared, and each delivery adds its own headers, so the key
    covers the Message-ID, Date, Subject and body and nothing else, but for a patch's commit id.
    """
    if len(data) > MAX_MAIL_BYTES:
        raise OverLimit(f"a mail is larger than the limit of {MAX_MAIL_BYTES // MEGABYTE} MB")
    envelope = b""
    if data.startswith(b"From "):
        envelope, _, data = data.partition(b"\n")
    if patch := _PATCH_ENVELOPE.match(envelope):
        line_end = b"\r\n" if envelope.endswith(b"\r") else b"\n"
        data = b"%s: %s%s%s" % (PATCH_ID.encode(), patch[1], line_end, data)
    headers, body_start = split_mail(data)
    message_id, date, subject = (
        " ".join(header_text(headers, name).split()) for name in ("Message-ID", "Date", "Subject")
    )
    key = sha256(f"{message_id}\n{date}\n{subject}\n".encode(errors="replace"))
    key.update(header_text(headers, PATCH_ID).encode(errors="replace"))
    key.update(data[body_start:].replace(b"\r", b"").rstrip(b"\n"))
    delivered = None
    if mail_time(date) is None:
        delivered = mail_time(" ".join(envelope.decode(errors="replace").split()[2:]))
        # A mail saved alone has no envelope, but Apache's archiver leaves the time in a header.
        delivered = delivered or mail_time(header_text(headers, "Archived-At"))
    origin = Origin(list=list_address(headers), envelope=delivered)
    return RawMail(Copy(Form.MAIL, key.digest(), data), origin, message_id)
