"""Find one result by its id."""

import re

from indexer.errors import NotFound
from indexer.index.rows import FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.names import repo_from
from indexer.search.plan.planner import id_rows
from indexer.terms.names import fold


def with_id(snapshot: Snapshot, prefix: str) -> list[Result]:
    """Return the results with this id, or else the commits whose id agrees with it as a prefix."""
    prefix = fold(prefix.strip().encode(errors="replace").decode())
    covers = snapshot.postings.rows("id", prefix)
    if not covers and re.fullmatch(r"[0-9a-f]{1,64}", prefix):
        covers = id_rows(snapshot, "id", prefix) & snapshot.flagged("commit")
    return snapshot.results(snapshot.layout.ordinals(covers).tolist())


def find_result(snapshot: Snapshot, prefix: str, repo: str | None = None) -> Result:
    """Return the result with an id, a prefix or `repo@id`. Raises `NotFound` unless just one."""
    if repo is None and "@" in prefix:
        repo, _, prefix = prefix.rpartition("@")
    wanted = repo and repo_from(fold(repo))
    found = [r for r in with_id(snapshot, prefix) if not wanted or fold(r.repo or "") == wanted]
    if not found:
        raise NotFound(f"No commit or thread has the id {prefix}.")
    if len(found) > 1:
        some = ", ".join(f"{result.repo}@{result.id[:12]}" for result in found[:5])
        raise NotFound(f"{len(found)} results have an id that begins {prefix}, among them {some}.")
    return found[0]


def find_commit(snapshot: Snapshot, name: str) -> Result:
    """Return the commit with an id, a prefix or `repo@id`. Raises `NotFound` unless just one."""
    result = find_result(snapshot, name)
    if not result.is_commit:
        raise NotFound(f"{name} is a thread, not a commit.")
    return result


def find_thread(snapshot: Snapshot, thread_id: str) -> Result:
    """Return the thread with an id such as `tvm#123`. Raises `NotFound` if there is none."""
    for result in with_id(snapshot, thread_id):
        if not result.is_commit:
            return result
    raise NotFound(f"No thread has the id {thread_id}.")


def files_of(snapshot: Snapshot, commit: Result) -> list[FileRow]:
    return [row for row in snapshot.rows(commit.rows) if isinstance(row, FileRow)]
