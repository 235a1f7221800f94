"""The site's answers and releases, on the demo's project."""

from random import Random

import pytest

from benchmarks.site_answers import app_templates, outline, server_card, site_card
from indexer.answers import Historian, changes, open_snapshot
from indexer.code.codebase import codebases
from indexer.mirroring import fill_from_clone
from indexer.upgrade.public import public_names
from tests.browser import browser  # noqa: F401
from tests.export.checks import random_query, server_rows, site_rows
from tests.export.test_site import page, settled, visit  # noqa: F401
from tests.history.test_files import NOT_OURS, WRITTEN, split_project
from tests.loom import checked_out, compiler_errors, needs_compiler
from tests.projects import Project
from tests.search.test_pasted import CPP, PYTHON, traceback_of
from webapp.site.build import export_site


@pytest.fixture(scope="module")
def site(sample, tmp_path_factory):
    out = tmp_path_factory.mktemp("site") / "demo"
    with pytest.MonkeyPatch.context() as patch:  # so that answers cross their edges
        patch.setattr("webapp.site.answers.SHARD_RECORDS", 40)
        patch.setattr("webapp.site.answers.JOB_QUESTIONS", 100)
        export_site(sample, out)
    return out


@pytest.fixture(scope="module")
def loom(sample, tmp_path_factory):
    return checked_out(sample, "v0.4.0", tmp_path_factory.mktemp("loom"))


def test_public_names_give_the_apps_answer_and_results(sample, site, page):  # noqa: F811
    codebase = codebases(sample.folder)["loom"]
    trees = [codebase.head, *map(codebase.tree, codebase.tips.releases.values())]
    found = {name for tree in trees for name in public_names(tree)}
    names = sorted(name.text for name in found)
    queries = [*names, "#12", "pr:21", "path:python/loom/contrib", "path:CMakeLists.txt"]
    queries += ["ICHECK", "target_host", "Tensor", "build", "symbol:build", "contrib", "nd.array"]
    queries += ["`loom.nd.array`", "NDArray.aslist", "Tensor.asnumpy", "ndarray.h"]
    visit(page, site)
    for query in queries:
        assert site_card(page, query) == server_card(sample, query), query
    for query in (f"symbol:{name}" for name in names[::3]):
        assert site_rows(page, query) == server_rows(sample, query), query


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *[("symbol", name) for name in ("loom.nd.array", "loom::Integer", "target_host")],
        *[("path", "python/loom/contrib"), ("pr", "21")],
    ],
)
def test_a_timeline_is_the_apps(sample, site, page, kind, name):  # noqa: F811
    life = Historian(sample).history(name, kind)
    expected = app_templates().get_template("_events.html").module.timeline(life, life.events, "")
    visit(page, site, "history?", **{kind: name})
    shown = page.eval_on_selector("#timeline ol", "list => list.outerHTML")
    assert outline(shown) == outline(str(expected))


def test_random_searches_give_the_apps_results(sample, site, page):  # noqa: F811
    visit(page, site)
    random = Random(1)
    for query in (random_query(sample, random) for _ in range(50)):
        assert site_rows(page, query) == server_rows(sample, query), query


def assert_same(sample, page, log):  # noqa: F811
    assert site_card(page, log) == server_card(sample, log) != [], log
    assert site_rows(page, log) == server_rows(sample, log), log


def test_real_tracebacks_give_the_apps_answer(sample, site, loom, page):  # noqa: F811
    visit(page, site)
    for program, *_ in PYTHON:
        assert_same(sample, page, traceback_of(loom, program))


@needs_compiler
def test_real_compiler_logs_give_the_apps_answer(sample, site, loom, page):  # noqa: F811
    visit(page, site)
    for program, *_ in CPP:
        (loom / "old.cc").write_text(f"#include <loom/loom.h>\n{program}\n")
        assert_same(sample, page, compiler_errors(loom, "-std=c++17", loom / "old.cc"))


def test_from_a_pasted_log_to_the_history_and_its_commit(sample, site, loom, page):  # noqa: F811
    paste = """(box, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", text);
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
    }"""
    visit(page, site)
    page.locator("#q").evaluate(paste, traceback_of(loom, "loom.nd.array([1])"))
    page.wait_for_selector(".advice >> text=loom.runtime.tensor")
    assert "old.py" not in page.url
    page.click("text=Whole history")
    page.wait_for_selector("#timeline")
    assert page.title().startswith("History of loom.nd.array")
    events = Historian(sample).history("loom.nd.array").events
    assert page.locator("#timeline .subject").all_inner_texts() == [e.subject for e in events]
    page.locator("#timeline a.line").last.click()
    page.wait_for_selector("tr.linked")


def test_a_keyword_that_other_code_spells_is_answered_for_its_function(folder, tmp_path, page):  # noqa: F811
    repo = Project(tmp_path / "kiln", "kiln")
    files = {"kiln/__init__.py": "from .oven import fire\n\n\ndef glaze(heat): ...\n"}
    repo.tag("v1.0.0", repo.commit("Begin", files | {"kiln/oven.py": "def fire(pot, heat): ...\n"}))
    repo.commit("Always fire hot", {"kiln/oven.py": "def fire(pot): ...\n"})
    fill_from_clone(folder, repo.path, "kiln")
    snapshot = open_snapshot(folder.root)
    export_site(snapshot, tmp_path / "site")
    error = "TypeError: {}() got an unexpected keyword argument 'heat'".format
    visit(page, tmp_path / "site", q=error("fire"))
    assert "kiln.fire lost heat" in page.inner_text("#answer")
    assert site_card(page, error("fire")) == server_card(snapshot, error("fire"))
    page.click("text=Whole history")
    page.wait_for_selector("#timeline >> text=Always fire hot")
    visit(page, tmp_path / "site", q=error("cool"))
    assert "holds no answer about heat in cool()" in page.inner_text("#answer")


def test_a_file_is_answered_however_its_path_is_written(tmp_path, page):  # noqa: F811
    snapshot = split_project(tmp_path)
    export_site(snapshot, tmp_path / "site")
    visit(page, tmp_path / "site")
    for query in [*WRITTEN, "path:../ffi/src/trace.cc", "vendor/ffi/src/trace.cc"]:
        card = site_card(page, query)
        assert card == server_card(snapshot, query), query
        assert "vendor/ffi/src/backtrace.cc" in str(card), query
    for query in NOT_OURS:
        assert site_card(page, query) == server_card(snapshot, query) == [], query


def test_a_name_without_an_answer_is_told_so_calmly(site, page):  # noqa: F811
    visit(page, site, q="no_such_name")
    assert "holds no answer about no_such_name" in page.inner_text("#answer")
    visit(page, site, q="loom.contrib.nothing")
    assert "but one about its scope" in page.inner_text("#answer")
    assert "loom.tools" in page.inner_text(".advice")
    assert page.locator(".error").count() == 0


def test_a_release_lists_its_changes(sample, site, page):  # noqa: F811
    visit(page, site)
    page.click("text=Releases")
    page.click(".releases >> text=v0.4.0")
    page.wait_for_selector("text=v0.3.0 → v0.4.0")
    names = [change.name for change in changes(sample, "v0.3.0", "v0.4.0").changes]
    assert names and all(name in page.text_content("#answer") for name in names)


@pytest.mark.parametrize(
    "address", ["search?q=loom.nd.array", "history?symbol=loom.nd.array", "releases"]
)
def test_large_text_on_a_phone_does_not_scroll_sideways(site, page, address):  # noqa: F811
    page.set_viewport_size({"width": 180, "height": 400})  # 360 pixels at 200%
    visit(page, site, address)
    assert page.evaluate("document.documentElement.scrollWidth") == 180


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("https://example.org/demo/loom/pull/14", "(#14)"),
        ("loom.nd.array(data, device)", "(#12)"),
        ("loom.runtime.Module.save", "(#20)"),
    ],
)
def test_a_paste_that_no_commit_has_lists_its_subjects_commits(site, page, text, subject):  # noqa: F811
    assert visit(page, site, q=text) != "No results"
    assert page.inner_text(".pasted code") == text
    assert subject in page.inner_text("#results")
    assert visit(page, site, q=f"{text} author:nobody") == "No results"
