"""The JSON API. docs/api.md describes it."""

import msgspec
from flask import Blueprint, Response, request

from indexer.limits import MAX_CHECKED_TEXT
from indexer.search.search import search
from webapp.context import context, flag_argument, number_argument

MAX_LIMIT = 1000

api = Blueprint("api", __name__)


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, content_type="application/json")


@api.get("/api/search")
def search_results() -> Response:
    facets = flag_argument("facets")
    response = search(
        context().latest.get(),
        request.args.get("q", ""),
        limit=number_argument("limit", 20, least=1, most=MAX_LIMIT),
        page=number_argument("page", 1, least=1),
        excerpts=flag_argument("excerpts", True),
        facets=facets,
        effort=MAX_CHECKED_TEXT if facets or flag_argument("exact") else 0,
    )
    return as_json(response)
