"""The URLs that pages use, as plain strings: a page has hundreds, and url_for is slow."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from markupsafe import Markup, escape

from indexer.history.views import History
from indexer.search.tokens import term_text


class Named(Protocol):
    """A commit or a thread, in any of its forms."""

    @property
    def id(self) -> str: ...
    @property
    def repo(self) -> str | None: ...


class Links:
    def __init__(self, root: str) -> None:
        self.root = root  # ends in a slash

    def to(self, page: str, /, **arguments: str | int | None) -> str:
        """Arguments that are None or empty are left out."""
        given = (
            f"{name}={_quoted(str(value))}"
            for name, value in arguments.items()
            if value is not None and value != ""
        )
        query = "&".join(given)
        return f"{self.root}{page}?{query}" if query else f"{self.root}{page}"

    def search(self, query: str) -> str:
        return self.to("search", q=query)

    def term(self, qualifier: str, value: str) -> str:
        return self.search(term_text(qualifier, value))

    def author(self, name: str) -> Markup:
        if is_masked(name):
            return Markup(f"<span>{escape(name)}</span>")
        return Markup(f'<a href="{escape(self.term("author", name))}">{escape(name)}</a>')

    def history(self, kind: str, name: str | int) -> str:
        return f"{self.root}history?{kind}={_quoted(str(name))}"

    def follow(self, life: History, name: str) -> str:
        """The history of a name that another history led to."""
        return self.history("path" if "/" in name else life.kind, name)

    def commit(self, commit_id: str, repo: str | None) -> str:
        return f"{self.root}commit/{commit_name(commit_id, repo)}"

    def thread(self, thread_id: str) -> str:
        return self.to("thread", id=thread_id)

    def result(self, kind: str, result: Named) -> str:
        return self.commit(result.id, result.repo) if kind == "commit" else self.thread(result.id)

    @staticmethod
    def line(commit_url: str, index: int, side: str = "", number: int | None = None) -> str:
        """A file of a commit, or one of its lines. The query makes the server render that line."""
        if number is None:
            return f"{commit_url}?file={index}#f{index}"
        line = f"{'L' if side == 'removed' else 'R'}{number}"
        return f"{commit_url}?file={index}&line={line}#f{index}{line}"


@lru_cache(maxsize=1024)
def _quoted(value: str) -> str:
    """Remembered, because most links of a page repeat its query."""
    return quote(value, safe=":/@,")


def is_masked(author: str) -> bool:
    """Someone known only by an address, whom a search for what we show would not find."""
    return "...@" in author


def commit_name(commit_id: str, repo: str | None) -> str:
    """`repo@id`, since two repositories can share a commit."""
    return quote(f"{repo}@{commit_id}" if repo and "/" not in repo else commit_id, safe="@")


def github_repository(repo: str | None, lists: Sequence[str]) -> str | None:
    """Apache mirrors every git repository on GitHub, under the same name."""
    is_apache = any(address.endswith(".apache.org") for address in lists)
    return f"https://github.com/apache/{quote(repo, safe='')}" if repo and is_apache else None


def web_url(url: str | None) -> str | None:
    """A URL from mail, if it is safe to link."""
    return url if url and url.lower().startswith(("http://", "https://")) else None
