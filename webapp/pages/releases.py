"""The list of releases, and how the public API differs between two revisions."""

from itertools import groupby

from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from indexer.answers import kept_changes, releases
from indexer.upgrade.changes.markdown import markdown
from webapp.context import changes_asked, context, number_argument, render

PAGE_SIZE = 1_500

pages = Blueprint("releases", __name__)


@pages.get("/releases")
def release_list() -> Response:
    snapshot = context().latest.get()
    listed = releases(snapshot)
    kept = {release: kept_changes(snapshot, release) for release in listed}
    return render(
        "releases.html",
        repos={repo: list(own) for repo, own in groupby(listed, key=lambda each: each.repo)},
        counts={release: found.counts() for release, found in kept.items() if found},
    )


@pages.get("/changes")
def change_list() -> Response:
    snapshot = context().latest.get()
    found = changes_asked(snapshot)
    page = number_argument("page", 1, least=1)
    start, total = (page - 1) * PAGE_SIZE, sum(found.counts().values())
    if start and start >= total:
        raise NotFound(f"These changes have no page {page}.")
    path = request.args.get("path", "").strip()
    return render(
        "changes.html",
        found=found,
        sections=found.sections(start, start + PAGE_SIZE),
        asked={"from": found.from_.name, "to": found.to.name, "repo": found.repo, "path": path},
        releases=releases(snapshot, found.repo),
        page=page,
        has_more=start + PAGE_SIZE < total,
    )


@pages.get("/changes.md")
def release_notes() -> Response:
    lines = markdown(changes_asked(context().latest.get()))
    return Response("\n".join(lines) + "\n", content_type="text/plain; charset=utf-8")
