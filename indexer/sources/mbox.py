"""Split an mboxrd stream into mails."""

import re
from collections.abc import Iterator
from typing import Protocol

from indexer.limits import MAX_MAIL_BYTES, MEGABYTE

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
