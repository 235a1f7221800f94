import feedparser
import pytest

from indexer.errors import BadInput
from tests.web.reading import read
from webapp.app import create_app

PUBLIC = {"public_url": "https://trail.example.org/tools/tvm/"}


@pytest.mark.parametrize(
    ("options", "trusted", "refused"),
    [
        ({}, ["localhost:8000", "127.0.0.1", "[::1]:80", "LOCALHOST."], ["192.0.2.7", "<b>"]),
        (PUBLIC, ["trail.example.org", "localhost"], ["trail.example.org.example.com"]),
        ({"host": "0.0.0.0"}, ["192.0.2.7:8000", "[2001:db8::1]"], ["localhost.example.com"]),
        ({"host": "box.example.org"}, ["box.example.org:1"], ["example.org"]),
    ],
)
def test_host_is_checked(sample, options, trusted, refused):
    client = create_app(sample.folder, **options).test_client()
    for name in trusted + refused:
        reply = client.get("/healthz", environ_overrides={"HTTP_HOST": name})
        assert reply.status_code == (200 if name in trusted else 400), name
        assert name in trusted or "--public-url http://" in reply.text


def test_a_prefix_works_whether_or_not_the_proxy_strips_it(sample):
    client = create_app(sample.folder, **PUBLIC).test_client()
    page = read(client, "/tools/tvm/search?q=loom_vm")
    assert page.get() == read(client, "/search?q=loom_vm").get()
    urls = page.xpath("//@href | //@src | //@action | //@data-answer").getall()
    assert {url for url in urls if not url.startswith("/tools/tvm/")} == {"#main"}
    assert client.get("/tools/tvm").status_code == 200
    assert client.get(page.css("link[rel=stylesheet]::attr(href)").get()).mimetype == "text/css"
    entry = feedparser.parse(client.get("/feed.atom").data).entries[0]
    assert entry.link.startswith("https://trail.example.org/tools/tvm/commit/")


@pytest.mark.parametrize(
    "url", ["example.org", "ftp://example.org", "http://[", "http://a/b?c", "http://a/history"]
)
def test_a_bad_public_url_is_refused(folder, url):
    with pytest.raises(BadInput, match="--public-url"):
        create_app(folder, public_url=url)


@pytest.mark.parametrize("url", ["/", "/nothing", "/api/status", "/feed.atom"])
def test_every_reply_has_the_policy_and_nothing_can_be_written(client, url):
    headers = client.get(url).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert client.post(url).status_code in (404, 405)
