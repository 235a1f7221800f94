"""The bundle format, and its import. docs/offline.md describes the format."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from hashlib import sha256
from io import BufferedReader, RawIOBase
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, cast

import msgspec
import zstandard
from msgspec import Meta, Struct

from indexer.code.git import GitFailed, GitUnusable
from indexer.code.git_bundle import unpacking_mirror
from indexer.code.mirror import mirror_path
from indexer.errors import BadInput, OverLimit, StoreError
from indexer.folder import DataFolder
from indexer.limits import MAX_GIT_COMMIT_BYTES, MAX_MAIL_BYTES, MEGABYTE
from indexer.progress import Progress
from indexer.sources.mail import Readable, page_copy, raw_mail
from indexer.store.copies import Copy, Form, Origin
from indexer.store.coverage import MonthState, merge_months
from indexer.store.store import Arrival, Store, store_all

MAGIC = b"Patchtrail bundle "
FORMAT_VERSION = 2
# Opens a frame that zstd skips, so that the checksum does not get in the way of `zstd -d`.
CHECKSUM_FRAME = b"\x50\x2a\x4d\x18\x20\x00\x00\x00"
WINDOW_LOG = 27

# One stream packs repeated mail far better than gzip does, so this limit is the wider one.
MAX_BUNDLE_RATIO = 1000
MAX_RECORD_BYTES = MEGABYTE
MAX_CRAWL_STATE_BYTES = 8 * MEGABYTE
MAX_ORIGINS = 1000
MAX_MIRRORS = 1000
# Git's data is packed already, and unlike copies it goes to the disk as it is.
MAX_MIRROR_RATIO = 20

CLONE_FORMS = (Form.GIT, Form.RELEASE)

_FIRST_LINE = re.compile(re.escape(MAGIC) + rb"([1-9][0-9]{0,8})\n")
_TRAILER_BYTES = len(CHECKSUM_FRAME) + sha256().digest_size
_YEARS_1_TO_9999 = range(-62_135_596_800, 253_402_300_800)


class Contents(Struct, frozen=True, tag="contents"):
    copies: int
    query: str  # empty for a whole store


class CopyRecord(Struct, frozen=True, omit_defaults=True, tag="copy"):
    """The copy's bytes and a newline follow it."""

    form: Form
    size: Annotated[int, Meta(ge=0)]
    origins: Annotated[list[Origin], Meta(min_length=1, max_length=MAX_ORIGINS)]
    crawled: bool = False  # a page as served, which is known by its exact bytes


class MonthRecord(Struct, frozen=True, tag="month"):
    state: MonthState


class MirrorRecord(Struct, frozen=True, tag="mirror"):
    """A piece of a repository's git bundle and a newline follow it. The pieces come in order."""

    repo: str
    default_branch: str
    size: Annotated[int, Meta(ge=0, le=MAX_MAIL_BYTES)]


BundleRecord = Contents | CopyRecord | MonthRecord | MirrorRecord
_decode = msgspec.json.Decoder(BundleRecord).decode


class Damaged(BadInput):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the bundle is damaged: {cause}")


class BundleImport:
    """Stores bundles, each only after all of it has been checked, and counts what they hold."""

    def __init__(
        self, store: Store, progress: Progress, before_locking: Callable[[], None]
    ) -> None:
        self._store = store
        self._before_locking = before_locking
        self._progress = progress
        self.read = self.new = self.from_clones = 0

    def take(self, source: Readable) -> None:
        """Check a bundle and store it. Raises `BadInput`, having stored nothing, if it is damaged.

        Without a usable git it stores the mail, and then raises.
        """
        self._before_locking()
        folder = DataFolder(self._store.path.parent)
        # It is read twice. A copy of our own allows that for a pipe, and cannot change between.
        with TemporaryFile(dir=folder.root) as body, ExitStack() as unpacking:
            _copy_checked(source, body)
            packs = _MirrorFiles(folder, unpacking, MEGABYTE + MAX_MIRROR_RATIO * body.tell())
            months = _months(packs.collected(self._records(body, "Checking the bundle")))
            left_out = packs.unpack(self._progress)
            self.new += store_all(self._store, self._arrivals(body), uncounted=CLONE_FORMS)[1]
        merge_months(self._store, months)
        if left_out:
            raise BadInput(f"its mail is stored, but not its git mirrors: {left_out}")

    def _arrivals(self, body: IO[bytes]) -> Iterator[Arrival]:
        for record, data in self._records(body, "Importing the bundle"):
            if isinstance(record, CopyRecord):
                self.read += record.form not in CLONE_FORMS
                self.from_clones += record.form in CLONE_FORMS
                copy = _identified(record, data)
                yield from ((copy, origin) for origin in record.origins)

    def _records(self, body: IO[bytes], step: str) -> Iterator[tuple[BundleRecord, bytes]]:
        records = _unpacked(body)
        contents, _ = next(records, (None, b""))
        if not isinstance(contents, Contents):
            raise Damaged("it does not begin with its contents")
        copies = 0
        for record, data in records:
            copies += isinstance(record, CopyRecord)
            self._progress(step, copies, max(copies, min(contents.copies, 2**31)))
            if not (contents.query and isinstance(record, MonthRecord)):
                yield record, data
        if copies != contents.copies:
            raise Damaged(f"it holds {copies} copies and should hold {contents.copies}")


class _MirrorFiles:
    """The git bundles inside a bundle. They become mirrors when `unpacking` closes well."""

    def __init__(self, folder: DataFolder, unpacking: ExitStack, room: int) -> None:
        self._folder = folder
        self._unpacking = unpacking
        self._room = room
        self._scratch = folder.root / "incoming.tmp"
        self._branches: dict[str, str] = {}

    def collected(
        self, records: Iterator[tuple[BundleRecord, bytes]]
    ) -> Iterator[tuple[BundleRecord, bytes]]:
        """Pass the records on, and write the mirrors' pieces to files."""
        for record, data in records:
            if isinstance(record, MirrorRecord):
                self._add(record, data)
            yield record, data

    def _add(self, record: MirrorRecord, data: bytes) -> None:
        if not self._branches:
            self._unpacking.enter_context(self._folder.lock("fetch", wait=True))
            shutil.rmtree(self._scratch, ignore_errors=True)  # a killed import's
            self._scratch.mkdir()
            self._unpacking.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        self._branches[record.repo] = record.default_branch
        self._room -= len(data)
        if self._room < 0 or len(self._branches) > MAX_MIRRORS:
            raise OverLimit(
                f"its mirrors are over {MAX_MIRROR_RATIO} times its size, or over {MAX_MIRRORS}"
            )
        with self._file(record.repo).open("ab") as file:
            file.write(data)

    def _file(self, repo: str) -> Path:
        return self._scratch / mirror_path(self._folder, repo).name

    def unpack(self, progress: Progress) -> str | None:
        """Check them all. Returns why this machine cannot take some, if it cannot."""
        cause = None
        for repo, branch in self._branches.items():
            mirror = unpacking_mirror(self._folder, repo, branch, self._file(repo), progress)
            try:
                self._unpacking.enter_context(mirror)
            except GitFailed as error:
                raise BadInput(f"git cannot unpack its mirror of {repo}: {error}") from error
            except (GitUnusable, StoreError) as error:
                cause = str(error).rstrip(".")
        return cause


def _months(records: Iterator[tuple[BundleRecord, bytes]]) -> list[MonthState]:
    """Unlike copies, these are all held in memory."""
    months, room = [], MAX_CRAWL_STATE_BYTES
    for record, _ in records:
        if isinstance(record, MonthRecord):
            months.append(record.state)
            room -= len(msgspec.json.encode(record))
        if room < 0:
            limit = MAX_CRAWL_STATE_BYTES // MEGABYTE
            raise OverLimit(f"its crawl state is larger than the limit of {limit} MB")
    return months


def _copy_checked(source: Readable, body: IO[bytes]) -> None:
    """Check the first line and the checksum, and write out what lies between them."""
    pending = source.read(MEGABYTE)
    first = _FIRST_LINE.match(pending)
    if first is None:
        raise Damaged("its first line names no format")
    if (version := int(first[1])) > FORMAT_VERSION:
        raise BadInput(
            f"the bundle has format {version}, and this Patchtrail reads up to format"
            f" {FORMAT_VERSION}. Upgrade Patchtrail"
        )
    checksum = sha256(first[0])
    pending = pending[first.end() :]
    while True:
        checksum.update(pending[:-_TRAILER_BYTES])
        body.write(pending[:-_TRAILER_BYTES])
        pending = pending[-_TRAILER_BYTES:]
        if not (chunk := source.read(MEGABYTE)):
            break
        pending += chunk
    if not pending.startswith(CHECKSUM_FRAME):
        raise Damaged("it is cut short, or something was added to its end")
    if pending != CHECKSUM_FRAME + checksum.digest():
        raise Damaged("its checksum does not match")


def _unpacked(body: IO[bytes]) -> Iterator[tuple[BundleRecord, bytes]]:
    room = 2 * MAX_GIT_COMMIT_BYTES + MAX_BUNDLE_RATIO * body.seek(0, 2)
    body.seek(0)
    unpacker = zstandard.ZstdDecompressor(max_window_size=2**WINDOW_LOG)
    try:
        with BufferedReader(cast(RawIOBase, unpacker.stream_reader(body, closefd=False))) as stream:
            while line := stream.readline(MAX_RECORD_BYTES):
                if not line.endswith(b"\n"):
                    raise Damaged(f"a record is cut, or over {MAX_RECORD_BYTES // MEGABYTE} MB")
                record = _checked(_decode(line))
                size = record.size if isinstance(record, CopyRecord | MirrorRecord) else 0
                room -= len(line) + size
                if room < 0:
                    raise OverLimit(
                        f"it unpacks to more than the limit of {MAX_BUNDLE_RATIO} times its size"
                    )
                data = stream.read(size)
                if isinstance(record, CopyRecord | MirrorRecord) and stream.read(1) != b"\n":
                    raise Damaged("a copy is not of the size stated")
                yield record, data
    except (zstandard.ZstdError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Damaged(str(error)) from error


def _checked(record: BundleRecord) -> BundleRecord:
    """Return a record, or raise `BadInput` for a size, time or address that no export writes."""
    times: list[int | None] = []
    if isinstance(record, MonthRecord):
        times = [record.state.checked]
    elif isinstance(record, CopyRecord):
        limit = MAX_GIT_COMMIT_BYTES if record.form is Form.GIT else MAX_MAIL_BYTES
        if record.size > limit:
            raise OverLimit(f"a copy in it is larger than the limit of {limit // MEGABYTE} MB")
        times = [time for origin in record.origins for time in (origin.epoch, origin.envelope)]
        # Pages link to the archive.
        if any(o.archive and not re.match(r"(?i)https?://", o.archive) for o in record.origins):
            raise Damaged("an archive's address is not a web address")
    if any(time is not None and time not in _YEARS_1_TO_9999 for time in times):
        raise Damaged("a time is out of range")
    return record


def _identified(record: CopyRecord, data: bytes) -> Copy:
    """Work out a copy's key from its bytes. A key taken on trust could keep another mail out."""
    if record.form is Form.MAIL:
        return Copy(Form.MAIL, raw_mail(data).copy.key, data)
    if record.form is Form.PAGE and not record.crawled:
        return Copy(Form.PAGE, page_copy(data)[0].key, data)
    return Copy.of(record.form, data)
