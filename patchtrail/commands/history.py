"""The `history` command, and a history as text for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from click import style

from indexer.folder import DataFolder
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, plain, print_json, tell

if TYPE_CHECKING:
    from indexer.history.views import Event, History, HistoryKind

_INDENT = " " * len("2026-07-04  ")


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["symbol", "path", "pr"]),
    help="What NAME is. Default: its form decides.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def history(folder: DataFolder, name: str, kind: "HistoryKind | None", as_json: bool) -> None:
    """Tell the life of a symbol, a path or a pull request.

    \b
    patchtrail history tvm.nd.array
    patchtrail history src/runtime/relax_vm
    patchtrail history '#18536'
    """
    from indexer.answers import history
    from patchtrail.opening import open_index

    snapshot = open_index(folder)
    found = history(snapshot, name, kind)
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(answer_lines(found)))
    if snapshot.is_empty:
        tell(f"There is no mail in {folder.root} yet. Run `patchtrail crawl` or `import`.")
    if found.stopped:
        raise SystemExit(FAILED)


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
