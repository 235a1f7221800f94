"""Visit the app in Chromium. Any console error or request to another host fails a test."""

from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Thread

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from werkzeug.serving import make_server

from indexer.folder import DataFolder
from webapp.app import create_app

TIMEOUT_MS = 15_000
DESKTOP = {"color_scheme": "light", "width": 1280, "height": 720}
DARK_PHONE = {"color_scheme": "dark", "width": 360, "height": 740}

both_looks = pytest.mark.parametrize("look", [DESKTOP, DARK_PHONE], ids=["desktop", "dark phone"])

expect.set_options(timeout=TIMEOUT_MS)


@contextmanager
def _in_a_thread(folder):
    server = make_server("127.0.0.1", 0, create_app(folder), threaded=True)
    thread = Thread(target=server.serve_forever, args=[0.05])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture(scope="session")
def served():
    """Gives the URL of a folder. The real server takes seconds to start, so a thread serves it."""
    with ExitStack() as running:
        yield cache(lambda root: running.enter_context(_in_a_thread(DataFolder(root))))


@pytest.fixture(scope="module")
def shared_page(browser):
    """A new page starts a process, which costs more than most tests."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context.new_page()


class Visit:
    """One test's use of a page, and what went wrong in it."""

    def __init__(self, shared_page, served, closing):
        self._page, self._served, self._closing = shared_page, served, closing
        self.faults = []

    def __call__(self, site, path="", look=DESKTOP, *, scripts=True, clock=False):
        """Open a page of a folder, or of a server's URL. With `clock`, the test controls time."""
        self._home = site if isinstance(site, str) else self._served(site.root)
        if clock or not scripts:  # neither can be undone
            own = self._page.context.browser.new_context(java_script_enabled=scripts)
            self._page = self._closing.enter_context(own).new_page()
        page = self._page
        if clock:
            page.clock.install()
        page.set_default_timeout(TIMEOUT_MS)
        for event, listener in {
            "console": lambda said: said.type == "error" and self.faults.append(said.text),
            "pageerror": lambda error: self.faults.append(error),
            "dialog": lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()),
            "request": lambda r: r.url.startswith(self._home) or self.faults.append(r.url),
        }.items():
            page.on(event, listener)
            self._closing.callback(page.remove_listener, event, listener)
        set_look(page, look)
        self.go(path)
        return page

    def go(self, path):
        self._page.goto(self._home + path)


@pytest.fixture
def visit(shared_page, served):
    with ExitStack() as closing:
        yield (visit := Visit(shared_page, served, closing))
    shared_page.unroute_all()
    shared_page.goto("about:blank")
    shared_page.context.clear_cookies()
    assert visit.faults == []


def set_look(page, look):
    page.emulate_media(color_scheme=look["color_scheme"])
    page.set_viewport_size({"width": look["width"], "height": look["height"]})


def assert_accessible(page, impacts=("serious", "critical")):
    """The page fits its window, and axe finds no violation of these impacts."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"{Axe().axe_script}; null")
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    violations = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in impacts]
    assert violations == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
