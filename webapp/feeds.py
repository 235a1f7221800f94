"""An Atom feed for any query."""

import re
from urllib.parse import quote

from flask import Blueprint, request
from werkzeug import Response

from indexer.answers import search
from indexer.formatting import iso_time
from indexer.search.views import ResultView
from indexer.terms.mentions import COMMIT_ID, MIN_ID_LENGTH
from webapp.context import context
from webapp.pages.form import SearchForm

ENTRIES = 30

_STOPPED = "The search stopped at its limit on work, so entries may be missing."
# XML cannot hold these, even escaped.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

feeds = Blueprint("feeds", __name__)


@feeds.get("/feed.atom")
def feed() -> Response:
    shared = context()
    query = SearchForm.read(request.args).query
    snapshot = shared.latest.get()
    found = search(snapshot, f"{query} sort:newest", limit=ENTRIES)
    updated = max((each.date for each in found.results if each.date), default=iso_time(0))
    xml = shared.templates.get_template("feed.xml").render(
        query=query,
        results=found.results,
        notes=[_STOPPED] * found.stopped + shared.notes(snapshot),
        updated=updated,
        origin=shared.address.origin or request.host_url.rstrip("/"),
        feed_id=_urn("search", query),
        entry_id=_entry_id,
    )
    response = Response(_ILLEGAL.sub("\ufffd", xml), mimetype="application/atom+xml")
    response.add_etag()
    return response.make_conditional(request)


def _entry_id(result: ResultView) -> str:
    """A commit may be known by a short id first, so only what every form of it shares is used."""
    name = result.id[:MIN_ID_LENGTH] if COMMIT_ID.fullmatch(result.id) else result.id
    return _urn(result.kind, result.repo or "", name)


def _urn(*parts: str) -> str:
    return ":".join(["urn:patchtrail", *(quote(part, safe="") for part in parts)])
