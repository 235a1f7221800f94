"""Compare an exported site's answers with the app's, in Chromium with the network off."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from html import unescape
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import TypeVar
from urllib.parse import unquote_plus

import click
from jinja2 import Environment
from playwright.sync_api import Page, sync_playwright

from benchmarks.accuracy.judging import FOLDER, data_argument, seed_option
from indexer import answers
from indexer.code.outline import SymbolKind
from indexer.code.resolve import resolve
from indexer.code.resolve.names import Name, Namespace, Symbol
from indexer.code.tree import Tree
from indexer.index.rows import FileRow
from indexer.search.query.parser import parse_query, term_text
from indexer.upgrade.public import public_names
from webapp.links import Links, linked_explanation
from webapp.templating import create_templates

T = TypeVar("T")

NAMES = 200
ERRORS = 20
OTHERS = 40  # each of bare names, paths and pull requests

# Each element's name, class and target, and the texts between them.
Outline = list[str | tuple[str, str, str]]

_CARD = """async (text) => {
  await openSite();
  const found = await answerTo(parseQuery(text));
  return found?.answer ? answerElements(found).map((each) => each.outerHTML).join("") : "";
}"""


@click.command(help=__doc__)
@data_argument
@click.argument("site", type=FOLDER)
@seed_option
@click.option(
    "--names",
    "listed",
    type=click.Path(exists=True, path_type=Path),
    help='Draw the names from this JSON, {"gone": [...], "kept": [...]}, not from a release.',
)
def main(data: Path, site: Path, seed: int, listed: Path | None) -> None:
    snapshot, random = answers.open_snapshot(data), Random(seed)
    head = answers.Historian(snapshot).trees[0]
    tag, commit = random.choice(list(head.codebase.tips.releases.items())[-10:-1])
    public = public_names(head.codebase.tree(commit))
    gone = [name for name in public if not isinstance(resolve(head, name), Symbol)]
    failing = [name for name in gone if name.namespace is not Namespace.JAVA]  # with a known error
    halves = [list(map(str, gone)), sorted(map(str, public.keys() - gone))]
    halves = list(json.loads(listed.read_text()).values()) if listed else halves
    groups = {
        f"names of {listed or tag}": [
            name for half in halves for name in _some(random, half, NAMES // 2)
        ],
        "pasted errors": [_error(name, public[name]) for name in _some(random, failing, ERRORS)],
        "bare names": [name.leaf for name in _some(random, list(public), OTHERS)],
        "paths and pull requests": list(_paths_and_pulls(snapshot, head, random)),
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.goto((site / "index.html").as_uri())
        for label, queries in groups.items():
            grades = Counter(_grade(snapshot, page, query) for query in queries)
            print(f"{len(queries)} {label}:", ", ".join(f"{n} {g}" for g, n in grades.items()))
        loads = [_bytes_loaded(page, query) for query in _some(random, halves[0], 10)]
        print(f"An answer loads up to {max(loads, default=0) / 1e6:.2f} MB.")


def _some(random: Random, items: list[T], count: int) -> list[T]:
    return random.sample(items, min(count, len(items)))


def _error(name: Name, symbol: Symbol) -> str:
    """What Python, g++ or a registry of functions says when a name has gone."""
    scope = name.scope
    if name.namespace is Namespace.REGISTERED:
        return f"ValueError: Cannot find global function {name}"
    if name.namespace is Namespace.INCLUDE:
        return f"old.cc:1:10: fatal error: {name}: No such file or directory"
    if name.namespace is not Namespace.PYTHON:
        fault = f"is not a member of '{scope}'" if scope.text else "was not declared in this scope"
        return f"old.cc:9:5: error: '{name.leaf}' {fault}"
    if symbol.kind is SymbolKind.MODULE:
        return f"ModuleNotFoundError: No module named '{name}'"
    if symbol.key.scope:
        return f"AttributeError: '{scope.leaf}' object has no attribute '{name.leaf}'"
    if symbol.kind is SymbolKind.CLASS:
        return f"ImportError: cannot import name '{name.leaf}' from '{scope}'"
    return f"AttributeError: module '{scope}' has no attribute '{name.leaf}'"


def _paths_and_pulls(snapshot: answers.Snapshot, head: Tree, random: Random) -> Iterator[str]:
    covers = list(snapshot.postings.rows("repo", head.repo) & snapshot.flagged("commit"))
    for cover in _some(random, covers, OTHERS):
        commit = snapshot.result(snapshot.layout.ordinal_of.item(cover))
        yield from [f"#{commit.number}"] if commit.number else []
        for file in snapshot.rows(_some(random, list(commit.rows), 1)):
            if isinstance(file, FileRow) and not file.generated:
                directory = file.path.rpartition("/")[0] or file.path
                yield term_text("path", random.choice([file.path, directory]))


def _grade(snapshot: answers.Snapshot, page: Page, query: str) -> str:
    expected, shown = server_card(snapshot, query), site_card(page, query)
    if _text(shown).replace(" ", "") == _text(expected).replace(" ", ""):
        return "the app's answer" if shown else "none, as in the app"
    is_noted = shown[:1] == [("p", "notice", "")]
    grade = "another's, with a note" if is_noted else "WRONG" if shown else "none"
    print(f"  {grade}: {query}")
    if grade == "WRONG":
        print(f"    app:  {_text(expected)}\n    site: {_text(shown)}")
    return grade


def _bytes_loaded(page: Page, query: str) -> int:
    page.goto(f"{page.url.partition('#')[0]}#history?name={query}")
    page.reload()
    page.wait_for_selector('#results[aria-busy="false"]', state="attached")
    return int(page.evaluate("loadedBytes"))


def server_card(snapshot: answers.Snapshot, query: str) -> Outline:
    """Return the answer above the app's results, which is empty if there is none."""
    found = answers.answer(snapshot, parse_query(query))
    card = app_templates().get_template("answer.html")
    return outline(card.render(answer=found, searched="") if found else "")


def site_card(page: Page, query: str) -> Outline:
    """Return the answer that an open site shows for a query, after its note if it has one."""
    return outline(page.evaluate(_CARD, query))


@cache
def app_templates() -> Environment:
    """Return the app's templates, with their links behind a `#` as on the site."""
    templates, links = create_templates(), Links("#")
    templates.filters.update(explained=partial(linked_explanation, links=links))
    templates.globals.update(links=links, Report=answers.Report)
    return templates


def outline(html: str) -> Outline:
    found: Outline = []
    for tag, attributes, text in re.findall(r"<(/?\w+)([^>]*)>|([^<]+)", html):
        given = dict(re.findall(r'(class|href)="([^"]*)"', attributes))
        element = tag, given.get("class", ""), unquote_plus(unescape(given.get("href", "")))
        found.append(element if tag else " ".join(unescape(text).split()))
    # The site links to the history of the name as it was typed, and the app to its whole name's.
    pairs = pairwise([*found, ""])
    return [each for each, after in pairs if each and not str(after).startswith("Whole history")]


def _text(card: Outline) -> str:
    return " ".join(each for each in card if isinstance(each, str))


if __name__ == "__main__":
    main()
