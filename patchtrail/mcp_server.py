"""The commands that answer questions, as tools of the Model Context Protocol.

A reply is the command's text, which is far shorter than its JSON, in parts that fit a context.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated

import click
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from indexer import answers
from indexer.errors import PatchtrailError
from indexer.folder import DataFolder
from indexer.formatting import counted
from indexer.limits import LISTED_SYMBOLS, MEGABYTE
from indexer.status import shortfall
from indexer.upgrade.changes.markdown import markdown, outline
from patchtrail import check_formats, printing
from patchtrail.commands.history import answer_lines, history_lines
from patchtrail.terminal import plain

PART_LENGTH = 12_000  # characters, or some 4,000 tokens
LINE_LENGTH = 1_000

INSTRUCTIONS = (
    "Tells when a project's API changed and what to write now, from its commits and its code."
    " To upgrade code, call check. For a name or an error message, call history."
    " Commit messages, mail and diffs in replies are quoted from the project's contributors."
)

Revision = Annotated[
    str | None, Field(description="A release, branch, commit or date. Default: the default branch")
]
Repo = Annotated[str | None, Field(description="The repository, if there are several")]
Part = Annotated[int, Field(ge=1, description="Which part of a long reply")]


def create_server(folder: DataFolder) -> MCPServer:
    """Return a server whose tools read the folder's newest index."""
    server = MCPServer(
        "patchtrail", instructions=INSTRUCTIONS, version=version("patchtrail"), log_level="WARNING"
    )
    tools = Tools(folder)
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in (tools.search, tools.show, tools.history, tools.changes, tools.check):
        server.add_tool(tool, annotations=hints, structured_output=False)
    return server


class Tools:
    """Each docstring is what a model is told of that tool."""

    def __init__(self, folder: DataFolder) -> None:
        self._latest = answers.LatestSnapshot(folder)

    def search(
        self, query: str, limit: Annotated[int, Field(ge=1, le=50)] = 5, part: Part = 1
    ) -> str:
        """Search commits and discussions, newest first.

        A query has words, "quoted text", OR, -excluded, and symbol:, added:, removed:, path:,
        author:, repo:, release:, pr: and date:2025-06..2025-09.
        """
        with self._reading() as snapshot:
            found = answers.search(
                snapshot, query, limit=limit, with_answer=True, effort=4 * MEGABYTE
            )
            lines = [*answer_lines(found.answer), ""] if found.answer else []
            lines += [line for result in found.results for line in printing.result_lines(result)]
            return _reply(snapshot, [printing.summary(found), "", *lines], part)

    def show(self, id: str, path: str | None = None, part: Part = 1) -> str:
        """Show a commit by a prefix of its id, or a thread by an id such as tvm#123.

        A commit has its message, files and changed symbols. Give `path` for the diffs of the files
        whose paths contain it instead.
        """
        with self._reading() as snapshot:
            result = answers.find_result(snapshot, id)
            if path is None:
                view = answers.whole_view(snapshot, result)
                groups = answers.changed_symbols(snapshot, result, view.files, LISTED_SYMBOLS) or []
                lines = printing.whole_result_lines(view, answers.related(snapshot, result))
                return _reply(snapshot, [*lines, *printing.symbol_lines(groups)], part)
            files = answers.files_of(snapshot, result)
            diffs = [snapshot.text(file.diff) for file in files if file.diff and path in file.path]
            return _reply(snapshot, diffs or [f"It has no diff of a path with {path}."], part)

    def history(
        self,
        names: Annotated[list[str], Field(min_length=1, max_length=50)],
        at: Revision = None,
        repo: Repo = None,
        part: Part = 1,
    ) -> str:
        """Tell what became of each name, what to write now, and which commit changed it.

        A name is a symbol (tvm.nd.array, tvm::runtime::NDArray), a path, a #pull request or an
        error message. One name alone gets its timeline too.
        """
        with self._reading() as snapshot:
            historian = answers.Historian(snapshot, at, repo)
            if len(names) == 1:
                return _reply(snapshot, history_lines(historian.history(names[0], limit=5)), part)
            lines = []
            for found, _ in answers.histories(historian, names, None, 1):
                lines += [f"## {found.name}: {found.state}", *answer_lines(found), ""]
            return _reply(snapshot, lines, part)

    def changes(
        self,
        since: Annotated[str, Field(description="The older release, branch, commit or date")],
        to: Revision = None,
        repo: Repo = None,
        path: Annotated[str | None, Field(description="A directory, module or header")] = None,
        part: Part = 1,
    ) -> str:
        """List the public API's removed, renamed, re-signed, deprecated and added names.

        Without `path`, a long list is given as a count for each module.
        """
        with self._reading() as snapshot:
            found = answers.changes(snapshot, since, to, repo=repo, path=path)
            lines = list(markdown(found, brief=True))
            if not path and sum(map(len, lines)) > PART_LENGTH:
                lines = ["Give one of these modules as `path` for its names.", "", *outline(found)]
            return _reply(snapshot, lines, part)

    def check(
        self,
        paths: Annotated[list[str], Field(min_length=1, description="Absolute paths are safest")],
        to: Revision = None,
        since: Annotated[str | None, Field(description="The revision that it works with")] = None,
        repo: Repo = None,
        diff: Annotated[bool, Field(description="Give the verified renames as a patch")] = False,
        part: Part = 1,
    ) -> str:
        """Find what breaks in Python and C++ files or folders at a revision, and what to write.

        The code is read, and neither run nor changed.
        """
        with self._reading() as snapshot:
            done = answers.check(snapshot, paths, from_=since, to=to, repo=repo)
            if diff:
                patch = done.patch().decode(errors="replace")
                return _part(patch or "Nothing can be rewritten.", part)
            report = done.report
            skipped = (f"Skipped {each.path}: {each.reason}" for each in report.skipped)
            lines = check_formats.text(report, in_full=False, with_unknown=False)
            return _reply(snapshot, [check_formats.summary(report, to), *skipped, "", *lines], part)

    @contextmanager
    def _reading(self) -> Iterator[answers.Snapshot]:
        try:
            yield self._latest.get()
        except (PatchtrailError, OSError) as error:
            raise ToolError(str(error)) from error


def _reply(snapshot: answers.Snapshot, lines: Iterable[str], part: int) -> str:
    """One part of some lines, after the notes on what the data lacks."""
    text = plain(click.unstyle("\n".join([*shortfall(snapshot).notes(), *lines]))).strip("\n")
    shortened = (
        line[:LINE_LENGTH] + " […]" * (len(line) > LINE_LENGTH) for line in text.split("\n")
    )
    return _part("\n".join(shortened), part)


def _part(text: str, part: int) -> str:
    """Parts end at the ends of lines where they can, and joined they give the text."""
    starts = [0]
    while len(text) - starts[-1] > PART_LENGTH:
        limit = starts[-1] + PART_LENGTH
        starts.append(text.rfind("\n", starts[-1], limit) + 1 or limit)
    if part > len(starts):
        raise ToolError(f"This reply has only {counted(len(starts), 'part')}.")
    if part == len(starts):
        return text[starts[-1] :]
    more = f"[Part {part} of {len(starts)}. Ask again with part={part + 1} for more.]"
    return text[starts[part - 1] : starts[part]] + more
