"""A commit as `git format-patch` writes it, which `git am` and `git apply` both take."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from email.header import Header
from email.utils import format_datetime, formataddr

from indexer.formatting import counted
from indexer.index.rows import FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.terms.mentions import mask_addresses

# Git refuses a patch without an address, and the index keeps none.
NO_ADDRESS = "unknown@address.invalid"
LONGEST_BAR = 40

# Lines of a message that git would take for the start of a diff or of another mail, or for a
# header that overrules ours.
_MISREAD = re.compile(
    r"^(?=diff -|Index: |---(?:\s|$)|@@ -|From .*\d\d:\d\d)"
    r"|\A(?=(?i:From|Subject|Date):|>From |\[PATCH\])",
    re.MULTILINE,
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
_MASKED_ADDRESS = re.compile(r"[\w.+%-]+@[\w.-]+", re.ASCII)


def why_no_patch(snapshot: Snapshot, commit: Result, files: Sequence[FileRow]) -> str | None:
    """Return the reason why git could not apply a commit's patch, or None if it can."""
    if commit.partial or any(file.partial for file in files):
        return "part of the diff is cut or missing"
    if any(file.lossy for file in files):
        return "the diff comes from an archive page, which alters text"
    if all(file.binary for file in files):
        return "it changes no text file"
    for diff in (snapshot.text(file.diff) for file in files if file.diff):
        if not diff.startswith("diff --git "):
            return "the mail shows it in a form that git cannot apply"
        if "\ufffd" in diff:
            return "a file is not UTF-8, so its text may be altered"
    return None


def patch_text(snapshot: Snapshot, commit: Result, files: Sequence[FileRow]) -> Iterator[str]:
    """Yield the patch in pieces, with the addresses in its message masked.

    Mail does not carry binary files, so they are named and left out.
    """
    subject, _, body = mask_addresses(commit.text).strip().partition("\n")
    yield _headers(commit, subject)
    if body := body.strip("\n"):
        yield _MISREAD.sub(" ", body) + "\n"
    texts = [file for file in files if not file.binary]
    yield "---\n" + _diffstat(texts)
    yield from (f"Binary file left out: {_one_line(file.path)}\n" for file in files if file.binary)
    yield "\n"
    yield from (snapshot.text(file.diff).removesuffix("\n") + "\n" for file in texts if file.diff)
    yield "-- \nPatchtrail\n\n"


def _headers(commit: Result, subject: str) -> str:
    author = _one_line(mask_addresses(commit.author or "Unknown"))
    address = author if _MASKED_ADDRESS.fullmatch(author) else NO_ADDRESS
    lines = [f"From {commit.id} Mon Sep 17 00:00:00 2001", f"From: {formataddr((author, address))}"]
    if (time := commit.time if commit.authored is None else commit.authored) is not None:
        lines.append(f"Date: {format_datetime(datetime.fromtimestamp(time, UTC))}")
    subject = _one_line(subject)
    if not subject.isascii() or "=?" in subject:
        subject = Header(subject, "utf-8").encode()
    lines += [
        f"Subject: [PATCH] {subject}",
        "MIME-Version: 1.0",
        "Content-Type: text/plain; charset=UTF-8",
        "Content-Transfer-Encoding: 8bit",
    ]
    return "\n".join(lines) + "\n\n"


def _diffstat(files: Sequence[FileRow]) -> str:
    counts = [(_one_line(file.path), file.added or 0, file.removed or 0) for file in files]
    width = max((len(path) for path, _, _ in counts), default=0)
    most = max([LONGEST_BAR, *(added + removed for _, added, removed in counts)])

    def bar(sign: str, count: int) -> str:
        return sign * -(-count * LONGEST_BAR // most)

    digits = len(str(most))
    lines = [
        f" {path:<{width}} | {added + removed:>{digits}} {bar('+', added)}{bar('-', removed)}"
        for path, added, removed in counts
    ]
    added, removed = sum(each[1] for each in counts), sum(each[2] for each in counts)
    totals = f"{counted(len(files), 'file')} changed, {counted(added, 'insertion')}(+)"
    totals += f", {counted(removed, 'deletion')}(-)"
    # Git writes numbers without separators.
    lines.append(" " + re.sub(r",(?=\d)", "", totals))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
