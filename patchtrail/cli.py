"""The `patchtrail` command."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import click

from indexer.folder import DataFolder
from patchtrail.commands import (
    agents,
    changes,
    check,
    export,
    fetching,
    history,
    maintaining,
    reading,
    serving,
)
from patchtrail.failures import reported_failures


class Text(click.types.StringParamType):
    """Unlike a path, text must be Unicode: other bytes reach Python as lone surrogates."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text: str = super().convert(value, param, ctx)
        try:
            text.encode()
        except UnicodeEncodeError:
            self.fail(f"{click.format_filename(text)} has a byte that is not UTF-8.", param, ctx)
        return text


class Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        for param in cmd.params:
            if param.type is click.STRING:
                param.type = Text()
        super().add_command(cmd, name)

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would expand `*.py` and `$PATH` in a query as a Unix shell does.
        return super().main(*args, windows_expand_args=False, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with reported_failures():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=Commands)
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The data folder. Default: PATCHTRAIL_DATA, else your user's data folder.",
)
@click.version_option(package_name="patchtrail")
@click.pass_context
def main(ctx: click.Context, data: Path | None) -> None:
    """Search the commits of an Apache mailing list by path, symbol or date."""
    # NumPy would start a thread for each core, for algebra that we never do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # We make many small objects and few cycles, so the collector's default pace only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Windows would give a pipe or a file a code page that cannot hold most mail.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    ctx.obj = DataFolder(data) if data else DataFolder.default()


for command in (
    *(serving.up, serving.demo, serving.serve),
    *(fetching.crawl, fetching.import_, fetching.fill),
    *(reading.search, reading.show, history.history),
    *(changes.changes, check.check, agents.mcp),
    export.export,
    *(maintaining.status, maintaining.verify, maintaining.reindex),
):
    main.add_command(command)
