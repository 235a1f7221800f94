"""Read a file as the mail or page in it, however it was packed and saved."""

import codecs
import gzip
from io import BufferedReader

from indexer.errors import OverLimit
from indexer.limits import MAX_GZIP_RATIO, MAX_MAIL_BYTES, MEGABYTE

_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 64 * 1024


class Content:
    """A file's bytes, unzipped, in UTF-8 if Windows saved them as "Unicode", and from the first
    line with text. `head` is their beginning, to tell the format by.
    """

    def __init__(self, file: BufferedReader) -> None:
        self._file = _Counted(file)
        zipped = file.peek(len(_GZIP)).startswith(_GZIP)
        self._read = gzip.GzipFile(fileobj=self._file).read1 if zipped else self._file.read  # type: ignore[call-overload]
        self._unpacked = 0
        self._utf16: codecs.IncrementalDecoder | None = None
        head = b""
        while len(head) < _HEAD_BYTES and (chunk := self._unpack(_HEAD_BYTES)):
            head += chunk
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self._utf16 = codecs.getincrementaldecoder("utf-16")(errors="replace")
            head = self._utf16.decode(head).encode()
        self.head = self._unread = head.removeprefix(codecs.BOM_UTF8).lstrip()
        self._cr_ends_lines = b"\n" not in self.head
        if self._cr_ends_lines:
            self.head = self.head.replace(b"\r", b"\n")

    @property
    def position(self) -> int:
        """How many of the file's own bytes have been read."""
        return self._file.count

    def read(self, size: int, /) -> bytes:
        """The next bytes, of about this size. Empty only at the end."""
        chunk, self._unread = self._unread, b""
        while not chunk and (raw := self._unpack(size)):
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

    def _unpack(self, size: int) -> bytes:
        chunk: bytes = self._read(size)
        self._unpacked += len(chunk)
        if self._unpacked > MAX_MAIL_BYTES + MAX_GZIP_RATIO * self.position:
            raise OverLimit(f"it unpacks to more than the limit of {MAX_GZIP_RATIO} times its size")
        return chunk


class _Counted:
    """A pipe cannot tell its position."""

    def __init__(self, file: BufferedReader) -> None:
        self._file = file
        self.count = 0

    def read(self, size: int, /) -> bytes:
        chunk = self._file.read(size)
        self.count += len(chunk)
        return chunk
