"""The URLs that pages use, and prose with links in it. A page has hundreds: url_for is too slow."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from markupsafe import Markup, escape

from indexer.answers import Report
from indexer.history.views import Event, History
from indexer.parse.records import Span
from indexer.search.query.parser import term_text
from indexer.terms.names import QUALIFIED_NAME
from webapp.diffs.render import highlighted

LONGEST_PROSE = 200_000

_NOTABLE = re.compile(
    rf"""(?P<url>\bhttps?://[^\s<>"'`\]]++)
      | (?<![\w/&])\#(?P<number>[0-9]{{1,9}})\b
      | (?<![\w/.-])(?P<commit>[0-9a-f]{{7,64}}+)(?![\w-])
      | `(?P<name>{QUALIFIED_NAME})(?:\(\))?`""",
    re.VERBOSE,
)


class Named(Protocol):
    """A commit or a thread, in any of its forms."""

    @property
    def id(self) -> str: ...
    @property
    def repo(self) -> str | None: ...


class Links:
    def __init__(self, root: str) -> None:
        self.root = root  # ends in a slash
        # Pages name the same few people again and again.
        self.author = lru_cache(maxsize=1024)(self._author)

    def to(self, page: str, /, **arguments: str | int | None) -> str:
        """Return a page's URL. Arguments that are None or empty are left out."""
        query = query_string(**arguments)
        return f"{self.root}{page}?{query}" if query else f"{self.root}{page}"

    def search(self, query: str) -> str:
        return self.to("search", q=query)

    def term(self, qualifier: str, value: str) -> str:
        return self.search(term_text(qualifier, value))

    def _author(self, name: str) -> Markup:
        if is_masked(name):
            return Markup(f"<span>{escape(name)}</span>")
        return Markup(f'<a href="{escape(self.term("author", name))}">{escape(name)}</a>')

    def history(self, kind: str, name: str | int, **more: str | int | None) -> str:
        return self.to("history", **{kind: name}, **more)

    def follow(self, life: History, name: str, at: str = "") -> str:
        """The history of a name that another history led to, in the same repository."""
        return self.history(life.kind, name, repo=life.repo, at=at)

    def commit(self, commit_id: str, repo: str | None, query: str = "") -> str:
        return self.to(f"commit/{commit_name(commit_id, repo)}", q=query)

    def change(self, event: Event, query: str = "") -> str:
        """Where an event's change begins in its commit."""
        url, evidence = self.commit(event.commit, event.repo, query), event.evidence
        if evidence is None:
            return url
        side, line = ("added", evidence.after) if evidence.after else ("removed", evidence.before)
        return self.line(url, evidence.index, side, line.number if line else None)

    def thread(self, thread_id: str) -> str:
        return self.to("thread", id=thread_id)

    def result(self, kind: str, result: Named, query: str = "") -> str:
        """With `query`, the page marks what that search matched."""
        if kind == "commit":
            return self.commit(result.id, result.repo, query)
        return self.to("thread", id=result.id, q=query)

    @staticmethod
    def line(commit_url: str, index: int, side: str = "", number: int | None = None) -> str:
        """A file of a commit, or one of its lines. The query makes the server render that line."""
        file = f"{commit_url}{'&' if '?' in commit_url else '?'}file={index}"
        if number is None:
            return f"{file}#f{index}"
        line = line_name(side, number)
        return f"{file}&line={line}#f{index}{line}"


def query_string(**arguments: str | int | None) -> str:
    """Return the arguments as a URL has them, without those that are None or empty."""
    return "&".join(
        f"{name}={_quoted(str(value))}"
        for name, value in arguments.items()
        if value is not None and value != ""
    )


def line_name(side: str, number: int) -> str:
    """Return `L12` for a removed line, which is counted in the old file, and else `R12`."""
    return f"{'L' if side == 'removed' else 'R'}{number}"


@lru_cache(maxsize=1024)
def _quoted(value: str) -> str:
    """Remembered, because most links of a page repeat its query."""
    return quote(value, safe=":/@,")


def is_masked(author: str) -> bool:
    """Return whether an author is a masked address, which `author:` cannot find."""
    return "...@" in author


def commit_name(commit_id: str, repo: str | None) -> str:
    """Return a commit's name in URLs: `repo@id`, since two repositories can share a commit."""
    return quote(f"{repo}@{commit_id}" if repo and "/" not in repo else commit_id, safe="@")


def github_repository(repo: str | None, lists: Sequence[str]) -> str | None:
    """Return the GitHub URL of a repository whose mail came from an Apache list, or None."""
    is_apache = any(address.endswith(".apache.org") for address in lists)
    return f"https://github.com/apache/{quote(repo, safe='')}" if repo and is_apache else None


def web_url(url: str | None) -> str | None:
    """A URL from mail, if it is safe to link."""
    return url if url and url.lower().startswith(("http://", "https://")) else None


def linked_prose(text: str, links: Links, marks: Sequence[Span] = ()) -> Markup:
    """Return masked text as HTML, with links for URLs, numbers, commit ids and quoted names.

    `marks` are highlighted. They must be in order, and not overlap.
    """
    shown = text[:LONGEST_PROSE]

    def marked(start: int, end: int) -> Markup:
        return Markup(highlighted(shown, marks, start, end))

    pieces, done = [], 0
    for found in _NOTABLE.finditer(shown):
        kind = found.lastgroup or ""
        label = _without_punctuation(found[0]) if kind == "url" else found[0]
        if target := _target(kind, label if kind == "url" else found[kind], links):
            pieces.append(marked(done, found.start()))
            done = found.start() + len(label)
            link = Markup('<a href="{}" rel="nofollow">{}</a>')
            pieces.append(link.format(target, marked(found.start(), done)))
    pieces.append(marked(done, len(shown)))
    if len(text) > len(shown):
        pieces.append(escape(f"\n[The raw mail has {len(text) - len(shown):,} more characters.]"))
    return Markup().join(pieces)


def linked_explanation(report: Report, at: str, query: str, links: Links) -> Markup:
    """Return a history's explanation as HTML.

    Other names link to their histories as of `at`, and commits to their change, marked for `query`.
    """
    life = report.history
    code = Markup('<a class="mono" href="{}">{}</a>')
    shown: dict[str, Markup] = {}
    for event in life.events:
        url = links.change(event, query)
        for label in (event.commit[:10], f"#{event.pr}") if event.pr else (event.commit[:10],):
            shown[label] = Markup('<a href="{}">{}</a>').format(url, label)
    if place := life.definition:  # which may be in a submodule, with other revisions
        own_at = at if place.repo == life.repo else ""
        url = links.history("path", place.path, repo=place.repo, at=own_at)
        shown[place.path] = code.format(url, place.path)
    steps = (name for event in life.events for name in (event.name, event.to))
    for name in filter(None, (life.current, *steps)) if life.kind != "pr" else ():
        shown[name] = code.format(links.follow(life, name, at), name)
    shown[life.name] = Markup('<span class="mono">{}</span>').format(life.name)
    for date in re.findall(r"\d{4}-\d\d-\d\d", report.explanation):
        shown[date] = Markup("<time>{}</time>").format(date)
    choices = "|".join(map(re.escape, sorted(shown, key=len, reverse=True)))
    pieces = re.split(rf"(?<![\w./])({choices})(?![\w/]|\.\w)", report.explanation)
    return Markup().join(
        shown[piece] if number % 2 else linked_prose(piece, links)
        for number, piece in enumerate(pieces)
    )


def _without_punctuation(url: str) -> str:
    return url.rstrip(".,;:!?" if "(" in url else ".,;:!?)")


def _target(kind: str, value: str, links: Links) -> str | None:
    match kind:
        case "url":
            return value
        case "number":
            return links.history("pr", value)
        case "commit":
            return None if value.isdigit() or value.isalpha() else links.term("hash", value)
        case _:
            return links.history("symbol", value)
