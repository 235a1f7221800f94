"""Read a diffstat: a row for each file, the totals, and a push summary's closing rows."""

import re

from msgspec import Struct
from msgspec.structs import replace

from indexer.parse.names import stat_paths, unquote
from indexer.parse.records import SHORTENED, FileChange, Status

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
_STATUSES: dict[str, Status] = {
    "create": "added",
    "delete": "deleted",
    "rename": "renamed",
    "copy": "copied",
}

# The name as shown, the number of changed lines (empty for a binary file), and the two bars.
Row = tuple[str, str, str, str]


class Diffstat(Struct, frozen=True):
    rows: list[Row]
    file_count: int | None = None
    added: int | None = None
    removed: int | None = None


def read_diffstat(text: str, start: int, end: int) -> Diffstat:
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


def row_file(row: Row) -> FileChange:
    """All that a row tells of its file."""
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
