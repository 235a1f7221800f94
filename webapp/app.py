"""Put the Flask app together."""

from threading import Event

from flask import Flask, Response, request, send_from_directory
from werkzeug.exceptions import HTTPException

from indexer.errors import BadInput, PatchtrailError
from indexer.folder import DataFolder
from webapp.api import api
from webapp.context import Context
from webapp.downloads import downloads
from webapp.failures import explain_failure, explain_refusal
from webapp.feeds import feeds
from webapp.gateway import DEPARTED
from webapp.hosting import Address, Gate
from webapp.pages import commit, history, overview, results, thread
from webapp.templating import STATIC
from webapp.turns import Turns

YEAR = 365 * 24 * 3600


class App(Flask):
    """Slow views and downloads take turns."""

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
    """`host` is where the server listens, and `public_url` what visitors type if that differs."""
    address = Address(host, public_url)
    app = App()
    app.config["APPLICATION_ROOT"] = f"{address.prefix}/"
    app.extensions["patchtrail"] = Context(folder, address, demo=demo)
    pages = (module.pages for module in (overview, results, commit, thread, history))
    for blueprint in (*pages, api, feeds, downloads):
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
