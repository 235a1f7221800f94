"""The JSON API. docs/api.md describes it."""

from collections.abc import Callable, Sequence
from typing import cast, get_args

import msgspec
from flask import Blueprint, Response, request
from msgspec import Struct
from werkzeug.exceptions import BadRequest

from indexer.answers import (
    Snapshot,
    complete_authors,
    complete_paths,
    complete_symbols,
    count_candidates,
    find_commit,
    find_thread,
    histories,
    search,
    show,
)
from indexer.history.views import History, HistoryKind
from indexer.limits import (
    LISTED_SYMBOLS,
    MAX_CHECKED_TEXT,
    MAX_COMMIT_SYMBOLS,
    MAX_HISTORY_CHANGES,
    MAX_LOG_LENGTH,
)
from indexer.search.views import Completion, Count
from webapp.context import (
    changes_asked,
    context,
    flag_argument,
    historian_asked,
    name_argument,
    number_argument,
)

MAX_LIMIT = 1000
# `limit=0` builds its whole reply in memory, so it takes only this many results and files.
MAX_UNPAGED = 20_000
MAX_NAMES = 200

COMPLETERS: dict[str, Callable[[Snapshot, str], Sequence[Count]]] = {
    "symbol": complete_symbols,
    "path": complete_paths,
    "author": complete_authors,
}

api = Blueprint("api", __name__)


class NotedHistory(History, kw_only=True):
    notes: list[str]


class Histories(Struct):
    histories: list[History]
    notes: list[str]


class Completions(Struct):
    completions: Sequence[Completion]


class Health(Struct):
    ok: bool
    stale: bool
    last_success: str | None
    newest: str | None
    unindexed: int
    damaged: int


class Failure(Struct):
    error: str
    status: int


def as_json(value: object, code: int = 200) -> Response:
    return Response(msgspec.json.encode(value), code, content_type="application/json")


@api.get("/api/search")
def search_results() -> Response:
    snapshot = context().latest.get()
    query = request.args.get("q", "")
    limit = number_argument("limit", 20, most=MAX_LIMIT)
    facets = flag_argument("facets")
    if not limit:
        _check_unpaged(snapshot, query)
    response = search(
        snapshot,
        query,
        limit=limit,
        page=number_argument("page", 1, least=1),
        excerpts=flag_argument("excerpts", True),
        facets=facets,
        with_answer=flag_argument("answer"),
        effort=MAX_CHECKED_TEXT if facets or flag_argument("exact") else 0,
    )
    response.notes = context().notes(snapshot)
    return as_json(response)


def _check_unpaged(snapshot: Snapshot, query: str) -> None:
    if count_candidates(snapshot, query) > MAX_UNPAGED:
        raise BadRequest(
            f"limit=0 lists at most {MAX_UNPAGED:,} results and files, and this query may have"
            f" more. Page through them, or download {context().links.to('export.jsonl', q=query)}"
        )


@api.get("/api/commit/<name>")
def commit(name: str) -> Response:
    snapshot = context().latest.get()
    symbols = number_argument("symbols", LISTED_SYMBOLS, most=MAX_COMMIT_SYMBOLS)
    found = find_commit(snapshot, name)
    return as_json(show(snapshot, found, diffs=flag_argument("diffs"), symbols=symbols))


@api.get("/api/thread")
def thread() -> Response:
    snapshot = context().latest.get()
    return as_json(show(snapshot, find_thread(snapshot, request.args.get("id", ""))))


@api.get("/api/history")
def name_history() -> Response:
    chosen = _choice("kind", get_args(HistoryKind)) if request.args.get("kind") else None
    kind = cast(HistoryKind | None, chosen)
    limit = number_argument("limit", MAX_HISTORY_CHANGES)
    names = request.args.getlist("name")
    if len(names) > MAX_NAMES:
        raise BadRequest(f"One call takes at most {MAX_NAMES} names.")
    snapshot = context().latest.get()
    historian = historian_asked(snapshot)
    if names[1:]:
        several = [found for found, _ in histories(historian, names, kind, limit)]
        return as_json(Histories(several, context().notes(snapshot)))
    found = historian.history(name_argument("name", MAX_LOG_LENGTH), kind, limit)
    return as_json(NotedHistory(**msgspec.structs.asdict(found), notes=context().notes(snapshot)))


@api.get("/api/changes")
def changes() -> Response:
    return as_json(changes_asked(context().latest.get()))


@api.get("/api/complete")
def complete() -> Response:
    completer = COMPLETERS[_choice("kind", tuple(COMPLETERS))]
    found = completer(context().latest.get(), name_argument("prefix"))
    # A plain count is a completion without its optional key.
    return as_json(Completions(cast(Sequence[Completion], found)))


def _choice(name: str, choices: tuple[str, ...]) -> str:
    if request.args.get(name) not in choices:
        raise BadRequest(f"“{name}” must be one of: {', '.join(choices)}.")
    return request.args[name]


@api.get("/api/status")
def status() -> Response:
    return as_json(context().status(context().latest.get()))


@api.get("/healthz")
def health() -> Response:
    snapshot = context().latest.get()
    now = context().status(snapshot)
    with snapshot.store() as store:
        damaged = len(store.damaged())
    report = Health(
        ok=not now.stale,
        stale=now.stale,
        last_success=now.last_crawl.last_success if now.last_crawl else None,
        newest=now.newest,
        unindexed=now.unindexed,
        damaged=damaged,
    )
    return as_json(report, 503 if now.stale else 200)
