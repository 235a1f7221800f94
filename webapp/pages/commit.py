"""The page of a commit. However large that is, a page holds a bounded number of files and lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby, islice
from math import ceil

from flask import Blueprint, Response, request
from markupsafe import Markup
from msgspec.structs import replace
from werkzeug.exceptions import BadRequest

from indexer.answers import (
    FileRow,
    Highlighter,
    NewFiles,
    Result,
    Snapshot,
    changed_symbols,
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
from indexer.limits import LISTED_SYMBOLS, MAX_COMMIT_SYMBOLS, MEGABYTE
from indexer.search.views import FileView
from indexer.terms.generated import is_api_page
from webapp.context import context, flag_argument, number_argument, render
from webapp.diffs.context import read_ranges
from webapp.diffs.generated import judge
from webapp.diffs.parts import LINE_COST, DiffPart, diff_part
from webapp.diffs.render import Look
from webapp.links import github_repository, line_name, query_string

FILES_PER_PAGE = 150
MOST_TREE_FILES = 2000
MOST_MATCHES = 10_000
# Characters of diff sent with the page. The rest is loaded on demand.
INLINE_TEXT = 80_000

pages = Blueprint("commit", __name__)

GROUP_TITLES = {
    "matching": "Matching your search",
    "api": "API changes",
    "changed": "Changes",
    "unknown": "Unknown past a cut",
    "noise": "Only markup or timings",
    "unseen": "Binary or no diff",
}
# Text read to tell noise from changes. Generated files past it count as changes.
MOST_SORTED_TEXT = 4 * MEGABYTE
# A larger tree starts with its directories closed.
MOST_OPEN_FILES = 300
DEEPEST_TREE = 12

_LINE = re.compile(r"[LR][0-9]{1,9}")


class Reading:
    """One request for a commit, with the arguments that all the links of its page carry on."""

    def __init__(self, snapshot: Snapshot, result: Result) -> None:
        self.snapshot = snapshot
        self.result = result
        self.query = request.args.get("q", "")
        self.highlighter = Highlighter(snapshot, self.query)
        self.filter = request.args.get("filter", "").strip()
        # The page's script keeps the last choice in a cookie.
        self.split = (request.args.get("view") or request.cookies.get("view")) == "split"
        self.focus = self._place() if request.args.get("file") else None
        self.line = request.args.get("line", "")
        if self.line and not _LINE.fullmatch(self.line):
            raise BadRequest("“line” must be L or R and a line's number, like R12.")
        self.carried = {name: request.args.get(name) for name in ("q", "filter", "show", "view")}
        self._files = NewFiles(snapshot, result)

    def url(self, **arguments: str | int | None) -> str:
        """Return the query string for this commit with more arguments. None takes one away."""
        return f"?{query_string(**self.carried | arguments)}"

    def line_url(self, place: int, line: str | None = None) -> str:
        """Return the link to a file, or to one of its lines, such as `R12`."""
        return f"{self.url(file=place, line=line)}#f{place}{line or ''}"

    def part(self, file: FileRow, place: int) -> DiffPart:
        """Return the start of a file's diff, or what the request asks for of its own file."""
        diff = self.snapshot.text(file.diff) if file.diff else ""
        is_edited = file.added or file.removed
        text = self._files.lines(file) if is_edited or place == self.focus else None
        find = self.highlighter.marks if self.query else None
        look = Look(f"f{place}", self.split, find, url=self.url(file=place))
        if place != self.focus:
            return diff_part(diff, file, look, text=text)
        return diff_part(
            diff,
            file,
            replace(look, opened=read_ranges(request.args.get("open", ""))),
            number=number_argument("part", 1, least=1),
            line=self.line,
            raw=flag_argument("raw"),
            text=text,
        )

    def _place(self) -> int:
        place = number_argument("file", 0)
        if place >= self.result.row_count:
            raise NotFound(f"{self.result.id[:10]} has no file number {place}.")
        return place


@pages.get("/commit/<name>")
def commit(name: str) -> Response:
    snapshot = context().latest.get()
    if len(namesakes := [each for each in with_id(snapshot, name) if each.is_commit]) > 1:
        views = [result_view(snapshot, each, [], 0) for each in namesakes[:FILES_PER_PAGE]]
        query = request.args.get("q", "")
        return render("namesakes.html", name=name, count=len(namesakes), commits=views, query=query)
    result = find_commit(snapshot, name)
    reading = Reading(snapshot, result)
    view = whole_view(snapshot, result)
    files = files_of(snapshot, result)
    most_symbols = number_argument("symbols", LISTED_SYMBOLS, most=MAX_COMMIT_SYMBOLS)
    return render(
        "commit.html",
        commit=view,
        url=context().links.commit(result.id, result.repo),
        related=related(snapshot, result),
        github=None if result.id.startswith("r") else github_repository(result.repo, result.lists),
        forms=[source.form for source in result.sources],
        why_no_patch=why_no_patch(snapshot, result, files),
        symbols=changed_symbols(snapshot, result, view.files, most_symbols),
        lists_more_symbols=most_symbols > LISTED_SYMBOLS,
        most_symbols=MAX_COMMIT_SYMBOLS,
        line_name=line_name,
        **_listing(reading, files, view.files),
    )


@pages.get("/commit/<name>/files")
def listing(name: str) -> Response:
    """The tree and diffs of the commit page, which its script asks for when the filter changes."""
    snapshot = context().latest.get()
    result = find_commit(snapshot, name)
    files, views = files_of(snapshot, result), whole_view(snapshot, result).files
    url = context().links.commit(result.id, result.repo)
    return render("files.html", url=url, **_listing(Reading(snapshot, result), files, views))


@pages.get("/commit/<name>/diff")
def one_diff(name: str) -> Response:
    """One file's diff on the commit page, which its script asks for."""
    snapshot = context().latest.get()
    reading = Reading(snapshot, find_commit(snapshot, name))
    if (place := reading.focus) is None:
        raise BadRequest("Name the file: diff?file=0")
    file = snapshot.record(reading.result.rows[place])
    assert isinstance(file, FileRow)
    part = reading.part(file, place)
    return render("diff.html", reading=reading, part=part, row=file, index=place)


def _listing(
    reading: Reading, files: Sequence[FileRow], views: Sequence[FileView]
) -> dict[str, object]:
    focus, wanted = reading.focus, reading.filter.lower()
    matching = matching_files(reading.snapshot, reading.result, reading.query)
    groups = group_files(reading.snapshot, files)
    groups["matching"] = matching if len(matching) < len(files) else []
    kept = {v.index for v in views if wanted in f"{v.path}\n{v.old_path or ''}".lower()}
    places = kept if focus is None else kept | {focus}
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
    matches = list(
        islice(_matches(reading, files, places.intersection(matching)), MOST_MATCHES + 1)
    )
    return {
        "reading": reading,
        "rows": files,
        "kept": len(kept),
        "tabs": [(name, GROUP_TITLES[name], len(some)) for name, some in groups.items()],
        "group": group,
        "page": page,
        "page_count": page_count,
        "shown": [views[place] for place in shown],
        "parts": _inline_parts(reading, files, shown),
        "matches": matches[:MOST_MATCHES],
        "has_more_matches": len(matches) > MOST_MATCHES,
        "tree": file_tree([views[place] for place in members[:MOST_TREE_FILES]], reading),
        "beyond_tree": max(0, len(members) - MOST_TREE_FILES),
    }


def _matches(
    reading: Reading, files: Sequence[FileRow], places: Iterable[int]
) -> Iterator[tuple[int, str]]:
    """The file and line of each match."""
    for place in sorted(places):
        for side, number in reading.highlighter.lines(files[place]):
            yield place, line_name(side, number)


def _chosen_group(groups: dict[str, list[int]], focus: int | None) -> str:
    possible = [name for name, places in groups.items() if focus is None or focus in places]
    asked = request.args.get("show", "")
    return asked if asked in possible else next(iter(possible), "")


def _inline_parts(
    reading: Reading, files: Sequence[FileRow], shown: list[int]
) -> dict[int, DiffPart]:
    """The file asked for, or else the first, and then as many of its neighbours as fit."""
    start = 0 if reading.focus is None else shown.index(reading.focus)
    parts: dict[int, DiffPart] = {}
    room = INLINE_TEXT
    for place in shown[start:] + shown[:start][::-1]:
        file = files[place]
        size = max(file.size, LINE_COST * ((file.added or 0) + (file.removed or 0)))
        if file.diff and not file.binary and (not parts or size <= room):
            parts[place] = reading.part(file, place)
            room -= min(size, INLINE_TEXT // 2) if len(parts) == 1 else size
    return parts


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


def file_tree(files: Sequence[FileView], reading: Reading) -> Markup:
    """Nested lists of links."""
    entries = sorted((file.path.split("/", DEEPEST_TREE), file.index, file) for file in files)
    start = escape(reading.url(file=0).removesuffix("0"))
    leaves = [(segments, file) for segments, _, file in entries]

    def branch(below: list[tuple[list[str], FileView]], depth: int) -> Iterator[str]:
        inner = (leaf for leaf in below if len(leaf[0]) > depth + 1)
        for _, group in groupby(inner, key=lambda leaf: leaf[0][depth]):
            inside = list(group)
            end = _shared_depth([segments for segments, _ in inside], depth + 1)
            is_open = len(files) <= MOST_OPEN_FILES or depth == 0
            is_open = is_open or any(file.index == reading.focus for _, file in inside)
            name = escape("/".join(inside[0][0][depth:end]))
            yield f"<li><details{' open' * is_open}><summary>{name}</summary><ul>"
            yield from branch(inside, end)
            yield "</ul></details>"
        for segments, file in below:
            if len(segments) == depth + 1:
                name, url = escape(segments[-1]), f"{start}{file.index}#f{file.index}"
                yield f'<li><a class="{file.status or ""}" href="{url}" title="{name}">{name}</a>'

    return Markup(f"<ul>{''.join(branch(leaves, 0))}</ul>")


def _shared_depth(paths: list[list[str]], depth: int) -> int:
    """A directory that holds only one other directory is shown as one with it."""
    while all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth
