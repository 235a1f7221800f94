"""The results page: its chart, its links, its answer and its notices."""

import time
from urllib.parse import urlencode

import pytest
from parsel import Selector

from indexer.answers import search
from indexer.folder import DataFolder
from indexer.store import coverage
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail
from tests.web.reading import link, read, texts
from webapp.app import create_app
from webapp.pages.chart import histogram, narrowing

DAYS = ["2023-12-05", "2023-12-25", "2024-01-05", "2024-01-25", "2024-03-05", "2024-03-25"]


def chart_of(counts):
    return Selector(str(histogram(counts, narrowing("/search"))))


def labels(page):
    return page.css(".bar::attr(aria-label)").getall()


def days_found(client, url):
    return texts(read(client, url), ".result h3")[::-1]


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("dated"))
    add_mails(folder, [commit_mail(day, {}, date=day) for day in DAYS])
    return create_app(folder).test_client()


@pytest.mark.parametrize(
    "dates",
    [
        {"from": "2023-12-20", "to": "2024-03-10"},
        {"from": "20 December 2023", "to": "10 March 2024"},
        {"q": "date:2023-12-20..2024-03-10"},
    ],
)
def test_no_link_of_a_chart_leaves_the_dates_that_were_asked_for(dated, dates):
    chart = read(dated, "/search", **dates).css(".chart")
    assert labels(chart) == ["Dec 2023: 1 result", "Jan 2024: 2 results", "Mar 2024: 1 result"]
    assert texts(chart, ".tick") == ["Dec", "2024", "Feb", "Mar"]
    found = [days_found(dated, url) for url in chart.css("a::attr(href)").getall()]
    assert found == [DAYS[1:2], DAYS[2:4], DAYS[4:5], DAYS[2:5]]


def test_one_month_is_told_by_day(dated):
    chart = read(dated, "/search?from=2024-01&to=2024-01").css(".chart")
    assert labels(chart) == ["5 Jan 2024: 1 result", "25 Jan 2024: 1 result"]
    assert texts(chart, ".caption") == ["Jan 2024: up to 1 result a day"]
    assert days_found(dated, chart.css(".bar")[1].attrib["href"]) == ["2024-01-25"]


def test_a_wild_date_does_not_make_thousands_of_bars():
    chart = chart_of({"1970-01": 1, "2025-06": 3, "2025-07": 4, "9999-12": 1})
    assert labels(chart) == ["1970: 1 result", "2025: 7 results", "9999: 1 result"]


@pytest.mark.parametrize(
    ("first", "years"), [("2016-06", range(2017, 2028)), ("2013-06", range(2014, 2027, 2))]
)
def test_only_as_many_years_are_labelled_as_have_room(first, years):
    assert texts(chart_of({first: 1, "2027-01": 1}), ".tick") == [str(year) for year in years]


def test_an_exact_count_lasts_from_page_to_page(awkward_client, monkeypatch):
    monkeypatch.setattr("webapp.pages.results.EFFORT", 0)
    second = read(awkward_client, "/search", q='"step("', exact=1, page=2)
    first = read(awkward_client, link(second, "Previous"))
    assert texts(first, "h1") == ["25 results"]
    assert texts(read(awkward_client, link(first, "Oldest")), "h1") == ["25 results"]


def test_the_order_that_was_chosen_last_holds(dated):
    typed = read(dated, "/search", q="is:commit sort:oldest", sort="newest")
    assert texts(typed, ".result h3") == DAYS
    assert days_found(dated, link(typed, "Newest")) == DAYS


def test_results_wait_for_their_answer_only_if_asked_to(client):
    def parts(query, **arguments):
        page = read(client, "/search", q=query, **arguments)
        return bool(page.css(".answer .summary")), bool(page.css("[data-answer]"))

    assert parts("symbol:ICHECK") == (False, True)
    assert parts("symbol:ICHECK", answer=1) == (True, False)
    # No room is left for the answer to a word of prose.
    assert parts("the") == (False, False)


def test_a_path_with_dates_is_a_listing_with_no_answer(sample):
    assert search(sample, "path:src/vm", with_answer=True).answer
    assert search(sample, "path:src/vm date:2025", with_answer=True).answer is None


def test_a_failed_crawl_shows_wherever_one_searches_though_an_earlier_one_went_well(folder):
    add_mails(folder, [commit_mail("First", {})])
    now = int(time.time())
    failed = coverage.CrawlState(now, now, finished=now, errors=["HTTP 403."], last_success=now)
    with Store(folder) as store:
        coverage.save_crawl(store, failed)
    client = create_app(folder).test_client()
    for url in "/", "/search?q=first", "/notices", "/status":
        assert "HTTP 403." in texts(read(client, url), ".notice.warning")[0]


def test_facets_offer_each_choice_once_and_only_where_one_narrows(folder):
    names = ["Ada Quill", "Ada Quill", "Bo Marsh", "Quill"]
    mails = [
        commit_mail(f"Step {n}", {"a.c": ([], ["x" if n < 3 else "y"])}, author=name)
        for n, name in enumerate(names)
    ]
    client = create_app(add_mails(folder, mails).folder).test_client()
    page = read(client, "/search?q=added:x")

    assert texts(page, ".facet h2") == ["Author"]
    assert texts(page, ".facet li span:first-child") == ["Ada Quill", "Bo Marsh"]
    assert "Quill" in texts(read(client, "/search?q=step"), ".facet li span:first-child")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("https://example.org/demo/loom/pull/14", 14),
        ("demo/loom#14 repo:loom", 14),
        ("https://example.org/demo/loom/blob/main/include/loom/runtime/buffer.h#L2", 25),
        ("src/vm/machine.cc:42:7", 14),
        ("loom.nd.array(data, device)", 12),
        ("`ICHECK`", 14),
        ("import loom.contrib.timer", 21),
        ("loom.runtime.Module.save", 20),
        ("AttributeError: 'loom.runtime.Module' object has no attribute 'save'", 20),
    ],
)
def test_a_paste_that_no_commit_has_lists_the_commits_of_its_subject(client, text, number):
    page = read(client, f"/search?{urlencode({'q': text, 'answer': 1})}")

    assert texts(page, ".pasted code") == [text]
    assert f"(#{number})" in " ".join(texts(page, ".answer ~ .results h3"))


@pytest.mark.parametrize(
    "text", ['"loom.runtime.Module.save"', "demo/loom#14 author:nobody", "symbol:ICHECK date:1999"]
)
def test_quotes_and_qualifiers_hold_though_there_is_an_answer(client, text):
    page = read(client, f"/search?{urlencode({'q': text})}")

    assert texts(page, ".answer ~ .heading h1") == ["No results"]


def test_the_status_explains_only_the_states_that_it_shows(client):
    assert texts(read(client, "/status"), ".legend span") == ["imported or from git, not crawled"]


def test_a_slip_in_a_member_keeps_the_case_that_was_typed(folder):
    files = {"a.py": ([], ["Array(Array)", "nd.array"])}
    found = search(add_mails(folder, [commit_mail("Add", files)]), "nd.arary")

    assert found.suggestions[0].query == "nd.array"


def test_warming_up_reads_what_the_first_results_would_wait_for(sample, tmp_path):
    shared = create_app(sample.folder).extensions["patchtrail"]
    shared.warm_up()
    assert {"paths", "authors"} <= vars(shared.latest.get()).keys()
    # A folder with no index is left for the first request to explain.
    create_app(DataFolder(tmp_path)).extensions["patchtrail"].warm_up()
