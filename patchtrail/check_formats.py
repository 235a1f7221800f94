"""A check's report as text for people, as SARIF, and as annotations for GitHub Actions."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from click import style

from indexer.upgrade.check.views import CheckReport, Finding, Skipped, Undecided
from patchtrail.terminal import counted, plain

FIRST_USES = 5

_RULES = {
    "renamed": "A name was renamed or moved",
    "removed": "A name was removed",
    "signature": "A call no longer fits the signature",
    "deprecated": "A name is deprecated",
}


def text(report: CheckReport, in_full: bool, with_unknown: bool) -> Iterator[str]:
    """Findings by commit and then by change, the commonest first."""
    commits: dict[str | None, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    moves = {(each.name, each.current) for each in report.findings if each.fixable}
    for finding in report.findings:
        commits[finding.commit][_heading(finding, moves)].append(finding)
    for changes in sorted(commits.values(), key=lambda each: -sum(map(len, each.values()))):
        first = next(iter(changes.values()))[0]
        if first.commit:
            facts = [style(first.commit[:10], fg="yellow"), first.release or "unreleased"]
            subject = first.subject or ""
            number = f" (#{first.pr})" if first.pr and f"#{first.pr}" not in subject else ""
            yield f"{'  '.join(facts)}  {plain(subject)}{number}"
        for heading, uses in sorted(changes.items(), key=lambda each: -len(each[1])):
            yield from _change(heading, uses, len(uses) if in_full else FIRST_USES)
        yield ""
    if with_unknown and report.undecided:
        yield style("Unknown", bold=True)
        yield from (plain(f"  {_place(u)}  {u.name}: {u.reason}") for u in report.undecided)
        yield ""


def _heading(finding: Finding, moves: set[tuple[str, str | None]]) -> str:
    """What happened. A name that only went along with its module or class counts as that."""
    name, current = finding.name, finding.current
    if finding.state == "signature":
        return f"{name}({finding.keyword}=) → {current}" if current else f"{name}: {finding.note}"
    if not current:
        return f"{name} {'was removed' if finding.breaks else 'is deprecated'}"
    for at, character in enumerate(name if finding.fixable else ""):
        scope = current.removesuffix(name[at:])
        if character in ".:" and scope != current and (name[:at], scope) in moves:
            return f"{name[:at]} → {scope}"
    return f"{name} → {current}"


def _change(heading: str, uses: list[Finding], most: int) -> Iterator[str]:
    manual = [each for each in uses if not each.fixable]
    fixable = len(uses) - len(manual)
    remark = "" if not fixable else f", {fixable:,} fixable" if manual else ", fixable"
    yield f"  {style(plain(heading), bold=True)}  ({counted(len(uses), 'use')}{remark})"
    if manual and manual[0].note and manual[0].note not in heading:
        yield f"    {plain(manual[0].note)}"
    yield from (f"    {style(plain(_place(each)), fg='cyan')}" for each in uses[:most])
    if len(uses) > most:
        yield f"    and {len(uses) - most:,} more"
    caller = manual[0].caller if manual else None
    if caller and caller.before and caller.after:
        yield f"    As in {plain(caller.path)}:"
        yield style(f"    - {plain(caller.before.text.strip())}", fg="red")
        yield style(f"    + {plain(caller.after.text.strip())}", fg="green")


def _place(use: Finding | Undecided) -> str:
    return f"{use.path}:{use.line}:{use.column}"


def summary(report: CheckReport, revision: str | None) -> str:
    """The counts, in a few sentences."""
    breaking = sum(each.breaks for each in report.findings)
    fixable = sum(each.fixable for each in report.findings)
    counts = {
        "will break": breaking,
        "deprecated": len(report.findings) - breaking,
        "unknown (--unknown lists them)": report.unknown,
    }
    found = [f"{count:,} {what}" for what, count in counts.items() if count]
    said = [f"Fixed {counted(report.fixed, 'use')}."] if report.fixed else []
    if report.checked:
        target = f"{report.repo} {revision or report.at[:10]}"
        if not breaking:
            is_sure = report.is_complete and not report.unknown
            found.insert(0, "none will break" if is_sure else "none is known to break")
        outcome = ", ".join(found)
        said.append(f"Checked {counted(report.checked, 'use')} against {target}: {outcome}.")
    else:
        said.append(f"Found no use of {report.repo} in {counted(report.files, 'file')}.")
    if fixable:
        said.append(f"--fix rewrites {fixable:,}.")
    if report.skipped:
        said.append(f"{counted(len(report.skipped), 'file')} had to be skipped.")
    return plain(" ".join(said))


def message(finding: Finding) -> str:
    """One finding in a sentence or two, without its place."""
    cause = [f"#{finding.pr}" if finding.pr else (finding.commit or "")[:10], finding.release]
    source = ", ".join(filter(None, cause))
    note = finding.note if finding.state != "signature" else None
    return " ".join(filter(None, [_heading(finding, set()), source and f"({source})", note]))


def annotations(report: CheckReport) -> Iterator[str]:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    for each in report.findings:
        place = f"file={_escaped(each.path, ':,')},line={each.line},col={each.column}"
        yield f"::{_level(each)} {place},title={_RULES[each.state]}::{_escaped(message(each))}"
    for skipped in report.skipped:
        place = f"file={_escaped(skipped.path, ':,')}"
        yield f"::{_level(skipped)} {place}::Skipped: {_escaped(skipped.reason)}"


def _escaped(text: str, more: str = "") -> str:
    return plain("".join(f"%{ord(c):02X}" if c in f"%\r\n{more}" else c for c in text))


def _level(item: Finding | Skipped) -> str:
    fails = item.breaks if isinstance(item, Finding) else not item.harmless
    return "error" if fails else "warning"


def sarif(report: CheckReport) -> dict[str, Any]:
    """The report as a SARIF 2.1.0 log."""
    rules = [{"id": id, "shortDescription": {"text": text}} for id, text in _RULES.items()]
    results = [
        {
            "ruleId": each.state,
            "level": _level(each),
            "message": {"text": message(each)},
            "locations": [
                _location(each.path, region={"startLine": each.line, "startColumn": each.column})
            ],
        }
        for each in report.findings
    ]
    failures = [
        {
            "level": _level(each),
            "message": {"text": each.reason},
            "locations": [_location(each.path)],
        }
        for each in report.skipped
    ]
    run = {
        "tool": {
            "driver": {"name": "Patchtrail", "version": version("patchtrail"), "rules": rules}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": report.is_complete, "toolExecutionNotifications": failures}
        ],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [run]}


def _location(path: str, **more: object) -> dict[str, Any]:
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path)
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **more}}
