"""A git host on loopback: git's own HTTP backend, with the faults of the stand-in archive."""

import gzip
import os
import subprocess
from urllib.parse import urlsplit

from tests.archive.server import Handler, Reply, Server


class GitServer(Server):
    """Serves each `NAME.git` in a folder. `plain` serves only files, as any web server can."""

    def __init__(self, root, port=0, *, plain=False):
        super().__init__(port)
        self._http.RequestHandlerClass = _GitHandler
        self.root, self.plain = root, plain
        self.spoil_pack = None  # changes each reply that holds objects
        self.template = f"{self.url}/{{repo}}.git"

    def answer(self, target):
        return self.backend(target, {}, None)

    def backend(self, target, headers, body):
        url = urlsplit(target)
        if self.plain:
            file = self.root / url.path.lstrip("/")
            return Reply(file.read_bytes()) if file.is_file() else Reply(status=404)
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": "version=2",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": "GET" if body is None else "POST",
            "CONTENT_TYPE": headers.get("Content-Type", ""),
        }
        done = subprocess.run(
            ["git", "http-backend"], input=body or b"", env=env, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        status = int(fields.get("Status", "200")[:3])
        return Reply(content, status, fields.get("Content-Type", "text/plain"))


class _GitHandler(Handler):
    def do_POST(self):
        server = self.server.stand_in
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        reply = server.backend(self.path, self.headers, body)
        if server.spoil_pack and b"packfile\n" in reply.body:
            reply = server.spoil_pack(reply)
        self.deliver(reply)
