"""Serve replies that were recorded from a real Pony Mail server, and 404 for all else."""

import json
from urllib.parse import parse_qsl, urlsplit

from tests.archive.server import Reply, Server


class Replay(Server):
    def __init__(self, recordings, port=0):
        super().__init__(port)
        index = json.loads((recordings / "index.json").read_text(encoding="utf-8"))
        self.replies = {
            target: Reply(
                (recordings / entry["body"]).read_bytes(), entry["status"], entry["content_type"]
            )
            for target, entry in index.items()
        }
        self._by_meaning = {_meaning(target): reply for target, reply in self.replies.items()}

    def answer(self, target):
        return self._by_meaning.get(_meaning(target), Reply(b"API Endpoint not found!", 404))


def _meaning(target):
    url = urlsplit(target)
    return url.path, frozenset(parse_qsl(url.query))
