"""What the judges share: asking Patchtrail, drawing names, and the score."""

import hashlib
import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

Answer = dict[str, Any]
# Whether each name exists. A name that the judge cannot decide is left out.
Judge = Callable[[Collection[str]], Mapping[str, bool]]

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)

data_argument = click.argument("data", type=FOLDER)
at_option = click.option("--at", help="The revision to ask about. Default: the head.")
repo_option = click.option("--repo", help="The repository to ask about.")
seed_option = click.option("--seed", default=0, show_default=True, help="Decides the draw.")
cache_option = click.option(
    "--cache",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the lists of names, which are slow to make.",
)


class Verdict(NamedTuple):
    grade: str
    name: str
    reason: str = ""


def ask(
    data: Path, names: Sequence[str], at: str | None = None, repo: str | None = None
) -> list[Answer]:
    """Return Patchtrail's history of each name, in order."""
    options = [*(["--at", at] if at else []), *(["--repo", repo] if repo else [])]
    answers = run_history(data, ["-", "--limit", "0", *options], "\n".join(names) + "\n")
    if len(answers) != len(names):
        raise click.ClickException(f"Asked for {len(names)} histories and got {len(answers)}.")
    return answers


def run_history(
    data: Path, arguments: Sequence[str], stdin: str = "", checkout: Path | None = None
) -> list[Answer]:
    """Run `patchtrail history --json`, with the code in `checkout` if one is given."""
    command = [sys.executable, "-m", "patchtrail", "--data", str(data), "history", "--json"]
    # The exit status is 1 for a history that reached its limit, which is still an answer.
    done = subprocess.run(
        [*command, *arguments], input=stdin, stdout=subprocess.PIPE, text=True, cwd=checkout
    )
    answers, rest = [], done.stdout
    while rest := rest.lstrip():
        answer, end = json.JSONDecoder().raw_decode(rest)
        answers.append(answer)
        rest = rest[end:]
    return answers


def subject(data: Path, commit: str) -> str:
    command = [sys.executable, "-m", "patchtrail", "--data", str(data), "show", "--json", commit]
    return str(json.loads(subprocess.check_output(command))["subject"])


def cached(folder: Path, key: object, compute: Callable[[], Mapping[str, bool]]) -> dict[str, bool]:
    """Return what `compute` gives, from a file in `folder` if `key` has been seen before."""
    path = folder / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute(), indent=0))
    return dict(json.loads(path.read_text()))


def draw(exists: Mapping[str, bool], count: int, seed: int) -> dict[str, bool]:
    """Draw `count` names, half of them gone. A half that has too few names is taken whole."""
    chance = random.Random(seed)
    drawn: dict[str, bool] = {}
    for wanted in (True, False):
        half = sorted(name for name in exists if exists[name] is wanted)
        drawn |= dict.fromkeys(chance.sample(half, min((count + wanted) // 2, len(half))), wanted)
    return drawn


def score_states(exists: Mapping[str, bool], answers: Sequence[Answer], judge: Judge) -> None:
    """Print how many answers have the right `state`, and a `current` that `judge` finds."""
    offered = {answer["current"] for answer in answers if answer["current"]}
    valid = judge(offered) if offered else {}
    verdicts = []
    for (name, is_there), answer in zip(exists.items(), answers, strict=True):
        state, current = answer["state"], answer["current"]
        reason = f"{'exists' if is_there else 'is gone'}; said {state}"
        if valid.get(current) is False:
            verdicts.append(Verdict("wrong", name, f"{reason} to {current}, which does not exist"))
        elif state == "unknown":
            verdicts.append(Verdict("unknown", name, reason))
        else:
            is_right = is_there == (state == "present")
            verdicts.append(Verdict("right" if is_right else "wrong", name, reason))
    report(verdicts, ["right", "unknown", "wrong"])
    gone = sum(not is_there for is_there in exists.values())
    print(
        f"{gone} were gone, and {sum(bool(a['current']) for a in answers)} got a successor. "
        f"Of {len(offered)} distinct successors, {sum(valid.values())} exist "
        f"and {len(offered) - len(valid)} could not be judged."
    )


def report(verdicts: Iterable[Verdict], grades: Sequence[str]) -> None:
    """Print each miss, and then the count of each grade. The first grade is no miss."""
    ordered = sorted(verdicts, key=lambda verdict: (grades.index(verdict.grade), verdict.name))
    for grade, name, reason in ordered:
        if grade != grades[0]:
            print(f"{grade:<11}{name}: {reason}")
    counts, total = Counter(verdict.grade for verdict in ordered), len(ordered)
    print(f"Of {total}:", ", ".join(f"{counts[g]} {g} ({counts[g] / total:.1%})" for g in grades))
