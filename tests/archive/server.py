"""The HTTP side of a stand-in: replies, staged faults and the request log."""

import re
import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

TEXT = "text/plain; charset=utf-8"
HTML = "text/html; charset=utf-8"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    content_type: str = TEXT
    headers: dict[str, str] = field(default_factory=dict)
    chunks: Iterable[bytes] | None = None  # sent with chunked encoding, in place of `body`
    wire: bytes | None = None  # sent as it stands, in place of everything else
    ending: str = "clean"  # or "cut": close at once; or "stall": go silent

    def whole(self):
        return self.body if self.chunks is None else b"".join(self.chunks)


@dataclass
class Logged:
    path: str  # with its query, unquoted
    headers: dict[str, str]
    time: float


class Server:
    def __init__(self, port=0, ipv6=False):
        self.log = []
        self.closing = threading.Event()
        self._staged = []
        self._http = (
            _IPv6Server(("::1", port), Handler)
            if ipv6
            else ThreadingHTTPServer(("127.0.0.1", port), Handler)
        )
        self._http.stand_in = self
        self.url = f"http://{'[::1]' if ipv6 else '127.0.0.1'}:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def use_tls(self, context):
        """Call it before the server starts."""
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def answer(self, target):
        raise NotImplementedError

    def stage(self, pattern, fault, times=float("inf")):
        """Spoil the replies whose unquoted path matches. `fault` is a reply, or changes one."""
        self._staged.append([pattern, fault, times])

    def heal(self):
        """Drop every fault, and forget the requests so far."""
        self._staged.clear()
        self.log.clear()

    def requests(self, pattern=""):
        return [entry.path for entry in self.log if re.search(pattern, entry.path)]

    def respond(self, target, headers):
        self.log.append(Logged(unquote(target), headers, time.monotonic()))
        for staged in self._staged:
            pattern, fault, times = staged
            if times > 0 and re.search(pattern, unquote(target)):
                staged[2] -= 1
                return fault if isinstance(fault, Reply) else fault(self.answer(target))
        return self.answer(target)


class _IPv6Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client is free to hang up
            super().handle()

    def do_GET(self):
        self.deliver(self.server.stand_in.respond(self.path, dict(self.headers)))

    def deliver(self, reply):
        if reply.wire is None:
            self._send(reply)
        else:
            self.wfile.write(reply.wire)
        if reply.ending == "stall":
            self.server.stand_in.closing.wait()
        self.close_connection |= reply.ending != "clean"

    def _send(self, reply):
        self.send_response(reply.status)
        framing = (
            {"Content-Length": str(len(reply.body))}
            if reply.chunks is None
            else {"Transfer-Encoding": "chunked"}
        )
        for header in ({"Content-Type": reply.content_type} | framing | reply.headers).items():
            self.send_header(*header)
        self.end_headers()
        if reply.chunks is None:
            self.wfile.write(reply.body)
            return
        for chunk in filter(None, reply.chunks):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if reply.ending == "clean":
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass
