"""Open compressed files and archives, within a limit on what they unpack to."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader, RawIOBase
from tempfile import TemporaryFile
from typing import IO, Any

from indexer.errors import BadInput, OverLimit
from indexer.limits import MAX_MAIL_BYTES, MAX_PACKING_DEPTH, MAX_UNPACKED_RATIO, MEGABYTE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Each format's first bytes, and how to open it.
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TAR = re.compile(rb".{257}ustar(?:\0|  \0)", re.S)
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, tarfile.TarError)
_ZIP_DAMAGE = (zipfile.BadZipFile, NotImplementedError, ValueError)
_ENCRYPTED = 1

# The names that lead to a file through the archives around it. The outermost file has none.
Member = tuple[str, ...]


class UnpacksTooFar(OverLimit):
    """Ends the reading of the whole file, and not just of one member."""


class PackedFile:
    """A file that may be compressed, or an archive of files that may be so in turn."""

    def __init__(self, file: IO[bytes], complain: Callable[[Member, Exception], None]) -> None:
        """`complain` is told of each member that cannot be opened."""
        self._file = file
        self._complain = complain
        self._read: Counter[int] = Counter()  # bytes, by how many layers lie around them

    @property
    def position(self) -> int:
        """How many of the file's own bytes have been read."""
        return self._read[0]

    def members(self) -> Iterator[tuple[Member, BufferedReader]]:
        """Yield each plain file, which can be read until the next is asked for.

        Reading raises BadInput for damaged data. Past the limit, both raise UnpacksTooFar.
        """
        return self._open(self._file, (), 0)

    def _open(
        self, source: IO[bytes], member: Member, depth: int
    ) -> Iterator[tuple[Member, BufferedReader]]:
        try:
            if depth > MAX_PACKING_DEPTH:
                raise OverLimit(f"it is packed more than the limit of {MAX_PACKING_DEPTH} times")
            layer = _Layer(source, partial(self._count, depth))
            stream: BufferedReader = BufferedReader(layer)
            for magic, decompress in _COMPRESSIONS.items():
                if re.match(magic, layer.head):
                    yield from self._open(decompress(stream), member, depth + 1)
                    return
            if layer.head.startswith(_ZIP):
                files = self._zip_files(stream, member)
            elif _TAR.match(layer.head):
                files = _tar_files(stream)
            else:
                yield member, stream
                return
            for name, file in files:
                yield from self._open(file, (*member, name), depth + 1)
        except UnpacksTooFar:
            raise
        except BadInput as error:
            self._complain(member, error)

    def _count(self, depth: int, size: int) -> None:
        self._read[depth] += size
        if self._read[depth] > MAX_MAIL_BYTES + MAX_UNPACKED_RATIO * self.position:
            raise UnpacksTooFar(
                f"it unpacks to more than the limit of {MAX_UNPACKED_RATIO} times its size"
            )

    def _zip_files(self, stream: IO[bytes], member: Member) -> Iterator[tuple[str, IO[bytes]]]:
        # A zip's directory is at its end, and neither a pipe nor an outer layer can seek.
        with TemporaryFile() as copy, _naming_damage(*_ZIP_DAMAGE):
            shutil.copyfileobj(stream, copy, MEGABYTE)
            archive = zipfile.ZipFile(copy)
            for entry in archive.infolist():
                if entry.flag_bits & _ENCRYPTED:
                    cause = "it is encrypted"
                elif entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # `zipfile` unpacks the other methods with no bound on memory.
                    cause = "it is zipped by a method other than deflate"
                else:
                    if not entry.filename.endswith("/"):
                        yield entry.filename, archive.open(entry)
                    continue
                self._complain((*member, entry.filename), BadInput(f"{cause}: unzip it first"))


def _tar_files(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with _naming_damage(), tarfile.open(fileobj=stream, mode="r|", bufsize=512) as archive:
        for entry in archive:
            if entry.isfile() and (file := archive.extractfile(entry)):
                yield entry.name, file
        # `tarfile` takes a cut or damaged header for the end, which is two blocks of zeros.
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("the tar has no proper end")
        while stream.read(MEGABYTE):  # on to the checksum of any compression around it
            pass


@contextmanager
def _naming_damage(*also: type[Exception]) -> Iterator[None]:
    try:
        yield
    except _DAMAGE + also as error:
        if getattr(error, "errno", None):  # the disk's fault: gzip and bz2 give no number
            raise
        raise BadInput(f"the packed data is cut short or damaged ({error})") from error


class _Layer(RawIOBase):
    """A stream that counts its bytes, and shows the first ones as `head` before they are read."""

    def __init__(self, source: Any, count: Callable[[int], None]) -> None:
        self._source = source
        self._count = count
        self.head = b""
        while len(self.head) < tarfile.BLOCKSIZE and (chunk := self._next(tarfile.BLOCKSIZE)):
            self.head += chunk
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        chunk = self._unread[: len(buffer)] or self._next(len(buffer))
        self._unread = self._unread[len(chunk) :]
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def _next(self, size: int) -> bytes:
        with _naming_damage(zipfile.BadZipFile):
            chunk: bytes = self._source.read1(size)
        self._count(len(chunk))
        return chunk
