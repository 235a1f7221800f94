"""A commit as a patch that `git apply` takes."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from indexer.formatting import iso_time
from indexer.index.rows import FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.terms.mentions import mask_addresses


def why_no_patch(snapshot: Snapshot, commit: Result, files: Sequence[FileRow]) -> str | None:
    """Return why `git apply` could not take this commit, or None if it can."""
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
    """Yield the patch in pieces. Binary files, which mail does not carry, are only named."""
    heading = f"commit {commit.id}\nAuthor: {commit.author or 'unknown'}\n"
    heading += f"Date:   {iso_time(commit.authored or commit.time) or 'unknown'}\n\n"
    left_out = "".join(f"\nBinary file left out: {file.path}" for file in files if file.binary)
    # Indented, so that git takes nothing in the message for a diff.
    yield mask_addresses(heading + indent(f"{commit.text.rstrip()}\n{left_out}", "    ")) + "\n"
    for file in files:
        if file.diff and not file.binary:
            yield snapshot.text(file.diff).removesuffix("\n") + "\n"
