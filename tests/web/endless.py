"""The app with pages that never end, for tests of how the server copes with them."""

from collections import Counter
from contextlib import contextmanager

from flask import Response

from indexer.search.search import search
from webapp.app import create_app
from webapp.context import context
from webapp.serving import gateway


def load_app(folder, *_):
    gateway.MAX_STALL_SECONDS = 1
    app = create_app(folder)
    counts = Counter()

    @contextmanager
    def counted(name):
        counts[f"{name} begun"] += 1
        try:
            yield
        finally:
            counts[f"{name} ended"] += 1

    @app.get("/endless/search")
    def endless_search():
        with counted("search"):
            while True:
                search(context().latest.get(), r'regex:"\d{40}x"')

    @app.get("/endless/download")
    def endless_download():
        def chunks():
            with counted("download"):
                while True:
                    yield b"x" * 50_000

        return Response(chunks())

    @app.get("/endless/broken")
    def broken_download():
        def chunks():
            yield b"x" * 200_000
            raise OSError("made up")

        return Response(chunks())

    @app.get("/endless/counts")
    def read_counts():
        return dict(counts)

    return app
