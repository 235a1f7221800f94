"""Walks through the app in Chromium."""

import re
import time

import pytest
from playwright.sync_api import expect

from indexer.folder import DataFolder
from indexer.index.update import update_index
from indexer.search.query import pasted
from indexer.sources.files import import_paths
from indexer.store import coverage
from indexer.store.store import Store
from tests.commands import eventually
from tests.indexes import add_mails, commit_mail
from tests.loom import checked_out, python_errors
from tests.search.test_pasted import SNIPPETS, WORDINGS
from tests.shared_data import SHARED, needs_shared
from tests.web.browsing import DARK_PHONE, DESKTOP, assert_accessible, both_looks, set_look
from tests.web.conftest import HOSTILE_ID, LONG_ID, WIDE_ID
from webapp.serving.server import serving


def submit(page, **fields):
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**/search?*")


def follow_line(page, text):
    page.locator(".results a.line", has_text=text).first.click()
    expect(page.locator("tr:target")).to_contain_text(text)
    expect(page.locator("tr:target")).to_be_in_viewport()


@pytest.fixture(scope="module")
def real_server(sample):
    with serving(sample.folder, public_url="http://localhost/trail") as server:
        yield server.url


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
def test_search_by_path_symbol_and_date_down_to_a_line(visit, real_server, scripts):
    page = visit(real_server, scripts=scripts)
    submit(page, Path="src/vm", Symbol="ICHECK", From="2025-06", To="2026")
    expect(page.locator(".understood")).to_contain_text("from 2025-06-01 through 2026-12-31")
    expect(page.locator(".result h3")).to_have_text(["[Support] Prefix macros (#14)"])
    if not scripts:
        expect(page.locator(".answer .summary")).to_be_visible()
        page.goto(page.url.replace("&answer=1", ""))
        page.get_by_text("Show the answer").click()
    expect(page.locator(".answer .summary")).to_contain_text("ICHECK was renamed to")
    follow_line(page, "ICHECK(pages > 0)")
    expect(page.locator("tr:target del")).to_have_text("ICHECK")


def test_completion_and_keys(visit, sample):
    page = visit(sample.folder, "status")
    page.keyboard.press("/")
    page.keyboard.type("is:commit symbol:pagedk")
    expect(page.get_by_role("option").first).to_contain_text("PagedKVCache")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#q")).to_have_value("is:commit symbol:PagedKVCache")
    page.locator("#q").fill("author:qui")
    page.get_by_role("option").click()
    expect(page.locator("#q")).to_have_value('author:"Ada Quill (made up)"')
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(r"search\?q=author[^&]*$"))
    second = page.locator(".result h3").nth(1).inner_text()
    for key in "j", "j", "j", "k", "Enter":
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(second)


def test_every_page_fits_and_has_no_serious_axe_violation(visit, sample, client):
    page = visit(sample.folder)
    found = client.get("/api/search?q=pr:11+OR+is:generated").json["results"]
    paths = ["", "search?q=loom_vm+OR+kv_cache", "search?q=loom_vm&answer=1", "search?q=NDAray"]
    paths += ["history?symbol=ICHECK", "thread?id=loom%236", "status", "help"]
    paths += ["releases", "changes?from=0.1"]
    paths += [f"commit/{found[0]['id']}?file=0#f0R1", f"commit/{found[1]['id']}"]
    for path in paths:
        visit.go(path)
        for look in DESKTOP, DARK_PHONE:
            set_look(page, look)
            assert_accessible(page)
        page.set_viewport_size({"width": 180, "height": 370})  # the phone at 200%
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_a_wide_commit_loads_on_demand_and_its_lines_can_be_shared(visit, awkward):
    page = visit(awkward.folder, f"commit/{WIDE_ID}")
    page.get_by_label("Filter files").fill("f0006")
    expect(page.locator(".branches a:visible")).to_have_text(["f0006.c"])
    page.get_by_label("Filter files").fill("f039")
    page.locator(".branches a", has_text="f0399.c").click()
    expect(page).to_have_url(re.compile(r"\?filter=f039&file=399#f399$"))
    expect(page.locator("#f399")).to_be_in_viewport()
    visit.go(f"commit/{WIDE_ID}#f205R3")
    expect(page.locator("tr:target")).to_contain_text("call_205")
    expect(page.locator("tr:target")).to_be_in_viewport()
    expect(page.locator(".branches [aria-current]")).to_have_text("f0205.c")
    page.locator("#f205L4 a").click()
    expect(page).to_have_url(re.compile(r"\?file=205&line=L4#f205L4$"))
    page.locator("#f205R3 td").last.dblclick(position={"x": 40, "y": 8})
    page.get_by_text("History of call_205").click()
    expect(page.locator("h1")).to_have_text("call_205")


def test_keys_step_over_files_that_the_filter_hides(visit, awkward):
    page = visit(awkward.folder, f"commit/{WIDE_ID}")
    page.get_by_label("Filter files").fill("d0/f000")
    expect(page.locator(".file")).to_have_count(2)
    page.get_by_label("Filter files").blur()
    for key, path in ("j", "d0/f0000.c"), ("j", "d0/f0007.c"), ("k", "d0/f0000.c"):
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_text(path)


def test_a_long_diff_comes_in_parts_and_hostile_mail_runs_nothing(visit, awkward):
    page = visit(awkward.folder, f"commit/{LONG_ID}")
    page.get_by_role("link", name="Last", exact=True).first.click()
    expect(page.locator("#f0R6001")).to_contain_text("value_5999")
    for path in "search?q=hostile&all=1", f"commit/{HOSTILE_ID}":
        visit.go(path)
        expect(page.locator("main")).to_contain_text("<script>alert(1)</script>")


def test_an_empty_home_page_fills_by_itself(visit, folder):
    add_mails(folder, [])
    page = visit(folder, clock=True)
    page.get_by_label("Search", exact=True).fill("half typed")
    add_mails(folder, [commit_mail("The first commit", {})])
    expect_soon(page, page.locator(".result").count)
    expect(page.locator(".result h3")).to_have_text("The first commit")
    expect(page.locator("#q")).to_have_value("half typed")


@pytest.fixture(scope="module")
def archive_pages(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("pages"))
    with Store(folder) as store:
        import_paths(store, [SHARED / "data" / "pages"])
    update_index(folder)
    return folder


@needs_shared
def test_the_real_pages_are_found_and_read_as_visible_text(visit, archive_pages):
    page = visit(archive_pages)
    for query, commits in {
        "symbol:relax_vm date:2025-06-07": ["733f284649"],
        "path:docs/commit_hash": ["bdfd65ccbd", "31aa8b965a", "c761b9a59f", "733f284649"],
        'added:"GetAttr<int64_t>"': ["bdfd65ccbd"],
    }.items():
        submit(page, Search=query)
        expect(page.locator(".result .meta .mono")).to_have_text(commits)
    follow_line(page, "GetAttr<int64_t>(")
    expect(page.locator("tr:target ins").first).to_have_text("int64_t")
    file = page.locator(".file", has_text="attrs_8h_source.html")
    expect(file).not_to_contain_text("<span")
    file.get_by_role("link", name="Raw diff").click()
    expect(file).to_contain_text('<span class="lineno">')


@needs_shared
def test_the_largest_real_commit_folds_its_noise_and_loads_diffs_as_they_near(visit, archive_pages):
    page = visit(archive_pages, "commit/12af0989a2")
    counts = page.locator(".tabs .tag").all_inner_texts()
    assert len(counts) == 4 and sum(int(count.replace(",", "")) for count in counts) == 1884
    waiting = page.locator(".file:has(a.load)").last.get_attribute("id")
    page.locator(f"#{waiting}").scroll_into_view_if_needed()
    expect(page.locator(f"#{waiting} .diff")).to_be_visible()


def test_completions_never_cover_the_search_button(visit, sample):
    page = visit(sample.folder)
    for path, width in ("", 1280), ("search?q=loom", 800), ("", 360):
        page.set_viewport_size({"width": width, "height": 740})
        visit.go(path)
        for field, typed in ("#q", "lo"), ("#path", "sr"), ("#symbol", "lo"):
            page.fill(field, typed)
            shown = page.locator(f"{field} + .completions")
            expect(shown).to_be_visible()
            button = page.get_by_role("button", name="Search").bounding_box()
            assert shown.bounding_box()["y"] >= button["y"] + button["height"]


def test_from_a_slip_through_the_chart_by_keys(visit, sample):
    page = visit(sample.folder, 'search?q=auther:"Ada Quill"')
    page.locator(".suggestions a").first.click()
    expect(page.locator("#q")).to_have_value('author:"Ada Quill"')
    page.get_by_role("link", name="Best").focus()
    for key in "Tab", "ArrowRight", "ArrowRight", "ArrowLeft":
        page.keyboard.press(key)
    bar = page.locator(".chart .bar").nth(1)
    expect(bar).to_be_focused()
    expect(bar.locator("text")).to_be_visible()
    assert_accessible(page)
    count = bar.get_attribute("aria-label").partition(": ")[2]
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(count)


@both_looks
def test_a_late_answer_moves_no_result_and_the_facets_are_at_hand(visit, shared_page, sample, look):
    held = []
    shared_page.route("**/answer?*", lambda route: held.append(route))
    page = visit(sample.folder, "search?q=symbol:ICHECK", look)
    top = page.locator(".results").bounding_box()["y"]
    assert page.locator(".facet").first.bounding_box()["y"] < top
    eventually(lambda: page.title() and held)
    page.locator(".result a").first.hover()
    top = page.locator(".results").bounding_box()["y"]
    held[0].continue_()
    expect(page.locator(".answer .summary")).to_be_visible()
    assert page.locator(".results").bounding_box()["y"] == top
    assert_accessible(page)
    page.get_by_role("button", name="Show the whole answer").click()
    expect(page.locator(".answer .standing")).to_be_visible()


def test_a_prompt_answer_opens_whole(visit, sample):
    page = visit(sample.folder, "help", clock=True)
    page.clock.pause_at(time.time() + 60)
    page.goto(page.url.replace("help", "search?q=symbol:ICHECK"))
    expect(page.locator(".answer .standing")).to_be_visible()


def expect_soon(page, check):
    """Pass the page's pauses between refreshes at once, until it shows what is expected."""

    def holds():
        page.clock.run_for(15_000)
        return check()

    eventually(holds)


def save_crawl(folder, **state):
    now = int(time.time())
    with Store(folder) as store:
        coverage.save_crawl(store, coverage.CrawlState(now, now, "http://127.0.0.1:9", **state))


def test_open_pages_follow_a_crawl(visit, folder):
    add_mails(folder, [])
    save_crawl(folder, months_done=1, months_total=9)
    page = visit(folder, "search?q=needle+OR+pin", clock=True)
    expect(page.locator("h1")).to_have_text("No results")
    save_crawl(folder, months_done=2, months_total=9)
    add_mails(folder, [commit_mail("A needle", {})])
    expect_soon(page, lambda: page.locator(".result").count() == 1)
    expect(page.get_by_label("Months fetched")).to_have_attribute("value", "2")

    add_mails(folder, [commit_mail("A pin", {})])
    expect_soon(page, page.get_by_text("Search again").is_visible)
    expect(page.locator(".result")).to_have_count(1)
    assert_accessible(page)
    page.get_by_text("Search again").click()
    expect(page.locator(".result")).to_have_count(2)

    save_crawl(folder, finished=1, unreachable=True, errors=["Connection refused"])
    visit.go("status")
    focused = page.get_by_role("link", name="discussions")
    focused.focus()
    expect(page.locator(".warning")).to_contain_text("cannot be reached")
    save_crawl(folder, finished=1, ok=True, last_success=int(time.time()))
    expect_soon(page, page.locator(".warning").is_hidden)
    expect(focused).to_be_focused()


def test_a_pasted_log_of_any_length_gets_a_short_address_and_its_answer(visit, sample, tmp_path):
    loom = checked_out(sample, "v0.4.0", tmp_path)
    (loom / "old.py").write_text("import loom\nloom.nd.array([1])\n")
    log = "Compiling a step\n" * 20_000 + python_errors(loom, loom / "old.py") + "Done\n" * 20_000
    page = visit(sample.folder, "status")
    page.evaluate("text => navigator.clipboard.writeText(text)", log)
    page.locator("[name=q]").press("ControlOrMeta+v")
    expect(page.locator(".pasted code")).to_contain_text("module 'loom' has no attribute 'nd'")
    expect(page.locator(".answer")).to_contain_text("loom.runtime.tensor")
    expect(page.locator(".results")).to_contain_text("Say tensor")
    assert len(page.url) < 150
    page.get_by_role("link", name="Search for its text").click()
    expect(page.locator(".results")).to_contain_text("Import fails")


def test_javascript_reads_the_patterns_for_errors_as_python_does(visit, sample):
    patterns = [*pasted.MARKERS.values(), *(each.regex for each in pasted.ERRORS + pasted.SNIPPETS)]
    texts = [text for text, _ in WORDINGS + SNIPPETS]
    found = [[re.search(pattern, text, re.ASCII) for text in texts] for pattern in patterns]
    script = "([all, texts]) => all.map(p => texts.map(text => text.match(p)?.slice() ?? null))"
    assert visit(sample.folder, "status").evaluate(script, [patterns, texts]) == [
        [match and [match[0], *match.groups()] for match in row] for row in found
    ]
