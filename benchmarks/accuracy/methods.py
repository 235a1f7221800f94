"""The commits that changed a Java method, judged by the oracle of CodeTracker.

The oracle is labelled by the authors of CodeTracker and CodeShovel. CodeTracker does not look at
two kinds of commit that a history lists, so the score is given with them and without:

- Its "documentation change" is one to the plain comments in a method, and not to the Javadoc.
- It reads `git log FILE`, which leaves out a branch if the merge kept the other side's file.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import click

from benchmarks.accuracy import judging

_JAVADOC, _UNLOGGED = "only edit the comment above the method", "are not in `git log FILE`"


@click.command()
@judging.data_argument
@click.argument("oracle", type=judging.FOLDER)
@click.argument("repo")
def methods(data: Path, oracle: Path, repo: str) -> None:
    """Compare the history of each method of REPO with its file in the folder ORACLE."""
    paths = sorted(oracle.glob(f"{repo}-*.json"))
    if not paths:
        raise click.ClickException(f"{oracle} has no method of {repo}.")
    expected, said, agreed = 0, Counter[str](), Counter[str]()
    for path in paths:
        case = json.loads(path.read_text())
        name = case["functionKey"].rpartition("/")[2].replace("#", ".")
        [answer] = judging.ask(data, [name], case["startCommitId"], repo)
        ours = {event["commit"]: event["note"] or event["event"] for event in answer["events"]}
        theirs = {change["commitId"]: change["changeType"] for change in case["expectedChanges"]}
        both = ours.keys() & theirs.keys()
        print(f"{name}: {len(both)} of {len(theirs)}, and {len(ours) - len(both)} more")
        for label, commits in ("missed", theirs), ("extra", ours):
            for commit in sorted(commits.keys() - both):
                print(f"  {label:<7}{commit[:10]} {commits[commit]}")
        kinds = dict.fromkeys(_unlogged(data / "mirrors" / f"{repo}.git", case), _UNLOGGED)
        kinds |= {commit: _JAVADOC for commit, note in ours.items() if note == "documentation"}
        expected += len(theirs)
        said.update(kinds.get(commit, "") for commit in ours)
        agreed.update(kinds.get(commit, "") for commit in both)
    right, total = agreed.total(), said.total()
    print(f"Of {expected}: recall {right / expected:.3f}, precision {right / (total or 1):.3f}")
    for kind in _JAVADOC, _UNLOGGED:
        total -= said[kind] - agreed[kind]
        print(
            f"{said[kind]} of ours {kind}, and the oracle has {agreed[kind]} of them. "
            f"Without the rest: precision {right / (total or 1):.3f}"
        )


def _unlogged(mirror: Path, case: dict[str, Any]) -> set[str]:
    """The commits to a method's files that git lists only with `--full-history`."""
    files = {change["elementFileAfter"] for change in case["expectedChanges"]}

    def listed(*options: str) -> set[str]:
        command = ["git", f"--git-dir={mirror}", "rev-list", *options, case["startCommitId"]]
        return set(subprocess.check_output([*command, "--", *files], text=True).split())

    return listed("--full-history") - listed()
