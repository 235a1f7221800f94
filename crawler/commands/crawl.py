"""`scrapy crawl` as `patchtrail crawl`: it crawls, indexes, mirrors, and exits truthfully."""

import argparse
import sqlite3
import sys

import msgspec
from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.settings import SETTINGS_PRIORITIES

from crawler.plan import Scope
from crawler.run import crawl_in
from indexer.errors import BadInput, PatchtrailError
from indexer.folder import DataFolder
from indexer.index.update import update_index
from indexer.mirroring import update_mirrors
from indexer.settings import Settings, load_settings
from indexer.store.database import is_environmental


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    """What `-a NAME=VALUE` can set."""

    list: str = ""  # several are separated by commas
    archive: str | None = None
    delay: float | None = None
    since: str | None = None
    until: str | None = None
    recheck: bool = False
    git: str | None = None  # empty for no mirrors
    repo: str = ""  # several are separated by commas


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        """Crawl with the spider named in `args`, index, and set `exitcode`. Raises `UsageError`."""
        if args not in (["mbox"], ["plain"]):
            raise UsageError("Name one spider: mbox or plain.", print_help=False)
        folder = DataFolder.default()
        try:
            settings, scope = self._choices(folder, args[0], opts.spargs)
        except (BadInput, msgspec.ValidationError) as error:
            raise UsageError(str(error), print_help=False) from None
        try:
            self.exitcode = self._crawl_and_index(folder, settings, scope)
        except (PatchtrailError, OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.Error) and not is_environmental(error):
                raise
            print(f"Error: {error}", file=sys.stderr)
            self.exitcode = 1

    def _choices(
        self, folder: DataFolder, via: str, values: dict[str, str]
    ) -> tuple[Settings, Scope]:
        assert self.settings
        given = msgspec.convert(values, Arguments, strict=False)
        delay = given.delay
        if self.settings.getpriority("DOWNLOAD_DELAY") == SETTINGS_PRIORITIES["cmdline"]:
            delay = self.settings["DOWNLOAD_DELAY"]
        lists = tuple(filter(None, given.list.split(",")))
        repos = tuple(filter(None, given.repo.split(",")))
        settings = load_settings(
            folder,
            lists=lists,
            archive=given.archive,
            delay=delay,
            via=via,
            git=given.git,
            repos=repos,
        )
        settings.mirror_urls()  # refuses half a choice before the crawl, not after it
        return settings, Scope(given.since, given.until, given.recheck)

    def _crawl_and_index(self, folder: DataFolder, settings: Settings, scope: Scope) -> int:
        assert self.crawler_process
        report = crawl_in(self.crawler_process, folder, settings, scope)
        print(report.summary, *report.errors[1:], sep="\n", file=sys.stderr)
        if not report.interrupted:
            update_index(folder)
            for filled in update_mirrors(folder, settings.mirror_urls()):
                sys.stderr.writelines(f"{line}\n" for line in filled.news)
        return 0 if report.ok else 1
