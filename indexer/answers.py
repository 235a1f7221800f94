"""The public way to read an index: for pages, commands and notebooks. See docs/library.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from indexer.errors import BadInput, IndexUnusable, StoreError
from indexer.folder import DataFolder
from indexer.history.commit_code import NewFiles, changed_symbols
from indexer.history.history import Historian, history, question_of, subject_of
from indexer.history.history import answer as brief_history
from indexer.history.related import related
from indexer.history.report import Report, histories
from indexer.history.views import History, Related, SymbolGroup
from indexer.index.rows import CopyRef, FileRow, MailRow, Result
from indexer.index.snapshot import LatestSnapshot, Snapshot
from indexer.limits import LISTED_SYMBOLS
from indexer.search.completion import complete_symbols
from indexer.search.lookup import files_of, find_commit, find_result, find_thread, with_id
from indexer.search.present.highlights import Highlighter
from indexer.search.present.results import archive_url, mail_body, result_view, whole_view
from indexer.search.query.parser import Query, parse_query
from indexer.search.search import count_candidates, matching_files
from indexer.search.search import search as search_page
from indexer.search.suggest import complete_authors, complete_paths
from indexer.search.views import ResultView, SearchResponse

if TYPE_CHECKING:
    from indexer.search.examples import Example
    from indexer.upgrade.changes.views import Changes, Release
    from indexer.upgrade.check.run import Check

__all__ = ["LatestSnapshot", "Snapshot", "open_snapshot"]
__all__ += ["Highlighter", "count_candidates", "matching_files", "search"]
__all__ += ["complete_authors", "complete_paths", "complete_symbols"]
__all__ += ["CopyRef", "FileRow", "MailRow", "Result", "files_of", "show"]
__all__ += ["NewFiles", "changed_symbols"]
__all__ += ["find_commit", "find_result", "find_thread", "with_id"]
__all__ += ["archive_url", "mail_body", "result_view", "whole_view"]
__all__ += ["Historian", "History", "answer", "history", "may_answer", "related"]
__all__ += ["changes", "check", "examples", "kept_changes", "releases"]
__all__ += ["Report", "histories"]

_UNREADABLE = BadInput, IndexUnusable, StoreError


class AnsweredResponse(SearchResponse, kw_only=True):
    answer: History | None  # what became of the query's symbol, path or pull request


class ShownResult(ResultView, kw_only=True):
    symbols: list[SymbolGroup] | msgspec.UnsetType | None = msgspec.UNSET  # commits only
    related: Related


def open_snapshot(data: str | Path | None = None) -> Snapshot:
    """Open the index in a data folder, by default the one that the commands use.

    Raises `IndexUnusable` if it is missing or outdated: `patchtrail reindex` builds it.
    """
    return Snapshot.open(DataFolder(Path(data)) if data else DataFolder.default())


def search(
    snapshot: Snapshot, query: str, *, with_answer: bool = False, **options: Any
) -> AnsweredResponse:
    """Return one page of results and, if `with_answer`, the history of what the query names.

    `options` are those of `indexer.search.search.search`. Raises `QueryError` for a bad query.
    """
    page = search_page(snapshot, query, **options)
    found = answer(snapshot, parse_query(query)) if with_answer else None
    return AnsweredResponse(**msgspec.structs.asdict(page), answer=found)


def answer(snapshot: Snapshot, query: Query) -> History | None:
    """Return the short history of what a query names, or None if there is nothing to tell.

    The results need no git. So if a mirror cannot be read, the answer says that and nothing else.
    """
    try:
        return brief_history(snapshot, query)
    except _UNREADABLE as error:
        name, kind = subject_of(query.terms()) or (str(query), None)
        cause = str(error).replace(str(snapshot.folder.root), "DATA").rstrip(".")
        caution = f"The history of {name} cannot be told: {cause}."
        return History(
            name=name, kind=kind or "symbol", summary=caution, caution=caution, events=[]
        )


def may_answer(snapshot: Snapshot, query: Query) -> bool:
    """Return quickly whether `answer` could give anything but None."""
    try:
        return question_of(snapshot, query) is not None
    except _UNREADABLE:
        return True


def show(
    snapshot: Snapshot, result: Result, *, diffs: bool = False, symbols: int = LISTED_SYMBOLS
) -> dict[str, Any]:
    """Return a commit or thread as its JSON object. `diffs` adds each file's diff.

    A commit lists at most `symbols` of the symbols that it changed in each way.
    """
    whole = whole_view(snapshot, result)
    shown = ShownResult(**msgspec.structs.asdict(whole), related=related(snapshot, result))
    if result.is_commit:
        shown.symbols = changed_symbols(snapshot, result, whole.files, symbols)
    if diffs:
        for view, file in zip(shown.files, files_of(snapshot, result), strict=True):
            view.diff = snapshot.text(file.diff) if file.diff else None
    return dict(msgspec.to_builtins(shown))


def check(snapshot: Snapshot, paths: Sequence[str | Path], **options: str | None) -> "Check":
    """Check the Python and C++ under `paths`. The result has a `report`, `patch()` and `fix()`.

    `options` are `from_`, `to` and `repo`. Raises `QueryError` if there is no mirror, or no such
    revision, repository or path.
    """
    from indexer.upgrade.check.run import Check

    return Check(snapshot, paths, **options)


def changes(
    snapshot: Snapshot,
    from_: str,
    to: str | None = None,
    *,
    repo: str | None = None,
    path: str | None = None,
) -> "Changes":
    """Return how the public API at `to`, by default the default branch, differs from `from_`'s.

    `path` keeps to a file, directory, glob, module or header. Raises `QueryError` if there is no
    mirror, no such revision or repository, or if `from_` is the later one.
    """
    from indexer.upgrade.changes import releases

    return releases.changes(snapshot, from_, to, repo).under(path)


def releases(snapshot: Snapshot, repo: str | None = None) -> list["Release"]:
    """Return each mirror's releases, newest first, after its default branch if that is ahead."""
    from indexer.upgrade.changes import releases

    return releases.releases(snapshot, repo)


def kept_changes(snapshot: Snapshot, release: "Release") -> "Changes | None":
    """Return what a release changed, or None if that has yet to be worked out."""
    from indexer.upgrade.changes import releases

    return releases.kept_changes(snapshot, release)


def examples(snapshot: Snapshot) -> list["Example"]:
    """Return queries for a newcomer, each of which finds something."""
    from indexer.search.examples import find_examples
    from indexer.upgrade.changes.notable import notable_renames

    return find_examples(snapshot, notable_renames(snapshot))
