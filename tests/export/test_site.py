import shutil
import zipfile
from random import Random
from urllib.parse import urlencode

import pytest

from benchmarks.site_answers import server_card, site_card
from indexer.errors import BadInput
from indexer.search.plan.occurrences import Phrase
from indexer.search.query.parser import And, Not, Or, Term, parse_query, quote, shortened
from tests.browser import browser  # noqa: F401
from tests.commands import run
from tests.export.checks import diff_tables, random_query, server_rows, site_rows
from tests.export.conftest import HOSTILE
from tests.indexes import add_mails
from tests.repos import Repo, letter
from tests.search.test_pasted import WORDINGS
from tests.web.test_diffs import PIECES, file
from webapp.site.build import export_site
from webapp.site.rereading import RereadSnapshot
from webapp.site.terms import dotted_names


@pytest.fixture(scope="module")
def site(sample, tmp_path_factory):
    """With tiny shards, so that look-ups cross their edges."""
    out = tmp_path_factory.mktemp("site") / "a folder #1"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("webapp.site.terms.SHARD_ITEMS", 15)
        patch.setattr("webapp.site.terms._PAIRS_IN_MEMORY", 30)
        patch.setattr("webapp.site.pieces.LABEL_SHARD", 1000)
        patch.setattr("webapp.site.pieces.BODY_SHARD", 500)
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


def visit(page, site, address="search?", **fields):
    page.goto("about:blank")
    page.goto(f"{(site / 'index.html').as_uri()}#{address}{urlencode(fields)}")
    return settled(page)


def test_random_searches_give_the_servers_results_and_files(sample, site, page):
    visit(page, site)
    random = Random(1)
    queries = [random_query(sample.snapshot, random) for _ in range(100)]
    expected = {query: server_rows(sample.snapshot, query) for query in queries}
    assert {query: site_rows(page, query) for query in queries} == expected
    assert sum(rows not in ([], "refused") for rows in expected.values()) > 50


FOUND = [
    *(f"symbol:{name}" for name in ["demo.nd.array", "ND.array", "vm::Run", "demo::Engine", "ｆ"]),
    *["symbol:line_8*", "symbol:nd.ar*", "𠀀", "GRÖßE", "gro\u0308ße", "kv_cache", "l*", "#02"],
    *[
        "缓存",
        "キャッシュ",
        "캐시",
        "half-precision",
        "v0.22",
        "0.22",
        "GetAttr<Integer>",
        "cache.py",
        "message:example.org",
        "paged_cache.cc",
    ],
    *["path:*.cc", "path:./py/", "path:PY\\cache.py", "path:.../paged_cache.cc", "path:?y/[b-d]*"],
    *["path:a/b/c/d/e/f/g.cc", "path:/src/runtime", "removed:nd.array rename", "touch cache", ""],
    *[
        'author:"ipek ÜNAL σας"',
        "author:ip*",
        "date:2024-2",
        "date:2024-02-29..2024-02",
        "date:99y",
    ],
    *["after:2024-02-29T23:58", "before:today", "authored:2024", "release:1.0", "release:..v1"],
    *['"add a"', 'message:"the cache"', "subject:cache", "repo:https://x/demo.git", "ext:.py"],
    *["status:added", "branch:stable", "is:unreleased", "-path:py", 'cache -"nd.array"'],
]
NOT_FOUND = [
    "symbol:nd.empty",
    "symbol:vm.Run",
    "symbol:emo.nd",
    "存缓",
    '"cache a"',
    "-tests",
    "__",
]
REFUSED = ["path:/", "date:2023-02-29", "date:2025..2024", "date:0001", "is:x", "pr:a", "hash:12"]
REFUSED += ["release:9.9", "-sort:oldest", "x" * 4001, "(" * 30 + "a" + ")" * 30]


def test_awkward_queries_give_the_servers_results_and_files(sample, site, page):
    visit(page, site)
    for query in [*FOUND, sample.first[:7], f"hash:{sample.first}"]:
        assert site_rows(page, query) == server_rows(sample.snapshot, query), query
        assert site_rows(page, query) not in ([], "refused"), query
    assert sample.listed[:10] in dict(site_rows(page, "path:/src/runtime"))  # by inference
    for queries, expected in (NOT_FOUND, []), (REFUSED, "refused"):
        for query in queries:
            assert site_rows(page, query) == server_rows(sample.snapshot, query) == expected, query


def test_any_text_is_parsed_as_the_server_parses_it(site, page):
    def tree(node):
        if isinstance(node, Term):
            return [node.qualifier, node.value, node.quoted]
        kind = {And: "all", Or: "any", Not: "not"}[type(node)]
        return {kind: list(map(tree, [node.part] if kind == "not" else node.parts))}

    parse = """(texts) => {
      const tree = (node) => node.value
        ? [node.qualifier ?? null, node.value, node.quoted]
        : Object.fromEntries(Object.entries(node).map(([k, v]) => [k, [v].flat().map(tree)]));
      return texts.map((text) => [tree(parseQuery(text).root), shortened(text)]);
    }"""
    pieces = [*'  ()"“”-\\:é#', "a", "b ", " OR ", "AND ", "NOT ", "path:", "dfb:", "x:", " -("]
    random = Random(2)
    texts = ["".join(random.choices(pieces, k=random.randint(1, 12))) for _ in range(2000)]
    texts += [text for text, _ in WORDINGS] + ["a.cc:1:2: error: expected ‘;’\nmake: ***"]
    visit(page, site)
    for text, parsed in zip(texts, page.evaluate(parse, texts), strict=True):
        assert parsed == [tree(parse_query(text).root), shortened(text)], text


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("regex:PagedKV\\w+e", "so PagedKV* stands in"),
        ("def:PagedKVCache", "so symbol:PagedKVCache stands in"),
        ("PagedKVCache case:yes", "the search without it"),
        ('"<b>nd" OR PagedKVCache', "Only the shown text of 1 generated"),
    ],
)
def test_what_needs_the_app_gets_a_note_and_the_nearest_search(site, page, query, note):
    assert visit(page, site, q=query) == "2 results"
    assert note in page.inner_text("#results .notice")
    assert page.locator(".error").count() == 0


def test_searching_opening_a_commit_and_going_back(sample, site, page):
    visit(page, site)
    page.fill("#q", "removed:nd.array")
    page.fill("#path", "*.py")
    page.press("#q", "Enter")
    page.wait_for_selector("tr.r >> text=demo.nd.array(PagedKVCache)")
    assert settled(page) == "1 result"
    assert page.title() == "removed:nd.array path:*.py · Patchtrail, offline"
    page.click(".result >> text=Rename array")
    page.wait_for_selector("text=tests/t.py")
    assert page.title().startswith("Rename array (#2)")
    assert "Ask ad...@example.org" in page.inner_text("#results")
    page.go_back()
    page.wait_for_selector("#status >> text=1 result")
    assert page.input_value("#q") == "removed:nd.array"


def test_bookmarks_of_an_earlier_site_still_work(sample, site, page):
    assert visit(page, site, "", symbol="nd.array", kind="docs") == "1 result"
    assert page.inner_text(".result h2") == f"deploying docs (example/demo@{sample.renamed[:10]})"
    assert visit(page, site, "", words="PagedKVCache", side="removed") == "1 result"
    assert page.input_value("#q") == "removed:PagedKVCache"
    visit(page, site, "", show=sample.first)
    assert page.title().startswith("Add a cache")


def test_lines_have_their_numbers(sample, site, page):
    visit(page, site, f"commit/demo@{sample.renamed}?file=0&line=R1#f0R1")
    numbers = "rows => rows.map((row) => [...row.cells].slice(0, 2).map((td) => td.textContent))"
    expected = [["1", ""], ["", "1"], ["2", "2"], ["3", "3"]]
    assert page.locator("tr:not(.h)").evaluate_all(numbers) == expected
    assert "runtime.tensor" in page.inner_text("tr.linked")


def test_any_diff_is_drawn_as_the_app_draws_it(site, page):
    random = Random(3)
    pieces = [*PIECES, *"   xyé=:(.*", "def ", "if", "y1", "12", "<p>", "</b>", HOSTILE]

    def lines():
        yield f"@@ -{random.randrange(3)},2 +{random.randrange(99)} @@ {random.choice(pieces)}"
        words = random.choices(pieces, k=random.choice([1, 4, 12, 70]))
        for sign in random.choices([*"--++ ", "", "\\ "], k=random.randint(1, 14)):
            at = random.randint(0, len(words))
            words[at : at + random.randrange(3)] = random.choices(pieces, k=random.randrange(3))
            yield sign + "".join(words)

    files = [*map(file, ["a.py", "a.cc", "a.ts", "a.rs", "a.sh", "a.html", "a.json", "a.txt"])]
    files.append(file("a.html", generated=True))
    diffs = [("\n".join([*lines(), *lines(), ""]), each) for each in files * 25]
    odd = ["", "x\nold mode 100644\nnew mode 100755\n", f"@@ -1 +1 @@\n-{'𠀀 ' * 2600}\n+b\n"]
    visit(page, site)
    for drawn, served in diff_tables(page, diffs + [(text, file()) for text in odd]):
        assert drawn == served


def test_a_dotted_name_is_a_term_just_where_the_app_finds_it():
    random = Random(4)
    names = ["a.b", "b::a", "a.a.b", "a::b.a", "e.a"]
    for _ in range(3000):
        text = "".join(random.choices([*"aabbBé1... :\n(", "::"], k=12))
        found = dotted_names(text)
        assert all(Phrase(name).occurs(text) for name in found), text
        assert all(name in found for name in names if Phrase(name).occurs(text)), text


def test_a_long_diff_shows_its_match_and_then_the_rest(site, page):
    visit(page, site, symbol="line_50")
    assert page.locator("tr:visible").count() == 3
    page.click("text=Show all")
    assert page.locator("tr:visible").count() == 91


def test_mail_stays_text_and_addresses_are_masked(sample, site, page):
    for shown in (sample.hostile, "demo#1"):
        visit(page, site, "thread?", id=shown)
        assert HOSTILE in page.inner_text("#results")
        assert page.locator("#results img, #results script").count() == 0
    assert "Write to br...@example.org" in page.inner_text("#results")
    assert HOSTILE in visit(page, site, q=f"is:{quote(HOSTILE)}").replace("\\", "")
    assert page.evaluate("window.pwned") is None


def test_a_rare_symbol_loads_a_small_share_of_the_files(site, page):
    loaded = []
    page.on("request", note := lambda request: loaded.append(request.url))
    assert visit(page, site, symbol="größe") == "1 result"
    page.remove_listener("request", note)
    assert all(url.startswith("file://") for url in loaded)
    assert len(loaded) < 40 < len(list(site.rglob("*.js"))) / 10


def test_a_site_of_a_query_holds_only_its_results(sample, tmp_path, page):
    export_site(sample.snapshot, tmp_path / "some", "author:ipek")
    assert visit(page, tmp_path / "some", q="cache") == "1 result"
    assert site_rows(page, "path:tests") == [[sample.renamed, [1]]]
    export_site(sample.snapshot, tmp_path / "none", "author:nobody")
    assert visit(page, tmp_path / "none", q="cache") == "No results"


def test_a_missing_file_is_named(site, tmp_path, page):
    shutil.copytree(site, tmp_path / "copy", ignore=shutil.ignore_patterns("author"))
    assert "data/author/index.js is missing" in visit(page, tmp_path / "copy", q="author:ada")


def test_a_generated_page_may_be_cut_at_any_line(folder, tmp_path):
    repo = Repo(tmp_path / "docs")
    shas = [repo.commit("Build", {f"doxygen/{n}.html": f"<p>{n}</p>\n"}) for n in range(8)]
    whole = repo.mail(shas[0]).partition(b"\n\n")[2].count(b"\n")
    mails = [repo.mail(sha, max_lines=whole - n) for n, sha in enumerate(shas)]
    assert export_site(add_mails(folder, mails), tmp_path / "site") == 8


def test_a_huge_diff_is_searched_whole_and_shown_in_part(sample, tmp_path, page, monkeypatch):
    monkeypatch.setattr("webapp.site.pieces.LONGEST_DIFF", 400)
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
    page.wait_for_selector("text=Page 2")
    assert page.locator(".result").count() == 1


def test_a_large_commit_opens_with_its_matching_file_and_workers_write_the_same(
    folder, tmp_path, page, monkeypatch
):
    repo = Repo(tmp_path / "demo")
    files = {f"{n:03}.txt": f"word{n}\n" for n in range(230)}
    commits = [repo.commit("Add many", files), repo.commit("Add one", {"a.txt": "word229\n"})]
    snapshot = add_mails(folder, [repo.mail(sha) for sha in commits])
    monkeypatch.setattr("webapp.site.build.JOB_SLOTS", 2)
    monkeypatch.setattr("webapp.site.questions.MOST_GONE", 2)
    monkeypatch.setattr("webapp.site.answers.JOB_QUESTIONS", 100)
    monkeypatch.setattr("webapp.site.build.SHIFT_JOBS", 3)
    export_site(snapshot, tmp_path / "site")
    assert visit(page, tmp_path / "site", q="word229") == "2 results"
    assert site_rows(page, "path:*9.txt OR one") == server_rows(snapshot, "path:*9.txt OR one")
    page.click(".result >> text=Add many")
    page.wait_for_selector("text=30 more files")
    assert page.inner_text(".file .path") == "229.txt"
    for query in "path:000.txt", "path:a.txt":  # answered by the first workers and by the last
        assert site_card(page, query) == server_card(snapshot, query) != []


def test_a_snapshot_for_rereading_gives_the_same_records_and_text(folder, tmp_path, monkeypatch):
    repo = Repo(tmp_path / "demo")
    files = {f"{n}.txt": "".join(f"line {n} é😀\n" for _ in range(n + 1)) for n in range(12)}
    snapshot = add_mails(folder, [repo.mail(repo.commit("Add", files))])
    for name, value in {"CHUNK": 50, "LARGE_COPY": 100, "KEPT_RECORDS": 5}.items():
        monkeypatch.setattr(f"webapp.site.rereading.{name}", value)
    again = RereadSnapshot.open(folder)
    for number in [*snapshot.result(0).rows] * 2:
        row = again.record(number)
        assert row == snapshot.record(number) and again.text(row.diff) == snapshot.text(row.diff)


def test_checking_text_stops_at_a_limit_and_goes_on_when_asked(sample, site, tmp_path, page):
    shutil.copytree(site, tmp_path / "copy")
    script = tmp_path / "copy/assets/find.js"
    script.write_text(script.read_text().replace("25_000_000", "1"))
    assert visit(page, tmp_path / "copy", q='"= nd"').startswith("At least")
    while page.locator("text=Keep looking").count():
        page.evaluate("showState()")
    assert settled(page) == f"{len(server_rows(sample.snapshot, quote('= nd')))} results"


def test_a_zip_is_one_file_to_hand_over(sample, tmp_path, page):
    out = tmp_path / "site.zip"
    assert "Unpack" in run(sample.folder, "export", out, "--format", "site").stderr
    with pytest.raises(BadInput, match="--force"):
        export_site(sample.snapshot, out)
    assert [path.name for path in tmp_path.iterdir()] == ["site.zip"]
    with zipfile.ZipFile(out) as archive:
        archive.extractall(tmp_path)
    assert visit(page, tmp_path / "site", q="größe") == "1 result"
