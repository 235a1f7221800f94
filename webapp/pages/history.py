"""The timeline of a symbol, a path or a pull request."""

from typing import get_args

from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from indexer.answers import search
from indexer.history.views import HistoryKind
from indexer.limits import MAX_HISTORY_CHANGES, MAX_LOG_LENGTH
from indexer.search.query.parser import term_text
from indexer.search.views import Facets
from webapp.context import context, historian_asked, name_argument, number_argument, render
from webapp.pages.chart import histogram, narrowing
from webapp.pages.results import EFFORT

LATEST = 10

pages = Blueprint("history", __name__)


@pages.get("/history")
def timeline() -> Response:
    kind = next((kind for kind in get_args(HistoryKind) if kind in request.args), None)
    if kind is None and "name" not in request.args:
        raise BadRequest("Name what to follow: history?symbol=…, history?path=… or history?pr=…")
    shared = context()
    snapshot = shared.latest.get()
    historian = historian_asked(snapshot)
    name = name_argument(kind or "name", MAX_LOG_LENGTH)
    life = historian.history(name, kind, number_argument("limit", MAX_HISTORY_CHANGES))
    query = term_text(life.kind, life.name)
    if historian.repo:
        query += f" {term_text('repo', historian.repo)}"
    found = search(snapshot, query, limit=LATEST, facets=True, collapse=True, effort=EFFORT)
    assert isinstance(found.facets, Facets)
    months = {month.value: month.count for month in found.facets.months}
    is_telling = len(months) > 1 and found.total_exact and found.has_more
    chart = histogram(months, narrowing(shared.links.search(query))) if is_telling else None
    return render(
        "history.html",
        life=life,
        # What asks this again: a pasted error may mean a name only in its own context.
        asked={"kind": kind, "name": name, "repo": historian.repo},
        at=request.args.get("at", "").strip(),
        releases=historian.releases.get(life.repo or ""),
        query=query,
        found=found,
        chart=chart,
        notes=shared.notes(snapshot),
    )
