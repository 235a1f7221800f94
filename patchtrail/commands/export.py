"""The command that takes results, or the whole store, out of the data folder."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.errors import IndexUnusable
from indexer.folder import DataFolder
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, progress_bars, tell

if TYPE_CHECKING:
    from indexer.export.formats import Stream

FORMATS = ("bundle", "site", "jsonl", "csv", "mbox")
_BY_EXTENSION = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".mbox": "mbox"}
# These promise something that a bundle is not.
_MISLEADING = {".json", ".tsv", ".xls", ".xlsx", ".html", ".htm", ".txt", ".eml", ".zip", ".gz"}


@click.command()
@click.argument("out", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Default: what OUT's extension names (.jsonl, .csv, .mbox), else bundle.",
)
@click.option("--query", default="", metavar="QUERY", help="Export only what this search finds.")
@click.option("--force", is_flag=True, help="Replace a file, or an earlier site, at OUT.")
@click.pass_obj
def export(folder: DataFolder, out: str, format: str | None, query: str, force: bool) -> None:
    """Export everything, or a query's results. An OUT of - is standard output.

    \b
    patchtrail export offline --format site
    patchtrail export site.zip --format site
    patchtrail export tvm.bundle
    patchtrail export runtime.csv --query 'path:src/runtime date:2025'
    """
    from indexer.export.destination import check_place

    format = format or _implied_format(out)
    if out != "-":
        check_place(Path(out), folder)
    elif format == "site":
        raise click.UsageError("A site is a folder, and cannot go to standard output.")
    elif format == "bundle" and sys.stdout.isatty():
        raise click.UsageError("A bundle is not text. Redirect it, or choose another --format.")
    with _orderly_termination():
        if format == "site":
            whole = _export_site(folder, Path(out), query, force)
        else:
            whole = _export_stream(folder, None if out == "-" else Path(out), format, query, force)
    if not whole:
        raise SystemExit(FAILED)


def _implied_format(out: str) -> str:
    extension = Path(out).suffix.lower()
    if extension in _MISLEADING or out.endswith(("/", "\\")):
        raise click.UsageError(f"Say with --format what {out} should be: {', '.join(FORMATS)}.")
    return _BY_EXTENSION.get(extension, "bundle")


def _export_site(folder: DataFolder, out: Path, query: str, force: bool) -> bool:
    """Returns whether the export is whole."""
    from patchtrail.opening import open_index
    from webapp.site.build import export_site, is_zip

    snapshot = open_index(folder)
    whole = not snapshot.is_partial()
    with progress_bars() as progress:
        results = export_site(snapshot, out, query, force=force, progress=progress)
    page = (out / "index.html").resolve().as_uri()
    advice = f"Unpack {out}, and open its index.html." if is_zip(out) else f"Open {page}"
    tell(f"Exported {counted(results, 'result')}. {advice}")
    return whole


def _export_stream(
    folder: DataFolder, out: Path | None, format: str, query: str, force: bool
) -> bool:
    """Returns whether the export is whole."""
    from indexer.export.destination import check_file, write_file
    from indexer.export.formats import backup_stream, export_stream
    from indexer.progress import no_progress
    from patchtrail.opening import open_index

    if out:
        check_file(out, force=force)
    snapshot = None if format == "bundle" and not query.strip() else open_index(folder)
    # Asked now: what a crawl stores while we write is no part of this export.
    partial = snapshot is not None and snapshot.is_partial()
    with progress_bars() as progress:
        # A bar would be drawn over the output.
        shown = progress if out or not sys.stdout.isatty() else no_progress
        if snapshot is None:
            stream = backup_stream(folder, shown)
        else:
            stream = export_stream(snapshot, format, query, shown)
        if out and out.is_file() and format == "bundle" and (partial or not stream.is_whole):
            # The earlier bundle may hold the last good copy of what this one lacks.
            kept, out = out, out.with_stem(f"{out.stem}.incomplete")
            tell(f"This bundle is not whole, so it goes to {out}, and {kept} is kept.")
        if out:
            write_file(out, stream.chunks, force=force)
        else:
            sys.stdout.buffer.writelines(stream.chunks)
            sys.stdout.buffer.flush()
    for line in [_summary(stream, format), *stream.notes()]:
        tell(line)
    if snapshot is None:  # else `open_index` sees to it
        _tell_backup_shortfall(folder, stream.damaged)
    return stream.is_whole and not partial


def _tell_backup_shortfall(folder: DataFolder, damaged: list[int]) -> None:
    """A backup does not wait for the index, so it names missing months only if that is current."""
    from indexer.answers import Snapshot
    from indexer.damaged_copies import describe_damaged
    from indexer.status import shortfall

    lines = describe_damaged(folder, damaged)
    with suppress(IndexUnusable):
        if not (lacking := shortfall(Snapshot.open(folder))).unindexed:
            lines += lacking.months
    for line in lines:
        tell(line)


def _summary(stream: "Stream", format: str) -> str:
    counts = []
    if stream.results is not None:
        counts.append(counted(stream.results - stream.without_mail, "result"))
    if stream.copies is not None:
        counts.append(counted(stream.copies, "mail" if format == "mbox" else "stored item"))
    return f"Exported {' in '.join(counts)} as {format}."


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """Make SIGTERM unwind as Ctrl-C does, so that unfinished output is removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
