"""Put the Flask app together."""

from flask import Flask

from indexer.folder import DataFolder
from webapp.api import api
from webapp.context import Context
from webapp.hosting import Address, Gate


def create_app(
    folder: DataFolder,
    *,
    host: str = "127.0.0.1",
    public_url: str | None = None,
    demo: bool = False,
) -> Flask:
    """`host` is where the server listens, and `public_url` what visitors type if that differs."""
    address = Address(host, public_url)
    app = Flask(__name__)
    app.config["APPLICATION_ROOT"] = f"{address.prefix}/"
    app.extensions["patchtrail"] = Context(folder, demo=demo)
    app.register_blueprint(api)
    app.wsgi_app = Gate(app.wsgi_app, address)  # type: ignore[method-assign]
    return app
