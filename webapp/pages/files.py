"""Arrange a commit's files: in groups, in pages, and as a tree."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from markupsafe import Markup

from indexer.index.rows import FileRow
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.search.views import FileView
from indexer.terms.generated import is_api_page
from webapp.diffs.generated import judge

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
