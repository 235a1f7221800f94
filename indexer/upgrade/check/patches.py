"""Show edits as a patch, or make them."""

import difflib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from tempfile import NamedTemporaryFile

from indexer.upgrade.check.sources import UserFile


def patch_lines(source: UserFile, data: bytes, top: Path) -> Iterator[bytes]:
    """A unified diff from a source to new bytes, which `git apply` takes in the folder `top`."""
    path = os.fsencode(source.file.relative_to(top).as_posix())
    old, new = BytesIO(source.data).readlines(), BytesIO(data).readlines()
    names = _quoted(b"a/" + path), _quoted(b"b/" + path)
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], path)
    return b'"%s"' % escaped if escaped != path else path + b"\t" * (b" " in path)


def replace_source(source: UserFile, data: bytes) -> None:
    """Give a file new bytes in one step, keeping its permissions and, where allowed, its owner.

    Raises `OSError` if it is read-only, or has been changed since it was read.
    """
    status = source.file.stat()
    if not status.st_mode & 0o222:  # which would not stop the superuser
        raise OSError("it is read-only")
    with source.file.open("r+b") as file:
        if file.read() != source.data:
            raise OSError("it was changed while it was being checked")
    draft = NamedTemporaryFile(dir=source.file.parent, suffix=".partial", delete=False)  # noqa: SIM115
    try:
        with draft:
            draft.write(data)
            draft.flush()
            os.fsync(draft.fileno())
        if sys.platform != "win32":
            with suppress(OSError):
                os.chown(draft.name, -1, status.st_gid)
                os.chown(draft.name, status.st_uid, -1)
        shutil.copymode(source.file, draft.name)
        Path(draft.name).replace(source.file)
    finally:
        Path(draft.name).unlink(missing_ok=True)
