"""The main flows in Firefox. Playwright drives only its own build, so these use Marionette."""

import os
import shutil
import sys

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.loom import checked_out, python_errors
from webapp.site.build import export_site

TIMEOUT_SECONDS = 15
CONTROL = Keys.META if sys.platform == "darwin" else Keys.CONTROL
# Marionette's own profile turns off updates, telemetry uploads and the other background services.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    # Fewer processes, and no emulated GPU.
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "gfx.webrender.software": True,
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("firefox is not on PATH")
    workspace = str(tmp_path_factory.mktemp("firefox"))
    with pytest.MonkeyPatch.context() as patch:
        # Firefox then aborts rather than connect to another machine.
        patch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
        driver = Marionette(
            app="fxdesktop",
            bin=path,
            port=0,
            headless=True,
            prefs=PREFERENCES,
            workspace=workspace,
            gecko_log=workspace,
        )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield driver
    finally:
        driver.cleanup()


def shown(firefox, selector, text=""):
    """Wait for a visible element that has the text, and return it."""

    def find(_):
        found = firefox.find_elements(By.CSS_SELECTOR, selector)
        return next((each for each in found if text in each.text and each.is_displayed()), None)

    passing = (NoSuchElementException, StaleElementException)
    wait = Wait(firefox, TIMEOUT_SECONDS, interval=0.03, ignored_exceptions=passing)
    return wait.until(find, message=f"No {selector} shows {text!r}")


def paste(firefox, text):
    """Copy text from a box of many lines, and paste it into the search box by keys."""
    script = """const box = document.body.appendChild(document.createElement("textarea"));
        box.value = arguments[0];
        return box;"""
    firefox.execute_script(script, [text]).send_keys(CONTROL, "a", "c")
    shown(firefox, "[name=q]").send_keys(CONTROL, "v")


@pytest.fixture(scope="module")
def traceback(sample, tmp_path_factory):
    loom = checked_out(sample, "v0.4.0", tmp_path_factory.mktemp("loom"))
    (loom / "old.py").write_text("import loom\nloom.nd.array([1])\n")
    return python_errors(loom, loom / "old.py")


def test_from_a_completion_to_a_commits_marked_matches(firefox, served, sample):
    firefox.navigate(served(sample.folder.root))
    box = shown(firefox, "#q")
    box.send_keys("is:commit symbol:pagedk")
    shown(firefox, "[role=option]", "PagedKVCache")
    box.send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    shown(firefox, ".understood", "symbol:PagedKVCache")
    assert shown(firefox, "#q").get_property("value") == "is:commit symbol:PagedKVCache"
    shown(firefox, ".result h3 a").click()
    shown(firefox, "[aria-label='Next match']").click()
    shown(firefox, ":target mark", "PagedKVCache")
    shown(firefox, "[role=status]", "1 of")


def test_a_pasted_traceback_gets_its_card(firefox, served, sample, traceback):
    firefox.navigate(served(sample.folder.root))
    paste(firefox, "Compiling a step\n" * 500 + traceback)
    shown(firefox, ".pasted code", "module 'loom' has no attribute 'nd'")
    shown(firefox, ".answer", "loom.runtime.tensor")
    shown(firefox, ".results", "Say tensor")
    assert len(firefox.get_url()) < 150


def test_more_context_and_side_by_side(firefox, served, mirrored):
    folder, url = mirrored
    firefox.navigate(f"{served(folder.root)}{url}?q=acquire")
    shown(firefox, "#f2 a", "Show 45 lines").click()
    shown(firefox, "#f2R57 a").click()
    shown(firefox, ".layouts a", "Side by side").click()
    shown(firefox, ".split td:target", "# note 53")
    old, new = shown(firefox, "#f2 .split del", "take"), shown(firefox, "#f2 .split ins", "acquire")
    assert old.rect["y"] == pytest.approx(new.rect["y"], abs=1)
    assert old.rect["x"] + 200 < new.rect["x"]


def test_the_offline_site_from_a_file(firefox, sample, traceback, tmp_path):
    export_site(sample, tmp_path / "site")
    firefox.navigate((tmp_path / "site" / "index.html").as_uri())
    shown(firefox, "#status", "results")
    paste(firefox, traceback)
    shown(firefox, ".answer", "loom.runtime.tensor")
    shown(firefox, ".result h2 a", "Say tensor").click()
    shown(firefox, "#status", "Back to the results")
    shown(firefox, ".diff", "loom.nd.array")
    marked = "return [...CSS.highlights.get('sought')].map(String)"
    assert any("array" in text for text in firefox.execute_script(marked, sandbox=None))
    firefox.go_back()
    shown(firefox, ".pasted code", "has no attribute 'nd'")
