"""Find the first release that contains each commit of a clone."""

import os
import re

from indexer.parse.records import Release
from indexer.sources.clone import Clone, ask

# `v0.6.1`, `v0.25.0.post1`, `rel/commons-io-2.4`, `1.0.0-incubating`, `v3`
_VERSION = re.compile(
    r"(?:^|[/_-])(?:v[0-9]+|v?[0-9]+(?:[._][0-9]+)+)(?:[.-]?post[0-9]+|[.-](?:incubating|final))?$",
    re.I,
)
_NOT_YET = re.compile(
    r"(?<![a-z])(?:dev|rc|alpha|beta|pre|preview|nightly|snapshot)(?![a-z])", re.I
)


def is_release(tag: str) -> bool:
    return bool(_VERSION.search(tag)) and not _NOT_YET.search(tag)


def release_tags(clone: Clone) -> dict[str, str]:
    """Each release tag, and the commit that it names."""
    listing = ask(clone.path, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    rows = [row.partition(" refs/tags/") for row in listing.split("\n")]
    tags = {os.fsencode(tag).decode(errors="replace"): id for id, _, tag in rows if is_release(tag)}
    commits = clone.peel(list(tags.values()))
    return {tag: commit for tag, commit in zip(tags, commits, strict=True) if commit}


def read_releases(clone: Clone, repo: str, tags: dict[str, str]) -> list[Release]:
    """The releases, earliest first.

    A release dates from its commit, because tags are sometimes made long afterwards. Version
    numbers only break ties: a fix to an old series can come out after a newer series.
    """
    if not tags:
        return []
    times: dict[str, int] = {}
    unreleased: dict[str, list[str]] = {}
    command = ["rev-list", "--timestamp", "--parents", "--topo-order", "--reverse", "--stdin"]
    for line in clone.lines(command, tags.values()):
        time, commit, *parents = line.split()
        # A wrong clock must not put a release before one that it contains.
        times[commit] = max([int(time), *(times[parent] for parent in parents)])
        unreleased[commit] = parents
    order = sorted(tags, key=lambda tag: (times[tags[tag]], _numbers(tag), tag))
    return [Release(repo, tag, times[tags[tag]], _take(unreleased, tags[tag])) for tag in order]


def _take(unreleased: dict[str, list[str]], tip: str) -> tuple[str, ...]:
    """Remove a commit and its ancestors from the graph, and return those that were in it."""
    taken, waiting = [], [tip]
    while waiting:
        commit = waiting.pop()
        if commit in unreleased:
            taken.append(commit)
            waiting += unreleased.pop(commit)
    return tuple(sorted(taken))


def _numbers(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", tag)]
