"""Read commits as git prints them."""

from collections import deque
from collections.abc import Iterator, Sequence

from indexer.code.git import GitFailed
from indexer.code.graph import Graph
from indexer.code.mirror import Mirror
from indexer.limits import MAX_GIT_COMMIT_BYTES, MEGABYTE
from indexer.parse.forms.clone import LOG_FORMAT, encode_commit
from indexer.progress import Progress
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Arrival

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


def read_commits(
    mirror: Mirror, graph: Graph, ids: Sequence[str], problems: list[str], progress: Progress
) -> Iterator[Arrival]:
    """A copy of each commit, given its full id. Those that cannot be read go to `problems`."""
    waiting = deque(ids)
    failures = 0
    while waiting and failures < _MOST_FAILURES:
        try:
            for log in _logs(mirror.stream(_DIFF_TREE, [f"{id}\n{_END}" for id in waiting])):
                commit = waiting.popleft()
                if log is None:
                    limit = MAX_GIT_COMMIT_BYTES // MEGABYTE
                    problems.append(f"Commit {commit} is larger than the limit of {limit} MB.")
                else:
                    node = graph[commit]
                    data = encode_commit(mirror.repo, log, node.committed, node.generation)
                    yield Copy.of(Form.GIT, data), Origin()
                progress(f"Reading the commits of {mirror.repo}", len(ids) - len(waiting), len(ids))
            return
        except GitFailed as error:
            failures += 1
            if waiting:
                problems.append(f"Commit {waiting.popleft()} cannot be read: {error}")
    if waiting:
        problems.append(
            f"{len(waiting)} more commits were not tried: the clone is partial or damaged."
            " Use one made without `--filter`."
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
