"""The commit page in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.indexes import add_mails, commit_mail, made_up_id
from tests.web.browsing import assert_accessible, both_looks
from tests.web.conftest import WIDE_ID


def top(page, selector):
    return page.locator(selector).bounding_box()["y"]


def test_matches_are_stepped_through_in_files_that_are_not_loaded_or_on_other_pages(visit, awkward):
    page = visit(
        awkward.folder,
        "search?q=call_3+OR+call_140+OR+call_399+OR+path:d0/+OR+path:d1/+OR+path:d2/",
    )
    page.get_by_role("link", name="Wide", exact=True).click()
    page.get_by_role("link", name="Next match").click()
    expect(page.locator(":target mark")).to_have_text("call_3")
    expect(page.get_by_role("status")).to_have_text("1 of 36 matching lines")
    page.keyboard.press("p")
    expect(page.locator("#f399R13:target mark")).to_have_text("call_399")
    expect(page.locator(":target")).to_be_in_viewport()
    page.wait_for_load_state()
    page.keyboard.press("n")
    expect(page.locator("#f3R2:target")).to_be_in_viewport()
    page.wait_for_load_state()
    expect(page.locator("#f140 .load")).to_be_attached()
    for count in range(2, 14):
        page.keyboard.press("n")
        expect(page.get_by_role("status")).to_contain_text(f"{count} of 36")
    expect(page.locator("#f140R2:target")).to_be_in_viewport()


def test_the_filter_finds_files_of_other_pages_and_survives_a_reload(visit, awkward):
    page = visit(awkward.folder, f"commit/{WIDE_ID}?q=old")
    page.get_by_label("Filter files").fill("f0399")
    expect(page.locator(".file .path")).to_have_text(["d0/f0399.c"])
    expect(page.get_by_label("Filter files")).to_be_focused()
    page.reload()
    expect(page.locator(".file .path")).to_have_text(["d0/f0399.c"])
    expect(page.locator(".diff mark")).to_have_count(12)


def test_a_reload_keeps_the_place_among_diffs_that_were_loaded_on_demand(visit, awkward):
    page = visit(awkward.folder, f"commit/{WIDE_ID}#f2")
    for file in "#f60", "#f90", "#f120":
        page.locator(file).evaluate("file => file.scrollIntoView()")
        expect(page.locator(f"{file} .diff")).to_be_attached()
    page.locator("#f120R5").evaluate("line => scrollBy(0, line.getBoundingClientRect().top - 99)")
    page.reload()
    expect(page.locator("#f120R5")).to_be_in_viewport()
    assert top(page, "#f120R5") == pytest.approx(99, abs=2)


def test_a_line_of_the_raw_diff_is_linked_as_raw(visit, folder):
    files = {"docs/index.html": (["<b>old</b> text"], ["<b>new</b> text"])}
    add_mails(folder, [commit_mail("deploying docs", files, repo="demo-site", branch="asf-site")])
    page = visit(folder, f"commit/{made_up_id('deploying docs')}")
    page.get_by_role("link", name="Raw diff").click()
    expect(page.locator("#f0R2")).to_contain_text("<b>new</b>")
    page.locator("#f0R2 a").click()
    expect(page).to_have_url(re.compile(r"\?file=0&raw=1&line=R2#f0R2$"))
    shared = page.url
    visit.go("status")
    page.goto(shared)
    expect(page.locator("tr:target")).to_contain_text("<b>new</b>")


@both_looks
def test_from_a_symbol_to_its_line_with_more_context_side_by_side(visit, mirrored, look):
    folder, url = mirrored
    page = visit(folder, f"{url}?q=acquire", look)
    page.locator("#symbols summary").click()
    page.get_by_role("link", name="pool.py:52").click()
    expect(page.locator(":target ins mark")).to_have_text("acquire")
    before = top(page, "#f2R52")
    page.get_by_role("link", name="Show 45 lines").press("Enter")
    expect(page.locator("#f2R56 a")).to_be_focused()
    assert top(page, "#f2R52") == before
    page.locator("#f2R57 a").click()
    page.get_by_role("link", name="Side by side").click()
    expect(page.locator(".split td:target")).to_have_text("# note 53")
    expect(page.locator("td:target")).to_be_in_viewport()
    page.locator("#symbols summary").click()
    assert_accessible(page)
    visit.go(url)
    expect(page.locator("#f2 .split")).to_be_visible()
