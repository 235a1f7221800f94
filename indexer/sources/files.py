"""Import files and folders, telling each file's format by its content."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from indexer.errors import BadInput, OverLimit
from indexer.parse.forms.email_lua import decode_reply
from indexer.parse.forms.mime import html_part
from indexer.parse.forms.page import is_page
from indexer.parse.headers import list_from_id, split_mail
from indexer.progress import Progress, no_progress
from indexer.sources.batch import Arrival, store_all
from indexer.sources.bundle import MAGIC, BundleImport
from indexer.sources.content import Content
from indexer.sources.mail import raw_mail
from indexer.sources.mbox import split_mbox
from indexer.sources.page import page_copy
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store

# Our mbox export marks a mail that had no final newline, which an mbox cannot otherwise show.
UNENDED_ENVELOPE = b"From no-final-newline@localhost "

_STEP = "Importing"
_NO_MAIL = "it is not a mail, an mbox or an archive page"
_MAIL_HEADERS = ("From", "Date", "Subject", "Message-ID")
# Windows leaves these in folders; macOS and version control hide theirs behind a dot.
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}

Complain = Callable[[str], None]


class ImportReport(Struct, frozen=True):
    read: int  # mails and pages
    new: int  # of those, how many the store did not have
    problems: list[str]  # each names its file
    from_clones: int = 0  # commits and releases that `fill` had added to a bundle


def import_paths(
    store: Store, paths: Iterable[Path], progress: Progress = no_progress
) -> ImportReport:
    """Store all the mail in files and folders. What cannot be read stops nothing else."""
    problems: list[str] = []
    sizes: dict[Path, int] = {}
    for path in paths:
        known = len(problems)
        found = dict(_files(path, set(), problems))
        if not found and len(problems) == known:
            problems.append(f"{path}: the folder holds no files")
        sizes |= found
    bundles = BundleImport(store, progress)
    read, new = store_all(store, _arrivals(sizes, problems, progress, bundles))
    return ImportReport(read + bundles.read, new + bundles.new, problems, bundles.from_clones)


def _files(path: Path, visited: set[Path], problems: list[str]) -> Iterator[tuple[Path, int]]:
    """Each file at or below a path, and its size."""
    try:
        if not path.is_dir():
            yield path, path.stat().st_size
        elif (real := path.resolve()) not in visited:
            visited.add(real)
            for child in _children(path):
                yield from _files(child, visited, problems)
    except OSError as error:
        problems.append(f"{path}: {_cause(error)}")


def _children(folder: Path) -> list[Path]:
    children = sorted(folder.iterdir())
    if (folder / "cur").is_dir() and (folder / "new").is_dir():
        # A Maildir has its indexes beside these, unfinished mail in `tmp`, and dotted subfolders.
        return [child for child in children if child.is_dir() and child.name != "tmp"]
    return [
        child
        for child in children
        if not child.name.startswith(".") and child.name.lower() not in _CLUTTER
        if not (child.is_fifo() or child.is_socket())
    ]


def _arrivals(
    sizes: dict[Path, int], problems: list[str], progress: Progress, bundles: BundleImport
) -> Iterator[Arrival]:
    done, total = 0, sum(sizes.values())
    for path, size in sizes.items():

        def complain(cause: str, path: Path = path) -> None:
            problems.append(f"{path}: {cause}")

        for arrival, position in _read_file(path, complain, bundles):
            yield arrival
            progress(_STEP, done + min(position, size), total)
        done += size
        progress(_STEP, done, total)


def _read_file(
    path: Path, complain: Complain, bundles: BundleImport
) -> Iterator[tuple[Arrival, int]]:
    try:
        with path.open("rb") as file:
            content = Content(file)
            if content.head.startswith(MAGIC):
                bundles.take(content)
                return
            for arrival in _read_content(content, complain):
                yield arrival, content.position
    except (EOFError, zlib.error) as error:
        complain(f"the gzip data is cut short or damaged ({error})")
    except (BadInput, OSError) as error:
        complain(_cause(error))


def _read_content(content: Content, complain: Complain) -> Iterator[Arrival]:
    head = content.head
    headers, _ = split_mail(head)
    is_mail = sum(name in headers for name in _MAIL_HEADERS) >= 2
    if is_mail and head.startswith(b"From "):
        yield from _read_mbox(content, complain)
    elif is_mail and "Snapshot-Content-Location" in headers:  # a browser's "single file"
        yield _page(html_part(content.read_whole()).encode())
    elif is_mail:
        yield _mail(content.read_whole())
    elif is_page(head):
        yield _page(content.read_whole())
    elif head.startswith(b"{"):
        yield _reply(content.read_whole())
    else:
        raise BadInput(_NO_MAIL if head else "it is empty")


def _read_mbox(content: Content, complain: Complain) -> Iterator[Arrival]:
    for number, data in enumerate(split_mbox(content), 1):
        try:
            yield _mail(data)
        except OverLimit as error:
            complain(f"mail {number} was left out: {error}")


def _mail(data: bytes) -> Arrival:
    if data.startswith(UNENDED_ENVELOPE):
        mail = raw_mail(data.removesuffix(b"\n"))
    else:
        mail = raw_mail(data if data.endswith(b"\n") else data + b"\n")
    return mail.copy, mail.origin


def _page(data: bytes) -> Arrival:
    if not is_page(data):
        raise BadInput(_NO_MAIL)
    return page_copy(data)


def _reply(data: bytes) -> Arrival:
    reply = decode_reply(data)
    if reply is None or not reply.id:
        raise BadInput(_NO_MAIL)
    return Copy.of(Form.JSON, data), Origin(list_from_id(reply.list_id or ""), permalink=reply.id)


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
