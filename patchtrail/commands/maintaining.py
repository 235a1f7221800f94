"""Commands for whoever looks after the data folder."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer.folder import DataFolder
from patchtrail.commands.reading import json_option
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, plain, print_json, progress_bars, tell

if TYPE_CHECKING:
    from indexer.status import FolderStatus


@click.command()
@click.option("--check", is_flag=True, help="Exit with status 1 if the data is stale.")
@json_option
@click.pass_obj
def status(folder: DataFolder, check: bool, as_json: bool) -> None:
    """Show what is stored, what is missing, and how the last crawl went."""
    from indexer.status import read_status
    from patchtrail.opening import open_index, tell_damaged

    snapshot = open_index(folder, quiet=True)
    found = read_status(snapshot)
    if as_json:
        print_json(found)
    else:
        for name, value in [("Data folder", str(folder.root)), *_status_rows(found)]:
            click.echo(plain(f"{name:<13}{value}"))
    tell_damaged(snapshot)
    if check and found.stale:
        raise SystemExit(FAILED)


def _status_rows(found: "FolderStatus") -> Iterator[tuple[str, str]]:
    from indexer.status import coverage_notes

    yield "Mails", f"{found.mails:,} ({found.unreadable:,} not parsed, and searched as text)"
    if found.unindexed:
        yield "Not indexed", f"{found.unindexed:,}"
    yield "Commits", f"{found.commits:,} ({found.partial_commits:,} with a cut or missing diff)"
    yield "Files", f"{found.files:,}"
    yield "Discussions", f"{found.discussions:,}"
    if months := found.months:
        yield "Months", f"{len(months)}, from {months[0].month} to {months[-1].month}"
    yield from (("Incomplete", note) for note in coverage_notes(found.months))
    if crawl := found.last_crawl:
        ended = "ok" if crawl.ok else "failed" if crawl.finished else "killed"
        outcome = "running" if crawl.running else ended
        yield "Last crawl", f"{crawl.started}, {outcome}, {counted(crawl.new_mails, 'new mail')}"
        yield from (("", error) for error in crawl.errors)
        if found.stale:
            good = crawl.last_success
            yield "Stale", f"the last good crawl ended {good}" if good else "no crawl has gone well"
    if found.next_crawl:
        yield "Next crawl", found.next_crawl
    for mirror in found.mirrors:
        when = f"last fetched {mirror.last_success}" if mirror.last_success else "not yet fetched"
        fetched = f"from {mirror.url}, {when}"
        yield "Mirror", f"{mirror.repo}, {fetched if mirror.url else 'from a clone or a bundle'}"
        yield from (("", line) for line in [mirror.step, mirror.error, *mirror.problems] if line)


@click.command()
@click.pass_obj
def verify(folder: DataFolder) -> None:
    """Check the checksums of the store and the mirrors, and that the index agrees."""
    from indexer.verify import index_problems, store_problems
    from patchtrail.opening import open_index

    with progress_bars() as progress:
        problems = list(store_problems(folder, progress))
    if not problems:
        snapshot = open_index(folder, quiet=True)
        with progress_bars() as progress:
            found = index_problems(folder, progress)
        problems = [f"Run `patchtrail reindex`: {problem}." for problem in found]
    for problem in problems:
        tell(problem)
    if problems:
        raise SystemExit(FAILED)
    mails = counted(snapshot.mail_counts[0], "mail")
    tell(f"The store is sound, and the index agrees with it: {mails}.")
    if waiting := snapshot.backlog():
        tell(f"The index is behind: {counted(waiting, 'more mail')} not yet indexed.")


@click.command()
@click.pass_obj
def reindex(folder: DataFolder) -> None:
    """Build the index again from the store. Searches use the old one until it is done."""
    from indexer.code.update import update_symbols
    from indexer.index.update import rebuild_index

    with progress_bars() as progress:
        rebuild_index(folder, progress)
        update_symbols(folder, progress, afresh=True)
    tell("The index is rebuilt.")
