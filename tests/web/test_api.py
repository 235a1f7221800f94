import csv
import io
import time

import feedparser
import msgspec
import pytest

from indexer.answers import search
from indexer.limits import DOWNLOADS_AT_ONCE
from indexer.status import shortfall
from indexer.store import coverage
from indexer.store.store import Store
from tests.indexes import add_mails, commit_mail, everything, listing_mail, made_up_id
from tests.repos import letter
from tests.web.conftest import HOSTILE_ID, TWIN_ID
from webapp.app import create_app


def test_search_gives_what_the_search_function_gives(client, sample):
    expected = search(sample, "loom_vm", limit=2, page=2, excerpts=False)
    reply = client.get("/api/search?q=loom_vm&limit=2&page=2&excerpts=0")
    assert len(expected.results) == 2
    expected.notes = shortfall(sample).notes()
    assert reply.data == msgspec.json.encode(expected)


def test_the_answer_facets_and_exact_totals_come_when_asked_for(client, awkward_client):
    assert client.get("/api/search?q=loom_vm").json["answer"] is None
    full = client.get("/api/search?q=loom_vm&answer=1&facets=1").json
    assert "vm" in [event["to"] for event in full["answer"]["events"]]
    assert sum(month["count"] for month in full["facets"]["months"]) == full["total"]
    url = '/api/search?q="step("&limit=2'
    assert awkward_client.get(url).json["total_exact"] is False
    exact = awkward_client.get(f"{url}&exact=1").json
    assert (exact["total"], exact["total_exact"]) == (25, True)


def test_no_limit_gives_every_file_up_to_a_cap(awkward_client, monkeypatch):
    url = "/api/search?q=subject:wide&limit=0&excerpts=0"
    assert len(awkward_client.get(url).json["results"][0]["files"]) == 400
    monkeypatch.setattr("webapp.api.MAX_UNPAGED", 300)
    assert "/export.jsonl?q=subject:wide" in awkward_client.get(url).json["error"]


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/api/search?q=date:03/04/2026", 400, "ambiguous"),
        ("/api/search?q=" + "a" * 5000, 400, "limit of 4000"),
        ("/api/search?limit=-1", 400, "limit"),
        ("/api/search?page=0", 400, "page"),
        ("/api/search?page=" + "9" * 5000, 400, "page"),
        ("/api/history", 400, "name"),
        ("/api/history?name=x&kind=pr", 400, "number"),
        ("/api/complete?prefix=a&kind=colour", 400, "symbol, path, author"),
        ("/api/commit/fffffff", 404, "fffffff"),
        (f"/api/commit/{TWIN_ID}", 404, "fork@"),
        ("/api/thread?id=demo%23999", 404, "demo#999"),
        ("/api/nothing", 404, "not found"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_are_json_and_name_the_cause(awkward_client, url, status, cause):
    reply = awkward_client.get(url)
    assert (reply.status_code, reply.json["status"]) == (status, status)
    assert cause in reply.json["error"]


def test_commit_thread_history_completion_and_status(client):
    landed = client.get("/api/history?name=%236").json["events"][0]
    commit = client.get(f"/api/commit/{landed['commit'][:8]}?diffs=1").json
    assert commit["subject"] == "[VM] Add a paged KV cache (#6)"
    assert "+class PagedKVCache {" in commit["files"][0]["diff"]
    thread = client.get("/api/thread", query_string={"id": commit["related"]["discussion"]["id"]})
    assert [mail["action"] for mail in thread.json["mails"]][::3] == ["opened", "merged"]
    completions = client.get("/api/complete?kind=symbol&prefix=pagedk").json["completions"]
    assert completions[0]["value"] == "PagedKVCache"
    commits = client.get("/api/search?q=is:commit").json["total"]
    assert client.get("/api/status").json["commits"] == commits > 0


def test_health_fails_without_an_index_and_when_the_data_is_stale(folder):
    client = create_app(folder).test_client()
    assert client.get("/healthz").status_code == 503
    assert "reindex" in client.get("/api/search").json["error"]
    assert "The index cannot be read" in client.get("/").text
    add_mails(folder, [commit_mail("First", {})])
    assert client.get("/healthz").status_code == 200
    long_ago = int(time.time()) - 10 * 3600
    with Store(folder) as store:
        crawl = coverage.CrawlState(long_ago, long_ago, finished=long_ago, last_success=long_ago)
        coverage.save_crawl(store, crawl)
    reply = client.get("/healthz")
    assert (reply.status_code, reply.json["stale"]) == (503, True)


def test_a_feed_parses_and_is_newest_first_whatever_the_query_says(client):
    reply = client.get("/feed.atom?q=symbol:ICHECK+sort:oldest")
    feed = feedparser.parse(reply.data)
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert feed.entries[0].title == "[Support] Prefix macros (#14)"
    assert "<pre>-#define ICHECK(condition)" in feed.entries[0].content[0].value
    assert len({entry.id for entry in feed.entries}) == len(feed.entries) > 1
    assert client.get(feed.entries[0].link).status_code == 200
    again = client.get(reply.request.url, headers={"If-None-Match": reply.headers["ETag"]})
    assert again.status_code == 304


def test_hostile_mail_stays_text_in_a_feed(awkward_client):
    data = awkward_client.get("/feed.atom?q=hostile+OR+alert+OR+%01").data
    feed = feedparser.parse(data, sanitize_html=False)
    assert not feed.bozo
    entry = next(entry for entry in feed.entries if HOSTILE_ID in entry.link)
    assert "&lt;script&gt;" in entry.content[0].value
    assert not any("<script" in entry.content[0].value for entry in feed.entries)


def test_downloads_hold_every_result(awkward_client):
    def download(format, query="path:step.c"):
        with awkward_client.get(f"/export.{format}?q={query}") as reply:
            return reply.status_code, reply.text

    assert len(download("jsonl")[1].splitlines()) == 25
    assert len(list(csv.DictReader(io.StringIO(download("csv")[1])))) == 25
    assert download("mbox")[1].count("\nMessage-ID: ") == 25
    assert {download("csv", "date:never")[0] for _ in range(DOWNLOADS_AT_ONCE + 1)} == {400}


def test_downloads_leave_threads_for_searching(awkward_client):
    running = [awkward_client.get("/export.csv") for _ in range(DOWNLOADS_AT_ONCE)]
    assert awkward_client.get("/export.csv").status_code == 429
    for reply in running:
        reply.close()
    with awkward_client.get("/export.csv") as reply:
        assert reply.status_code == 200


def test_a_feed_entry_keeps_its_id_when_the_full_mail_arrives(folder):
    def entry():
        client = create_app(folder).test_client()
        (only,) = feedparser.parse(client.get("/feed.atom?q=is:commit").data).entries
        return only

    sha = made_up_id("Fix")
    add_mails(folder, [listing_mail(sha[:9], "Fix", date="2024-01-10", branch="main")])
    listed = entry()
    add_mails(folder, [commit_mail("Fix", {"a.py": ([], ["fix"])})])
    assert (entry().id, entry().link.endswith(sha)) == (listed.id, True)


def test_a_feed_tells_a_removed_match_from_a_removed_file(folder):
    add_mails(folder, [commit_mail("Fix", {"pool.py": (["alloc()"], ["take()"])})])
    feed = feedparser.parse(create_app(folder).test_client().get("/feed.atom?q=alloc").data)
    assert "<b>pool.py</b> (file modified): match removed" in feed.entries[0].content[0].value


@pytest.mark.parametrize(
    ("message_id", "is_linked"),
    [
        ("<20240110.1-1-carol.reed@example.org>", False),
        ("<carol.reed@apache.org>", False),
        ("<carol.reed%40example.org@mail.apache.org>", False),
        ("<170488.12345@gitbox2-he-fi.apache.org>", True),
    ],
)
def test_an_archive_link_shows_no_address(folder, message_id, is_linked):
    headers = {"Message-ID": message_id}
    mail = letter("Hello", "Hi\n", list_address="commits@demo.apache.org", headers=headers)
    (thread,) = everything(add_mails(folder, [mail]))
    client = create_app(folder).test_client()
    for page in ("/thread", "/api/thread"):
        text = client.get(page, query_string={"id": thread.id}).text
        assert ("lists.apache.org/thread/" in text, "carol.reed" in text) == (is_linked, False)
