"""What the views of one app share, and how they read a request and render a page."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar, cast
from weakref import WeakKeyDictionary

from flask import Response, current_app, request
from msgspec import Struct
from werkzeug.exceptions import BadRequest

from indexer.answers import Historian, LatestSnapshot, Report, Snapshot, changes, examples, search
from indexer.errors import PatchtrailError
from indexer.folder import DataFolder
from indexer.limits import MAX_QUERY_LENGTH
from indexer.search.query import pasted
from indexer.search.query.parser import quote
from indexer.settings import LatestSettings
from indexer.status import FolderStatus, coverage_notes, read_status, shortfall
from indexer.upgrade.changes.views import Changes
from webapp.links import Links, linked_explanation, linked_prose, web_url
from webapp.serving.hosting import Address
from webapp.templating import create_templates, static_version

LAST_PAGE = 10**9

T = TypeVar("T")


class Remembered(Generic[T]):
    """Something worked out from a snapshot, and kept for some seconds while that is in use."""

    def __init__(self, work_out: Callable[[Snapshot], T], seconds: float) -> None:
        self._work_out = work_out
        self._seconds = seconds
        self._kept: WeakKeyDictionary[Snapshot, tuple[float, T]] = WeakKeyDictionary()

    def __call__(self, snapshot: Snapshot) -> T:
        kept = self._kept.get(snapshot)
        if kept is None or time.monotonic() > kept[0]:
            kept = time.monotonic() + self._seconds, self._work_out(snapshot)
            self._kept[snapshot] = kept
        return kept[1]


class Gaps(Struct, frozen=True):
    """The months that are searched, and what they lack."""

    first: str
    last: str
    notes: list[str]
    partial_commits: int


class Context:
    def __init__(self, folder: DataFolder, address: Address, *, demo: bool) -> None:
        self.latest = LatestSnapshot(folder)
        self.settings = LatestSettings(folder)
        self.address = address
        self.links = links = Links(f"{address.prefix}/")
        self.recent_status = Remembered(self.status, seconds=2)
        self.recent_gaps = Remembered(self._gaps, seconds=2)
        self._recent_shortfall = Remembered(shortfall, seconds=2)
        self.examples = Remembered(examples, seconds=300)
        self.templates = create_templates()
        # In these templates `a.b` is never `a["b"]`. Allowing for that takes a fifth of their time.
        self.templates.getattr = getattr  # type: ignore[assignment]
        self.templates.filters.update(
            prose=partial(linked_prose, links=links),
            explained=partial(linked_explanation, links=links),
            web_url=web_url,
        )
        assets = links.to(f"static/{static_version()}/")
        self.templates.globals.update(links=links, home=links.root, assets=assets, demo=demo)
        self.templates.globals.update(Report=Report)
        log_markers = {
            "markers": pasted.MARKERS,
            "colour": pasted.COLOUR,
            "context": pasted.CONTEXT,
            "longest": MAX_QUERY_LENGTH,
        }
        self.templates.globals.update(log_markers=json.dumps(log_markers), quote=quote)
        for name in self.templates.list_templates():
            self.templates.get_template(name)

    def warm_up(self) -> None:
        """Read the paths, authors and status now, so that the first results need not wait."""
        with suppress(PatchtrailError):
            snapshot = self.latest.get()
            self.recent_status(snapshot)
            search(snapshot, "path:src", limit=1, facets=True)

    def status(self, snapshot: Snapshot) -> FolderStatus:
        """The status as visitors may see it."""
        status = read_status(snapshot, self.settings.get())
        if crawl := status.last_crawl:
            crawl.errors = list(map(self.without_data_path, crawl.errors))
        return status

    def _gaps(self, snapshot: Snapshot) -> Gaps | None:
        status = self.recent_status(snapshot)
        if not status.months:
            return None
        first, last = status.months[0].month, status.months[-1].month
        return Gaps(first, last, coverage_notes(status.months), status.partial_commits)

    def notes(self, snapshot: Snapshot) -> list[str]:
        """Sentences on what an answer lacks. Those on months may be two seconds old."""
        return (shortfall if snapshot.is_partial() else self._recent_shortfall)(snapshot).notes()

    def without_data_path(self, message: str) -> str:
        """Return a message with the data folder's path hidden, so that visitors may see it."""
        root = str(self.latest.folder.root)
        return message.replace(f"{root}{os.sep}", "").replace(root, "the data folder")


def context() -> Context:
    return cast(Context, current_app.extensions["patchtrail"])


def render(template: str, code: int = 200, /, **values: object) -> Response:
    html = context().templates.get_template(template).render(values)
    return Response(html, code, content_type="text/html; charset=utf-8")


def number_argument(name: str, default: int, least: int = 0, most: int = LAST_PAGE) -> int:
    """Return a URL argument as a number. Raises `BadRequest` if it is none, or out of range."""
    given = request.args.get(name)
    if not given:
        return default
    is_number = given.isascii() and given.isdigit() and len(given) < 12
    if not is_number or not least <= int(given) <= most:
        raise BadRequest(f"“{name}” must be a whole number from {least} to {most:,}.")
    return int(given)


def flag_argument(name: str, default: bool = False) -> bool:
    return bool(number_argument(name, default, most=1))


def name_argument(name: str, most: int = MAX_QUERY_LENGTH) -> str:
    """Return a URL argument's text. Raises `BadRequest` if it is empty or too long."""
    given = request.args.get(name, "").strip()
    if not 0 < len(given) <= most:
        raise BadRequest(f"“{name}” must have 1 to {most:,} characters.")
    return given


def historian_asked(snapshot: Snapshot) -> Historian:
    """Return the historian for the URL's `at` and `repo`. Raises `QueryError` for unknown ones."""
    return Historian(snapshot, _optional_argument("at"), _optional_argument("repo"))


def changes_asked(snapshot: Snapshot) -> Changes:
    """Return the changes for the URL's `from`, `to`, `repo` and `path`. Raises `QueryError`."""
    to, repo, path = map(_optional_argument, ("to", "repo", "path"))
    return changes(snapshot, name_argument("from"), to, repo=repo, path=path)


def _optional_argument(name: str) -> str | None:
    return name_argument(name) if request.args.get(name, "").strip() else None
