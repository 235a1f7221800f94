"""Check a filled index against git itself: every commit's files, and searches for random names."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.search.search import search

NAMES = 200
STATUSES = {"A": "added", "D": "deleted", "R": "renamed", "C": "copied"}

File = tuple[str, str | None, str | None, int | None, int | None]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("git_dir", type=click.Path(exists=True))
@click.argument("repo")
def main(data: Path, git_dir: str, repo: str) -> None:
    snapshot = Snapshot.open(DataFolder(data))
    results = search(snapshot, f"repo:{repo} is:commit", limit=0, excerpts=False).results
    ours = {
        r.id: [(f.path, f.old_path, f.status, f.added, f.removed) for f in r.files] for r in results
    }
    theirs = dict(_files(git_dir))
    wrong = [sha for sha, files in theirs.items() if ours.get(sha) != files]
    print(
        f"Files: {len(theirs) - len(wrong):,} of {len(theirs):,} commits equal git's.", *wrong[:5]
    )

    commits = _commits_by_name(git_dir)
    names = random.sample(sorted({name for _, name in commits if name.isidentifier()}), NAMES)
    for name in names:
        added, removed = commits["+", name], commits["-", name]
        for term, expected in [("added", added), ("removed", removed), ("symbol", added | removed)]:
            query = f"{term}:{name} repo:{repo} is:commit"
            if {r.id for r in search(snapshot, query, limit=0).results} != expected:
                wrong.append(query)
                print(f"Differs: {query}")
    if wrong:
        raise SystemExit(1)
    print(f"Names: symbol:, added: and removed: equal a scan of git's diffs for all {NAMES}.")


def _log(git_dir: str, *options: str) -> list[str]:
    return ["git", "-C", git_dir, "log", "--no-merges", "-C", *options]


def _files(git_dir: str) -> Iterator[tuple[str, list[File]]]:
    log = subprocess.check_output(_log(git_dir, "--format=%x01%H", "--raw", "--numstat", "-z"))
    for record in log.decode(errors="replace").split("\x01")[1:]:
        sha, *fields = record.split("\0")
        listed, counts = [], []
        pending = (field.removeprefix("\n") for field in fields)
        for field in pending:
            if field.startswith(":"):
                letter = field.rpartition(" ")[2][0]
                old = next(pending) if letter in "RC" else None
                listed.append((next(pending), old, STATUSES.get(letter, "modified")))
            elif counted := re.match(r"(\d+|-)\t(\d+|-)\t", field):
                counts.append([None if n == "-" else int(n) for n in counted.groups()])
        yield sha, [(*names, n[0], n[1]) for names, n in zip(listed, counts, strict=True)]


def _commits_by_name(git_dir: str) -> dict[tuple[str, str], set[str]]:
    commits = defaultdict(set)
    sha, in_hunk = "", False
    with subprocess.Popen(_log(git_dir, "--format=%x01%H", "-p"), stdout=subprocess.PIPE) as git:
        for raw in git.stdout or ():
            line = raw.decode(errors="replace")
            if line.startswith(("\x01", "diff --git ", "@@")):
                sha, in_hunk = line[1:41] if line[0] == "\x01" else sha, line[0] == "@"
            elif in_hunk and line[0] in "+-":
                for name in re.findall(r"\w+", line.lower()):
                    commits[line[0], name].add(sha)
    return commits


if __name__ == "__main__":
    main()
