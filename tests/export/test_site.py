import shutil
from random import Random
from urllib.parse import urlencode

import pytest

from tests.browser import browser  # noqa: F401
from tests.export.checks import random_fields, server_rows, site_rows
from tests.export.conftest import HOSTILE
from tests.indexes import add_mails
from tests.repos import Repo, letter
from webapp.site.build import export_site


@pytest.fixture(scope="module")
def site(sample, tmp_path_factory):
    """With tiny shards, so that look-ups cross their edges."""
    out = tmp_path_factory.mktemp("site") / "a folder #1"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("webapp.site.terms.SHARD_BYTES", 60)
        patch.setattr("webapp.site.terms._PAIRS_IN_MEMORY", 3)
        patch.setattr("webapp.site.build.LABEL_SHARD", 1000)
        patch.setattr("webapp.site.build.BODY_SHARD", 1000)
        export_site(sample.snapshot, out)
    return out


@pytest.fixture(scope="module")
def page(browser):  # noqa: F811
    context = browser.new_context(offline=True)
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert errors == []


def settled(page):
    page.wait_for_selector("#results[aria-busy=false]", state="attached")
    return page.inner_text("#status")


def visit(page, site, **fields):
    page.goto("about:blank")
    page.goto(f"{(site / 'index.html').as_uri()}#{urlencode(fields)}")
    return settled(page)


def test_random_searches_give_the_servers_results_and_files(sample, site, page):
    visit(page, site)
    random = Random(1)
    searches = [random_fields(sample.snapshot, random) for _ in range(100)]
    expected = [server_rows(sample.snapshot, fields) for fields in searches]
    assert [site_rows(page, fields) for fields in searches] == expected
    assert sum(map(bool, expected)) > 50


def test_awkward_values_give_the_servers_results_and_files(sample, site, page):
    visit(page, site)
    symbols = ["demo.nd.array", "ND.array", "demo.nd", "vm::Run", "demo::Engine", "line_8*", "𠀀"]
    searches = [
        *({"symbol": symbol} for symbol in [*symbols, "ｆ", "GRÖßE"]),
        *({"words": words} for words in ["kv_cache", "#1", "#02", sample.first[:7], sample.first]),
        *({"path": path} for path in ["/src/runtime", "./py/", "PY/cache.py"]),
        {"symbol": "nd.array", "side": "removed", "words": "rename"},
        {"words": "l*"},
        {"words": "touch cache"},
        {"author": "ipek ÜNAL σας"},
        {"from": "2024-02-29", "to": "2024-02"},
        {"to": "2024"},
        {},
    ]
    for fields in searches:
        assert site_rows(page, fields) == server_rows(sample.snapshot, fields) != [], fields
    assert sample.listed[:10] in dict(site_rows(page, {"path": "/src/runtime"}))  # by inference
    for symbol in ["nd.empty", "vm.Run", "emo.nd", "KVCache"]:
        fields = {"symbol": symbol}
        assert site_rows(page, fields) == server_rows(sample.snapshot, fields) == []


def test_a_value_that_it_cannot_answer_gets_a_message(site, page):
    visit(page, site)
    refused = {
        "words": ["a OR b", "-tests", '"two words"', "path:src", "a.b", "__", "*"],
        "symbol": ["Array<T>", "a b", "a.b*", "x.1", "a.b.c.d.e.f.g"],
        "path": ["*.py", "/", "src\\a.cc", ".../a.cc", "a/b/c/d/e/f/g/h/i"],
        "author": ["..."],
        "from": ["2023-02-29", "2024-13", "0001", "7d"],
    }
    for name, values in refused.items():
        for value in values:
            page.evaluate(
                "hash => (history.replaceState(null, '', hash), showState())",
                f"#{urlencode({name: value})}",
            )
            assert page.get_attribute(f"#{name}", "aria-invalid") == "true", value
            assert page.locator(".result").count() == 0
    assert "ends before it starts" in visit(page, site, **{"from": "2025", "to": "2024"})


def test_searching_opening_a_commit_and_going_back(sample, site, page):
    visit(page, site)
    page.fill("#symbol", "nd.array")
    page.select_option("#side", "removed")
    page.press("#symbol", "Enter")
    page.wait_for_selector("tr.r >> text=demo.nd.array(PagedKVCache)")
    assert settled(page) == "1 result"
    assert page.url.endswith("#symbol=nd.array&side=removed")
    page.click("text=Rename array")
    page.wait_for_selector("text=größe")
    assert "Ask ad...@example.org" in page.inner_text("#results")
    page.go_back()
    page.wait_for_selector("#status >> text=1 result")
    assert page.input_value("#symbol") == "nd.array"


def test_a_long_diff_shows_its_match_and_then_the_rest(site, page):
    visit(page, site, symbol="line_50")
    assert page.locator("tr:visible").count() == 3
    page.click("text=Show all")
    assert page.locator("tr:visible").count() == 91


def test_one_kind_of_result_can_be_shown(sample, site, page):
    assert visit(page, site, symbol="nd.array", kind="docs") == "1 result"
    assert page.inner_text("h2") == f"deploying docs (example/demo@{sample.renamed[:10]})"


def test_mail_stays_text_and_addresses_are_masked(sample, site, page):
    for shown in (sample.hostile, "demo#1"):
        visit(page, site, show=shown)
        assert HOSTILE in page.inner_text("#results")
        assert page.locator("#results img, #results script").count() == 0
    assert "Write to br...@example.org" in page.inner_text("#results")
    assert HOSTILE in visit(page, site, path=f"*{HOSTILE}")
    assert page.evaluate("window.pwned") is None


def test_a_rare_symbol_loads_a_small_share_of_the_files(site, page):
    loaded = []
    page.on("request", note := lambda request: loaded.append(request.url))
    assert visit(page, site, symbol="größe") == "1 result"
    page.remove_listener("request", note)
    assert all(url.startswith("file://") for url in loaded)
    assert len(loaded) < 25 < len(list(site.rglob("*.js"))) / 10


def test_a_site_of_a_query_holds_only_its_results(sample, tmp_path, page):
    export_site(sample.snapshot, tmp_path / "some", "author:ipek")
    assert visit(page, tmp_path / "some", words="cache") == "1 result"
    assert site_rows(page, {"path": "tests"}) == [[sample.renamed, [1]]]
    export_site(sample.snapshot, tmp_path / "none", "author:nobody")
    assert visit(page, tmp_path / "none", words="cache").startswith("Nothing matches")


def test_a_missing_file_is_named(site, tmp_path, page):
    shutil.copytree(site, tmp_path / "copy", ignore=shutil.ignore_patterns("author"))
    assert "data/author/index.js is missing" in visit(page, tmp_path / "copy", author="ada")


def test_a_generated_page_may_be_cut_at_any_line(folder, tmp_path):
    repo = Repo(tmp_path / "docs")
    shas = [repo.commit("Build", {f"doxygen/{n}.html": f"<p>{n}</p>\n"}) for n in range(8)]
    whole = repo.mail(shas[0]).partition(b"\n\n")[2].count(b"\n")
    mails = [repo.mail(sha, max_lines=whole - n) for n, sha in enumerate(shas)]
    assert export_site(add_mails(folder, mails), tmp_path / "site") == 8


def test_a_huge_diff_is_searched_whole_and_shown_in_part(sample, tmp_path, page, monkeypatch):
    monkeypatch.setattr("webapp.site.build.LONGEST_DIFF", 400)
    export_site(sample.snapshot, tmp_path / "site", "line_89")
    assert visit(page, tmp_path / "site", symbol="line_89") == "1 result"
    assert "too long to show" in page.inner_text(".file")
    assert 1 < page.locator("tr").count() < 30


def test_further_pages_and_files_can_be_reached(folder, tmp_path, page):
    repo = Repo(tmp_path / "demo")
    wide = repo.mail(repo.commit("Add five files", {f"{n}.py": "x\n" for n in range(5)}))
    mails = [letter(f"Mail {n}", "Hello\n") for n in range(20)]
    export_site(add_mails(folder, [wide, *mails]), tmp_path / "site")
    assert visit(page, tmp_path / "site") == "21 results"
    page.click("text=2 more files")
    page.wait_for_selector("text=4.py")
    page.click(".pager >> text=Next")
    page.wait_for_selector("text=Page 2 of 2")
    assert page.locator(".result").count() == 1
