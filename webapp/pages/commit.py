"""The page of a commit. However large that is, a page holds a bounded number of files and lines."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from math import ceil

from flask import Blueprint, Response, request
from markupsafe import Markup

from indexer.answers import (
    FileRow,
    Result,
    Snapshot,
    files_of,
    find_commit,
    matching_files,
    related,
    result_view,
    whole_view,
    with_id,
)
from indexer.errors import NotFound
from indexer.export.patch import why_no_patch
from indexer.limits import MEGABYTE
from indexer.search.views import FileView
from indexer.terms.generated import is_api_page
from webapp.context import context, flag_argument, number_argument, render
from webapp.diffs.generated import judge
from webapp.diffs.render import LINE_COST, DiffPart, diff_part
from webapp.links import github_repository

FILES_PER_PAGE = 150
MOST_TREE_FILES = 2000
# Characters of diff sent with the page. The rest is loaded on demand.
INLINE_TEXT = 80_000

pages = Blueprint("commit", __name__)

GROUP_TITLES = {
    "matching": "Matching your search",
    "api": "API changes",
    "changed": "Changes",
    "unknown": "Unknown past the mailer's cut",
    "noise": "Only markup, timings or hashes",
    "unseen": "Binary, or no diff in the mail",
}
# Text read to tell noise from changes. Generated files past it count as changes.
MOST_SORTED_TEXT = 4 * MEGABYTE
# A larger tree starts with its directories closed.
MOST_OPEN_FILES = 300
DEEPEST_TREE = 12


@pages.get("/commit/<name>")
def commit(name: str) -> Response:
    snapshot = context().latest.get()
    if len(namesakes := [each for each in with_id(snapshot, name) if each.is_commit]) > 1:
        views = [result_view(snapshot, each, [], 0) for each in namesakes[:FILES_PER_PAGE]]
        return render("namesakes.html", name=name, count=len(namesakes), commits=views)
    result = find_commit(snapshot, name)
    view = whole_view(snapshot, result)
    files = files_of(snapshot, result)
    return render(
        "commit.html",
        commit=view,
        url=context().links.commit(result.id, result.repo),
        related=related(snapshot, result),
        github=None if result.id.startswith("r") else github_repository(result.repo, result.lists),
        forms=[source.form for source in result.sources],
        why_no_patch=why_no_patch(snapshot, result, files),
        rows=files,
        **_listing(snapshot, result, files, view.files),
    )


def _listing(
    snapshot: Snapshot, result: Result, files: Sequence[FileRow], views: Sequence[FileView]
) -> dict[str, object]:
    focus = _focus(result) if request.args.get("file") else None
    query, wanted = request.args.get("q", ""), request.args.get("filter", "").strip()
    groups = group_files(snapshot, files) | {"matching": matching_files(snapshot, result, query)}
    places = {view.index for view in views if wanted.lower() in view.path.lower()} | {focus}
    groups = {
        name: some for name, all_ in groups.items() if (some := [p for p in all_ if p in places])
    }
    group = _chosen_group(groups, focus)
    members = groups.get(group, [])
    page_count = ceil(len(members) / FILES_PER_PAGE)
    page = max(1, min(number_argument("page", 1, least=1), page_count))
    if focus is not None:
        page = members.index(focus) // FILES_PER_PAGE + 1
    shown = members[(page - 1) * FILES_PER_PAGE :][:FILES_PER_PAGE]
    return {
        "query": query,
        "filter": wanted,
        "tabs": [(name, GROUP_TITLES[name], len(some)) for name, some in groups.items()],
        "group": group,
        "page": page,
        "page_count": page_count,
        "shown": [views[place] for place in shown],
        "parts": _inline_parts(snapshot, files, shown, focus),
        "tree": file_tree([views[place] for place in members[:MOST_TREE_FILES]], focus),
        "beyond_tree": max(0, len(members) - MOST_TREE_FILES),
    }


def _focus(result: Result) -> int:
    place = number_argument("file", 0)
    if place >= result.row_count:
        raise NotFound(f"{result.id[:10]} has no file number {place}.")
    return place


def _chosen_group(groups: dict[str, list[int]], focus: int | None) -> str:
    possible = [name for name, places in groups.items() if focus is None or focus in places]
    asked = request.args.get("show", "")
    return asked if asked in possible else next(iter(possible), "")


def _inline_parts(
    snapshot: Snapshot, files: Sequence[FileRow], shown: list[int], focus: int | None
) -> dict[int, DiffPart]:
    """The file asked for, or else the first, and then as many of its neighbours as fit."""
    start = 0 if focus is None else shown.index(focus)
    parts: dict[int, DiffPart] = {}
    room = INLINE_TEXT
    for place in shown[start:] + shown[:start][::-1]:
        file = files[place]
        size = max(file.size, LINE_COST * ((file.added or 0) + (file.removed or 0)))
        if file.diff and not file.binary and (not parts or size <= room):
            parts[place] = _part(snapshot, file, place, is_asked_for=place == focus)
            room -= min(size, INLINE_TEXT // 2) if len(parts) == 1 else size
    return parts


def _part(snapshot: Snapshot, file: FileRow, place: int, *, is_asked_for: bool) -> DiffPart:
    diff = snapshot.text(file.diff) if file.diff else ""
    if not is_asked_for:
        return diff_part(diff, file, anchor=f"f{place}")
    return diff_part(
        diff,
        file,
        anchor=f"f{place}",
        number=number_argument("part", 1, least=1),
        line=request.args.get("line", ""),
        raw=flag_argument("raw"),
    )


@pages.get("/commit/<name>/diff")
def one_diff(name: str) -> Response:
    """A piece of the commit page, which its script asks for."""
    snapshot = context().latest.get()
    result = find_commit(snapshot, name)
    place = _focus(result)
    file = snapshot.record(result.rows[place])
    assert isinstance(file, FileRow)
    part = _part(snapshot, file, place, is_asked_for=True)
    return render("diff.html", part=part, row=file, index=place)


def group_files(snapshot: Snapshot, files: Sequence[FileRow]) -> dict[str, list[int]]:
    """Each file's place, under the group that it belongs to. Only generated files are set apart."""
    groups: dict[str, list[int]] = {name: [] for name in GROUP_TITLES}
    read, is_site = 0, all(file.generated for file in files)
    for place, file in enumerate(files):
        group = "changed"
        if file.generated and (file.diff is None or file.binary):
            group = "unseen"
        elif file.generated and file.diff and read + file.size <= MOST_SORTED_TEXT:
            read += file.size
            group = judge(snapshot.text(file.diff), file)
        if group == "changed" and is_site and is_api_page(file.path):
            group = "api"
        groups[group].append(place)
    return groups


def file_tree(files: Sequence[FileView], focus: int | None) -> Markup:
    """Nested lists of links."""
    entries = sorted((file.path.split("/", DEEPEST_TREE), file.index, file) for file in files)
    leaves = [(segments, file) for segments, _, file in entries]

    def branch(below: list[tuple[list[str], FileView]], depth: int) -> Iterator[str]:
        inner = (leaf for leaf in below if len(leaf[0]) > depth + 1)
        for _, group in groupby(inner, key=lambda leaf: leaf[0][depth]):
            inside = list(group)
            end = _shared_depth([segments for segments, _ in inside], depth + 1)
            is_open = len(files) <= MOST_OPEN_FILES or depth == 0
            is_open = is_open or any(file.index == focus for _, file in inside)
            name = escape("/".join(inside[0][0][depth:end]))
            yield f"<li><details{' open' * is_open}><summary>{name}</summary><ul>"
            yield from branch(inside, end)
            yield "</ul></details>"
        for segments, file in below:
            if len(segments) == depth + 1:
                name, url = escape(segments[-1]), f"?file={file.index}#f{file.index}"
                yield f'<li><a class="{file.status or ""}" href="{url}" title="{name}">{name}</a>'

    return Markup(f"<ul>{''.join(branch(leaves, 0))}</ul>")


def _shared_depth(paths: list[list[str]], depth: int) -> int:
    """A directory that holds only one other directory is shown as one with it."""
    while all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth
