"""Read a commit's diffstat, and join it with the diffs into one list of files."""

import re
from collections import deque

from msgspec import Struct
from msgspec.structs import replace

from indexer.parse.diff import first_diff, has_shortened_line, keeps_indents, read_diffs
from indexer.parse.hunks import HUNK_HEADER
from indexer.parse.names import stat_paths, unquote
from indexer.parse.records import SHORTENED, Commit, FileChange, FileStatus

_ROW = re.compile(r"^(.*) \| +(?:([0-9]{1,9}) ?(\+*)(-*)|Bin(?: [0-9]+ -> [0-9]+ bytes)?) ?$", re.M)
_TOTALS = re.compile(
    r"^ ?([0-9]{1,9}) files? changed"
    r"(?:, ([0-9]{1,9}) insertions?\(\+\))?(?:, ([0-9]{1,9}) deletions?\(-\))? ?$",
    re.M,
)
_AFTER_TOTALS = re.compile(r"\s*(?:diff --|\Z)")
_SUMMARY_ROW = re.compile(
    r"^ ?(?:(create|delete) mode [0-7]{6} (.+)|(rename|copy) (.+) \([0-9]{1,3}%\))$", re.M
)
_STATUSES: dict[str, FileStatus] = {
    "create": "added",
    "delete": "deleted",
    "rename": "renamed",
    "copy": "copied",
}

# The name as shown, the number of changed lines (empty for a binary file), and the two bars.
StatRow = tuple[str, str, str, str]


class Diffstat(Struct, frozen=True):
    rows: list[StatRow]
    file_count: int | None = None
    added: int | None = None
    removed: int | None = None


def read_diffstat(text: str, start: int, end: int) -> Diffstat:
    """Return the rows and totals between two positions. Totals are None if they are cut off."""
    totals = _TOTALS.search(text, start, end)
    rows = _ROW.findall(text, start, totals.start() if totals else end)
    if totals is None:
        return Diffstat(rows)
    return Diffstat(rows, int(totals[1]), int(totals[2] or 0), int(totals[3] or 0))


def find_diffstat(text: str, start: int, end: int) -> int:
    """Where the diffstat begins below a message that is not indented, or `end`."""
    for totals in _TOTALS.finditer(text, start, end):
        if _AFTER_TOTALS.match(text, totals.end(), end):
            end = totals.start()
            break
    while end > start:
        line = max(text.rfind("\n", start, end - 1) + 1, start)
        if not _ROW.match(text, line, end):
            return line if text[line:end] == "---\n" else end
        end = line
    return end


def row_file(row: StatRow) -> FileChange:
    """Return the file that a diffstat row describes. Its counts may be unknown."""
    shown, number, plus, minus = row
    path, old_path = stat_paths(shown.removeprefix(" ").rstrip(" "))
    if not number:
        return FileChange(path, old_path, binary=True)
    changed = int(number)
    # A bar is scaled to fit, but a side with any lines keeps at least one mark.
    if len(plus) + len(minus) == changed:
        return FileChange(path, old_path, None, len(plus), len(minus), changed)
    if bool(plus) != bool(minus):
        added = changed if plus else 0
        return FileChange(path, old_path, None, added, changed - added, changed)
    return FileChange(path, old_path, changed=changed)


def fits(shown: str, path: str) -> bool:
    """Whether a path is the one that a diffstat shows, whole or shortened."""
    return shown == path or (shown.startswith(SHORTENED) and path.endswith(shown[3:]))


def with_summary(
    files: list[FileChange], text: str, start: int, end: int, *, complete: bool
) -> list[FileChange]:
    """Add the statuses and whole paths in the `create mode` and like rows below a diffstat."""
    told = [_summary_file(*row) for row in _SUMMARY_ROW.findall(text, start, end)]
    # Both lists are in one order. Matching from each end shows which pairs are beyond doubt.
    earliest = _match_in_order(files, told)
    latest = [len(files) - 1 - at for at in _match_in_order(files[::-1], told[::-1])][::-1]
    if len(earliest) < len(told):
        return files
    result = [replace(file, status="modified") if complete else file for file in files]
    doubted = 0
    for first, last in zip(earliest, latest, strict=True):
        if first != last:
            result[max(first, doubted) : last + 1] = files[max(first, doubted) : last + 1]
            doubted = last + 1
    for whole, first, last in zip(told, earliest, latest, strict=True):
        if first == last:
            result[first] = replace(
                files[first], path=whole.path, old_path=whole.old_path, status=whole.status
            )
    return result


def _summary_file(event: str, path: str, move: str, paths: str) -> FileChange:
    if event:
        return FileChange(unquote(path), status=_STATUSES[event])
    return FileChange(*stat_paths(paths), status=_STATUSES[move])


def _match_in_order(files: list[FileChange], told: list[FileChange]) -> list[int]:
    places: list[int] = []
    for at, file in enumerate(files):
        if len(places) < len(told) and fits(file.path, told[len(places)].path):
            places.append(at)
    return places


def with_changes(commit: Commit, text: str, start: int, end: int, *, mailed: bool = True) -> Commit:
    """Give a commit the diffstat and diffs between two positions. Either may be absent."""
    diffs_start = first_diff(text, start, end)
    stat = read_diffstat(text, start, diffs_start)
    intact = keeps_indents(text, start, end)
    files = read_diffs(text, diffs_start, end, intact=intact)
    if mailed and has_shortened_line(text, diffs_start, end):
        files = [_mark_shortened(file, text) for file in files]
    rows, without_diff = _pair(files, stat.rows)
    if files and commit.lines_suppressed and not (intact and _ends_whole(files[-1], rows[-1])):
        files[-1] = replace(files[-1], cut=True)
    for at, row in enumerate(rows):
        if row is not None:
            may_stop_early = at == len(files) - 1 and commit.lines_suppressed > 0
            files[at] = _with_row(files[at], row, text, may_stop_early)
    files += map(row_file, without_diff)
    return replace(
        commit,
        files=tuple(_with_remainder(files, stat)),
        file_count=stat.file_count,
        added=stat.added,
        removed=stat.removed,
    )


def _mark_shortened(file: FileChange, text: str) -> FileChange:
    return replace(file, cut=True) if file.diff and has_shortened_line(text, *file.diff) else file


def _pair(
    files: list[FileChange], rows: list[StatRow]
) -> tuple[list[StatRow | None], list[StatRow]]:
    """Each file's row, and the rows that are left."""
    count = len(files)
    # Git prints rows and diffs in one order, so the diffs of a cut mail are the first rows'.
    if count in (0, len(rows)) or (
        count < len(rows) and fits(row_file(rows[count - 1]).path, files[-1].path)
    ):
        return list(rows[:count]), rows[count:]
    # A merge shows diffs for only some of its rows.
    shown = [row_file(row).path for row in rows]
    whole = set(shown)
    by_path = {file.path: at for at, file in enumerate(files)}
    waiting = deque(at for at, file in enumerate(files) if file.path not in whole)
    paired: list[StatRow | None] = [None] * count
    left = []
    for path, row in zip(shown, rows, strict=True):
        if path in by_path:
            paired[by_path[path]] = row
        elif waiting and fits(path, files[waiting[0]].path):
            paired[waiting.popleft()] = row
        else:
            left.append(row)
    return paired, left


def _ends_whole(file: FileChange, row: StatRow | None) -> bool:
    """Whether the mailer's cut fell just after this file's last line."""
    shown = (file.added or 0) + (file.removed or 0)
    return file.binary or (row is not None and shown > 0 and row[1] == str(shown))


def _with_row(file: FileChange, row: StatRow, text: str, may_stop_early: bool) -> FileChange:
    """Check a diff's counts against its row, which is right where the two differ."""
    if not row[1]:
        return replace(file, added=None, removed=None, binary=True)
    changed = int(row[1])
    shown = (file.added or 0) + (file.removed or 0)
    if file.status == "deleted" and row[2]:  # a type change, cut before its second half
        file = replace(file, status="modified")
    elif shown == changed:
        return replace(file, changed=changed)
    assert file.diff is not None
    if shown > changed and not may_stop_early and text.startswith("diff --git", file.diff[0]):
        # A type change repeats unchanged lines, and context that lost its indent can look like
        # a change. The hunk headers still tell by how much the file grew.
        hunks = HUNK_HEADER.findall(text, *file.diff)
        growth = sum(int(hunk[4] or 1) - int(hunk[2] or 1) for hunk in hunks)
        added, odd = divmod(changed + growth, 2)
        if not odd and 0 <= added <= changed:
            return replace(file, added=added, removed=changed - added, changed=changed)
    told = row_file(row)
    return replace(file, added=told.added, removed=told.removed, changed=changed, cut=True)


def _with_remainder(files: list[FileChange], stat: Diffstat) -> list[FileChange]:
    """If only one file's counts are unknown, they are what the totals leave over."""
    unknown = [at for at, file in enumerate(files) if file.added is None and not file.binary]
    if len(unknown) == 1 and stat.added is not None and stat.removed is not None:
        added = stat.added - sum(file.added or 0 for file in files)
        removed = stat.removed - sum(file.removed or 0 for file in files)
        if min(added, removed) >= 0 and added + removed == files[unknown[0]].changed:
            files[unknown[0]] = replace(files[unknown[0]], added=added, removed=removed)
    return files
