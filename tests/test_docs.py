"""The manual is checked against the product."""

import re
from pathlib import Path

import pytest

from indexer.search.query.parser import ALIASES, QUALIFIERS
from indexer.search.search import search
from patchtrail.cli import main
from tests.make_reference import ROW, TEMPLATE, TERMS, reference_template

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
EXAMPLES = {example for _, _, example in ROW.findall(TERMS)}


@pytest.mark.parametrize("example", sorted(EXAMPLES))
def test_every_example_of_the_query_reference_finds_something(sample, example):
    response = search(sample, example)
    assert response.total > 0
    assert response.suggestions == []


def test_every_qualifier_is_in_the_reference():
    assert [name for name in [*QUALIFIERS, *ALIASES] if f"{name}:" not in TERMS] == []


def test_the_help_page_has_the_reference_of_the_manual():
    assert TEMPLATE.read_text("utf-8") == reference_template(), "run python -m tests.make_reference"


def test_the_example_for_python_runs(sample, monkeypatch, capsys):
    monkeypatch.setenv("PATCHTRAIL_DATA", str(sample.folder.root))
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S)[1])
    printed = capsys.readouterr().out
    assert "diff --git" in printed
    assert "LOOM_CHECK" in printed.splitlines()[-1]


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
