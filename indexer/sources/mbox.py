"""Split an mboxrd stream into mails."""

import re
from collections.abc import Iterator
from typing import Protocol

from indexer.limits import MAX_MAIL_BYTES, MEGABYTE

# Asking for a header next keeps a body whole where a careless writer left `From ` unquoted.
_SEPARATOR = re.compile(rb"\nFrom [^\n]{0,998}\n(?=[!-9;-~]{1,998}:)")
_LONGEST_SEPARATOR = 2048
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


def _mail(quoted: bytes) -> Iterator[bytes]:
    if len(quoted) > MAX_MAIL_BYTES:
        yield quoted
    elif quoted and not quoted.isspace():
        yield _QUOTED_FROM.sub(rb"\n\1", quoted.removesuffix(b"\r"))
