"""Tell which commit of the default branch a commit on a release branch is a copy of."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from indexer.code.git import GitFailed, Repository
from indexer.terms.mentions import landed_pull_request

_PICKED = re.compile(r"\(cherry picked from commit ([0-9a-f]{7,64})\)")
_REVERTED = re.compile(r"\bThis reverts commit\s+([0-9a-f]{40,64})\b")
_NUMBER = re.compile(r"\(#(\d{1,9})\)")
_LABELS = re.compile(r"\[[^\]]*\]|\(#\d+\)")
_DIFF_TREE = ["diff-tree", "--stdin", "-r", "--no-renames"]


class _Commit(Struct, frozen=True):
    id: str
    authorship: str  # who wrote it and when, which a cherry-pick keeps
    subject: str
    body: str

    @property
    def title(self) -> str:
        """The subject without the labels and numbers that a backport may add or drop."""
        return " ".join(_LABELS.sub("", self.subject).lower().split())


def find_originals(
    repository: Repository, copies: Collection[str], trunk: Sequence[str]
) -> dict[str, list[str]]:
    """For each of the `copies`, the commits of `trunk` that it may repeat, the likeliest first.

    The evidence is, in order: the line that `git cherry-pick -x` adds; the same title with the
    same authorship or pull request; the same patch. Ties keep the order of `trunk`.
    """
    if not copies:
        return {}
    commits = _read(repository, [*trunk, *copies])
    by_authorship, by_number = defaultdict(list), defaultdict(list)
    for commit in filter(None, map(commits.get, trunk)):
        by_authorship[commit.authorship].append(commit)
        by_number[landed_pull_request(commit.subject)].append(commit)
    same_patch: dict[str, list[str]] = {}
    with suppress(GitFailed):  # a partial clone has the messages, but not the files
        files = _changed_files(repository, [*trunk, *copies])
        copies = [id for id in copies if id in files]  # an empty commit brings nothing
        same_patch = _same_patches(repository, files, copies, trunk)
    picked = [commits[id] for id in copies if id in commits]
    named = repository.resolve(id for copy in picked for id in _PICKED.findall(copy.body))
    on_trunk = set(trunk)

    def originals(copy: _Commit) -> Iterator[str]:
        yield from (named[id] for id in _PICKED.findall(copy.body) if named.get(id) in on_trunk)
        alike = by_authorship[copy.authorship] + [
            each for number in _NUMBER.findall(copy.subject) for each in by_number[int(number)]
        ]
        yield from (each.id for each in alike if each.title and each.title == copy.title)
        yield from same_patch.get(copy.id, ())

    return {copy.id: list(originals(copy)) for copy in picked}


def find_reverts(repository: Repository, commits: Collection[str]) -> dict[str, str]:
    """For each commit that one of these says it undoes, the one that says so."""
    return {
        undone: commit.id
        for commit in _read(repository, commits).values()
        if "revert" in commit.subject.lower()
        for undone in _REVERTED.findall(commit.body)
    }


def _read(repository: Repository, ids: Collection[str]) -> dict[str, _Commit]:
    """The commits that are no merges."""
    if not ids:
        return {}
    command = ["log", "--stdin", "--no-walk", "--no-merges", "-z", "--format=%H%n%ae %at%n%s%n%b"]
    records = repository.run(command, ids).decode(errors="replace").split("\0")[:-1]
    commits = (_Commit(*record.split("\n", 3)) for record in records)
    return {commit.id: commit for commit in commits}


def _changed_files(repository: Repository, ids: Sequence[str]) -> dict[str, str]:
    """The listing of each commit that changes any."""
    listing = repository.run([*_DIFF_TREE, "--name-only", "--format=%x00%H"], ids)
    return dict(record.split("\n", 1) for record in listing.decode("latin-1").split("\0")[1:])


def _same_patches(
    repository: Repository, files: dict[str, str], copies: Collection[str], trunk: Sequence[str]
) -> dict[str, list[str]]:
    # Listing the files of every commit is quick. Diffs are made only where those are the same.
    shared = {files.get(id) for id in copies} & {files.get(id) for id in trunk} - {None}
    compared = [id for id in files if files[id] in shared]
    diffs = repository.stream([*_DIFF_TREE, "--patch", "--full-index"], compared)
    pairs = map(str.split, repository.lines(["patch-id", "--stable"], diffs))
    patches = {commit: patch for patch, commit in pairs}
    by_patch = defaultdict(list)
    for commit in trunk:
        by_patch[patches.get(commit)].append(commit)
    return {copy: by_patch[patches[copy]] for copy in copies if copy in patches}
