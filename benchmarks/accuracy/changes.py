"""The list of changes between two releases, judged by importing both."""

import json
import subprocess
import sys
from pathlib import Path

import click

from benchmarks.accuracy import judging
from benchmarks.accuracy.judging import Verdict
from benchmarks.accuracy.wheels import importing, survey


@click.command()
@judging.data_argument
@click.argument("package")
@click.argument("old", type=judging.FOLDER)
@click.argument("new", type=judging.FOLDER)
@click.argument("range_", metavar="A..B")
@judging.cache_option
def changes(data: Path, package: str, old: Path, new: Path, range_: str, cache: Path) -> None:
    """Compare `patchtrail changes A..B` with PACKAGE in the virtual environments OLD and NEW."""
    command = [sys.executable, "-m", "patchtrail", "--data", str(data), "changes", range_, "--json"]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    listed = [
        each
        for each in found["changes"]
        if each["name"].startswith(f"{package}.") and each["kind"] != "registered"
    ]

    def names(*kinds: str) -> set[str]:
        chosen = (each for each in listed if each["change"] in kinds)
        return {name for each in chosen for name in (each["name"], *each["also"])}

    gone, added = names("removed", "renamed"), names("added")
    unknown = {each["name"] for each in found["unknown"]}
    in_old = importing(old, gone | added)
    # An instance's attribute cannot be imported under either name.
    successors = {each["to"] for each in listed if each["to"] and in_old.get(each["name"])}
    in_new = importing(new, gone | successors)

    def coverage(name: str) -> Verdict:
        scopes = {name.rsplit(".", depth)[0] for depth in range(1, name.count("."))}
        if name in gone or scopes & gone:
            return Verdict("listed" if name in gone else "in scope", name, "its scope is listed")
        return Verdict("unknown" if name in unknown else "missed", name, "it is gone")

    print("Names that the wheels show to be gone:")
    exists = survey(package, old, new, cache)
    lost = (coverage(name) for name in exists if not exists[name])
    judging.report(lost, ["listed", "in scope", "unknown", "missed"])
    for title, claimed, truth, expected in [
        ("Names called gone", gone, in_new, False),
        ("Successors", successors, in_new, True),
        ("Names called added", added, in_old, False),
    ]:
        print(f"{title}:")
        grades = {expected: "right", not expected: "wrong", None: "unjudged"}
        reasons = {True: "it imports", False: "it does not import", None: "its module fails"}
        verdicts = (Verdict(grades[truth.get(n)], n, reasons[truth.get(n)]) for n in claimed)
        judging.report(verdicts, ["right", "unjudged", "wrong"])
