"""Run each crawl in a process of its own, forked from one that has already imported Scrapy."""

import multiprocessing
import os
import time

from scrapy.settings import default_settings

import crawler.settings
from crawler.run import crawl
from indexer.errors import PatchtrailError
from indexer.settings import Settings
from indexer.sources.mail import raw_mail
from indexer.store import coverage
from indexer.store.copies import Form
from indexer.store.store import Store
from tests.archive import LIST

QUICK = {"RETRY_BACKOFF": 0.01}

if "forkserver" in multiprocessing.get_all_start_methods():
    PROCESSES = multiprocessing.get_context("forkserver")
    components = [
        *default_settings.DOWNLOADER_MIDDLEWARES_BASE,
        *default_settings.SPIDER_MIDDLEWARES_BASE,
        *default_settings.EXTENSIONS_BASE,
    ]
    modules = [component.rpartition(".")[0] for component in components]
    PROCESSES.set_forkserver_preload(["pytest", __name__, "crawler.handler", *modules])
else:
    PROCESSES = multiprocessing.get_context("spawn")


def _output(folder):
    return folder.root.with_suffix(".output")


def _crawl(results, folder, settings, options, scrapy, prepare):
    with _output(folder).open("w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    vars(crawler.settings).update(QUICK | scrapy)
    if prepare:
        prepare()
    try:
        results.send(crawl(folder, settings, **options))
    except (PatchtrailError, ZeroDivisionError) as error:
        results.send(error)


class Crawls:
    """Crawls of one archive into one folder, and what they have stored."""

    def __init__(self, folder, archive):
        self.folder = folder
        self.archive = archive

    def start(self, *, settings=None, scrapy=None, prepare=None, **options):
        chosen = {"lists": (LIST,), "archive": self.archive.url, "delay": 0} | (settings or {})
        self._results, sender = PROCESSES.Pipe(duplex=False)
        arguments = sender, self.folder, Settings(**chosen), options, scrapy or {}, prepare
        self.process = PROCESSES.Process(target=_crawl, args=arguments, daemon=True)
        self.process.start()
        sender.close()

    def wait(self):
        try:
            assert self._results.poll(45), "the crawl hangs"
            outcome = self._results.recv()
            self.process.join(45)
            assert self.process.exitcode == 0
            return outcome
        finally:
            self.kill()
            assert _output(self.folder).read_text() == ""

    def kill(self):
        self.process.kill()
        self.process.join()

    def run(self, **choices):
        self.start(**choices)
        return self.wait()

    def wait_for_requests(self, count, pattern=""):
        deadline = time.monotonic() + 45
        while len(self.archive.requests(pattern)) < count:
            assert time.monotonic() < deadline, "the request never came"
            time.sleep(0.001)

    def copies(self, form=Form.MAIL):
        """Each stored copy of a form, with its origins."""
        with Store(self.folder) as store:
            stored = [(store.read(number), store.origins(number)) for number in store.numbers()]
        return [(copy, origins) for copy, origins in stored if copy.form == form]

    def months(self):
        with Store(self.folder) as store:
            return {state.month: state for state in coverage.months(store)}

    def state(self):
        with Store(self.folder) as store:
            return coverage.last_crawl(store)

    def assert_all_stored_once(self, *, but=()):
        """Every served source is in the store under its permalink, but for final newlines."""
        served = [
            (raw_mail(mail.source).copy.data.rstrip(b"\n"), [(mail.list, mail.id, mail.epoch)])
            for mail in self.archive.mails.values()
            if not (mail.hidden or mail.edited or mail in but)
        ]
        stored = [
            (
                copy.data.rstrip(b"\n"),
                [(o.list, o.permalink, o.epoch) for o in found if o.permalink],
            )
            for copy, found in self.copies()
        ]
        assert sorted(stored) == sorted(served)

    def assert_completes(self, **choices):
        report = self.run(**choices)
        assert report.errors == ()
        assert report.ok
        assert all(state.complete for state in self.months().values())
        self.assert_all_stored_once()
        return report

    def assert_recovers(self):
        self.archive.heal()
        return self.assert_completes()
