import time
from urllib.parse import urldefrag, urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st
from parsel import Selector

from indexer.search.search import search
from indexer.store import coverage
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail
from tests.repos import letter
from tests.web.conftest import HOSTILE_ID, LONG_ID, TWIN_ID, WIDE_ID
from tests.web.reading import link, read, texts
from webapp.app import create_app
from webapp.pages.form import SearchForm


def total(page):
    return int(texts(page, "h1")[0].split()[0])


def test_every_link_from_the_main_pages_leads_somewhere(client):
    starts = ["/", "/status", "/help", "/search?q=loom_vm&answer=1", "/history?pr=8"]
    starts += ["/thread?id=loom%236", link(read(client, "/search?q=%2311"), "Rename loom_vm")]
    urls = {urljoin(at, url) for at in starts for url in read(client, at).xpath("//@href").getall()}
    assert len(urls) > 100
    for url in (url for url in urls if url.startswith("/")):
        with client.get(urldefrag(url).url) as reply:
            assert reply.status_code == 200, url
            if anchor := urldefrag(url).fragment:
                assert Selector(reply.text).css(f"#{anchor}"), url


def test_the_examples_on_the_home_page_find_something(client):
    examples = read(client, "/").css(".examples a::attr(href)").getall()
    assert len(examples) == 6
    for url in examples[:2]:
        assert client.get(f"/api{url}&answer=1").json["answer"]["state"] == "renamed"
    assert all(total(read(client, url)) > 0 for url in examples)


@pytest.mark.parametrize("query", ["", "NDArray OR ICHECK", "loom -path:docs"])
def test_a_facet_or_a_bar_gives_as_many_results_as_it_says(client, query):
    page = read(client, "/search", q=query)
    counts = [(a, texts(a, "span")[1]) for a in page.css(".facets li a")]
    counts += [(a, a.attrib["aria-label"].split()[-2]) for a in page.css(".chart .bar")]
    assert len(counts) > 8
    for choice, count in counts:
        assert total(read(client, choice.attrib["href"])) == int(count)


@pytest.mark.parametrize(
    ("fields", "query"),
    [
        ({"q": "a OR b", "path": "my dir/"}, '(a OR b) path:"my dir/"'),
        ({"q": "-test", "symbol": "a::b"}, "-test symbol:a::b"),
        ({"q": "x OR", "from": "2025"}, "(x or) date:2025.."),
        ({"from": "4 July 2025", "to": "2026"}, 'date:"4 July 2025..2026"'),
        ({"q": "a OR b", "to": "2026", "from": "2026"}, "(a OR b) date:2026"),
        ({"q": "a OR b", "sort": "best"}, "a OR b sort:best"),
        ({"q": "a sort:oldest", "sort": "best"}, "a sort:oldest"),
    ],
)
def test_the_fields_narrow_whatever_is_in_the_box(fields, query):
    assert SearchForm.read(fields).query == query


TYPED = st.lists(
    st.sampled_from([*'"()-*/.:#\\ \0é', "OR", "NOT", "loom", "path:", "date:", "sort:", "2025"]),
    max_size=6,
).map("".join)


@given(st.dictionaries(st.sampled_from(["q", "path", "symbol", "from", "pr", "name"]), TYPED))
def test_nothing_that_can_be_typed_breaks_a_page(client, arguments):
    for page in "/search", "/history", "/feed.atom", "/answer", "/api/history":
        assert client.get(page, query_string=arguments).status_code in (200, 204, 400), page


def test_folded_results_are_counted_and_one_click_away(client, sample):
    page = read(client, "/search", q="loom_vm OR kv_cache")
    folds = page.css(".fold a")
    counts = [int(text.split()[0]) for text in texts(page, ".fold a")]
    assert {"doc", "discussion"} == {text.split()[1].rstrip("s") for text in texts(page, ".fold a")}
    assert len(page.css(".result")) + sum(counts) == search(sample, "loom_vm OR kv_cache").total
    assert [len(read(client, a.attrib["href"]).css(".result")) for a in folds] == counts
    assert len(read(client, link(page, "List the folded")).css(".result")) == total(page)


def test_paging_keeps_the_search_and_loses_nothing(awkward_client):
    first = read(awkward_client, "/search", path="step.c", sort="oldest")
    second = read(awkward_client, link(first, "Next"))
    assert len({*texts(first, "h3"), *texts(second, "h3")}) == 25
    assert link(second, "Next") is None
    assert "There is no page 9" in read(awkward_client, "/search?path=step.c&page=9").get()


def test_a_lower_bound_and_a_stopped_search_say_so(awkward_client, monkeypatch):
    monkeypatch.setattr("webapp.pages.results.EFFORT", 0)
    page = read(awkward_client, "/search", q='"step("')
    assert texts(page, "h1") == ["At least 21 results"]
    assert texts(page, ".most") == ["(at most 25)"]
    assert texts(read(awkward_client, link(page, "Count exactly")), "h1") == ["25 results"]
    monkeypatch.setattr("indexer.search.search.MAX_CHECKED_TEXT", 5000)
    assert "stopped at its limit" in read(awkward_client, "/search", q='"step("').get()


def test_no_hits_suggest_what_to_loosen_and_a_bad_date_keeps_the_form(client):
    page = read(client, "/search", q="NDArray", path="include")
    assert "NDArray 2 results · without path:include" in texts(page, ".suggestions li")
    page = read(client, "/search", 400, q="NDArray", to="03/04/2026")
    assert "ambiguous" in texts(page, ".error")[0]
    assert page.css("#q::attr(value)").get() == "NDArray"


@pytest.mark.parametrize(("name", "commit"), [("value_5990", LONG_ID), ("call_398", WIDE_ID)])
def test_a_link_to_a_line_lands_on_it_in_a_page_of_bounded_size(awkward_client, name, commit):
    url = read(awkward_client, "/search", symbol=name).css("a.line::attr(href)").get()
    page = read(awkward_client, url)
    assert commit in url
    assert name in texts(page, f"#{urldefrag(url).fragment}")[0]
    assert len(page.css("tr")) < 4500


def test_files_can_be_filtered_by_path_or_by_the_search(awkward_client):
    filtered = read(awkward_client, f"/commit/{WIDE_ID}", filter="F039")
    assert len(filtered.css(".file")) == len(filtered.css(".branches a")) == 10
    more = link(read(awkward_client, "/search", path="d3/"), "54 more matching files")
    assert {path[:3] for path in texts(read(awkward_client, more), ".path")} == {"d3/"}


def test_a_shared_id_offers_both_commits(awkward_client):
    urls = read(awkward_client, f"/commit/{TWIN_ID}").css("h3 a::attr(href)").getall()
    assert sorted(urls) == [f"/commit/demo@{TWIN_ID}", f"/commit/fork@{TWIN_ID}"]
    assert texts(read(awkward_client, urls[0]), "h1") == ["Twin"]


def test_a_link_to_a_late_mail_finds_its_page(awkward_client):
    url = link(read(awkward_client, "/search", q="remark_53"), "commented")
    assert "remark_53" in texts(read(awkward_client, url), "#m53")[0]


def test_a_commit_links_to_what_belongs_with_it(client):
    def facts(number):
        url = read(client, "/search", q=f"pr:{number}").css("h3 a::attr(href)").get()
        return texts(read(client, url), ".facts dt")

    assert {"Discussion", "First release"} <= {*facts(6)}
    assert "Reverted by" in facts(8) and "Reverts" in facts(9)
    assert "Same patch" in facts(10) and "Deployed by" in facts(11)
    assert "Elsewhere" not in facts(11)  # the sample is not an Apache project


def test_mail_stays_text_and_addresses_are_masked_outside_diffs(awkward_client):
    found = read(awkward_client, "/search?q=hostile+OR+alert&all=1")
    commit, thread = (read(awkward_client, u) for u in found.css("h3 a::attr(href)").getall())
    for page in found, commit, thread:
        assert "<script>alert(1)</script>" in texts(page, "main")[0]
        assert not page.xpath("//main//script | //main//img | //@*[starts-with(name(), 'on')]")
        assert all(
            u.startswith(("/", "#", "?", "https://")) for u in page.xpath("//@href").getall()
        )
        assert "marsh@" not in page.get() and "reed@" not in page.get()
    assert commit.css(".message a::attr(href)").getall() == ["https://example.org/a?b=1&c=2"]
    assert "Bo Marsh <bo...@example.org>" in texts(commit, ".message")[0]
    assert "hostile('x@example.org')" in texts(commit, ".diff")[0]
    assert b"marsh@" not in awkward_client.get(f"/commit/{HOSTILE_ID}.patch").data


def test_an_empty_index_a_crawl_and_its_gaps_explain_themselves(folder):
    def page(url):
        return read(create_app(folder).test_client(), url)

    add_mails(folder, [])
    assert "patchtrail import" in texts(page("/"), ".empty")[0]
    now = int(time.time())
    crawl = coverage.CrawlState(now, now, "http://127.0.0.1:9", months_done=2, months_total=9)
    month = coverage.MonthState(
        "commits@demo.example.org", "2024-03", missing={"abc": "timed out"}, checked=now
    )
    with Store(folder) as store:
        coverage.save_crawl(store, crawl)
        assert page("/").css("progress[value='2'][max='9']")
        crawl.finished, crawl.unreachable, crawl.errors = now, True, ["Connection refused"]
        coverage.save_crawl(store, crawl)
        coverage.save_month(store, month)
    add_mails(folder, [commit_mail("First", {})])
    results = page("/search?q=first")
    assert "cannot be reached" in texts(results, ".warning")[0]
    assert (
        "1 month (2024-02). Mail is missing from 1 month (2024-03)"
        in texts(results, ".coverage")[0]
    )
    problems = texts(page("/status"), ".problems")[0]
    assert "Connection refused" in problems and "abc timed out" in problems


def test_a_thread_without_dates_reads_well(folder):
    add_mails(folder, [letter("Hello", "Some words", headers={"Date": None})])
    client = create_app(folder).test_client()
    page = read(client, link(read(client, "/search"), "Hello"))
    assert "1 mail" in texts(page, ".meta span")
    assert texts(page, ".file-head .soft") == ["wrote", "at an unknown time"]


def test_an_author_known_only_by_address_is_shown_but_not_linked(folder):
    mails = [commit_mail("Bare", {}, author="bo.marsh@example.org"), commit_mail("Named", {})]
    add_mails(folder, [*mails, letter("Hello", "Some words", sender="bo.marsh@example.org")])
    client = create_app(folder).test_client()
    found = read(client, "/search?all=1")
    pages = [found, *(read(client, link(found, title)) for title in ("Bare", "Hello"))]
    assert all("bo...@example.org" in texts(page, "main")[0] for page in pages)
    urls = {url for page in pages for url in page.css("a[href*='author:']::attr(href)").getall()}
    assert {total(read(client, url)) for url in urls} == {1}
