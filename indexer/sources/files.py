"""Import files and folders, telling each file's format by its content."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePosixPath

from msgspec import Struct

from indexer.errors import BadInput, OverLimit
from indexer.parse.forms.email_lua import decode_reply
from indexer.parse.forms.mime import html_part
from indexer.parse.forms.page import is_page
from indexer.parse.mail import list_from_id, split_mail
from indexer.progress import Progress, no_progress
from indexer.sources.bundle import MAGIC, BundleImport
from indexer.sources.compressed import Member, PackedFile, UnpacksTooFar
from indexer.sources.content import Content
from indexer.sources.mail import page_copy, raw_mail, split_mbox, without_old_envelopes
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Arrival, Store, store_all

# Our mbox export marks a mail that had no final newline, which an mbox cannot otherwise show.
UNENDED_ENVELOPE = b"From no-final-newline@localhost "

_STEP = "Importing"
_NO_MAIL = "it is not a mail, an mbox or an archive page"
_MAIL_HEADERS = ("from", "date", "subject", "message-id")
# What systems and mail programs keep beside mail. Others hide theirs behind a dot.
_CLUTTER = re.compile(
    r"\..*|thumbs\.db|desktop\.ini|__macosx"
    r"|.*\.msf|msgfilterrules\.dat|popstate\.dat|filterlog\.html"  # Thunderbird
    r"|table_of_contents|info\.plist|.*\.emlxpart"  # Apple Mail
    r"|.*\.(?:cmeta|ev-summary(?:-meta)?|ibex\.index(?:\.data)?)"  # Evolution
    r"|dovecot(?:\.(?:list\.)?index.*|\.mailbox\.log|-uid.*|-keywords)|maildirfolder",
    re.I,
)
# Apple Mail writes a mail's length above it, and a property list below.
_EMLX_LENGTH = re.compile(rb"([0-9]{1,10}) *\n")

Complain = Callable[[str], None]


class ImportReport(Struct, frozen=True):
    read: int  # mails and pages
    new: int  # of those, how many the store did not have
    problems: list[str]  # each names its file
    from_clones: int = 0  # commits and releases that `fill` had added to a bundle


def import_paths(
    store: Store,
    paths: Iterable[Path],
    progress: Progress = no_progress,
    follow: Callable[[bool], None] = lambda more: None,
) -> ImportReport:
    """Store all the mail in files and folders. What cannot be read stops nothing else.

    `follow` is what `indexer.index.update.following` gives, to index meanwhile.
    """
    problems: list[str] = []
    sizes: dict[Path, int] = {}
    for path in paths:
        known = len(problems)
        found = dict(_files(path, set(), problems))
        if not found and len(problems) == known:
            problems.append(f"{path}: the folder holds no files")
        sizes |= found
    # A bundle waits for any fetch to end, and a fetch waits for the indexer.
    bundles = BundleImport(store, progress, before_locking=partial(follow, False))
    arrivals = _arrivals(sizes, problems, progress, bundles)
    read, new = store_all(store, arrivals, between=partial(follow, True))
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
        if not (_CLUTTER.fullmatch(child.name) or child.is_fifo() or child.is_socket())
        if not _is_empty_mailbox(child)
    ]


def _is_empty_mailbox(path: Path) -> bool:
    """Thunderbird keeps an empty file, with its index, for a folder that has no mail."""
    return Path(f"{path}.msf").exists() and path.is_file() and not path.stat().st_size


def _is_clutter(member: str) -> bool:
    """Whether a file in an archive would be passed over in a folder."""
    names = [name for name in PurePosixPath(member).parts if name != ".."]
    if names[-2:-1] in (["cur"], ["new"]):  # a Maildir's subfolders begin with a dot
        del names[-3:-1]
    return any(map(_CLUTTER.fullmatch, names))


def _arrivals(
    sizes: dict[Path, int], problems: list[str], progress: Progress, bundles: BundleImport
) -> Iterator[Arrival]:
    done, total = 0, sum(sizes.values())
    for path, size in sizes.items():
        for arrival, position in _read_file(path, problems, bundles):
            yield arrival
            progress(_STEP, done + min(position, size), total)
        done += size
        progress(_STEP, done, total)


def _read_file(
    path: Path, problems: list[str], bundles: BundleImport
) -> Iterator[tuple[Arrival, int]]:
    """Each mail in a file or in its members, and how far into the file the reading is."""
    known = len(problems)

    def complain(member: Member, cause: Exception | str) -> None:
        problems.append(": ".join([str(path), *member, _cause(cause)]))

    try:
        with path.open("rb") as file:
            packed, has_files = PackedFile(file, complain), False
            for member, stream in packed.members():
                if not any(map(_is_clutter, member)):
                    has_files = True
                    for arrival in _read_member(stream, partial(complain, member), bundles):
                        yield arrival, packed.position
        if not has_files and len(problems) == known:
            complain((), "the archive holds no files")
    except (UnpacksTooFar, OSError) as error:
        complain((), error)


def _read_member(
    stream: BufferedReader, complain: Complain, bundles: BundleImport
) -> Iterator[Arrival]:
    try:
        content = Content(stream)
        if content.head.startswith(MAGIC):
            bundles.take(content)
        else:
            yield from _read_content(content, complain)
    except UnpacksTooFar:
        raise
    except BadInput as error:
        complain(str(error))


def _read_content(content: Content, complain: Complain) -> Iterator[Arrival]:
    head = without_old_envelopes(content.head)
    emlx = _EMLX_LENGTH.match(head)
    headers, _ = split_mail(head[emlx.end() :] if emlx else head)
    is_mail = sum(name in headers for name in _MAIL_HEADERS) >= 2
    if is_mail and head.startswith(b"From "):
        yield from _read_mbox(content, complain)
    elif is_mail and "snapshot-content-location" in headers:  # a browser's "single file"
        yield _page(html_part(content.read_whole()).encode())
    elif is_mail and emlx:
        yield _emlx(content.read_whole()[emlx.end() :], int(emlx[1]))
    elif is_mail:
        yield _mail(without_old_envelopes(content.read_whole()))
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


def _emlx(data: bytes, length: int) -> Arrival:
    if len(data) < length or data[length:].lstrip()[:5] not in (b"", b"<?xml"):
        raise BadInput(f"its mail does not have the {length:,} bytes that its first line states")
    return _mail(data[:length])


def _page(data: bytes) -> Arrival:
    if not is_page(data):
        raise BadInput(_NO_MAIL)
    return page_copy(data)


def _reply(data: bytes) -> Arrival:
    reply = decode_reply(data)
    if reply is None or not reply.id:
        raise BadInput(_NO_MAIL)
    return Copy.of(Form.JSON, data), Origin(list_from_id(reply.list_id or ""), permalink=reply.id)


def _cause(error: Exception | str) -> str:
    return getattr(error, "strerror", None) or str(error)
