from urllib.parse import parse_qs, urldefrag, urlsplit

import pytest

from indexer.folder import DataFolder
from tests.commands import run, run_json
from tests.indexes import add_mails, commit_mail, made_up_id
from tests.repos import notice
from tests.web.conftest import WIDE_ID
from tests.web.reading import link, read, texts
from webapp.app import create_app

MESSAGE = "Grow the pool\n\nSee `pool_size` and https://example.org/pool."
FILES = {
    "a/pool.py": (["pool = 1", "x = 2"], ["def pool(size):", "y = pool(2)"]),
    "b/other.py": (["old"], ["new"]),
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("small"))
    reviews = [("icons/logo@2x.png", ""), ("a/pool.py", "@@ -1 +1 @@\n+pool = 3")]
    notices = [notice(5, "Talk", "A pool remark", review=review) for review in reviews]
    add_mails(folder, [commit_mail(MESSAGE, FILES), *notices])
    return create_app(folder).test_client()


@pytest.fixture(scope="module")
def mirrored_client(mirrored):
    return create_app(mirrored[0]).test_client()


@pytest.mark.parametrize(
    ("query", "lines", "in_prose"),
    [
        ("pool", ["f0L2", "f0R2", "f0R3"], 4),
        ("removed:pool", ["f0L2"], 0),
        ('"pool(2" OR added:new', ["f0R3", "f1R2"], 0),
        ("size -new", ["f0R2"], 1),
        ("def:pool", ["f0L2", "f0R2"], 0),
        ("path:a/", [], 0),
    ],
)
def test_what_the_search_matched_is_marked_and_listed(small, query, lines, in_prose):
    page = read(small, read(small, "/search", q=query).css(".result h3 a::attr(href)").get())
    assert page.xpath("//tr[.//mark]/@id").getall() == lines
    assert page.css("::attr(data-matches)").get("").split() == lines
    assert len(page.css("h1 mark, .message mark, .path mark")) == in_prose
    assert texts(page, ".message") == ["See `pool_size` and https://example.org/pool."]


def test_every_link_within_the_page_keeps_the_search(awkward_client):
    page = read(awkward_client, f"/commit/{WIDE_ID}", q="call_3*", filter="d", view="split")
    inner = [url for url in page.css("main a::attr(href)").getall() if url.startswith("?")]
    assert len(inner) > 100
    assert all(parse_qs(urlsplit(url).query)["q"] == ["call_3*"] for url in inner)
    assert page.css(".tree [type=hidden]::attr(value)").getall() == ["call_3*", "split"]


def test_next_and_previous_need_no_script_and_go_round(small):
    url = f"/commit/{made_up_id(MESSAGE)}"
    page, visited = read(small, url, q="pool"), []
    for step in 1, 1, -1, -1, 1:
        to = page.css(f"[data-step='{step}']::attr(href)").get()
        page = read(small, url + to)
        visited.append((urldefrag(to).fragment, texts(page, ".at")[0]))
    assert [line for line, _ in visited] == ["f0L2", "f0R2", "f0L2", "f0R3", "f0L2"]
    assert [count for _, count in visited] == ["1 of", "2 of", "1 of", "3 of", "1 of"]


@pytest.mark.parametrize("argument", ["line=12", "line=R1x", "open=3", "open=1-2,x", "symbols=x"])
def test_a_bad_argument_is_named(small, argument):
    page = read(small, f"/commit/{made_up_id(MESSAGE)}?file=0&{argument}", 400)
    assert f"“{argument.partition('=')[0]}” must be" in texts(page, "main")[0]


def test_a_thread_marks_matches_and_names_a_file_reviewed_as_a_whole(small):
    page = read(small, link(read(small, "/search", q="pool is:discussion"), "Talk"))
    assert sorted(texts(page, ".strip a")) == ["a/pool.py", "icons/logo@2x.png"]
    assert texts(page, ".strip span") == ["The whole file"]
    assert texts(page, ".message") == ["A pool remark"] * 2
    assert len(page.css(".message mark")) == 2 and len(page.css(".diff mark")) == 1


def test_context_expands_only_where_a_mirror_has_the_file(mirrored, mirrored_client, small):
    url = f"/{mirrored[1]}"
    page = read(mirrored_client, url, filter="pool")
    assert texts(page, ".expand") == [
        *("↑ 20 more", "Show 48 lines"),
        *("↓ 20 more", "↑ 20 more", "Show 45 lines"),
        *("↓ 20 more", "Show 47 lines"),
    ]
    for label in "Show 45 lines", "↑ 20 more":
        page = read(mirrored_client, url + link(page, label))
    assert texts(page, ".expand") == ["↑ 20 more", "Show 28 lines", "↓ 20 more", "Show 47 lines"]
    assert texts(page, "#f2R29 td") == ["29", "29", "# note 28"]
    far = read(mirrored_client, url, file=2, line="R150")
    assert texts(far, "#f2R150 td") == ["152", "150", "# note 144"]
    assert not read(small, f"/commit/{made_up_id(MESSAGE)}").css(".expand")


def test_a_change_inside_a_sought_definition_is_a_match(mirrored, mirrored_client):
    page = read(mirrored_client, f"/{mirrored[1]}", q="def:demo.pool.Pool")
    assert page.css("::attr(data-matches)").get().split() == ["f2L52", "f2R52"]


def test_a_commit_lists_the_symbols_that_it_changed(mirrored, mirrored_client, small):
    folder, url = mirrored
    groups = mirrored_client.get(f"/api/{url}?symbols=2").json["symbols"]
    assert [
        (g["change"], g["count"], [(s["old_name"], s["name"], s["members"]) for s in g["symbols"]])
        for g in groups
    ] == [
        ("removed", 1, [(None, "demo.pool.legacy", 0)]),
        (
            "renamed",
            2,
            [
                ("demo.pool.Pool.take", "demo.pool.Pool.acquire", 0),
                ("demo::Cache", "demo::PagedCache", 3),
            ],
        ),
        ("signature", 1, [(None, "demo.pool.size", 0)]),
        ("moved", 1, [("demo.tools", "demo.kit.tools", 40)]),
        ("added", 37, [(None, "demo.fresh", 0), (None, "demo.fresh.Fresh", 2)]),
    ]
    name = url.removeprefix("commit/")
    assert run_json(folder, "show", name, "--symbols", 2)["symbols"] == groups
    printed = run(folder, "show", name, "--stat").stdout
    assert "demo.pool.Pool.take -> demo.pool.Pool.acquire  (method)  demo/pool.py:52" in printed
    assert "and 7 more" in printed
    assert small.get(f"/api/commit/{made_up_id(MESSAGE)}").json["symbols"] is None


def test_a_symbol_links_to_its_line_and_its_history(mirrored, mirrored_client):
    url = f"/{mirrored[1]}"
    page = read(mirrored_client, url)
    for name in "legacy", "acquire", "size", "PagedCache":
        history, place = page.xpath(f"//*[@id='symbols']//li[contains(., '{name}')]//@href")
        assert name in texts(page, f"#{urldefrag(place.get()).fragment}")[0]
        assert "Acquire blocks" in texts(read(mirrored_client, history.get()), ".timeline")[0]
    assert "NEW_34" not in texts(page, "#symbols")[0]
    assert "NEW_34" in texts(read(mirrored_client, url + link(page, "Show 7 more")), "#symbols")[0]
