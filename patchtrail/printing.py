"""Results as text for people."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from click import style

from indexer.history.views import Link, Related, SymbolGroup
from indexer.search.views import Facets, FileView, LineView, MailView, ResultView, SearchResponse
from patchtrail.terminal import counted, plain

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "message": ("|", None)}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def summary(response: SearchResponse) -> str:
    """The lines below a search's results: the total, how the query was read, and suggestions."""
    total = ("" if response.total_exact else "At least ") + counted(response.total, "result")
    shown = f", {len(response.results):,} shown" if len(response.results) < response.total else ""
    lines = [f"{total} for {response.query.text or 'everything'}{shown}", *response.query.dates]
    if response.query.pasted:
        lines.insert(0, f"Understood: {plain(response.query.pasted)}")
    if response.stopped:
        lines.append("The search stopped at its limit on work. Narrow it, or give --limit 0.")
    for each in response.suggestions:
        found = ("" if each.total_exact else "at least ") + counted(each.total, "result")
        lines.append(f"Try: {each.query}    ({found}; {each.reason})")
    return "\n".join(lines)


def result_lines(result: ResultView) -> Iterator[str]:
    """One result as `search` prints it."""
    label = style(plain(_short(result.id)), fg="yellow")
    yield f"{label} {style(plain(result.subject), bold=True)}"
    facts = [(result.date or "undated")[:10], result.repo, result.author, result.release]
    if not result.mailed:
        facts.append("from git")
    if result.kind == "commit" and result.file_count is None:
        facts.append("no diff was mailed")
    yield "  " + style(plain(" · ".join(filter(None, facts))), dim=True)
    yield from map(_excerpt, result.lines or [])
    for file in result.files:
        yield "  " + file_line(file)
        yield from map(_excerpt, file.lines or [])
    for mail in result.mails or []:
        yield "  " + _mail_line(mail)
        yield from map(_excerpt, mail.lines or [])
    if more := result.matched_files - len(result.files):
        yield style(f"  and {counted(more, 'more file')}", dim=True)
    yield ""


def _short(result_id: str) -> str:
    return result_id[:10] if result_id.isalnum() else result_id


def file_line(file: FileView) -> str:
    path = f"{file.old_path} → {file.path}" if file.old_path else file.path
    notes = [
        None if file.status == "modified" else file.status,
        None if file.added is None else f"+{file.added} -{file.removed}",
        "binary" if file.binary else None,
        "path inferred" if file.path_inferred else None,
        "no diff" if not file.has_diff else "diff cut" if file.cut else None,
        f"name {file.change}" if file.change else None,
    ]
    return f"{style(plain(path), fg='cyan')}  {style(', '.join(filter(None, notes)), dim=True)}"


def _mail_line(mail: MailView) -> str:
    facts = [mail.author, mail.action, mail.date and mail.date[:10], *mail.paths]
    return style(plain(" ".join(filter(None, facts))), fg="cyan")


def _excerpt(line: LineView) -> str:
    sign, colour = _SIGNS[line.side]
    text = plain(line.text)
    edges = [len(text) - len(text.lstrip()), *(edge for mark in line.marks for edge in mark), None]
    pieces = (
        style(text[start:end], fg=colour, bold=place % 2 == 1, underline=place % 2 == 1)
        for place, (start, end) in enumerate(pairwise(edges))
    )
    return f"  {line.number or '':>6} {style(sign, fg=colour)} {''.join(pieces)}"


def whole_result_lines(result: ResultView, related: Related) -> Iterator[str]:
    """One result as `show` prints it, without the diffs."""
    yield style(plain(f"{result.kind} {result.id}"), fg="yellow")
    dated = "Pushed" if result.kind == "commit" else "Opened"
    facts = {
        "Repository": result.repo,
        "Branches": ", ".join(result.branches),
        "Author": result.author,
        "Authored": result.authored,
        dated if result.mailed else "Committed": result.date,
        "Known from": None if result.mailed else "git alone",
        "Release": result.release,
        "Backport": result.backport,
        "Deploys": result.deploys,
        "Archive": result.archive_url,
    }
    yield from (plain(f"{name + ':':<13}{value}") for name, value in facts.items() if value)
    relations: list[tuple[str, Sequence[Link | None]]] = [
        ("Discussion", [related.discussion]),
        ("Landed as", related.landed),
        ("Built from", [related.source]),
        ("Deployed by", related.deployments),
        ("Reverts", related.reverts),
        ("Reverted by", related.reverted_by),
        ("Same patch", related.same_patch),
    ]
    for name, links in relations:
        yield from (plain(f"{name + ':':<13}{_short(n.id)} {n.subject}") for n in links if n)
    yield _indented(result.message or result.subject)
    yield from map(file_line, result.files)
    for mail in result.mails or []:
        yield _mail_line(mail)
        yield _indented(mail.body or "")
    if result.added is not None and result.file_count is not None:
        yield f"{counted(result.file_count, 'file')}, +{result.added:,} -{result.removed or 0:,}"
    if result.lines_suppressed:
        yield f"The mailer left out the last {counted(result.lines_suppressed, 'line')}."
    elif result.partial:
        yield "Some of the diff is missing. `patchtrail fill` completes it from a clone."


def symbol_lines(groups: Sequence[SymbolGroup]) -> Iterator[str]:
    """Yield the symbols that a commit changed, under a heading for each kind of change."""
    for group in groups:
        change = "with a new signature" if group.change == "signature" else group.change
        yield style(f"\n{counted(group.count, 'symbol')} {change}", bold=True)
        for each in group.symbols:
            old = f"{each.old_name} -> " if each.old_name else ""
            members = f", with {counted(each.members, 'member')}" if each.members else ""
            path = each.old_path if each.side == "removed" and each.old_path else each.path
            place = f"{path}:{each.line}" if each.line else path
            yield plain(f"  {old}{each.name}{each.overload or ''}  ({each.kind}{members})  {place}")
        if more := group.count - len(group.symbols):
            yield f"  and {more:,} more, which --symbols {group.count} lists"


def _indented(text: str) -> str:
    return "\n    " + plain(text.strip("\n")).replace("\n", "\n    ") + "\n"


def diff_lines(diff: str) -> Iterator[str]:
    """A diff's lines in colour, made safe for a terminal."""
    for line in plain(diff).removesuffix("\n").split("\n"):
        yield style(line, fg=_DIFF_COLOURS[line[0]]) if line[:1] in _DIFF_COLOURS else line


def facet_lines(facets: Facets) -> Iterator[str]:
    groups = {
        "Months": facets.months,
        **({"Days": facets.days} if facets.days else {}),
        "Repositories": facets.repos,
        "Authors": facets.authors,
        "Directories": facets.directories,
    }
    for title, counts in groups.items():
        yield style(title if facets.exact else f"{title} (at least)", bold=True)
        yield from (plain(f"{each.count:>8,}  {each.value}") for each in counts)
