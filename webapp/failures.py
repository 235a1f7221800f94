"""Tell what went wrong: as JSON to a program, and as a page to a person."""

from flask import Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from indexer.errors import BadInput, IndexUnusable, NotFound, PatchtrailError, QueryError
from webapp.api import as_json
from webapp.context import context, render

RETRY_SECONDS = 5

_HEADINGS = {404: "Not found", 500: "Something broke", 503: "Try again shortly"}


def explain_failure(error: PatchtrailError) -> Response:
    if isinstance(error, NotFound):
        return _failure(404, str(error))
    if isinstance(error, QueryError | BadInput):
        return _failure(400, str(error))
    message = str(error)
    if isinstance(error, IndexUnusable):
        message = (
            f"The index is not ready: {message.rstrip('.')}. No stored mail is lost: a running"
            " Patchtrail rebuilds the index by itself, and so does “patchtrail reindex”."
        )
    return _failure(503, message, "The index cannot be read")


def explain_refusal(error: HTTPException) -> Response:
    """Flask also sends a programming error here, once it has logged it."""
    response = _failure(error.code or 500, error.description or error.name)
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = "GET, HEAD"
    return response


def _failure(code: int, message: str, heading: str | None = None) -> Response:
    message = context().without_data_path(message)
    if request.path.startswith(("/api/", "/healthz")):
        response = as_json({"error": message, "status": code}, code)
    else:
        heading = heading or _HEADINGS.get(code, "That cannot be done")
        response = render("failure.html", code, heading=heading, message=message)
    if code in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response
