"""The Releases pages."""

from tests.web.reading import read
from webapp.app import create_app
from webapp.pages import releases


def names(page):
    return page.css(".module > ul > li > div > a::text").getall()


def test_a_release_leads_to_its_changes_and_those_to_histories_and_commits(client):
    listed = read(client, "/releases")
    assert listed.css(".releases .name::text").getall()[:3] == ["main", "v0.4.0", "v0.3.0"]
    newest = listed.css(".releases li")[1]
    page = read(client, newest.css("a::attr(href)").get())
    assert page.css(".title .tag::text").getall() == newest.css(".tag::text").getall() != []
    assert page.css("h2::text").getall() == ["Breaking changes", "Deprecated", "Added"]
    assert "loom.contrib.timer" in page.css(".module details a::text").getall()
    assert page.css(".line mark::text").getall() == ["target_host", "host"]
    for url in page.css("main a::attr(href)").getall():
        assert client.get(url).status_code == 200, url
    assert client.get("/changes.md?from=0.3&to=0.4").text.startswith("# API changes in loom")


def test_pages_have_each_entry_once(client, monkeypatch):
    whole = names(read(client, "/changes?from=0.1"))
    monkeypatch.setattr(releases, "PAGE_SIZE", 7)
    paged, url = [], "/changes?from=0.1"
    while url:
        page = read(client, url)
        paged += names(page)
        url = page.xpath("//a[.='Next']/@href").get()
    assert paged == whole
    assert len(whole) > 14
    assert client.get("/changes?from=0.1&page=99").status_code == 404


def test_without_a_mirror_the_pages_say_how_to_get_one(sample_mail):
    client = create_app(sample_mail.folder).test_client()
    assert "patchtrail fill" in client.get("/releases").text
    refused = client.get("/changes?from=0.1")
    assert (refused.status_code, "patchtrail fill" in refused.text) == (400, True)
