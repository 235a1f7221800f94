"""The commits that changed a Java method, judged by the oracle of CodeTracker.

The oracle is labelled by the authors of CodeTracker and CodeShovel.
"""

import json
from pathlib import Path

import click

from benchmarks.accuracy import judging


@click.command()
@judging.data_argument
@click.argument("oracle", type=judging.FOLDER)
@click.argument("repo")
def methods(data: Path, oracle: Path, repo: str) -> None:
    """Compare the history of each method of REPO with its file in the folder ORACLE."""
    agreed = said = expected = 0
    for path in sorted(oracle.glob(f"{repo}-*.json")):
        case = json.loads(path.read_text())
        name = case["functionKey"].rpartition("/")[2].replace("#", ".")
        [answer] = judging.ask(data, [name], case["startCommitId"], repo)
        ours = {event["commit"]: event["event"] for event in answer["events"]}
        theirs = {change["commitId"]: change["changeType"] for change in case["expectedChanges"]}
        both = ours.keys() & theirs.keys()
        print(f"{name}: {len(both)} of {len(theirs)}, and {len(ours) - len(both)} more")
        for label, commits in ("missed", theirs), ("extra", ours):
            for commit in sorted(commits.keys() - both):
                print(f"  {label:<7}{commit[:10]} {commits[commit]}")
        agreed, said, expected = agreed + len(both), said + len(ours), expected + len(theirs)
    if not expected:
        raise click.ClickException(f"{oracle} has no method of {repo}.")
    precision, recall = agreed / (said or 1), agreed / expected
    print(f"Of {expected} changes: precision {precision:.3f}, recall {recall:.3f}")
