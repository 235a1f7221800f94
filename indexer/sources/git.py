"""Complete cut and missing diffs, and learn release tags, from a local clone."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from indexer.limits import MAX_GIT_COMMIT_BYTES, MEGABYTE
from indexer.parse.forms.clone import LOG_FORMAT, encode_commit, encode_release
from indexer.parse.names import repo_from
from indexer.progress import Progress, no_progress
from indexer.sources.batch import Arrival, store_all
from indexer.sources.clone import Clone, GitFailed, ask, open_clone
from indexer.sources.releases import read_releases, release_tags
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store

# Nothing is left to a default that depends on the clone's size or on git's version.
_DIFF_TREE = [
    *("diff-tree", "--stdin", "--always", "--root", "--diff-merges=first-parent", "-r"),
    *("-C", "-l1000", "--stat=80", "--patch", "--full-index", f"--format={LOG_FORMAT}"),
]
# `diff-tree` echoes a line that is no id, and no line of a commit or a diff can be this one.
_END = "END"
_END_LINE = f"\n{_END}\n".encode()
# A partial clone lacks the files of most commits, and git stops at each of them.
_MOST_FAILURES = 10
_REMOTE_URL = re.compile(r"^remote\.(.+?)\.url=(.+)$", re.M)


class FillReport(Struct, frozen=True):
    completed: int  # commits read from the clone
    missing: int  # wanted ids that name no commit in it
    releases: int
    new: int  # of the commits and releases, how many the store did not have
    problems: list[str]


def fill(
    store: Store,
    git_dir: Path,
    repo: str,
    wanted: Collection[str],
    progress: Progress = no_progress,
) -> FillReport:
    """Store the clone's own copy of each wanted commit, and its releases."""
    problems: list[str] = []
    with open_clone(git_dir) as clone:
        found = clone.resolve(wanted)
        ids = set(found.values())
        if edge := ids & clone.boundary:
            problems.append(
                f"{git_dir} is a shallow clone without the parents of {len(edge)} of the commits."
                " Run `git fetch --unshallow` there."
            )
        commits = _commits(clone, repo, sorted(ids - edge), problems, progress)
        completed, new_commits = store_all(store, commits)
        releases, new_releases = store_all(store, _releases(clone, repo, problems))
    missing = len(set(wanted) - found.keys())
    return FillReport(completed, missing, releases, new_commits + new_releases, problems)


def repo_name(git_dir: Path) -> str | None:
    """The name that the clone's repository would have in mail, by its remote or its folder."""
    ask(git_dir, "rev-parse", "--git-dir")
    remotes = dict(_REMOTE_URL.findall(ask(git_dir, "config", "--list")))
    location = remotes.get("origin") or next(iter(remotes.values()), str(git_dir.resolve()))
    return repo_from(re.sub(r"[/\\]\.git[/\\]?$", "", location)) or None


def commits_present(git_dir: Path, ids: Iterable[str]) -> int:
    """How many of these whole or short ids name a commit in the clone."""
    with open_clone(git_dir) as clone:
        return len(clone.resolve(ids))


def _commits(
    clone: Clone, repo: str, ids: list[str], problems: list[str], progress: Progress
) -> Iterator[Arrival]:
    waiting = deque(ids)
    failures = 0
    while waiting and failures < _MOST_FAILURES:
        try:
            for log in _logs(clone.stream(_DIFF_TREE, [f"{id}\n{_END}" for id in waiting])):
                commit = waiting.popleft()
                if log is None:
                    limit = MAX_GIT_COMMIT_BYTES // MEGABYTE
                    problems.append(f"Commit {commit} is larger than the limit of {limit} MB.")
                else:
                    yield Copy.of(Form.GIT, encode_commit(repo, log)), Origin()
                progress("Reading commits", len(ids) - len(waiting), len(ids))
            return
        except GitFailed as error:
            failures += 1
            if waiting:
                problems.append(f"Commit {waiting.popleft()} cannot be read: {error}")
    if waiting:
        problems.append(
            f"{len(waiting)} more commits were not tried: {clone.path} is a partial or damaged"
            " clone. Use one made without `--filter`."
        )


def _logs(chunks: Iterator[bytes]) -> Iterator[bytes | None]:
    """Each commit's text, or None for one past the limit, which is never held whole."""
    pending = bytearray()
    dropped = 0
    for chunk in chunks:
        searched = max(0, len(pending) - len(_END_LINE))
        pending += chunk
        while (end := pending.find(_END_LINE, searched)) >= 0:
            yield bytes(pending[: end + 1]) if dropped + end < MAX_GIT_COMMIT_BYTES else None
            del pending[: end + len(_END_LINE)]
            searched = dropped = 0
        if dropped + len(pending) > MAX_GIT_COMMIT_BYTES + len(_END_LINE):
            dropped += len(pending) - len(_END_LINE)
            del pending[: -len(_END_LINE)]


def _releases(clone: Clone, repo: str, problems: list[str]) -> Iterator[Arrival]:
    tags = release_tags(clone)
    if tags and clone.boundary:
        # Its oldest tag would claim the commits of every release whose tag it lacks.
        problems.append(
            f"Releases were not read, because {clone.path} is a shallow clone."
            " Run `git fetch --unshallow --tags` there."
        )
        return
    try:
        releases = read_releases(clone, repo, tags)
    except GitFailed as error:
        problems.append(f"The releases in {clone.path} cannot be read: {error}")
        return
    for release in releases:
        yield Copy.of(Form.RELEASE, encode_release(release)), Origin()
