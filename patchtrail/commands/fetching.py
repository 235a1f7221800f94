"""Commands that bring mail and diffs in."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from indexer.errors import BadInput
from indexer.folder import DataFolder
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, progress_bars, tell

if TYPE_CHECKING:
    from indexer.settings import Settings

Command = TypeVar("Command", bound=Callable[..., None])


def _month(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[1-9][0-9]{3}-(0[1-9]|1[0-2])", value):
        raise click.BadParameter(f"{value} is not a month like 2026-07.")
    return value


def _seconds(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    given = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", value)
    if given is None:
        raise click.BadParameter(f"{value} is not a time like 90s, 30m, 1h or 1d.")
    return float(given[1]) * {"m": 60, "h": 3600, "d": 86400}.get(given[2], 1)


def crawl_options(command: Command) -> Command:
    """Add the options that `crawl` and `up` share."""
    options = [
        click.option("--list", "lists", multiple=True, metavar="ADDRESS", help="A list to crawl."),
        click.option("--archive", metavar="URL", help="The Pony Mail archive that holds it."),
        click.option("--since", metavar="YYYY-MM", callback=_month, help="The oldest month."),
        click.option("--until", metavar="YYYY-MM", callback=_month, help="The newest month."),
        click.option("--delay", type=float, metavar="SECONDS", help="The wait between requests."),
        click.option("--recheck", is_flag=True, help="Look at complete months again too."),
        click.option("--via", type=click.Choice(["mbox", "plain"]), help="The spider to use."),
        click.option(
            "--every", metavar="TIME", callback=_seconds, help="How often crawls run: 30m, 1h, 1d."
        ),
        click.option(
            "--git", metavar="URL", help="Where to fetch mirrors from, with {repo} in it."
        ),
        click.option("--repo", "repos", multiple=True, metavar="NAME", help="One to mirror."),
        click.option("--no-git", is_flag=True, help="Fetch no mirror."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def chosen_settings(
    folder: DataFolder, since: str | None, until: str | None, options: dict[str, Any]
) -> "Settings":
    """The settings in force. Options are remembered, except the lossy spider."""
    from indexer.settings import load_settings, save_settings

    if since and until and since > until:
        raise click.UsageError(f"--since {since} is later than --until {until}.")
    if options.pop("no_git"):
        if options["git"] or options["repos"]:
            raise click.UsageError("--no-git goes with neither --git nor --repo.")
        options["git"] = ""
    try:
        settings = load_settings(folder, **options)
        if not settings.mirror_urls() and options["repos"]:
            raise BadInput("Mirrors were turned off by --no-git. Give --git URL to turn them on.")
        lasting = load_settings(folder, **options | {"via": None})
    except BadInput as error:
        raise click.UsageError(str(error)) from error
    if any(value not in (None, ()) for name, value in options.items() if name != "via"):
        save_settings(folder, lasting)
    return settings


@click.command()
@crawl_options
@click.pass_obj
def crawl(
    folder: DataFolder, /, since: str | None, until: str | None, recheck: bool, **options: Any
) -> None:
    """Fetch what is new in the archive and in git, once, and index it.

    The lists, archive, delay, interval and repositories are remembered in the data folder.
    """
    from crawler.run import crawl

    settings = chosen_settings(folder, since, until, options)
    with progress_bars() as progress:
        report = crawl(
            folder, settings, since=since, until=until, recheck=recheck, progress=progress
        )
    if not report.interrupted:
        _index(folder, report.errors, settings.mirror_urls())
    _finish(report.summary, report.errors)


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.pass_obj
def import_(folder: DataFolder, paths: tuple[Path, ...]) -> None:
    """Import mboxes, mails, patches, saved pages and bundles, or folders and archives of them."""
    from indexer.index.update import following
    from indexer.sources.files import import_paths
    from indexer.store.store import Store
    from patchtrail.opening import open_index

    with progress_bars() as progress, Store(folder) as store, following(folder, store) as follow:
        known = store.last_number()
        report = import_paths(store, paths, progress, follow)
    _index(folder, report.problems)
    summary = f"Read {counted(report.read, 'mail')}, {report.new:,} new"
    if report.from_clones:
        summary += f", and {counted(report.from_clones, 'record')} of git commits and releases"
    if as_text := open_index(folder, quiet=True).count_unreadable(after=known):
        summary += f". {counted(as_text, 'mail')} could only be kept as text"
    _finish(f"{summary}.", report.problems)


@click.command()
@click.argument("git_dir", type=click.Path(exists=True, path_type=Path))
@click.option("--repo", metavar="NAME", help="The repository's name in the mail.")
@click.pass_obj
def fill(folder: DataFolder, git_dir: Path, repo: str | None) -> None:
    """Fetch a local clone into the mirror: its history, whole diffs and releases."""
    from indexer.mirroring import fill_from_clone

    with progress_bars() as progress:
        report = fill_from_clone(folder, git_dir, repo, progress)
    _finish(report.summary, report.problems)


def _index(folder: DataFolder, problems: Sequence[str], urls: dict[str, str] | None = None) -> None:
    """Index the new mail and update the mirrors. Trouble with git is printed, and is no failure."""
    from indexer.index.update import update_index

    try:
        with progress_bars() as progress:
            update_index(folder, progress)
            if urls is None and not folder.mirrors.exists():
                return  # without loading libgit2 and the parsers of code
            from indexer.mirroring import update_mirrors

            reports = update_mirrors(folder, urls, progress)
    except BaseException:
        for problem in problems:  # what was left out is told even if indexing fails
            tell(problem)
        raise
    for report in reports:
        for line in report.news:
            tell(line)


def _finish(summary: str, problems: Sequence[str]) -> None:
    for problem in problems:
        if problem not in summary:
            tell(problem)
    tell(summary)
    if problems:
        raise SystemExit(FAILED)
