"""An Atom feed for any query."""

import re
from urllib.parse import quote

from flask import Blueprint, request
from werkzeug import Response

from indexer.search.search import search
from indexer.times import iso_time
from webapp.context import context
from webapp.form import Form

ENTRIES = 30

# XML cannot hold these, even escaped.
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

feeds = Blueprint("feeds", __name__)


@feeds.get("/feed.atom")
def feed() -> Response:
    shared = context()
    query = Form.read(request.args).query
    found = search(shared.latest.get(), f"{query} sort:newest", limit=ENTRIES)
    updated = max((each.date for each in found.results if each.date), default=iso_time(0))
    xml = shared.templates.get_template("feed.xml").render(
        query=query,
        results=found.results,
        stopped=found.stopped,
        updated=updated,
        origin=shared.address.origin or request.host_url.rstrip("/"),
        urn=lambda *parts: ":".join(["urn:patchtrail", *(quote(p or "", safe="") for p in parts)]),
    )
    response = Response(_ILLEGAL.sub("\ufffd", xml), mimetype="application/atom+xml")
    response.add_etag()
    return response.make_conditional(request)
