"""Read a file as the mail or page in it, however it was saved."""

import codecs
from io import BufferedReader

from indexer.errors import OverLimit
from indexer.limits import MAX_MAIL_BYTES, MEGABYTE

_HEAD_BYTES = 64 * 1024


class Content:
    """A file's bytes, in UTF-8 if Windows saved them as "Unicode", and from the first
    line with text. `head` is their beginning, to tell the format by.
    """

    def __init__(self, file: BufferedReader) -> None:
        self._read = file.read1
        self._utf16: codecs.IncrementalDecoder | None = None
        head = b""
        while len(head) < _HEAD_BYTES and (chunk := self._read(_HEAD_BYTES)):
            head += chunk
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._utf16 = codecs.getincrementaldecoder("utf-16")(errors="replace")
            head = self._utf16.decode(head).encode()
        self.head = self._unread = head.removeprefix(codecs.BOM_UTF8).lstrip()
        self._cr_ends_lines = b"\n" not in self.head
        if self._cr_ends_lines:
            self.head = self.head.replace(b"\r", b"\n")

    def read(self, size: int, /) -> bytes:
        """The next bytes, of about this size. Empty only at the end."""
        chunk, self._unread = self._unread, b""
        while not chunk and (raw := self._read(size)):
            chunk = self._utf16.decode(raw).encode() if self._utf16 else raw
        return chunk.replace(b"\r", b"\n") if self._cr_ends_lines else chunk

    def read_whole(self) -> bytes:
        """All of a file that holds one mail or one page."""
        whole = bytearray()
        while chunk := self.read(MEGABYTE):
            whole += chunk
            if len(whole) > MAX_MAIL_BYTES:
                raise OverLimit(f"it is larger than the limit of {MAX_MAIL_BYTES // MEGABYTE} MB")
        return bytes(whole)
