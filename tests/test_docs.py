"""The manual is checked against the product."""

import re
from pathlib import Path

import pytest

from indexer.search.search import search
from indexer.search.tokens import ALIASES, QUALIFIERS
from patchtrail.cli import main
from webapp.reference import REFERENCE

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
TERMS = (ROOT / "docs" / "searching.md").read_text("utf-8").split("## ")[1]
HELP = [entry for entries in REFERENCE.values() for entry in entries]
EXAMPLES = {*re.findall(r"\| `([^`]+)` \|\n", TERMS), *(entry.example for entry in HELP)}


@pytest.mark.parametrize("example", sorted(EXAMPLES))
def test_every_example_of_the_query_reference_finds_something(sample, example):
    response = search(sample, example)
    assert response.total > 0
    assert response.suggestions == []


@pytest.mark.parametrize("reference", [TERMS, " ".join(entry.term for entry in HELP)])
def test_every_qualifier_is_in_the_reference(reference):
    assert [name for name in [*QUALIFIERS, *ALIASES] if f"{name}:" not in reference] == []


def test_every_command_is_in_the_manual():
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    assert [
        name for name in main.commands if not re.search(rf"(`|patchtrail ){name}\b", manual)
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
