"""The Whoosh document that each result and row becomes."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import blake2b
from itertools import filterfalse

from msgspec import Struct

from indexer.index.postings.invert import Document
from indexer.index.rows import NO_TIME, Category, FileRow, MailRow, Result, Row, TextRef
from indexer.parse.hunks import changes_and_headings, plain_hunks
from indexer.parse.records import SHORTENED
from indexer.terms.generated import is_anchor_hash, is_layout, visible_text
from indexer.terms.mentions import mentions
from indexer.terms.names import names
from indexer.terms.paths import is_test

Tokens = dict[str, Collection[str]]


def shape(rows: Sequence[Row]) -> str:
    """Return a hash of a commit's paths and line counts, which its cherry-picks share."""
    files = sorted((r.path, r.added or 0, r.removed or 0) for r in rows if isinstance(r, FileRow))
    return blake2b(repr(files).encode(), digest_size=6).hexdigest()


class NewResult(Struct, array_like=True):
    """A new cover, with its rows unless they stand in the index already."""

    cover: int
    result: Result
    shape: str
    has_partial_file: bool
    rows: list[Row]
    paths: list[list[int]]  # for each row, the catalog's numbers for its paths


def documents(new: NewResult, read: Callable[[TextRef], str]) -> Iterator[Document]:
    """Yield the documents of a result's cover and of its rows. `read` fetches stored text."""
    yield _cover_document(new)
    for row, (record, paths) in enumerate(zip(new.rows, new.paths, strict=True), new.cover + 1):
        yield _row_document(row, new.result, record, read, paths)


def _cover_document(new: NewResult) -> Document:
    result = new.result
    flags = ["commit" if result.is_commit else "discussion"]
    if result.category is Category.DEPLOYMENT:
        flags.append("generated")
    if result.partial and not new.has_partial_file:
        flags.append("partial")
    if result.unreleased:
        flags.append("unreleased")
    labels = {"id": result.id, "repo": result.repo, "release": result.release}
    labels |= {"deploys": result.deploys, "number": str(result.number or "")}
    if result.is_commit:
        labels |= {"author": result.author, "byline": result.author, "shape": new.shape}
    tokens = _prose_tokens(result.subject, result.text)
    tokens |= {field: [label] for field, label in labels.items() if label}
    tokens |= {"is": flags, "branch": result.branches}
    tokens["list"] = result.lists if result.is_commit else ()
    return Document(new.cover, result.id, None, tokens, {"covers": [_cover_columns(result)]})


def _cover_columns(result: Result) -> tuple[int, ...]:
    return (
        result.first_row,
        result.row_count,
        result.category,
        NO_TIME if result.time is None else result.time,
        min(result.position, 2**32 - 1),
        NO_TIME if result.authored is None else result.authored,
        int.from_bytes(result.id.encode()[:8].ljust(8, b"\0")),
        zlib.crc32(f"{result.repo} {result.id}".encode()),
    )


def _row_document(
    row: int, result: Result, record: Row, read: Callable[[TextRef], str], paths: list[int]
) -> Document:
    if isinstance(record, FileRow):
        tokens: Tokens = {**_code_tokens(record, read)}
        tokens["status"] = [record.status] if record.status else ()
        tokens["documents"] = record.paths if record.generated else ()
        tokens["is"] = _file_flags(record)
    else:
        tokens = _mail_tokens(record, read)
    tokens["path"] = record.paths
    path = record.path if isinstance(record, FileRow) else None
    return Document(row, result.id, path, tokens, {"paths": [(number,) for number in paths]})


def _file_flags(file: FileRow) -> list[str]:
    flags = {
        "generated": file.generated,
        "partial": file.partial,
        "test": is_test(file.path),
        "lossy": file.lossy,
        "shortened": any(path.startswith(SHORTENED) for path in file.paths),
    }
    return [flag for flag, holds in flags.items() if holds]


def _prose_tokens(subject: str, text: str) -> Tokens:
    found = names(text)
    return {
        "subject": names(subject),
        "prose": found,
        "mention": mentions(text, found),
    }


def _mail_tokens(mail: MailRow, read: Callable[[TextRef], str]) -> Tokens:
    tokens = _prose_tokens(mail.subject, f"{mail.subject}\n{read(mail.body)}")
    code: dict[str, set[str]] = defaultdict(set)
    for file in mail.files:
        for field, found in _code_tokens(file, read).items():
            code[field] |= found
    code["prose"].update(tokens["prose"])
    tokens |= code
    return tokens | {"author": [mail.author] if mail.author else (), "list": mail.lists}


def _code_tokens(file: FileRow, read: Callable[[TextRef], str]) -> dict[str, set[str]]:
    tokens = {"prose": names(" ".join(file.paths))}
    if file.diff:
        found = diff_names(read(file.diff), markup=file.is_markup)
        tokens["removed"], tokens["added"], tokens["heading"] = found
    return tokens


def diff_names(diff: str, *, markup: bool) -> tuple[set[str], set[str], set[str]]:
    """Return the names on the removed lines, on the added lines and in the hunks' headings.

    In generated `markup`, visible text counts too, and coordinates and hashes do not.
    """
    removed, added, headings = changes_and_headings(plain_hunks(diff))
    find = _markup_names if markup else names
    return find(removed), find(added), names(headings)


def _markup_names(lines: str) -> set[str]:
    found = set(filterfalse(is_layout, names(lines)))
    found.update(filterfalse(is_anchor_hash, names(visible_text(lines))))
    return found
