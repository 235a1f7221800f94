"""Check an index against git itself: each commit's files and release, and random names."""

import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from indexer.code.versions import in_version_order, is_release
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

    releases = _first_releases(git_dir)
    told = {result.id: result.release for result in results}
    off = [sha for sha in theirs if told.get(sha) != releases.get(sha)]
    backported = sum(result.backport is not None for result in results)
    print(
        f"Releases: {len(theirs) - len(off):,} of {len(theirs):,} commits have git's first release,"
        f" {backported} of them by a backport."
    )
    for sha in off:
        print(f"Differs: {sha} has {told.get(sha)}, and git says {releases.get(sha)}")
    wrong += off

    commits = _commits_by_name(git_dir)
    names = random.sample(sorted({name for _, name in commits if name.isidentifier()}), NAMES)
    for name in names:
        added, removed = commits["+", name], commits["-", name]
        for term, expected in [("added", added), ("removed", removed), ("symbol", added | removed)]:
            query = f"{term}:{name} repo:{repo} is:commit"
            if {r.id for r in search(snapshot, query, limit=0).results} & set(theirs) != expected:
                wrong.append(query)
                print(f"Differs: {query}")
    if wrong:
        raise SystemExit(1)
    print(f"Names: symbol:, added: and removed: equal a scan of git's diffs for all {NAMES}.")


def _log(git_dir: str, *options: str) -> list[str]:
    return ["git", "-C", git_dir, "log", "--diff-merges=first-parent", "-C", *options]


def _first_releases(git_dir: str) -> dict[str, str]:
    """A release has a commit if git finds it or its patch there, or a copy's subject quotes it."""

    def git(*arguments: str) -> list[str]:
        output = subprocess.check_output(["git", "-C", git_dir, *arguments])
        return output.decode(errors="replace").split("\n")[:-1]

    tags = in_version_order(list(filter(is_release, git("tag"))))
    first: dict[str, str] = {}
    for tag in sorted(
        tags, key=lambda tag: int(git("log", "-1", "--format=%ct", f"tags/{tag}")[0])
    ):
        held = git("rev-list", f"tags/{tag}")
        if copies := "\n".join(git("log", "--format=%s", f"HEAD..tags/{tag}")):
            later = ["--no-merges", "--cherry-mark", "--left-only", f"HEAD...tags/{tag}"]
            # The path leaves out empty commits, which to git all have the same patch.
            for line in git("log", "--format=%m %H %s", *later, "--full-history", "--", "."):
                mark, sha, subject = line.split(" ", 2)
                if mark == "=" or (re.search(r"\(#\d+\)$", subject) and subject in copies):
                    held.append(sha)
        first = dict.fromkeys(held, tag) | first
    return first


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
