"""The history of a name, and the answer that stands above a search's results.

Every search asks for an answer, so the modules that do the work are imported only when needed.
"""

from __future__ import annotations

import re
import sys
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHANGES, MAX_QUERY_LENGTH
from indexer.search.lookup import with_id
from indexer.search.query.parser import DATE_QUALIFIERS, Query, Term, pasted_in, split_paste
from indexer.search.query.pasted import Pasted, read_snippet
from indexer.terms.mentions import COMMIT_ID
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.history.symbols.fate import Tracer
    from indexer.history.views import Event, History, HistoryKind

ANSWER_EVENTS = 5
# A word is prose unless so many file diffs remove it for each message that has it.
DIFFS_PER_MESSAGE = 5

_NAMING = ("symbol", "added", "removed", "def")
_KINDS: dict[str, HistoryKind | None] = {"header": None, "hash": None, "path": "path", "pr": "pr"}
_NUMBER = re.compile(r"#?(\d{1,9})", re.ASCII)
_SYMBOL = re.compile(r"(?:::|@)?([^\W\d]\w*(?:(?:\.|::)\w+)*)(?:\(\))?")
_HYPHENATED = re.compile(r"[^\W\d]\w*(?:-\w+)+(?:\.\w+)*")
_OVERLOAD = re.compile(r"([\w.:#]+)\([\w\s.,:<>&*?\[\]]*\)")
_CALLED = re.compile(r"(\w+(?:\.\w+)*)\(\) got an ")
_DECLARED = re.compile(r"(?:class|struct|enum|def|fn|namespace|#\s*define)\s+")


class Historian:
    """Tells histories as of one revision. Names that are asked of one historian share work.

    `at` is a release, branch, commit id or date. Raises `QueryError` if it or `repo` is unknown.
    """

    def __init__(self, snapshot: Snapshot, at: str | None = None, repo: str | None = None) -> None:
        from indexer.history.revisions import repo_named, trees_at

        self.snapshot = snapshot
        self.repo = repo_named(snapshot, repo)
        self.trees = trees_at(snapshot, at, self.repo)
        self._is_dated = bool(at)

    @cached_property
    def tracer(self) -> Tracer:
        from indexer.history.symbols.commits import Commits
        from indexer.history.symbols.fate import Tracer

        return Tracer(Commits(self.snapshot))

    def history(
        self, name: str, kind: HistoryKind | None = None, limit: int = MAX_HISTORY_CHANGES
    ) -> History:
        """The history of a symbol, path or pull request. Without a `kind`, the name decides.

        Every turning point is listed, and the newest `limit` other changes, or all if that is 0.
        Raises `QueryError` if the name can have no history.
        """
        if kind is None and (pasted := split_paste(name)[0]):
            return self.about(pasted, limit or sys.maxsize)
        if len(name) > MAX_QUERY_LENGTH:
            raise QueryError(f"The name is longer than the limit of {MAX_QUERY_LENGTH} characters.")
        name = name.encode(errors="replace").decode().strip()
        if not name:
            raise QueryError("Give a symbol, a path or a pull request's number.")
        is_overload = _OVERLOAD.fullmatch(name) and self.trees
        if kind is None and not is_overload and (pasted := read_snippet(name)):
            name, kind = pasted.names[0], _kind_of(pasted)
        if "*" in name.partition("(")[0].partition("operator")[0]:
            raise QueryError(
                f"{name} has a wildcard. A history is of one name; a search takes many."
            )
        if kind is None and _is_id(name) and with_id(self.snapshot, name):
            raise QueryError(f"{name} is a commit. A history is of a symbol, path or pull request.")
        found = self.named(name, kind, limit or sys.maxsize)
        is_text = found.state == "present" and found.kind == "symbol" and not found.definition
        return self._as_keyword(found) if is_text and found.name.isidentifier() else found

    def _as_keyword(self, text: History) -> History:
        from indexer.history.symbols.keywords import as_keyword

        tree = next((each for each in self.trees if each.repo == text.repo), None)
        return as_keyword(self.tracer, tree, text) if tree else text

    def named(self, name: str, kind: HistoryKind | None, limit: int) -> History:
        """`history`, for a name that has been read from a query and so needs no checks."""
        if kind == "pr" or (kind is None and _NUMBER.fullmatch(name)):
            return self._pull_request(name)
        found = self._name(name, kind, limit)
        if found.caution and found.caution not in found.summary:
            found.summary += f" {found.caution}"
        if unread := [repo for repo in self._unread if found.repo in (None, repo)]:
            _add_caution(found, f"The symbols of {' and '.join(unread)} are still being read.")
        return found

    @cached_property
    def _unread(self) -> list[str]:
        from indexer.history.revisions import unread_mirrors

        return unread_mirrors(self.snapshot, self.repo)

    @property
    def releases(self) -> dict[str, list[str]]:
        """By repository, the releases that `at` may name, newest first."""
        return {tree.repo: list(reversed(tree.codebase.tips.releases)) for tree in self.trees}

    def about(self, pasted: Pasted, limit: int) -> History:
        """Return the history of the first known name that an error may mean, else of its first."""
        if pasted.subject == "keyword":
            return self._keyword(pasted, limit)
        tried = []
        for name in pasted.names:
            # A top-level module is not some method that has the same name.
            if pasted.subject == "python" and name.isidentifier():
                tried.append(self.spelling(name, "symbol", limit))
            elif pasted.subject == "string" and self.trees:
                tried.append(self.named(f'"{name}"', "symbol", limit))
            else:
                tried.append(self.named(name, _kind_of(pasted), limit))
            if tried[-1].state != "unknown":
                return tried[-1]
        # Python gives a module's own name, which need not be the one that it is imported by.
        if pasted.subject == "python" and pasted.source and self.trees:
            spelled = self.named(pasted.source, "symbol", limit)
            if spelled.verified and spelled.name.split(".")[0] == pasted.names[0].split(".")[0]:
                return spelled
        return next((each for each in tried if each.events), tried[0])

    def _keyword(self, pasted: Pasted, limit: int) -> History:
        """A keyword is text. While other code spells it, the error's function tells more."""
        from indexer.history.symbols.keywords import keyword_history

        text = self.spelling(pasted.names[0], "symbol", limit)
        if text.state == "present" and (called := _CALLED.search(pasted.line)):
            return keyword_history(self.tracer, self.trees, called[1], pasted.names[0]) or text
        return text

    def _pull_request(self, name: str) -> History:
        from indexer.history.pulls import pull_history

        if not (number := _NUMBER.fullmatch(name)):
            raise QueryError(f"{name} is not a pull request's number, such as #18049.")
        return pull_history(self.snapshot, int(number[1]), self.repo)

    def _name(self, name: str, kind: HistoryKind | None, limit: int) -> History:
        if not self.trees or kind == "path":
            return self.spelling(name, kind, limit)
        from indexer.history.symbols.story import symbol_history

        declared = _DECLARED.match(name)
        typed = name[declared.end() :] if declared else name
        as_text = partial(self.spelling, name, kind, limit)
        return symbol_history(self.tracer, self.trees, typed, limit, as_text)

    def spelling(self, name: str, kind: HistoryKind | None, limit: int) -> History:
        """The history of a path, or of text that has no definition."""
        from indexer.history.names import home, name_history

        call = _OVERLOAD.fullmatch(name)
        symbol = _symbol(call[1] if call else name.strip("\"'"))
        if kind == "symbol" and not symbol and "/" not in name:
            raise QueryError(f"{name} is not an identifier, or a name joined by . or ::.")
        if kind is None and not symbol and self._is_only_string(bare := name.strip("\"'")):
            symbol, kind = bare, "symbol"
        name, kind = symbol or name, kind if symbol else "path"
        repo = self.repo or home(self.snapshot, name, kind, self.trees)
        tree = next((each for each in self.trees if each.repo == repo), None)
        if tree is None and self.trees and (self._is_dated or repo is None):
            tree = self.trees[0]
        repo = tree.repo if tree else self.repo
        return name_history(self.snapshot, name, kind, tree, changes=limit, repo=repo)

    def _is_only_string(self, name: str) -> bool:
        """Whether words joined by hyphens are spelled by code, and name no file or directory."""
        from indexer.history.texts.spelling import Spelling

        if not _HYPHENATED.fullmatch(name) or self.snapshot.postings.rows("path", fold(name)):
            return False
        return bool(Spelling(name).rows(self.snapshot))


def history(
    snapshot: Snapshot,
    name: str,
    kind: HistoryKind | None = None,
    *,
    at: str | None = None,
    repo: str | None = None,
    limit: int = MAX_HISTORY_CHANGES,
) -> History:
    """The history of one name. `Historian` says what the arguments mean and what is raised."""
    return Historian(snapshot, at, repo).history(name, kind, limit)


def answer(snapshot: Snapshot, query: Query) -> History | None:
    """The few events that settle a query about one symbol, pull request or path."""
    question = question_of(snapshot, query)
    if question is None:
        return None
    name, kind, is_word = question
    historian = Historian(snapshot, repo=_repo_of(snapshot, query))
    found = historian.about(query.pasted, 1) if query.pasted else historian.named(name, kind, 1)
    return None if is_word and not settles_word(snapshot, name, found) else brief(found)


def question_of(snapshot: Snapshot, query: Query) -> tuple[str, HistoryKind | None, bool] | None:
    """Return the name to answer for, its kind and whether it is a plain word, or else None."""
    subject = subject_of(query.terms())
    if subject is None:
        return None
    # `build` or `fix` alone asks for text. `asnumpy` has gone, and `Tensor` is defined.
    name, kind = subject
    is_bare = kind is None and Term(None, name) in query.terms()
    is_word = is_bare and not _is_code(name)
    is_acronym = is_bare and name.isalpha() and name.isupper() and len(query.terms()) > 1
    if is_word and (package := lost_package(snapshot, name)):
        return package, "symbol", False
    if (is_acronym or (is_word and name.islower())) and is_prose(snapshot, name):
        return None
    return name, kind, is_word


def settles_word(snapshot: Snapshot, word: str, found: History) -> bool:
    """Return whether a history is worth showing for a plain word, which may be meant as text."""
    if word.islower():
        return found.has_ended and not is_prose(snapshot, word)
    return found.has_ended or found.definition is not None


def brief(found: History) -> History | None:
    """Return a history with only the events of an answer, or None if it has nothing to tell."""
    # Of a long chain, where it leaves the name that was asked about and where it ends.
    first = next((e for e in found.events if e.name == found.name and e.to), None)
    kept = sorted(found.events, key=lambda e: (e is first, _weight(e)))[-ANSWER_EVENTS:]
    events = [event for event in found.events if any(event is each for each in kept)]
    omitted = found.omitted + len(found.events) - len(kept)
    return replace(found, events=events, omitted=omitted) if events or found.discussion else None


def lost_package(snapshot: Snapshot, word: str) -> str | None:
    """The whole name of a main part of a Python project, if no package is called so any more."""
    if not snapshot.postings.rows("path", f"{word}/__init__.py"):
        return None
    from indexer.code.codebase import codebases

    lost = []
    for codebase in codebases(snapshot.folder).values():
        for key in codebase.symbols(word):
            if key.path.endswith(f"/{word}/__init__.py"):
                if codebase.head.source(key.path):
                    return None
                if (parent := key.path.split("/")[-3]) in codebase.packages:
                    lost.append(f"{parent}.{word}")
    return lost[0] if lost else None


def is_prose(snapshot: Snapshot, word: str) -> bool:
    rows = snapshot.postings.rows
    in_messages = len(rows("prose", fold(word)) & snapshot.messages)
    return in_messages * DIFFS_PER_MESSAGE > len(rows("removed", fold(word)))


def _add_caution(found: History, said: str) -> None:
    found.summary += f" {said}"
    found.caution = f"{found.caution} {said}" if found.caution else said


def _repo_of(snapshot: Snapshot, query: Query) -> str | None:
    """The one repository that a query keeps to, if the index has it."""
    repos = [term.value for term in query.terms() if term.qualifier == "repo"]
    return repos[0] if len(repos) == 1 and snapshot.postings.rows("repo", repos[0]) else None


def _weight(event: Event) -> int:
    if event.event == "changed":
        return 2 if event.to else 0
    return 1 if event.event == "added" else 3


def subject_of(terms: list[Term]) -> tuple[str, HistoryKind | None] | None:
    if not any(t.qualifier in _NAMING for t in terms) and (pasted := pasted_in(terms)):
        return None if pasted.subject == "hash" else (pasted.names[0], _kind_of(pasted))
    numbers = [t.value for t in terms if t.qualifier == "pr" or _is_number(t)]
    paths = [t.value for t in terms if t.qualifier == "path" or _is_path(t)]
    named = [t.value for t in terms if t.qualifier in _NAMING]
    words = [t.value for t in terms if t.qualifier is None and t.value not in numbers + paths]
    # A plain word among others is prose.
    names = [w for w in words if _symbol(w) and not _is_id(w) and (_is_code(w) or len(words) == 1)]
    if not (names and _is_code(names[0])) and (named or numbers or paths):
        names = []
    if len(named + names) == 1 and (symbol := _symbol((named + names)[0])):
        return symbol, "symbol" if named else None
    if len(numbers) == 1 and _NUMBER.fullmatch(numbers[0]):
        return numbers[0], "pr"
    # A path with dates asks for a list, and the path's latest steps would lie outside it.
    is_dated = any(t.qualifier in DATE_QUALIFIERS for t in terms)
    if len(paths) == 1 and not is_dated and re.fullmatch(r"[^*?\[\w]*\w[^*?\[]*", paths[0]):
        # Without the qualifier, it may be a header as `#include` names it.
        return paths[0], "path" if any(t.qualifier == "path" for t in terms) else None
    return None


def _kind_of(pasted: Pasted) -> HistoryKind | None:
    return _KINDS.get(pasted.subject, "symbol")


def _is_number(term: Term) -> bool:
    return term.qualifier is None and re.fullmatch(r"#\d{1,9}", term.value, re.ASCII) is not None


def _is_path(term: Term) -> bool:
    return (
        term.qualifier is None and re.fullmatch(r"[\w.-]+(?:/[\w.-]+)+/?", term.value) is not None
    )


def _is_id(word: str) -> bool:
    return COMMIT_ID.fullmatch(word) is not None and not word.isalpha()


def _is_code(word: str) -> bool:
    return not word.isalpha() or word[1:] != word[1:].lower()


def _symbol(text: str) -> str | None:
    """The name in `name`, `name()` or `class Name`."""
    declared = _DECLARED.match(text)
    found = _SYMBOL.fullmatch(text, declared.end() if declared else 0)
    return found[1] if found else None
