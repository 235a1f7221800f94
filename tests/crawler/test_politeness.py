import time
from dataclasses import replace
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.archive import Reply, StandIn, faults


def pauses(archive):
    return [later.time - earlier.time for earlier, later in pairwise(archive.log)]


@pytest.mark.parametrize(("delay", "crawl_delay"), [(0.2, 0.01), (0, 0.2)])
def test_the_longer_of_the_delay_and_crawl_delay_is_kept(crawls, archive, delay, crawl_delay):
    archive.robots = f"User-agent: *\nCrawl-delay: {crawl_delay}\n"
    assert crawls.run(settings={"delay": delay}, since="2024-03").requests == 4
    assert min(pauses(archive)) >= 0.2


def test_every_request_names_the_product_and_the_contact(crawls, archive):
    crawls.run(settings={"contact": "me@example.org"})
    [agent] = {entry.headers["User-Agent"] for entry in archive.log}
    assert agent.startswith("Patchtrail/") and agent.endswith("; me@example.org)")


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        (Reply(b"User-agent: *\nDisallow: /api/\n"), "robots.txt forbids"),
        (Reply(b"\xef\xbb\xbfUser-agent: patchtrail\nDisallow: /\n"), "robots.txt forbids"),
        (Reply(b"User-agent: *\nCrawl-delay: 86400\n"), "86400 s between requests"),
        (faults.SERVER_ERROR, "robots.txt, so nothing was crawled: HTTP 500"),
        (Reply(status=403), "HTTP 403"),
        (faults.slow_down(503), "HTTP 503"),
        (faults.BAN_PAGE, "an HTML page came instead"),
        (faults.half_a_body, "cut short"),
        (faults.redirect("/robots.txt"), "robots.txt"),
    ],
)
def test_a_forbidding_or_unreadable_robots_txt_is_not_permission(crawls, archive, robots, cause):
    archive.stage("robots", robots)
    [error] = crawls.run().errors
    assert cause in error
    assert archive.requests("/api/") == []
    assert len(archive.log) <= 4


def test_robots_txt_is_not_fetched_from_another_host(crawls, archive):
    with StandIn() as elsewhere:
        archive.stage("robots", faults.redirect(f"{elsewhere.url}/robots.txt"))
        assert "redirects out of the archive" in crawls.run().summary
        assert (archive.requests("/api/"), elsewhere.log) == ([], [])


def in_two_seconds(reply):
    return faults.slow_down(503, formatdate(time.time() + 2, usegmt=True))


@pytest.mark.parametrize(
    ("path", "fault"),
    [
        ("mbox", faults.slow_down(429, 1)),
        ("robots", faults.slow_down(503, 1)),
        ("quick", in_two_seconds),
    ],
)
def test_retry_after_is_honoured(crawls, archive, path, fault):
    archive.stage(path, fault, times=1)
    assert crawls.assert_completes().requests == 9
    refused = archive.requests().index(archive.requests(path)[0])
    assert pauses(archive)[refused] >= 1


def test_a_lasting_429_ends_the_crawl_after_growing_pauses(crawls, archive):
    archive.stage("mbox", faults.slow_down(429))
    report = crawls.run(scrapy={"RETRY_BACKOFF": 0.1})
    assert report.errors == (
        "The archive answers HTTP 429. Try again later.",
        "3 months left for the next crawl, from commits@demo.example.org 2024-03.",
    )
    assert len(archive.log) == 6
    assert pauses(archive)[-2] >= 0.1 and pauses(archive)[-1] >= 0.2
    crawls.assert_recovers()


def test_a_lasting_503_ends_the_crawl(crawls, archive):
    archive.stage("mbox|source", faults.slow_down(503))
    assert "The archive answers HTTP 503" in crawls.run().summary
    assert len(archive.log) == 3 + 4 + 3


def test_a_long_retry_after_ends_the_crawl_and_is_recorded(crawls, archive):
    archive.stage("mbox", faults.slow_down(503, 7200))
    assert "asks for a pause of 7200 s" in crawls.run().summary
    assert len(archive.requests("mbox")) == 1
    assert crawls.state().retry_at >= crawls.state().started + 7200
    archive.heal()
    for _ in range(2):
        assert "asked not to be crawled before" in crawls.run().summary
    assert archive.log == []


def test_a_403_ends_the_crawl(crawls, archive):
    archive.stage("mbox", replace(faults.BAN_PAGE, status=403))
    assert "refuses us (HTTP 403" in crawls.run().summary
    assert len(archive.log) == 4
