"""Put an export in its place whole or not at all, and replace nothing unasked."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from indexer.errors import BadInput
from indexer.folder import DataFolder


def write_file(out: Path, chunks: Iterable[bytes], *, force: bool) -> None:
    """Write a file whole or not at all. Raises `BadInput` if it exists, unless `force`."""
    if out.exists() and not (out.is_file() or out.is_dir()):  # a pipe or a device
        with out.open("wb") as file:
            file.writelines(chunks)
        return
    with _draft(out) as draft:
        with draft.open("wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        check_file(out, force=force)  # again: an export takes a while
        draft.replace(out.resolve())


@contextmanager
def new_folder(out: Path, check: Callable[[], None]) -> Iterator[Path]:
    """A folder to fill, which then takes the place of `out` unless `check` raises."""
    with _draft(out) as draft:
        draft.mkdir()
        yield draft
        check()
        target, old = out.resolve(), draft.with_name("old")
        try:
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


@contextmanager
def new_zip(out: Path, check: Callable[[], None]) -> Iterator[Path]:
    """A folder to fill, which is then packed as the zip file `out` unless `check` raises."""
    with _draft(out) as draft:
        folder = draft / out.stem
        folder.mkdir(parents=True)
        yield folder
        packed = draft.with_name("packed")
        with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(draft))
        check()
        packed.replace(out.resolve())


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    """A name on the same file system. Whatever is left beside it is removed."""
    target = out.resolve()
    scratch = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        scratch.mkdir()
    except OSError as error:
        raise BadInput(f"Cannot write in {target.parent}: {error.strerror}.") from error
    try:
        yield scratch / "new"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_place(out: Path, folder: DataFolder) -> None:
    """Raise `BadInput` if `out` overlaps the data folder, or its parent is missing."""
    target, data = out.resolve(), folder.root.resolve()
    if target.is_relative_to(data) or data.is_relative_to(target):
        relation = "holds" if target in data.parents else "is" if target == data else "is inside"
        raise BadInput(f"{out} {relation} the data folder. Export to another place.")
    if not target.parent.is_dir():
        raise BadInput(f"There is no folder {target.parent}.")


def check_file(out: Path, *, force: bool) -> None:
    """Raise `BadInput` if `out` is a folder, or is a file and `force` is not set."""
    if out.is_dir():
        raise BadInput(f"{out} is a folder. Name a file, or use --format site.")
    if out.is_file() and not force:
        raise BadInput(f"{out} exists. Use --force to replace it.")
