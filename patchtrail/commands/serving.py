"""Commands that run until they are stopped."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from indexer.folder import DataFolder
from patchtrail.commands.fetching import Command, chosen_settings, crawl_options


def server_options(command: Command) -> Command:
    """Add the options that `up`, `serve` and `demo` share."""
    options: list[Callable[[Command], Command]] = [
        click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen."),
        click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True),
        click.option(
            "--public-url",
            metavar="URL",
            help="The address that visitors use, behind a proxy or on another interface.",
        ),
        click.option(
            "--workers",
            type=click.IntRange(1, 64),
            default=2,
            show_default=True,
            help="Processes that answer requests. Windows has one.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@crawl_options
@server_options
@click.pass_obj
def up(
    folder: DataFolder,
    /,
    host: str,
    port: int,
    public_url: str | None,
    workers: int,
    since: str | None,
    until: str | None,
    recheck: bool,
    **options: Any,
) -> None:
    """Serve at once, fetch the mail and the git mirrors, and fetch again every hour."""
    from patchtrail.running.jobs import CrawlOrder
    from patchtrail.running.service import run_service

    order = CrawlOrder(chosen_settings(folder, since, until, options), since, until, recheck)
    run_service(folder, host, port, public_url, workers, order=order)


@click.command()
@server_options
def demo(host: str, port: int, public_url: str | None, workers: int) -> None:
    """Serve a small made-up sample, with no network. Your own data is not touched."""
    import shutil
    from tempfile import TemporaryDirectory

    from patchtrail.running.service import run_service
    from patchtrail.sample import DOWNSTREAM, load_sample
    from patchtrail.terminal import tell

    with TemporaryDirectory(prefix="patchtrail-demo-", ignore_cleanup_errors=True) as root:
        folder = DataFolder(Path(root))
        problems = load_sample(folder)
        for problem in problems:
            tell(problem)
        if not problems:
            project = shutil.copytree(DOWNSTREAM, folder.root / DOWNSTREAM.name)
            tell("To see what an old program must change, run this while the demo is up:")
            tell(f'  patchtrail --data "{root}" check "{project}"')
        run_service(folder, host, port, public_url, workers, demo=True)


@click.command()
@server_options
@click.pass_obj
def serve(folder: DataFolder, host: str, port: int, public_url: str | None, workers: int) -> None:
    """Serve the web app alone, without crawling."""
    from patchtrail.running.service import run_service

    run_service(folder, host, port, public_url, workers)
