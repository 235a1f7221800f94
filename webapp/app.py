"""Put the Flask app together, and turn errors into pages or JSON."""

from threading import Event

from flask import Flask, Response, request, send_from_directory
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from indexer.errors import BadInput, IndexUnusable, NotFound, PatchtrailError, QueryError
from indexer.folder import DataFolder
from webapp.api import Failure, api, as_json
from webapp.context import Context, context, render
from webapp.downloads import downloads
from webapp.feeds import feeds
from webapp.openapi import openapi
from webapp.pages import commit, history, overview, releases, results, thread
from webapp.serving.gateway import DEPARTED
from webapp.serving.hosting import Address, Gate
from webapp.serving.turns import Turns
from webapp.templating import STATIC

YEAR = 365 * 24 * 3600

RETRY_SECONDS = 5

_HEADINGS = {404: "Not found", 500: "Something broke", 503: "Try again shortly"}


class App(Flask):
    """A Flask app in which slow views and downloads wait for a turn."""

    def __init__(self) -> None:
        super().__init__(__name__, static_folder=None)
        self._turns = Turns()

    def dispatch_request(self) -> Response:
        departed = request.environ.get(DEPARTED) or Event()
        reply = self._turns.run(super().dispatch_request, departed)
        return self._turns.admit_download(self.make_response(reply))


def create_app(
    folder: DataFolder,
    *,
    host: str = "127.0.0.1",
    public_url: str | None = None,
    demo: bool = False,
) -> Flask:
    """Return the Flask app. `public_url` is what visitors type, if that is not `host`."""
    address = Address(host, public_url)
    app = App()
    app.config["APPLICATION_ROOT"] = f"{address.prefix}/"
    app.extensions["patchtrail"] = Context(folder, address, demo=demo)
    pages = (module.pages for module in (overview, results, commit, thread, history, releases))
    for blueprint in (*pages, api, openapi, feeds, downloads):
        app.register_blueprint(blueprint)
    app.add_url_rule("/static/<version>/<name>", view_func=static_file)
    app.register_error_handler(PatchtrailError, explain_failure)
    app.register_error_handler(HTTPException, explain_refusal)
    _check_prefix(app, address.prefix)
    app.wsgi_app = Gate(app.wsgi_app, address)  # type: ignore[method-assign]
    return app


def static_file(version: str, name: str) -> Response:
    # Windows may call a script plain text, and a browser would then refuse it.
    mimetype = "text/javascript" if name.endswith(".js") else None
    return send_from_directory(STATIC, name, mimetype=mimetype, max_age=YEAR)


def _check_prefix(app: Flask, prefix: str) -> None:
    """Were the prefix also a page, nothing would tell whether a proxy had taken it off."""
    if prefix and any(
        f"{rule.rule}/".startswith(f"{prefix}/") for rule in app.url_map.iter_rules()
    ):
        raise BadInput(f"--public-url cannot end in {prefix}: Patchtrail has a page of that name.")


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
    """Return the reply for an HTTP error, or for a programming error that Flask has logged."""
    response = _failure(error.code or 500, error.description or error.name)
    if isinstance(error, MethodNotAllowed):
        response.headers["Allow"] = "GET, HEAD"
    return response


def _failure(code: int, message: str, heading: str | None = None) -> Response:
    message = context().without_data_path(message)
    if request.path.startswith(("/api/", "/healthz")):
        response = as_json(Failure(message, code), code)
    else:
        heading = heading or _HEADINGS.get(code, "That cannot be done")
        response = render("failure.html", code, heading=heading, message=message)
    if code in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    return response
