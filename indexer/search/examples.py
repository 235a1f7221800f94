"""Example queries for the home page, drawn from the index so that each finds something."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, product

import numpy as np
from msgspec import Struct

from indexer.errors import QueryError
from indexer.formatting import iso_time
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.hunks import changed_text
from indexer.search.query.parser import term_text
from indexer.search.search import search
from indexer.terms.generated import visible_text
from indexer.terms.mentions import mask_addresses

COMMITS_READ = 30
FILES_READ = 40
LONGEST_DIFF = 50_000

_DEFINED = re.compile(r"\b(?:class|struct|def|fn) (?![a-z]++\b)([A-Za-z]\w{5,30})\b")
_CODE_NAME = re.compile(r"\b(?:[A-Z][a-z]{2,12}){2,3}\b|\b[a-z]{2,12}(?:_[a-z]{2,12}){1,2}\b")


class Example(Struct, frozen=True):
    query: str
    question: str


def find_examples(snapshot: Snapshot, renames: Sequence[tuple[str, str]] = ()) -> list[Example]:
    """Return example queries that each find something.

    The names in them are from `renames`, each an old and a new name, or else the newest commits.
    """
    category = snapshot.layout.category
    ordinals = np.concatenate(
        [np.flatnonzero(category == c) for c in (Category.SOURCE, Category.DEPLOYMENT)]
    )
    commits = snapshot.results(ordinals[:COMMITS_READ].tolist())
    files = [_readable_files(snapshot, commit) for commit in commits]
    names = [*_about_renames(renames)] or _about_names([_sides(snapshot, some) for some in files])
    ideas = [*names, *_about_commits(commits, list(chain(*files)))]
    return [idea for idea in ideas if _finds_something(snapshot, idea.query)]


def _readable_files(snapshot: Snapshot, commit: Result) -> list[FileRow]:
    files = (row for row in snapshot.rows(commit.rows[:FILES_READ]) if isinstance(row, FileRow))
    return [
        file
        for file in files
        if 0 < file.size < LONGEST_DIFF and not file.binary and "test" not in file.path
    ]


def _sides(snapshot: Snapshot, files: list[FileRow]) -> tuple[str, str]:
    """What a commit removed, and what it added."""
    removed = added = ""
    for file in files:
        sides = changed_text(snapshot.text(file.diff) if file.diff else "")
        old, new = map(visible_text, sides) if file.is_markup else sides
        removed, added = f"{removed}\n{old}", f"{added}\n{new}"
    return removed, added


def _about_renames(renames: Sequence[tuple[str, str]]) -> Iterator[Example]:
    questions = ("What do I write now?", "What became of a name?")
    for (old, _), question in zip(renames, questions, strict=False):
        yield Example(term_text("symbol", old), question)
    for _, new in renames[-1:]:
        yield Example(term_text("added", re.split(r"\.|::", new)[-1]), "Where was a name added?")


def _about_names(changes: list[tuple[str, str]]) -> Iterator[Example]:
    if gone := _telling_name(changes):
        yield Example(f"symbol:{gone}", "What became of a name?")
    if new := _telling_name([(added, removed) for removed, added in changes]):
        yield Example(f"added:{new}", "Where was a name added?")


def _telling_name(changes: list[tuple[str, str]]) -> str | None:
    """A name that is on the first side of a change and not on the second."""
    for pattern, (one, other) in product([_DEFINED, _CODE_NAME], changes):
        if names := sorted({*pattern.findall(one)} - {*pattern.findall(other)}):
            return str(names[0])
    return None


def _about_commits(commits: list[Result], files: list[FileRow]) -> Iterator[Example]:
    if file := next((file for file in files if file.status == "modified"), None):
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
