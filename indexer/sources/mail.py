"""Give a raw mail the key under which it is stored."""

from hashlib import sha256

from msgspec import Struct

from indexer.errors import OverLimit
from indexer.limits import MAX_MAIL_BYTES, MEGABYTE
from indexer.parse.headers import header_text, list_address, mail_time, split_mail
from indexer.store.copies import Copy, Form, Origin


class RawMail(Struct, frozen=True):
    copy: Copy
    origin: Origin  # as far as the mail itself tells
    message_id: str


def raw_mail(data: bytes) -> RawMail:
    """Identify one unquoted mail, which may begin with an mbox envelope line.

    Message-IDs can be absent or shared, and each delivery adds its own headers, so the key
    covers the Message-ID, Date, Subject and body and nothing else.
    """
    if len(data) > MAX_MAIL_BYTES:
        raise OverLimit(f"a mail is larger than the limit of {MAX_MAIL_BYTES // MEGABYTE} MB")
    envelope = b""
    if data.startswith(b"From "):
        envelope, _, data = data.partition(b"\n")
    headers, body_start = split_mail(data)
    message_id, date, subject = (
        " ".join(header_text(headers, name).split()) for name in ("Message-ID", "Date", "Subject")
    )
    key = sha256(f"{message_id}\n{date}\n{subject}\n".encode(errors="replace"))
    key.update(data[body_start:].replace(b"\r", b"").rstrip(b"\n"))
    delivered = None
    if mail_time(date) is None:
        delivered = mail_time(" ".join(envelope.decode(errors="replace").split()[2:]))
        # A mail saved alone has no envelope, but Apache's archiver leaves the time in a header.
        delivered = delivered or mail_time(header_text(headers, "Archived-At"))
    origin = Origin(list=list_address(headers), envelope=delivered)
    return RawMail(Copy(Form.MAIL, key.digest(), data), origin, message_id)
