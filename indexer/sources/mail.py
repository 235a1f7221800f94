"""Split an mbox into mails, and give a mail or an archive page its key in the store."""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Protocol

from msgspec import Struct

from indexer.errors import OverLimit
from indexer.limits import MAX_MAIL_BYTES, MEGABYTE
from indexer.parse.forms.page import page_address, page_source
from indexer.parse.mail import PATCH_ID, header_text, list_address, mail_time, split_mail
from indexer.store.copies import Copy, Form, Origin

# `git format-patch` gives the commit's id only in the envelope, which has a fixed date.
_PATCH_ENVELOPE = re.compile(rb"From (?!0+ )([0-9a-f]{40,64}) Mon Sep 17 00:00:00 2001")

# Careless writers leave `From ` unquoted in a body. So a separator has a sender and a date, and
# a header next; or, without the date, two of the headers that every mail has.
_DATED = rb"\S{0,998}(?: at \S+)? +\w{3},? +\w{1,3} +\w{1,3} [ 0-9]{1,7}:[0-9]{2}"
_MAIL_HEADER = rb"(?:[^\r\n][^\n]*+\n){1,100}?(?i:From|Date|Subject|Message-ID):"
_SEPARATOR = re.compile(
    rb"\nFrom (?=%s|(?:%s){2})[^\n]{0,998}\n(?=[!-9;-~]{1,998}:|>From )" % (_DATED, _MAIL_HEADER)
)
_LONGEST_SEPARATOR = 32 * 1024  # with the headers that are looked at
# A mail program's own envelope, quoted by the next program that stored the mail.
_OLD_ENVELOPES = re.compile(rb"(From [^\n]*\n)?(?:>From [^\n]*\n)+")
_QUOTED_FROM = re.compile(rb"\n>(>*From[ \t])")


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


def page_copy(data: bytes) -> tuple[Copy, Origin]:
    """Return an archive page's copy and origin. Its key ignores line ends and outer blanks."""
    source = page_source(data)
    list_address, permalink = page_address(source)
    key = Copy.of(Form.PAGE, source.rstrip().replace("\r", "").encode()).key
    return Copy(Form.PAGE, key, source.encode()), Origin(list_address, permalink=permalink)


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def split_mbox(stream: Readable) -> Iterator[bytes]:
    """Yield each mail, unquoted, with its envelope line.

    Of a mail past the size limit only enough is kept for `raw_mail` to refuse it, so memory
    stays bounded and the mails after it are still read.
    """
    pending = bytearray()
    searched = 0
    while chunk := stream.read(MEGABYTE):
        pending += chunk
        start = 0
        while separator := _SEPARATOR.search(pending, max(start, searched)):
            yield from _mail(bytes(pending[start : separator.start()]))
            start = separator.start() + 1
        del pending[:start]
        del pending[MAX_MAIL_BYTES + _LONGEST_SEPARATOR : -_LONGEST_SEPARATOR]
        searched = max(0, len(pending) - _LONGEST_SEPARATOR)
    # The blank line that ends the file belongs to the mbox; a mail's own last newline stays.
    ends_blank = pending.endswith((b"\n\n", b"\n\r\n"))
    yield from _mail(bytes(pending[:-1] if ends_blank else pending))


def without_old_envelopes(mail: bytes) -> bytes:
    """Drop the `>From ` lines that stand above a mail's headers."""
    old = _OLD_ENVELOPES.match(mail)
    return (old[1] or b"") + mail[old.end() :] if old else mail


def _mail(quoted: bytes) -> Iterator[bytes]:
    if len(quoted) > MAX_MAIL_BYTES:
        yield quoted
    elif quoted and not quoted.isspace():
        yield _QUOTED_FROM.sub(rb"\n\1", without_old_envelopes(quoted).removesuffix(b"\r"))
