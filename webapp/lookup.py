"""Find the commit or thread that a URL names, and a commit's files."""

from indexer.errors import NotFound
from indexer.index.rows import FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.search.lookup import find_result, with_id


def find_commit(snapshot: Snapshot, name: str) -> Result:
    result = find_result(snapshot, name)
    if not result.is_commit:
        raise NotFound(f"{name} is a thread, not a commit.")
    return result


def find_thread(snapshot: Snapshot, thread_id: str) -> Result:
    for result in with_id(snapshot, thread_id):
        if not result.is_commit:
            return result
    raise NotFound(f"No thread has the id {thread_id}.")


def files_of(snapshot: Snapshot, commit: Result) -> list[FileRow]:
    return [row for row in snapshot.rows(commit.rows) if isinstance(row, FileRow)]


def diff_size(file: FileRow) -> int:
    return file.diff.end - file.diff.start if file.diff else 0
