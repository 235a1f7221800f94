"""The commits that changed a Java method, judged by the oracle of CodeTracker.

The oracle is labelled by the authors of CodeTracker and CodeShovel.
"""

import json
from collections import Counter
from pathlib import Path

import click

from benchmarks.accuracy import judging

_JAVADOC = "documentation change"


@click.command()
@judging.data_argument
@click.argument("oracle", type=judging.FOLDER)
@click.argument("repo")
def methods(data: Path, oracle: Path, repo: str) -> None:
    """Compare the history of each method of REPO with its file in the folder ORACLE."""
    scores = {"All changes": Counter[str](), "Without those to documentation only": Counter[str]()}
    paths = sorted(oracle.glob(f"{repo}-*.json"))
    if not paths:
        raise click.ClickException(f"{oracle} has no method of {repo}.")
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
        # The oracle lists only some of the commits that edit nothing but a Javadoc comment.
        in_code = {id for id, note in ours.items() if note != "documentation"}
        in_code |= {c["commitId"] for c in case["expectedChanges"] if c["changeType"] != _JAVADOC}
        for score, counted in zip(scores.values(), [{*ours, *theirs}, in_code], strict=True):
            score.update(both=len(both & counted))
            score.update(said=len(counted & {*ours}), expected=len(counted & {*theirs}))
    for label, score in scores.items():
        precision, recall = score["both"] / (score["said"] or 1), score["both"] / score["expected"]
        print(f"{label}, {score['expected']}: precision {precision:.3f}, recall {recall:.3f}")
