"""Example queries for the home page, drawn from the index so that each finds something."""

import re
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from indexer.errors import QueryError
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import changed_text
from indexer.parse.records import SHORTENED
from indexer.search.search import search
from indexer.search.tokens import term_text
from indexer.terms.markup import visible_text
from indexer.terms.mentions import mask_addresses
from indexer.times import iso_time

COMMITS_READ = 30
FILES_READ = 40
LONGEST_DIFF = 50_000

_DEFINED = re.compile(r"\b(?:class|struct|def|fn) ([A-Za-z]\w{5,30})\b")
_CODE_NAME = re.compile(r"\b(?:[A-Z][a-z]{2,12}){2,3}\b|\b[a-z]{2,12}(?:_[a-z]{2,12}){1,2}\b")


class Example(Struct, frozen=True):
    query: str
    question: str


def find_examples(snapshot: Snapshot) -> list[Example]:
    category = snapshot.layout.category
    ranks = np.append(
        *(np.flatnonzero(category == c) for c in (Category.SOURCE, Category.DEPLOYMENT))
    )
    commits = snapshot.results(ranks[:COMMITS_READ].tolist())
    files = [
        row
        for commit in commits
        for row in snapshot.rows(commit.rows[:FILES_READ])
        if isinstance(row, FileRow) and not row.path.startswith(SHORTENED)
    ]
    ideas = [*_about_names(snapshot, files), *_about_commits(commits, files)]
    return [idea for idea in ideas if _finds_something(snapshot, idea.query)]


def _about_names(snapshot: Snapshot, files: list[FileRow]) -> Iterator[Example]:
    sides = [
        [visible_text(side) if file.is_markup else side for side in changed_text(diff)]
        for file in files
        if file.diff and file.diff.end - file.diff.start < LONGEST_DIFF and "test" not in file.path
        for diff in [snapshot.text(file.diff)]
    ]
    removed, added = ("\n".join(pair[side] for pair in sides) for side in (0, 1))
    if gone := _telling_name(removed, unless_in=added):
        yield Example(f"symbol:{gone}", "What became of a name?")
    if new := _telling_name(added, unless_in=removed):
        yield Example(f"added:{new}", "Which commits added it?")


def _telling_name(text: str, unless_in: str) -> str | None:
    for pattern in _DEFINED, _CODE_NAME:
        names = list(dict.fromkeys(pattern.findall(text)))[:100]
        if name := next((name for name in names if name not in unless_in), None):
            return str(name)
    return None


def _about_commits(commits: list[Result], files: list[FileRow]) -> Iterator[Example]:
    if file := next((file for file in files if "/" in file.path), None):
        yield Example(term_text("path", file.path), "How did a file change?")
    if commit := next((commit for commit in commits if commit.author and commit.time), None):
        author = term_text("author", mask_addresses(commit.author or ""))
        month = iso_time(commit.time or 0)[:7]
        yield Example(f"{author} date:{month}", "What did someone do that month?")
    if number := next((commit.number for commit in commits if commit.number), None):
        yield Example(f"#{number}", "Did a pull request land?")


def _finds_something(snapshot: Snapshot, query: str) -> bool:
    try:
        return search(snapshot, query, limit=1, excerpts=False).total > 0
    except QueryError:
        return False
