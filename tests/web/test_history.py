"""A history says the same on the command line, in the API, on its page and on the card."""

import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from indexer.answers import Report, Snapshot, history
from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.history.views import Evidence, EvidenceLine
from tests.commands import run, run_json
from tests.web.browsing import DARK_PHONE, assert_accessible
from tests.web.reading import read
from webapp.app import create_app
from webapp.templating import evidence_lines


def words(selection):
    return " ".join(selection.xpath("string()").get().split())


def link(page, text):
    return page.xpath("//a[contains(., $text)]/@href", text=text).get().partition("#")[0]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("loom.nd.array", ["Write loom.runtime.tensor", "from loom.runtime import tensor"]),
        ("loom.nd.array", ["For example", "Verified in loom at", "The last release that has it"]),
        (
            "loom/runtime/buffer.h",
            ["Write loom/runtime/storage.h", "#include <loom/runtime/storage.h>"],
        ),
        ("loom.runtime.tensor", ["Signature def tensor(", "Every release since v0."]),
        ("enable_tracing", ["No successor was found. The commit says: “"]),
    ],
)
def test_every_surface_says_the_same(sample, client, name, said):
    texts = [
        " ".join(run(sample.folder, "history", name).stdout.split()),
        " ".join(run(sample.folder, "search", name).stdout.split()),
        words(read(client, f"/history?name={name}").css(".answer")),
        words(read(client, f"/answer?q={name}").css(".answer")),
    ]

    for text in texts:
        assert [each for each in said if each not in text] == []
        assert text.count("Write loom") <= 1
    reply = client.get(f"/api/history?name={name}").json
    assert reply == run_json(sample.folder, "history", name) | {"notes": []}


def test_an_answer_from_mail_alone_says_so_and_offers_no_revision(sample_mail):
    page = read(create_app(sample_mail.folder).test_client(), "/history?symbol=ICHECK")

    assert words(page.css(".standing")) == "In loom, not verified against its code"
    assert not page.css(".revision")


def test_many_names_keep_their_order_and_one_bad_name_costs_only_itself(client):
    names = "name=loom.nd.array&name=a*b&name=loom.runtime.tensor"
    found = client.get(f"/api/history?{names}").json["histories"]

    assert [each["state"] for each in found] == ["renamed", "unknown", "present"]
    assert "wildcard" in found[1]["summary"]
    then = client.get(f"/api/history?{names}&at=0.1&repo=loom").json["histories"]
    assert then[0]["state"] == "present"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("at=v9", "The releases of loom are"),
        ("repo=other", "The known ones are"),
        ("limit=-1", "whole number"),
        ("&".join(["name=a"] * 200), "at most 200 names"),
    ],
    ids=["at", "repo", "limit", "names"],
)
def test_a_bad_argument_is_named(client, arguments, cause):
    reply = client.get(f"/api/history?name=x&{arguments}")

    assert reply.status_code == 400
    assert cause in reply.json["error"]


def test_lesser_steps_are_a_link_that_lists_them(client):
    page = read(client, "/history?path=src/vm&limit=1&at=v0.4.0")
    reply = client.get("/api/history?name=src/vm&limit=1&at=v0.4.0").json
    whole = read(client, link(page, "lesser step"))

    assert len(page.css(".timeline > li")) == len(reply["events"])
    assert len(whole.css(".timeline > li")) == len(reply["events"]) + reply["omitted"]
    assert whole.css("#at::attr(value)").get() == "v0.4.0"


def test_each_event_opens_on_its_line_of_the_diff(client):
    urls = read(client, "/history?symbol=loom.nd.array").css(".subject::attr(href)").getall()

    assert len(urls) > 1
    for url in urls:
        path, _, anchor = url.partition("#")
        assert read(client, path).css(f"tr#{anchor}")


def test_a_namesake_is_one_click_away(sample, client):
    other = history(sample, "__init__").others[0]
    card = read(client, "/answer?q=__init__")
    page = read(client, card.css(".namesakes a::attr(href)").get())

    assert words(page.css("h1")) == other.name


@pytest.mark.parametrize(
    ("query", "status"),
    [("build", 204), ("tensor", 204), ("symbol:build", 200), ("build()", 200), ("Tensor", 200)],
)
def test_a_plain_word_is_prose(client, query, status):
    assert client.get(f"/answer?q={query}").status_code == status


def test_it_says_so_while_symbols_are_being_read(sample, tmp_path):
    shutil.copytree(sample.folder.root, tmp_path / "data", ignore=lambda _, names: tables(names))
    snapshot = Snapshot.open(DataFolder(tmp_path / "data"))

    found = history(snapshot, "ICHECK")
    assert Report(found).explanation.endswith("The symbols of loom are still being read.")
    assert not found.verified
    assert "being read" not in history(sample, "ICHECK").summary
    with pytest.raises(QueryError, match="still being read"):
        history(snapshot, "ICHECK", at="v0.1.0")


def tables(names):
    return [name for name in names if name.startswith("symbols-")]


def test_from_completion_to_the_copied_name_and_an_earlier_release(visit, sample):
    page = visit(sample.folder, look=DARK_PHONE)
    impacts = ("minor", "moderate", "serious", "critical")

    page.locator("input[name=q]").press_sequentially("loom.nd.arr")
    expect(page.get_by_role("option").locator("small")).to_have_text(["gone"])
    visit.go("search?q=loom.nd.array&answer=1")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "loom.runtime.tensor"
    assert_accessible(page, impacts)

    page.get_by_text("Whole history").click()
    assert_accessible(page, impacts)
    page.get_by_label("As of").fill("v0.1.0")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".summary")).to_contain_text("loom.nd.array is a function in loom")


@pytest.mark.parametrize("url", ["/answer?q=", "/search?answer=1&q=", "/history?name="])
def test_an_answers_commit_opens_on_the_change_with_the_name_marked(client, url):
    card = read(client, f"{url}loom.nd.array").css(".answer")
    (cause,) = card.xpath(".//p/a[starts-with(., '#')]/@href").getall()

    for target in cause, card.css("a.line::attr(href)").get():
        page = read(client, target)
        assert page.css(f"tr#{target.partition('#')[2]}")
        assert "loom.nd.array" in page.css(".query::text").get()
    assert page.css(".diff mark")
    assert "loom.nd.array" not in card.css(".summary a::text").getall()


@pytest.mark.parametrize(
    ("kind", "after", "shown"),
    [
        ("changed", "take(a, c)", ["take(a, <mark>b</mark>)", "take(a, <mark>c</mark>)"]),
        ("changed", "take(a, b, c…", ["take(a, b)", "take(a, b<mark>, c…</mark>"]),
        ("moved", "  take(a, b)", ["<mark>take</mark>(a, b)"]),
    ],
)
def test_an_event_marks_what_differs_and_shows_a_moved_line_once(sample, kind, after, shown):
    evidence = Evidence("a.py", 0, EvidenceLine(1, "take(a, b)"), EvidenceLine(9, after))
    event = history(sample, "ICHECK").events[0]
    event = replace(event, event=kind, name="take", to=None, evidence=evidence)

    assert [html for _, _, html in evidence_lines(event)] == shown
