"""The command that takes results, or the whole store, out of the data folder."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from indexer.folder import DataFolder
from patchtrail.terminal import counted, progress_bars, tell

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
    patchtrail export tvm.bundle
    patchtrail export runtime.csv --query 'path:src/runtime date:2025'
    """
    from indexer.export.output import check_place

    format = format or _implied_format(out)
    if out != "-":
        check_place(Path(out), folder)
    elif format == "site":
        raise click.UsageError("A site is a folder, and cannot go to standard output.")
    elif format == "bundle" and sys.stdout.isatty():
        raise click.UsageError("A bundle is not text. Redirect it, or choose another --format.")
    with _orderly_termination():
        if format == "site":
            _export_site(folder, Path(out), query, force)
        else:
            _export_stream(folder, None if out == "-" else Path(out), format, query, force)


def _implied_format(out: str) -> str:
    extension = Path(out).suffix.lower()
    if extension in _MISLEADING or out.endswith(("/", "\\")):
        raise click.UsageError(f"Say with --format what {out} should be: {', '.join(FORMATS)}.")
    return _BY_EXTENSION.get(extension, "bundle")


def _export_site(folder: DataFolder, out: Path, query: str, force: bool) -> None:
    from patchtrail.opening import open_index
    from webapp.site.build import export_site

    snapshot = open_index(folder)
    with progress_bars() as progress:
        results = export_site(snapshot, out, query, force=force, progress=progress)
    tell(f"Exported {counted(results, 'result')}. Open {(out / 'index.html').resolve().as_uri()}")


def _export_stream(
    folder: DataFolder, out: Path | None, format: str, query: str, force: bool
) -> None:
    from indexer.export.output import check_file, write_file
    from indexer.export.streams import export_stream
    from indexer.progress import no_progress
    from patchtrail.opening import open_index

    if out:
        check_file(out, force=force)
    snapshot = open_index(folder)
    with progress_bars() as progress:
        # A bar would be drawn over the output.
        shown = progress if out or not sys.stdout.isatty() else no_progress
        stream = export_stream(snapshot, format, query, shown)
        if out:
            write_file(out, stream.chunks, force=force)
        else:
            sys.stdout.buffer.writelines(stream.chunks)
            sys.stdout.buffer.flush()
    noun = "mail" if format == "mbox" else "stored item"
    held = "" if stream.copies is None else f" in {counted(stream.copies, noun)}"
    tell(f"Exported {counted(stream.results, 'result')}{held} as {format}.")
    if stream.left_out:
        tell(
            f"Left out {counted(stream.left_out, 'stored item')} that an mbox cannot hold"
            " (archive pages, masked mail, what `fill` added). A bundle holds them."
        )


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """Make SIGTERM unwind as Ctrl-C does, so that unfinished output is removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
