"""The `history` command, and a history as text for people."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from click import style

from indexer.folder import DataFolder
from indexer.limits import MAX_HISTORY_CHANGES
from patchtrail.failures import FAILED
from patchtrail.terminal import counted, plain, print_json, read_input, tell

if TYPE_CHECKING:
    from indexer.answers import Report
    from indexer.history.views import Event, Evidence, History, HistoryKind

BRIEF_NAMESAKES = 3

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
    from indexer.answers import Historian, histories
    from patchtrail.opening import open_index

    snapshot = open_index(folder)
    historian = Historian(snapshot, at, repo)
    is_batch = len(names) > 1 or names == ("-",)
    asked = _asked(names)
    answers = (
        histories(historian, asked, kind, limit)
        if is_batch
        else [(historian.history(next(asked), kind, limit), False)]
    )
    has_failed = False
    for found, is_refused in answers:
        if as_json:
            print_json(found, one_line=is_batch)
        else:
            click.echo("\n".join(history_lines(found)))
        has_failed |= is_refused or found.stopped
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
    """The short answer that stands above a search's results."""
    from indexer.answers import Report

    report = Report(history)
    yield from _lead_lines(report)
    if history.kind != "symbol":
        yield from (line for event in report.steps for line in _event_lines(event))
    yield from _standing_lines(report, BRIEF_NAMESAKES)
    repo = ["--repo", history.repo] if history.repo else []
    command = shlex.join(["patchtrail", "history", history.name, *repo])
    yield style(plain(f"Whole history: {command}"), dim=True)


def history_lines(history: "History") -> Iterator[str]:
    from indexer.answers import Report

    report = Report(history)
    yield from _lead_lines(report)
    yield from (plain(f"{fact.label}: {fact.text}") for fact in report.details)
    yield from _standing_lines(report)
    yield ""
    for event in history.events:
        yield from _event_lines(event)
    if history.omitted:
        hidden = counted(history.omitted, "lesser step")
        yield style(f"{hidden} not shown: --limit 0 lists all", dim=True)
    if history.discussion:
        yield plain(f"Discussion: {history.discussion}")
    if history.events or history.discussion:
        yield ""


def _lead_lines(report: "Report") -> Iterator[str]:
    for fact in report.advice:
        yield f"{fact.label:<{len(_INDENT)}}{style(plain(fact.text), bold=True)}"
    if report.advice:
        yield ""
    yield style(plain(report.explanation), bold=not report.advice)
    if (example := report.example) and example.evidence:
        yield from _evidence_lines(example.evidence, "For example")
        yield ""


def _standing_lines(report: "Report", most: int | None = None) -> Iterator[str]:
    if report.standing:
        yield style(plain(report.standing), dim=True)
    if others := report.history.others:
        told = [(each.name, report.describe(each)) for each in others[:most]]
        names = [f"{name} ({what})" if what else name for name, what in told]
        more = f" and {len(others) - len(names)} more" if others[len(names) :] else ""
        yield plain(f"It may also mean: {', '.join(names)}{more}")


def _event_lines(event: "Event") -> Iterator[str]:
    what = f"{event.name} → {event.to}" if event.to else event.name
    support = counted(event.support, event.unit) if event.support else None
    facts = ["likely" if event.likely else None, support, event.note, event.repo, event.release]
    yield (
        f"{(event.date or 'undated')[:10]:<{len(_INDENT)}}{style(event.event, bold=True)} "
        f"{plain(what)}  {style(plain(' · '.join(filter(None, facts))), dim=True)}"
    )
    yield f"{_INDENT}{style(plain(event.commit[:10]), fg='yellow')} {plain(event.subject)}"
    if event.evidence:
        yield from _evidence_lines(event.evidence)


def _evidence_lines(evidence: "Evidence", label: str = "") -> Iterator[str]:
    yield f"{label:<{len(_INDENT)}}{style(plain(evidence.path), fg='cyan')}"
    for sign, colour, line in ("-", "red", evidence.before), ("+", "green", evidence.after):
        if line:
            text = style(f"{sign} {plain(line.text.strip())}", fg=colour)
            yield f"{_INDENT}{line.number or '':>5} {text}"
