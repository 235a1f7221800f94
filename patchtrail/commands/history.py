"""The `history` command, and a history as text for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from click import style

from indexer.errors import QueryError
from indexer.folder import DataFolder
from indexer.limits import MAX_HISTORY_CHANGES
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, plain, print_json, read_input, tell

if TYPE_CHECKING:
    from indexer.history.views import Event, History, HistoryKind

_INDENT = " " * len("2026-07-04  ")


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--kind",
    type=click.Choice(["symbol", "path", "pr"]),
    help="What NAME is. Default: its form decides.",
)
@click.option(
    "--at",
    metavar="REV",
    help="A release, branch, commit or date to answer for. Default: the default branch.",
)
@click.option("--repo", metavar="NAME", help="Look only in this repository.")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=MAX_HISTORY_CHANGES,
    show_default=True,
    help="How many of the newest edits to list besides the turning points. 0 lists all.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON. Several names give one a line.")
@click.pass_obj
def history(
    folder: DataFolder,
    names: tuple[str, ...],
    kind: "HistoryKind | None",
    at: str | None,
    repo: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Tell what became of a symbol, a path or a pull request, and what changed it.

    A NAME of - reads names from standard input, one a line, or a traceback or build log.

    \b
    patchtrail history tvm.nd.array
    patchtrail history tvm::runtime::NDArray --at v0.22.0
    patchtrail history src/runtime/relax_vm
    patchtrail history '#18536'
    """
    from indexer.answers import Historian, History
    from patchtrail.opening import open_index

    snapshot = open_index(folder)
    historian = Historian(snapshot, at, repo)
    is_batch = len(names) > 1 or names == ("-",)
    has_failed = False
    for name in _asked(names):
        try:
            found = historian.history(name, kind, limit)
        except QueryError as error:
            if not is_batch:
                raise
            # One bad name must not cost the rest, nor shift their lines.
            found, has_failed = (
                History(name=name, kind="symbol", summary=str(error), events=[]),
                True,
            )
        if as_json:
            print_json(found, one_line=is_batch)
        else:
            click.echo("\n".join(answer_lines(found)))
        has_failed |= found.stopped
    if snapshot.is_empty:
        tell(f"There is no mail in {folder.root} yet. Run `patchtrail crawl` or `import`.")
    if has_failed:
        raise SystemExit(FAILED)


def _asked(names: tuple[str, ...]) -> Iterator[str]:
    from indexer.search.query.pasted import log_message

    for name in names:
        if name != "-":
            yield name.strip()
        elif log_message(text := read_input()):
            yield text
        else:
            yield from filter(None, map(str.strip, text.split("\n")))


def answer_lines(history: "History") -> Iterator[str]:
    yield style(plain(history.summary), bold=True)
    yield ""
    for event in history.events:
        yield from _event_lines(event)
    if history.omitted:
        yield style(f"{counted(history.omitted, 'lesser step')} not shown", dim=True)
    if history.discussion:
        yield plain(f"Discussion: {history.discussion}")
    if history.events or history.discussion:
        yield ""


def _event_lines(event: "Event") -> Iterator[str]:
    what = f"{event.name} → {event.to}" if event.to else event.name
    support = counted(event.support, event.unit) if event.support else None
    facts = ["likely" if event.likely else None, support, event.note, event.repo, event.release]
    yield (
        f"{(event.date or 'undated')[:10]:<{len(_INDENT)}}{style(event.event, bold=True)} "
        f"{plain(what)}  {style(plain(' · '.join(filter(None, facts))), dim=True)}"
    )
    yield f"{_INDENT}{style(plain(event.commit[:10]), fg='yellow')} {plain(event.subject)}"
    if evidence := event.evidence:
        yield _INDENT + style(plain(evidence.path), fg="cyan")
        for sign, colour, line in ("-", "red", evidence.before), ("+", "green", evidence.after):
            if line:
                text = style(f"{sign} {plain(line.text.strip())}", fg=colour)
                yield f"{_INDENT}{line.number or '':>5} {text}"
