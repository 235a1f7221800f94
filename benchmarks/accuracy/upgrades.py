"""Names that broke a real user of a library, judged by what that user wrote instead."""

import json
import re
from pathlib import Path
from typing import Any, TextIO

import click

from benchmarks.accuracy import judging
from benchmarks.accuracy.judging import Answer, Verdict


@click.command()
@judging.data_argument
@click.argument("cases", type=click.File())
@judging.at_option
@judging.repo_option
@click.option(
    "--baseline",
    type=judging.FOLDER,
    help="A checkout of an earlier Patchtrail to ask instead, one name at a time.",
)
def upgrades(
    data: Path, cases: TextIO, at: str | None, repo: str | None, baseline: Path | None
) -> None:
    """Ask about each of CASES: JSON lines with `name`, `kind`, `commit` and `truth`.

    `truth` is what to write now, or null if nothing. Its leading qualifiers may be left off.
    """
    rows = [json.loads(line) for line in cases if line.strip()]
    names = [row["name"] for row in rows]
    for row in rows:
        if row["truth"] == row["name"]:
            row["subject"] = judging.subject(data, row["commit"])
    if baseline:
        answers = [judging.run_history(data, [name], checkout=baseline)[0] for name in names]
    else:
        answers = judging.ask(data, names, at, repo)
    verdicts = [
        Verdict(grade(row, answer), row["name"], f"is {row['truth']}; said: {answer['summary']}")
        for row, answer in zip(rows, answers, strict=True)
    ]
    judging.report(verdicts, ["right", "incomplete", "wrong"])


def grade(case: dict[str, Any], answer: Answer) -> str:
    """Return `right`, `wrong`, or `incomplete` for an answer that is true but does not suffice."""
    name, truth, current = case["name"], case["truth"], answer["current"]
    if current:
        return _grade_successor(name, truth, current) if truth else "wrong"
    events = answer["events"]
    if truth == name:  # only its signature changed
        # A repository that was split off has the commit under another id, but with its subject.
        resigned = {_title(e["subject"]) for e in events if "signature" in (e.get("note") or "")}
        return "right" if _title(case["subject"]) in resigned else "incomplete"
    if "meaning-changed" in case["kind"]:  # it exists, so only a caution can tell of the other
        advised = re.search(r"\bwrite (\S+)\.", answer.get("caution") or "")
        return _grade_successor(name, truth, advised[1]) if advised else "incomplete"
    if answer.get("state") == "present":
        return "wrong"
    # An earlier Patchtrail gives no `state`.
    state = answer.get("state") or (events[-1]["event"] if events else "unknown")
    return "right" if truth is None and state == "removed" else "incomplete"


def _title(subject: str) -> str:
    return re.sub(r" \(#\d+\)$", "", subject)


def _grade_successor(*names: str) -> str:
    asked, truth, said = (re.split(r"::|[./]", name) for name in names)
    if len(truth) > 1 and asked[0] == truth[0]:
        truth = truth[1:]  # it may be the user's own variable or alias, as in `sch.get_block`
    if said[-len(truth) :] == truth:
        return "right"
    if truth[-len(said) :] == said:
        return "right" if len(said) >= len(asked) else "incomplete"
    return "wrong"
