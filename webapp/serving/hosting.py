"""Where the app may be reached, and what every response promises the browser."""

import re
import socket
from collections.abc import Iterable
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from indexer.errors import BadInput

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
SAFETY_HEADERS = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "no-referrer"),
]

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)
_PREFIX = re.compile(r"(?:/[\w~-][\w.~-]*)*", re.ASCII)
_REFUSAL = """Patchtrail does not answer to this host name.

That keeps other web sites from reading it through your browser. To allow a name, start
Patchtrail with the address that visitors use, such as:

    --public-url http://{name}/
"""


class Address:
    """The host names to answer to: `host`, and that of `public_url` if visitors type another."""

    def __init__(self, host: str = "127.0.0.1", public_url: str | None = None) -> None:
        self.origin: str | None = None
        self.prefix = ""
        self._names = {*LOOPBACK_NAMES, host.lower()}
        self._is_shared = host.lower() not in LOOPBACK_NAMES
        if self._is_shared:
            machine = socket.gethostname().lower()
            self._names |= {machine, f"{machine}.local"}
        if public_url is not None:
            self.origin, name, self.prefix = _read_public_url(public_url)
            self._names.add(name)

    def trusts(self, host_header: str) -> bool:
        name = _host_name(host_header)
        # Only a name can be made to point here by someone else, so a bare number is safe.
        return name in self._names or (self._is_shared and _is_number(name))


def _host_name(host_header: str) -> str:
    found = _HOST.fullmatch(host_header.lower())
    return found[1] or found[2] if found else ""


def _is_number(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _read_public_url(url: str) -> tuple[str, str, str]:
    refusal = BadInput(f"--public-url {url} is not an address like https://example.org/trail.")
    try:
        parts = urlsplit(url)
    except ValueError:
        raise refusal from None
    name, prefix = _host_name(parts.netloc), parts.path.rstrip("/")
    is_plain = name and _PREFIX.fullmatch(prefix) and not (parts.query or parts.fragment)
    if parts.scheme not in ("http", "https") or not is_plain:
        raise refusal
    return f"{parts.scheme}://{parts.netloc}", name, prefix


class Gate:
    """Checks Host, takes off the path prefix if the proxy has not, and adds the safety headers."""

    def __init__(self, app: WSGIApplication, address: Address) -> None:
        self._app = app
        self._address = address

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            return start_response(status, headers + SAFETY_HEADERS, exc_info)

        host = environ.get("HTTP_HOST", "localhost")
        if not self._address.trusts(host):
            start("400 Bad Request", [("Content-Type", "text/plain; charset=utf-8")])
            return [_REFUSAL.format(name=host if _host_name(host) else "example.org").encode()]
        if prefix := self._address.prefix:
            path = environ["PATH_INFO"]
            if path == prefix or path.startswith(f"{prefix}/"):
                environ["PATH_INFO"] = path[len(prefix) :] or "/"
            environ["SCRIPT_NAME"] = prefix
        return self._app(environ, start)
