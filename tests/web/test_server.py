"""The server on a loopback port, with slow, idle, stalled and departing clients."""

import socket
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, IncompleteRead
from select import select
from threading import Event
from urllib.parse import urlsplit

import psutil
import pytest
from werkzeug.exceptions import BadRequest

from indexer.errors import PatchtrailError
from indexer.limits import (
    DOWNLOADS_AT_ONCE,
    MAX_REQUEST_HEAD_BYTES,
    SLOW_REQUESTS_AT_ONCE,
    SLOW_REQUESTS_WAITING,
)
from indexer.search.search import search
from tests.commands import eventually, get_json
from tests.web import endless
from webapp.serving.server import serving
from webapp.serving.turns import Turns


@pytest.fixture(scope="module")
def server(sample):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("webapp.serving.server._load_app", endless.load_app)
        with serving(sample.folder) as server:
            yield server


def connect(server):
    connection = HTTPConnection("127.0.0.1", urlsplit(server.url).port, timeout=30)
    connection.connect()
    return closing(connection)


def status(server, path, method="GET", **options):
    with connect(server) as connection:
        connection.request(method, path, **options)
        reply = connection.getresponse()
        reply.read()
        return reply.status


def ask(clients, server, path, count):
    """Connections that have sent a request, and read nothing."""
    connections = [clients.enter_context(connect(server)) for _ in range(count)]
    for connection in connections:
        connection.request("GET", path)
    return connections


def running(server, name):
    counts = get_json(f"{server.url}endless/counts")
    return counts.get(f"{name} begun", 0) - counts.get(f"{name} ended", 0)


def test_requests_are_limited_and_replies_may_be_empty(server):
    assert status(server, "/api/search?q=" + "%F0%9F%A7%B5" * 4000) == 200
    assert status(server, "/?q=" + "a" * MAX_REQUEST_HEAD_BYTES) in (414, 431)
    assert status(server, "/", "POST", headers={"Content-Length": str(10**9)}) == 405
    assert status(server, "/export.csv", "HEAD") == 200
    assert status(server, "/answer") == 204


def test_slow_requests_take_turns_and_end_when_their_clients_leave(server):
    with ExitStack() as clients:
        room = SLOW_REQUESTS_AT_ONCE + SLOW_REQUESTS_WAITING
        slow = ask(clients, server, "/endless/search", room + 1)
        (answered,), _, _ = select([each.sock for each in slow], [], [], 60)
        refusal = next(each for each in slow if each.sock is answered).getresponse()
        assert (refusal.status, refusal.headers["Retry-After"]) == (503, "5")
        assert running(server, "search") == SLOW_REQUESTS_AT_ONCE
        assert status(server, "/healthz") == status(server, "/api/search?q=loom_vm") == 200
    eventually(lambda: running(server, "search") == 0)


def test_idle_connections_hold_no_thread(server):
    with ExitStack() as clients:
        for place in range(200):
            clients.enter_context(connect(server)).send(b"GET /he" if place % 2 else b"")
        assert status(server, "/healthz") == 200


def test_stalled_readers_are_cut_off_and_give_up_their_places(server):
    with ExitStack() as clients:
        stalled = ask(clients, server, "/endless/download", DOWNLOADS_AT_ONCE)
        replies = [connection.getresponse() for connection in stalled]
        eventually(lambda: running(server, "download") == 0)
        eventually(lambda: status(server, "/export.mbox") == 200)
        with pytest.raises(IncompleteRead):
            replies[0].read()


def test_a_download_ends_when_its_client_leaves(server):
    with ExitStack() as clients:
        (connection,) = ask(clients, server, "/endless/download", 1)
        with connection.getresponse() as reply:
            assert reply.read(10**7) == b"x" * 10**7
    eventually(lambda: running(server, "download") == 0)


def test_a_download_that_fails_does_not_look_whole(server):
    with pytest.raises(IncompleteRead):
        status(server, "/endless/broken")


def test_work_is_bounded_though_its_client_stays(sample, monkeypatch):
    def endless_search():
        while True:
            search(sample, "loom_vm")

    monkeypatch.setattr("webapp.serving.turns.MAX_REQUEST_SECONDS", 0.06)
    turns = Turns()
    for _ in range(SLOW_REQUESTS_AT_ONCE + 1):
        with pytest.raises(BadRequest, match="command line"):
            turns.run(endless_search, Event())


def test_a_busy_port_is_named(server, sample):
    port = urlsplit(server.url).port
    busy = pytest.raises(PatchtrailError, match=f"Port {port} .* in use.*--port")
    with busy, serving(sample.folder, port=port):
        pass


def test_a_server_that_dies_is_noticed_and_leaves_no_worker_on_its_port(sample):
    with serving(sample.folder) as server:
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        server.process.join()
        with pytest.raises(PatchtrailError, match="web server ended"):
            server.check()
    assert workers

    def is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", urlsplit(server.url).port)):
            return True

    eventually(is_free)
